/* The public calls for SVM. */
#include "pool/lane.h"
#include "pool/quick.h"

clp_svm_grain clp_svm_get_grain(const clp_pool *pool)
{
    return pool ? pool->settings.grain : CLP_SVM_NONE;
}

/* ---- Allocating and freeing: each a fast path that falls into out-of-line ones -------------- */

CLP_NOINLINE static void *alloc_other(clp_pool *pool, cl_command_queue queue, size_t size,
                                      size_t align, cl_int *err)
{
    clp_place place;
    clp_report(err, clp_quick_alloc(pool, CLP_KIND_SVM, queue, size, align, &place));
    return clp_pointer(place.address);
}

/* It has its caller's parameters, as free_by_table has, so that the fast path need not move them.
 */
CLP_NOINLINE static void *alloc_padded(clp_pool *pool, cl_command_queue queue, size_t size,
                                       size_t align, cl_int *err)
{
    clp_place place;
    if (queue)
        return alloc_other(pool, queue, size, align, err);
    if (!clp_small_try_alloc(pool, CLP_KIND_SVM, size, align, true, &place))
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
    if (!clp_small_try_alloc(pool, CLP_KIND_SVM, size, align, false, &place))
        return alloc_padded(pool, NULL, size, align, err);
    if (CLP_UNLIKELY(err))
        *err = CL_SUCCESS;
    return clp_pointer(place.address);
}

void *clp_svm_alloc_whole(clp_pool *pool, cl_command_queue queue, size_t size, cl_int *err)
{
    clp_place place;
    clp_report(err, clp_block_alloc(
                        pool, &(clp_request){CLP_KIND_SVM, CLP_SHAPE_WHOLE, queue, size, 0, false},
                        &place));
    return clp_pointer(place.address);
}

CLP_NOINLINE static cl_int free_other(clp_pool *pool, cl_command_queue queue, uint64_t address,
                                      clp_slot_outcome tried)
{
    return clp_quick_free(pool, CLP_KIND_SVM, queue, NULL, address, tried);
}

CLP_NOINLINE static cl_int free_by_table(clp_pool *pool, cl_command_queue queue, uint64_t address)
{
    const clp_slot_outcome tried =
        queue ? CLP_SLOT_RETRY : clp_small_try_free(pool, CLP_KIND_SVM, NULL, address);
    return tried == CLP_SLOT_FREED ? CL_SUCCESS : free_other(pool, queue, address, tried);
}

CLP_HOT cl_int clp_svm_free(clp_pool *pool, cl_command_queue queue, void *pointer)
{
    if (CLP_UNLIKELY(queue))
        return free_by_table(pool, queue, (uintptr_t)pointer);
    if (!clp_small_try_shortcut(pool, (uintptr_t)pointer))
        return free_by_table(pool, NULL, (uintptr_t)pointer);
    return CL_SUCCESS;
}

cl_int clp_svm_free_after(clp_pool *pool, void *pointer, cl_uint num_events, const cl_event *events)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_SVM, NULL, (uintptr_t)pointer},
                          &(clp_after){.events = events, .event_count = num_events});
}

/* ---- Binding -------------------------------------------------------------------------------- */

static cl_int bind_locked(clp_pool *pool, cl_kernel kernel)
{
    size_t count = 0;
    for (uint32_t tier = 0; tier <= CLP_WHOLE_TIER; tier++)
        count += (size_t)clp_heap_at(pool, CLP_KIND_SVM, tier)->chunks;
    void **const pointers = calloc(count + 1, sizeof *pointers);
    if (!pointers)
        return clp_fail_host_memory("the list of SVM chunks");
    /* Idle chunks are left out: another thread may release one before the kernel is launched. */
    count = 0;
    for (clp_link *link = pool->chunks.next; link != &pool->chunks; link = link->next) {
        const clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_pool);
        const clp_node *const first = clp_block(pool, chunk->first);
        if (chunk->kind == CLP_KIND_SVM && (first->right || first->bins != chunk->heap->idle))
            pointers[count++] = clp_pointer(chunk->memory.address);
    }
    /* Drivers refuse an empty list. */
    const cl_int status = count ? clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                      count * sizeof *pointers, pointers)
                                : CL_SUCCESS;
    free(pointers);
    return clp_driver(status, "clSetKernelExecInfo");
}

cl_int clp_svm_bind(clp_pool *pool, cl_kernel kernel)
{
    cl_context context = NULL;
    cl_int status = clp_require_svm(pool);
    if (status == CL_SUCCESS && !kernel)
        status = clp_fail(CL_INVALID_KERNEL, "the kernel is NULL");
    if (status == CL_SUCCESS)
        status =
            clp_driver(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL),
                       "clGetKernelInfo");
    if (status != CL_SUCCESS)
        return status;
    if (context != pool->settings.context)
        return clp_fail(CL_INVALID_CONTEXT, "the kernel is of another context than the pool");
    clp_lock(pool);
    status = bind_locked(pool, kernel);
    clp_unlock(pool);
    return status;
}

/* ---- Mapping -------------------------------------------------------------------------------- */

static cl_int map_chunks(clp_pool *pool, cl_map_flags flags)
{
    cl_int status = CL_SUCCESS;
    for (clp_link *link = pool->chunks.next; link != &pool->chunks && !status; link = link->next)
        status = clp_chunk_map(pool, CLP_OWNER(link, clp_chunk, in_pool), flags);
    return status;
}

/* A failed map is undone. After a failed unmap the pool counts as mapped, so it can be tried again.
 */
static cl_int set_mapping(clp_pool *pool, cl_map_flags flags)
{
    clp_lock_both(pool);
    cl_int status = CL_SUCCESS;
    if (!flags == !pool->map_flags)
        status = clp_fail(CL_INVALID_OPERATION, "the pool's SVM is %s mapped",
                          flags ? "already" : "not");
    else if ((status = map_chunks(pool, flags)) == CL_SUCCESS)
        pool->map_flags = flags;
    else if (flags)
        map_chunks(pool, 0);
    clp_unlock_both(pool);
    return status;
}

static cl_int check_for_mapping(const clp_pool *pool, cl_command_queue queue)
{
    const cl_int status = clp_require_svm(pool);
    return status == CL_SUCCESS && queue ? clp_queue_check(pool, queue, NULL) : status;
}

cl_int clp_svm_map(clp_pool *pool, cl_command_queue queue, cl_map_flags flags)
{
    cl_int status = check_for_mapping(pool, queue);
    if (status == CL_SUCCESS && (!flags || flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
        status = clp_fail(CL_INVALID_VALUE, "the flags must be CL_MAP_READ, CL_MAP_WRITE or both");
    if (status == CL_SUCCESS && queue)
        status = clp_driver(clFinish(queue), "clFinish");
    return status == CL_SUCCESS ? set_mapping(pool, flags) : status;
}

cl_int clp_svm_unmap(clp_pool *pool, cl_command_queue queue)
{
    const cl_int status = check_for_mapping(pool, queue);
    return status == CL_SUCCESS ? set_mapping(pool, 0) : status;
}

bool clp_svm_host_may_write(clp_pool *pool)
{
    if (pool->settings.grain != CLP_SVM_COARSE)
        return true;
    pthread_mutex_lock(&pool->growth);
    const bool may = pool->map_flags & CL_MAP_WRITE;
    pthread_mutex_unlock(&pool->growth);
    return may;
}
