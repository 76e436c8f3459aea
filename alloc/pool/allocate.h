/* Allocating: a fast path for plain blocks with an idle hole at hand, which falls into one slow
 * path. */
#ifndef CLP_POOL_ALLOCATE_H
#define CLP_POOL_ALLOCATE_H

#include "pool/state.h"

typedef struct clp_request {
    clp_kind kind;
    cl_command_queue queue;
    uint64_t size;
    uint64_t align;    /* 0 for the kind's default */
    clp_state state;   /* CLP_BLOCK_ARENA, CLP_BLOCK_OWNED, or zero for the user's to free */
    uint64_t headroom; /* bytes to keep behind it, if they can be afforded */
    bool whole;        /* a chunk of its own, of exactly its size */
    bool never_wait;
} clp_request;

/* Fails with the reason why the check below has. */
cl_int clp_request_refuse(const clp_pool *pool, const clp_request *request);

/* Fails unless there is a pool, and `size` and `align` make sense. Gives `align` its default. */
static inline cl_int clp_request_check(const clp_pool *pool, clp_request *request)
{
    if (!pool)
        return clp_fail_no_pool();
    const clp_kind_limits *const limits = &pool->store.settings.kinds[request->kind];
    if (clp_kinds[request->kind].has_handle)
        request->align = limits->alignment;
    else if (request->align == 0)
        request->align = CLP_DEFAULT_ALIGNMENT;
    return request->size - 1 < limits->max_allocation && request->align <= limits->max_allocation &&
                   clp_is_power_of_two(request->align)
               ? CL_SUCCESS
               : clp_request_refuse(pool, request);
}

/* It checks every argument, and may change the request's alignment and headroom to those it used.
 * On failure the place is zero but for its kind. */
cl_int clp_block_alloc(clp_pool *pool, clp_request *request, clp_place *place);

/* Returns false, having changed nothing, for whatever is out of the ordinary. */
CLP_INLINE bool clp_plain_try_alloc(clp_pool *pool, clp_kind kind, uint64_t size, uint64_t align,
                                    clp_place *place)
{
    clp_store *const store = &pool->store;
    if (size <= CLP_SLAB_MAX_STRIDE || (size | align) > store->settings.kinds[kind].max_plain ||
        (align & (align - 1)))
        return false;
    const bool suits_shard = (size - 1) < CLP_MAX_SHARD_BLOCK && align <= CLP_MAX_SHARD_BLOCK;
    clp_shard *const shard = clp_own_shard(&pool->shards);
    if (CLP_UNLIKELY(shard) && suits_shard &&
        clp_shard_try_alloc(store, shard, kind, size, align, place))
        return true;
    const bool waited = clp_brief_acquire(&store->blocks.lock);
    const clp_bins *const bins = store->idle.bins[kind][CLP_TIER_SMALL];
    const bool done = (CLP_UNLIKELY(shard || waited) && suits_shard &&
                       clp_shard_lease_for(&pool->shards, waited, kind, size, align, place)) ||
                      (bins && !clp_order_is_due(&pool->order) &&
                       clp_plain_issue(store, &store->blocks, bins, kind, size, align, place));
    clp_unlock(store);
    return done;
}

/* For slices and SVM that the thread's slabs have not served, and inline so that `kind` is a
 * constant. */
CLP_INLINE cl_int clp_packed_alloc(clp_pool *pool, clp_kind kind, cl_command_queue queue,
                                   uint64_t size, uint64_t align, clp_place *place)
{
    if (pool && !queue &&
        clp_plain_try_alloc(pool, kind, size, align ? align : CLP_DEFAULT_ALIGNMENT, place))
        return CL_SUCCESS;
    return clp_block_alloc(
        pool, &(clp_request){.kind = kind, .queue = queue, .size = size, .align = align}, place);
}

#endif
