/* Waiters: a few fences, and what happens when all have passed. A waiter either holds a freed
 * block, or is the marker that ends an epoch of a lane. Each fence is a user of its queue's lane.
 * The caller holds the brief lock, which these drop to ask the driver about an event. */
#ifndef CLP_POOL_ORDER_WAITER_H
#define CLP_POOL_ORDER_WAITER_H

#include "pool/order/fence.h"
#include "pool/order/lane.h"

typedef struct clp_waiter {
    clp_link link;
    uint64_t number; /* rises from each to the next; 0 if no memory depends on it */

    clp_lane *lane; /* a marker's, whose number is the ticket of its epoch */

    clp_node_id block;
    uint64_t ticket; /* which the block waits for too, or 0 */

    uint32_t capacity, count;
    clp_fence fences[];
} clp_waiter;

/* These two keep the lock, and return NULL if the host has no memory. */
clp_waiter *clp_waiter_new(clp_lanes *lanes, uint32_t capacity);
clp_waiter *clp_waiter_new_marker(clp_lanes *lanes, clp_lane *lane);

/* A waiter for those of the events that are not complete, or NULL if all are. */
cl_int clp_waiter_watch(clp_lanes *lanes, const cl_event *events, cl_uint count,
                        clp_waiter **result);

/* Polls every fence, so that each queue is flushed. True if none is left. It needs both locks. */
bool clp_waiter_poll(clp_lanes *lanes, clp_waiter *waiter, bool may_block);

/* NULL is ignored. */
void clp_waiter_destroy(clp_lanes *lanes, clp_waiter *waiter);

#endif
