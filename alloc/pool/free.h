/* Freeing: a fast path for plain blocks that are idle, which falls into one slow path. */
#ifndef CLP_POOL_FREE_H
#define CLP_POOL_FREE_H

#include "pool/state.h"
#include "pool/thread/slot.h"

/* How a block is freed. With all zero it is the user's, and idle. */
typedef struct clp_disposal {
    cl_command_queue queue;
    const cl_event *events;
    cl_uint event_count;
    clp_state state;   /* that it must be in, as clp_locate has it */
    clp_node_id owned; /* an owned buffer's block, which its handle may no longer name */
    bool parks;        /* the driver may still be destroying its handle; see owned.c */
    bool unchecked;    /* its guard is looked at later, and not now */
} clp_disposal;

/* It checks every argument. A free that fails leaves its block live, unless it reports a damaged
 * guard. An owned buffer's handle is left alone, and nothing is asked of the driver for it. */
cl_int clp_block_free(clp_pool *pool, const clp_place *place, const clp_disposal *how);

CLP_INLINE bool clp_plain_try_free(clp_store *store, const clp_place *place)
{
    clp_lock(store);
    clp_node_id *const link = clp_index_link(&store->blocks, place, false);
    const clp_node_id id = *link;
    const bool plain = id && clp_block_state(clp_block(store, id)) == CLP_BLOCK_PLAIN;
    if (CLP_LIKELY(plain)) {
        clp_block_end_life(&store->blocks, link);
        clp_hole_make_idle(store, id);
    }
    clp_unlock(store);
    return plain;
}

/* For slices and SVM, and inline so that `kind` is a constant. `tried` is what clp_slot_try_free
 * gave, or CLP_SLOT_RETRY if there is a queue. */
CLP_INLINE cl_int clp_packed_free(clp_pool *pool, clp_kind kind, cl_command_queue queue, void *home,
                                  uint64_t address, clp_slot_outcome tried)
{
    if (pool && tried != CLP_SLOT_RETRY) {
        clp_shard *const shard = clp_own_shard(&pool->shards);
        if (CLP_UNLIKELY(shard) &&
            clp_shard_try_free(&pool->store, shard, &(clp_place){kind, home, address}))
            return CL_SUCCESS;
        /* A slot of a cache that is not the last used needs no lock, and the next try takes it. */
        const bool may_be_slot = tried == CLP_SLOT_UNARMED &&
                                 atomic_load_explicit(&pool->caches.ever, memory_order_relaxed);
        if (!may_be_slot && clp_plain_try_free(&pool->store, &(clp_place){kind, home, address}))
            return CL_SUCCESS;
    }
    return clp_block_free(pool, &(clp_place){kind, home, address}, &(clp_disposal){.queue = queue});
}

#endif
