/* Lends a pool's buffers to PyOpenCL, and takes them back when it has let go of them.
 *
 * A pyopencl.Buffer cannot report its death: it takes no weak reference and no subclass. An owned
 * buffer would, but its handle dies with it, and making a new one for each array is slow. So a
 * buffer is lent with one extra reference, and freed once only the pool's own is left. The count
 * shows only that nobody can enqueue another command. The free is ordered behind earlier ones.
 *
 * Any thread may make any call but lender_destroy at any time. */
#ifndef CLP_PYTHON_LENDER_H
#define CLP_PYTHON_LENDER_H

#include <clpool/clpool.h>

typedef struct lender lender;

/* The memory will be used on `queues`. If there are several, `join` is one more in-order queue,
 * for the lender's own use, and otherwise NULL. The pool and the queues must outlive the lender.
 * Returns NULL if the host is out of memory. */
lender *lender_create(clp_pool *pool, const cl_command_queue *queues, size_t count,
                      cl_command_queue join);

/* Buffers that are still lent go with the pool, and last until their holders release them. */
void lender_destroy(lender *self);

/* A cl_mem with a reference for the caller, or a negative status. It is a number because
 * pyopencl.Buffer.from_int_ptr takes one. */
int64_t lender_lend(lender *self, size_t size);

/* Frees every buffer that has been let go. */
void lender_collect(lender *self);

/* The queue to free on: it is behind all that the queues now hold. NULL if the driver fails. */
cl_command_queue lender_join(const lender *self);

#endif
