/* A jemalloc arena whose memory is a pool's SVM, so that kernels can use what mallocx returns.
 * Link with `pkg-config clpool-jemalloc`, which also makes jemalloc the program's malloc.
 *
 *   void *p = mallocx(size, clp_jemalloc_flags(arena) | MALLOCX_ALIGN(64));
 *   dallocx(p, clp_jemalloc_flags(arena));
 *
 * Pass the arena's flags to every mallocx, rallocx, dallocx and sdallocx of its blocks, and to none
 * of other blocks. Never give its blocks to free or realloc: jemalloc's caches would mix SVM with
 * the ordinary heap.
 *
 * The arena allocates and frees with a NULL queue, so finish the commands that use a block before
 * freeing it. At the pool's limit mallocx returns NULL, and clp_last_error() says why.
 *
 * Any thread may make any call but clp_jemalloc_destroy at any time. */
#ifndef CLPOOL_JEMALLOC_H
#define CLPOOL_JEMALLOC_H

#include <clpool/pool.h>

#include <jemalloc/jemalloc.h>

/* Stops --as-needed from dropping jemalloc from a program that calls none of it directly. Loaded
 * after libc, it would supply `new` but not `free`, and OpenCL drivers would then crash. */
#ifdef __GNUC__
__attribute__((used)) static void *(*const clp_keep_jemalloc_)(size_t, int) = mallocx;
#endif

typedef struct clp_jemalloc clp_jemalloc;

/* An arena over fine-grained SVM. It takes no device memory yet. Destroy it before the pool.
 *
 * Fails with CL_INVALID_OPERATION if the pool's SVM is coarse-grained or it has none, and with
 * CL_OUT_OF_RESOURCES if jemalloc can make no more arenas: it has room for about 4,000. */
CLP_API clp_jemalloc *clp_jemalloc_create(clp_pool *pool, cl_int *err);

/* The same over SVM of either grain, in return for a promise. jemalloc itself writes to a block for
 * MALLOCX_ZERO and in rallocx, and nothing can stop it: use those two only while the pool is mapped
 * for writing. No other call touches the memory.
 *
 * On coarse grain it fails with CL_INVALID_OPERATION if MALLOC_CONF sets `junk` or `zero`. */
CLP_API clp_jemalloc *clp_jemalloc_create_coarse(clp_pool *pool, cl_int *err);

/* Gives all of the arena's memory back to the pool, live blocks too. No other thread may be using
 * the arena. If another still has it as its "thread.arena", the arena stays, and clp_last_error()
 * says so. NULL is ignored. */
CLP_API void clp_jemalloc_destroy(clp_jemalloc *arena);

/* Flags that any thread may use, at the cost of a lock in every call. Add MALLOCX_ALIGN or
 * MALLOCX_ZERO as needed. */
CLP_API int clp_jemalloc_flags(clp_jemalloc *arena);

/* Faster flags, for the calling thread only: they add a private cache, which lasts until the thread
 * or the arena ends. jemalloc has room for about 4,000 caches; after that these are the shared
 * flags. Any flags of an arena will free any of its blocks. */
CLP_API int clp_jemalloc_thread_flags(clp_jemalloc *arena);

/* malloc and free, through the calling thread's private cache: the fastest way in for small blocks.
 * They mix freely with mallocx and dallocx on the arena's flags. A size of 0 allocates 1 byte.
 * Failure gives NULL, and clp_last_error() says why. */
CLP_API void *clp_jemalloc_malloc(clp_jemalloc *arena, size_t size);

/* `size` is what was asked for, or 0 to have it looked up, which takes longer. Pass 0 for a block
 * that was allocated with MALLOCX_ALIGN, which may have made it larger. NULL is ignored. */
CLP_API void clp_jemalloc_free(clp_jemalloc *arena, void *block, size_t size);

/* Empties the calling thread's cache, and gives the pool what the arena holds idle. clp_pool_trim
 * can then give it to the driver. */
CLP_API void clp_jemalloc_purge(clp_jemalloc *arena);

/* jemalloc's number for the arena, for mallctl: "stats.arenas.<i>", "thread.arena" and so on.
 * While plain malloc uses the arena, that thread must call neither OpenCL nor the pool: both call
 * malloc with locks held that the arena needs in order to grow. */
CLP_API unsigned clp_jemalloc_index(clp_jemalloc *arena);

#endif
