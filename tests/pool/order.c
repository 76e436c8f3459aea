/* Ordered reuse. A gate holds a queue back, so a call that blocked would hang its test. */
#include "fixture.h"

#include "base/random.h"
#include "pool/state.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static cl_command_queue first, second;

static void order_open(void)
{
    pool_open();
    first = cl_env.queue;
    second = new_queue(0);
}

static void order_close(void)
{
    clReleaseCommandQueue(second);
    pool_close();
}

TestSuite(order, .init = order_open, .fini = order_close, .timeout = 120);

static const size_t sizes[] = {64, 100 * KIB, 2 * MIB};

#define FOR_EACH_SIZE(size)                                                                    \
    for (size_t index_ = 0, (size) = 0; index_ < CLP_COUNT(sizes) && ((size) = sizes[index_]); \
         index_++)

/* Takes so much that the pool must look for finished frees and grow, with time for its markers to
 * run. */
static void assert_withheld(clp_kind kind, cl_command_queue queue, clp_slice busy)
{
    enum { MOST = 1000 };
    static block all[MOST];
    const size_t count = busy.size < KIB ? MOST : 6;
    for (size_t round = 0; round < 2; round++) {
        clp_pool_trim(pool, SIZE_MAX);
        usleep(5000);
    }
    for (size_t i = 0; i < count; i++) {
        all[i] = take(kind, queue, busy.size);
        cr_assert_not(overlap(locate(all[i]), busy), "kind %d, %zu bytes: reused early", kind,
                      busy.size);
    }
    for (size_t i = 0; i < count; i++)
        give(NULL, all[i]);
}

Test(order, another_queue_does_not_get_a_block_that_a_held_back_command_will_write)
{
    FOR_EACH_KIND(kind) FOR_EACH_SIZE(size)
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
}

Test(order, the_same_queue_gets_a_freed_block_at_once_and_the_host_does_not)
{
    FOR_EACH_KIND(kind) FOR_EACH_SIZE(size)
    {
        const block a = take(kind, first, size);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(first);
        give(first, a);
        assert_withheld(kind, NULL, where);
        const block b = take(kind, first, size);
        cr_assert(overlap(locate(b), where));
        give(first, b);
        open_gate(gate);
        assert_drains();
    }
}

Test(order, a_queues_pending_blocks_merge_and_split_for_that_queue)
{
    FOR_EACH_KIND(kind)
    {
        use_config((clp_pool_config){.chunk_size = MIB, .limit = MIB, .never_wait = true});
        if (kind == CLP_KIND_BUFFER && pool->store.settings.quirks & CLP_QUIRK_OVERLAP_CRASHES)
            continue; /* the next test is for that driver */
        const block halves[] = {take(kind, first, MIB / 2), take(kind, first, MIB / 2)};
        cl_event gate = close_gate(first);
        give(first, halves[0]);
        give(first, halves[1]);
        cr_assert_eq(stats().pending, MIB);
        take(kind, first, MIB / 4 * 3);
        take(kind, first, MIB / 4);
        cr_assert_eq(stats().pending, 0);
        open_gate(gate);
    }
}

Test(order, where_overlapping_sub_buffers_crash_only_the_very_same_buffer_is_reused_at_once)
{
    pool->store.settings.quirks |= CLP_QUIRK_OVERLAP_CRASHES;
    const block a = take(CLP_KIND_BUFFER, first, 5000);
    const clp_slice where = locate(a);
    cl_event gate = close_gate(first);
    give(first, a);
    cr_assert_not(overlap(locate(take(CLP_KIND_BUFFER, first, 4999)), where));
    cr_assert_eq(take(CLP_KIND_BUFFER, first, 5000).at.buffer, a.at.buffer);
    open_gate(gate);
}

static void *take_buffer(void *result)
{
    *(block *)result = take(CLP_KIND_BUFFER, NULL, 5000);
    return NULL;
}

static void *give_buffer(void *freed)
{
    give(NULL, *(block *)freed);
    return NULL;
}

static cl_event handed_gate;

static void *give_buffer_later(void *freed)
{
    usleep(50000);
    give_buffer(freed);
    open_gate(handed_gate);
    return NULL;
}

static bool is_carved(block buffer)
{
    return locate(buffer).buffer != buffer.at.buffer;
}

Test(order, where_overlapping_sub_buffers_crash_a_second_thread_ends_carving)
{
    for (int crashes = 0; crashes < 2; crashes++) {
        for (int by_free = 0; by_free < 2; by_free++) {
            use_config((clp_pool_config){0});
            pool->store.settings.quirks = crashes ? CLP_QUIRK_OVERLAP_CRASHES : 0;
            block early = take(CLP_KIND_BUFFER, NULL, 5000), other = early;
            cr_assert(is_carved(early));
            pthread_t thread;
            pthread_create(&thread, NULL, by_free ? give_buffer : take_buffer, &other);
            pthread_join(thread, NULL);
            if (!by_free) {
                cr_assert_eq(is_carved(other), !crashes);
                give(NULL, early);
            }
            const block late = take(CLP_KIND_BUFFER, first, 3000);
            cr_assert_eq(is_carved(late), !crashes);
            if (crashes) /* the carved chunk has gone */
                cr_assert_eq(stats().reserved, by_free ? 3000 : 8000);

            cl_event gate = close_gate(first);
            give(first, late);
            cr_assert_eq(take(CLP_KIND_BUFFER, first, 3000).at.buffer, late.at.buffer);
            open_gate(gate);
        }
    }
}

Test(order, a_failure_says_when_a_second_thread_has_left_holes_unusable)
{
    use_config((clp_pool_config){.limit = MIB, .chunk_size = MIB});
    pool->store.settings.quirks |= CLP_QUIRK_OVERLAP_CRASHES;
    take(CLP_KIND_BUFFER, NULL, KIB);
    block passed = take(CLP_KIND_BUFFER, NULL, KIB);
    pthread_t thread;
    pthread_create(&thread, NULL, give_buffer, &passed);
    pthread_join(thread, NULL);
    FAILS(try_alloc(CLP_KIND_BUFFER, NULL, KIB, 0, &passed), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "set whole_buffers from the start");
}

Test(order, an_allocation_that_was_waiting_when_the_second_thread_came_is_not_carved)
{
    use_config((clp_pool_config){.limit = 2 * MIB, .chunk_size = 2 * MIB});
    pool->store.settings.quirks |= CLP_QUIRK_OVERLAP_CRASHES;
    const block pending = take(CLP_KIND_BUFFER, first, 2 * MIB - 8 * KIB);
    block passed = take(CLP_KIND_BUFFER, NULL, KIB);
    handed_gate = close_gate(first);
    give(first, pending);
    pthread_t thread;
    pthread_create(&thread, NULL, give_buffer_later, &passed);
    cr_assert_not(is_carved(take(CLP_KIND_BUFFER, NULL, MIB)));
    pthread_join(thread, NULL);
}

/* Frees one block before a marker of the pool's and one after, and lets the queue reach that
 * marker. Returns the gate that holds the second back. */
static cl_event give_around_a_marker(block early, block late)
{
    cl_event early_gate = close_gate(first);
    give(first, early);
    clp_pool_trim(pool, SIZE_MAX);
    cl_event late_gate = close_gate(first);
    give(first, late);
    open_gate(early_gate);
    return late_gate;
}

Test(order, a_marker_does_not_vouch_for_frees_that_came_after_it)
{
    FOR_EACH_KIND(kind) FOR_EACH_SIZE(size)
    {
        const block early = take(kind, first, size), late = take(kind, first, size);
        const clp_slice where = locate(late);
        cl_event late_gate = give_around_a_marker(early, late);
        assert_withheld(kind, second, where);
        open_gate(late_gate);
        assert_drains();
    }
}

Test(order, a_reused_block_that_is_freed_elsewhere_still_waits_for_its_first_queue)
{
    FOR_EACH_KIND(kind) FOR_EACH_SIZE(size) for (int way = 0; way < 3; way++)
    {
        const block a = take(kind, first, size);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(first), done = close_gate(NULL);
        give(first, a);
        const block b = take(kind, first, size);
        OK(way == 2 ? try_free_after(b, 1, &done) : try_free(way ? second : NULL, b));
        open_gate(done);
        assert_withheld(kind, second, where);
        open_gate(gate);
        assert_drains();
    }
}

Test(order, every_piece_of_a_pending_block_still_waits)
{
    const block a = take(CLP_KIND_SLICE, first, 100 * KIB);
    cl_event gate = close_gate(first);
    give(first, a);
    const block pieces[] = {take(CLP_KIND_SLICE, first, 50 * KIB),
                            take(CLP_KIND_SLICE, first, 50 * KIB)};
    give(NULL, pieces[1]);
    cr_assert_eq(stats().pending, 50 * KIB);

    /* So does the unused end that an arena gives back at a mark. */
    clp_arena *const arena = clp_arena_create(pool, CLP_KIND_SLICE, 50 * KIB, NULL);
    clp_slice little;
    OK(clp_arena_alloc_slice(arena, first, KIB, 4, &little));
    clp_arena_get_mark(arena);
    cr_assert_eq(stats().pending, 49 * KIB);
    assert_withheld(CLP_KIND_SLICE, second,
                    (clp_slice){little.buffer, little.offset + KIB, 40 * KIB});
    open_gate(gate);
    OK(clp_arena_destroy(arena, first));
}

Test(order, a_block_waits_for_every_one_of_its_events)
{
    FOR_EACH_KIND(kind) FOR_EACH_SIZE(size)
    {
        const block a = take(kind, NULL, size);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(first), events[3] = {close_gate(NULL)};
        fill(first, a, 1, &events[1]);
        OK(clEnqueueMarkerWithWaitList(second, 0, NULL, &events[2]));
        OK(try_free_after(a, 3, events));
        open_gate(events[0]);
        clReleaseEvent(events[1]);
        clReleaseEvent(events[2]);
        assert_withheld(kind, first, where);
        open_gate(gate);
        assert_drains(); /* though nobody else has flushed either queue */
    }
}

Test(order, a_block_whose_events_are_complete_is_idle_at_once)
{
    const block a = take(CLP_KIND_BUFFER, NULL, 100);
    cl_event done = NULL;
    fill(first, a, 1, &done);
    OK(clWaitForEvents(1, &done));
    OK(try_free_after(a, 1, &done));
    clReleaseEvent(done);
    cr_assert_eq(stats().idle, stats().reserved);
}

Test(order, a_failed_user_event_does_not_strand_its_block)
{
    cl_event failing = close_gate(NULL);
    OK(try_free_after(take(CLP_KIND_BUFFER, NULL, 100), 1, &failing));
    OK(clSetUserEventStatus(failing, -1));
    clReleaseEvent(failing);
    assert_drains();
}

Test(order, a_queue_that_the_user_has_released_is_kept_until_its_work_is_done)
{
    FOR_EACH_KIND(kind)
    {
        cl_command_queue passing = new_queue(0);
        const block a = take(kind, passing, 5000);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(passing);
        fill(passing, a, 1, NULL);
        give(passing, a);
        clReleaseCommandQueue(passing);
        cl_command_queue next = new_queue(0); /* which would get the same address */
        assert_withheld(kind, next, where);
        clReleaseCommandQueue(next);
        open_gate(gate);
        assert_drains();
    }
}

Test(order, queues_that_come_and_go_are_not_all_retained)
{
    give(NULL, take(CLP_KIND_SLICE, NULL, 256 * KIB));
    const uint64_t before = stats().metadata;
    for (int i = 0; i < 200; i++) {
        cl_command_queue passing = new_queue(0);
        give(passing, take(CLP_KIND_SLICE, passing, 300));
        clReleaseCommandQueue(passing);
        usleep(1000);
    }
    cr_assert_lt(stats().metadata - before, MIB); /* 200 lanes would take over 2 MiB */
}

Test(order, a_loop_that_frees_on_a_queue_and_allocates_for_the_host_stops_growing)
{
    for (int i = 0; i < 300; i++) {
        give(first, take(CLP_KIND_BUFFER, NULL, 2 * MIB));
        OK(clEnqueueMarkerWithWaitList(first, 0, NULL, NULL));
        OK(clFinish(first));
    }
    cr_assert_leq(stats().peak_reserved, 6 * MIB, "%d MiB", (int)(stats().peak_reserved / MIB));
}

Test(order, nor_does_one_whose_blocks_are_many_and_of_all_sizes)
{
    static block all[200];
    uint64_t seed = 1;
    for (size_t step = 0; step < 40000; step++) {
        block *const one = &all[clp_random_below(&seed, CLP_COUNT(all))];
        give(first, *one);
        *one = take(CLP_KIND_SLICE, NULL, 1000 + clp_random_below(&seed, 150000));
        if (step % 20 == 0)
            OK(clFinish(first));
    }
    cr_assert_lt(stats().peak_reserved, 4 * stats().requested);
}

Test(order, at_the_limit_an_allocation_waits_for_a_pending_free_unless_told_not_to)
{
    FOR_EACH_KIND(kind) for (int never_wait = 0; never_wait < 2; never_wait++)
    {
        use_config((clp_pool_config){.limit = MIB, .never_wait = never_wait});
        block a = take(kind, first, MIB);
        cl_event gate = close_gate(first), filled = NULL;
        fill(first, a, 1, &filled);
        give(first, a);
        FAILS(try_alloc(kind, second, MIB + 1, 4, &a), CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");
        if (never_wait) {
            FAILS(try_alloc(kind, second, MIB, 4, &a), CL_MEM_OBJECT_ALLOCATION_FAILURE,
                  "1048576 pending");
            open_gate(gate);
        } else {
            open_gate_later(gate);
            take(kind, second, MIB);
            cr_assert_eq(event_state(filled), CL_COMPLETE);
        }
        clReleaseEvent(filled);
    }
}

Test(order, an_allocation_does_not_wait_where_that_cannot_help_or_is_not_needed)
{
    use_config((clp_pool_config){.limit = MIB, .chunk_size = MIB});
    take(CLP_KIND_SLICE, NULL, 600 * KIB);
    block pending = take(CLP_KIND_SLICE, first, 300 * KIB);
    cl_event gate = close_gate(first);
    give(first, pending);
    FAILS(try_alloc(CLP_KIND_SLICE, NULL, 600 * KIB, 4, &pending), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "limit");
    clp_arena *const arena = clp_arena_create(pool, CLP_KIND_SLICE, 256 * KIB, NULL);
    OK(clp_arena_alloc_slice(arena, NULL, 16, 4, &pending.at));
    OK(clp_arena_destroy(arena, NULL));
    open_gate(gate);
}

Test(order, a_later_free_does_not_hold_up_its_finished_neighbour)
{
    use_config((clp_pool_config){.limit = MIB, .chunk_size = MIB});
    const block early = take(CLP_KIND_SLICE, first, 900 * KIB),
                late = take(CLP_KIND_SLICE, first, KIB);
    cl_event late_gate = give_around_a_marker(early, late);
    take(CLP_KIND_SLICE, second, 900 * KIB);
    open_gate(late_gate);
}

Test(order, trim_leaves_pending_memory_alone_and_destroy_waits_for_it)
{
    FOR_EACH_KIND(kind)
    {
        const block a = take(kind, first, MIB);
        cl_event gate = close_gate(first), filled = NULL;
        fill(first, a, 1, &filled);
        give(first, a);
        cr_assert_eq(clp_pool_trim(pool, 0), 0);
        open_gate_later(gate);
        clp_pool_destroy(pool);
        pool = NULL;
        cr_assert_eq(event_state(filled), CL_COMPLETE);
        clReleaseEvent(filled);
        use_config((clp_pool_config){0});
    }
}

Test(order, the_users_finish_still_waits_after_the_pool_has_flushed_the_queue)
{
    const block a = take(CLP_KIND_BUFFER, first, MIB);
    cl_event gate = close_gate(first), filled = NULL;
    fill(first, a, 1, &filled);
    give(first, a);
    clp_pool_trim(pool, 0);
    open_gate_later(gate);
    OK(clFinish(first));
    cr_assert_eq(event_state(filled), CL_COMPLETE);
    clReleaseEvent(filled);
}

Test(order, an_arenas_reset_is_ordered_like_a_free)
{
    clp_arena *const arena = clp_arena_create(pool, CLP_KIND_SLICE, 0, NULL);
    clp_slice frame;
    OK(clp_arena_alloc_slice(arena, NULL, 5000, 4, &frame));
    cl_event gate = close_gate(first);
    OK(clp_arena_destroy(arena, first));
    assert_withheld(CLP_KIND_SLICE, second, frame);
    open_gate(gate);
    assert_drains();
}

/* Atomic, since ThreadSanitizer cannot see the order that the driver keeps. */
static _Atomic(clp_pool *) callback_pool;
static atomic_int callback_status = 1;

static void CL_CALLBACK free_when_done(cl_event event, cl_int state, void *buffer)
{
    (void)event, (void)state;
    callback_status = clp_buffer_free(callback_pool, NULL, buffer);
}

Test(order, a_callback_may_free_while_another_thread_waits_for_memory)
{
    use_config((clp_pool_config){.limit = 2 * MIB});
    const block by_callback = take(CLP_KIND_BUFFER, NULL, MIB),
                by_queue = take(CLP_KIND_BUFFER, NULL, MIB);
    cl_event gate = close_gate(first), filled = NULL;
    fill(first, by_callback, 1, &filled);
    callback_pool = pool;
    OK(clSetEventCallback(filled, CL_COMPLETE, free_when_done, by_callback.at.buffer));
    give(first, by_queue);
    open_gate_later(gate);
    take(CLP_KIND_BUFFER, NULL, MIB);
    while (callback_status == 1)
        usleep(1000);
    OK(callback_status);
    clReleaseEvent(filled);
}

/* ---- Out-of-order queues, where the device has them ----------------------------------------- */

static cl_command_queue out_of_order_queue(void)
{
    cl_command_queue_properties known = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_QUEUE_PROPERTIES, sizeof known, &known, NULL));
    if (!(known & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        cr_skip_test("this device has no out-of-order queues");
    return new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static cl_event held_write(cl_command_queue queue, cl_event gate, block written)
{
    const cl_uchar byte = 1;
    cl_event done = NULL;
    OK(clEnqueueFillBuffer(queue, written.at.buffer, &byte, 1, 0, 1, 1, &gate, &done));
    return done;
}

Test(order, an_out_of_order_queue_does_not_get_its_own_block_back_early)
{
    cl_command_queue loose = out_of_order_queue();
    const block a = take(CLP_KIND_BUFFER, loose, 5000);
    const clp_slice where = locate(a);
    cl_event gate = close_gate(NULL);
    clReleaseEvent(held_write(loose, gate, a));
    give(loose, a);
    assert_withheld(CLP_KIND_BUFFER, loose, where);
    open_gate(gate);
    assert_drains();
    clReleaseCommandQueue(loose);
}
