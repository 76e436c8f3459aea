/* The public calls for buffers. */
#include "pool/collect.h"
#include "pool/free.h"
#include "pool/locate.h"
#include "pool/owned.h"
#include "pool/resize.h"

#include <inttypes.h>

static cl_mem buffer_alloc(clp_pool *pool, clp_request *request, cl_int *err)
{
    clp_place place;
    clp_report(err, clp_block_alloc(pool, request, &place));
    return place.home;
}

cl_mem clp_buffer_alloc(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err)
{
    return buffer_alloc(pool, &(clp_request){CLP_KIND_BUFFER, queue, .size = size}, err);
}

cl_mem clp_buffer_alloc_whole(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err)
{
    return buffer_alloc(pool, &(clp_request){CLP_KIND_BUFFER, queue, size, .whole = true}, err);
}

cl_mem clp_buffer_alloc_owned(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err)
{
    cl_mem buffer = NULL;
    clp_report(err, !pool ? clp_fail_no_pool()
                    : !queue
                        ? clp_fail(CL_INVALID_COMMAND_QUEUE,
                                   "the queue is NULL: an owned buffer needs one to be freed on")
                        : clp_owned_alloc(pool, queue, size, &buffer));
    return buffer;
}

cl_int clp_buffer_free(clp_pool *pool, cl_command_queue queue, cl_mem buffer)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0},
                          &(clp_disposal){.queue = queue});
}

cl_int clp_buffer_free_after(clp_pool *pool, cl_mem buffer, cl_uint num_events,
                             const cl_event *events)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0},
                          &(clp_disposal){.events = events, .event_count = num_events});
}

/* ---- Resizing ------------------------------------------------------------------------------- */

/* A step that cannot be undone has been taken. So if the host has no memory for a pending free,
 * this waits, and the buffer is then idle. */
static void free_regardless(clp_pool *pool, cl_command_queue queue, cl_mem buffer)
{
    const clp_place place = {CLP_KIND_BUFFER, buffer, 0};
    if (clp_block_free(pool, &place, &(clp_disposal){queue, .unchecked = true}) != CL_SUCCESS &&
        (!queue || pool->store.backend->finish(queue) == CL_SUCCESS))
        clp_block_free(pool, &place, &(clp_disposal){0});
}

static cl_int move(clp_pool *pool, clp_place *place, clp_request *request, uint64_t old_size,
                   bool in_order)
{
    clp_backend *const backend = pool->store.backend;
    clp_place moved;
    cl_int status = clp_block_alloc(pool, request, &moved);
    if (status != CL_SUCCESS)
        return status;
    status = backend->copy(backend, request->queue, place->home, moved.home,
                           clp_min(old_size, request->size));
    if (status == CL_SUCCESS && !in_order)
        status = backend->barrier(request->queue);
    free_regardless(pool, request->queue, status == CL_SUCCESS ? place->home : moved.home);
    if (status == CL_SUCCESS)
        *place = moved;
    return status;
}

/* In a queue that has no order of its own, a barrier stands on either side of the change. */
static cl_int check_queue(clp_pool *pool, cl_command_queue queue, bool *in_order)
{
    clp_lane *lane = NULL;
    clp_lock(&pool->store);
    clp_collect_routinely(pool); /* a resize in place is neither an allocation nor a free */
    const cl_int status = clp_lane_open_served(&pool->order.lanes, queue, &lane);
    *in_order = !lane || lane->in_order;
    clp_lane_close(&pool->order.lanes, lane);
    clp_unlock(&pool->store);
    return *in_order ? status : pool->store.backend->barrier(queue);
}

cl_mem clp_buffer_realloc(clp_pool *pool, cl_command_queue queue, cl_mem buffer, size_t size,
                          cl_int *err)
{
    if (!buffer)
        return clp_buffer_alloc(pool, queue, size, err);
    clp_place place = {CLP_KIND_BUFFER, buffer, 0};
    clp_request request = {0};
    bool in_order = true;
    cl_int status = clp_block_inspect(pool, &place, true, &request);
    const uint64_t old_size = request.size;
    request.queue = queue;
    request.size = size;
    request.headroom = clp_headroom_for(old_size, size);
    if (status == CL_SUCCESS && (status = clp_request_check(pool, &request)) == CL_SUCCESS &&
        (status = check_queue(pool, queue, &in_order)) == CL_SUCCESS && size != old_size &&
        !clp_block_resize(pool, &place, &request))
        status = move(pool, &place, &request, old_size, in_order);
    clp_report(err, status);
    return status == CL_SUCCESS ? place.home : NULL;
}

/* ---- Views ---------------------------------------------------------------------------------- */

static cl_int view_of(clp_store *store, const clp_node *block, size_t offset, size_t size,
                      cl_mem *view)
{
    const uint64_t length = clp_block_requested(block);
    const uint64_t align = store->settings.kinds[CLP_KIND_BUFFER].alignment;
    if (size == 0)
        return clp_fail(CL_INVALID_BUFFER_SIZE, "cannot view 0 bytes");
    if (offset > length || size > length - offset)
        return clp_fail(CL_INVALID_VALUE,
                        "%zu bytes at offset %zu lie outside a buffer of %" PRIu64, size, offset,
                        length);
    if (offset % align)
        return clp_fail(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                        "offset %zu is not a multiple of the base alignment, %" PRIu64
                        " bytes; a slice may lie anywhere",
                        offset, align);
    return store->backend->create_handle(store->backend, clp_block_chunk(block)->memory.buffer,
                                         block->offset + offset, size, view);
}

cl_mem clp_buffer_view(clp_pool *pool, cl_mem buffer, size_t offset, size_t size, cl_int *err)
{
    if (!pool) {
        clp_report(err, clp_fail_no_pool());
        return NULL;
    }
    clp_found found;
    clp_lock(&pool->store);
    cl_int status = clp_locate_any(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0}, &found);
    const clp_node block =
        status == CL_SUCCESS ? *clp_block(&pool->store, found.id) : (clp_node){0};
    clp_unlock(&pool->store);
    cl_mem view = NULL;
    if (status == CL_SUCCESS)
        status = view_of(&pool->store, &block, offset, size, &view);
    clp_report(err, status);
    return view;
}
