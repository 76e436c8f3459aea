#include "pool/owned.h"

#include "pool/allocate.h"
#include "pool/free.h"

typedef struct owner {
    clp_pool *pool;
    clp_lane *lane;
    clp_node_id block; /* none if it could not be allocated */
} owner;

/* The caller holds `owned.lock`, which this releases. */
static void drop_reference(clp_pool *pool)
{
    const bool last = --pool->owned.references == 0;
    clp_mutex_unlock(&pool->owned.lock);
    if (last) {
        clp_mutex_destroy(&pool->owned.lock);
        free(pool);
    }
}

static void count_owned(clp_pool *pool, clp_lane *lane, int64_t change)
{
    lane->owned += (uint64_t)change;
    pool->order.lanes.owned += (uint64_t)change;
}

/* PoCL calls this before the buffer's commands are done, so the block is freed on its queue.
 *
 * NVIDIA waits for them, and calls later, from a thread of its own. By then the handle's address
 * may be another buffer's. Nor does anything promise that the driver is done with the sub-buffer,
 * and it crashes if another is cut across one that it still has. So there the block is *parked*
 * until that thread has come with the next one. */
static void CL_CALLBACK on_last_release(cl_mem buffer, void *user)
{
    clp_pool *const pool = ((owner *)user)->pool;
    clp_lane *const lane = ((owner *)user)->lane;
    const clp_node_id block = ((owner *)user)->block;
    free(user);
    clp_mutex_lock(&pool->owned.lock);
    if (!pool->owned.is_closed) {
        const bool parks = pool->store.settings.quirks & CLP_QUIRK_OVERLAP_CRASHES;
        if (block)
            clp_block_free(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0},
                           &(clp_disposal){.queue = parks ? NULL : lane->queue,
                                           .owned = block,
                                           .parks = parks,
                                           .unchecked = true});
        clp_lock(&pool->store);
        count_owned(pool, lane, -1);
        clp_lane_close(&pool->order.lanes, lane);
        clp_unlock(&pool->store);
    }
    drop_reference(pool);
}

static cl_int owner_create(clp_pool *pool, cl_command_queue queue, owner **result)
{
    clp_lane *lane = NULL;
    clp_lock(&pool->store);
    const cl_int status = clp_lane_open_served(&pool->order.lanes, queue, &lane);
    if (lane && (*result = malloc(sizeof **result))) {
        **result = (owner){pool, lane, CLP_NO_NODE};
        pool->owned.references++;
    } else {
        clp_lane_close(&pool->order.lanes, lane);
    }
    clp_unlock(&pool->store);
    return status != CL_SUCCESS || *result ? status : clp_fail_bookkeeping();
}

cl_int clp_owned_alloc(clp_pool *pool, cl_command_queue queue, uint64_t size, cl_mem *buffer)
{
    *buffer = NULL;
    owner *self = NULL;
    cl_int status = owner_create(pool, queue, &self);
    if (!self)
        return status;
    clp_place place;
    clp_request request = {CLP_KIND_BUFFER, queue, size, .state = CLP_BLOCK_OWNED};
    status = clp_block_alloc(pool, &request, &place);
    clp_lock(&pool->store);
    count_owned(pool, self->lane, 1);
    if (status == CL_SUCCESS)
        self->block = *clp_index_link(&pool->store.blocks, &place, false);
    clp_unlock(&pool->store);
    const clp_backend *const backend = pool->store.backend;
    if (status == CL_SUCCESS &&
        (status = backend->set_destructor(place.home, on_last_release, self)) != CL_SUCCESS)
        clp_set_error("%s, so this driver cannot have owned buffers; use clp_buffer_alloc",
                      clp_last_error());
    if (status == CL_SUCCESS) {
        *buffer = place.home;
        return CL_SUCCESS;
    }
    on_last_release(place.home, self);
    if (place.home)
        backend->release_handle(place.home);
    return status;
}

void clp_owned_close(clp_pool *pool)
{
    clp_mutex_lock(&pool->owned.lock);
    pool->owned.is_closed = true;
    clp_mutex_unlock(&pool->owned.lock);
}

void clp_owned_abandon(clp_pool *pool)
{
    clp_mutex_lock(&pool->owned.lock);
    assert(pool->owned.is_closed);
    drop_reference(pool);
}
