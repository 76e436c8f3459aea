/* A pool of device memory. It takes chunks from the driver and carves blocks out of them:
 *
 *   buffers  real cl_mem objects, at the devices' base alignment
 *   slices   a cl_mem and an offset, at any alignment, with no driver object of their own
 *   SVM      pointers, at any alignment
 *   pinned   page-locked host memory, for fast transfers
 *
 * Queues. The queue argument orders reuse, as in cudaMallocAsync.
 *
 *                     a queue                                    NULL
 *   allocating        only later commands in it use the block    anyone may use it at once
 *   freeing           commands already in it may still use it    it is idle now
 *
 * What is freed on an in-order queue can be allocated again on that queue at once. Anyone else gets
 * it when those commands are done. So allocate with NULL what the host will write without an
 * enqueued map, or an earlier kernel may overwrite it. The pool retains a queue while frees are
 * pending on it, so you may release yours at any time.
 *
 * Threads. Any thread may make any call but clp_pool_destroy at any time, and may free what another
 * allocated. A free never waits for the device, and may be made from an event callback.
 *
 * Errors. A call that fails leaves the pool intact, and clp_last_error() says why.
 *
 *   CL_INVALID_BUFFER_SIZE            size 0, or more than a device can allocate at once
 *   CL_INVALID_VALUE                  a bad argument; a slice or pointer that is not a live block
 *   CL_INVALID_MEM_OBJECT             a cl_mem that is not a live buffer of this pool
 *   CL_INVALID_CONTEXT                a queue or an event of another context
 *   CL_INVALID_DEVICE                 a queue on a device that the config left out
 *   CL_INVALID_OPERATION              SVM where a device has none; damaged guard bytes
 *   CL_MEM_OBJECT_ALLOCATION_FAILURE  the limit is reached, or the device is full
 *   CL_OUT_OF_HOST_MEMORY             or any other code of the driver's
 *
 * A double free can be told only until the block is issued again. */
#ifndef CLPOOL_POOL_H
#define CLPOOL_POOL_H

#include <clpool/device.h>

#include <stdbool.h>

typedef struct clp_pool clp_pool;

typedef enum clp_kind { CLP_KIND_BUFFER, CLP_KIND_SLICE, CLP_KIND_SVM, CLP_KIND_PINNED } clp_kind;

typedef enum clp_svm_grain {
    CLP_SVM_DEFAULT, /* fine where every device has it, else coarse */
    CLP_SVM_COARSE,
    CLP_SVM_FINE,
    CLP_SVM_FINE_ATOMICS,
    CLP_SVM_NONE,   /* no SVM: what clp_svm_get_grain answers where a device has none */
    CLP_SVM_FASTEST /* for kernels: coarse if a device has memory of its own, else the default */
} clp_svm_grain;

/* For a config's flags: each buffer has a driver allocation of its own, whose CL_MEM_SIZE may be up
 * to twice what was asked for, so that it can serve other sizes later. It is the fast way to share
 * a pool between threads on NVIDIA. */
#define CLP_MEM_LOOSE_SIZE ((cl_mem_flags)1 << 48)

/* Zero is the default for every member. */
typedef struct clp_pool_config {
    size_t limit;      /* the most bytes to hold from the driver; default: no limit */
    size_t chunk_size; /* of ordinary chunks; default: small at first, then 1/32 of what is held */

    /* The devices that will use the memory; default: all of the context's. */
    const cl_device_id *devices;
    cl_uint num_devices;

    clp_svm_grain svm_grain;

    /* Kernel access (CL_MEM_READ_ONLY and so on) for all memory, and host access
     * (CL_MEM_HOST_NO_ACCESS and so on) for buffers and slices. CL_MEM_ALLOC_HOST_PTR makes their
     * chunks host-visible. CLP_MEM_LOOSE_SIZE is explained above. */
    cl_mem_flags flags;

    /* A file to write a trace to, for `clpool overhead`; default: the value of CLPOOL_RECORD. */
    const char *record;

    /* All slices lie in one buffer, so that offsets can link them, and all SVM in one allocation.
     * Its size is `chunk_size`, or else `limit`, or else 64 MiB. */
    bool single_chunk;

    /* An allocation that only pending frees could satisfy fails, and does not wait for them. */
    bool never_wait;

    /* Buffers are not carved: each has a driver allocation of its own, which is reused only for
     * requests of the same size. For NVIDIA, as clp_buffer_alloc says. */
    bool whole_buffers;

    /* Puts guard bytes behind every block, and poisons freed fine-grained SVM for AddressSanitizer.
     * A free that finds its guard damaged still frees, and fails with CL_INVALID_OPERATION. Damage
     * by commands that had yet to run is found later, and reported by clp_pool_check. Slow, since
     * guards are written and read with blocking transfers: never call such a pool from a callback.
     */
    bool debug;

    uint64_t spare[8]; /* for later releases; must be zero */
} clp_pool_config;

/* Bytes, unless it says otherwise. reserved = requested + padding + pending + what is free. */
typedef struct clp_stats {
    uint64_t requested;     /* what the live blocks were asked to hold */
    uint64_t padding;       /* what alignment and guards add to them */
    uint64_t pending;       /* freed, but commands may still use it */
    uint64_t reserved;      /* held from the driver */
    uint64_t idle;          /* the part of `reserved` in chunks that hold nothing */
    uint64_t peak_reserved; /* the most that `reserved` has been */
    uint64_t metadata;      /* bookkeeping, in host memory */
    uint64_t largest_hole;  /* the longest free run in any chunk */

    uint64_t blocks;             /* how many are live */
    uint64_t chunks;             /* how many are held */
    uint64_t allocations;        /* how many blocks were ever issued */
    uint64_t driver_allocations; /* how many chunks were ever taken */
    uint64_t sub_buffers;        /* how many sub-buffer handles were ever created */
    uint64_t spare[11];
} clp_stats;

/* ---- The pool ------------------------------------------------------------------------------- */

/* Retains the context, and takes no device memory yet. `config` may be NULL, and is not kept. */
CLP_API clp_pool *clp_pool_create(cl_context context, const clp_pool_config *config, cl_int *err);

/* Waits for pending frees, then releases everything, live blocks too: finish the commands that use
 * those first. No other thread may be using the pool. NULL is ignored. */
CLP_API void clp_pool_destroy(clp_pool *pool);

/* Gives idle chunks back to the driver until at most `keep_bytes` are reserved or none is left, and
 * returns the bytes given back. It never waits for your commands: what they may still use stays.
 * If you use clp_svm_bind, finish those kernels first, and bind them again before they next run. */
CLP_API size_t clp_pool_trim(clp_pool *pool, size_t keep_bytes);

/* An exact snapshot. It briefly pauses other threads' calls, so keep it off the hot path. */
CLP_API void clp_pool_get_stats(clp_pool *pool, clp_stats *stats);

typedef struct clp_walk_entry {
    bool is_chunk; /* else a live block of the last chunk visited */
    clp_kind kind;
    cl_mem buffer; /* a buffer's own handle; the chunk's for a chunk or slice; else NULL */
    void *pointer; /* SVM and pinned memory only */
    size_t offset; /* within the chunk */
    size_t size;   /* as requested */
} clp_walk_entry;

/* Calls `visit` for each chunk and then for its live blocks, until it returns false. It sees a
 * snapshot and runs with no lock held, so it may call the pool. */
typedef bool clp_pool_visitor(void *user, const clp_walk_entry *entry);
CLP_API cl_int clp_pool_walk(clp_pool *pool, clp_pool_visitor *visit, void *user);

/* Tests the bookkeeping and, in a debug pool, the guards. Damage is CL_INVALID_OPERATION. In a pool
 * that records, it also flushes the trace, and fails if a row was lost, as it is on a full disk. */
CLP_API cl_int clp_pool_check(clp_pool *pool);

/* ---- Buffers -------------------------------------------------------------------------------- */

/* A cl_mem of exactly `size` bytes, as a rule a sub-buffer, with undefined contents. The pool owns
 * the handle: release it only after retaining it. A destructor callback on it must not call the
 * pool.
 *
 * NVIDIA's driver can crash over sub-buffers that overlap. So there a pending buffer is reused at
 * once only at the same size, and the pool turns `whole_buffers` on when a second thread allocates
 * or frees a buffer. Set it, or the faster CLP_MEM_LOOSE_SIZE, yourself if threads share a queue
 * and the pool sees only one of them. */
CLP_API cl_mem clp_buffer_alloc(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err);

/* The same, but never a sub-buffer, for drivers that refuse one: PoCL does, under an image. It is
 * reused only for requests of the same size, and has no guard bytes. */
CLP_API cl_mem clp_buffer_alloc_whole(clp_pool *pool, cl_command_queue queue, size_t size,
                                      cl_int *err);

/* A buffer that is yours, as one from clCreateBuffer is: its last clReleaseMemObject frees it on
 * `queue`, which must not be NULL. Finish other queues' commands on it first. That release may come
 * from any thread, and after clp_pool_destroy. The call fails where the driver has no destructor
 * callbacks, as under Wine. */
CLP_API cl_mem clp_buffer_alloc_owned(clp_pool *pool, cl_command_queue queue, size_t size,
                                      cl_int *err);

/* A buffer of `size` bytes with the contents of `buffer`, which counts as freed on `queue`. It
 * grows or shrinks where it lies if it can, and otherwise enqueues a copy, which it waits for only
 * if `queue` is NULL. Failure changes nothing. A NULL `buffer` allocates; an owned one is refused.
 */
CLP_API cl_mem clp_buffer_realloc(clp_pool *pool, cl_command_queue queue, cl_mem buffer,
                                  size_t size, cl_int *err);

/* Freeing NULL does nothing, here and for the other kinds. */
CLP_API cl_int clp_buffer_free(clp_pool *pool, cl_command_queue queue, cl_mem buffer);

/* Frees a block that is idle once all of `events` are complete. The pool retains them meanwhile. If
 * one fails, the block waits for the rest of that event's queue. */
CLP_API cl_int clp_buffer_free_after(clp_pool *pool, cl_mem buffer, cl_uint num_events,
                                     const cl_event *events);

/* A cl_mem for part of a pooled buffer, since OpenCL has no sub-buffers of sub-buffers. It is
 * yours: release it, and stop using it, before you free the buffer. Fails with
 * CL_MISALIGNED_SUB_BUFFER_OFFSET unless `offset` is a multiple of the base alignment. */
CLP_API cl_mem clp_buffer_view(clp_pool *pool, cl_mem buffer, size_t offset, size_t size,
                               cl_int *err);

/* ---- Slices --------------------------------------------------------------------------------- */

/* Slices share their cl_mem. So they serve one device at a time, and are read and written, never
 * mapped. */
typedef struct clp_slice {
    cl_mem buffer;
    size_t offset;
    size_t size;
} clp_slice;

/* `align` is a power of two; 0 means 128. On failure `*slice` is all zero. */
CLP_API cl_int clp_slice_alloc(clp_pool *pool, cl_command_queue queue, size_t size, size_t align,
                               clp_slice *slice);
CLP_API cl_int clp_slice_free(clp_pool *pool, cl_command_queue queue, clp_slice slice);
CLP_API cl_int clp_slice_free_after(clp_pool *pool, clp_slice slice, cl_uint num_events,
                                    const cl_event *events);

/* ---- Shared virtual memory ------------------------------------------------------------------ */

/* The grain of this pool's SVM: never CLP_SVM_DEFAULT. */
CLP_API clp_svm_grain clp_svm_get_grain(const clp_pool *pool);

/* `align` is a power of two; 0 means 128. */
CLP_API void *clp_svm_alloc(clp_pool *pool, cl_command_queue queue, size_t size, size_t align,
                            cl_int *err);
CLP_API cl_int clp_svm_free(clp_pool *pool, cl_command_queue queue, void *pointer);
CLP_API cl_int clp_svm_free_after(clp_pool *pool, void *pointer, cl_uint num_events,
                                  const cl_event *events);

/* Lets `kernel` follow stored pointers into any of the pool's SVM. Call it before each such launch,
 * since chunks come and go. It replaces the kernel's CL_KERNEL_EXEC_INFO_SVM_PTRS. The pool keeps
 * the chunks that it lists, even idle ones, until clp_pool_trim, or clp_svm_map with a queue. */
CLP_API cl_int clp_svm_bind(clp_pool *pool, cl_kernel kernel);

/* Waits for the commands in `queue`, then gives the host all of the pool's SVM, chunks added
 * meanwhile included, until clp_svm_unmap. No kernel may use any of it in between: objects that
 * must be mapped separately belong in separate pools. `flags` is CL_MAP_READ, CL_MAP_WRITE or both.
 * Code that maps and unmaps works unchanged on fine-grained SVM. Maps do not nest: a second one
 * fails with CL_INVALID_OPERATION, as does an unmap with no map. */
CLP_API cl_int clp_svm_map(clp_pool *pool, cl_command_queue queue, cl_map_flags flags);

/* When it returns, commands in any queue may use the memory. In both calls `queue` may be NULL. */
CLP_API cl_int clp_svm_unmap(clp_pool *pool, cl_command_queue queue);

/* The same two for one block, at a cost that does not depend on what else the pool holds. Several
 * blocks may be mapped at once, but not while the whole pool is. No kernel may use any of the
 * pool's SVM meanwhile, and a block must be unmapped before it is freed. */
CLP_API cl_int clp_svm_map_block(clp_pool *pool, cl_command_queue queue, void *pointer,
                                 cl_map_flags flags);
CLP_API cl_int clp_svm_unmap_block(clp_pool *pool, cl_command_queue queue, void *pointer);

/* ---- Pinned host memory --------------------------------------------------------------------- */

/* Page-locked memory, which the host may write at once, and pass to clEnqueueWriteBuffer and its
 * kin. `align` is a power of two; 0 means 128. Free it on the queue of the transfers that use it.
 */
CLP_API void *clp_pinned_alloc(clp_pool *pool, size_t size, size_t align, cl_int *err);
CLP_API cl_int clp_pinned_free(clp_pool *pool, cl_command_queue queue, void *pointer);

/* ---- Does this memory suit that device? ----------------------------------------------------- */

/* Whether `device` can use `buffer`, pooled or not, with a type of alignment `align` (0 means 1) at
 * byte `offset`. Returns CL_SUCCESS, or else CL_MISALIGNED_SUB_BUFFER_OFFSET, CL_INVALID_DEVICE or
 * CL_INVALID_VALUE with the reason in clp_last_error(). */
CLP_API cl_int clp_buffer_suits(cl_mem buffer, size_t offset, cl_device_id device, size_t align);

/* The same for a pointer, which must lie in the pool's SVM. */
CLP_API cl_int clp_svm_suits(clp_pool *pool, const void *pointer, cl_device_id device,
                             size_t align);

/* ---- Arenas --------------------------------------------------------------------------------- */

/* Bump allocation for data that dies together, such as a frame's. */
typedef struct clp_arena clp_arena;

/* A position in an arena; 0 is its start. */
typedef uint64_t clp_arena_mark;

/* An arena of CLP_KIND_SLICE or CLP_KIND_SVM that takes `block_size` bytes from the pool at a time;
 * 0 means 256 KiB. Destroy it before the pool. */
CLP_API clp_arena *clp_arena_create(clp_pool *pool, clp_kind kind, size_t block_size, cl_int *err);

/* Resets to the start and destroys. If the reset fails, other than for damaged guard bytes, the
 * arena remains. NULL is ignored. */
CLP_API cl_int clp_arena_destroy(clp_arena *arena, cl_command_queue queue);

/* As clp_slice_alloc and clp_svm_alloc, but what they return is freed only by a reset. */
CLP_API cl_int clp_arena_alloc_slice(clp_arena *arena, cl_command_queue queue, size_t size,
                                     size_t align, clp_slice *slice);
CLP_API void *clp_arena_alloc_svm(clp_arena *arena, cl_command_queue queue, size_t size,
                                  size_t align, cl_int *err);

CLP_API clp_arena_mark clp_arena_get_mark(clp_arena *arena);

/* Frees on `queue` all that was allocated since `mark`. Later marks become void. */
CLP_API cl_int clp_arena_reset(clp_arena *arena, cl_command_queue queue, clp_arena_mark mark);

#endif
