#include "pool/lane.h"

#include "pool/heap.h"
#include "pool/small.h"

#include <assert.h>

enum { EPOCH_BITS = 40 }; /* a ticket's low bits; the rest number the lane */

static cl_int queue_info(cl_command_queue queue, cl_command_queue_info what, size_t size,
                         void *value)
{
    return clp_driver(clGetCommandQueueInfo(queue, what, size, value, NULL),
                      "clGetCommandQueueInfo");
}

cl_int clp_queue_check(const clp_pool *pool, cl_command_queue queue, bool *in_order)
{
    if (!pool->settings.context)
        return clp_fail(CL_INVALID_CONTEXT, "a simulated device takes no queue");
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_command_queue_properties properties = 0;
    cl_int status = queue_info(queue, CL_QUEUE_CONTEXT, sizeof context, &context);
    if (status == CL_SUCCESS)
        status = queue_info(queue, CL_QUEUE_DEVICE, sizeof device, &device);
    if (status == CL_SUCCESS && in_order)
        status = queue_info(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties);
    if (status != CL_SUCCESS)
        return status;
    if (context != pool->settings.context)
        return clp_fail(CL_INVALID_CONTEXT, "the queue is of another context than the pool");
    if (!clp_settings_has_device(&pool->settings, device))
        return clp_fail(CL_INVALID_DEVICE, "the queue's device is not among the config's devices");
    if (in_order)
        *in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return CL_SUCCESS;
}

cl_int clp_lane_open(clp_pool *pool, cl_command_queue queue, clp_lane **result)
{
    *result = clp_lane_find(pool, queue);
    if (*result)
        return CL_SUCCESS;
    bool in_order = false;
    cl_int status = clp_queue_check(pool, queue, &in_order);
    if (status != CL_SUCCESS)
        return status;
    clp_lane *const lane = clp_meta_alloc(pool, sizeof *lane);
    if (!lane)
        return clp_fail_bookkeeping();
    /* Or else the user might release it, and the next queue at its address would get its lane. */
    status = clp_driver(clRetainCommandQueue(queue), "clRetainCommandQueue");
    if (status != CL_SUCCESS) {
        clp_meta_free(pool, lane, sizeof *lane);
        return status;
    }
    lane->fence = (clp_fence){.queue = queue, .trail = pool->settings.finish_needs_unflushed};
    lane->in_order = in_order;
    lane->issued = lane->fenced = lane->honoured = pool->lane_serial++ << EPOCH_BITS;
    lane->epoch = lane->honoured + 1;
    lane->next = pool->lanes;
    pool->lanes = *result = lane;
    pool->lane_count++;
    return CL_SUCCESS;
}

cl_int clp_lane_prepare(clp_pool *pool, clp_lane *lane, const clp_node *block)
{
    clp_bins **const bins = &lane->bins[clp_block_chunk(block)->heap - pool->heaps];
    if (*bins || clp_block_is_slot(block))
        return CL_SUCCESS;
    *bins = clp_meta_alloc(pool, sizeof **bins);
    return *bins ? CL_SUCCESS : clp_fail_bookkeeping();
}

void clp_lane_destroy(clp_pool *pool, clp_lane *lane)
{
    clp_fence fence = lane->fence;
    for (size_t i = 0; i < CLP_HEAPS; i++)
        clp_meta_free(pool, lane->bins[i], sizeof(clp_bins));
    clp_meta_free(pool, lane, sizeof *lane);
    pool->lane_count--;
    clp_driver_begin(pool);
    clp_fence_destroy(&fence);
    clp_driver_end(pool);
}

clp_lane *clp_lane_owing(const clp_pool *pool, uint64_t ticket)
{
    for (clp_lane *lane = ticket ? pool->lanes : NULL; lane; lane = lane->next)
        if (lane->honoured < ticket && ticket <= lane->issued)
            return lane;
    return NULL;
}

clp_bins *clp_bins_for(const clp_pool *pool, const clp_node *block)
{
    const clp_heap *const heap = clp_block_chunk(block)->heap;
    const clp_lane *const lane = clp_lane_owing(pool, block->stamp);
    clp_bins *const bins = lane ? clp_lane_bins(pool, lane, heap) : heap->idle;
    assert(bins); /* the block came from there, or the lane was prepared for it */
    return bins;
}

static clp_node_id *slot_list(clp_lane *lane, clp_kind kind, uint64_t stride)
{
    return &lane->slots[kind == CLP_KIND_SVM][stride];
}

void clp_block_return(clp_pool *pool, clp_node_id id)
{
    clp_node *const block = clp_block(pool, id);
    if (!clp_block_is_slot(block)) {
        clp_heap_give(pool, id, clp_bins_for(pool, block));
        return;
    }
    clp_lane *const lane = clp_lane_owing(pool, block->stamp);
    if (!lane) {
        clp_slot_untrack(pool, id);
        return;
    }
    clp_node_id *const list = slot_list(lane, clp_block_chunk(block)->kind, block->size);
    block->next = *list;
    *list = id;
    pool->pending += block->size;
}

static clp_node_id slot_unlink(clp_pool *pool, clp_node_id *link)
{
    const clp_node_id id = *link;
    *link = clp_block(pool, id)->next;
    pool->pending -= clp_block(pool, id)->size;
    return id;
}

clp_node_id clp_lane_take_slot(clp_pool *pool, clp_lane *lane, clp_kind kind, uint64_t stride)
{
    clp_node_id *const list = slot_list(lane, kind, stride);
    return *list ? slot_unlink(pool, list) : CLP_NO_NODE;
}

static void retire_slots(clp_pool *pool, const clp_lane *lane, clp_node_id *link)
{
    while (*link) {
        if (clp_block(pool, *link)->stamp <= lane->honoured)
            clp_slot_untrack(pool, slot_unlink(pool, link));
        else
            link = &clp_block(pool, *link)->next;
    }
}

static void retire_holes(clp_pool *pool, const clp_lane *lane, const clp_bins *bins)
{
    clp_node_id next = clp_tlsf_next_hole(&pool->ledger.nodes, bins, CLP_NO_NODE);
    while (next) {
        const clp_node_id hole = next;
        next = clp_tlsf_next_hole(&pool->ledger.nodes, bins, hole);
        if (clp_block(pool, hole)->stamp <= lane->honoured)
            clp_heap_retire(pool, hole);
    }
}

void clp_lane_retire(clp_pool *pool, clp_lane *lane)
{
    for (size_t i = 0; i < CLP_HEAPS; i++)
        if (lane->bins[i])
            retire_holes(pool, lane, lane->bins[i]);
    for (size_t kind = 0; kind < CLP_COUNT(lane->slots); kind++)
        for (size_t stride = 1; stride <= CLP_SLAB_MAX_STRIDE; stride++)
            retire_slots(pool, lane, &lane->slots[kind][stride]);
}
