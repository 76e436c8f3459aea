/* Getting memory back: from frees that have finished, and from what is set aside. The caller holds
 * the brief lock. */
#ifndef CLP_POOL_COLLECT_H
#define CLP_POOL_COLLECT_H

#include "pool/order/poll.h"
#include "pool/state.h"

/* Gives up a held block or slot, as clp_order_give has it. What waits for nothing becomes idle. */
void clp_give_up(clp_pool *pool, clp_node_id id, clp_lane *lane, clp_waiter *waiter);

/* clp_order_poll, and what follows from it. It needs both locks, and drops the brief one. */
bool clp_collect(clp_pool *pool, clp_effort effort);

/* Collects a bounded amount, unless somebody else is at it. It drops the lock. */
void clp_collect_batch(clp_pool *pool);

/* Counts a call, and collects a batch if one is due. */
static inline void clp_collect_routinely(clp_pool *pool)
{
    enum { MAX_UNUSED_LANES = 8 };
    if (clp_order_is_due(&pool->order) || pool->order.lanes.unused_count > MAX_UNUSED_LANES)
        clp_collect_batch(pool);
}

/* Takes back the caches' empty slabs, the shards' leases, all headroom and withheld holes, and a
 * parked block. It needs both locks, and for that last drops the brief one. */
cl_int clp_collect_reserves(clp_pool *pool);

#endif
