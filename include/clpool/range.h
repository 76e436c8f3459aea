/* The allocator at the pool's core, over a span of offsets that you own: a file, a Vulkan heap, a
 * static array. It never touches that memory and needs no OpenCL header or call.
 *
 * Allocating and freeing take constant time. One thread at a time may use a range. */
#ifndef CLPOOL_RANGE_H
#define CLPOOL_RANGE_H

#include <clpool/base.h>

#include <stdbool.h>

#define CLP_RANGE_MAX_CAPACITY (UINT64_C(1) << 63)

typedef struct clp_range clp_range;

/* An allocation. Keep it, or at least its offset and id, to free it. */
typedef struct clp_range_block {
    uint64_t offset;
    uint64_t size;
    uint32_t id;
} clp_range_block;

typedef struct clp_range_stats {
    uint64_t capacity;
    uint64_t used;         /* the sum of the live blocks' sizes */
    uint64_t blocks;       /* live ones */
    uint64_t holes;        /* runs of free offsets, alignment gaps included */
    uint64_t largest_hole; /* in bytes */
    uint64_t high_water;   /* the end of the highest block there has ever been */
    uint64_t metadata;     /* host bytes */
    uint64_t spare[5];
} clp_range_stats;

/* Manages the offsets from 0 up to `capacity`, which is 1 to CLP_RANGE_MAX_CAPACITY. Returns NULL
 * for any other capacity or when the host is out of memory. */
CLP_API clp_range *clp_range_create(uint64_t capacity);

/* Live blocks go with it. NULL is ignored. */
CLP_API void clp_range_destroy(clp_range *range);

/* Takes exactly `size` bytes at a multiple of `align`, a power of two; 0 means 1. Bytes skipped to
 * reach the alignment stay free.
 *
 * Fails with CLP_INVALID_VALUE, CLP_OUT_OF_HOST_MEMORY or CLP_OUT_OF_SPACE. The search is bounded:
 * it always finds a hole that is 1/32 larger than `size + align - 1`, and tries up to 64 of those
 * that are a tighter fit. */
CLP_API clp_status clp_range_alloc(clp_range *range, uint64_t size, uint64_t align,
                                   clp_range_block *block);

/* Frees a block and merges it with its free neighbours. Fails with CLP_INVALID_VALUE, changing
 * nothing, if no live block has that offset and id. */
CLP_API clp_status clp_range_free(clp_range *range, clp_range_block block);

CLP_API void clp_range_get_stats(const clp_range *range, clp_range_stats *stats);

/* Calls `visit` for every block (`live`) and hole, by rising offset, until it returns false. It
 * must not change the range. */
typedef bool clp_range_visitor(void *user, clp_range_block block, bool live);
CLP_API void clp_range_walk(const clp_range *range, clp_range_visitor *visit, void *user);

/* Tests every invariant, in time proportional to the number of blocks. Fails with CLP_CORRUPTED. */
CLP_API clp_status clp_range_check(const clp_range *range);

#endif
