/* Slots: small slices and SVM objects, from the slabs of a thread cache.
 *
 * A thread allocates from its own size classes (class.h), and frees to them what it finds in its
 * own directory of slabs, with no lock.
 *
 * Every other free comes under the brief lock and sends the slot away (range/slab.h). If it has to
 * wait, the slot is also *tracked*: it gets a node, and lives as any block does until that is idle.
 */
#ifndef CLP_POOL_THREAD_SLOT_H
#define CLP_POOL_THREAD_SLOT_H

#include "pool/thread/cache.h"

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

/* Whether a slot that is in use, and not tracked, begins at `address`, which lies in the slab. */
static inline bool clp_slot_locate(clp_pool_slab *slab, uint64_t address, uint32_t *slot)
{
    return clp_slot_at(clp_slots(slab)->reciprocal, address % CLP_SLAB_BYTES, slot) &&
           clp_slot_in_use(clp_slots(slab), *slot);
}

/* `slack` is 0 exactly if the class is not padded. */
CLP_INLINE bool clp_slot_pop(clp_slabs *slabs, clp_kind kind, clp_free_slot **top, uint64_t slack,
                             clp_place *place)
{
    clp_free_slot slot;
    if (CLP_UNLIKELY(!clp_stack_pop(top, &slot)))
        return false;
    slabs->served++;
    place->home = kind == CLP_KIND_SLICE ? slot.home : NULL;
    place->address = slot.address;
    if (slack) {
        clp_slab *const slots =
            clp_slots(clp_directory_find(&slabs->directory, kind, place->home, slot.address));
        *clp_slot_slack(slots, clp_slot_of_bit(slots, slot.live)) = (uint8_t)slack;
        slabs->padding += slack;
    }
    return true;
}

/* Frees the slot at `address` if one is live there and the stack has room. It is not away. */
CLP_INLINE bool clp_slot_push(clp_slabs *slabs, clp_kind kind, clp_pool_slab *slab,
                              uint64_t address)
{
    clp_slab *const slots = clp_slots(slab);
    uint32_t slot = 0;
    if (CLP_UNLIKELY(
            !clp_slot_at(slots->reciprocal, address % CLP_SLAB_BYTES, &slot) ||
            !clp_stack_push(slab->top, kind,
                            (clp_free_slot){address, clp_live_bit(slots, slot), slab->home})))
        return false;
    if (slots->padded)
        slabs->padding -= *clp_slot_slack(slots, slot);
    return true;
}

/* The public calls try this first for objects that fill their slot, and then, out of line, for
 * `padded` ones. With that fixed at compile time, the first fits in the scratch registers. */
CLP_INLINE bool clp_slot_try_alloc(const clp_pool *pool, clp_kind kind, uint64_t size,
                                   uint64_t align, bool padded, clp_place *place)
{
    if (padded && !align)
        align = CLP_DEFAULT_ALIGNMENT;
    const uint64_t last = padded ? clp_last_byte(size, align) : size - 1, slack = last - (size - 1);
    if (CLP_UNLIKELY((padded ? align : align | size) & (align - 1) || last >= CLP_SLAB_MAX_STRIDE))
        return false;
    clp_cache *const cache = clp_cache_enter(pool);
    if (CLP_UNLIKELY(!cache))
        return false;
    const bool done = clp_slot_pop(&cache->slabs, kind,
                                   clp_slabs_top(&cache->slabs, kind, last, slack), slack, place);
    clp_cache_leave(cache);
    return done;
}

typedef enum clp_slot_outcome {
    CLP_SLOT_FREED,
    CLP_SLOT_NOT_OWN, /* this thread has no slab there */
    CLP_SLOT_UNARMED, /* it could not look */
    CLP_SLOT_RETRY,   /* the slab is its own, but the general path must do it */
} clp_slot_outcome;

CLP_INLINE clp_slot_outcome clp_slot_try_free(const clp_pool *pool, clp_kind kind, const void *home,
                                              uint64_t address)
{
    clp_cache *const cache = clp_cache_enter(pool);
    if (CLP_UNLIKELY(!cache))
        return CLP_SLOT_UNARMED;
    clp_pool_slab *const slab = clp_directory_find(&cache->slabs.directory, kind, home, address);
    clp_slot_outcome outcome = slab ? CLP_SLOT_RETRY : CLP_SLOT_NOT_OWN;
    if (slab && CLP_LIKELY(!(clp_bits_get(&slab->tag) & CLP_TAG_HAS_AWAY)) &&
        clp_slot_push(&cache->slabs, kind, slab, address))
        outcome = CLP_SLOT_FREED;
    clp_cache_leave(cache);
    return outcome;
}

/* The same, for SVM whose slab has a shortcut. */
CLP_INLINE bool clp_slot_try_shortcut(const clp_pool *pool, uint64_t address)
{
    clp_cache *const cache = clp_cache_enter(pool);
    if (CLP_UNLIKELY(!cache))
        return false;
    const clp_shortcut *const slab = clp_directory_shortcut(&cache->slabs.directory, address);
    uint32_t slot = 0;
    const bool done =
        CLP_LIKELY(clp_slot_at(slab->reciprocal, address - clp_bits_get(&slab->address), &slot)) &&
        clp_stack_push(slab->top, CLP_KIND_SVM, (clp_free_slot){address, slab->live + slot, NULL});
    clp_cache_leave(cache);
    return done;
}

/* Both again, out of line: for when this is not the last used pool, the stack is empty or full, or
 * the slab has slots that are away. `place` has its kind, and the size is small. */
bool clp_slot_retry_alloc(const clp_caches *caches, uint64_t size, uint64_t align,
                          clp_place *place);
bool clp_slot_retry_free(clp_caches *caches, const clp_place *place);

/* ---- Under the brief lock ------------------------------------------------------------------- */

/* This thread's class for a request. It is NULL, which is no failure, if the pool can afford no
 * more. */
cl_int clp_slot_find_class(clp_caches *caches, clp_kind kind, uint64_t size, uint64_t align,
                           clp_class **result);

/* Returns CLP_NO_ROOM if it takes a new slab and `need`, which describes one, cannot be met. */
cl_int clp_slot_alloc(clp_caches *caches, clp_class *size_class, const clp_need *need,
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

/* Frees an idle slot, whoever owns its slab. */
void clp_slot_free(clp_caches *caches, clp_pool_slab *slab, uint32_t slot);

/* Gives a live slot a node, which is live and in the index. None if the host has no memory. */
clp_node_id clp_slot_track(clp_store *store, clp_pool_slab *slab, uint32_t slot);

/* Ends a tracked slot that has been freed and is idle. */
void clp_slot_untrack(clp_store *store, clp_node_id id);

#endif
