#include "pool/store/block.h"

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

clp_node_id *clp_block_link(const clp_blocks *blocks, clp_node_id id)
{
    const clp_node *const block = clp_node_of(&blocks->nodes, id);
    const clp_place place = clp_block_place(block);
    return clp_index_link(blocks, &place, clp_node_is(block, CLP_BLOCK_SLAB));
}

clp_watched clp_block_watched(const clp_node *block)
{
    return (clp_watched){
        .memory = &clp_block_chunk(block)->memory,
        .home = clp_block_chunk(block)->home,
        .address = block->offset,
        .size = clp_block_requested(block),
        .footprint = block->size,
        .align = clp_block_alignment(block),
    };
}
