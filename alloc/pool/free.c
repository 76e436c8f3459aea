/* Freeing. All that can fail comes first, so that a free which fails leaves its block live. */
#include "pool/guard.h"
#include "pool/handle.h"
#include "pool/index.h"
#include "pool/lane.h"
#include "pool/locate.h"
#include "pool/small.h"

/* Finds the lane, and a waiter if the lane alone will not do: where the block still waits for
 * another queue, or has guards that must be looked at again. */
static cl_int prepare_queue(clp_pool *pool, cl_command_queue queue, const clp_node *block,
                            clp_lane **lane, clp_waiter **waiter)
{
    const cl_int status = clp_lane_open(pool, queue, lane);
    if (status != CL_SUCCESS)
        return status;
    const clp_lane *const owing = clp_lane_owing(pool, block->stamp);
    if (pool->settings.debug || (owing && owing != *lane))
        return clp_waiter_create(pool, NULL, 0, waiter);
    return clp_lane_prepare(pool, *lane, block);
}

/* Takes `*waiter` over if it succeeds. */
static cl_int free_node(clp_pool *pool, const clp_place *place, const clp_after *after,
                        clp_waiter **waiter, cl_int *guard)
{
    clp_node_id *const link = clp_index_link(&pool->ledger, place, CLP_ROLE_LIVE);
    const clp_node_id id = *link;
    clp_lane *lane = NULL;
    const cl_int status =
        after->queue ? prepare_queue(pool, after->queue, clp_block(pool, id), &lane, waiter)
                     : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;
    if (pool->settings.debug)
        *guard = clp_guard_check(pool, clp_block(pool, id), true);

    clp_node *const block = clp_block_end_life(&pool->ledger, link);
    if (place->kind == CLP_KIND_BUFFER) {
        clp_handles_note_thread(pool);
        clp_handle_detach(pool, block, after->surrender);
    }
    if (*waiter) {
        clp_waiter_add(pool, *waiter, id, lane ? clp_lane_ticket(lane) : 0);
        *waiter = NULL;
        return CL_SUCCESS;
    }
    if (lane)
        block->stamp = clp_lane_ticket(lane);
    clp_block_return(pool, id);
    return CL_SUCCESS;
}

static cl_int free_locked(clp_pool *pool, const clp_place *place, const clp_after *after,
                          clp_waiter **waiter)
{
    clp_found found;
    cl_int status = clp_require_live(pool, place, &found);
    if (status != CL_SUCCESS)
        return status;
    if (found.id && clp_block(pool, found.id)->note & CLP_NOTE_ARENA && !after->by_arena)
        return clp_fail(CL_INVALID_VALUE, "this is an arena's memory, which only a reset frees");

    cl_int guard = CL_SUCCESS;
    if (found.slab && !after->queue && !*waiter)
        clp_slot_free_locked(pool, found.slab, found.slot);
    else if (found.slab && !clp_slot_track(pool, found.slab, found.slot))
        status = clp_fail_bookkeeping();
    else
        status = free_node(pool, place, after, waiter, &guard);

    /* Under the lock, before another thread can be given the same place. */
    if (pool->recorder && status == CL_SUCCESS)
        clp_recorder_free(pool->recorder, place->home, place->address);
    return status == CL_SUCCESS ? guard : status;
}

cl_int clp_block_free(clp_pool *pool, const clp_place *place, const clp_after *after)
{
    if (!pool)
        return clp_fail_no_pool();
    if (!place->home && !place->address)
        return CL_SUCCESS;

    clp_waiter *waiter = NULL;
    if (after->event_count) {
        const cl_int status = clp_waiter_create(pool, after->events, after->event_count, &waiter);
        if (status != CL_SUCCESS)
            return status;
        if (waiter->count == 0) {
            clp_waiter_destroy(waiter);
            waiter = NULL;
        }
    }
    if (!waiter && !after->queue && clp_small_retry_free(pool, place))
        return CL_SUCCESS;

    clp_lock(pool);
    const cl_int status = free_locked(pool, place, after, &waiter);
    clp_unlock(pool);
    clp_waiter_destroy(waiter);
    return status;
}
