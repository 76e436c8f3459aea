/* The public calls for buffers. */
#include "pool/heap.h"
#include "pool/index.h"
#include "pool/locate.h"

#include <inttypes.h>

static cl_mem buffer_alloc(clp_pool *pool, clp_shape shape, cl_command_queue queue, size_t size,
                           cl_int *err)
{
    const clp_request request = {CLP_KIND_BUFFER, shape, queue, size, 0, false};
    clp_place place;
    clp_report(err, clp_block_alloc(pool, &request, &place));
    return place.home;
}

cl_mem clp_buffer_alloc(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err)
{
    return buffer_alloc(pool, CLP_SHAPE_ANY, queue, size, err);
}

cl_mem clp_buffer_alloc_whole(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err)
{
    return buffer_alloc(pool, CLP_SHAPE_WHOLE, queue, size, err);
}

cl_int clp_buffer_free(clp_pool *pool, cl_command_queue queue, cl_mem buffer)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0},
                          &(clp_after){.queue = queue});
}

cl_int clp_buffer_free_after(clp_pool *pool, cl_mem buffer, cl_uint num_events,
                             const cl_event *events)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0},
                          &(clp_after){.events = events, .event_count = num_events});
}

/* The driver keeps a whole buffer alive for its commands, so that need wait for nothing. */
static bool surrender_if_whole(clp_pool *pool, const clp_place *place)
{
    clp_lock_both(pool);
    const clp_node_id id = clp_index_find(&pool->ledger, place, CLP_ROLE_LIVE);
    const clp_node *const block = id ? clp_block(pool, id) : NULL;
    const bool whole = block && clp_block_chunk(block)->heap->tier == CLP_WHOLE_TIER;
    if (whole) {
        clp_chunk *const chunk = clp_block_chunk(block);
        chunk->memory.surrendered = true;
        clp_block_end_life(&pool->ledger, clp_index_link(&pool->ledger, place, CLP_ROLE_LIVE));
        clp_heap_give(pool, id, chunk->heap->idle);
        clp_chunk_release_idle(pool, chunk);
    }
    clp_unlock_both(pool);
    return whole;
}

cl_int clp_buffer_surrender(clp_pool *pool, cl_mem buffer, cl_uint num_events,
                            const cl_event *events)
{
    const clp_place place = {CLP_KIND_BUFFER, buffer, 0};
    if (surrender_if_whole(pool, &place))
        return CL_SUCCESS;
    return clp_block_free(
        pool, &place, &(clp_after){.events = events, .event_count = num_events, .surrender = true});
}

static cl_int view_locked(clp_pool *pool, cl_mem buffer, size_t offset, size_t size, cl_mem *view)
{
    clp_found found;
    const cl_int status = clp_require_live(pool, &(clp_place){CLP_KIND_BUFFER, buffer, 0}, &found);
    if (status != CL_SUCCESS)
        return status;
    const clp_node *const block = clp_block(pool, found.id);
    const uint64_t length = clp_block_requested(block),
                   align = pool->settings.alignment[CLP_KIND_BUFFER];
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
    return pool->backend->create_handle(pool->backend, clp_block_chunk(block)->memory.buffer,
                                        block->offset + offset, size, view);
}

cl_mem clp_buffer_view(clp_pool *pool, cl_mem buffer, size_t offset, size_t size, cl_int *err)
{
    if (!pool) {
        clp_report(err, clp_fail_no_pool());
        return NULL;
    }
    cl_mem view = NULL;
    clp_lock(pool);
    const cl_int status = view_locked(pool, buffer, offset, size, &view);
    clp_unlock(pool);
    clp_report(err, status);
    return view;
}
