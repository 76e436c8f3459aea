/* What the pool offers to the other parts of this project, and not to users. Any thread may call
 * anything here. */
#ifndef CLP_POOL_PRIVATE_H
#define CLP_POOL_PRIVATE_H

#include <clpool/pool.h>

/* A device that hands out addresses with no memory behind them. Its pools run the same code as any
 * other, take only NULL queues, and make no OpenCL call. Zero is the default for every member. */
typedef struct clp_simulated_device {
    cl_uint base_alignment_bits; /* as the driver gives it, up to 2^23; default 1024 */
    uint64_t max_allocation;     /* default: 2^60 */
    uint64_t memory;             /* chunks beyond this many bytes are refused; default: none is */
} clp_simulated_device;

/* What stands for the simulated device of this index in a config. */
static inline cl_device_id clp_simulated_device_id(size_t index)
{
    return (cl_device_id)(uintptr_t)(index + 1);
}

/* `count` is at least 1. */
clp_pool *clp_pool_create_simulated(const clp_simulated_device *devices, size_t count,
                                    const clp_pool_config *config, cl_int *err);

/* A pool that a program cannot notice, for the layer. It takes only NULL queues, and:
 *   - enqueues nothing, so chunks are not made resident, and SVM is not mapped;
 *   - never touches an event's queue, so a block whose event fails stays pending;
 *   - waits for nothing when destroyed, since the driver keeps a buffer that commands still use;
 *   - passes the config's flags to clCreateBuffer as they are, and never records. */
clp_pool *clp_pool_create_passive(cl_context context, const clp_pool_config *config, cl_int *err);

/* As clp_buffer_free_after, but the handle is not kept for reuse: the pool's reference to it passes
 * to the caller. A whole buffer leaves the pool with it. */
cl_int clp_buffer_surrender(clp_pool *pool, cl_mem buffer, cl_uint num_events,
                            const cl_event *events);

/* A whole driver allocation at the driver's default alignment, reused only for requests of the same
 * size. The clp_svm_free calls take it back. */
void *clp_svm_alloc_whole(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err);

/* Whether the host may write the pool's SVM now: it is fine-grained, or mapped for writing. */
bool clp_svm_host_may_write(clp_pool *pool);

/* What a live SVM block was asked to hold, and an alignment that it has which is at least the one
 * asked for. Fails as clp_svm_free does. */
cl_int clp_svm_inspect(clp_pool *pool, const void *pointer, size_t *size, size_t *align);

/* Makes a live SVM block hold `size` bytes where it lies, if it can. The block must be idle. Sets
 * no message. */
bool clp_svm_resize(clp_pool *pool, void *pointer, size_t size);

#endif
