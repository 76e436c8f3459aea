/* The public calls for SVM. */
#include "device/suits.h"
#include "pool/allocate.h"
#include "pool/free.h"
#include "pool/locate.h"
#include "pool/mapping.h"

clp_svm_grain clp_svm_get_grain(const clp_pool *pool)
{
    return pool ? pool->store.settings.grain : CLP_SVM_NONE;
}

/* ---- Allocating and freeing: each a fast path that falls into out-of-line ones -------------- */

CLP_NOINLINE static void *alloc_other(clp_pool *pool, cl_command_queue queue, size_t size,
                                      size_t align, cl_int *err)
{
    clp_place place;
    clp_report(err, clp_packed_alloc(pool, CLP_KIND_SVM, queue, size, align, &place));
    return clp_pointer(place.address);
}

/* It has its caller's parameters, as free_by_directory has, so that the fast path need not move
 * them.
 */
CLP_NOINLINE static void *alloc_padded(clp_pool *pool, cl_command_queue queue, size_t size,
                                       size_t align, cl_int *err)
{
    clp_place place;
    if (queue)
        return alloc_other(pool, queue, size, align, err);
    if (!clp_slot_try_alloc(pool, CLP_KIND_SVM, size, align, true, &place))
        return alloc_other(pool, NULL, size, align, err);
    clp_report(err, CL_SUCCESS);
    return clp_pointer(place.address);
}

CLP_HOT void *clp_svm_alloc(clp_pool *pool, cl_command_queue queue, size_t size, size_t align,
                            cl_int *err)
{
    clp_place place;
    if (CLP_UNLIKELY(queue))
        return alloc_padded(pool, queue, size, align, err);
    if (!clp_slot_try_alloc(pool, CLP_KIND_SVM, size, align, false, &place))
        return alloc_padded(pool, NULL, size, align, err);
    if (CLP_UNLIKELY(err))
        *err = CL_SUCCESS;
    return clp_pointer(place.address);
}

CLP_NOINLINE static cl_int free_other(clp_pool *pool, cl_command_queue queue, uint64_t address,
                                      clp_slot_outcome tried)
{
    return clp_packed_free(pool, CLP_KIND_SVM, queue, NULL, address, tried);
}

CLP_NOINLINE static cl_int free_by_directory(clp_pool *pool, cl_command_queue queue,
                                             uint64_t address)
{
    const clp_slot_outcome tried =
        queue ? CLP_SLOT_RETRY : clp_slot_try_free(pool, CLP_KIND_SVM, NULL, address);
    return tried == CLP_SLOT_FREED ? CL_SUCCESS : free_other(pool, queue, address, tried);
}

CLP_HOT cl_int clp_svm_free(clp_pool *pool, cl_command_queue queue, void *pointer)
{
    if (CLP_UNLIKELY(queue))
        return free_by_directory(pool, queue, (uintptr_t)pointer);
    if (!clp_slot_try_shortcut(pool, (uintptr_t)pointer))
        return free_by_directory(pool, NULL, (uintptr_t)pointer);
    return CL_SUCCESS;
}

cl_int clp_svm_free_after(clp_pool *pool, void *pointer, cl_uint num_events, const cl_event *events)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_SVM, NULL, (uintptr_t)pointer},
                          &(clp_disposal){.events = events, .event_count = num_events});
}

/* ---- Reaching it ---------------------------------------------------------------------------- */

cl_int clp_svm_bind(clp_pool *pool, cl_kernel kernel)
{
    const cl_int status = clp_require_svm(pool);
    if (status != CL_SUCCESS)
        return status;
    return kernel ? clp_mapping_bind(pool, kernel)
                  : clp_fail(CL_INVALID_KERNEL, "the kernel is NULL");
}

static cl_int check_map(const clp_pool *pool, cl_map_flags flags)
{
    const cl_int status = clp_require_svm(pool);
    if (status == CL_SUCCESS && (!flags || flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
        return clp_fail(CL_INVALID_VALUE, "the flags must be CL_MAP_READ, CL_MAP_WRITE or both");
    return status;
}

static cl_int set_block_mapping(clp_pool *pool, cl_command_queue queue, void *pointer,
                                cl_map_flags flags)
{
    return pointer ? clp_mapping_set(pool, queue, pointer, flags)
                   : clp_fail(CL_INVALID_VALUE, "the pointer is NULL");
}

cl_int clp_svm_map(clp_pool *pool, cl_command_queue queue, cl_map_flags flags)
{
    const cl_int status = check_map(pool, flags);
    return status == CL_SUCCESS ? clp_mapping_set(pool, queue, NULL, flags) : status;
}

cl_int clp_svm_unmap(clp_pool *pool, cl_command_queue queue)
{
    const cl_int status = clp_require_svm(pool);
    return status == CL_SUCCESS ? clp_mapping_set(pool, queue, NULL, 0) : status;
}

cl_int clp_svm_map_block(clp_pool *pool, cl_command_queue queue, void *pointer, cl_map_flags flags)
{
    const cl_int status = check_map(pool, flags);
    return status == CL_SUCCESS ? set_block_mapping(pool, queue, pointer, flags) : status;
}

cl_int clp_svm_unmap_block(clp_pool *pool, cl_command_queue queue, void *pointer)
{
    const cl_int status = clp_require_svm(pool);
    return status == CL_SUCCESS ? set_block_mapping(pool, queue, pointer, 0) : status;
}

cl_int clp_svm_suits(clp_pool *pool, const void *pointer, cl_device_id device, size_t align)
{
    cl_int status = clp_require_svm(pool);
    if (status != CL_SUCCESS)
        return status;
    const clp_place place = {CLP_KIND_SVM, NULL, (uintptr_t)pointer};
    clp_lock(&pool->store);
    const bool ours = clp_chunk_holding(&pool->store, &place);
    clp_unlock(&pool->store);
    status = clp_pointer_suits(pool->store.settings.context, ours ? pointer : NULL, device, align);
    return status != CL_SUCCESS || ours
               ? status
               : clp_fail(CL_INVALID_VALUE, "pointer %p is not from this pool", pointer);
}
