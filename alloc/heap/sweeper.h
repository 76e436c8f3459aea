/* The kernels of sweep.cl, built for a context. */
#ifndef CLP_HEAP_SWEEPER_H
#define CLP_HEAP_SWEEPER_H

#include <clpool/device.h>

typedef struct clp_sweeper {
    cl_kernel reset, sweep; /* NULL until they are built */
    size_t group, items;    /* enough to keep the device busy */
} clp_sweeper;

/* Builds for all of the context's devices, and suits the sizes to the queue's. */
cl_int clp_sweeper_build(clp_sweeper *sweeper, cl_context context, cl_command_queue queue);

void clp_sweeper_release(clp_sweeper *sweeper);

/* Enqueues one of the two kernels. */
cl_int clp_sweeper_run(const clp_sweeper *sweeper, cl_kernel kernel, cl_command_queue queue,
                       cl_mem heap, uint32_t pages, cl_uint argument);

#endif
