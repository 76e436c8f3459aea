#include "pool/heap.h"

#include "pool/guard.h"
#include "pool/handle.h"
#include "pool/lane.h"

void clp_heap_add_idle_chunk(clp_chunk *chunk)
{
    clp_list_append(&chunk->heap->idle_chunks, &chunk->in_idle);
    chunk->heap->idle_bytes += chunk->memory.size;
    chunk->heap->idle_count++;
}

void clp_heap_remove_idle_chunk(clp_chunk *chunk)
{
    clp_list_remove(&chunk->in_idle);
    chunk->heap->idle_bytes -= chunk->memory.size;
    chunk->heap->idle_count--;
}

static void hole_give(clp_pool *pool, clp_node_id id, clp_bins *bins)
{
    clp_node *const node = clp_block(pool, id);
    clp_chunk *const chunk = clp_block_chunk(node);
    if (bins != chunk->heap->idle) {
        pool->pending += node->size;
        clp_tlsf_release(&pool->ledger.nodes, id, bins);
        return;
    }
    if (CLP_UNLIKELY(pool->settings.debug))
        clp_poison(pool, chunk, node->offset, node->size, true);
    clp_hole_make_idle(pool, id);
}

/* A hole is no use while its chunk can have no more sub-buffers. Taking it as a plug, when a search
 * first meets it, keeps it out of later searches at no cost to any other. */
static void hole_plug(clp_pool *pool, clp_node_id hole)
{
    clp_node *const node = clp_block(pool, hole);
    clp_chunk *const chunk = clp_block_chunk(node);
    clp_hole_take(pool, hole, node->size, 1);
    node->next = chunk->plugs;
    chunk->plugs = hole;
}

void clp_heap_unplug(clp_pool *pool, clp_chunk *chunk)
{
    while (chunk->plugs) {
        const clp_node_id id = chunk->plugs;
        chunk->plugs = clp_block(pool, id)->next;
        hole_give(pool, id, clp_bins_for(pool, clp_block(pool, id)));
    }
}

/* The first hole from `hole` on that fits and whose chunk is not too large for the block to pin.
 * Holes this large are few. */
static clp_node_id skip_huge_chunks(const clp_pool *pool, const clp_need *need,
                                    const clp_bins *bins, clp_node_id hole)
{
    for (; hole; hole = clp_tlsf_next_hole(&pool->ledger.nodes, bins, hole)) {
        const clp_node *const node = clp_block(pool, hole);
        const clp_chunk *const chunk = clp_block_chunk(node);
        if (clp_hole_fits(node, need->size, need->align) &&
            chunk->memory.size / CLP_MAX_SPLIT <= need->size)
            break;
    }
    return hole;
}

static clp_node_id hole_find(clp_pool *pool, const clp_need *need, const clp_bins *bins)
{
    if (!bins)
        return CLP_NO_NODE;
    if (need->heap->tier == CLP_WHOLE_TIER)
        return clp_tlsf_find_exact(&pool->ledger.nodes, bins, need->size);
    for (;;) {
        clp_node_id hole = clp_tlsf_find(&pool->ledger.nodes, bins, need->size, need->align);
        if (need->desperate)
            return hole;
        if (need->heap->tier == CLP_TOP_TIER)
            hole = skip_huge_chunks(pool, need, bins, hole);
        if (!hole || clp_block_chunk(clp_block(pool, hole))->live_handles < CLP_MAX_HANDLES)
            return hole;
        hole_plug(pool, hole);
    }
}

static clp_node_id hole_find_pending(clp_pool *pool, const clp_need *need, const clp_bins *bins)
{
    enum { MAX_PROBES = 16 };
    clp_node_id hole = hole_find(pool, need, bins);
    if (!need->handle_size)
        return hole;
    for (uint32_t probes = 0; hole && probes < MAX_PROBES; probes++) {
        const clp_node *const node = clp_block(pool, hole);
        if (node->size >= need->size && clp_handle_is_kept(node, need->handle_size))
            return hole;
        hole = clp_tlsf_next_hole(&pool->ledger.nodes, bins, hole);
    }
    return CLP_NO_NODE;
}

clp_node_id clp_heap_take(clp_pool *pool, const clp_need *need, const clp_bins *pending)
{
    clp_node_id hole = need->fresh ? need->fresh : hole_find_pending(pool, need, pending);
    if (!hole)
        hole = hole_find(pool, need, need->heap->idle);
    if (!hole)
        return CLP_NO_NODE;
    need->heap->recent_bytes += need->size;
    need->heap->recent_blocks++;
    return clp_heap_cut(pool, need->heap, hole, need->size, need->align);
}

void clp_heap_give(clp_pool *pool, clp_node_id id, clp_bins *bins)
{
    clp_heap_count_out(clp_block(pool, id));
    hole_give(pool, id, bins);
}

void clp_heap_retire(clp_pool *pool, clp_node_id hole)
{
    const clp_node *const node = clp_block(pool, hole);
    hole_give(pool, clp_hole_take(pool, hole, node->size, 1), clp_block_chunk(node)->heap->idle);
}
