/* Looking at a live block, and changing its size where it lies. */
#include "pool/lane.h"
#include "pool/locate.h"
#include "pool/small.h"

/* Bytes that are cut off keep the block's ticket. A block grows only over idle holes. */
static bool move_end(clp_pool *pool, clp_node_id id, uint64_t footprint)
{
    if (!clp_nodes_reserve(&pool->ledger.nodes))
        return false;
    clp_node *const block = clp_block(pool, id);
    clp_heap *const heap = clp_block_chunk(block)->heap;
    clp_bins *const bins = clp_bins_for(pool, block);
    const uint64_t old = block->size;
    if (heap->tier == CLP_WHOLE_TIER || (bins != heap->idle && footprint > old))
        return false;
    if (bins == heap->idle)
        block->stamp = 0;
    if (!clp_tlsf_resize(&pool->ledger.nodes, id, footprint, bins))
        return false;
    heap->used += footprint - old;
    pool->pending += bins == heap->idle ? 0 : old - footprint;
    return true;
}

static bool resize_locked(clp_pool *pool, const clp_place *place, uint64_t size)
{
    clp_found found;
    if (!clp_locate(pool, place, &found))
        return false;
    if (found.slab) {
        if (size == clp_slot_requested(found.slab, found.slot))
            return true;
        /* Only a slab's owner may write its slack, so the new size needs a node. */
        if (size > clp_slots(found.slab)->stride ||
            !(found.id = clp_slot_track(pool, found.slab, found.slot)))
            return false;
    }
    const clp_node old = *clp_block(pool, found.id);
    const uint64_t align = clp_block_alignment(&old);
    if (clp_block_is_slot(&old)
            ? size > old.size
            : !move_end(pool, found.id, clp_footprint(place->kind, size, align)))
        return false;

    clp_node *const block = clp_block(pool, found.id);
    clp_block_set_live(block, size, align);
    clp_count_block(&pool->ledger, -1, clp_block_requested(&old), clp_block_footprint(&old));
    clp_count_block(&pool->ledger, 1, size, block->size);
    if (pool->recorder) {
        clp_recorder_free(pool->recorder, place->home, place->address);
        clp_recorder_alloc(pool->recorder, pool, place->home, place->address, size, align);
    }
    return true;
}

bool clp_block_resize(clp_pool *pool, const clp_place *place, uint64_t size)
{
    /* In a debug pool a block moves instead, which gives it new guards and poisons the old. */
    if (!pool || pool->settings.debug || size - 1 >= pool->settings.max_allocation[place->kind])
        return false;
    clp_lock(pool);
    const bool done = resize_locked(pool, place, size);
    clp_unlock(pool);
    return done;
}

bool clp_svm_resize(clp_pool *pool, void *pointer, size_t size)
{
    return clp_block_resize(pool, &(clp_place){CLP_KIND_SVM, NULL, (uintptr_t)pointer}, size);
}

cl_int clp_svm_inspect(clp_pool *pool, const void *pointer, size_t *size, size_t *align)
{
    cl_int status = clp_require_svm(pool);
    if (status != CL_SUCCESS)
        return status;
    const clp_place place = {CLP_KIND_SVM, NULL, (uintptr_t)pointer};
    clp_found found;
    clp_lock(pool);
    status = clp_require_live(pool, &place, &found);
    if (status == CL_SUCCESS && found.slab) {
        *size = (size_t)clp_slot_requested(found.slab, found.slot);
        *align = (size_t)clp_slot_alignment(found.slab);
    } else if (status == CL_SUCCESS) {
        *size = (size_t)clp_block_requested(clp_block(pool, found.id));
        *align = (size_t)clp_block_alignment(clp_block(pool, found.id));
    }
    clp_unlock(pool);
    return status;
}
