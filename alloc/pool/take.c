#include "pool/take.h"

#include "pool/collect.h"
#include "pool/store/growth.h"
#include "pool/store/handle.h"
#include "pool/thread/slot.h"

/* ---- Planning ------------------------------------------------------------------------------- */

static void plan_block(const clp_store *store, clp_job *job)
{
    const clp_settings *const settings = &store->settings;
    const clp_request *const request = &job->request;
    const clp_kind_limits *const limits = &settings->kinds[request->kind];
    const bool has_handle = clp_kinds[request->kind].has_handle;
    const bool whole = request->whole || (has_handle && clp_buffers_are_whole(store));
    const bool same_buffer_only = has_handle && settings->quirks & CLP_QUIRK_OVERLAP_CRASHES;

    /* Padding must not make a request fail that would fit without it. */
    const uint64_t ceiling = limits->single_chunk
                                 ? limits->single_chunk
                                 : clp_min(settings->limit, limits->max_allocation);
    const uint64_t size = request->size + (request->whole ? 0 : settings->guard_bytes);
    const uint64_t footprint = whole ? size : clp_footprint(request->kind, size, request->align);
    job->footprint = clp_max(request->size, clp_min(footprint, ceiling));
    job->size_class = NULL;

    /* Under a limit, headroom takes a little of what is left, or what any block may strand. */
    const uint64_t left =
        clp_max((settings->limit - store->reserved) / 8, clp_max_stranded(settings));
    const uint64_t headroom =
        clp_min(request->headroom, clp_min(left, clp_excess(ceiling, job->footprint) / 2));
    if (whole) {
        job->need =
            clp_need_whole(settings, job->footprint, settings->loose_sizes && !request->whole);
        job->need.size = clp_min(job->footprint + headroom, job->need.largest_chunk);
        return;
    }
    /* It is of no use to a block that cannot grow in place. */
    const bool must_move = same_buffer_only || settings->guard_bytes;
    job->need =
        clp_need_carved(settings, request->kind,
                        job->footprint + (must_move ? 0 : clp_align_down(headroom, request->align)),
                        request->align);
    job->need.handle_size = same_buffer_only ? request->size : 0;
}

cl_int clp_job_plan(clp_pool *pool, clp_job *job)
{
    const clp_request *const request = &job->request;
    const cl_int status = clp_kinds[request->kind].is_packed && !request->state &&
                                  clp_is_small(request->size, request->align)
                              ? clp_slot_find_class(&pool->caches, request->kind, request->size,
                                                    request->align, &job->size_class)
                              : CL_SUCCESS;
    if (job->size_class)
        job->need =
            clp_need_carved(&pool->store.settings, request->kind, CLP_SLAB_BYTES, CLP_SLAB_BYTES);
    else
        plan_block(&pool->store, job);
    return status;
}

bool clp_job_plan_least(clp_pool *pool, clp_job *job)
{
    if (!job->size_class && job->need.size == job->footprint)
        return false;
    job->request.headroom = 0;
    plan_block(&pool->store, job);
    return true;
}

/* ---- Taking --------------------------------------------------------------------------------- */

cl_int clp_job_take(clp_pool *pool, clp_job *job)
{
    clp_store *const store = &pool->store;
    const clp_request *const request = &job->request;
    /* Asked at each try, since a second thread may come whenever the lock is dropped. */
    if (clp_kinds[request->kind].has_handle && !job->need.whole && clp_buffers_are_whole(store))
        plan_block(store, job);
    clp_lane *lane = clp_lane_find(&pool->order.lanes, request->queue);
    lane = lane && lane->in_order && !job->need.fresh ? lane : NULL;

    if (job->size_class) {
        job->id =
            lane ? clp_order_take_slot(&pool->order, lane, request->kind, job->size_class->stride)
                 : CLP_NO_NODE;
        return job->id ? CL_SUCCESS
                       : clp_slot_alloc(&pool->caches, job->size_class, &job->need, request->size,
                                        job->place);
    }
    if (!clp_nodes_reserve(&store->blocks.nodes))
        return clp_fail_bookkeeping();
    job->id = lane ? clp_order_take(&pool->order, lane, &job->need) : CLP_NO_NODE;
    if (!job->id)
        job->id = clp_holes_take(store, &store->idle, &job->need);
    return job->id ? CL_SUCCESS : CLP_NO_ROOM;
}

/* ---- Issuing -------------------------------------------------------------------------------- */

static cl_int tell_hooks(clp_store *store, clp_watched block)
{
    clp_unlock(store);
    const cl_int status = clp_debug_issued(store->debug, &block);
    clp_lock(store);
    return status;
}

/* Gives a held block its size, its handle and its guard. */
static cl_int equip(clp_store *store, const clp_job *job)
{
    const clp_request *const request = &job->request;
    if (!job->size_class && job->footprint < clp_block(store, job->id)->size) {
        if (!clp_nodes_reserve(&store->blocks.nodes))
            return clp_fail_bookkeeping();
        clp_headroom_keep(store, job->id, job->footprint);
    }
    clp_block_describe(clp_block(store, job->id),
                       CLP_BLOCK_HELD | (job->size_class ? CLP_NOTE_SLOT : 0), request->size,
                       request->align);
    const bool has_handle = clp_kinds[request->kind].has_handle;
    cl_int status = has_handle ? clp_handle_attach(store, job->id, request->size,
                                                   request->state == CLP_BLOCK_OWNED)
                               : CL_SUCCESS;
    if (status != CL_SUCCESS || !store->debug)
        return status;
    status = tell_hooks(store, clp_block_watched(clp_block(store, job->id)));
    if (status != CL_SUCCESS && has_handle)
        clp_handle_release(store, clp_handle_detach(store, clp_block(store, job->id), false));
    return status;
}

cl_int clp_job_issue(clp_pool *pool, const clp_job *job)
{
    clp_store *const store = &pool->store;
    const clp_request *const request = &job->request;
    if (!job->id) /* a pool that has slabs has no guards, so the hooks need to know no more */
        return store->debug ? tell_hooks(store, (clp_watched){.home = job->place->home,
                                                              .address = job->place->address,
                                                              .size = request->size,
                                                              .align = request->align})
                            : CL_SUCCESS;
    const cl_int status = equip(store, job);
    if (status != CL_SUCCESS) {
        clp_headroom_join(store, job->id);
        clp_give_up(pool, job->id, NULL, NULL);
        return status;
    }
    clp_node *const block = clp_block(store, job->id);
    const bool plain = clp_kinds[request->kind].is_packed && !block->stamp && !store->debug &&
                       !job->size_class && job->footprint == job->need.size;
    clp_block_set_state(block, request->state || plain ? request->state : CLP_BLOCK_LIVE);
    *job->place = clp_block_begin_life(&store->blocks, job->id);
    store->blocks.allocations++;
    return CL_SUCCESS;
}
