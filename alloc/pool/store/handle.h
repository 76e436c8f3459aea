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
#ifndef CLP_POOL_STORE_HANDLE_H
#define CLP_POOL_STORE_HANDLE_H

#include "pool/store/store.h"

enum {
    CLP_MAX_HANDLES = 256, /* to a chunk, live and kept together, unless it is that or failing */
    CLP_MAX_KEPT_HANDLES = 4096, /* to a pool */
};

/* Notes that the calling thread allocates or frees a buffer. */
static inline void clp_handles_note_thread(clp_store *store)
{
    assert(clp_locked(store));
    const void *const thread = &clp_brief_locks_held; /* no two living threads share its address */
    if (CLP_UNLIKELY(store->handles.last_thread != thread)) {
        store->handles.several_threads = store->handles.last_thread;
        store->handles.last_thread = thread;
    }
}

/* Whether each new buffer must have a chunk of its own. Once true, it stays so. */
static inline bool clp_buffers_are_whole(const clp_store *store)
{
    return store->settings.whole_buffers ||
           (store->settings.quirks & CLP_QUIRK_OVERLAP_CRASHES && store->handles.several_threads);
}

/* To be called for each cl_mem that the driver makes. */
void clp_handle_is_new(clp_store *store, cl_mem handle);

/* Gives a held block a handle of `size` bytes, in its `item`. That is the chunk's own buffer if it
 * will do, unless the user is to own the handle. It drops the lock. */
cl_int clp_handle_attach(clp_store *store, clp_node_id id, uint64_t size, bool owned);

/* Takes a block's handle from it, to keep for reuse or not. Returns a handle that the pool has no
 * more use for, or NULL. */
cl_mem clp_handle_detach(clp_store *store, const clp_node *block, bool keep);

/* Whether a buffer of `size` bytes at the start of this hole would get a kept handle. */
bool clp_handle_is_kept(const clp_node *hole, uint64_t size);

/* Releases a handle, which may be NULL; and all those of a chunk that the pool owns. Both drop the
 * lock. */
void clp_handle_release(clp_store *store, cl_mem handle);
void clp_handles_release(clp_store *store, clp_chunk *chunk);

/* Whether the pool holds this handle for a buffer that is not live. It searches. */
bool clp_handle_is_idle(const clp_store *store, cl_mem handle);

#endif
