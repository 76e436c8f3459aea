#include "range/slab.h"

#include <assert.h>

/* Where the slots leave a remainder, an offset in it maps to one slot more, which is never live. */
static size_t word_bytes(uint32_t stride)
{
    return clp_slab_word_count((CLP_SLAB_BYTES + stride - 1) / stride) * sizeof(clp_slab_word);
}

size_t clp_slab_extra_bytes(uint32_t stride, bool padded)
{
    return word_bytes(stride) + (padded ? CLP_SLAB_BYTES / stride : 1);
}

void clp_slab_init(clp_slab *slab, uint32_t stride, bool padded)
{
    assert(stride >= 1 && stride <= CLP_SLAB_MAX_STRIDE);
    slab->reciprocal = ((UINT32_C(1) << 31) + stride - 1) / stride;
    slab->stride = (uint16_t)stride;
    slab->slots = (uint16_t)(CLP_SLAB_BYTES / stride);
    slab->slack_mask = padded ? UINT16_MAX : 0;
    slab->slack_at = (uint16_t)word_bytes(stride);
}

uint32_t clp_slab_find_free(clp_slab *slab, uint16_t *slots, uint32_t most)
{
    const uint32_t words = clp_slab_word_count(slab->slots);
    uint32_t count = 0, word = slab->cursor;
    for (uint32_t seen = 0; seen < words && count < most; seen++) {
        slab->cursor = (uint16_t)word;
        uint64_t bits = ~clp_bits_get(&clp_slot_word(slab, word * 64)->live);
        for (; bits && count < most; bits &= bits - 1) {
            const uint32_t slot = word * 64 + clp_lowest_bit(bits);
            if (slot >= slab->slots)
                break;
            slots[count++] = (uint16_t)slot;
        }
        word = word + 1 < words ? word + 1 : 0;
    }
    return count;
}

uint32_t clp_slab_absorb(clp_slab *slab, const uint64_t *keep)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < clp_slab_word_count(slab->slots); i++) {
        clp_slab_word *const word = clp_slot_word(slab, i * 64);
        const uint64_t away = clp_bits_get(&word->away);
        const uint64_t ready = keep ? away & ~keep[i] : away;
        if (!ready)
            continue;
        clp_bits_set(&word->live, clp_bits_get(&word->live) & ~ready);
        clp_bits_set(&word->away, away & ~ready);
        count += (uint32_t)__builtin_popcountll(ready);
    }
    return count;
}
