/* What is known of a number or an address: its lowest `bits` bits. */
#ifndef CLP_CLI_CHECK_RESIDUE_H
#define CLP_CLI_CHECK_RESIDUE_H

#include "base/arith.h"

enum { RESIDUE_BITS = 16 }; /* more than any alignment needs */

/* Zeroed, it is the value of code that has not been reached. */
typedef struct residue {
    bool reached;
    uint32_t bits, low;
} residue;

static inline residue residue_of(uint64_t value, uint64_t bits)
{
    bits = clp_min(bits, RESIDUE_BITS);
    return (residue){true, (uint32_t)bits, (uint32_t)(value & ((UINT64_C(1) << bits) - 1))};
}

#define RESIDUE_UNKNOWN residue_of(0, 0)

static inline residue residue_multiple(uint64_t of)
{
    return residue_of(0, clp_lowest_bit(of | 1U << RESIDUE_BITS));
}

/* How many of the lowest bits are known to be zero. */
static inline uint32_t residue_zeros(residue r)
{
    return clp_lowest_bit(r.low | 1U << r.bits);
}

static inline bool residue_keeps(residue r, uint64_t align)
{
    return !r.reached || residue_zeros(r) >= residue_multiple(align).bits;
}

/* What holds of both. */
static inline residue residue_join(residue a, residue b)
{
    if (!a.reached || !b.reached)
        return a.reached ? a : b;
    return residue_of(a.low, clp_lowest_bit((a.low ^ b.low) | 1U << a.bits | 1U << b.bits));
}

/* Returns whether that made `*r` less certain. */
static inline bool residue_widen(residue *r, residue with)
{
    const residue old = *r;
    *r = residue_join(old, with);
    return r->reached != old.reached || r->bits != old.bits;
}

/* `op` is one of + - * & | ^. */
static inline residue residue_apply(char op, residue a, residue b)
{
    if (!a.reached || !b.reached)
        return (residue){0};
    const uint64_t both = clp_min(a.bits, b.bits);
    const uint32_t in_a = (1U << a.bits) - 1, in_b = (1U << b.bits) - 1;
    switch (op) {
    case '+':
        return residue_of(a.low + b.low, both);
    case '-':
        return residue_of(a.low - b.low, both);
    case '*':
        return residue_of((uint64_t)a.low * b.low,
                          clp_min(a.bits + residue_zeros(b), b.bits + residue_zeros(a)));
    case '&': /* a zero on either side settles a bit */
        return residue_of(a.low & b.low,
                          clp_lowest_bit(~((in_a & in_b) | (in_a & ~a.low) | (in_b & ~b.low))));
    case '|':
        return residue_of(a.low | b.low, clp_lowest_bit(~((in_a & in_b) | a.low | b.low)));
    default:
        return residue_of(a.low ^ b.low, both);
    }
}

#endif
