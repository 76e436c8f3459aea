/* A heap: one span of device memory whose objects link to each other by 32-bit offsets. The host
 * and kernels allocate and free in it, and either frees what the other made. It needs only OpenCL
 * 1.2. This header is for both sides, and clp_program_build supplies it to a source that includes
 * it.
 *
 * Order. The heap serves one launch or one mapping at a time. Each call that takes a queue acts
 * after the commands in that queue, and in the queue that the heap was given before.
 *
 * Threads. Any thread may make any call but clp_heap_destroy at any time.
 *
 * Errors. A call that fails changes nothing, and clp_last_error() says why.
 *
 *   CL_INVALID_BUFFER_SIZE            size 0, or a capacity that is too large
 *   CL_INVALID_VALUE                  a bad argument; a ref that is not a live block
 *   CL_INVALID_OPERATION              mapped when it must not be, or the reverse; a damaged heap
 *   CL_MEM_OBJECT_ALLOCATION_FAILURE  the heap is full, or its pool is
 *   CL_OUT_OF_HOST_MEMORY             or any other code of the driver's */
#ifndef CLPOOL_HEAP_H
#define CLPOOL_HEAP_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)

/* ---- In a kernel, where `heap` is the `global void *` that clp_heap_bind set ------------------
 *
 * Within a launch, a block's bytes belong to the work-item that allocated it, and to its work-group
 * after a barrier. Any work-item that gets its ref through an atomic may store the ref, or free the
 * block. The next launch sees everything, and can have the freed blocks again. */

#include <clpool/access.h>
#include <clpool/heap/device.h>

/* A block of 1 byte to 64 KiB, as clp_heap_alloc gives, or 0 if the request cannot be met. */
#define CLP_ALLOC(heap, size, align) clp_alloc_((__global uchar *)(heap), (size), (align))

/* Freeing 0 does nothing. Any other ref that is not a live block is counted and left alone, and
 * with -DCLP_CHECKED it is a fault. */
#define CLP_FREE(heap, ref) clp_free_((__global uchar *)(heap), (ref)CLP_HERE_())

/* A `global void *` to the block. With -DCLP_CHECKED, a null or outside ref is a fault, and leads
 * to 1 KiB that no block uses. */
#define CLP_DEREF(heap, ref) clp_deref_((__global uchar *)(heap), (ref)CLP_HERE_())

#else /* ---- On the host ---------------------------------------------------------------------- \
       */

#include <clpool/pool.h>

typedef struct clp_heap clp_heap;

/* A block's offset from the base, in bytes. 0 is null, and is never issued. */
typedef uint32_t clp_ref;

/* A `void *` to the block, where `base` is what clp_heap_map returned. */
#define CLP_DEREF(base, ref) ((void *)((uintptr_t)(base) + (clp_ref)(ref)))

/* An empty heap in one of the pool's buffers. Destroy it before the pool. `capacity` is at most
 * 4 GiB, and at most the devices' largest allocation. Bookkeeping takes up to 2.5% and 21 KiB more
 * where the devices allow that, and otherwise comes out of the capacity. */
CLP_API clp_heap *clp_heap_create(clp_pool *pool, size_t capacity, cl_int *err);

/* Frees the heap behind the commands that use it, mapped or not. `queue` may be NULL, for the one
 * that it was given last. A NULL heap is ignored. */
CLP_API cl_int clp_heap_destroy(clp_heap *heap, cl_command_queue queue);

/* Waits for the queue, and returns the base through which the host reaches the blocks until
 * clp_heap_unmap. The base is a multiple of 4096, and may differ at each map. `flags` is
 * CL_MAP_READ, CL_MAP_WRITE or both. Only pages in use are copied. Maps do not nest. */
CLP_API void *clp_heap_map(clp_heap *heap, cl_command_queue queue, cl_map_flags flags, cl_int *err);

/* When it returns, the device has what the host wrote. If it fails, the heap is still mapped. */
CLP_API cl_int clp_heap_unmap(clp_heap *heap, cl_command_queue queue);

/* A block with undefined contents, whose ref is a multiple of `align`: a power of two up to 4096,
 * or 0 for 128. The heap must be mapped for writing. Returns 0 on failure. */
CLP_API clp_ref clp_heap_alloc(clp_heap *heap, size_t size, size_t align, cl_int *err);

/* The heap must be mapped for writing. Freeing 0 does nothing. A double free can be told only until
 * the block is issued again. */
CLP_API cl_int clp_heap_free(clp_heap *heap, clp_ref ref);

/* Makes the heap an argument of `kernel`, for one launch in `queue`. It also enqueues two short
 * kernels that take back what earlier launches freed. It does not wait, though the first call
 * builds them. The heap must not be mapped. */
CLP_API cl_int clp_heap_bind(clp_heap *heap, cl_command_queue queue, cl_kernel kernel,
                             cl_uint argument);

/* Waits for the queue, and moves the heap to a larger buffer; the pool needs room for both. Refs
 * stay valid, and kernels must be bound again. A heap that is large enough is left as it is. The
 * heap must not be mapped. */
CLP_API cl_int clp_heap_grow(clp_heap *heap, cl_command_queue queue, size_t capacity);

/* Bytes, unless it says otherwise. */
typedef struct clp_heap_stats {
    uint64_t capacity; /* every block lies below this */
    uint64_t blocks;   /* how many are live */
    uint64_t used;     /* their sizes, each rounded up to its alignment */
    uint64_t held;     /* the pages that they lie in, and the bookkeeping for those */

    /* What kernels have met since the heap was created. The host gets errors instead. */
    uint64_t refused;       /* how many requests got 0 */
    uint64_t refused_bytes; /* what those asked for */
    uint64_t bad_frees;     /* how many frees were of no live block */
    uint64_t spare[9];
} clp_heap_stats;

/* Waits for the queue. It copies no blocks, so it is cheap enough to follow every launch. */
CLP_API cl_int clp_heap_get_stats(clp_heap *heap, cl_command_queue queue, clp_heap_stats *stats);

/* Calls `visit` for each live block, in the order of their refs, until it returns false. `size` is
 * rounded up to the block's alignment. The visitor may call the heap, and free blocks. In this call
 * and the next, a heap that is not mapped is mapped for reading meanwhile. */
typedef bool clp_heap_visitor(void *user, clp_ref ref, size_t size);
CLP_API cl_int clp_heap_walk(clp_heap *heap, cl_command_queue queue, clp_heap_visitor *visit,
                             void *user);

/* Tests the bookkeeping, and that nothing was stored through a null ref. */
CLP_API cl_int clp_heap_check(clp_heap *heap, cl_command_queue queue);

#endif
#endif
