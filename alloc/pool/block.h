/* Blocks: the taken nodes of the pool's store, and the calls that issue and free them.
 *
 *   region  the chunk
 *   offset  within the chunk's buffer; for SVM, the address itself
 *   note    a role, and a live block's padding and alignment
 *   stamp   the ticket (lane.h) that must be honoured before just anyone may have it, or 0
 *   item    a buffer's handle; for a slab or a slot, the slab
 *   next    the chain in the index, or in whatever list its role puts it */
#ifndef CLP_POOL_BLOCK_H
#define CLP_POOL_BLOCK_H

#include "pool/state.h"

typedef enum clp_role {
    CLP_ROLE_LIVE,  /* the user's, and in the index */
    CLP_ROLE_SLAB,  /* a thread cache's, and in the index */
    CLP_ROLE_FREED, /* waiting, or withheld */
} clp_role;

/* A slot has no node until it needs a stamp. It then gets one that is in no region's chain. */
enum {
    CLP_NOTE_ROLE = 3,
    CLP_NOTE_SLOT = 4,
    CLP_NOTE_ARENA = 8,
    CLP_NOTE_CRUMB = 16, /* see clp_cut_size */
    CLP_NOTE_ALIGN_SHIFT = 5,
    CLP_NOTE_SLACK_SHIFT = 11
};

/* How the user names a block: a buffer by its handle, a slice by its cl_mem and offset, SVM by its
 * address. The unused member is zero. */
typedef struct clp_place {
    clp_kind kind;
    void *home;
    uint64_t address;
} clp_place;

typedef enum clp_shape {
    CLP_SHAPE_ANY,   /* a slot of a slab, if it is small */
    CLP_SHAPE_ARENA, /* never a slot, and only its arena may free it */
    CLP_SHAPE_WHOLE, /* a chunk of its own, of exactly its size */
} clp_shape;

typedef struct clp_request {
    clp_kind kind;
    clp_shape shape;
    cl_command_queue queue;
    uint64_t size;
    uint64_t align; /* 0 for the kind's default */
    bool never_wait;
} clp_request;

/* What a freed block must wait for: a queue, or events, or with all zero nothing. */
typedef struct clp_after {
    cl_command_queue queue;
    const cl_event *events;
    cl_uint event_count;
    bool by_arena;
    bool surrender; /* a sub-buffer's handle passes to the caller */
} clp_after;

/* These three take the locks that they need, and check every argument. */
cl_int clp_block_alloc(clp_pool *pool, const clp_request *asked, clp_place *place);
cl_int clp_block_free(clp_pool *pool, const clp_place *place, const clp_after *after);
bool clp_block_resize(clp_pool *pool, const clp_place *place, uint64_t size);

/* Needs no lock. Fails unless `size` and `align` make sense; gives `align` its default. */
cl_int clp_request_check(const clp_pool *pool, clp_request *request);

static inline clp_node *clp_block(const clp_pool *pool, clp_node_id id)
{
    return clp_node_of(&pool->ledger.nodes, id);
}

static inline clp_chunk *clp_block_chunk(const clp_node *block)
{
    return block->region;
}

static inline clp_role clp_block_role(const clp_node *block)
{
    return (clp_role)(block->note & CLP_NOTE_ROLE);
}

static inline bool clp_block_is_slot(const clp_node *block)
{
    return block->note & CLP_NOTE_SLOT;
}

static inline void clp_block_set_role(clp_node *block, clp_role role)
{
    block->note = (block->note & ~(uint32_t)CLP_NOTE_ROLE) | role;
}

static inline void clp_block_set_live(clp_node *block, uint64_t size, uint64_t align)
{
    block->note = CLP_ROLE_LIVE |
                  (block->note & (CLP_NOTE_SLOT | CLP_NOTE_ARENA | CLP_NOTE_CRUMB)) |
                  clp_lowest_bit(align) << CLP_NOTE_ALIGN_SHIFT |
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
    const clp_chunk *const chunk = clp_block_chunk(block);
    if (chunk->kind == CLP_KIND_BUFFER)
        return (clp_place){CLP_KIND_BUFFER, block->item, 0};
    return (clp_place){chunk->kind, chunk->memory.buffer, block->offset};
}

/* The bytes that a block takes. Rounding up to its alignment spares the crumb of a hole behind it,
 * which nobody could use and which costs a node. Beyond the default alignment, the gap stays free.
 */
static inline uint64_t clp_footprint(clp_kind kind, uint64_t size, uint64_t align)
{
    return clp_align_up(size,
                        kind == CLP_KIND_BUFFER ? align : clp_min(align, CLP_DEFAULT_ALIGNMENT));
}

/* What to cut from a hole for a plain slice or SVM block. A rest that no such block could use goes
 * with it, rather than cost a node and a merge. That crumb still counts as free, not as padding. */
static inline uint64_t clp_cut_size(const clp_pool *pool, const clp_node *hole, uint64_t footprint,
                                    uint64_t align)
{
    const uint64_t rest = hole->size - clp_hole_gap(hole, align) - footprint;
    return footprint + (rest & -(uint64_t)(rest <= pool->settings.max_crumb));
}

/* The size of a live block, less any crumb. */
static inline uint64_t clp_block_footprint(const clp_node *block)
{
    return block->note & CLP_NOTE_CRUMB
               ? clp_footprint(CLP_KIND_SVM, clp_block_requested(block), clp_block_alignment(block))
               : block->size;
}

/* Counts a block in, or with a `sign` of -1 out. */
static inline void clp_count_block(clp_ledger *ledger, int64_t sign, uint64_t size,
                                   uint64_t footprint)
{
    ledger->requested += (uint64_t)sign * size;
    ledger->padding += (uint64_t)sign * (footprint - size);
    ledger->blocks += (uint64_t)sign;
}

#endif
