/* The sizes of the two standard workloads, for `clpool overhead`, the benchmarks and the tests. */
#ifndef CLP_BASE_MIX_H
#define CLP_BASE_MIX_H

#include "base/random.h"

#include <math.h>

/* How many blocks each keeps live. */
enum { CLP_SMALL_MIX_LIVE = 8640, CLP_WIDE_MIX_LIVE = 4096 };

static inline uint32_t clp_small_mix_size(uint64_t *state)
{
    static const uint8_t sizes[] = {4, 8, 12, 12, 12, 20, 28, 36, 44};
    return sizes[clp_random_below(state, sizeof sizes)];
}

/* Log-uniform from 256 B to 256 KiB. */
static inline uint32_t clp_wide_mix_size(uint64_t *state)
{
    const double fraction = (double)(clp_random(state) >> 11) * 0x1p-53;
    return (uint32_t)exp2(8 + 10 * fraction);
}

#endif
