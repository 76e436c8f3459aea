#include "pool/mapping.h"

#include "pool/locate.h"
#include "pool/store/chunk.h"

static cl_int map_chunks(clp_store *store, cl_map_flags flags)
{
    cl_int status = CL_SUCCESS;
    CLP_FOR_EACH (clp_chunk, chunk, &store->chunks, in_store)
        if ((status = clp_memory_map(store, &chunk->memory, flags)) != CL_SUCCESS)
            break;
    return status;
}

/* A failed map is undone. After a failed unmap the pool counts as mapped, so it can be tried again.
 */
static cl_int map_all(clp_store *store, cl_map_flags flags)
{
    if (!flags == !store->map_flags)
        return clp_fail(CL_INVALID_OPERATION, "the pool's SVM is %s mapped",
                        flags ? "already" : "not");
    if (store->mapped_blocks)
        return clp_fail(CL_INVALID_OPERATION,
                        "a block is already mapped: call clp_svm_unmap_block first");
    const cl_int status = map_chunks(store, flags);
    if (status == CL_SUCCESS)
        store->map_flags = flags;
    else if (flags)
        map_chunks(store, 0);
    return status;
}

static cl_int map_block(clp_pool *pool, void *pointer, cl_map_flags flags)
{
    clp_store *const store = &pool->store;
    if (store->map_flags)
        return clp_fail(CL_INVALID_OPERATION, "all of the pool's SVM is already mapped");
    clp_node_id id = CLP_NO_NODE;
    cl_int status = clp_locate_node(pool, &(clp_place){CLP_KIND_SVM, NULL, (uintptr_t)pointer},
                                    flags ? CLP_BLOCK_PLAIN : CLP_BLOCK_MAPPED, &id);
    if (status != CL_SUCCESS)
        return status;
    clp_block_set_state(clp_block(store, id), CLP_BLOCK_MAPPED);
    clp_memory range = {.kind = CLP_KIND_SVM,
                        .size = clp_block_requested(clp_block(store, id)),
                        .address = (uintptr_t)pointer,
                        .mapped = !flags};
    status = clp_memory_map(store, &range, flags);
    const bool is_mapped = status == CL_SUCCESS ? flags : range.mapped;
    clp_block_set_state(clp_block(store, id), is_mapped ? CLP_BLOCK_MAPPED : CLP_BLOCK_LIVE);
    store->mapped_blocks += (uint64_t)is_mapped - !flags;
    return status;
}

cl_int clp_mapping_set(clp_pool *pool, cl_command_queue queue, void *pointer, cl_map_flags flags)
{
    clp_store *const store = &pool->store;
    clp_lock(store);
    cl_int status = queue ? clp_queue_check(&pool->order.lanes, queue) : CL_SUCCESS;
    clp_unlock(store);
    if (status == CL_SUCCESS && queue && flags)
        status = clp_driver(store->backend->finish(queue), "clFinish");
    if (status != CL_SUCCESS)
        return status;
    clp_lock_both(store);
    status = pointer ? map_block(pool, pointer, flags) : map_all(store, flags);
    /* No kernel may use the pool's SVM now, so none is left that holds a list of it. */
    if (status == CL_SUCCESS && queue && flags && !pointer)
        clp_chunks_unlist(store);
    clp_unlock_both(store);
    return status;
}

bool clp_mapping_is_writable(clp_pool *pool)
{
    if (pool->store.settings.grain != CLP_SVM_COARSE)
        return true;
    clp_mutex_lock(&pool->store.growth);
    const bool is_writable = pool->store.map_flags & CL_MAP_WRITE;
    clp_mutex_unlock(&pool->store.growth);
    return is_writable;
}

/* AMD and Intel keep the bare pointers, and look them up when the kernel runs. The pool cannot know
 * when that is, so a chunk that is listed stays until the user says that the kernels are done. */
cl_int clp_mapping_bind(clp_pool *pool, cl_kernel kernel)
{
    clp_store *const store = &pool->store;
    size_t count = 0;
    clp_lock(store);
    void **const pointers = calloc((size_t)store->chunks_of[CLP_KIND_SVM] + 1, sizeof *pointers);
    CLP_FOR_EACH (clp_chunk, chunk, &store->chunks, in_store) {
        if (pointers && chunk->memory.kind == CLP_KIND_SVM &&
            !clp_hole_is_chunk(clp_block(store, chunk->first))) {
            chunk->listed = true;
            pointers[count++] = clp_pointer(chunk->memory.address);
        }
    }
    clp_unlock(store);
    const cl_int status = pointers ? store->backend->bind(store->backend, kernel, pointers, count)
                                   : clp_fail_host_memory("the list of SVM chunks");
    free(pointers);
    return status;
}
