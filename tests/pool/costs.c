/* Costs that must not grow faster than the work. They are counted in calls to the simulated driver.
 */
#include "fixture.h"

#include "support/inside.h"

static void costs_open(void)
{
    use_config((clp_pool_config){0});
}

TestSuite(costs, .init = costs_open, .fini = pool_close, .timeout = 120);

typedef enum way { ON_A_QUEUE, AFTER_AN_EVENT, ON_A_PASSING_QUEUE, WAYS } way;

static const struct row {
    clp_kind kind;
    bool whole;
    size_t size;
} rows[] = {
    {CLP_KIND_BUFFER, false, 256},  {CLP_KIND_BUFFER, true, 4096}, {CLP_KIND_SLICE, false, 64},
    {CLP_KIND_SLICE, false, 5000},  {CLP_KIND_SVM, false, 64},     {CLP_KIND_SVM, false, 5000},
    {CLP_KIND_PINNED, false, 5000},
};

#define FOR_EACH_ROW_AND_WAY(row_, way_)                                             \
    for (const struct row *(row_) = rows; (row_) < rows + CLP_COUNT(rows); (row_)++) \
        for (way way_ = 0; (way_) < WAYS; (way_)++)                                  \
            if ((way_) != AFTER_AN_EVENT || (row_)->kind != CLP_KIND_PINNED)

enum { MANY = 10000 };

static clp_simulated_queue queues[MANY];
static uint64_t queries;

static void count_query(clp_simulated_queue *queue)
{
    (void)queue;
    queries++;
}

static void start(const struct row *row, uint32_t quirks)
{
    use_simulated((clp_simulated_device){.quirks = quirks},
                  (clp_pool_config){.whole_buffers = row->whole});
    for (size_t i = 0; i < MANY; i++)
        queues[i] = (clp_simulated_queue){.on_query = count_query};
    queries = 0;
}

/* Allocates a block, and frees it behind a command that has yet to run. Returns the queue. */
static clp_simulated_queue *cycle(const struct row *row, way how, size_t step)
{
    clp_simulated_queue *const queue = &queues[how == ON_A_PASSING_QUEUE ? step : 0];
    block one;
    cl_int status = try_alloc(row->kind, NULL, row->size, 4, &one);
    cl_event event = close_gate(clp_simulated_handle(queue));
    status |= how == AFTER_AN_EVENT ? try_free_after(one, 1, &event)
                                    : try_free(clp_simulated_handle(queue), one);
    release_event(event);
    if (status != CL_SUCCESS)
        cr_assert_fail("%s", clp_last_error());
    return queue;
}

static void run_all(void)
{
    for (size_t i = 0; i < MANY; i++)
        queues[i].done = queues[i].enqueued;
}

Test(costs, ten_times_as_many_pending_frees_take_about_ten_times_the_queries)
{
    FOR_EACH_ROW_AND_WAY(row, how)
    {
        uint64_t cost[2];
        for (size_t more = 0; more < 2; more++) {
            start(row, 0);
            const size_t count = (how == ON_A_PASSING_QUEUE ? 200 : MANY / 10) * (more ? 10 : 1);
            for (size_t step = 0; step < count; step++)
                cycle(row, how, step);
            run_all();
            assert_drains();
            cost[more] = queries + count;
        }
        cr_assert_leq(cost[1], 15 * cost[0], "row %d, way %d: %d and then %d", (int)(row - rows),
                      how, (int)cost[0], (int)cost[1]);
    }
}

/* The events and queues that the pool holds. */
static uint64_t retained(void)
{
    uint64_t count = 0;
    for (size_t i = 0; i < MANY; i++)
        count += queues[i].events + queues[i].references;
    return count;
}

/* The pool has so much idle room that it never misses. */
static void make_idle_room(const struct row *row)
{
    static block earlier[MANY];
    for (size_t i = 0; i < MANY; i++)
        OK(try_alloc(row->kind, NULL, row->size, 4, &earlier[i]));
    for (size_t i = 0; i < MANY; i++)
        give(NULL, earlier[i]);
}

Test(costs, finished_frees_and_their_events_and_queues_do_not_pile_up)
{
    FOR_EACH_ROW_AND_WAY(row, how) for (int locks = 0; locks < 2; locks++)
    {
        start(row, locks ? CLP_QUIRK_CALLBACK_LOCKS_EVENT : 0);
        make_idle_room(row);
        for (size_t step = 0; step < MANY; step++)
            cycle(row, how, step)->done++;
        cr_assert(retained() < MANY / 4 && stats().pending < MANY / 3 * row->size,
                  "row %d, way %d, quirk %d: %d retained, %d bytes pending", (int)(row - rows), how,
                  locks, (int)retained(), (int)stats().pending);
    }
}

Test(costs, a_backlog_is_dropped_by_resizes_that_stay_in_place)
{
    start(rows, 0);
    cl_mem buffer = clp_buffer_alloc(pool, NULL, 8 * KIB, NULL);
    for (size_t step = 0; step < 1000; step++)
        cycle(rows, AFTER_AN_EVENT, step);
    run_all();
    for (size_t step = 0; step < MANY; step++)
        buffer = clp_buffer_realloc(pool, NULL, buffer, 8 * KIB - step % 2, NULL);
    cr_assert(buffer && retained() == 0, "%d retained", (int)retained());
}

Test(costs, pinned_frees_put_markers_on_their_own_queue_alone)
{
    start(rows, 0);
    cl_command_queue uploads = clp_simulated_handle(&queues[1]);
    block staged[100];
    for (size_t i = 0; i < CLP_COUNT(staged); i++)
        staged[i] = take(CLP_KIND_PINNED, NULL, 2 * MIB);
    cycle(rows, ON_A_QUEUE, 0);
    const uint64_t markers = queues[0].events_made;
    for (size_t i = 0; i < 20; i++)
        give(uploads, staged[i]);
    run_all();
    cr_assert(queues[1].events_made > 0 && queues[0].events_made == markers);
}

/* More memory than that would leave the host's cache, and more markers would slow small uploads. */
Test(costs, a_loop_of_pinned_temporaries_holds_one_large_block_or_two_mib_and_sets_few_markers)
{
    enum { STEPS = 320 };
    for (size_t size = 64 * KIB; size <= 64 * MIB; size *= 4) {
        start(rows, 0);
        const uint64_t chunk = clp_max(size, MIB), before = queues[1].events_made;
        for (size_t step = 0; step < STEPS; step++) {
            const block staged = take(CLP_KIND_PINNED, NULL, size);
            queues[1].enqueued++;
            give(clp_simulated_handle(&queues[1]), staged);
            run_all();
        }
        cr_assert_leq(stats().peak_reserved, clp_max(size, 2 * MIB), "size %zu", size);
        cr_assert_leq(queues[1].events_made - before, STEPS * size / chunk, "size %zu", size);
    }
}

Test(costs, a_backlog_is_dropped_in_small_batches_by_calls_that_name_no_queue)
{
    FOR_EACH_ROW_AND_WAY(row, how)
    {
        start(row, 0);
        const size_t count = how == ON_A_PASSING_QUEUE ? 2000 : MANY;
        give(NULL, take(CLP_KIND_SLICE, NULL, KIB));
        take(CLP_KIND_SLICE, NULL, KIB); /* which keeps its chunk */
        for (size_t step = 0; step < count; step++)
            cycle(row, how, step);
        run_all();
        uint64_t largest_batch = 0;
        for (size_t step = 0; step < 2 * MANY; step++) {
            clp_slice slice;
            queries = 0;
            clp_slice_alloc(pool, NULL, KIB, 4, &slice);
            clp_slice_free(pool, NULL, slice);
            largest_batch = clp_max(largest_batch, queries);
        }
        cr_assert(retained() == 0 && stats().pending == 0 && largest_batch <= 100,
                  "row %d, way %d: %d retained, %d queries at once", (int)(row - rows), how,
                  (int)retained(), (int)largest_batch);
    }
}

static uint64_t copied;

static cl_int count_copy(clp_backend *backend, cl_command_queue queue, cl_mem from, cl_mem to,
                         uint64_t size)
{
    (void)backend, (void)queue, (void)from, (void)to;
    copied += size;
    return CL_SUCCESS;
}

Test(costs, buffers_that_grow_in_steps_copy_bytes_in_proportion_to_their_final_size)
{
    enum { FINAL = 4 * MIB };
    cl_command_queue users[] = {NULL, open_queue(true), open_queue(false)};
    for (size_t i = 0; i < 8 * CLP_COUNT(users); i++) {
        const size_t count = i % 2 ? 3 : 1; /* which get in each other's way */
        const bool limited = i / 2 % 2, loose = i / 4 % 2;
        use_config((clp_pool_config){.limit = limited ? 4 * count * FINAL : 0,
                                     .flags = loose ? CLP_MEM_LOOSE_SIZE : 0});
        driver_of(pool)->copy = count_copy;
        cl_mem buffers[3] = {0};
        copied = 0;
        for (size_t step = 0; step < count * FINAL / 4096; step++) {
            cl_mem *const one = &buffers[step % count];
            if (!(*one = clp_buffer_realloc(pool, users[i / 8], *one, (step / count + 1) * 4096,
                                            NULL)))
                cr_assert_fail("%s", clp_last_error());
        }
        /* A loose buffer's room is at most a 64th of the limit, so here it moves 16 times. */
        const size_t times = limited && loose ? 9 : 5;
        cr_assert(copied > 0 && copied <= times * count * FINAL, "case %zu: %d MiB", i,
                  (int)(copied / MIB));
    }
}

Test(costs, an_idle_chunk_that_fits_a_highly_aligned_block_is_used_before_the_pool_grows)
{
    const size_t chunk_sizes[] = {0, 64 * KIB, MIB}, alignments[] = {4096, 64 * KIB, 2 * MIB};
    FOR_EACH_KIND(kind) for (size_t i = 0; kind != CLP_KIND_BUFFER && i < 9; i++)
    {
        use_config((clp_pool_config){.chunk_size = chunk_sizes[i / 3]});
        block live[200] = {0};
        for (size_t step = 0; step < 10 * CLP_COUNT(live); step++) {
            block *const one = &live[step % CLP_COUNT(live)];
            give(NULL, *one);
            OK(try_alloc(kind, NULL, 64, alignments[i % 3], one));
        }
        cr_assert_leq(stats().driver_allocations, CLP_COUNT(live), "kind %d, case %zu", kind, i);
    }
}
