#include "pool/order/order.h"

void clp_order_init(clp_order *order, clp_store *store)
{
    *order = (clp_order){.countdown = CLP_ROUTINE_CALLS,
                         .lanes.store = store,
                         .routines = 1,
                         .cursor = &order->waiters};
    clp_list_init(&order->waiters);
    clp_list_init(&order->lanes.all);
    clp_list_init(&order->lanes.unused);
}

static clp_node *block_at(const clp_order *order, clp_node_id id)
{
    return clp_block(order->lanes.store, id);
}

static clp_node_id *slot_list(const clp_lane *lane, clp_kind kind, uint64_t stride)
{
    return &(*lane->slots)[kind == CLP_KIND_SVM][stride];
}

static void push(const clp_order *order, clp_node_id *list, clp_node_id id)
{
    block_at(order, id)->next = *list;
    *list = id;
}

/* ---- Giving --------------------------------------------------------------------------------- */

void clp_order_append(clp_order *order, clp_waiter *waiter)
{
    assert(clp_locked(order->lanes.store));
    clp_list_append(&order->waiters, &waiter->link);
    order->waiter_count++;
    /* A marker is visited once to be set, and once more to be polled. */
    order->countdown -= waiter->lane ? 2 * CLP_CALLS_PER_WAITER : CLP_CALLS_PER_WAITER;
}

bool clp_order_open_epoch(clp_order *order, clp_lane *lane)
{
    if (lane->open)
        return true;
    clp_waiter *const marker = clp_waiter_new_marker(&order->lanes, lane);
    if (!marker || !clp_map_add(&order->owing, order->last_number + 1, lane)) {
        clp_waiter_destroy(&order->lanes, marker);
        return false;
    }
    marker->number = ++order->last_number;
    lane->open = marker;
    lane->unclaimed = 0;
    clp_order_append(order, marker);
    return true;
}

cl_int clp_order_prepare_anew(clp_order *order, clp_lane *lane, const clp_node *block,
                              bool must_wait, clp_waiter **waiter)
{
    clp_store *const store = order->lanes.store;
    const clp_lane *const owing = lane ? clp_order_owing(order, block->stamp) : NULL;
    bool ready = !lane || clp_order_open_epoch(order, lane);
    if (ready && !*waiter && (must_wait || (owing && owing != lane)))
        ready = (*waiter = clp_waiter_new(&order->lanes, 0));
    else if (ready && lane && clp_block_is_slot(block))
        ready = lane->slots || (lane->slots = clp_meta_alloc(store, sizeof *lane->slots));
    else if (ready && lane)
        ready = clp_holes_open(store, &lane->holes, clp_block_kind(block),
                               clp_block_chunk(block)->tier);
    return ready ? CL_SUCCESS : clp_fail_bookkeeping();
}

bool clp_order_give(clp_order *order, clp_node_id id, clp_lane *lane, clp_waiter *waiter)
{
    clp_node *const block = block_at(order, id);
    assert(clp_locked(order->lanes.store) && clp_node_is(block, CLP_BLOCK_HELD));
    const uint64_t ticket = lane ? lane->open->number : 0;
    if (waiter) {
        waiter->number = ++order->last_number;
        waiter->block = id;
        waiter->ticket = ticket;
        clp_order_append(order, waiter);
        order->pending += block->size;
        return true;
    }
    if (lane) {
        block->stamp = ticket;
        lane->unclaimed++;
    } else if (!(lane = clp_order_owing(order, block->stamp))) {
        block->stamp = 0;
        return false;
    }
    /* The lane has been prepared for it, or it came from there. */
    order->pending += block->size;
    if (clp_block_is_slot(block))
        push(order, slot_list(lane, clp_block_kind(block), block->size), id);
    else
        clp_tlsf_release(&order->lanes.store->blocks.nodes, id, clp_holes_for(&lane->holes, block));
    return true;
}

static uint64_t parked_bytes(const clp_order *order)
{
    return order->parked ? block_at(order, order->parked)->size : 0;
}

clp_node_id clp_order_park(clp_order *order, clp_node_id id, clp_waiter **waiter)
{
    assert(clp_locked(order->lanes.store));
    const clp_node_id last = order->parked;
    clp_waiter *const its_waiter = order->parked_waiter;
    order->pending -= parked_bytes(order);
    order->parked = id;
    order->parked_waiter = *waiter;
    order->pending += parked_bytes(order);
    *waiter = its_waiter;
    return last;
}

/* ---- Taking back ---------------------------------------------------------------------------- */

static clp_node_id claim(clp_order *order, clp_lane *lane, clp_node_id id)
{
    if (id && block_at(order, id)->stamp) {
        order->pending -= block_at(order, id)->size;
        lane->unclaimed -= lane->unclaimed > 0;
        lane->reused_in = order->routines;
    }
    return id;
}

clp_node_id clp_order_take(clp_order *order, clp_lane *lane, const clp_need *need)
{
    assert(!lane || lane->in_order);
    return claim(order, lane, clp_holes_take(order->lanes.store, lane ? &lane->holes : NULL, need));
}

clp_node_id clp_order_take_slot(clp_order *order, clp_lane *lane, clp_kind kind, uint64_t stride)
{
    assert(clp_locked(order->lanes.store) && lane->in_order);
    const clp_node_id id = lane->slots ? *slot_list(lane, kind, stride) : CLP_NO_NODE;
    if (id)
        *slot_list(lane, kind, stride) = block_at(order, id)->next;
    return claim(order, lane, id);
}

clp_node_id clp_order_cut(clp_order *order, clp_node_id hole, uint64_t size)
{
    clp_store *const store = order->lanes.store;
    order->pending -= block_at(order, hole)->stamp ? size : 0;
    return clp_hole_cut(store, &store->blocks.nodes, hole, size, 1);
}

static void honour_holes(clp_order *order, const clp_bins *bins, uint64_t ticket)
{
    const clp_nodes *const nodes = &order->lanes.store->blocks.nodes;
    for (clp_node_id next = clp_tlsf_next_hole(nodes, bins, CLP_NO_NODE); next;) {
        const clp_node_id hole = next;
        next = clp_tlsf_next_hole(nodes, bins, hole);
        if (block_at(order, hole)->stamp == ticket) {
            block_at(order, clp_order_cut(order, hole, block_at(order, hole)->size))->stamp = 0;
            clp_hole_make_idle(order->lanes.store, hole);
        }
    }
}

static void honour_slots(clp_order *order, clp_node_id *link, uint64_t ticket,
                         clp_node_id *finished)
{
    while (*link) {
        const clp_node_id id = *link;
        if (block_at(order, id)->stamp != ticket) {
            link = &block_at(order, id)->next;
            continue;
        }
        *link = block_at(order, id)->next;
        order->pending -= block_at(order, id)->size;
        push(order, finished, id);
    }
}

static void honour(clp_order *order, clp_lane *lane, uint64_t ticket, clp_node_id *finished)
{
    lane->sealed--;
    clp_map_remove(&order->owing, ticket);
    for (size_t i = 0; i < CLP_HOLE_SETS; i++)
        if (clp_holes_at(&lane->holes, i))
            honour_holes(order, clp_holes_at(&lane->holes, i), ticket);
    for (size_t kind = 0; lane->slots && kind < CLP_COUNT(*lane->slots); kind++)
        for (size_t stride = 1; stride <= CLP_SLAB_MAX_STRIDE; stride++)
            honour_slots(order, &(*lane->slots)[kind][stride], ticket, finished);
}

void clp_order_finish(clp_order *order, clp_waiter *waiter, clp_node_id *finished)
{
    assert(clp_locked_both(order->lanes.store) && waiter->count == 0);
    if (!waiter->lane) {
        order->pending -= block_at(order, waiter->block)->size;
        push(order, finished, waiter->block);
    } else if (waiter->number) {
        honour(order, waiter->lane, waiter->number, finished);
    } else {
        waiter->lane->drained = true;
    }
    clp_list_remove(&waiter->link);
    order->waiter_count--;
    clp_waiter_destroy(&order->lanes, waiter);
}

/* ---- The check ------------------------------------------------------------------------------ */

/* Adds up a lane's holes and slots. False if one has a ticket that the lane does not owe. */
static bool sum_lane(const clp_order *order, const clp_lane *lane, uint64_t *bytes)
{
    const clp_nodes *const nodes = &order->lanes.store->blocks.nodes;
    bool owed = true;
    for (size_t i = 0; i < CLP_HOLE_SETS; i++) {
        const clp_bins *const bins = clp_holes_at(&lane->holes, i);
        for (clp_node_id id = CLP_NO_NODE; bins && (id = clp_tlsf_next_hole(nodes, bins, id));) {
            owed &= clp_order_owing(order, block_at(order, id)->stamp) == lane;
            *bytes += block_at(order, id)->size;
        }
    }
    for (size_t kind = 0; lane->slots && kind < CLP_COUNT(*lane->slots); kind++) {
        for (size_t stride = 1; stride <= CLP_SLAB_MAX_STRIDE; stride++) {
            for (clp_node_id id = (*lane->slots)[kind][stride]; id;
                 id = block_at(order, id)->next) {
                owed &= clp_order_owing(order, block_at(order, id)->stamp) == lane;
                *bytes += stride;
            }
        }
    }
    return owed;
}

cl_int clp_order_check(const clp_order *order, uint64_t *holes)
{
    assert(clp_locked_both(order->lanes.store));
    uint64_t bytes = parked_bytes(order), waiters = 0, epochs = 0, unused = 0, owned = 0;
    CLP_FOR_EACH (const clp_lane, lane, &order->lanes.all, in_all) {
        const cl_int status = clp_holes_check(order->lanes.store, &lane->holes, holes);
        if (status != CL_SUCCESS)
            return status;
        if (!sum_lane(order, lane, &bytes) ||
            clp_map_get(&order->lanes.by_queue, (uintptr_t)lane->queue) != lane)
            return clp_fail_corrupt("a lane has memory or a queue that is not its own");
        epochs += lane->sealed + (lane->open != NULL);
        unused += lane->users == 0;
        owned += lane->owned;
    }
    CLP_FOR_EACH (const clp_waiter, waiter, &order->waiters, link) {
        bytes += waiter->block ? block_at(order, waiter->block)->size : 0;
        waiters++;
    }
    if (bytes != order->pending || waiters != order->waiter_count || epochs != order->owing.count ||
        unused != order->lanes.unused_count || owned != order->lanes.owned)
        return clp_fail_corrupt("the lanes, the waiters and their counters disagree");
    return CL_SUCCESS;
}
