/* The two allocation mixes. Each step frees a random live block and allocates another. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "base/mix.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_mix { BENCH_SMALL_MIX, BENCH_WIDE_MIX } bench_mix;

typedef struct bench_step {
    uint32_t slot; /* which of the live blocks to replace */
    uint32_t size;
} bench_step;

/* `live` steps that fill the slots in order, then `steps` random ones. The same seed gives the same
 * steps. The caller frees them. */
bench_step *bench_workload(bench_mix mix, size_t live, size_t steps, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
