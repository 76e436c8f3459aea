/* When the pool waits, for what, and for how long. A simulated queue calls back at each query, so a
 * test acts at a set step of the wait. */
#include "fixture.h"

static cl_command_queue first, second;
static cl_event gate;

static void waiting_open(void)
{
    use_config((clp_pool_config){0});
    first = open_queue(true);
    second = open_queue(true);
}

TestSuite(waiting, .init = waiting_open, .fini = pool_close, .timeout = 60);

/* More queries than any call makes that does not wait. */
enum { LONG = 30 };

static void open_in_the_end(clp_simulated_queue *queue)
{
    if (queue->queries == LONG)
        open_gate(gate);
}

static void give_behind_the_gate(block freed, void (*on_query)(clp_simulated_queue *))
{
    gate = close_gate(first);
    give(first, freed);
    simulated(first)->queries = 0;
    simulated(first)->on_query = on_query;
}

static bool has_run(cl_command_queue queue)
{
    return simulated(queue)->done == simulated(queue)->enqueued && !simulated(queue)->stalls;
}

Test(waiting, at_the_limit_an_allocation_waits_for_a_pending_free_unless_told_not_to)
{
    FOR_EACH_KIND(kind) for (int full = 0; full < 2; full++) for (int never = 0; never < 2; never++)
    {
        use_simulated((clp_simulated_device){.memory = full ? MIB : 0},
                      (clp_pool_config){.limit = full ? 0 : MIB, .never_wait = never});
        give_behind_the_gate(take(kind, first, MIB), open_in_the_end);
        block none;
        if (!full)
            FAILS(try_alloc(kind, second, MIB + 1, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
                  "limit");
        if (never)
            FAILS(try_alloc(kind, second, MIB, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
                  "1048576 pending");
        else
            take(kind, second, MIB);
        cr_assert_eq(has_run(first), !never);
    }
}

Test(waiting, trim_leaves_pending_memory_alone_and_destroy_waits_for_it)
{
    FOR_EACH_KIND(kind)
    {
        give_behind_the_gate(take(kind, first, MIB), open_in_the_end);
        cr_assert_eq(clp_pool_trim(pool, 0), 0);
        cr_assert_not(has_run(first));
        use_config((clp_pool_config){0});
        cr_assert(has_run(first) && simulated(first)->references == 1);
    }
}

Test(waiting, whichever_queue_finishes_first_ends_the_wait)
{
    use_config((clp_pool_config){.limit = 2 * MIB});
    const block stuck = take(CLP_KIND_SVM, NULL, MIB), moving = take(CLP_KIND_SVM, NULL, MIB);
    cl_event shut = close_gate(second);
    give(second, stuck);
    give_behind_the_gate(moving, open_in_the_end);
    cr_assert_eq(take(CLP_KIND_SVM, NULL, MIB).at.offset, moving.at.offset);
    cr_assert_not(has_run(second));
    open_gate(shut);
}

/* ---- Frees that come during a wait ---------------------------------------------------------- */

static block spares[2 * LONG];

static void free_a_spare(clp_simulated_queue *queue)
{
    if (queue->queries == LONG)
        give(NULL, spares[0]);
}

Test(waiting, a_free_from_a_callback_of_the_polled_queue_ends_the_wait)
{
    FOR_EACH_KIND(kind)
    {
        use_config((clp_pool_config){.limit = 2 * MIB});
        spares[0] = take(kind, NULL, MIB);
        give_behind_the_gate(take(kind, NULL, MIB), free_a_spare);
        take(kind, NULL, MIB);
        cr_assert_eq(stats().pending, MIB);
        simulated(first)->on_query = NULL;
        open_gate(gate);
    }
}

static bool by_event;

/* Each free is made before the last is done, so there is always one pending. */
static void keep_one_free_pending(clp_simulated_queue *queue)
{
    cr_assert_lt(queue->queries, CLP_COUNT(spares), "it waits for later frees too");
    cl_event next = close_gate(first);
    OK(by_event ? try_free_after(spares[queue->queries], 1, &next)
                : try_free(first, spares[queue->queries]));
    open_gate(gate);
    gate = next;
}

static void keep_busy(clp_simulated_queue *queue)
{
    queue->on_query = NULL; /* a free asks about its event */
    const uint64_t queries = queue->queries;
    keep_one_free_pending(queue);
    queue->queries = queries;
    queue->on_query = keep_busy;
}

Test(waiting, a_request_that_cannot_fit_waits_only_for_the_frees_that_were_pending)
{
    FOR_EACH_KIND(kind) for (int way = 0; way < (kind == CLP_KIND_PINNED ? 1 : 2); way++)
    {
        by_event = way;
        use_config((clp_pool_config){.limit = 16 * MIB, .chunk_size = 12 * MIB});
        take(kind, NULL, 5 * MIB); /* which leaves enough bytes, but no room */
        for (size_t i = 0; i < CLP_COUNT(spares); i++)
            spares[i] = take(kind, NULL, KIB);
        give_behind_the_gate(spares[0], keep_busy);
        block none;
        FAILS(try_alloc(kind, NULL, 8 * MIB, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");
        cr_assert(simulated(first)->queries > 0 && stats().pending > 0);
        simulated(first)->on_query = NULL;
        open_gate(gate);
    }
}

/* ---- Events that fail ----------------------------------------------------------------------- */

Test(waiting, a_failed_event_proves_nothing_and_in_the_end_the_queue_is_finished)
{
    FOR_EACH_DEVICE_KIND(kind) for (int way = 0; way < 2; way++)
    {
        use_config((clp_pool_config){.limit = MIB});
        cl_command_queue failing = open_queue(true);
        simulated(failing)->failing = true;
        const block a = take(kind, NULL, MIB);
        cl_event failed = close_gate(failing);
        OK(way ? try_free_after(a, 1, &failed) : try_free(failing, a));
        release_event(failed);
        for (int i = 0; i < 20; i++)
            cr_assert_eq(clp_pool_trim(pool, 0), 0);
        cr_assert_eq(simulated(failing)->done, 0);
        take(kind, NULL, MIB);
        cr_assert(simulated(failing)->done == 1 && simulated(failing)->events == 0);
    }
}
