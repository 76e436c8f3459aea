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

typedef _Atomic uint64_t clp_slab_word;

typedef struct clp_slab {
    uint64_t reciprocal; /* 2^32 / stride, rounded up */
    uint16_t stride;
    uint16_t slots;
    uint16_t words;
    uint8_t cursor; /* the word at which the last search stopped */
    bool padded;
    /* The `live` words, the `away` words and, if padded, a slack byte a slot. */
    clp_slab_word bits[];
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

bool clp_slab_has_away(clp_slab *slab);

static inline uint64_t clp_slot_bit(uint32_t slot)
{
    return UINT64_C(1) << slot % 64;
}

static inline clp_slab_word *clp_live_word(clp_slab *slab, uint32_t slot)
{
    return &slab->bits[slot / 64];
}

static inline clp_slab_word *clp_away_word(clp_slab *slab, uint32_t slot)
{
    return clp_live_word(slab, slot) + slab->words;
}

/* How much of a padded slab's slot was not asked for. */
static inline uint8_t *clp_slot_slack(clp_slab *slab, uint32_t slot)
{
    return (uint8_t *)slab + sizeof *slab + 2 * sizeof *slab->bits * slab->words + slot;
}

static inline uint64_t clp_bits_get(const clp_slab_word *bits)
{
    return atomic_load_explicit(bits, memory_order_relaxed);
}

static inline void clp_bits_set(clp_slab_word *bits, uint64_t value)
{
    atomic_store_explicit(bits, value, memory_order_relaxed);
}

/* Whether a slot begins at `offset`, which may be any number. One multiplication gives both that
 * and the slot: the quotient is its high half, and the low half is small only if there is no
 * remainder. In the bytes behind the last slot it finds one more, which is never live. */
static inline bool clp_slot_at(uint64_t reciprocal, uint64_t offset, uint32_t *slot)
{
    const uint64_t product = offset * reciprocal;
    *slot = (uint32_t)(product >> 32);
    return offset < CLP_SLAB_BYTES && (uint32_t)product < CLP_SLAB_BYTES;
}

/* Whether the slot was issued and nobody has freed it. */
static inline bool clp_slot_in_use(clp_slab *slab, uint32_t slot)
{
    return clp_bits_get(clp_live_word(slab, slot)) & ~clp_bits_get(clp_away_word(slab, slot)) &
           clp_slot_bit(slot);
}

static inline void clp_slot_mark(clp_slab_word *word, uint32_t slot)
{
    clp_bits_set(word, clp_bits_get(word) | clp_slot_bit(slot));
}

/* ---- A live bit, named by one number: eight times its word's address, plus its position ---- */

typedef uint64_t clp_bit_address;

static inline clp_bit_address clp_live_bit(clp_slab *slab, uint32_t slot)
{
    return (uint64_t)(uintptr_t)slab->bits * 8 + slot;
}

static inline uint32_t clp_slot_of_bit(clp_slab *slab, clp_bit_address bit)
{
    return (uint32_t)(bit - clp_live_bit(slab, 0));
}

static inline clp_slab_word *clp_word_of_bit(clp_bit_address bit)
{
    return (clp_slab_word *)(uintptr_t)(bit / 64 * 8);
}

static inline void clp_bit_set(clp_bit_address bit)
{
    clp_slot_mark(clp_word_of_bit(bit), (uint32_t)bit);
}

/* False if it was clear already. */
static inline bool clp_bit_clear(clp_bit_address bit)
{
    const uint64_t before = clp_bits_get(clp_word_of_bit(bit));
    const uint64_t after = before & ~clp_slot_bit((uint32_t)bit);
    if (CLP_UNLIKELY(after >= before))
        return false;
    clp_bits_set(clp_word_of_bit(bit), after);
    return true;
}

#endif
