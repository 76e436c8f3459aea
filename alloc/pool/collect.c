#include "pool/collect.h"

#include "pool/thread/slot.h"

void clp_give_up(clp_pool *pool, clp_node_id id, clp_lane *lane, clp_waiter *waiter)
{
    if (clp_order_give(&pool->order, id, lane, waiter))
        return;
    if (clp_block_is_slot(clp_block(&pool->store, id)))
        clp_slot_untrack(&pool->store, id);
    else
        clp_hole_make_idle(&pool->store, id);
}

bool clp_collect(clp_pool *pool, clp_effort effort)
{
    clp_store *const store = &pool->store;
    clp_node_id finished = CLP_NO_NODE;
    const bool sealed = clp_order_poll(&pool->order, effort, &finished);
    while (finished) {
        const clp_node_id id = finished;
        finished = clp_block(store, id)->next;
        if (store->settings.guard_bytes) {
            const clp_watched block = clp_block_watched(clp_block(store, id));
            clp_unlock(store);
            clp_debug_settled(store->debug, &block);
            clp_lock(store);
        }
        clp_give_up(pool, id, NULL, NULL);
    }
    return sealed;
}

void clp_collect_batch(clp_pool *pool)
{
    /* Trying cannot deadlock, so it may go against the order of the locks. */
    if (clp_mutex_try(&pool->store.growth)) {
        clp_collect(pool, clp_order_routine(&pool->order));
        clp_mutex_unlock(&pool->store.growth);
    }
}

static void collect_headroom(clp_pool *pool, const clp_chunk *chunk)
{
    clp_store *const store = &pool->store;
    /* A block that has headroom is not a hole, so giving that up leaves its node in place. */
    for (clp_node_id id = chunk->first; id && store->headrooms; id = clp_block(store, id)->right)
        if (clp_headroom_size(store, id))
            clp_give_up(pool, clp_headroom_detach(store, id), NULL, NULL);
}

/* If no other destructor follows, time has to show that the driver is done with the last. */
static void collect_parked(clp_pool *pool)
{
    const clp_node_id parked = pool->order.parked;
    clp_unlock(&pool->store);
    for (uint32_t round = 0; round < CLP_MARKER_NAPS; round++)
        clp_nap(round);
    clp_lock(&pool->store);
    clp_waiter *waiter = NULL;
    if (pool->order.parked == parked) {
        clp_order_park(&pool->order, CLP_NO_NODE, &waiter);
        clp_give_up(pool, parked, NULL, waiter);
    }
    if (waiter) /* it has no fence, and only has the guard looked at */
        clp_collect(pool, CLP_FULL_EFFORT);
}

cl_int clp_collect_reserves(clp_pool *pool)
{
    if (pool->order.parked)
        collect_parked(pool);
    clp_caches_drain(&pool->caches, true);
    const clp_store *const store = &pool->store;
    const bool has_any = store->carved.count && (store->headrooms || store->handles.live);
    CLP_FOR_EACH (clp_chunk, chunk, &store->chunks, in_store) {
        if (!has_any)
            break;
        clp_holes_restore(&pool->store, chunk);
        if (chunk->tier != CLP_TIER_WHOLE)
            collect_headroom(pool, chunk);
    }
    return clp_shards_recall(&pool->shards, true);
}
