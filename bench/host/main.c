/* bench-host: what allocating costs the host, beside glibc, jemalloc, mimalloc and VMA. No kernel
 * runs, and nobody touches the blocks. */
#include "live.h"
#include "suites.h"

#include "base/arith.h"
#include "harness/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { STEPS = 2000000, MAX_KINDS = 8 };

/* The processor time of this thread, which other programs disturb less than the clock. */
static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double time_steps(void *state)
{
    const live_set *const set = state;
    const double start = thread_seconds();
    live_play(set);
    const double seconds = thread_seconds() - start;
    return seconds * 1e9 / (double)set->script->steps;
}

typedef struct mix_race {
    const char *title;
    bench_mix mix;
    size_t live, align;
    const heap_kind *kinds; /* the first is the yardstick */
    size_t count;
} mix_race;

static void run_race(const mix_race *race)
{
    if (!bench_wanted(race->title))
        return;
    const script plan = script_create(race->mix, race->live, STEPS);
    heap heaps[MAX_KINDS];
    live_set sets[MAX_KINDS];
    bench_contender contenders[MAX_KINDS];
    size_t count = 0;
    for (size_t i = 0; i < race->count; i++) {
        if (!heap_open(&heaps[count], race->kinds[i], race->align))
            continue;
        sets[count] = live_fill(&heaps[count], &plan);
        live_play(&sets[count]);
        live_check(&sets[count]);
        contenders[count] = (bench_contender){heaps[count].name, time_steps, &sets[count]};
        count++;
    }
    if (count > 0)
        bench_compare(race->title, "ns/step", contenders, count);
    for (size_t i = 0; i < count; i++) {
        live_check(&sets[i]);
        live_drain(&sets[i]);
        heap_close(&heaps[i]);
    }
    free(plan.all);
}

static const heap_kind small[] = {HEAP_JEMALLOC, HEAP_MIMALLOC, HEAP_GLIBC,
                                  HEAP_SVM,      HEAP_SLICES,   HEAP_QUEUED};
static const heap_kind wide[] = {HEAP_MIMALLOC, HEAP_JEMALLOC, HEAP_GLIBC, HEAP_VMA,
                                 HEAP_SVM,      HEAP_SLICES,   HEAP_QUEUED};
static const heap_kind offsets[] = {HEAP_VMA, HEAP_RANGE};
static const heap_kind arenas[] = {HEAP_JEMALLOC,      HEAP_SDALLOCX, HEAP_MALLOCX,
                                   HEAP_ARENA_SIZED,   HEAP_ARENA,    HEAP_ARENA_CACHED,
                                   HEAP_ARENA_UNCACHED};

#define SMALL(times) BENCH_SMALL_MIX, CLP_SMALL_MIX_LIVE *(times)
#define WIDE(times) BENCH_WIDE_MIX, CLP_WIDE_MIX_LIVE *(times)
#define AMONG(kinds) kinds, CLP_COUNT(kinds)

/* With more live blocks, the peers show what cache misses alone add. */
static const mix_race races[] = {
    {"Pool, small mix, alignment 4", SMALL(1), 4, AMONG(small)},
    {"Pool, wide mix, alignment 4", WIDE(1), 4, AMONG(wide)},
    {"Pool, wide mix, alignment 128", WIDE(1), 128, AMONG(wide)},
    {"Range, wide mix, alignment 1", WIDE(1), 1, AMONG(offsets)},
    {"Range, wide mix, alignment 256", WIDE(1), 256, AMONG(offsets)},
    {"jemalloc arena, small mix", SMALL(1), 8, AMONG(arenas)},
    {"10 times the live blocks: pool, small mix", SMALL(10), 4, AMONG(small)},
    {"100 times the live blocks: pool, small mix", SMALL(100), 4, AMONG(small)},
    {"10 times the live blocks: range, wide mix", WIDE(10), 1, AMONG(offsets)},
};

int main(int argc, char **argv)
{
    bench_start("host", argc, argv);
    bench_open_device();
    for (bench_peer peer = 0; peer < BENCH_PEERS; peer++)
        bench_find_malloc(peer);
#ifndef BENCH_HAVE_VMA
    puts("VMA was not on the include path of this build, and is left out");
#endif
    puts("A step frees a random live block and allocates another.");

    for (size_t i = 0; i < CLP_COUNT(races); i++)
        run_race(&races[i]);
    measure_threads();
    measure_memory();
    return 0;
}
