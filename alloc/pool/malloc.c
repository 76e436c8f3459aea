#include <clpool/malloc.h>

#include "base/arith.h"
#include "base/error.h"
#include "pool/private.h"
#include "pool/state.h"

#include <errno.h>
#include <string.h>

/* What C's malloc gives, and what the widest OpenCL type needs. */
enum { MALLOC_ALIGN = 16, WIDEST_ALIGN = 128 };

static void *fail_with_errno(cl_int status)
{
    errno = status == CL_INVALID_VALUE || status == CL_INVALID_OPERATION ? EINVAL : ENOMEM;
    return NULL;
}

cl_int clp_svm_writable(clp_pool *pool)
{
    const cl_int status = clp_require_svm(pool);
    if (status != CL_SUCCESS || clp_svm_host_may_write(pool))
        return status;
    return clp_fail(CL_INVALID_OPERATION, "the host cannot write coarse-grained SVM that is not "
                                          "mapped; call clp_svm_map with CL_MAP_WRITE first");
}

void *clp_aligned_alloc(clp_pool *pool, size_t align, size_t size)
{
    cl_int status = CL_SUCCESS;
    void *const block = clp_svm_alloc(pool, NULL, size ? size : 1, align, &status);
    return block ? block : fail_with_errno(status);
}

/* A type's alignment divides its size, and so the size of any array of it. */
void *clp_malloc(clp_pool *pool, size_t size)
{
    const uint64_t divisor = size ? UINT64_C(1) << clp_lowest_bit(size | WIDEST_ALIGN) : 1;
    return clp_aligned_alloc(pool, (size_t)clp_max(divisor, MALLOC_ALIGN), size);
}

void *clp_calloc(clp_pool *pool, size_t count, size_t size)
{
    uint64_t bytes = 0;
    if (!clp_checked_mul(count, size, &bytes) || bytes != (size_t)bytes)
        return fail_with_errno(clp_fail(CL_INVALID_BUFFER_SIZE,
                                        "%zu elements of %zu bytes overflow a size", count, size));
    const cl_int status = clp_svm_writable(pool);
    if (status != CL_SUCCESS)
        return fail_with_errno(status);
    void *const block = clp_malloc(pool, (size_t)bytes);
    return block ? memset(block, 0, (size_t)bytes) : NULL;
}

static void *move_block(clp_pool *pool, void *pointer, size_t old_size, size_t size, size_t align)
{
    const cl_int status = clp_svm_writable(pool);
    if (status != CL_SUCCESS)
        return fail_with_errno(status);
    void *const moved = clp_aligned_alloc(pool, align, size);
    if (!moved)
        return NULL;
    memcpy(moved, pointer, (size_t)clp_min(old_size, size));
    clp_free(pool, pointer);
    return moved;
}

void *clp_realloc(clp_pool *pool, void *pointer, size_t size)
{
    if (!pointer)
        return clp_malloc(pool, size);
    size_t old_size = 0, align = 0;
    const cl_int status = clp_svm_inspect(pool, pointer, &old_size, &align);
    if (status != CL_SUCCESS)
        return fail_with_errno(status);
    if (clp_svm_resize(pool, pointer, size ? size : 1))
        return pointer;
    if (size > old_size)
        return move_block(pool, pointer, old_size, size, align);

    /* Moving a block that shrinks only saves memory, so it is done if it can be. */
    void *const moved =
        clp_svm_host_may_write(pool) ? move_block(pool, pointer, old_size, size, align) : NULL;
    return moved ? moved : pointer;
}

cl_int clp_free(clp_pool *pool, void *pointer)
{
    return clp_svm_free(pool, NULL, pointer);
}

size_t clp_usable_size(clp_pool *pool, const void *pointer)
{
    size_t size = 0, align = 0;
    return pointer && clp_svm_inspect(pool, pointer, &size, &align) == CL_SUCCESS ? size : 0;
}

/* ---- As callbacks --------------------------------------------------------------------------- */

static void *allocate(void *pool, size_t size)
{
    return clp_malloc(pool, size);
}

static void *allocate_zeroed(void *pool, size_t count, size_t size)
{
    return clp_calloc(pool, count, size);
}

static void *allocate_aligned(void *pool, size_t align, size_t size)
{
    return clp_aligned_alloc(pool, align, size);
}

static void *reallocate(void *pool, void *pointer, size_t size)
{
    return clp_realloc(pool, pointer, size);
}

static void deallocate(void *pool, void *pointer)
{
    clp_free(pool, pointer);
}

static size_t usable_size(void *pool, const void *pointer)
{
    return clp_usable_size(pool, pointer);
}

clp_callbacks clp_malloc_callbacks(clp_pool *pool)
{
    return (clp_callbacks){
        .user = pool,
        .allocate = allocate,
        .allocate_zeroed = allocate_zeroed,
        .allocate_aligned = allocate_aligned,
        .reallocate = reallocate,
        .deallocate = deallocate,
        .usable_size = usable_size,
    };
}
