#include "pool/order/poll.h"

/* Routine collecting looks at this many waiters for each that is added, so it keeps up. The most
 * covers all the slots that a thread can take from one slab, and so with no call that collects. */
enum { VISITS_PER_WAITER = 4, MAX_ROUTINE_VISITS = VISITS_PER_WAITER * CLP_SLAB_BYTES };

typedef enum outcome { WAITS, SEALED, PASSED } outcome;

clp_effort clp_order_routine(const clp_order *order)
{
    const uint64_t calls =
        clp_max(CLP_ROUTINE_CALLS, (uint64_t)(CLP_ROUTINE_CALLS - order->countdown));
    const uint64_t visits =
        clp_min(calls / CLP_CALLS_PER_WAITER * VISITS_PER_WAITER, MAX_ROUTINE_VISITS);
    return (clp_effort){.visits = visits, .misses = visits, .is_routine = true};
}

void clp_order_seal_lane(clp_order *order, clp_lane *lane)
{
    clp_store *const store = order->lanes.store;
    assert(clp_locked_both(store) && lane->open);
    clp_fence *const fence = lane->open->fences;
    lane->open = NULL;
    lane->sealed++;
    clp_unlock(store);
    clp_fence_set(store, fence); /* if it fails, polling tries again */
    clp_lock(store);
}

/* A queue that keeps taking back what it frees costs no driver call until another is in need. */
static bool is_recycling(const clp_order *order, const clp_lane *lane)
{
    return lane->reused_in == order->routines && lane->unclaimed < CLP_ROUTINE_CALLS;
}

/* A marker is not polled when it is set. So a steady loop always has one that is ripe at its next
 * miss. If that were used up too, the miss would find its new marker not yet complete, and grow. */
static outcome visit(clp_order *order, clp_waiter *waiter, const clp_effort *effort)
{
    clp_lane *const lane = waiter->lane;
    if (lane && effort->is_routine && is_recycling(order, lane))
        return WAITS;
    if (lane && lane->open == waiter) {
        if (lane->sealed)
            return WAITS;
        clp_order_seal_lane(order, lane);
        return SEALED;
    }
    const bool may_block = waiter->number && waiter->number <= effort->horizon;
    return clp_waiter_poll(&order->lanes, waiter, may_block) &&
                   !clp_order_owing(order, waiter->ticket)
               ? PASSED
               : WAITS;
}

/* Where the last release of a queue waits for it, ours follows one more marker. */
static bool keep_until_drained(clp_order *order, clp_lane *lane)
{
    clp_store *const store = order->lanes.store;
    if (!(store->settings.quirks & CLP_QUIRK_QUEUE_RELEASE_WAITS) || lane->drained)
        return false;
    clp_unlock(store);
    const bool is_last = store->backend->is_last_reference(lane->queue);
    clp_lock(store);
    clp_waiter *const marker = is_last ? clp_waiter_new_marker(&order->lanes, lane) : NULL;
    if (marker)
        clp_order_append(order, marker);
    return lane->users;
}

static void destroy_unused_lanes(clp_order *order)
{
    for (uint64_t left = order->lanes.unused_count; left && order->lanes.unused_count; left--) {
        clp_lane *const lane = CLP_OWNER(order->lanes.unused.next, clp_lane, in_unused);
        if (!keep_until_drained(order, lane))
            clp_lane_destroy(&order->lanes, lane);
    }
}

bool clp_order_poll(clp_order *order, clp_effort effort, clp_node_id *finished)
{
    assert(clp_locked_both(order->lanes.store));
    const bool sees_all = order->waiter_count <= clp_min(effort.visits, effort.misses);
    uint64_t passed = 0, missed = 0;
    bool sealed = false;
    clp_link *link = order->waiters.next;
    for (uint64_t left = clp_min(effort.visits, order->waiter_count);
         left && missed < effort.misses; left--) {
        clp_waiter *const waiter =
            CLP_OWNER(link == &order->waiters ? link->next : link, clp_waiter, link);
        const outcome result = visit(order, waiter, &effort);
        sealed |= result == SEALED;
        link = waiter->link.next;
        if (result == PASSED) {
            order->cursor = order->cursor == &waiter->link ? link : order->cursor;
            clp_order_finish(order, waiter, finished);
            passed++;
        } else if (missed++ == 0 && !sees_all) {
            link = order->cursor;
        }
        order->cursor = missed ? link : order->cursor;
    }
    order->passed += passed;
    order->routines += effort.is_routine;
    order->countdown = 2 * passed > effort.visits ? 0 : CLP_ROUTINE_CALLS;
    destroy_unused_lanes(order);
    return sealed;
}

uint64_t clp_order_seal(clp_order *order, bool owned)
{
    assert(clp_locked_both(order->lanes.store));
    CLP_FOR_EACH (clp_lane, lane, &order->lanes.all, in_all)
        if (owned && lane->owned)
            clp_order_open_epoch(order, lane);
    const uint64_t horizon = order->last_number;
    CLP_FOR_EACH (clp_lane, lane, &order->lanes.all, in_all)
        if (lane->open && lane->open->number <= horizon)
            clp_order_seal_lane(order, lane);
    return horizon;
}

static bool will_progress(const clp_order *order, const clp_waiter *waiter)
{
    /* An open epoch is sealed only when the lane's earlier markers have passed. */
    if (waiter->lane && waiter->lane->open == waiter)
        return !waiter->lane->sealed;
    for (uint32_t i = 0; i < waiter->count; i++)
        if (!waiter->fences[i].dead)
            return true;
    return waiter->count == 0 && !clp_order_owing(order, waiter->ticket);
}

bool clp_order_will_progress(const clp_order *order, uint64_t horizon)
{
    assert(clp_locked_both(order->lanes.store));
    CLP_FOR_EACH (const clp_waiter, waiter, &order->waiters, link)
        if (waiter->number > horizon || (waiter->number && will_progress(order, waiter)))
            return waiter->number <= horizon;
    return false;
}

void clp_order_destroy(clp_order *order)
{
    clp_waiter_destroy(&order->lanes, order->parked_waiter);
    while (!clp_list_is_empty(&order->waiters)) {
        clp_waiter *const waiter = CLP_OWNER(order->waiters.next, clp_waiter, link);
        if (waiter->lane && waiter->number)
            clp_map_remove(&order->owing, waiter->number);
        clp_list_remove(&waiter->link);
        clp_waiter_destroy(&order->lanes, waiter);
    }
    while (!clp_list_is_empty(&order->lanes.all))
        clp_lane_destroy(&order->lanes, CLP_OWNER(order->lanes.all.next, clp_lane, in_all));
}
