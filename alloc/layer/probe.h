/* Finding out by experiment how a driver behaves, in a context that the program has yet to see. */
#ifndef CLP_LAYER_PROBE_H
#define CLP_LAYER_PROBE_H

#include "device/device.h"
#include "layer/driver.h"

typedef struct context_traits {
    bool can_pool;    /* if not, the layer only counts, and adds no command */
    bool can_carve;   /* a sub-buffer can pass for a buffer */
    bool weak_finish; /* clFinish does not wait for commands that were flushed earlier */
    uint64_t memory;  /* of the smallest device */

    /* The strictest base alignment, and the device that has it. */
    uint64_t alignment;
    char strictest[CLP_NAME_BYTES];

    /* What one object of each kind adds to the reference count of its context and of its queue. */
    cl_uint in_context[HELD_KINDS];
    cl_uint in_queue[HELD_KINDS];
} context_traits;

/* It blocks, so call it without the lock. What it cannot find out stays zero. */
void probe_context(cl_context context, context_traits *traits);

#endif
