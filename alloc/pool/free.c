#include "pool/free.h"

#include "pool/collect.h"
#include "pool/locate.h"
#include "pool/store/growth.h"
#include "pool/store/handle.h"

/* One free, and what it waits for. */
typedef struct free_job {
    const clp_place *place;
    const clp_disposal *how;
    clp_lane *lane;
    clp_waiter *waiter;
    uint64_t size;
} free_job;

static bool waits(const free_job *job)
{
    return job->lane || job->waiter || job->how->unchecked;
}

/* It drops the lock. */
static cl_int tell_hooks(clp_store *store, const free_job *job, clp_watched block)
{
    clp_unlock(store);
    const cl_int status = clp_debug_freed(store->debug, &block,
                                          job->how->unchecked ? CLP_FREED_UNCHECKED
                                          : waits(job)        ? CLP_FREED_PENDING
                                                              : CLP_FREED_IDLE);
    clp_lock(store);
    return status;
}

/* Returns a handle that the pool has no more use for, or NULL. */
static cl_mem detach_handle(clp_store *store, clp_node_id id, bool owned)
{
    clp_chunk *const chunk = clp_block_chunk(clp_block(store, id));
    if (!owned)
        clp_handles_note_thread(store);
    cl_mem surplus = clp_handle_detach(store, clp_block(store, id), !owned);
    if (chunk->withheld && chunk->live_handles <= CLP_MAX_HANDLES / 4 * 3)
        clp_holes_restore(store, chunk);
    return owned ? NULL : surplus;
}

/* Frees the block that `link` leads to in the index. */
static cl_int free_node(clp_pool *pool, free_job *job, clp_node_id *link)
{
    clp_store *const store = &pool->store;
    clp_node_id id = *link;
    const clp_state state = clp_block_state(clp_block(store, id));
    clp_block_end_life(&store->blocks, link);
    const cl_int guard =
        store->debug ? tell_hooks(store, job, clp_block_watched(clp_block(store, id))) : CL_SUCCESS;
    const cl_int status =
        clp_order_prepare(&pool->order, job->lane, clp_block(store, id),
                          store->settings.guard_bytes && waits(job), &job->waiter);
    /* Nobody can try again for an owned buffer. It then stays held until the pool is destroyed. */
    if (status != CL_SUCCESS && state != CLP_BLOCK_OWNED) {
        clp_block_set_state(clp_block(store, id), state);
        clp_block_begin_life(&store->blocks, id);
    }
    if (status != CL_SUCCESS)
        return status;
    cl_mem surplus = clp_kinds[job->place->kind].has_handle
                         ? detach_handle(store, id, state == CLP_BLOCK_OWNED)
                         : NULL;
    if (store->headrooms)
        clp_headroom_join(store, id);
    job->size = clp_block(store, id)->size;
    if (job->how->parks)
        id = clp_order_park(&pool->order, id, &job->waiter);
    if (id)
        clp_give_up(pool, id, job->lane, job->waiter);
    job->waiter = NULL;
    if (surplus)
        clp_handle_release(store, surplus);
    return guard;
}

static cl_int free_located(clp_pool *pool, free_job *job)
{
    clp_store *const store = &pool->store;
    const clp_disposal *const how = job->how;
    clp_node_id *link = how->owned ? clp_block_link(&store->blocks, how->owned)
                                   : clp_index_link(&store->blocks, job->place, false);
    if (!how->owned &&
        (!*link || how->state || clp_block_state(clp_block(store, *link)) > CLP_BLOCK_LIVE)) {
        clp_found found;
        const cl_int status = clp_locate(pool, job->place, how->state, &found);
        if (status != CL_SUCCESS)
            return status;
        if (found.slab && !waits(job)) {
            if (store->debug) /* with slabs it has no guards, so the place is enough */
                tell_hooks(store, job,
                           (clp_watched){.home = job->place->home, .address = job->place->address});
            clp_slot_free(&pool->caches, found.slab, found.slot);
            return CL_SUCCESS;
        }
        if (found.slab && !(found.id = clp_slot_track(store, found.slab, found.slot)))
            return clp_fail_bookkeeping();
        link = clp_block_link(&store->blocks, found.id);
    }
    return free_node(pool, job, link);
}

/* A free may come from a callback, where some drivers cannot be asked about every event. */
static bool may_collect(const clp_pool *pool, const clp_disposal *how)
{
    return (how->queue || how->event_count) && !how->owned &&
           !(pool->store.settings.quirks & CLP_QUIRK_CALLBACK_LOCKS_EVENT);
}

static void mark_now(clp_pool *pool, cl_command_queue queue)
{
    clp_lane *const lane = clp_lane_find(&pool->order.lanes, queue);
    if (lane && lane->open && !lane->sealed && clp_mutex_try(&pool->store.growth)) {
        clp_order_seal_lane(&pool->order, lane);
        clp_mutex_unlock(&pool->store.growth);
    }
}

cl_int clp_block_free(clp_pool *pool, const clp_place *place, const clp_disposal *how)
{
    if (!pool)
        return clp_fail_no_pool();
    if (!place->home && !place->address)
        return CL_SUCCESS;
    if (clp_kinds[place->kind].is_packed && !how->queue && !how->event_count &&
        clp_slot_retry_free(&pool->caches, place))
        return CL_SUCCESS;

    clp_lanes *const lanes = &pool->order.lanes;
    free_job job = {.place = place, .how = how};
    clp_lock(&pool->store);
    cl_int status = CL_SUCCESS;
    if (how->event_count)
        status = clp_waiter_watch(lanes, how->events, how->event_count, &job.waiter);
    else if ((job.lane = clp_lane_last(lanes, how->queue)))
        clp_lane_hold(lanes, job.lane);
    else if (how->queue)
        status = clp_lane_open_served(lanes, how->queue, &job.lane);
    if (status == CL_SUCCESS)
        status = free_located(pool, &job);
    if (job.waiter)
        clp_waiter_destroy(lanes, job.waiter);
    clp_lane_close(lanes, job.lane);
    if (status == CL_SUCCESS && may_collect(pool, how)) {
        if (place->kind == CLP_KIND_PINNED && job.size > CLP_PINNED_CHUNK)
            mark_now(pool, how->queue);
        clp_collect_routinely(pool);
    } else { /* it still counts, since allocations from a slab do not */
        clp_order_is_due(&pool->order);
    }
    clp_unlock(&pool->store);
    return status;
}
