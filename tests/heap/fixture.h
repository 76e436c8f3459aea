/* One heap in one pool, and kernels that allocate and free what a table tells them to. */
#ifndef TESTS_HEAP_FIXTURE_H
#define TESTS_HEAP_FIXTURE_H

#include "support/opencl.h"

#include <clpool/heap.h>
#include <clpool/program.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KIB = 1024, MIB = 1024 * KIB };

extern clp_pool *pool;
extern clp_heap *heap;

/* For a suite's .init and .fini. */
void heap_open(void);
void heap_close(void);

/* Replaces `heap` with an empty one. */
void new_heap(size_t capacity);

unsigned char *map(cl_map_flags flags);
void unmap(void);
clp_heap_stats stats(void);

/* A block whose byte k should hold `stamp + k`. */
typedef struct block {
    clp_ref ref; /* 0 if there is none */
    cl_uint size, align, stamp;
    cl_uint next_size, next_align; /* what to replace it with; size 0 for nothing */
    cl_uint replace;
    cl_uint wrong; /* how many bytes were found changed */
} block;

/* A table of `count` absent blocks, all to be replaced by one size. It lasts until the test ends.
 */
block *blocks_of(size_t count, cl_uint size, cl_uint align);

/* For each block that is to be replaced: checks its stamp, frees it, and allocates and stamps the
 * next. They return how many requests were refused. */
size_t replace_in_kernel(block *blocks, size_t count);
size_t replace_on_host(block *blocks, size_t count);

/* Has the next replacement free every `period`th block, and allocate nothing. */
void mark_to_free(block *blocks, size_t count, size_t period);

/* The blocks are aligned, intact and disjoint, and the heap has those and no others. */
void assert_holds(const block *blocks, size_t count);

/* The kernel `run` of a source that includes <clpool/heap.h> on line 1. */
cl_kernel heap_kernel(const char *source, const char *options);

/* Runs a kernel with the heap and a copy of `data` as its arguments, and copies that back. */
void run_with(cl_kernel kernel, size_t items, void *data, size_t size);

/* How many times more work this device can do in a test than a simulator. */
size_t scale(void);

#ifdef __cplusplus
}
#endif

#endif
