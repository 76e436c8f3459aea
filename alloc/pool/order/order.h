/* Ordered reuse: a range is issued again only when no command can still touch it. This part alone
 * writes the pending bytes.
 *
 * What is freed on a queue goes to that queue's lane, where its holes merge and split like any
 * others, but serve only that queue. Each carries a *ticket*, the number of the lane's open epoch.
 * Collecting (poll.h) *seals* an epoch with a marker, and once that is complete the ticket is
 * honoured and its holes become idle. So one marker serves any number of frees. Holes of different
 * epochs do not merge, or a busy queue could keep renewing the ticket of memory that it has long
 * been done with.
 *
 * A block that is cut from a lane's hole keeps the ticket. It may be freed again elsewhere before
 * the queue has reached it, and the earlier commands must still be waited for.
 *
 * A block that waits for events, or for two queues, is held by a waiter until it can go to a lane
 * or become idle. The caller holds the brief lock, and nothing here drops it. */
#ifndef CLP_POOL_ORDER_ORDER_H
#define CLP_POOL_ORDER_ORDER_H

#include "pool/order/waiter.h"

/* Collecting is due after this many calls. A free that adds a waiter counts as many. */
enum { CLP_ROUTINE_CALLS = 1024, CLP_CALLS_PER_WAITER = 64 };

typedef struct clp_order {
    uint64_t waiter_count;
    int64_t countdown; /* in calls */
    uint64_t pending;
    uint64_t last_number;
    clp_link waiters; /* the oldest first; only the holder of `growth` removes one */
    clp_map owing;    /* from each ticket that is not yet honoured to its lane */
    clp_lanes lanes;

    clp_node_id parked; /* see clp_order_park */
    clp_waiter *parked_waiter;

    /* poll.c's. */
    clp_link *cursor;
    uint64_t passed;   /* waiters, ever */
    uint64_t routines; /* one more than the times that it has collected routinely */
} clp_order;

void clp_order_init(clp_order *order, clp_store *store);

/* The lane that has yet to honour `ticket`, or NULL. */
static inline clp_lane *clp_order_owing(const clp_order *order, uint64_t ticket)
{
    return ticket ? clp_map_get(&order->owing, ticket) : NULL;
}

/* Counts a call, and says whether routine collecting is due. */
static inline bool clp_order_is_due(clp_order *order)
{
    return CLP_UNLIKELY(order->waiter_count) && --order->countdown < 0;
}

/* ---- Giving --------------------------------------------------------------------------------- */

/* Puts a waiter behind the others. */
void clp_order_append(clp_order *order, clp_waiter *waiter);

/* Makes sure that the lane has an open epoch. False if the host has no memory. */
bool clp_order_open_epoch(clp_order *order, clp_lane *lane);

/* The part of clp_order_prepare that is out of line. */
cl_int clp_order_prepare_anew(clp_order *order, clp_lane *lane, const clp_node *block,
                              bool must_wait, clp_waiter **waiter);

/* Does all that can fail in freeing `block` on `lane`, which may be NULL. It sets `*waiter` where
 * the lane alone will not do, or where the caller says that the block `must_wait` in one. */
static inline cl_int clp_order_prepare(clp_order *order, clp_lane *lane, const clp_node *block,
                                       bool must_wait, clp_waiter **waiter)
{
    const bool is_ready =
        !lane || (lane->open && (!block->stamp || block->stamp == lane->open->number) &&
                  (clp_block_is_slot(block) ? lane->slots != NULL
                                            : clp_holes_for(&lane->holes, block) != NULL));
    return is_ready && !must_wait ? CL_SUCCESS
                                  : clp_order_prepare_anew(order, lane, block, must_wait, waiter);
}

/* Takes a held block that is freed on a lane, or with a waiter, which it takes too, or with
 * neither. Returns false, and clears its ticket, if it waits for nothing and is still the caller's.
 */
bool clp_order_give(clp_order *order, clp_node_id id, clp_lane *lane, clp_waiter *waiter);

/* Holds one block as pending until it is swapped for the next, which may be none. Returns the last
 * one, and its waiter in `*waiter`. */
clp_node_id clp_order_park(clp_order *order, clp_node_id id, clp_waiter **waiter);

/* ---- Taking back ---------------------------------------------------------------------------- */

/* A held block from what is idle, or was freed on the lane, which may be NULL. It is none if
 * neither has room. Nodes must be reserved. */
clp_node_id clp_order_take(clp_order *order, clp_lane *lane, const clp_need *need);

/* A held slot from what was freed on the lane, or none. */
clp_node_id clp_order_take_slot(clp_order *order, clp_lane *lane, clp_kind kind, uint64_t stride);

/* The first `size` bytes of a hole, whether it is idle or a lane's. Needs a spare node. */
clp_node_id clp_order_cut(clp_order *order, clp_node_id hole, uint64_t size);

/* Forgets a waiter whose fences have passed. A marker's holes become idle. A waiter's block, and a
 * marker's slots, are put on the list `*finished`, which is chained through `next`. */
void clp_order_finish(clp_order *order, clp_waiter *waiter, clp_node_id *finished);

/* Fails with CLP_CORRUPTED, and adds the lanes' holes to `*holes`. */
cl_int clp_order_check(const clp_order *order, uint64_t *holes);

#endif
