#include "range/slab.h"

#include <assert.h>

static uint32_t word_count(uint32_t stride)
{
    return ((CLP_SLAB_BYTES + stride - 1) / stride + 63) / 64;
}

size_t clp_slab_extra_bytes(uint32_t stride, bool padded)
{
    return 2 * sizeof(clp_slab_word) * word_count(stride) + (padded ? CLP_SLAB_BYTES / stride : 0);
}

void clp_slab_init(clp_slab *slab, uint32_t stride, bool padded)
{
    assert(stride >= 1 && stride <= CLP_SLAB_MAX_STRIDE);
    slab->reciprocal = ((UINT64_C(1) << 32) + stride - 1) / stride;
    slab->stride = (uint16_t)stride;
    slab->slots = (uint16_t)(CLP_SLAB_BYTES / stride);
    slab->words = (uint16_t)word_count(stride);
    slab->padded = padded;
}

uint32_t clp_slab_find_free(clp_slab *slab, uint16_t *slots, uint32_t most)
{
    uint32_t count = 0, word = slab->cursor;
    for (uint32_t seen = 0; seen < slab->words && count < most; seen++) {
        slab->cursor = (uint8_t)word;
        uint64_t bits = ~clp_bits_get(clp_live_word(slab, word * 64));
        for (; bits && count < most; bits &= bits - 1) {
            const uint32_t slot = word * 64 + clp_lowest_bit(bits);
            if (slot >= slab->slots)
                break;
            slots[count++] = (uint16_t)slot;
        }
        word = word + 1 < slab->words ? word + 1 : 0;
    }
    return count;
}

uint32_t clp_slab_absorb(clp_slab *slab, const uint64_t *keep)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < slab->words; i++) {
        clp_slab_word *const live = clp_live_word(slab, i * 64), *const away =
                                                                     clp_away_word(slab, i * 64);
        const uint64_t ready = clp_bits_get(away) & ~(keep ? keep[i] : 0);
        clp_bits_set(live, clp_bits_get(live) & ~ready);
        clp_bits_set(away, clp_bits_get(away) & ~ready);
        count += (uint32_t)__builtin_popcountll(ready);
    }
    return count;
}

bool clp_slab_has_away(clp_slab *slab)
{
    uint64_t any = 0;
    for (uint32_t i = 0; i < slab->words; i++)
        any |= clp_bits_get(clp_away_word(slab, i * 64));
    return any != 0;
}
