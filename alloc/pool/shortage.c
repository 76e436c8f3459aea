#include "pool/shortage.h"

#include "pool/inspect.h"
#include "pool/store/handle.h"

#include <inttypes.h>
#include <stdio.h>

/* In naps, of which the first six take a millisecond together, and each later one as long. */
enum { NAPS_BEFORE_GROWING = 6, NAPS_FOR_OWNED = 2000, NAPS_FOR_DESTRUCTORS = 20 };

enum { FIRST_MISSES = 16 };

/* While much of the pool is pending, its markers get a moment before it grows. Otherwise a steady
 * loop would grow whenever it asked a little too early, for ever. If nothing has finished since
 * that last came to nothing, the device is far behind. */
bool clp_shortage_holds_off(clp_pool *pool, const clp_shortage *self, uint64_t size)
{
    const clp_order *const order = &pool->order;
    if (self->round == NAPS_BEFORE_GROWING)
        pool->held_off_at = order->passed + 1;
    return self->round < NAPS_BEFORE_GROWING && !self->is_waiting &&
           pool->held_off_at != order->passed + 1 && order->pending >= 2 * size &&
           order->pending >= clp_max(pool->store.reserved / 4, 2 * CLP_MIB) &&
           clp_order_will_progress(order, UINT64_MAX);
}

/* Where a destructor waits for its buffer's commands, nothing tells the pool of the release until
 * then. It may wait for a queue that holds none, so it does not wait for ever. */
static bool owned_may_return(const clp_order *order, clp_shortage *self)
{
    if (self->round - self->waiting_since < NAPS_FOR_OWNED &&
        clp_order_will_progress(order, self->owned_horizon))
        self->owned_done_at = self->round;
    return self->round - self->owned_done_at < NAPS_FOR_DESTRUCTORS;
}

/* A request waits only for what was pending when it first had to. */
static bool should_wait(clp_pool *pool, clp_shortage *self)
{
    clp_order *const order = &pool->order;
    const clp_settings *const settings = &pool->store.settings;
    const clp_request *const request = self->request;
    const bool has_owned =
        self->may_wait && order->lanes.owned && !(settings->quirks & CLP_QUIRK_EARLY_DESTRUCTORS);
    if (request->size > settings->kinds[request->kind].max_chunk ||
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
clp_effort clp_shortage_effort(const clp_shortage *self)
{
    const uint32_t waited = self->is_waiting ? self->round - self->waiting_since : 0;
    return (clp_effort){
        .visits = UINT64_MAX,
        .misses =
            waited && !self->may_wait ? UINT64_MAX : (uint64_t)FIRST_MISSES << clp_min(waited, 32),
        .horizon = waited > NAPS_BEFORE_GROWING ? self->horizon : 0,
    };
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

static cl_int fail_no_room(clp_pool *pool, const clp_shortage *self)
{
    const clp_store *const store = &pool->store;
    const clp_request *const request = self->request;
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

cl_int clp_shortage_review(clp_pool *pool, clp_shortage *self)
{
    return should_wait(pool, self) ? CLP_NO_ROOM : fail_no_room(pool, self);
}
