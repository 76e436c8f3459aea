/* Lanes: what the pool keeps for a queue. A lane retains its queue, or else the user might release
 * it, and the next queue at its address would get its memory. The caller holds the brief lock. */
#ifndef CLP_POOL_ORDER_LANE_H
#define CLP_POOL_ORDER_LANE_H

#include "base/map.h"
#include "pool/store/hole.h"
#include "range/slab.h"

/* Lists of tracked slots, for slices and SVM, by stride. */
typedef clp_node_id clp_slot_lists[2][CLP_SLAB_MAX_STRIDE + 1];

typedef struct clp_lane {
    cl_command_queue queue;
    cl_device_id device;
    bool in_order;
    uint64_t users; /* fences, owned buffers, and calls that are under way */
    uint64_t owned; /* how many of those are owned buffers */
    clp_link in_all, in_unused;

    /* What was freed on it. The rest is order.h's. */
    clp_holes holes;
    clp_slot_lists *slots; /* NULL until it has one */

    struct clp_waiter *open; /* the marker of the epoch that frees join, or NULL */
    uint32_t sealed;         /* how many markers are in the queue */
    uint32_t unclaimed;      /* frees in the open epoch, less allocations from the lane */
    uint64_t reused_in;      /* the order's `routines` at the last allocation */
    bool drained;            /* nobody else has the queue, and it is empty */
} clp_lane;

typedef struct clp_lanes {
    clp_store *store;
    clp_map by_queue;
    clp_link all;    /* only the holder of `growth` removes one */
    clp_link unused; /* those with no user, which collecting destroys */
    uint64_t unused_count;
    uint64_t owned; /* of all lanes */
} clp_lanes;

static inline clp_lane *clp_lane_find(const clp_lanes *lanes, cl_command_queue queue)
{
    return queue ? clp_map_get(&lanes->by_queue, (uintptr_t)queue) : NULL;
}

/* Fails unless the pool serves this queue. It drops the lock if the queue has no lane. */
cl_int clp_queue_check(clp_lanes *lanes, cl_command_queue queue);

/* Finds or makes the lane of any queue in the context, and adds a user. Making one drops the lock.
 */
cl_int clp_lane_open(clp_lanes *lanes, cl_command_queue queue, clp_lane **result);

/* The same for a queue that the pool must serve. A NULL queue gives a NULL lane. */
cl_int clp_lane_open_served(clp_lanes *lanes, cl_command_queue queue, clp_lane **result);

/* Add and remove a user. Closing NULL does nothing. */
void clp_lane_hold(clp_lanes *lanes, clp_lane *lane);
void clp_lane_close(clp_lanes *lanes, clp_lane *lane);

/* It needs both locks, and drops the brief one. */
void clp_lane_destroy(clp_lanes *lanes, clp_lane *lane);

#endif
