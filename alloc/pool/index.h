/* From a place to its block. Managed memory holds no headers, so this is a hash table, chained
 * through the nodes. Slots are not in it: they are found through their slab. */
#ifndef CLP_POOL_INDEX_H
#define CLP_POOL_INDEX_H

#include "pool/block.h"

/* Makes the index empty and small. If that fails it stays as it was. */
bool clp_index_reset(clp_pool *pool);
void clp_index_destroy(clp_pool *pool);

/* If the table cannot grow, its chains do. */
void clp_index_grow(clp_pool *pool);

CLP_INLINE clp_node_id *clp_index_bucket(const clp_pool *pool, const clp_place *place)
{
    const uint64_t key = (uintptr_t)place->home + place->address;
    return &pool->index.buckets[key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - pool->index.bits)];
}

CLP_INLINE void clp_index_chain(clp_pool *pool, clp_node_id id, const clp_place *place)
{
    clp_node_id *const bucket = clp_index_bucket(pool, place);
    clp_block(pool, id)->next = *bucket;
    *bucket = id;
}

/* At most half full: a collision is a mispredicted branch, but a sparser table misses the cache. */
CLP_INLINE void clp_index_insert(clp_pool *pool, clp_node_id id, const clp_place *place)
{
    if (CLP_UNLIKELY(++pool->index.count > 1U << pool->index.bits >> 1))
        clp_index_grow(pool);
    clp_index_chain(pool, id, place);
}

/* The link that leads to a block, or that ends the chain if there is none. */
CLP_INLINE clp_node_id *clp_index_link(const clp_pool *pool, const clp_place *place, clp_role role)
{
    clp_node_id *link = clp_index_bucket(pool, place);
    for (; *link; link = &clp_block(pool, *link)->next) {
        const clp_node *const block = clp_block(pool, *link);
        const clp_chunk *const chunk = clp_block_chunk(block);
        const bool same = place->kind == CLP_KIND_BUFFER ? block->item == place->home
                                                         : block->offset == place->address &&
                                                               chunk->memory.buffer == place->home;
        if (CLP_LIKELY(same && chunk->kind == place->kind && clp_block_role(block) == role))
            break;
    }
    return link;
}

CLP_INLINE clp_node_id clp_index_find(const clp_pool *pool, const clp_place *place, clp_role role)
{
    return *clp_index_link(pool, place, role);
}

CLP_INLINE void clp_index_unlink(clp_pool *pool, clp_node_id *link)
{
    *link = clp_block(pool, *link)->next;
    pool->index.count--;
}

static inline void clp_index_remove(clp_pool *pool, clp_node_id id)
{
    const clp_node *const block = clp_block(pool, id);
    const clp_place place = clp_block_place(block);
    clp_index_unlink(pool, clp_index_link(pool, &place, clp_block_role(block)));
}

/* Makes a taken node the user's. */
CLP_INLINE void clp_block_begin_life(clp_pool *pool, clp_node_id id, const clp_place *place,
                                     uint64_t size, uint64_t align)
{
    clp_node *const block = clp_block(pool, id);
    clp_block_set_live(block, size, align);
    clp_count_block(pool, 1, size, block->size);
    pool->allocations++;
    clp_index_insert(pool, id, place);
}

/* Ends the life of the block that `link` leads to. Its bytes are not yet given up. */
CLP_INLINE clp_node *clp_block_end_life(clp_pool *pool, clp_node_id *link)
{
    clp_node *const block = clp_block(pool, *link);
    clp_index_unlink(pool, link);
    clp_count_block(pool, -1, clp_block_requested(block), block->size);
    clp_block_set_role(block, CLP_ROLE_FREED);
    return block;
}

/* A live block: a node, or else a slot that has none. */
typedef struct clp_found {
    clp_node_id id;
    uint32_t slot;
    struct clp_pool_slab *slab;
} clp_found;

bool clp_locate_slot(const clp_pool *pool, const clp_place *place, clp_found *found);

static inline bool clp_locate(const clp_pool *pool, const clp_place *place, clp_found *found)
{
    *found = (clp_found){.id = clp_index_find(pool, place, CLP_ROLE_LIVE)};
    return found->id || clp_locate_slot(pool, place, found);
}

/* Explains why there is no live block at `place`. It searches, so it is for failures only. */
cl_int clp_fail_not_live(const clp_pool *pool, const clp_place *place);

/* The chunk that an SVM address or a slice lies in, or NULL. It searches too. */
const clp_chunk *clp_chunk_holding(const clp_pool *pool, const clp_place *place);

#endif
