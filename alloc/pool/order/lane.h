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
    bool in_order;
    bool is_served; /* its device is among the pool's */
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
    clp_lane *last;  /* the one last opened, if it is served */
    clp_link all;    /* only the holder of `growth` removes one */
    clp_link unused; /* those with no user, which collecting destroys */
    uint64_t unused_count;
    uint64_t owned; /* of all lanes */
} clp_lanes;

static inline clp_lane *clp_lane_last(const clp_lanes *lanes, cl_command_queue queue)
{
    return lanes->last && lanes->last->queue == queue ? lanes->last : NULL;
}

static inline clp_lane *clp_lane_find(const clp_lanes *lanes, cl_command_queue queue)
{
    clp_lane *const last = clp_lane_last(lanes, queue);
    return last || !queue ? last : clp_map_get(&lanes->by_queue, (uintptr_t)queue);
}

/* Add and remove a user. Closing NULL does nothing. */
static inline void clp_lane_hold(clp_lanes *lanes, clp_lane *lane)
{
    assert(clp_locked(lanes->store));
    lane->drained = false;
    if (lane->users++ == 0) {
        clp_list_remove(&lane->in_unused);
        lanes->unused_count--;
    }
}

static inline void clp_lane_close(clp_lanes *lanes, clp_lane *lane)
{
    assert(clp_locked(lanes->store) && (!lane || lane->users));
    if (lane && --lane->users == 0) {
        clp_list_append(&lanes->unused, &lane->in_unused);
        lanes->unused_count++;
    }
}

/* Fails unless the pool serves this queue. It drops the lock if the queue has no lane. */
cl_int clp_queue_check(clp_lanes *lanes, cl_command_queue queue);

/* Finds or makes the lane of any queue in the context, and adds a user. Making one drops the lock.
 */
cl_int clp_lane_open(clp_lanes *lanes, cl_command_queue queue, clp_lane **result);

/* The same for a queue that the pool must serve. A NULL queue gives a NULL lane. */
cl_int clp_lane_open_served(clp_lanes *lanes, cl_command_queue queue, clp_lane **result);

/* It needs both locks, and drops the brief one. */
void clp_lane_destroy(clp_lanes *lanes, clp_lane *lane);

#endif
