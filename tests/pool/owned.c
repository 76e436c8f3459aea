/* Buffers that their last release frees. queues.c has the case that needs a queue held back. */
#include "fixture.h"

#include "base/random.h"

#include <pthread.h>

TestSuite(owned, .init = pool_open, .fini = pool_close, .timeout = 120);

static block take_owned(size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clp_buffer_alloc_owned(pool, cl_env.queue, size, &status);
    OK(status);
    return (block){CLP_KIND_BUFFER, {buffer, 0, size}};
}

static void *release(void *buffer)
{
    clReleaseMemObject(buffer);
    return NULL;
}

static const clp_pool_config configs[] = {
    {0}, {.whole_buffers = true}, {.flags = CLP_MEM_LOOSE_SIZE}, {.debug = true}};

Test(owned, the_last_release_frees_it_from_any_thread)
{
    for (size_t i = 0; i < 2 * CLP_COUNT(configs); i++) {
        use_config(configs[i / 2]);
        const block a = take_owned(1000);
        fill(cl_env.queue, a, 7, NULL);
        OK(clRetainMemObject(a.at.buffer));
        release(a.at.buffer);
        cr_assert(holds(cl_env.queue, a, 7) && stats().requested == 1000);
        if (i % 2)
            on_another_thread(release, a.at.buffer);
        else
            release(a.at.buffer);
        assert_drains();
    }
}

Test(owned, it_outlives_the_pool_with_its_contents)
{
    for (size_t i = 0; i < CLP_COUNT(configs); i++) {
        use_config(configs[i]);
        const block before = take_owned(1000), a = take_owned(1000), b = take_owned(MIB);
        fill(cl_env.queue, before, 6, NULL);
        release(before.at.buffer);
        fill(cl_env.queue, a, 7, NULL);
        use_config((clp_pool_config){0});
        fill(cl_env.queue, b, 8, NULL);
        cr_assert(holds(cl_env.queue, a, 7) && holds(cl_env.queue, b, 8));
        fill(cl_env.queue, b, 9, NULL);
        release(b.at.buffer);
        on_another_thread(release, a.at.buffer);
        OK(clFinish(cl_env.queue));
    }
}

static void *release_all(void *buffers)
{
    for (cl_mem *buffer = buffers; *buffer; buffer++)
        release(*buffer);
    return NULL;
}

Test(owned, releases_may_come_while_the_pool_is_being_destroyed)
{
    for (int round = 0; round < 10; round++) {
        cl_mem buffers[200] = {0};
        for (size_t i = 0; i + 1 < CLP_COUNT(buffers); i++)
            buffers[i] = take_owned(100).at.buffer;
        pthread_t thread;
        cr_assert_eq(pthread_create(&thread, NULL, release_all, buffers), 0);
        use_config((clp_pool_config){0});
        pthread_join(thread, NULL);
    }
}

Test(owned, a_loop_that_never_waits_runs_under_a_limit_of_one_buffer)
{
    enum { SIZE = 64 * KIB, ROUNDS = 50 };
    use_config((clp_pool_config){.limit = SIZE});
    uint8_t seen[ROUNDS] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        const block a = take_owned(SIZE - round % 2 * KIB);
        fill(cl_env.queue, a, (uint8_t)(round + 1), NULL);
        OK(clEnqueueReadBuffer(cl_env.queue, a.at.buffer, CL_FALSE, 100, 1, &seen[round], 0, NULL,
                               NULL));
        release(a.at.buffer);
    }
    OK(clFinish(cl_env.queue));
    for (size_t round = 0; round < ROUNDS; round++)
        cr_assert_eq(seen[round], round + 1);
}

Test(owned, one_that_is_still_held_makes_a_request_at_the_limit_fail_and_not_hang)
{
    use_config((clp_pool_config){.limit = MIB});
    const block held = take_owned(MIB);
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_buffer_alloc_owned(pool, cl_env.queue, 100, &status));
    FAILS(status, CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");
    release(held.at.buffer);
    take(CLP_KIND_SLICE, NULL, MIB);
}

Test(owned, its_queue_may_be_released_before_it_is)
{
    cl_command_queue passing = new_queue(0);
    cl_mem buffer = clp_buffer_alloc_owned(pool, passing, 100, NULL);
    clReleaseCommandQueue(passing);
    cr_assert_eq(clp_pool_trim(pool, 0), 0);
    release(buffer);
    assert_drains();
}

Test(owned, mistakes_are_named)
{
    const block a = take_owned(100);
    cl_int status = CL_SUCCESS;
    FAILS(try_free(NULL, a), CL_INVALID_MEM_OBJECT, "is owned");
    FAILS((clp_buffer_realloc(pool, NULL, a.at.buffer, 200, &status), status),
          CL_INVALID_MEM_OBJECT, "is owned");
    FAILS((clp_buffer_alloc_owned(pool, NULL, 100, &status), status), CL_INVALID_COMMAND_QUEUE,
          "NULL");
    FAILS((clp_buffer_alloc_owned(NULL, cl_env.queue, 100, &status), status), CL_INVALID_VALUE,
          "NULL");
    FAILS((clp_buffer_alloc_owned(pool, cl_env.queue, 0, &status), status), CL_INVALID_BUFFER_SIZE,
          "0 bytes");
    release(a.at.buffer);
    assert_drains();
}

/* Where destructors come late, this makes new handles while many have yet to run. */
Test(owned, many_keep_their_contents_while_others_are_released_in_flight)
{
    enum { LIVE = 32, STEPS = 600 };
    static uint8_t seen[STEPS], expected[STEPS];
    for (size_t i = 0; i < 3; i++) {
        use_config(configs[i]);
        block live[LIVE] = {0};
        uint8_t stamps[LIVE] = {0};
        uint64_t seed = 1;
        for (size_t step = 0; step < STEPS + LIVE; step++) {
            const size_t j = step < LIVE ? step : clp_random_below(&seed, LIVE);
            if (step >= LIVE) {
                expected[step - LIVE] = stamps[j];
                OK(clEnqueueReadBuffer(cl_env.queue, live[j].at.buffer, CL_FALSE, 0, 1,
                                       &seen[step - LIVE], 0, NULL, NULL));
                release(live[j].at.buffer);
            }
            live[j] = take_owned(256 * (1 + clp_random_below(&seed, 16)));
            fill(cl_env.queue, live[j], stamps[j] = (uint8_t)step, NULL);
            if (step % 50 == 0)
                OK(clFinish(cl_env.queue));
        }
        OK(clFinish(cl_env.queue));
        cr_assert_arr_eq(seen, expected, STEPS);
        for (size_t j = 0; j < LIVE; j++)
            release(live[j].at.buffer);
        assert_drains();
    }
}
