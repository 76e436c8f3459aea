/* Blocks: the taken nodes of range/tlsf.h, and an index that finds one by its place. Managed memory
 * holds no headers, so that is a hash table, chained through the nodes. In a block,
 *
 *   region  is the chunk
 *   offset  is within the chunk's buffer, or else is the address itself
 *   note    is its state and, while it is live, its padding and alignment
 *   stamp   is the ticket (order/lane.h) that must be honoured before just anyone may have it, or 0
 *   item    is a buffer's handle; for a slab or a slot, it is the slab
 *   next    is the chain in the index, or in whatever list holds it */
#ifndef CLP_POOL_STORE_BLOCK_H
#define CLP_POOL_STORE_BLOCK_H

#include "base/list.h"
#include "base/lock.h"
#include "pool/debug/debug.h"
#include "pool/settings.h"
#include "range/tlsf_fast.h"

#include <assert.h>

typedef struct clp_chunk {
    /* A free reads these two and the memory's kind, so they lie together. */
    cl_mem home;    /* of its blocks' places; NULL if they have addresses */
    clp_bins *idle; /* where its idle holes are filed */
    clp_memory memory;
    uint32_t tier;
    bool listed; /* by clp_svm_bind, for a launch that may not have run yet */
    clp_node_id first;
    clp_link in_store, in_idle;

    /* handle.c's. */
    clp_node_id withheld; /* idle holes, while it can have no more sub-buffers */
    uint32_t live_handles;
    uint32_t kept_count, kept_capacity;
    struct clp_kept_handle *kept;
    clp_link in_keeping;
} clp_chunk;

typedef enum clp_state {
    /* The user's, and in the index. */
    CLP_BLOCK_PLAIN,  /* with no ticket, hook, headroom or handle, so the fast path may free it */
    CLP_BLOCK_LIVE,   /* any other that the user may free */
    CLP_BLOCK_ARENA,  /* only its arena frees it */
    CLP_BLOCK_OWNED,  /* only the last release of its handle frees it */
    CLP_BLOCK_MAPPED, /* it must be unmapped first */

    CLP_BLOCK_SLAB,     /* a thread cache's, and in the index */
    CLP_BLOCK_HEADROOM, /* kept for the block on its left to grow into */
    CLP_BLOCK_HELD,     /* between two states, or waiting, withheld or leased */
} clp_state;

enum {
    CLP_NOTE_STATE = 7,
    CLP_NOTE_SLOT = 8,   /* a tracked slot (thread/slot.h), whose node is in no chunk's chain */
    CLP_NOTE_CRUMB = 16, /* see clp_plain_issue */
    CLP_NOTE_ALIGN_SHIFT = 5,
    CLP_NOTE_SLACK_SHIFT = 11
};

/* How the user names a block: a buffer by its handle, a slice by its cl_mem and offset, the rest by
 * their address. The unused member is zero. */
typedef struct clp_place {
    clp_kind kind;
    void *home;
    uint64_t address;
} clp_place;

/* Blocks and holes under one lock. The store has one such set, and each shard another. */
typedef struct clp_blocks {
    clp_brief_lock lock;
    clp_nodes nodes;
    struct {
        clp_node_id *buckets;
        uint32_t bits;
        uint32_t count;
    } index;

    /* Thread caches keep their own share of the store's, so these alone may wrap below zero. */
    uint64_t requested, padding, live, allocations;
} clp_blocks;

/* Makes a set that has no regions as small as a new one. False if the host has no memory. */
bool clp_blocks_reset(clp_blocks *blocks);
void clp_blocks_destroy(clp_blocks *blocks);

/* Adds its counters, and its own size as metadata. */
void clp_blocks_count(const clp_blocks *blocks, clp_stats *stats);

/* If the table cannot grow, its chains do. */
void clp_index_grow(clp_blocks *blocks);

/* What the debugging hooks are told of a block that is or has been live. */
clp_watched clp_block_watched(const clp_node *block);

/* ---- One block ------------------------------------------------------------------------------ */

static inline clp_chunk *clp_block_chunk(const clp_node *block)
{
    return block->region;
}

static inline clp_kind clp_block_kind(const clp_node *block)
{
    return clp_block_chunk(block)->memory.kind;
}

static inline clp_state clp_block_state(const clp_node *block)
{
    return (clp_state)(block->note & CLP_NOTE_STATE);
}

/* These two take any node, holes too. */
static inline bool clp_node_is(const clp_node *node, clp_state state)
{
    return node->size && !node->bins && clp_block_state(node) == state;
}

static inline bool clp_node_is_live(const clp_node *node)
{
    return !node->bins && clp_block_state(node) < CLP_BLOCK_SLAB;
}

static inline bool clp_block_is_slot(const clp_node *block)
{
    return block->note & CLP_NOTE_SLOT;
}

static inline void clp_block_set_state(clp_node *block, clp_state state)
{
    block->note = (block->note & ~(uint32_t)CLP_NOTE_STATE) | state;
}

/* Notes what it is asked to hold. `flags` is its state, and CLP_NOTE_SLOT or CLP_NOTE_CRUMB. */
static inline void clp_block_describe(clp_node *block, uint32_t flags, uint64_t size,
                                      uint64_t align)
{
    block->note = flags | clp_lowest_bit(align) << CLP_NOTE_ALIGN_SHIFT |
                  (uint32_t)(block->size - size) << CLP_NOTE_SLACK_SHIFT;
}

static inline uint64_t clp_block_requested(const clp_node *block)
{
    return block->size - (block->note >> CLP_NOTE_SLACK_SHIFT);
}

static inline uint64_t clp_block_alignment(const clp_node *block)
{
    return UINT64_C(1) << (block->note >> CLP_NOTE_ALIGN_SHIFT & 63);
}

static inline clp_place clp_block_place(const clp_node *block)
{
    const clp_kind kind = clp_block_kind(block);
    return clp_kinds[kind].has_handle
               ? (clp_place){kind, block->item, 0}
               : (clp_place){kind, clp_block_chunk(block)->home, block->offset};
}

/* The bytes that a block takes. Rounding up to its alignment spares a tiny hole behind it, which
 * nobody could use and which costs a node. Beyond the default alignment, the gap stays free. */
static inline uint64_t clp_footprint(clp_kind kind, uint64_t size, uint64_t align)
{
    return clp_align_up(size,
                        clp_kinds[kind].has_handle ? align : clp_min(align, CLP_DEFAULT_ALIGNMENT));
}

/* The size of a live block, less any crumb. */
static inline uint64_t clp_block_footprint(const clp_node *block)
{
    return block->note & CLP_NOTE_CRUMB
               ? clp_footprint(CLP_KIND_SVM, clp_block_requested(block), clp_block_alignment(block))
               : block->size;
}

/* ---- The index. Slots are not in it unless they are tracked; their slab is ------------------ */

CLP_INLINE clp_node_id *clp_index_bucket(const clp_blocks *blocks, const clp_place *place)
{
    const uint64_t key = (uintptr_t)place->home + place->address;
    return &blocks->index.buckets[key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - blocks->index.bits)];
}

CLP_INLINE void clp_index_chain(clp_blocks *blocks, clp_node_id id, const clp_place *place)
{
    clp_node_id *const bucket = clp_index_bucket(blocks, place);
    clp_node_of(&blocks->nodes, id)->next = *bucket;
    *bucket = id;
}

/* At most half full: a collision is a mispredicted branch, but a sparser table misses the cache. */
CLP_INLINE void clp_index_insert(clp_blocks *blocks, clp_node_id id, const clp_place *place)
{
    if (CLP_UNLIKELY(++blocks->index.count > 1U << blocks->index.bits >> 1))
        clp_index_grow(blocks);
    clp_index_chain(blocks, id, place);
}

/* The link that leads to the live block, or the slab, at a place. Otherwise it ends the chain. */
CLP_INLINE clp_node_id *clp_index_link(const clp_blocks *blocks, const clp_place *place, bool slab)
{
    clp_node_id *link = clp_index_bucket(blocks, place);
    for (; *link; link = &clp_node_of(&blocks->nodes, *link)->next) {
        const clp_node *const block = clp_node_of(&blocks->nodes, *link);
        const bool same =
            clp_kinds[place->kind].has_handle
                ? block->item == place->home
                : block->offset == place->address && clp_block_chunk(block)->home == place->home;
        if (CLP_LIKELY(same && clp_block_kind(block) == place->kind &&
                       (clp_block_state(block) == CLP_BLOCK_SLAB) == slab))
            break;
    }
    return link;
}

/* The link that leads to a block which is in the index. */
clp_node_id *clp_block_link(const clp_blocks *blocks, clp_node_id id);

CLP_INLINE void clp_index_unlink(clp_blocks *blocks, clp_node_id *link)
{
    *link = clp_node_of(&blocks->nodes, *link)->next;
    blocks->index.count--;
}

/* ---- A block's life ------------------------------------------------------------------------- */

/* Counts a block in, or with a `sign` of -1 out. */
static inline void clp_count_block(clp_blocks *blocks, int64_t sign, uint64_t size,
                                   uint64_t footprint)
{
    blocks->requested += (uint64_t)sign * size;
    blocks->padding += (uint64_t)sign * (footprint - size);
    blocks->live += (uint64_t)sign;
}

/* Makes a block that has been described the user's, and returns its place. */
static inline clp_place clp_block_begin_life(clp_blocks *blocks, clp_node_id id)
{
    const clp_node *const block = clp_node_of(&blocks->nodes, id);
    assert(clp_brief_is_held(&blocks->lock) && clp_node_is_live(block));
    const clp_place place = clp_block_place(block);
    clp_count_block(blocks, 1, clp_block_requested(block), clp_block_footprint(block));
    clp_index_insert(blocks, id, &place);
    return place;
}

/* Ends the life of the block that `link` leads to. Its bytes are not yet given up. */
CLP_INLINE clp_node *clp_block_end_life(clp_blocks *blocks, clp_node_id *link)
{
    clp_node *const block = clp_node_of(&blocks->nodes, *link);
    clp_index_unlink(blocks, link);
    clp_count_block(blocks, -1, clp_block_requested(block), clp_block_footprint(block));
    clp_block_set_state(block, CLP_BLOCK_HELD);
    return block;
}

#endif
