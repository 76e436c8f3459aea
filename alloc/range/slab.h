/* A slab: CLP_SLAB_BYTES of offsets cut into equal slots, at a cost of two bits a slot.
 *
 * A slab has one owner, who alone writes `live` and the plain members. Others hand a slot back by
 * setting its `away` bit, under a lock that the owner also holds when it absorbs those bits. Each
 * side only reads the other's words, so relaxed loads and stores are enough. */
#ifndef CLP_RANGE_SLAB_H
#define CLP_RANGE_SLAB_H

#include "base/arith.h"

#include <stdatomic.h>
#include <stddef.h>

enum { CLP_SLAB_BYTES = 16384, CLP_SLAB_MAX_STRIDE = 256 };

typedef struct clp_slab_word {
    _Atomic uint64_t live;
    _Atomic uint64_t away;
} clp_slab_word;

/* Its words follow it in memory, and then its slack bytes: see clp_slab_extra_bytes. */
typedef struct clp_slab {
    _Alignas(clp_slab_word) uint32_t reciprocal; /* 2^31 / stride, rounded up */
    uint16_t stride;
    uint16_t slots;
    uint16_t slack_mask; /* 0 if every object fills its slot: all then share one zero byte */
    uint16_t slack_at;   /* where the slack bytes begin, from the first word */
    uint16_t cursor;     /* the word at which the last search stopped */
} clp_slab;

/* A `padded` slab remembers how much of each slot was not asked for, in a byte a slot. */
size_t clp_slab_extra_bytes(uint32_t stride, bool padded);

/* `slab` and its extra bytes are zero. */
void clp_slab_init(clp_slab *slab, uint32_t stride, bool padded);

/* Lists up to `most` slots that are not live, and returns how many. It marks nothing. */
uint32_t clp_slab_find_free(clp_slab *slab, uint16_t *slots, uint32_t most);

/* Frees the slots that are away, but not those set in `keep`, which may be NULL. Returns how many.
 */
uint32_t clp_slab_absorb(clp_slab *slab, const uint64_t *keep);

static inline uint32_t clp_slab_word_count(uint32_t slots)
{
    return (slots + 63) / 64;
}

static inline uint64_t clp_slot_bit(uint32_t slot)
{
    return UINT64_C(1) << slot % 64;
}

static inline clp_slab_word *clp_slot_word(clp_slab *slab, uint32_t slot)
{
    return (clp_slab_word *)(slab + 1) + slot / 64;
}

static inline _Atomic uint8_t *clp_slot_slack(clp_slab *slab, uint32_t slot)
{
    return (_Atomic uint8_t *)(slab + 1) + slab->slack_at + (slot & slab->slack_mask);
}

static inline uint64_t clp_bits_get(const _Atomic uint64_t *bits)
{
    return atomic_load_explicit(bits, memory_order_relaxed);
}

static inline void clp_bits_set(_Atomic uint64_t *bits, uint64_t value)
{
    atomic_store_explicit(bits, value, memory_order_relaxed);
}

/* The slot that `offset` lies in, without a division. Past the last slot, it is `slots`. */
static inline uint32_t clp_slab_slot_at(const clp_slab *slab, uint32_t offset)
{
    return (uint32_t)((uint64_t)offset * slab->reciprocal >> 31);
}

/* Whether the slot was issued and nobody has freed it. `slot` may be `slots`. */
static inline bool clp_slot_in_use(clp_slab *slab, uint32_t slot)
{
    const clp_slab_word *const word = clp_slot_word(slab, slot);
    return (clp_bits_get(&word->live) & ~clp_bits_get(&word->away)) >> slot % 64 & 1;
}

static inline uint32_t clp_slot_get_slack(clp_slab *slab, uint32_t slot)
{
    return atomic_load_explicit(clp_slot_slack(slab, slot), memory_order_relaxed);
}

/* The owner's. */
static inline void clp_slot_issue(clp_slab *slab, uint32_t slot, uint32_t slack)
{
    _Atomic uint64_t *const live = &clp_slot_word(slab, slot)->live;
    atomic_store_explicit(clp_slot_slack(slab, slot), (uint8_t)slack, memory_order_relaxed);
    clp_bits_set(live, clp_bits_get(live) | clp_slot_bit(slot));
}

static inline void clp_slot_free(clp_slab *slab, uint32_t slot)
{
    _Atomic uint64_t *const live = &clp_slot_word(slab, slot)->live;
    clp_bits_set(live, clp_bits_get(live) & ~clp_slot_bit(slot));
}

/* Anyone's, under the lock. */
static inline void clp_slot_send_away(clp_slab *slab, uint32_t slot)
{
    _Atomic uint64_t *const away = &clp_slot_word(slab, slot)->away;
    clp_bits_set(away, clp_bits_get(away) | clp_slot_bit(slot));
}

#endif
