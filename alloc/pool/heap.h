/* Heaps: the holes of all chunks of one kind and tier, and the chunks themselves. heap.c cuts and
 * returns blocks. chunk.c decides when to take a chunk from the driver, how large, and when to give
 * one back. */
#ifndef CLP_POOL_HEAP_H
#define CLP_POOL_HEAP_H

#include "pool/block.h"

/* The top tier has no largest chunk. So there a block stays out of chunks over this many times its
 * size. */
enum { CLP_MAX_SPLIT = 64 };

/* Room that is wanted. */
typedef struct clp_need {
    clp_heap *heap;
    uint64_t size, align;
    clp_node_id fresh;    /* the chunk that was just made for it, which is sure to do */
    uint64_t handle_size; /* if not 0, a pending hole must begin with a kept handle of this size */
    bool desperate;       /* any hole will do, whatever it pins */
} clp_need;

static inline clp_heap *clp_heap_at(clp_pool *pool, clp_kind kind, uint32_t tier)
{
    return &pool->heaps[kind * (CLP_TIERS + 1) + tier];
}

/* The heap for blocks of this footprint. Needs no lock. */
CLP_INLINE clp_heap *clp_heap_for(clp_pool *pool, clp_kind kind, uint64_t size)
{
    uint32_t tier = 0;
    for (uint32_t i = 0; i + 1 < CLP_TIERS; i++)
        tier += size > pool->settings.tier_top[kind][i];
    return clp_heap_at(pool, kind, tier);
}

/* ---- heap.c, and its hot paths -------------------------------------------------------------- */

/* Cuts a block, from `pending` if it can, which may be NULL, or else from the idle holes. Returns
 * none if neither has room. Nodes must be reserved. */
clp_node_id clp_heap_take(clp_pool *pool, const clp_need *need, const clp_bins *pending);

/* Makes a block a hole among the idle ones, or among a lane's. */
void clp_heap_give(clp_pool *pool, clp_node_id id, clp_bins *bins);

/* Moves a lane's hole to the idle ones. */
void clp_heap_retire(clp_pool *pool, clp_node_id hole);

/* Lets a chunk's withheld holes be used again. */
void clp_heap_unplug(clp_pool *pool, clp_chunk *chunk);

/* Keep a heap's list of the chunks that hold nothing. */
void clp_heap_add_idle_chunk(clp_chunk *chunk);
void clp_heap_remove_idle_chunk(clp_chunk *chunk);

CLP_INLINE clp_node_id clp_hole_take(clp_pool *pool, clp_node_id hole, uint64_t size,
                                     uint64_t align)
{
    const clp_node *const node = clp_block(pool, hole);
    clp_chunk *const chunk = clp_block_chunk(node);
    if (node->bins != chunk->heap->idle)
        pool->pending -= size;
    else if (CLP_UNLIKELY(node->size == chunk->memory.size))
        clp_heap_remove_idle_chunk(chunk);
    const clp_node_id id = clp_tlsf_take(&pool->ledger.nodes, hole, size, align);
    clp_block(pool, id)->note = CLP_ROLE_FREED;
    return id;
}

CLP_INLINE clp_node_id clp_heap_cut(clp_pool *pool, clp_heap *heap, clp_node_id hole, uint64_t size,
                                    uint64_t align)
{
    heap->used += size;
    heap->blocks++;
    return clp_hole_take(pool, hole, size, align);
}

CLP_INLINE void clp_heap_count_out(const clp_node *block)
{
    clp_heap *const heap = clp_block_chunk(block)->heap;
    heap->used -= block->size;
    heap->blocks--;
}

CLP_INLINE void clp_hole_make_idle(clp_pool *pool, clp_node_id id)
{
    clp_chunk *const chunk = clp_block_chunk(clp_block(pool, id));
    clp_block(pool, id)->stamp = 0;
    const clp_node_id hole = clp_tlsf_release(&pool->ledger.nodes, id, chunk->heap->idle);
    if (CLP_UNLIKELY(clp_block(pool, hole)->size == chunk->memory.size))
        clp_heap_add_idle_chunk(chunk);
}

/* ---- chunk.c -------------------------------------------------------------------------------- */

/* Sets `tier_top`. */
void clp_tiers_init(clp_settings *settings);

/* The size of a kind's one chunk, or 0 if it may have many. Needs no lock. */
uint64_t clp_single_chunk_size(const clp_settings *settings, clp_kind kind);

/* The rest need both locks. */

/* Adds a chunk and sets `need->fresh`. Returns CLP_NO_ROOM if the settings allow none, and
 * CL_MEM_OBJECT_ALLOCATION_FAILURE if the driver has no memory even for the smallest that would do.
 */
cl_int clp_chunk_grow(clp_pool *pool, clp_need *need);

/* Releases idle chunks until at most `keep` bytes are reserved. */
void clp_chunks_trim(clp_pool *pool, uint64_t keep);

/* Releases a chunk that is one idle hole. */
void clp_chunk_release_idle(clp_pool *pool, clp_chunk *chunk);

/* Releases every chunk, whatever it holds. */
void clp_chunks_destroy(clp_pool *pool);

/* Maps a chunk of coarse-grained SVM, or with no `flags` unmaps it. Others need neither. */
cl_int clp_chunk_map(clp_pool *pool, clp_chunk *chunk, cl_map_flags flags);

#endif
