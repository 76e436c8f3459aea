/* The malloc family over a pool's SVM, for code and libraries that expect it.
 *
 * Every call uses a NULL queue: a new block is ready for the host at once, and a block that you
 * free or reallocate must be idle. Blocks are ordinary SVM blocks, so clp_svm_free can free one on
 * a queue, and these calls take what clp_svm_alloc gave. Any thread may call anything here.
 *
 * A size of 0 counts as 1, so NULL always means failure. errno is then ENOMEM, or EINVAL for a
 * mistake, and clp_last_error() says more.
 *
 * Coarse-grained SVM is never touched while it is unmapped. clp_calloc, and a clp_realloc that must
 * move its block, fail unless the pool is mapped for writing. The rest work at any time. */
#ifndef CLPOOL_MALLOC_H
#define CLPOOL_MALLOC_H

#include <clpool/pool.h>

/* Aligned to 16, and further for any OpenCL type of which `size` bytes can be an array: a multiple
 * of 64 bytes, say, is aligned to 64. */
CLP_API void *clp_malloc(clp_pool *pool, size_t size);

/* The same, filled with zeros. */
CLP_API void *clp_calloc(clp_pool *pool, size_t count, size_t size);

/* `align` is a power of two, and may be as low as 1; 0 means 128. Any size will do. */
CLP_API void *clp_aligned_alloc(clp_pool *pool, size_t align, size_t size);

/* Resizes a block, in place where it can. A block that moves keeps its contents and its alignment.
 * On failure the block is as it was; shrinking never fails. With NULL it is clp_malloc. */
CLP_API void *clp_realloc(clp_pool *pool, void *pointer, size_t size);

/* Fails as clp_svm_free does. NULL is ignored. */
CLP_API cl_int clp_free(clp_pool *pool, void *pointer);

/* How many bytes of the block you may use. 0 for NULL, and with a message for anything else that is
 * not a live block. */
CLP_API size_t clp_usable_size(clp_pool *pool, const void *pointer);

/* CL_SUCCESS if the host may write the pool's SVM now: it is fine-grained, or mapped for writing.
 * Otherwise CL_INVALID_OPERATION. Ask before handing the pool to code that knows nothing of maps.
 */
CLP_API cl_int clp_svm_writable(clp_pool *pool);

/* The same family as callbacks. Pass `user` to each. */
typedef struct clp_callbacks {
    void *user;
    void *(*allocate)(void *user, size_t size);
    void *(*allocate_zeroed)(void *user, size_t count, size_t size);
    void *(*allocate_aligned)(void *user, size_t align, size_t size);
    void *(*reallocate)(void *user, void *pointer, size_t size);
    void (*deallocate)(void *user, void *pointer);
    size_t (*usable_size)(void *user, const void *pointer);
    void *spare[5];
} clp_callbacks;

/* They are good for as long as the pool is. */
CLP_API clp_callbacks clp_malloc_callbacks(clp_pool *pool);

#endif
