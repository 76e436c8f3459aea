/* The arrays for data/chain.h: the first holds records, and the other five are to be filled. */
#ifndef TESTS_ACCESS_CHAIN_H
#define TESTS_ACCESS_CHAIN_H

#include "base/random.h"
#include "layout/checks.h"

#include <stdlib.h>

/* Into a second tile. 131 * 65 and 131 * 70 bytes are no whole words. */
enum { CHAIN_RECORDS = 131, CHAIN_LINKS = 6 };

typedef struct chain {
    clp_layout *layouts[CHAIN_LINKS];
    unsigned char *bytes[CHAIN_LINKS];
    size_t sizes[CHAIN_LINKS];
} chain;

static inline chain chain_prepare(void)
{
    chain c;
    for (size_t k = 0; k < CHAIN_LINKS; k++) {
        c.layouts[k] = new_layout("R", (clp_layout_kind)(k % 5), TABLE(mixed));
        c.sizes[k] = clp_layout_bytes(c.layouts[k], CHAIN_RECORDS);
        c.bytes[k] = calloc(c.sizes[k], 1);
    }
    uint64_t state = 7;
    for (size_t b = 0; b < c.sizes[0]; b++) /* as reals, never NaN or subnormal */
        c.bytes[0][b] = (unsigned char)((clp_random(&state) & ~0x20U) | 0x04);
    return c;
}

static inline void chain_verify(chain *c, const char *how)
{
    for (size_t k = 1; k < CHAIN_LINKS; k++) {
        unsigned char *const expected = calloc(c->sizes[k], 1);
        cr_assert_eq(
            clp_layout_convert(c->layouts[k], expected, c->layouts[0], c->bytes[0], CHAIN_RECORDS),
            0);
        for (size_t b = 0; b < c->sizes[k]; b++) {
            if (c->bytes[k][b] != expected[b])
                cr_assert_fail("%s: byte %zu of link %zu is wrong", how, b, k);
        }
        free(expected);
    }
    for (size_t k = 0; k < CHAIN_LINKS; k++) {
        clp_layout_destroy(c->layouts[k]);
        free(c->bytes[k]);
    }
}

#endif
