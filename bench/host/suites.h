#ifndef BENCH_HOST_SUITES_H
#define BENCH_HOST_SUITES_H

/* How speed scales with threads that share an allocator, each with blocks of its own. */
void measure_threads(void);

/* What a million small objects cost in memory, and how bookkeeping grows with their number. */
void measure_memory(void);

#endif
