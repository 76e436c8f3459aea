/* Seeded random numbers (SplitMix64), for workloads that must be the same on every machine. */
#ifndef CLP_BASE_RANDOM_H
#define CLP_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t clp_random(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
    return z ^ (z >> 31);
}

/* From 0 up to, not including, `bound`. */
static inline uint64_t clp_random_below(uint64_t *state, uint64_t bound)
{
    return clp_random(state) % bound;
}

#endif
