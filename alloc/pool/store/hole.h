/* Finding a hole, cutting a block from it, and making a block a hole again. The same code serves
 * the idle holes, a lane's and a shard's. Only idle ones have no stamp. */
#ifndef CLP_POOL_STORE_HOLE_H
#define CLP_POOL_STORE_HOLE_H

#include "pool/store/store.h"

/* Room that is wanted. */
typedef struct clp_need {
    clp_kind kind;
    bool whole; /* a chunk of its own */
    uint64_t size, align;
    uint64_t largest_chunk; /* that it may lie in */
    uint64_t handle_size; /* if not 0, a pending hole must begin with a kept handle of this size */
    clp_node_id fresh; /* the idle chunk that was just made or found for it, which is sure to do */
    bool desperate;    /* any hole will do, whatever it pins */
} clp_need;

enum { CLP_HOLE_SETS = CLP_KINDS * CLP_TIERS };

static inline clp_bins *clp_holes_at(const clp_holes *holes, size_t i)
{
    return holes->bins[i / CLP_TIERS][i % CLP_TIERS];
}

/* The bins in which a block would be filed, or NULL if they are yet to be made. */
static inline clp_bins *clp_holes_for(const clp_holes *holes, const clp_node *block)
{
    return holes->bins[clp_block_kind(block)][clp_block_chunk(block)->tier];
}

/* ---- hole.c --------------------------------------------------------------------------------- */

/* The bins for a chunk's holes, or NULL if the host has no memory to make them. */
clp_bins *clp_holes_open(clp_store *store, clp_holes *holes, clp_kind kind, uint32_t tier);
void clp_holes_destroy(clp_store *store, clp_holes *holes);

/* Fails with CLP_CORRUPTED, and adds the holes that it met to `*count`. */
cl_int clp_holes_check(const clp_store *store, const clp_holes *holes, uint64_t *count);

/* Cuts a held block from an idle hole or one of `pending`, which may be NULL, or returns none.
 * Nodes must be reserved. A whole block gets all of its chunk, which may be more than it needs. */
clp_node_id clp_holes_take(clp_store *store, const clp_holes *pending, const clp_need *need);

/* Sets `need->fresh` to an idle chunk that has room, however large it is. False if none has. */
bool clp_holes_adopt_idle(const clp_store *store, clp_need *need);

/* Lets the holes be used again that were withheld while a chunk could have no more sub-buffers. */
void clp_holes_restore(clp_store *store, clp_chunk *chunk);

/* Keep the lists of idle chunks. */
void clp_chunk_is_idle(clp_store *store, clp_chunk *chunk);
void clp_chunk_is_used(clp_store *store, clp_chunk *chunk);

/* Cuts a block after `size` bytes, and keeps the rest for it to grow into. Needs a spare node. */
void clp_headroom_keep(clp_store *store, clp_node_id id, uint64_t size);

uint64_t clp_headroom_size(const clp_store *store, clp_node_id id);

/* Make a block's headroom a held block, if it has one; or part of the block again. */
clp_node_id clp_headroom_detach(clp_store *store, clp_node_id id);
void clp_headroom_join(clp_store *store, clp_node_id id);

/* ---- The hot paths -------------------------------------------------------------------------- */

CLP_INLINE bool clp_hole_is_chunk(const clp_node *node)
{
    return !(node->left | node->right) && !node->stamp && node->bins;
}

CLP_INLINE clp_node_id clp_hole_cut(clp_store *store, clp_nodes *nodes, clp_node_id hole,
                                    uint64_t size, uint64_t align)
{
    if (CLP_UNLIKELY(clp_hole_is_chunk(clp_node_of(nodes, hole))))
        clp_chunk_is_used(store, clp_block_chunk(clp_node_of(nodes, hole)));
    const clp_node_id id = clp_tlsf_take(nodes, hole, size, align);
    clp_node_of(nodes, id)->note = CLP_BLOCK_HELD;
    return id;
}

/* The block is the store's, and has no ticket. */
CLP_INLINE void clp_hole_make_idle(clp_store *store, clp_node_id id)
{
    clp_chunk *const chunk = clp_block_chunk(clp_block(store, id));
    const clp_node *const hole =
        clp_block(store, clp_tlsf_release(&store->blocks.nodes, id, chunk->idle));
    if (CLP_UNLIKELY(!(hole->left | hole->right)))
        clp_chunk_is_idle(store, chunk);
}

/* Issues a plain block from `bins`, which are the store's small tier or a shard's. A rest that no
 * such block could use goes with it, rather than cost a node and a merge. That *crumb* still counts
 * as free, and not as padding. */
CLP_INLINE bool clp_plain_issue(clp_store *store, clp_blocks *blocks, const clp_bins *bins,
                                clp_kind kind, uint64_t size, uint64_t align, clp_place *place)
{
    const uint64_t footprint = clp_footprint(kind, size, align);
    const clp_node_id hole = clp_nodes_reserve(&blocks->nodes)
                                 ? clp_tlsf_find(&blocks->nodes, bins, footprint, align)
                                 : CLP_NO_NODE;
    if (CLP_UNLIKELY(!hole))
        return false;
    clp_node *block = clp_node_of(&blocks->nodes, hole);
    const uint64_t rest = block->size - clp_hole_gap(block, align) - footprint;
    const uint64_t crumb = rest & -(uint64_t)(rest <= store->settings.max_crumb);
    const clp_node_id id = clp_hole_cut(store, &blocks->nodes, hole, footprint + crumb, align);
    block = clp_node_of(&blocks->nodes, id);
    clp_block_describe(block, CLP_BLOCK_PLAIN | CLP_NOTE_CRUMB, size, align);
    *place = (clp_place){kind, clp_kinds[kind].has_address ? NULL : clp_block_chunk(block)->home,
                         block->offset};
    clp_count_block(blocks, 1, size, footprint);
    blocks->allocations++;
    clp_index_insert(blocks, id, place);
    return true;
}

#endif
