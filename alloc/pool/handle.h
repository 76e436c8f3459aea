/* Sub-buffer handles.
 *
 * On NVIDIA, creating a sub-buffer takes time in proportion to its live siblings, and the first map
 * of one takes over a millisecond. So a chunk has a bounded number, and a freed buffer's handle is
 * kept. It holds no memory: it is used again if the same range is cut again, as it is in any loop.
 *
 * That driver also crashes over sub-buffers that overlap and are not the same range. So:
 *
 *   - A kept handle is released before another is cut across it.
 *   - One that commands still use outlives its release, so there a queue gets its own pending
 *     memory back only as the very same buffer.
 *   - Where threads share a queue, the driver holds a handle for a while even after its commands
 *     are complete. No event, clFinish, destructor callback or reference count tells how long. So
 *     there a pool stops carving buffers when it meets a second thread. */
#ifndef CLP_POOL_HANDLE_H
#define CLP_POOL_HANDLE_H

#include "pool/block.h"

enum {
    CLP_MAX_HANDLES = 256, /* to a chunk, live and kept together, unless it is that or failing */
    CLP_MAX_KEPT_HANDLES = 4096, /* to a pool */
};

/* Notes that the calling thread allocates or frees a buffer. */
void clp_handles_note_thread(clp_pool *pool);

/* Whether each new buffer must have a chunk of its own. Once true, it stays so. */
static inline bool clp_buffers_are_whole(const clp_pool *pool)
{
    return pool->settings.whole_buffers ||
           (pool->settings.overlap_crashes && pool->buffer_threads.several);
}

/* Gives a buffer's block a handle of `size` bytes, in its `item`. */
cl_int clp_handle_attach(clp_pool *pool, clp_node *block, uint64_t size);

/* Keeps or releases the handle, unless it is to be surrendered. */
void clp_handle_detach(clp_pool *pool, clp_node *block, bool surrender);

/* Whether a buffer of `size` bytes at the start of this hole would get a kept handle. */
bool clp_handle_is_kept(const clp_node *hole, uint64_t size);

/* Releases all of a chunk's handles. */
void clp_handles_drop(clp_pool *pool, clp_chunk *chunk);

/* Whether the pool holds this handle for a buffer that is not live. It searches. */
bool clp_handle_is_idle(const clp_pool *pool, cl_mem handle);

#endif
