#include "pool/store/block.h"

#include <assert.h>
#include <stdlib.h>

enum { MIN_BITS = 6, MAX_BITS = 28 };

static void rehash(clp_blocks *blocks, uint32_t bits)
{
    clp_node_id *const buckets = calloc((size_t)1 << bits, sizeof *buckets);
    if (!buckets)
        return;
    clp_node_id *const old = blocks->index.buckets;
    const uint32_t old_bits = blocks->index.bits;
    blocks->index.buckets = buckets;
    blocks->index.bits = bits;
    for (size_t i = 0; old && i < (size_t)1 << old_bits; i++) {
        for (clp_node_id id = old[i], next = 0; id; id = next) {
            const clp_node *const block = clp_node_of(&blocks->nodes, id);
            const clp_place place = clp_block_place(block);
            next = block->next;
            clp_index_chain(blocks, id, &place);
        }
    }
    free(old);
}

void clp_index_grow(clp_blocks *blocks)
{
    if (blocks->index.bits < MAX_BITS)
        rehash(blocks, blocks->index.bits + 1);
}

bool clp_blocks_reset(clp_blocks *blocks)
{
    clp_nodes_destroy(&blocks->nodes);
    if (blocks->index.bits != MIN_BITS)
        rehash(blocks, MIN_BITS);
    return blocks->index.buckets != NULL;
}

void clp_blocks_destroy(clp_blocks *blocks)
{
    clp_nodes_destroy(&blocks->nodes);
    free(blocks->index.buckets);
}

void clp_blocks_count(const clp_blocks *blocks, clp_stats *stats)
{
    stats->requested += blocks->requested;
    stats->padding += blocks->padding;
    stats->blocks += blocks->live;
    stats->allocations += blocks->allocations;
    stats->metadata +=
        clp_nodes_bytes(&blocks->nodes) + (sizeof(clp_node_id) << blocks->index.bits);
}

/* An owned buffer's handle may be gone, and its address given to another, before its destructor has
 * been called. The old block then goes by an odd number, which no handle is. */
static void rename_namesake(clp_blocks *blocks, const clp_place *place)
{
    clp_node_id *const link = clp_index_link(blocks, place, false);
    const clp_node_id id = *link;
    if (!id)
        return;
    clp_node *const block = clp_node_of(&blocks->nodes, id);
    clp_index_unlink(blocks, link);
    block->item = clp_pointer((uint64_t)id + 1);
    clp_index_insert(blocks, id, &(clp_place){place->kind, block->item, 0});
}

clp_place clp_block_begin_life(clp_blocks *blocks, clp_node_id id)
{
    const clp_node *const block = clp_node_of(&blocks->nodes, id);
    assert(clp_brief_is_held(&blocks->lock) && clp_node_is_live(block));
    const clp_place place = clp_block_place(block);
    if (clp_kinds[place.kind].has_handle)
        rename_namesake(blocks, &place);
    clp_count_block(blocks, 1, clp_block_requested(block), clp_block_footprint(block));
    clp_index_insert(blocks, id, &place);
    return place;
}

clp_watched clp_block_watched(const clp_node *block)
{
    return (clp_watched){
        .memory = &clp_block_chunk(block)->memory,
        .home = clp_block_chunk(block)->home,
        .address = block->offset,
        .offset = block->offset,
        .size = clp_block_requested(block),
        .footprint = block->size,
        .align = clp_block_alignment(block),
    };
}
