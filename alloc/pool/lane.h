/* Ordered reuse: a range is issued again only when no command can still touch it.
 *
 * What is freed on a queue goes to that queue's lane, where its holes merge and split like any
 * others, but serve only that queue. Each carries a ticket: the lane's number and its epoch at the
 * free. When somebody else needs memory, collecting ends the epoch with a marker, and once that is
 * complete the tickets up to it are honoured and their holes become idle. So a free makes no driver
 * call, and one marker serves any number of frees. Holes of different epochs do not merge, or a
 * busy queue could keep renewing the ticket of memory that it has long been done with.
 *
 * A block that is cut from a lane's hole keeps the ticket. It may be freed again elsewhere before
 * the queue has reached it, and the earlier commands must still be waited for.
 *
 * A block that waits for events, or for two queues, is held by a waiter until it can go to a lane
 * or become idle. */
#ifndef CLP_POOL_LANE_H
#define CLP_POOL_LANE_H

#include "pool/block.h"
#include "pool/fence.h"
#include "range/slab.h"

typedef struct clp_lane {
    struct clp_lane *next;
    clp_fence fence; /* its queue is retained; the rest is under `growth` */
    bool in_order;
    uint64_t epoch;    /* the ticket that a free gets now */
    uint64_t issued;   /* the last that one has got */
    uint64_t fenced;   /* the last that the fence stands for */
    uint64_t honoured; /* the last that has been proven done */
    clp_bins *bins[CLP_HEAPS];
    clp_node_id slots[2][CLP_SLAB_MAX_STRIDE + 1]; /* lists, for slices and SVM, by stride */
} clp_lane;

typedef struct clp_waiter {
    struct clp_waiter *next;
    clp_node_id block;
    uint64_t ticket;
    uint32_t capacity, count;
    clp_fence fences[];
} clp_waiter;

/* ---- lane.c --------------------------------------------------------------------------------- */

/* Fails unless the pool can serve this queue. It asks the driver, and needs no lock. */
cl_int clp_queue_check(const clp_pool *pool, cl_command_queue queue, bool *in_order);

/* Finds or makes a queue's lane. */
cl_int clp_lane_open(clp_pool *pool, cl_command_queue queue, clp_lane **result);

/* Makes sure that the lane can take this block. */
cl_int clp_lane_prepare(clp_pool *pool, clp_lane *lane, const clp_node *block);

/* A slot of this stride that was freed on the lane, or none. */
clp_node_id clp_lane_take_slot(clp_pool *pool, clp_lane *lane, clp_kind kind, uint64_t stride);

/* The lane that has yet to honour `ticket`, or NULL. */
clp_lane *clp_lane_owing(const clp_pool *pool, uint64_t ticket);

/* Where a block's bytes belong when it is given up: with the lane that owes its ticket, or idle. */
clp_bins *clp_bins_for(const clp_pool *pool, const clp_node *block);

/* Gives up a block or slot, to wherever its ticket says. */
void clp_block_return(clp_pool *pool, clp_node_id id);

/* Makes idle all that the lane has honoured. */
void clp_lane_retire(clp_pool *pool, clp_lane *lane);

/* For a lane that is out of the pool's list. Needs both locks. */
void clp_lane_destroy(clp_pool *pool, clp_lane *lane);

static inline clp_lane *clp_lane_find(const clp_pool *pool, cl_command_queue queue)
{
    clp_lane *lane = pool->lanes;
    while (lane && lane->fence.queue != queue)
        lane = lane->next;
    return lane;
}

static inline uint64_t clp_lane_ticket(clp_lane *lane)
{
    return lane->issued = lane->epoch;
}

static inline clp_bins *clp_lane_bins(const clp_pool *pool, const clp_lane *lane,
                                      const clp_heap *heap)
{
    return lane->bins[heap - pool->heaps];
}

/* ---- collect.c ------------------------------------------------------------------------------ */

/* A waiter for those of the events that are not complete. These two need no lock. */
cl_int clp_waiter_create(const clp_pool *pool, const cl_event *events, cl_uint count,
                         clp_waiter **result);
void clp_waiter_destroy(clp_waiter *waiter);

void clp_waiter_add(clp_pool *pool, clp_waiter *waiter, clp_node_id block, uint64_t ticket);

/* These three need both locks. */

/* Makes idle what has been proven so, and fences the rest. Returns whether it set a new fence. */
bool clp_collect(clp_pool *pool, bool may_block);

/* Whether any free is still pending that is not stuck behind a dead queue. */
bool clp_more_will_come(const clp_pool *pool);

/* Forgets the lanes and waiters that are left. */
void clp_collect_abandon(clp_pool *pool);

#endif
