/* The live blocks of one mix on one heap. Any failure or wrong result ends the program. */
#ifndef BENCH_HOST_LIVE_H
#define BENCH_HOST_LIVE_H

#include "heaps.h"

typedef struct script {
    size_t live, steps;
    bench_step *all; /* as bench_workload gives them */
} script;

/* With --quick, both counts shrink. Free `all` afterwards. */
script script_create(bench_mix mix, size_t live, size_t steps);

typedef struct live_set {
    const heap *heap;
    const script *script;
    char *slots;
} live_set;

/* Allocates the script's first blocks. */
live_set live_fill(const heap *from, const script *plan);

/* Plays the script's steps. This is the part to time. */
void live_play(const live_set *set);

/* Proves that the blocks are aligned and that no two overlap. Call it after live_play. */
void live_check(const live_set *set);

void live_drain(const live_set *set);

#endif
