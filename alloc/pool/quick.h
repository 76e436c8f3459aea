/* The second try at allocating and freeing slices and SVM, after the one for exact small objects:
 * padded small ones, then plain blocks, then the general path. Inline, so that `kind` is a
 * constant. */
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
    if (heap->tier == 0 && CLP_UNLIKELY(shard || clp_brief_is_held(&pool->ledger.lock)) &&
        ((shard && clp_shard_try_alloc(pool, shard, kind, size, align, place)) ||
         clp_shard_lease_for(pool, kind, size, align, place)))
        return true;
    clp_lock(pool);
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
    if (!queue && (clp_small_try_alloc(pool, kind, size, align, true, place) ||
                   plain_try_alloc(pool, kind, size, align, place)))
        return CL_SUCCESS;
    return clp_block_alloc(pool, &(clp_request){kind, CLP_SHAPE_ANY, queue, size, align, false},
                           place);
}

CLP_INLINE bool idle_try_free(clp_pool *pool, clp_kind kind, void *home, uint64_t address)
{
    const bool may_be_slot = clp_small_may_own(pool, home, address);
    if (may_be_slot && kind == CLP_KIND_SVM && clp_small_try_free(pool, kind, home, address))
        return true;
    clp_shard *const shard = clp_own_shard(pool);
    if (CLP_UNLIKELY(shard) && clp_shard_try_free(pool, shard, &(clp_place){kind, home, address}))
        return true;
    return !may_be_slot && plain_try_free(pool, &(clp_place){kind, home, address});
}

CLP_INLINE cl_int clp_quick_free(clp_pool *pool, clp_kind kind, cl_command_queue queue, void *home,
                                 uint64_t address)
{
    if (pool && !queue && idle_try_free(pool, kind, home, address))
        return CL_SUCCESS;
    return clp_block_free(pool, &(clp_place){kind, home, address}, &(clp_after){.queue = queue});
}

#endif
