/* A backend that hands out addresses and handles with no memory behind them, none of them twice.
 * Its queues are plain structs, which a test makes and advances by hand. */
#ifndef CLP_POOL_BACKEND_SIMULATED_H
#define CLP_POOL_BACKEND_SIMULATED_H

#include "pool/backend/backend.h"

#include <stdatomic.h>

/* Commands are only counted: a test adds to `enqueued`, and raises `done` to run them. A marker is
 * complete once it is flushed and all commands before it are done. A call that would block runs
 * the queue to its end. Zero is the default for every member. */
typedef struct clp_simulated_queue {
    bool out_of_order;
    bool is_user; /* its events are user events, which name no queue */
    bool failing; /* its events fail where they would have had to wait */

    /* Called before each query of one of its events, and so while the pool waits for it. */
    void (*on_query)(struct clp_simulated_queue *queue);

    _Atomic uint64_t enqueued, done;
    _Atomic uint64_t events_made, events_flushed;

    /* For the test to look at. It adds its own reference, if it has one. */
    _Atomic uint64_t references, events, queries, waits, stalls;
} clp_simulated_queue;

static inline cl_command_queue clp_simulated_handle(clp_simulated_queue *queue)
{
    return (cl_command_queue)(void *)queue;
}

/* What stands for the simulated device of this index. Queues are on the first. */
static inline cl_device_id clp_simulated_device_id(size_t index)
{
    return (cl_device_id)(uintptr_t)(index + 1);
}

/* An event for the queue's last command, or NULL if the host has no memory. */
cl_event clp_simulated_event(clp_simulated_queue *queue);
clp_simulated_queue *clp_simulated_event_queue(cl_event event);
cl_int clp_simulated_release(cl_event handle);

/* It refuses chunks beyond `capacity` bytes. Addresses are multiples of `alignment`, and mostly of
 * nothing larger, as a driver's may be. */
cl_int clp_backend_create_simulated(uint64_t capacity, uint64_t alignment, clp_backend **backend);

#endif
