/* The general path: plan a request, take it from what the pool holds or else make room, and issue
 * it. The steps need the brief lock. */
#include "pool/allocate.h"

#include "pool/collect.h"
#include "pool/shortage.h"
#include "pool/store/chunk.h"
#include "pool/store/growth.h"
#include "pool/store/handle.h"
#include "pool/thread/slot.h"

#include <inttypes.h>

/* One allocation through its attempts. */
typedef struct clp_job {
    clp_request *request;
    clp_class *size_class; /* NULL unless it is to be a slot */
    clp_need need;         /* the block and its headroom; for a slot, a new slab */
    uint64_t footprint;    /* the block alone */

    /* The result: a held block, or else a slot that is live at `place` already. */
    clp_node_id id;
    clp_place *place;
} clp_job;

cl_int clp_request_refuse(const clp_pool *pool, const clp_request *request)
{
    const uint64_t most = pool->store.settings.kinds[request->kind].max_allocation;
    if (request->kind == CLP_KIND_SVM && pool->store.settings.grain == CLP_SVM_NONE)
        return clp_require_svm(pool);
    if (request->size == 0)
        return clp_fail(CL_INVALID_BUFFER_SIZE, "cannot allocate a size of 0 bytes");
    if (request->size > most)
        return clp_fail(CL_INVALID_BUFFER_SIZE,
                        "size %" PRIu64 " is above the device's maximum allocation of %" PRIu64
                        " bytes%s",
                        request->size, most, request->size > SIZE_MAX / 2 ? " (an overflow?)" : "");
    return clp_fail(CL_INVALID_VALUE, "alignment %" PRIu64 " is %s", request->align,
                    clp_is_power_of_two(request->align) ? "above the device's maximum allocation"
                                                        : "not a power of two");
}

/* ---- Planning ------------------------------------------------------------------------------- */

/* Under a limit, headroom takes a little of what is left, or what any block may strand. */
static uint64_t affordable_headroom(const clp_store *store, const clp_job *job)
{
    const clp_settings *const settings = &store->settings;
    const uint64_t left =
        clp_max((settings->limit - store->reserved) / 8, clp_max_stranded(settings));
    const uint64_t room = clp_excess(settings->kinds[job->request->kind].max_chunk, job->footprint);
    return clp_min(job->request->headroom, clp_min(left, room / 2));
}

CLP_INLINE void plan_block(const clp_store *store, clp_job *job)
{
    const clp_settings *const settings = &store->settings;
    const clp_request *const request = job->request;
    const bool has_handle = clp_kinds[request->kind].has_handle;
    const bool whole = request->whole || (has_handle && clp_buffers_are_whole(store));
    const bool same_buffer_only = has_handle && settings->quirks & CLP_QUIRK_OVERLAP_CRASHES;

    /* Padding must not make a request fail that would fit without it. */
    const uint64_t size = request->size + (request->whole ? 0 : settings->guard_bytes);
    const uint64_t footprint = whole ? size : clp_footprint(request->kind, size, request->align);
    job->footprint =
        clp_max(request->size, clp_min(footprint, settings->kinds[request->kind].max_chunk));
    job->size_class = NULL;

    if (whole) {
        job->need =
            clp_need_whole(settings, job->footprint, settings->loose_sizes && !request->whole);
        job->need.size =
            clp_min(job->footprint + affordable_headroom(store, job), job->need.largest_chunk);
        return;
    }
    /* Headroom is of no use to a block that cannot grow in place. */
    const uint64_t headroom = request->headroom && !same_buffer_only && !settings->guard_bytes
                                  ? clp_align_down(affordable_headroom(store, job), request->align)
                                  : 0;
    job->need = clp_need_carved(settings, request->kind, job->footprint + headroom, request->align);
    job->need.handle_size = same_buffer_only ? request->size : 0;
}

/* For a slot if the request suits one and the pool can afford it, and else for a block. */
static cl_int plan(clp_pool *pool, clp_job *job)
{
    const clp_request *const request = job->request;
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

/* For a block with no headroom. False if that is the plan already. */
static bool plan_least(clp_pool *pool, clp_job *job)
{
    if (!job->size_class && job->need.size == job->footprint)
        return false;
    job->request->headroom = 0;
    plan_block(&pool->store, job);
    return true;
}

/* ---- Taking --------------------------------------------------------------------------------- */

/* From the queue's lane, or else from what is idle. Returns CLP_NO_ROOM if neither will do. */
CLP_INLINE cl_int take_as_planned(clp_pool *pool, clp_job *job)
{
    clp_store *const store = &pool->store;
    const clp_request *const request = job->request;
    assert(!clp_kinds[request->kind].has_handle || job->need.whole ||
           !clp_buffers_are_whole(store));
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
    job->id = clp_order_take(&pool->order, lane, &job->need);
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
    const clp_request *const request = job->request;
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

/* Makes what was taken the user's, or gives it up. It drops the lock, and takes `growth`. */
static cl_int issue(clp_pool *pool, const clp_job *job)
{
    clp_store *const store = &pool->store;
    const clp_request *const request = job->request;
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

/* ---- Making room, which needs both locks ---------------------------------------------------- */

/* A second thread may have come whenever the lock was dropped. */
static cl_int take(clp_pool *pool, clp_job *job)
{
    if (clp_kinds[job->request->kind].has_handle && !job->need.whole &&
        clp_buffers_are_whole(&pool->store))
        plan_block(&pool->store, job);
    return take_as_planned(pool, job);
}

static cl_int take_or_grow(clp_pool *pool, clp_job *job, clp_shortage *self)
{
    cl_int status = take(pool, job);
    if (status != CLP_NO_ROOM)
        return status;
    status = clp_store_grow(&pool->store, &job->need);
    self->driver_refused = status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (status == CL_SUCCESS)
        status = take(pool, job);
    job->need.fresh = CLP_NO_NODE;
    return self->driver_refused ? CLP_NO_ROOM : status;
}

static cl_int make_room(clp_pool *pool, clp_job *job, clp_shortage *self)
{
    clp_cache_drain_own(&pool->caches);
    clp_shards_recall(&pool->shards, false);
    cl_int status = take_or_grow(pool, job, self);
    if (status != CLP_NO_ROOM || (status = clp_collect_reserves(pool)) != CL_SUCCESS ||
        (status = take(pool, job)) != CLP_NO_ROOM)
        return status;
    clp_chunks_trim(&pool->store, 0);
    status = take_or_grow(pool, job, self);
    if (status == CLP_NO_ROOM && plan_least(pool, job))
        status = take_or_grow(pool, job, self);

    /* Again, since others may have set memory aside while the lock was dropped for the driver. */
    if (status != CLP_NO_ROOM || (status = clp_collect_reserves(pool)) != CL_SUCCESS)
        return status;
    /* It may pin a large chunk, or give one too many sub-buffers, which is better than failing. */
    job->need.desperate = true;
    status = take(pool, job);
    job->need.desperate = false;
    return status;
}

/* It waits by polling, with no lock held: any one of several queues may be the first to finish. The
 * caller holds the brief lock alone. */
CLP_NOINLINE static cl_int take_slowly(clp_pool *pool, clp_job *job)
{
    clp_store *const store = &pool->store;
    clp_shortage self = {job->request,
                         .may_wait = !store->settings.never_wait && !job->request->never_wait};
    cl_int status = CLP_NO_ROOM;
    for (; status == CLP_NO_ROOM; self.round++) {
        clp_unlock(store);
        if (self.round)
            clp_nap(self.round - 1);
        clp_lock_both(store);
        self.sealed |= clp_collect(pool, clp_shortage_effort(&self));
        clp_caches_drain(&pool->caches, false);
        status = take(pool, job);
        if (status == CLP_NO_ROOM && !clp_shortage_holds_off(pool, &self, job->need.size) &&
            (status = make_room(pool, job, &self)) == CLP_NO_ROOM)
            status = clp_shortage_review(pool, &self);
        clp_mutex_unlock(&store->growth);
    }
    return status;
}

cl_int clp_block_alloc(clp_pool *pool, clp_request *request, clp_place *place)
{
    clp_job job = {.request = request, .place = place};
    *place = (clp_place){.kind = request->kind};
    cl_int status = clp_request_check(pool, request);
    if (status != CL_SUCCESS)
        return status;
    if (clp_kinds[request->kind].is_packed && !request->queue && !request->state &&
        clp_is_small(request->size, request->align) &&
        clp_slot_retry_alloc(&pool->caches, request->size, request->align, place))
        return CL_SUCCESS;

    clp_lock(&pool->store);
    if (clp_kinds[request->kind].has_handle)
        clp_handles_note_thread(&pool->store);
    clp_collect_routinely(pool);
    if (request->queue && !clp_lane_last(&pool->order.lanes, request->queue))
        status = clp_queue_check(&pool->order.lanes, request->queue);
    if (status == CL_SUCCESS && (status = plan(pool, &job)) == CL_SUCCESS &&
        (status = take_as_planned(pool, &job)) == CLP_NO_ROOM)
        status = take_slowly(pool, &job);
    if (status == CL_SUCCESS)
        status = issue(pool, &job);
    clp_unlock(&pool->store);
    return status;
}
