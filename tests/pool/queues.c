/* What only a real driver's commands, events and callbacks can show about ordered reuse. */
#include "fixture.h"

#include "base/random.h"

#include <sched.h>
#include <stdatomic.h>

TestSuite(queues, .init = pool_open, .fini = pool_close, .timeout = 120);

Test(queues, another_queue_does_not_get_a_block_that_a_held_back_command_will_write)
{
    cl_command_queue first = cl_env.queue, second = new_queue(0);
    FOR_EACH_KIND(kind) for (size_t size = 64; size <= 2 * MIB; size *= 32)
    {
        const block a = take(kind, first, size);
        cl_event gate = close_gate(first);
        fill(first, a, 0x11, NULL);
        give(first, a);
        const block b = take(kind, second, size);
        fill(second, b, 0x22, NULL);
        OK(clFinish(second));
        open_gate(gate);
        OK(clFinish(first));
        cr_assert(holds(second, b, 0x22));
        give(NULL, b);
    }
    assert_drains();
    clReleaseCommandQueue(second);
}

Test(queues, an_out_of_order_queues_marker_waits_for_a_command_that_nothing_else_does)
{
    cl_command_queue loose = open_queue(false);
    if (!loose)
        cr_skip_test("this device has no out-of-order queues");
    const block a = take(CLP_KIND_BUFFER, loose, 5000);
    const clp_slice where = locate(a);
    cl_event gate = close_gate(NULL);
    OK(clEnqueueFillBuffer(loose, a.at.buffer, "", 1, 0, 1, 1, &gate, NULL));
    give(loose, a);
    assert_withheld(CLP_KIND_BUFFER, loose, where);
    open_gate(gate);
    assert_drains();
    clReleaseCommandQueue(loose);
}

Test(queues, a_block_whose_events_are_complete_is_idle_at_once)
{
    const block a = take(CLP_KIND_BUFFER, NULL, 100);
    cl_event done = NULL;
    fill(cl_env.queue, a, 1, &done);
    OK(clWaitForEvents(1, &done));
    OK(try_free_after(a, 1, &done));
    clReleaseEvent(done);
    cr_assert_eq(stats().idle, stats().reserved);
}

Test(queues, a_failed_user_event_does_not_strand_its_block)
{
    cl_event failing = close_gate(NULL);
    OK(try_free_after(take(CLP_KIND_BUFFER, NULL, 100), 1, &failing));
    OK(clSetUserEventStatus(failing, -1));
    clReleaseEvent(failing);
    assert_drains();
}

Test(queues, a_loop_that_frees_on_a_queue_and_allocates_for_the_host_stops_growing)
{
    for (int i = 0; i < 300; i++) {
        give(cl_env.queue, take(CLP_KIND_BUFFER, NULL, 2 * MIB));
        OK(clEnqueueMarkerWithWaitList(cl_env.queue, 0, NULL, NULL));
        OK(clFinish(cl_env.queue));
    }
    cr_assert_leq(stats().peak_reserved, 6 * MIB, "%d MiB", (int)(stats().peak_reserved / MIB));
}

Test(queues, nor_does_one_whose_blocks_are_many_and_of_all_sizes)
{
    static block all[200];
    uint64_t seed = 1;
    for (size_t step = 0; step < 40000; step++) {
        block *const one = &all[clp_random_below(&seed, CLP_COUNT(all))];
        give(cl_env.queue, *one);
        *one = take(CLP_KIND_SLICE, NULL, 1000 + clp_random_below(&seed, 150000));
        if (step % 20 == 0)
            OK(clFinish(cl_env.queue));
    }
    cr_assert_lt(stats().peak_reserved, 4 * stats().requested);
}

#ifndef _WIN32 /* Wine has no callbacks */
Test(queues, an_owned_buffer_that_is_released_under_its_commands_waits_for_them)
{
    for (size_t size = 64; size <= 2 * MIB; size *= 32) {
        const block a = {CLP_KIND_BUFFER,
                         {clp_buffer_alloc_owned(pool, cl_env.queue, size, NULL), 0, size}};
        const clp_slice where = locate(a);
        cl_event gate = close_gate(cl_env.queue);
        fill(cl_env.queue, a, 1, NULL);
        clReleaseMemObject(a.at.buffer);
        assert_withheld(CLP_KIND_BUFFER, NULL, where);
        open_gate(gate);
        OK(clFinish(cl_env.queue));
        assert_drains();
    }
}
#endif

/* Frees a block behind much work, which starts only when the pool has flushed the queue. Returns
 * the event of the last command. */
static cl_event give_behind_work(clp_kind kind)
{
    const block a = take(kind, cl_env.queue, 8 * MIB);
    cl_event gate = close_gate(cl_env.queue), filled = NULL;
    for (int left = 4; left-- > 0;)
        fill(cl_env.queue, a, 1, left ? NULL : &filled);
    give(cl_env.queue, a);
    cr_assert_eq(clp_pool_trim(pool, 0), 0);
    open_gate(gate);
    return filled;
}

Test(queues, an_allocation_at_the_limit_and_destroying_both_wait_for_the_commands)
{
    FOR_EACH_KIND(kind) for (int destroys = 0; destroys < 2; destroys++)
    {
        use_config((clp_pool_config){.limit = 8 * MIB});
        cl_event filled = give_behind_work(kind);
        if (destroys)
            use_config((clp_pool_config){0});
        else
            take(kind, NULL, 8 * MIB);
        cr_assert_eq(event_state(filled), CL_COMPLETE);
        clReleaseEvent(filled);
    }
}

Test(queues, the_users_finish_still_waits_after_the_pool_has_flushed_the_queue)
{
    cl_event filled = give_behind_work(CLP_KIND_BUFFER);
    OK(clFinish(cl_env.queue));
    cr_assert_eq(event_state(filled), CL_COMPLETE);
    clReleaseEvent(filled);
}

#ifndef _WIN32 /* Wine has no callbacks */
/* Atomic, since ThreadSanitizer cannot see the order that the driver keeps. */
static _Atomic(clp_pool *) callback_pool;
static _Atomic(cl_command_queue) callback_queue;
static atomic_int callback_status, callbacks;

static void CL_CALLBACK free_when_done(cl_event event, cl_int state, void *buffer)
{
    (void)event, (void)state;
    callback_status |= clp_buffer_free(callback_pool, callback_queue, buffer);
    callbacks++;
}

/* So many that the frees come to collect, and the allocation at the end has to wait. */
Test(queues, callbacks_may_free_while_another_thread_waits_for_memory)
{
    enum { COUNT = 3000 };
    use_config((clp_pool_config){.limit = 16 * MIB, .whole_buffers = true});
    callback_pool = pool;
    const block by_queue = take(CLP_KIND_BUFFER, NULL, 12 * MIB);
    for (int on_queue = 0; on_queue < 2; on_queue++) {
        callback_queue = on_queue ? cl_env.queue : NULL;
        cl_event gate = close_gate(cl_env.queue);
        for (int i = 0; i < COUNT; i++) {
            cl_event done = new_marker(cl_env.queue);
            clSetEventCallback(done, CL_COMPLETE, free_when_done,
                               clp_buffer_alloc(pool, NULL, 100, NULL));
            clReleaseEvent(done);
        }
        if (!on_queue)
            give(cl_env.queue, by_queue);
        OK(clFlush(cl_env.queue));
        open_gate(gate);
        give(NULL, take(CLP_KIND_BUFFER, NULL, 12 * MIB));
        while (callbacks < (1 + on_queue) * COUNT)
            sched_yield();
    }
    OK(callback_status);
    assert_drains();
}
#endif
