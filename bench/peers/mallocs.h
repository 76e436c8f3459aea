/* Several mallocs in one process. Only one can own the name `malloc`, so each is reached through
 * its own library's handle. */
#ifndef BENCH_PEERS_MALLOCS_H
#define BENCH_PEERS_MALLOCS_H

#include <stddef.h>

typedef enum bench_peer { BENCH_JEMALLOC, BENCH_MIMALLOC, BENCH_GLIBC, BENCH_PEERS } bench_peer;

typedef struct bench_malloc {
    const char *name;
    void *(*allocate)(size_t size);
    void (*release)(void *pointer);
    size_t (*usable_size)(void *pointer);
} bench_malloc;

/* NULL if the peer is not installed. The first call for each prints which file it came from. Call
 * it from one thread. */
const bench_malloc *bench_find_malloc(bench_peer peer);

#endif
