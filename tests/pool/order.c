/* Ordered reuse. This file runs on the simulated device, where every marker is as prompt as it can
 * be, and with ON_DRIVER on real ones. A gate holds a queue back, so a call that blocked would hang
 * its test there, and count as a stall here. */
#include "fixture.h"

#include "support/inside.h"

static cl_command_queue first, second;

static void order_open(void)
{
#ifdef ON_DRIVER
    opencl_open();
#endif
    use_config((clp_pool_config){0});
    first = open_queue(true);
    second = open_queue(true);
}

static void order_close(void)
{
    close_queue(first);
    close_queue(second);
    pool_close();
#ifndef ON_DRIVER
    for (const clp_simulated_queue *queue = simulated(first); queue <= simulated(second); queue++)
        cr_assert_eq(queue->stalls | queue->references | queue->events, 0);
#endif
}

TestSuite(order, .init = order_open, .fini = order_close, .timeout = 120);

static const size_t sizes[] = {64, 100 * KIB, 2 * MIB};

#define FOR_EACH_SIZE(size)                                                                    \
    for (size_t index_ = 0, (size) = 0; index_ < CLP_COUNT(sizes) && ((size) = sizes[index_]); \
         index_++)

Test(order, the_same_queue_gets_a_freed_block_at_once_and_the_host_does_not)
{
    FOR_EACH_DEVICE_KIND(kind) FOR_EACH_SIZE(size)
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
    FOR_EACH_DEVICE_KIND(kind)
    {
        use_config((clp_pool_config){.chunk_size = MIB, .limit = MIB, .never_wait = true});
        if (kind == CLP_KIND_BUFFER && pool->store.settings.quirks & CLP_QUIRK_OVERLAP_CRASHES)
            continue; /* vendors.c has the rule for that driver */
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
    FOR_EACH_DEVICE_KIND(kind) FOR_EACH_SIZE(size) for (int way = 0; way < 3; way++)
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
    FOR_EACH_DEVICE_KIND(kind) FOR_EACH_SIZE(size)
    {
        const block a = take(kind, NULL, size);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(first),
                 events[] = {close_gate(NULL), new_marker(first), new_marker(second)};
        OK(try_free_after(a, 3, events));
        open_gate(events[0]);
        release_event(events[1]);
        release_event(events[2]);
        assert_withheld(kind, first, where);
        open_gate(gate);
        assert_drains(); /* though nobody else has flushed either queue */
    }
}

Test(order, a_queue_that_the_user_has_released_is_kept_until_its_work_is_done)
{
    FOR_EACH_KIND(kind)
    {
        cl_command_queue passing = open_queue(true);
        const block a = take(kind, passing, 5000);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(passing);
        give(passing, a);
        close_queue(passing);
        cl_command_queue next = open_queue(true); /* which would get the same address */
        assert_withheld(kind, next, where);
        close_queue(next);
        open_gate(gate);
        assert_drains();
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

static block resized(cl_command_queue queue, block buffer, size_t size)
{
    cl_int status = CL_SUCCESS;
    buffer.at =
        (clp_slice){clp_buffer_realloc(pool, queue, buffer.at.buffer, size, &status), 0, size};
    OK(status);
    return buffer;
}

Test(order, what_a_resized_buffer_gives_up_waits_for_its_queue)
{
    for (int moves = 0; moves < 2; moves++) {
        const block a = take(CLP_KIND_BUFFER, first, 100 * KIB);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(first);
        const block b = resized(first, a, moves ? MIB : 20 * KIB);
        assert_withheld(CLP_KIND_BUFFER, second,
                        (clp_slice){where.buffer, where.offset + 20 * KIB, 80 * KIB});
        open_gate(gate);
        give(first, b);
        assert_drains();
    }
}

Test(order, a_resized_buffer_does_not_get_what_another_queue_may_still_use)
{
    for (int own = 0; own < 2; own++) {
        for (int for_anyone = 0; for_anyone < 2; for_anyone++) {
            block a = take(CLP_KIND_BUFFER, first, 8 * KIB);
            const block earlier = own ? a : take(CLP_KIND_BUFFER, first, 8 * KIB);
            const clp_slice busy = locate(earlier);
            cl_event gate = close_gate(first);
            give(first, earlier);
            a = own ? take(CLP_KIND_BUFFER, first, 8 * KIB) : a;
            a = resized(for_anyone ? NULL : second, a, 12 * KIB);
            cr_assert_not(overlap(locate(a), busy));
            open_gate(gate);
            give(second, a);
            assert_drains();
        }
    }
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

Test(order, an_out_of_order_queue_does_not_get_its_own_block_back_early)
{
    cl_command_queue loose = open_queue(false);
    if (!loose)
        cr_skip_test("this device has no out-of-order queues");
    FOR_EACH_KIND(kind) FOR_EACH_SIZE(size)
    {
        const block a = take(kind, loose, size);
        const clp_slice where = locate(a);
        cl_event gate = close_gate(loose);
        give(loose, a);
        assert_withheld(kind, loose, where);
        open_gate(gate);
        assert_drains();
    }
    close_queue(loose);
}
