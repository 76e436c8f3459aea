#include <clpool/malloc.h>

#include "pool/mapping.h"
#include "pool/resize.h"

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
    if (status != CL_SUCCESS || clp_mapping_is_writable(pool))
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

static cl_int move(clp_pool *pool, clp_place *place, clp_request *request, uint64_t old_size)
{
    clp_place moved;
    cl_int status = clp_svm_writable(pool);
    if (status != CL_SUCCESS || (status = clp_block_alloc(pool, request, &moved)) != CL_SUCCESS)
        return status;
    memcpy(clp_pointer(moved.address), clp_pointer(place->address),
           (size_t)clp_min(old_size, request->size));
    clp_free(pool, clp_pointer(place->address));
    *place = moved;
    return CL_SUCCESS;
}

void *clp_realloc(clp_pool *pool, void *pointer, size_t size)
{
    if (!pointer)
        return clp_malloc(pool, size);
    clp_place place = {CLP_KIND_SVM, NULL, (uintptr_t)pointer};
    clp_request request = {0};
    cl_int status = clp_block_inspect(pool, &place, true, &request);
    const uint64_t old_size = request.size;
    request.size = size ? size : 1;
    request.headroom = clp_headroom_for(old_size, size);
    if (status != CL_SUCCESS || (status = clp_request_check(pool, &request)) != CL_SUCCESS)
        return fail_with_errno(status);
    if (request.size != old_size && !clp_block_resize(pool, &place, &request))
        status = move(pool, &place, &request, old_size);
    /* Moving a block that shrinks only saves memory, so it is done if it can be. */
    return status == CL_SUCCESS || size < old_size ? clp_pointer(place.address)
                                                   : fail_with_errno(status);
}

cl_int clp_free(clp_pool *pool, void *pointer)
{
    return clp_svm_free(pool, NULL, pointer);
}

size_t clp_usable_size(clp_pool *pool, const void *pointer)
{
    const clp_place place = {CLP_KIND_SVM, NULL, (uintptr_t)pointer};
    clp_request request;
    return pointer && clp_block_inspect(pool, &place, false, &request) == CL_SUCCESS
               ? (size_t)request.size
               : 0;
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
