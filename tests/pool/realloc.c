/* clp_buffer_realloc. order.c has its ordering, and costs.c the bytes that it copies. */
#include "fixture.h"

#include "base/random.h"
#include "support/inside.h"

TestSuite(buffer_realloc, .init = pool_open, .fini = pool_close, .timeout = 120);

static cl_int try_resize(cl_command_queue queue, block *buffer, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem result = clp_buffer_realloc(pool, queue, buffer->at.buffer, size, &status);
    cr_assert_eq(!result, status != CL_SUCCESS);
    if (result)
        buffer->at = (clp_slice){result, 0, size};
    return status;
}

static block start_of(block buffer, size_t size)
{
    buffer.at.size = clp_min(buffer.at.size, size);
    return buffer;
}

Test(buffer_realloc, a_buffer_stays_where_it_has_room_and_the_driver_allows_the_overlap)
{
    const bool may_stay = !(pool->store.settings.quirks & CLP_QUIRK_OVERLAP_CRASHES);
    const struct {
        size_t size;
        bool blocked, stays;
    } steps[] = {
        {30001, false, true}, {5000, false, true}, {5001, true, true}, {9000, false, false}};
    block a = take(CLP_KIND_BUFFER, NULL, 10000);
    fill(cl_env.queue, a, 7, NULL);
    OK(clFinish(cl_env.queue));
    for (size_t i = 0; i < CLP_COUNT(steps); i++) {
        if (steps[i].blocked)
            take(CLP_KIND_BUFFER, NULL, 100);
        const clp_slice before = locate(a);
        OK(try_resize(NULL, &a, steps[i].size));
        cr_assert_eq(overlap(locate(a), before), steps[i].stays && may_stay, "step %zu", i);
        cr_assert(holds(cl_env.queue, start_of(a, 5000), 7));
    }
}

/* Nothing waits between a fill and the resize that follows it. */
static void resize_at_random(cl_command_queue queue)
{
    block all[3] = {0};
    uint64_t seed = 3;
    for (size_t step = 0; step < 60; step++) {
        block *const one = &all[step % CLP_COUNT(all)];
        const size_t old = one->at.size,
                     size = 1 + clp_random_below(&seed, step % 4 ? 9000 : 300000);
        cl_command_queue user = queue ? queue : cl_env.queue;
        if (old)
            fill(user, *one, (uint8_t)step, NULL);
        if (!queue)
            OK(clFinish(user));
        OK(try_resize(queue, one, size));
        size_t actual = 0;
        OK(clGetMemObjectInfo(one->at.buffer, CL_MEM_SIZE, sizeof actual, &actual, NULL));
        cr_assert(actual == size || (pool->store.settings.loose_sizes && actual > size));
        cr_assert(!old || holds(user, start_of(*one, old), (uint8_t)step), "step %zu", step);
    }
    cr_assert_eq(stats().requested, all[0].at.size + all[1].at.size + all[2].at.size);
    for (size_t i = 0; i < CLP_COUNT(all); i++)
        give(queue, all[i]);
    assert_drains();
}

Test(buffer_realloc, contents_are_kept_in_any_pool_and_on_any_queue)
{
    const clp_pool_config configs[] = {{0},
                                       {.whole_buffers = true},
                                       {.flags = CLP_MEM_LOOSE_SIZE},
                                       {.debug = true},
                                       {.limit = 2 * MIB}};
    cl_command_queue loose = open_queue(false);
    for (size_t i = 0; i < CLP_COUNT(configs); i++) {
        use_config(configs[i]);
        resize_at_random(NULL);
        resize_at_random(cl_env.queue);
        if (loose)
            resize_at_random(loose);
    }
    if (loose)
        close_queue(loose);
}

Test(buffer_realloc, a_whole_buffer_stays_whole)
{
    block a = {CLP_KIND_BUFFER, {clp_buffer_alloc_whole(pool, NULL, 1000, NULL), 0, 1000}};
    for (size_t size = 500; size <= 5000; size *= 10) {
        OK(try_resize(cl_env.queue, &a, size));
        cr_assert_eq(locate(a).buffer, a.at.buffer);
    }
}

Test(buffer_realloc, a_failure_changes_nothing)
{
    use_config((clp_pool_config){.limit = MIB});
    cl_context other = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    cl_command_queue foreign = clCreateCommandQueue(other, cl_env.device, 0, NULL);
    block a = take(CLP_KIND_BUFFER, NULL, 1000), freed = take(CLP_KIND_BUFFER, NULL, 1000);
    give(NULL, freed);
    fill(cl_env.queue, a, 7, NULL);
    FAILS(try_resize(cl_env.queue, &a, MIB), CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");
    FAILS(try_resize(cl_env.queue, &a, 0), CL_INVALID_BUFFER_SIZE, "0 bytes");
    FAILS(try_resize(cl_env.queue, &a, SIZE_MAX), CL_INVALID_BUFFER_SIZE, "maximum");
    FAILS(try_resize(foreign, &a, 2000), CL_INVALID_CONTEXT, "another context");
    FAILS(try_resize(NULL, &freed, 2000), CL_INVALID_MEM_OBJECT, "already free");
    cr_assert(holds(cl_env.queue, a, 7) && stats().requested == 1000);
    give(NULL, a);
    clReleaseCommandQueue(foreign);
    clReleaseContext(other);
}
