/* Small slices and SVM objects, from the slabs of a thread cache.
 *
 * A size class keeps a short stack of free slots. Allocating pops one and sets its bit; freeing
 * finds the slab in the cache's own table, clears the bit and pushes. The stack is refilled only
 * when it is empty, so every clear bit is then a slot to be had, and slots on it need no bit of
 * their own.
 *
 * Every other free comes under the pool's lock and sends the slot away (range/slab.h). If it has to
 * wait, the slot is also *tracked*: it gets a node, and lives as any block does until that is idle.
 */
#ifndef CLP_POOL_SMALL_H
#define CLP_POOL_SMALL_H

#include "pool/block.h"
#include "pool/cache.h"

enum { CLP_STACK_DEPTH = 128 };

typedef struct clp_pool_slab {
    struct clp_pool_slab *next_in_table;
    void *home;
    uint64_t address; /* a multiple of CLP_SLAB_BYTES */
    struct clp_class *size_class;
    clp_link in_class; /* in `partial` or `empty`; a full slab is in neither */

    /* Under the pool's lock. */
    struct clp_pool_slab *next_in_inbox;
    uint64_t *tracked; /* a bit a slot; NULL until one is */
    clp_node_id block;
    bool in_inbox;

    uint16_t taken; /* slots that are live, away or on the stack */
    clp_slab slots; /* last, because its words follow */
} clp_pool_slab;

typedef struct clp_free_slot {
    clp_pool_slab *slab;
    uint32_t slot, offset;
} clp_free_slot;

typedef struct clp_class {
    uint32_t count;  /* on the stack */
    uint64_t served; /* allocations, ever */
    uint64_t loaded; /* slots put on the stack by refills, less those flushed from it */
    uint32_t stride, index;
    clp_kind kind;
    clp_link partial, empty;
    clp_cache *cache;
    struct clp_class *next;
    clp_free_slot stack[CLP_STACK_DEPTH];
} clp_class;

/* ---- The fast paths, which take no lock and fail only for want of one ----------------------- */

static inline bool clp_is_small(uint64_t size, uint64_t align)
{
    return ((size - 1) | (align - 1)) < CLP_SLAB_MAX_STRIDE && (align & (align - 1)) == 0;
}

static inline uint32_t clp_class_index(uint32_t size, uint32_t stride)
{
    return 2 * stride - (size != stride);
}

static inline clp_pool_slab **clp_slab_bucket(const clp_cache *cache, const void *home,
                                              uint64_t address)
{
    return &cache
                ->table[((uintptr_t)home / 16 * 31 + address / CLP_SLAB_BYTES) & cache->table_mask];
}

static inline clp_pool_slab *clp_slab_find(const clp_cache *cache, const void *home,
                                           uint64_t address)
{
    const uint64_t start = clp_align_down(address, CLP_SLAB_BYTES);
    clp_pool_slab *slab = *clp_slab_bucket(cache, home, address);
    while (slab && CLP_UNLIKELY(slab->address != start || slab->home != home))
        slab = slab->next_in_table;
    return slab;
}

/* Whether a slot that is in use, and not tracked, begins at `address`, which lies in the slab. */
static inline bool clp_slot_locate(clp_pool_slab *slab, uint64_t address, uint32_t *slot)
{
    const uint32_t offset = address % CLP_SLAB_BYTES;
    *slot = clp_slab_slot_at(&slab->slots, offset);
    return *slot * slab->slots.stride == offset && clp_slot_in_use(&slab->slots, *slot);
}

static inline void clp_class_pop(clp_cache *cache, clp_class *size_class, uint32_t slack,
                                 clp_place *place)
{
    const clp_free_slot top = size_class->stack[--size_class->count];
    place->home = top.slab->home;
    place->address = top.slab->address + top.offset;
    size_class->served++;
    cache->padding += slack;
    clp_slot_issue(&top.slab->slots, top.slot, slack);
}

static inline void clp_class_push(clp_cache *cache, clp_pool_slab *slab, uint32_t slot,
                                  uint64_t address)
{
    clp_class *const size_class = slab->size_class;
    size_class->stack[size_class->count++] = (clp_free_slot){slab, slot, address % CLP_SLAB_BYTES};
    cache->padding -= clp_slot_get_slack(&slab->slots, slot);
    clp_slot_free(&slab->slots, slot);
}

static inline bool clp_small_try_alloc(const clp_pool *pool, clp_kind kind, uint64_t size,
                                       uint64_t align, clp_place *place)
{
    align = align ? align : CLP_DEFAULT_ALIGNMENT;
    clp_cache *const cache = clp_is_small(size, align) ? clp_cache_enter(pool) : NULL;
    if (!cache)
        return false;
    const uint32_t stride = (uint32_t)clp_align_up(size, align);
    clp_class *const size_class =
        cache->classes[kind == CLP_KIND_SVM][clp_class_index((uint32_t)size, stride)];
    const bool done = CLP_LIKELY(size_class && size_class->count);
    if (done)
        clp_class_pop(cache, size_class, stride - (uint32_t)size, place);
    clp_cache_leave(cache);
    return done;
}

static inline bool clp_small_try_free(const clp_pool *pool, const void *home, uint64_t address)
{
    clp_cache *const cache = clp_cache_enter(pool);
    if (!cache)
        return false;
    clp_pool_slab *const slab = clp_slab_find(cache, home, address);
    uint32_t slot = 0;
    const bool done = CLP_LIKELY(slab && clp_slot_locate(slab, address, &slot) &&
                                 slab->size_class->count < CLP_STACK_DEPTH);
    if (done)
        clp_class_push(cache, slab, slot, address);
    clp_cache_leave(cache);
    return done;
}

/* The same again, for when this is not the last used pool, or the stack is empty or full. */
bool clp_small_retry_alloc(const clp_pool *pool, const clp_request *request, clp_place *place);
bool clp_small_retry_free(clp_pool *pool, const clp_place *place);

/* ---- Under the pool's lock ------------------------------------------------------------------ */

struct clp_need;

/* This thread's class for a request. It is NULL, which is no failure, if the pool can afford no
 * more. */
cl_int clp_class_open(clp_pool *pool, const clp_request *request, clp_class **size_class);

/* Returns CLP_NO_ROOM if it takes a new slab and `need`, which describes one, cannot be met. */
cl_int clp_class_alloc(clp_pool *pool, clp_class *size_class, const struct clp_need *need,
                       uint64_t size, clp_place *place);

static inline uint64_t clp_slot_requested(clp_pool_slab *slab, uint32_t slot)
{
    return slab->slots.stride - clp_slot_get_slack(&slab->slots, slot);
}

/* All slots of a stride have this alignment, so it is at least what any of them was asked to have.
 */
static inline uint64_t clp_slot_alignment(const clp_pool_slab *slab)
{
    return UINT64_C(1) << clp_lowest_bit(slab->slots.stride);
}

static inline size_t clp_tracked_bytes(const clp_pool_slab *slab)
{
    return clp_slab_word_count(slab->slots.slots) * sizeof *slab->tracked;
}

/* These three are in slot.c. */

/* Frees an idle slot, whoever owns its slab. */
void clp_slot_free_locked(clp_pool *pool, clp_pool_slab *slab, uint32_t slot);

/* Gives a live slot a node, which is live and in the index. None if the host has no memory. */
clp_node_id clp_slot_track(clp_pool *pool, clp_pool_slab *slab, uint32_t slot);

/* Ends a tracked slot that has been freed and is idle. */
void clp_slot_untrack(clp_pool *pool, clp_node_id id);

/* These need the right to touch the cache, as cache.h has it. */
bool clp_small_init(clp_pool *pool, clp_cache *cache);
void clp_small_absorb(clp_pool *pool, clp_cache *cache);
void clp_small_drain(clp_pool *pool, clp_cache *cache);
void clp_small_destroy(clp_pool *pool, clp_cache *cache);

/* Adds the cache's share of `requested`, `padding`, `blocks` and `allocations`. */
void clp_small_count(const clp_cache *cache, clp_stats *stats);

#endif
