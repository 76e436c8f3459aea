/* Allocating: from what the pool holds, then by growing, then by giving things back and waiting. */
#include "pool/guard.h"
#include "pool/handle.h"
#include "pool/heap.h"
#include "pool/index.h"
#include "pool/inspect.h"
#include "pool/lane.h"
#include "pool/shard.h"
#include "pool/small.h"

#include <inttypes.h>
#include <stdio.h>

/* One allocation, through its attempts. */
typedef struct alloc_job {
    clp_request request;
    clp_place *place;
    clp_class *size_class; /* NULL unless it is to be a slot */
    clp_need need;         /* the block; for a slot, a new slab */
    bool driver_refused;
} alloc_job;

cl_int clp_request_check(const clp_pool *pool, clp_request *request)
{
    if (!pool)
        return clp_fail_no_pool();
    const uint64_t most = pool->settings.max_allocation[request->kind];
    if (request->kind == CLP_KIND_BUFFER || request->shape == CLP_SHAPE_WHOLE)
        request->align = pool->settings.alignment[request->kind];
    else if (request->align == 0)
        request->align = CLP_DEFAULT_ALIGNMENT;
    if (request->size - 1 < most && request->align <= most && clp_is_power_of_two(request->align))
        return CL_SUCCESS;
    if (request->kind == CLP_KIND_SVM && pool->settings.grain == CLP_SVM_NONE)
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

/* Needs no lock. A `whole` block has a chunk of its own, with room for its guard. */
static void plan_block(clp_pool *pool, alloc_job *job, bool whole)
{
    const clp_settings *const settings = &pool->settings;
    const clp_request *const request = &job->request;
    job->size_class = NULL;
    job->need = (clp_need){.size = request->size, .align = request->align};
    if (request->shape == CLP_SHAPE_WHOLE) {
        job->need.heap = clp_heap_at(pool, request->kind, CLP_WHOLE_TIER);
        return;
    }
    /* Padding must not make a request fail that would fit without it. */
    const uint64_t single = clp_single_chunk_size(settings, request->kind);
    const uint64_t ceiling =
        single ? single : clp_min(settings->limit, settings->max_allocation[request->kind]);
    const uint64_t size = request->size + (settings->debug ? CLP_GUARD_BYTES : 0);
    const uint64_t footprint = whole ? size : clp_footprint(request->kind, size, request->align);
    job->need.size = clp_max(request->size, clp_min(footprint, ceiling));
    job->need.heap = whole ? clp_heap_at(pool, request->kind, CLP_WHOLE_TIER)
                           : clp_heap_for(pool, request->kind, job->need.size);
    if (request->kind == CLP_KIND_BUFFER && settings->overlap_crashes && !whole)
        job->need.handle_size = request->size;
}

static cl_int plan_slot(clp_pool *pool, alloc_job *job)
{
    const cl_int status = clp_class_open(pool, &job->request, &job->size_class);
    if (job->size_class)
        job->need = (clp_need){.heap = clp_heap_for(pool, job->request.kind, CLP_SLAB_BYTES),
                               .size = CLP_SLAB_BYTES,
                               .align = CLP_SLAB_BYTES};
    return status;
}

/* ---- From what the pool holds --------------------------------------------------------------- */

static cl_int issue(clp_pool *pool, const alloc_job *job, clp_node_id id)
{
    const clp_request *const request = &job->request;
    clp_node *const block = clp_block(pool, id);
    cl_int status = pool->settings.debug ? clp_guard_write(pool, block, request->size) : CL_SUCCESS;
    if (request->kind == CLP_KIND_BUFFER && status == CL_SUCCESS)
        status = clp_handle_attach(pool, block, request->size);
    if (status != CL_SUCCESS) {
        clp_block_return(pool, id);
        return status;
    }
    block->note |= request->shape == CLP_SHAPE_ARENA ? CLP_NOTE_ARENA : 0;
    *job->place = clp_block_place(block);
    clp_block_begin_life(&pool->ledger, id, job->place, request->size, request->align);
    return CL_SUCCESS;
}

static cl_int take(clp_pool *pool, alloc_job *job)
{
    /* Asked at each try, since a second thread may come whenever the lock is dropped. */
    if (job->request.kind == CLP_KIND_BUFFER && job->need.heap->tier != CLP_WHOLE_TIER &&
        clp_buffers_are_whole(pool))
        plan_block(pool, job, true);
    clp_lane *lane = job->request.queue ? clp_lane_find(pool, job->request.queue) : NULL;
    if (lane && !lane->in_order)
        lane = NULL;

    clp_node_id id = CLP_NO_NODE;
    if (job->size_class) {
        if (lane)
            id = clp_lane_take_slot(pool, lane, job->request.kind, job->size_class->stride);
        if (!id)
            return clp_class_alloc(pool, job->size_class, &job->need, job->request.size,
                                   job->place);
    } else {
        if (!clp_nodes_reserve(&pool->ledger.nodes))
            return clp_fail_bookkeeping();
        id = clp_heap_take(pool, &job->need,
                           lane ? clp_lane_bins(pool, lane, job->need.heap) : NULL);
    }
    return id ? issue(pool, job, id) : CLP_NO_ROOM;
}

/* ---- When that fails; these need both locks ------------------------------------------------- */

static cl_int take_or_grow(clp_pool *pool, alloc_job *job)
{
    cl_int status = take(pool, job);
    if (status != CLP_NO_ROOM)
        return status;
    status = clp_chunk_grow(pool, &job->need);
    job->driver_refused = status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (status == CL_SUCCESS)
        status = take(pool, job);
    job->need.fresh = CLP_NO_NODE;
    return job->driver_refused ? CLP_NO_ROOM : status;
}

/* It may pin a large chunk, or give one too many sub-buffers, which is still better than failing.
 */
static cl_int take_from_any_hole(clp_pool *pool, alloc_job *job)
{
    /* Again, since others may have leased spans while the lock was dropped for the driver. */
    cl_int status = clp_shards_recall(pool, true);
    if (status != CL_SUCCESS)
        return status;
    clp_heap *const own = job->need.heap;
    status = CLP_NO_ROOM;
    for (clp_link *link = pool->chunks.next; link != &pool->chunks; link = link->next)
        clp_heap_unplug(pool, CLP_OWNER(link, clp_chunk, in_pool));
    job->need.desperate = true;
    for (uint32_t tier = 0;
         own->tier != CLP_WHOLE_TIER && tier < CLP_TIERS && status == CLP_NO_ROOM; tier++) {
        job->need.heap = clp_heap_at(pool, own->kind, tier);
        status = take(pool, job);
    }
    job->need.heap = own;
    job->need.desperate = false;
    return status;
}

static cl_int make_room(clp_pool *pool, alloc_job *job)
{
    clp_cache_drain_own(pool);
    clp_shards_recall(pool, false);
    cl_int status = take_or_grow(pool, job);
    if (status != CLP_NO_ROOM)
        return status;

    clp_caches_drain(pool, true);
    clp_shards_recall(pool, true);
    if ((status = take(pool, job)) != CLP_NO_ROOM)
        return status;
    clp_chunks_trim(pool, 0);
    if ((status = take_or_grow(pool, job)) != CLP_NO_ROOM)
        return status;
    if (job->size_class) { /* there may be room for the object, if not for a slab */
        plan_block(pool, job, false);
        if ((status = take_or_grow(pool, job)) != CLP_NO_ROOM)
            return status;
    }
    return take_from_any_hole(pool, job);
}

static bool holds_carved_buffers(clp_pool *pool)
{
    for (uint32_t tier = 0; tier < CLP_TIERS; tier++)
        if (clp_heap_at(pool, CLP_KIND_BUFFER, tier)->chunks)
            return true;
    return false;
}

static cl_int fail_no_room(clp_pool *pool, const alloc_job *job)
{
    const clp_settings *const settings = &pool->settings;
    const uint64_t single = clp_single_chunk_size(settings, job->request.kind);
    char cause[160];
    if (job->driver_refused)
        snprintf(cause, sizeof cause, "the device is out of memory (%.100s)", clp_last_error());
    else if (single &&
             (clp_heap_at(pool, job->request.kind, 0)->chunks || job->request.size > single))
        snprintf(cause, sizeof cause, "the single chunk has %" PRIu64 " bytes", single);
    else if (settings->limit != UINT64_MAX)
        snprintf(cause, sizeof cause, "the limit is %" PRIu64 " bytes", settings->limit);
    else
        snprintf(cause, sizeof cause, "aligning it would exceed the device's maximum allocation");

    const char *const stranded =
        clp_buffers_are_whole(pool) && holds_carved_buffers(pool)
            ? "; since a second thread came, this driver cannot safely reuse holes between "
              "buffers: set whole_buffers from the start"
            : "";
    const clp_stats stats = clp_snapshot(pool);
    return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "cannot allocate %" PRIu64 " bytes at alignment %" PRIu64 ": %s; %" PRIu64
                    " bytes are live, %" PRIu64 " pending and %" PRIu64
                    " held, and the largest hole is %" PRIu64 "%s",
                    job->request.size, job->request.align, cause, stats.requested, stats.pending,
                    stats.reserved, stats.largest_hole, stranded);
}

/* While much of the pool is pending, its markers get this many naps, about a millisecond, before it
 * grows. Otherwise a steady loop would grow whenever it asked a moment too early, for ever. */
enum { NAPS_BEFORE_GROWING = 6 };

static bool should_hold_off(const clp_pool *pool, const alloc_job *job, uint32_t round)
{
    return round < NAPS_BEFORE_GROWING && !pool->settings.passive &&
           pool->pending >= job->need.size &&
           pool->pending >= clp_max(pool->reserved / 4, 2 * CLP_MIB) && clp_more_will_come(pool);
}

static bool waiting_may_help(clp_pool *pool, const alloc_job *job)
{
    const uint64_t single = clp_single_chunk_size(&pool->settings, job->request.kind);
    return pool->pending && clp_more_will_come(pool) && (!single || job->request.size <= single) &&
           job->request.size <= pool->settings.limit - clp_snapshot(pool).requested;
}

/* Waits by polling, with no lock held: any one of several queues may be the first to finish. */
static cl_int take_slowly(clp_pool *pool, alloc_job *job)
{
    const bool may_wait = !pool->settings.never_wait && !job->request.never_wait;
    bool fenced = false;
    for (uint32_t round = 0;; round++) {
        clp_lock_both(pool);
        fenced |= clp_collect(pool, round > NAPS_BEFORE_GROWING && may_wait);
        clp_caches_drain(pool, false);
        cl_int status = take(pool, job);
        if (status == CLP_NO_ROOM && !should_hold_off(pool, job, round)) {
            status = make_room(pool, job);
            const bool patient = may_wait || (fenced && round < CLP_MARKER_NAPS);
            if (status == CLP_NO_ROOM && !(patient && waiting_may_help(pool, job)))
                status = fail_no_room(pool, job);
        }
        clp_unlock_both(pool);
        if (status != CLP_NO_ROOM)
            return status;
        clp_nap(round);
    }
}

cl_int clp_block_alloc(clp_pool *pool, const clp_request *asked, clp_place *place)
{
    alloc_job job = {.request = *asked, .place = place};
    const clp_request *const request = &job.request;
    *place = (clp_place){.kind = request->kind};
    cl_int status = clp_request_check(pool, &job.request);
    if (status != CL_SUCCESS)
        return status;
    const bool small = request->shape == CLP_SHAPE_ANY && request->kind != CLP_KIND_BUFFER &&
                       clp_is_small(request->size, request->align);
    if (small && !request->queue && clp_small_retry_alloc(pool, request, place))
        return CL_SUCCESS;
    plan_block(pool, &job, false);

    clp_lock(pool);
    if (request->kind == CLP_KIND_BUFFER)
        clp_handles_note_thread(pool);
    if (request->queue && !clp_lane_find(pool, request->queue))
        status = clp_queue_check(pool, request->queue, NULL);
    if (small && status == CL_SUCCESS)
        status = plan_slot(pool, &job);
    /* A program that keeps making queues would otherwise have them all retained until a miss. */
    if (status == CL_SUCCESS)
        status = pool->lane_count > pool->lanes_before_collect ? CLP_NO_ROOM : take(pool, &job);
    clp_unlock(pool);

    if (status == CLP_NO_ROOM)
        status = take_slowly(pool, &job);
    if (pool->recorder && status == CL_SUCCESS)
        clp_recorder_alloc(pool->recorder, pool, place->home, place->address, request->size,
                           request->align);
    return status;
}
