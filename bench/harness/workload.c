#include "workload.h"

#include "harness.h"

#include <stdlib.h>

bench_step *bench_workload(bench_mix mix, size_t live, size_t steps, uint64_t seed)
{
    if (live == 0)
        bench_fail("a workload needs a live block");
    bench_step *const all = calloc(live + steps, sizeof *all);
    if (!all)
        bench_fail("out of memory for %zu steps", live + steps);
    for (size_t i = 0; i < live + steps; i++) {
        all[i].slot = (uint32_t)(i < live ? i : clp_random_below(&seed, live));
        all[i].size = mix == BENCH_SMALL_MIX ? clp_small_mix_size(&seed) : clp_wide_mix_size(&seed);
    }
    return all;
}
