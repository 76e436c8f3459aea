/* Every allocator in the comparison, behind one interface. */
#ifndef BENCH_HOST_HEAPS_H
#define BENCH_HOST_HEAPS_H

#include "harness/workload.h"
#include "peers/mallocs.h"

#include <clpool/pool.h>

typedef enum heap_kind {
    HEAP_JEMALLOC = BENCH_JEMALLOC,
    HEAP_MIMALLOC = BENCH_MIMALLOC,
    HEAP_GLIBC = BENCH_GLIBC,
    HEAP_VMA,
    HEAP_RANGE,
    HEAP_SVM,
    HEAP_QUEUED, /* SVM, allocated and freed on a queue */
    HEAP_SLICES,
    HEAP_ARENA,          /* clp_jemalloc_malloc, and a free that looks the size up */
    HEAP_ARENA_SIZED,    /* the same, told the size */
    HEAP_ARENA_CACHED,   /* clp_jemalloc_thread_flags */
    HEAP_ARENA_UNCACHED, /* clp_jemalloc_flags */
    HEAP_MALLOCX,        /* jemalloc's own memory and cache, through mallocx and dallocx */
    HEAP_SDALLOCX        /* the same, through malloc and sdallocx */
} heap_kind;

/* Where a block lies: at `offset` in `space`, which tells one buffer from another. */
typedef struct heap_place {
    uintptr_t space;
    uint64_t offset;
} heap_place;

typedef struct heap heap;

/* A slot is what the allocator's user must keep to free a block. These return false on failure. */
typedef struct heap_calls {
    size_t slot_bytes;
    bool (*take)(const heap *from, void *slot, uint32_t size);
    bool (*give)(const heap *to, void *slot);
    bool (*replace)(const heap *in, void *slots, const bench_step *steps, size_t count);
    heap_place (*locate)(const heap *in, const void *slot);
} heap_calls;

struct heap {
    const char *name;
    const heap_calls *calls;
    size_t align;
    bench_malloc peer;
    clp_pool *pool;
    cl_command_queue queue;
    void *object; /* the range, virtual block or arena */
    heap_kind kind;
    int flags; /* for mallocx, and good only on the thread that opened the heap */
};

/* Returns false if this build, machine or device lacks the allocator. The mallocs ignore `align`,
 * and give at least 8. */
bool heap_open(heap *opened, heap_kind kind, size_t align);
void heap_close(const heap *opened);

/* The host bytes that a pool or a range spends on bookkeeping. */
uint64_t heap_metadata(const heap *opened);

#endif
