/* Allocating and freeing slices and SVM when the thread's slabs have not served: plain blocks, from
 * the thread's shard or the pool, and then the general path. Inline, so that `kind` is a constant.
 */
#ifndef CLP_POOL_QUICK_H
#define CLP_POOL_QUICK_H

#include "pool/heap.h"
#include "pool/index.h"
#include "pool/shard.h"
#include "pool/small.h"

/* These two are what alloc.c and free.c would do for a plain block, with no queue and an idle hole
 * at hand. Each returns false, having changed nothing, for any other call. */

CLP_INLINE bool plain_try_alloc(clp_pool *pool, clp_kind kind, uint64_t size, uint64_t align,
                                clp_place *place)
{
    align = align ? align : CLP_DEFAULT_ALIGNMENT;
    if (!pool || pool->settings.watched || size <= CLP_SLAB_MAX_STRIDE ||
        (size | align) > pool->settings.max_allocation[kind] || (align & (align - 1)))
        return false;
    const uint64_t footprint = clp_footprint(kind, size, align);
    clp_heap *const heap = clp_heap_for(pool, kind, footprint);
    if (heap->tier == CLP_TOP_TIER)
        return false;
    clp_shard *const shard = clp_own_shard(pool);
    if (CLP_UNLIKELY(shard) && heap->tier == 0 &&
        clp_shard_try_alloc(pool, shard, kind, size, align, place))
        return true;
    const bool waited = clp_brief_acquire(&pool->ledger.lock);
    if (CLP_UNLIKELY(shard || waited) && heap->tier == 0 &&
        clp_shard_lease_for(pool, waited, kind, size, align, place)) {
        clp_unlock(pool);
        return true;
    }
    const clp_node_id hole = heap->idle && clp_nodes_reserve(&pool->ledger.nodes)
                                 ? clp_tlsf_find(&pool->ledger.nodes, heap->idle, footprint, align)
                                 : CLP_NO_NODE;
    if (CLP_LIKELY(hole)) {
        const uint64_t cut = clp_cut_size(pool, clp_block(pool, hole), footprint, align);
        const clp_node_id id = clp_heap_cut(pool, heap, hole, cut, align);
        clp_plain_begin_life(&pool->ledger, id, kind, size, align, place);
    }
    clp_unlock(pool);
    return hole;
}

CLP_INLINE bool plain_try_free(clp_pool *pool, const clp_place *place)
{
    if (pool->settings.watched)
        return false;
    clp_lock(pool);
    clp_node_id *const link = clp_index_link(&pool->ledger, place, CLP_ROLE_LIVE);
    const clp_node_id id = *link;
    const bool plain = id && !clp_block(pool, id)->stamp &&
                       !(clp_block(pool, id)->note & (CLP_NOTE_SLOT | CLP_NOTE_ARENA));
    if (CLP_LIKELY(plain)) {
        clp_heap_count_out(clp_block_end_life(&pool->ledger, link));
        clp_hole_make_idle(pool, id);
    }
    clp_unlock(pool);
    return plain;
}

CLP_INLINE cl_int clp_quick_alloc(clp_pool *pool, clp_kind kind, cl_command_queue queue,
                                  uint64_t size, uint64_t align, clp_place *place)
{
    if (!queue && plain_try_alloc(pool, kind, size, align, place))
        return CL_SUCCESS;
    return clp_block_alloc(pool, &(clp_request){kind, CLP_SHAPE_ANY, queue, size, align, false},
                           place);
}

/* `tried` is what clp_small_try_free gave, or CLP_SLOT_RETRY if there is a queue. */
CLP_INLINE cl_int clp_quick_free(clp_pool *pool, clp_kind kind, cl_command_queue queue, void *home,
                                 uint64_t address, clp_slot_outcome tried)
{
    if (pool && tried != CLP_SLOT_RETRY) {
        clp_shard *const shard = clp_own_shard(pool);
        if (CLP_UNLIKELY(shard) &&
            clp_shard_try_free(pool, shard, &(clp_place){kind, home, address}))
            return CL_SUCCESS;
        /* A slot of a cache that is not the last used needs no lock, and plain_try_free takes it.
         */
        const bool may_be_slot = tried == CLP_SLOT_UNARMED &&
                                 atomic_load_explicit(&pool->has_caches, memory_order_relaxed);
        if (!may_be_slot && plain_try_free(pool, &(clp_place){kind, home, address}))
            return CL_SUCCESS;
    }
    return clp_block_free(pool, &(clp_place){kind, home, address}, &(clp_after){.queue = queue});
}

#endif
