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

/* The low bits of a slab's tag. */
enum { CLP_TAG_SLICES = 1, CLP_TAG_PADDED = 2, CLP_TAG_HAS_AWAY = 4 };

typedef struct clp_pool_slab {
    /* Its address and those bits, so that one comparison tells the fast path all it needs. */
    _Atomic uint64_t tag;
    uint64_t address; /* a multiple of CLP_SLAB_BYTES */
    void *home;
    struct clp_pool_slab *next_in_table;
    clp_link in_class; /* in `partial` or `empty`; a full slab is in neither */

    /* Under the pool's lock. */
    struct clp_pool_slab *next_in_inbox;
    uint64_t *tracked; /* a bit a slot; NULL until one is */
    clp_node_id block;
    bool in_inbox;

    uint16_t taken; /* slots that are live, away or on the stack */
    struct clp_class *size_class;
} clp_pool_slab;

/* Its slots follow it in memory. */
CLP_INLINE clp_slab *clp_slots(clp_pool_slab *slab)
{
    return (clp_slab *)(void *)(slab + 1);
}

typedef struct clp_free_slot {
    clp_pool_slab *slab;
    uint32_t slot, offset;
} clp_free_slot;

typedef struct clp_class {
    clp_free_slot *top, *end; /* the last entry, and the end of `stack` */
    uint64_t served;          /* allocations, ever */
    uint64_t loaded;          /* slots put on the stack by refills, less those flushed from it */
    uint32_t stride, index;
    clp_kind kind;
    clp_link partial, empty;
    clp_cache *cache;
    struct clp_class *next;
    clp_free_slot stack[1 + CLP_STACK_DEPTH]; /* the first is zero, and marks the bottom */
} clp_class;

/* ---- The fast paths, which take no lock and fail only for want of one ----------------------- */

/* The stride less one, if `align` is a power of two. It is huge if either is 0. */
CLP_INLINE uint64_t clp_last_byte(uint64_t size, uint64_t align)
{
    return (size - 1) | (align - 1);
}

CLP_INLINE bool clp_is_small(uint64_t size, uint64_t align)
{
    return clp_last_byte(size, align) < CLP_SLAB_MAX_STRIDE && (align & (align - 1)) == 0;
}

CLP_INLINE uint64_t clp_class_index(uint64_t last_byte, bool padded)
{
    return last_byte + (padded ? CLP_SLAB_MAX_STRIDE : 0);
}

CLP_INLINE uint64_t clp_slab_tag(clp_kind kind, uint64_t address, bool padded)
{
    return clp_align_down(address, CLP_SLAB_BYTES) | (kind == CLP_KIND_SLICE ? CLP_TAG_SLICES : 0) |
           (padded ? CLP_TAG_PADDED : 0);
}

CLP_INLINE clp_pool_slab **clp_slab_bucket(const clp_cache *cache, const void *home,
                                           uint64_t address)
{
    const uint64_t scatter = (uintptr_t)home * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return &cache->table[(scatter + address / CLP_SLAB_BYTES) & cache->table_mask];
}

/* Whether a slot that is in use, and not tracked, begins at `address`, which lies in the slab. */
static inline bool clp_slot_locate(clp_pool_slab *slab, uint64_t address, uint32_t *slot)
{
    return clp_slab_slot_at(clp_slots(slab), address % CLP_SLAB_BYTES, slot) &&
           clp_slot_in_use(clp_slots(slab), *slot);
}

/* `slack` is 0 exactly if the class is not padded. */
CLP_INLINE bool clp_class_pop(clp_cache *cache, clp_class *size_class, uint64_t slack,
                              clp_place *place)
{
    if (CLP_UNLIKELY(!size_class || !size_class->top->slab))
        return false;
    const clp_free_slot top = *size_class->top--;
    size_class->served++;
    place->home = top.slab->home;
    place->address = top.slab->address + top.offset;
    clp_slot_mark(clp_live_word(clp_slots(top.slab), top.slot), top.slot);
    if (slack) {
        cache->padding += slack;
        *clp_slot_slack(clp_slots(top.slab), top.slot) = (uint8_t)slack;
    }
    return true;
}

/* Frees the slot at `offset` if one is live there and the stack has room. It is not away. */
CLP_INLINE bool clp_class_push(clp_cache *cache, clp_pool_slab *slab, uint32_t offset, bool padded)
{
    clp_class *const size_class = slab->size_class;
    clp_free_slot *const top = size_class->top + 1;
    uint32_t slot = 0;
    if (CLP_UNLIKELY(top == size_class->end || !clp_slab_slot_at(clp_slots(slab), offset, &slot)))
        return false;
    *top = (clp_free_slot){slab, slot, offset};
    clp_slab_word *const word = clp_live_word(clp_slots(slab), slot);
    const uint64_t live = clp_bits_get(word), cleared = live & ~clp_slot_bit(slot);
    if (CLP_UNLIKELY(cleared >= live))
        return false;
    clp_bits_set(word, cleared);
    size_class->top = top;
    if (padded)
        cache->padding -= *clp_slot_slack(clp_slots(slab), slot);
    return true;
}

/* The public calls try each of these first for objects that fill their slot, and then, out of line,
 * for `padded` ones. With that fixed at compile time, the first fits in the scratch registers. */

CLP_INLINE bool clp_small_try_alloc(const clp_pool *pool, clp_kind kind, uint64_t size,
                                    uint64_t align, bool padded, clp_place *place)
{
    if (padded && !align)
        align = CLP_DEFAULT_ALIGNMENT;
    const uint64_t last = clp_last_byte(size, align), slack = padded ? last - (size - 1) : 0;
    if (CLP_UNLIKELY(!clp_is_small(size, align) || last != size - 1 + slack))
        return false;
    clp_cache *const cache = clp_cache_enter(pool);
    if (CLP_UNLIKELY(!cache))
        return false;
    const bool done = clp_class_pop(
        cache, cache->classes[kind == CLP_KIND_SVM][clp_class_index(last, slack)], slack, place);
    clp_cache_leave(cache);
    return done;
}

CLP_INLINE bool clp_small_try_free(const clp_pool *pool, clp_kind kind, const void *home,
                                   uint64_t address, bool padded)
{
    clp_cache *const cache = clp_cache_enter(pool);
    if (CLP_UNLIKELY(!cache))
        return false;
    const uint64_t tag = clp_slab_tag(kind, address, padded);
    clp_pool_slab *slab = *clp_slab_bucket(cache, home, address);
    while (CLP_LIKELY(slab) && CLP_UNLIKELY(clp_bits_get(&slab->tag) != tag ||
                                            (kind == CLP_KIND_SLICE && slab->home != home)))
        slab = slab->next_in_table;
    const bool done =
        CLP_LIKELY(slab) && clp_class_push(cache, slab, address % CLP_SLAB_BYTES, padded);
    clp_cache_leave(cache);
    return done;
}

/* False if this thread certainly has no slab there, so that freeing takes the lock in any case. */
CLP_INLINE bool clp_small_may_own(clp_pool *pool, const void *home, uint64_t address)
{
    clp_cache *const cache = clp_cache_enter(pool);
    if (!cache)
        return !pool || atomic_load_explicit(&pool->has_caches, memory_order_relaxed);
    const bool may = *clp_slab_bucket(cache, home, address);
    clp_cache_leave(cache);
    return may;
}

/* The same again: for when this is not the last used pool, the stack is empty or full, or the slab
 * has slots that are away. */
bool clp_small_retry_alloc(const clp_pool *pool, const clp_request *request, clp_place *place);
bool clp_small_retry_free(clp_pool *pool, const clp_place *place);

/* ---- Under the pool's lock ------------------------------------------------------------------ */

struct clp_need;

/* This thread's class for a request. It is NULL, which is no failure, if the pool can afford no
 * more. */
cl_int clp_class_open(clp_pool *pool, const clp_request *request, clp_class **result);

/* Returns CLP_NO_ROOM if it takes a new slab and `need`, which describes one, cannot be met. */
cl_int clp_class_alloc(clp_pool *pool, clp_class *size_class, const struct clp_need *need,
                       uint64_t size, clp_place *place);

static inline uint64_t clp_slot_requested(clp_pool_slab *slab, uint32_t slot)
{
    const uint64_t slack = clp_slots(slab)->padded ? *clp_slot_slack(clp_slots(slab), slot) : 0;
    return clp_slots(slab)->stride - slack;
}

/* All slots of a stride have this alignment, so it is at least what any of them was asked to have.
 */
static inline uint64_t clp_slot_alignment(clp_pool_slab *slab)
{
    return UINT64_C(1) << clp_lowest_bit(clp_slots(slab)->stride);
}

static inline size_t clp_tracked_bytes(clp_pool_slab *slab)
{
    return clp_slots(slab)->words * sizeof *slab->tracked;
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
