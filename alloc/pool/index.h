/* From a place to its block. Managed memory holds no headers, so this is a hash table, chained
 * through the nodes. Slots are not in it: they are found through their slab. */
#ifndef CLP_POOL_INDEX_H
#define CLP_POOL_INDEX_H

#include "pool/block.h"

/* Makes a ledger that has no regions as small as a new one. False if it has no table, for want of
 * memory. */
bool clp_ledger_reset(clp_ledger *ledger);
void clp_ledger_destroy(clp_ledger *ledger);

/* Adds its counters, and its own size as metadata. */
void clp_ledger_count(const clp_ledger *ledger, clp_stats *stats);

/* If the table cannot grow, its chains do. */
void clp_index_grow(clp_ledger *ledger);

CLP_INLINE clp_node_id *clp_index_bucket(const clp_ledger *ledger, const clp_place *place)
{
    const uint64_t key = (uintptr_t)place->home + place->address;
    return &ledger->index.buckets[key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - ledger->index.bits)];
}

CLP_INLINE void clp_index_chain(clp_ledger *ledger, clp_node_id id, const clp_place *place)
{
    clp_node_id *const bucket = clp_index_bucket(ledger, place);
    clp_node_of(&ledger->nodes, id)->next = *bucket;
    *bucket = id;
}

/* At most half full: a collision is a mispredicted branch, but a sparser table misses the cache. */
CLP_INLINE void clp_index_insert(clp_ledger *ledger, clp_node_id id, const clp_place *place)
{
    if (CLP_UNLIKELY(++ledger->index.count > 1U << ledger->index.bits >> 1))
        clp_index_grow(ledger);
    clp_index_chain(ledger, id, place);
}

/* The link that leads to a block, or that ends the chain if there is none. */
CLP_INLINE clp_node_id *clp_index_link(const clp_ledger *ledger, const clp_place *place,
                                       clp_role role)
{
    clp_node_id *link = clp_index_bucket(ledger, place);
    for (; *link; link = &clp_node_of(&ledger->nodes, *link)->next) {
        const clp_node *const block = clp_node_of(&ledger->nodes, *link);
        const clp_chunk *const chunk = clp_block_chunk(block);
        const bool same = place->kind == CLP_KIND_BUFFER ? block->item == place->home
                                                         : block->offset == place->address &&
                                                               chunk->memory.buffer == place->home;
        if (CLP_LIKELY(same && chunk->kind == place->kind && clp_block_role(block) == role))
            break;
    }
    return link;
}

CLP_INLINE clp_node_id clp_index_find(const clp_ledger *ledger, const clp_place *place,
                                      clp_role role)
{
    return *clp_index_link(ledger, place, role);
}

CLP_INLINE void clp_index_unlink(clp_ledger *ledger, clp_node_id *link)
{
    *link = clp_node_of(&ledger->nodes, *link)->next;
    ledger->index.count--;
}

static inline void clp_index_remove(clp_ledger *ledger, clp_node_id id)
{
    const clp_node *const block = clp_node_of(&ledger->nodes, id);
    const clp_place place = clp_block_place(block);
    clp_index_unlink(ledger, clp_index_link(ledger, &place, clp_block_role(block)));
}

/* Makes a taken node the user's. */
CLP_INLINE void clp_block_begin_life(clp_ledger *ledger, clp_node_id id, const clp_place *place,
                                     uint64_t size, uint64_t align)
{
    clp_node *const block = clp_node_of(&ledger->nodes, id);
    clp_block_set_live(block, size, align);
    clp_count_block(ledger, 1, size,
                    block->note & CLP_NOTE_CRUMB ? clp_footprint(place->kind, size, align)
                                                 : block->size);
    ledger->allocations++;
    clp_index_insert(ledger, id, place);
}

/* The same for a slice or SVM block that was cut to clp_cut_size, and gives its place. */
CLP_INLINE void clp_plain_begin_life(clp_ledger *ledger, clp_node_id id, clp_kind kind,
                                     uint64_t size, uint64_t align, clp_place *place)
{
    clp_node *const block = clp_node_of(&ledger->nodes, id);
    block->note = CLP_NOTE_CRUMB;
    *place = (clp_place){kind, kind == CLP_KIND_SVM ? NULL : clp_block_chunk(block)->memory.buffer,
                         block->offset};
    clp_block_begin_life(ledger, id, place, size, align);
}

/* Ends the life of the block that `link` leads to. Its bytes are not yet given up. */
CLP_INLINE clp_node *clp_block_end_life(clp_ledger *ledger, clp_node_id *link)
{
    clp_node *const block = clp_node_of(&ledger->nodes, *link);
    clp_index_unlink(ledger, link);
    clp_count_block(ledger, -1, clp_block_requested(block), clp_block_footprint(block));
    clp_block_set_role(block, CLP_ROLE_FREED);
    return block;
}

#endif
