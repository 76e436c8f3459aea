/* The slow path: from what the pool holds, then by growing, then by giving things back and waiting.
 */
#include "pool/allocate.h"

#include "pool/collect.h"
#include "pool/inspect.h"
#include "pool/store/chunk.h"
#include "pool/store/growth.h"
#include "pool/store/handle.h"
#include "pool/take.h"
#include "pool/thread/slot.h"

#include <inttypes.h>
#include <stdio.h>

cl_int clp_request_check(const clp_pool *pool, clp_request *request)
{
    if (!pool)
        return clp_fail_no_pool();
    const clp_kind_limits *const limits = &pool->store.settings.kinds[request->kind];
    const uint64_t most = limits->max_allocation;
    if (clp_kinds[request->kind].has_handle)
        request->align = limits->alignment;
    else if (request->align == 0)
        request->align = CLP_DEFAULT_ALIGNMENT;
    if (request->size - 1 < most && request->align <= most && clp_is_power_of_two(request->align))
        return CL_SUCCESS;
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

/* ---- Making room; all that follows needs both locks ----------------------------------------- */

/* How far a request has got that the pool had no room for. */
typedef struct search {
    clp_job *job;
    uint32_t round;
    bool may_wait;
    bool driver_refused;
    bool sealed; /* it has enqueued a marker */

    /* Set in the round in which it first has to wait. */
    bool is_waiting;
    uint32_t waiting_since, owned_done_at;
    uint64_t horizon, owned_horizon, owned_left;
} search;

static cl_int take_or_grow(clp_pool *pool, search *self)
{
    clp_job *const job = self->job;
    cl_int status = clp_job_take(pool, job);
    if (status != CLP_NO_ROOM)
        return status;
    status = clp_store_grow(&pool->store, &job->need);
    self->driver_refused = status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (status == CL_SUCCESS)
        status = clp_job_take(pool, job);
    job->need.fresh = CLP_NO_NODE;
    return self->driver_refused ? CLP_NO_ROOM : status;
}

static cl_int make_room(clp_pool *pool, search *self)
{
    clp_job *const job = self->job;
    clp_cache_drain_own(&pool->caches);
    clp_shards_recall(&pool->shards, false);
    cl_int status = take_or_grow(pool, self);
    if (status != CLP_NO_ROOM || (status = clp_collect_reserves(pool)) != CL_SUCCESS ||
        (status = clp_job_take(pool, job)) != CLP_NO_ROOM)
        return status;
    clp_chunks_trim(&pool->store, 0);
    status = take_or_grow(pool, self);
    if (status == CLP_NO_ROOM && clp_job_plan_least(pool, job))
        status = take_or_grow(pool, self);

    /* Again, since others may have set memory aside while the lock was dropped for the driver. */
    if (status != CLP_NO_ROOM || (status = clp_collect_reserves(pool)) != CL_SUCCESS)
        return status;
    /* It may pin a large chunk, or give one too many sub-buffers, which is better than failing. */
    job->need.desperate = true;
    status = clp_job_take(pool, job);
    job->need.desperate = false;
    return status;
}

static const char *advice(const clp_store *store)
{
    CLP_FOR_EACH (const clp_chunk, chunk, &store->carved.idle, in_idle)
        if (chunk->listed)
            return "; idle SVM stays because clp_svm_bind listed it: call clp_pool_trim when those "
                   "kernels are done";
    if (store->settings.whole_buffers || !clp_buffers_are_whole(store))
        return "";
    CLP_FOR_EACH (const clp_chunk, chunk, &store->chunks, in_store)
        if (chunk->memory.kind == CLP_KIND_BUFFER && chunk->tier != CLP_TIER_WHOLE)
            return "; since a second thread came, this driver cannot safely reuse holes between "
                   "buffers: set whole_buffers from the start";
    return "";
}

static cl_int fail_no_room(clp_pool *pool, const search *self)
{
    const clp_store *const store = &pool->store;
    const clp_request *const request = &self->job->request;
    const uint64_t single = store->settings.kinds[request->kind].single_chunk;
    char cause[160];
    if (self->driver_refused)
        snprintf(cause, sizeof cause, "the device is out of memory (%.100s)", clp_last_error());
    else if (single && (store->chunks_of[request->kind] || request->size > single))
        snprintf(cause, sizeof cause, "the single chunk has %" PRIu64 " bytes", single);
    else if (store->settings.limit != UINT64_MAX)
        snprintf(cause, sizeof cause, "the limit is %" PRIu64 " bytes", store->settings.limit);
    else
        snprintf(cause, sizeof cause, "aligning it would exceed the device's maximum allocation");

    const clp_stats stats = clp_snapshot(pool);
    return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "cannot allocate %" PRIu64 " bytes at alignment %" PRIu64 ": %s; %" PRIu64
                    " bytes are live, %" PRIu64 " pending and %" PRIu64
                    " held, and the largest hole is %" PRIu64 "%s",
                    request->size, request->align, cause, stats.requested, stats.pending,
                    stats.reserved, stats.largest_hole, advice(store));
}

/* ---- Waiting -------------------------------------------------------------------------------- */

/* In naps, of which the first six take a millisecond together, and each later one as long. */
enum { NAPS_BEFORE_GROWING = 6, NAPS_FOR_OWNED = 2000, NAPS_FOR_DESTRUCTORS = 20 };

enum { FIRST_MISSES = 16 };

/* While much of the pool is pending, its markers get a moment before it grows. Otherwise a steady
 * loop would grow whenever it asked a little too early, for ever. If nothing has finished since
 * that last came to nothing, the device is far behind. */
static bool should_hold_off(clp_pool *pool, const search *self)
{
    const clp_order *const order = &pool->order;
    if (self->round == NAPS_BEFORE_GROWING)
        pool->held_off_at = order->passed + 1;
    return self->round < NAPS_BEFORE_GROWING && !self->is_waiting &&
           pool->held_off_at != order->passed + 1 && order->pending >= 2 * self->job->need.size &&
           order->pending >= clp_max(pool->store.reserved / 4, 2 * CLP_MIB) &&
           clp_order_will_progress(order, UINT64_MAX);
}

/* Where a destructor waits for its buffer's commands, nothing tells the pool of the release until
 * then. It may wait for a queue that holds none, so it does not wait for ever. */
static bool owned_may_return(const clp_order *order, search *self)
{
    if (self->round - self->waiting_since < NAPS_FOR_OWNED &&
        clp_order_will_progress(order, self->owned_horizon))
        self->owned_done_at = self->round;
    return self->round - self->owned_done_at < NAPS_FOR_DESTRUCTORS;
}

/* A request waits only for what was pending when it first had to. */
static bool should_wait(clp_pool *pool, search *self)
{
    clp_order *const order = &pool->order;
    const clp_settings *const settings = &pool->store.settings;
    const clp_request *const request = &self->job->request;
    const uint64_t single = settings->kinds[request->kind].single_chunk;
    const bool has_owned =
        self->may_wait && order->lanes.owned && !(settings->quirks & CLP_QUIRK_EARLY_DESTRUCTORS);
    if (request->size > (single ? single : settings->limit) ||
        (!has_owned &&
         (!order->pending || request->size > settings->limit - clp_snapshot(pool).requested)))
        return false;
    if (!self->is_waiting) {
        self->is_waiting = true;
        self->waiting_since = self->owned_done_at = self->round;
        self->owned_left = has_owned ? order->lanes.owned : 0;
        self->horizon = self->may_wait ? clp_order_seal(order, false) : 0;
        self->owned_horizon = has_owned ? clp_order_seal(order, true) : 0;
        return true;
    }
    /* A late destructor makes a free that is to be waited for too. */
    if (order->lanes.owned < self->owned_left) {
        self->owned_left = order->lanes.owned;
        self->horizon = clp_order_seal(order, false);
        return true;
    }
    if (!self->may_wait)
        return self->sealed && self->round - self->waiting_since < CLP_MARKER_NAPS &&
               clp_order_will_progress(order, UINT64_MAX);
    return clp_order_will_progress(order, self->horizon) ||
           (has_owned && owned_may_return(order, self));
}

/* One that must not wait looks at every pending free before it fails. One that may looks further
 * with each round. */
static clp_effort effort_for(const search *self)
{
    const uint32_t waited = self->is_waiting ? self->round - self->waiting_since : 0;
    return (clp_effort){
        .visits = UINT64_MAX,
        .misses =
            waited && !self->may_wait ? UINT64_MAX : (uint64_t)FIRST_MISSES << clp_min(waited, 32),
        .horizon = waited > NAPS_BEFORE_GROWING ? self->horizon : 0,
    };
}

/* It waits by polling, with no lock held: any one of several queues may be the first to finish. The
 * caller holds the brief lock alone. */
static cl_int take_slowly(clp_pool *pool, clp_job *job)
{
    clp_store *const store = &pool->store;
    search self = {job, .may_wait = !store->settings.never_wait && !job->request.never_wait};
    cl_int status = CLP_NO_ROOM;
    for (; status == CLP_NO_ROOM; self.round++) {
        clp_unlock(store);
        if (self.round)
            clp_nap(self.round - 1);
        clp_lock_both(store);
        self.sealed |= clp_collect(pool, effort_for(&self));
        clp_caches_drain(&pool->caches, false);
        status = clp_job_take(pool, job);
        if (status == CLP_NO_ROOM && !should_hold_off(pool, &self) &&
            (status = make_room(pool, &self)) == CLP_NO_ROOM && !should_wait(pool, &self))
            status = fail_no_room(pool, &self);
        clp_mutex_unlock(&store->growth);
    }
    return status;
}

cl_int clp_block_alloc(clp_pool *pool, const clp_request *asked, clp_place *place)
{
    clp_job job = {.request = *asked, .place = place};
    const clp_request *const request = &job.request;
    *place = (clp_place){.kind = request->kind};
    cl_int status = clp_request_check(pool, &job.request);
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
    if (request->queue)
        status = clp_queue_check(&pool->order.lanes, request->queue);
    if (status == CL_SUCCESS && (status = clp_job_plan(pool, &job)) == CL_SUCCESS &&
        (status = clp_job_take(pool, &job)) == CLP_NO_ROOM)
        status = take_slowly(pool, &job);
    if (status == CL_SUCCESS)
        status = clp_job_issue(pool, &job);
    clp_unlock(&pool->store);
    return status;
}
