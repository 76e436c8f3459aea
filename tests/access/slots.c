#include "slots.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 64, UNTOUCHED = 0xA5 };

static size_t start_of(const trial *t, size_t offset)
{
    return MARGIN + offset * (t->align ? t->align : 1) % 64;
}

static float half_value(unsigned bits)
{
    const float magnitude = ldexpf((float)(0x400 | (bits & 0x3FF)), (int)(bits >> 10 & 31) - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

/* Fills one value at `bytes`, and puts what a variable would hold at `value`. */
static void fill_value(const trial *t, unsigned char *bytes, unsigned char *value, uint64_t *state)
{
    const bool is_half = strstr(t->type, "half");
    const bool is_real = is_half || strstr(t->type, "float") || strstr(t->type, "double");
    for (size_t k = 0; k < t->lanes; k++) {
        unsigned char lane[8] = {0};
        for (size_t b = 0; b < t->lane; b++)
            lane[b] = (unsigned char)clp_random(state);
        if (is_real && t->lane > 1) /* neither a NaN nor a subnormal */
            lane[t->lane - 1] = (lane[t->lane - 1] & ~0x20) | 0x04;
        for (size_t b = 0; b < t->lane; b++)
            bytes[k * t->lane + b] = lane[t->big_endian ? t->lane - 1 - b : b];
        if (is_half)
            memcpy(value + 4 * k, &(float){half_value(lane[0] | lane[1] << 8)}, 4);
        else
            memcpy(value + k * t->lane, lane, t->lane);
    }
}

slots slots_prepare(const trial *trials, size_t count)
{
    const size_t size = count * OFFSETS * SLOT;
    const slots all = {size, aligned_alloc(SLOT, size), aligned_alloc(SLOT, size),
                       aligned_alloc(SLOT, size), aligned_alloc(SLOT, size)};
    memset(all.memory, UNTOUCHED, size);
    memset(all.values, 0x3C, size);
    memset(all.loaded, 0, size);
    memset(all.stored, UNTOUCHED, size);
    uint64_t state = 1;
    for (size_t n = 0; n < count * OFFSETS; n++) {
        const trial *const t = &trials[n / OFFSETS];
        fill_value(t, all.memory + n * SLOT + start_of(t, n % OFFSETS), all.values + n * SLOT,
                   &state);
    }
    return all;
}

void slots_verify(slots *all, const trial *trials, size_t count, const char *how)
{
    for (size_t n = 0; n < count * OFFSETS; n++) {
        const trial *const t = &trials[n / OFFSETS];
        const size_t bytes = t->lanes * (strstr(t->type, "half") ? 4 : t->lane);
        const bool loads = memcmp(all->loaded + n * SLOT, all->values + n * SLOT, bytes) == 0;
        const bool stores = memcmp(all->stored + n * SLOT, all->memory + n * SLOT, SLOT) == 0;
        cr_assert(loads && stores, "%s: wrong %s of %s at byte %zu, promising %zu", how,
                  loads ? "store" : "load", t->type, start_of(t, n % OFFSETS), t->align);
    }
    free(all->memory);
    free(all->values);
    free(all->loaded);
    free(all->stored);
}
