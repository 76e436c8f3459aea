#include "pool/store/chunk.h"

#include "pool/store/handle.h"

cl_int clp_memory_map(clp_store *store, clp_memory *range, cl_map_flags flags)
{
    assert(clp_locked_both(store));
    if (range->kind != CLP_KIND_SVM || store->settings.grain != CLP_SVM_COARSE)
        return CL_SUCCESS;
    if (flags && store->settings.guard_bytes)
        flags = CL_MAP_READ | CL_MAP_WRITE;
    clp_unlock(store);
    const cl_int status = store->backend->map(store->backend, range, flags);
    clp_lock(store);
    return status;
}

/* ---- Releasing ------------------------------------------------------------------------------ */

/* The chunk is in no list, so nobody else can reach it. */
static void chunk_free(clp_store *store, clp_chunk *chunk)
{
    if (chunk->memory.mapped)
        clp_memory_map(store, &chunk->memory, 0);
    clp_handles_release(store, chunk);
    clp_unlock(store);
    clp_debug_chunk(store->debug, &chunk->memory, false);
    store->backend->release(store->backend, &chunk->memory);
    clp_lock(store);
    clp_meta_free(store, chunk, sizeof *chunk);
}

static void chunk_count(clp_store *store, const clp_chunk *chunk, int64_t sign)
{
    clp_chunk_group *const group = clp_group_of(store, chunk);
    group->count += (uint64_t)sign;
    group->bytes += (uint64_t)sign * chunk->memory.size;
    store->chunks_of[chunk->memory.kind] += (uint64_t)sign;
    store->reserved += (uint64_t)sign * chunk->memory.size;
    store->handles.crowded = false;
    store->peak_reserved = clp_max(store->peak_reserved, store->reserved);
}

/* Out of the store, and on to a list of those that must be freed. */
static void chunk_doom(clp_store *store, clp_chunk *chunk, clp_link *doomed)
{
    chunk_count(store, chunk, -1);
    clp_list_remove(&chunk->in_store);
    clp_list_append(doomed, &chunk->in_store);
}

static void chunks_free(clp_store *store, const clp_link *doomed)
{
    for (clp_link *link = doomed->next; link != doomed;) {
        clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_store);
        link = link->next;
        chunk_free(store, chunk);
    }
}

void clp_chunks_release_idle(clp_store *store, clp_chunk_group *group, uint64_t bytes,
                             uint64_t count)
{
    assert(clp_locked_both(store));
    clp_link doomed;
    clp_list_init(&doomed);
    for (clp_link *link = group->idle.next; link != &group->idle && (bytes || count);) {
        clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_idle);
        link = link->next;
        if (chunk->listed)
            continue;
        bytes = clp_excess(bytes, chunk->memory.size);
        count = clp_excess(count, 1);
        clp_chunk_is_used(store, chunk);
        clp_tlsf_remove_region(&store->blocks.nodes, chunk->first);
        chunk_doom(store, chunk, &doomed);
    }
    chunks_free(store, &doomed);
}

void clp_chunks_trim(clp_store *store, uint64_t keep)
{
    clp_chunks_release_idle(store, &store->whole, clp_excess(store->reserved, keep), 0);
    clp_chunks_release_idle(store, &store->carved, clp_excess(store->reserved, keep), 0);
}

void clp_chunks_unlist(clp_store *store)
{
    assert(clp_locked(store));
    CLP_FOR_EACH (clp_chunk, chunk, &store->chunks, in_store)
        chunk->listed = false;
}

void clp_chunks_destroy(clp_store *store)
{
    assert(clp_locked_both(store));
    clp_link doomed;
    clp_list_init(&doomed);
    while (!clp_list_is_empty(&store->chunks))
        chunk_doom(store, CLP_OWNER(store->chunks.next, clp_chunk, in_store), &doomed);
    chunks_free(store, &doomed);
}

/* ---- Creating ------------------------------------------------------------------------------- */

static bool is_out_of_memory(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
           status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

static cl_int memory_create(clp_store *store, clp_memory *memory, clp_kind kind, uint64_t size,
                            uint64_t least)
{
    clp_unlock(store);
    cl_int status = CL_SUCCESS;
    for (;; size = clp_max(clp_align_down(size / 2, sizeof(cl_uint)), least)) {
        *memory = (clp_memory){.kind = kind, .size = size};
        status = store->backend->create(store->backend, memory);
        if (size == least || !is_out_of_memory(status))
            break;
    }
    if (status == CL_SUCCESS)
        clp_debug_chunk(store->debug, memory, true);
    clp_lock(store);
    return is_out_of_memory(status) ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status;
}

cl_int clp_chunk_create(clp_store *store, clp_need *need, uint64_t size, uint64_t least)
{
    assert(clp_locked_both(store) && least <= size);
    clp_chunk *const chunk = clp_meta_alloc(store, sizeof *chunk);
    cl_int status = chunk ? memory_create(store, &chunk->memory, need->kind, size, least)
                          : clp_fail_bookkeeping();
    if (status != CL_SUCCESS) {
        clp_meta_free(store, chunk, sizeof *chunk);
        return status;
    }
    const clp_memory *const memory = &chunk->memory;
    const bool small = memory->size <= store->settings.kinds[need->kind].max_small;
    chunk->home = clp_kinds[need->kind].has_address ? NULL : memory->buffer;
    chunk->tier = need->whole ? CLP_TIER_WHOLE : small ? CLP_TIER_SMALL : CLP_TIER_LARGE;
    chunk->idle = clp_holes_open(store, &store->idle, need->kind, chunk->tier);
    if (store->map_flags)
        status = clp_memory_map(store, &chunk->memory, store->map_flags);
    if (status == CL_SUCCESS && (!chunk->idle || !clp_nodes_reserve(&store->blocks.nodes)))
        status = clp_fail_bookkeeping();
    if (status != CL_SUCCESS) {
        chunk_free(store, chunk);
        return status;
    }
    clp_handle_is_new(store, memory->buffer);
    need->fresh = chunk->first =
        clp_tlsf_add_region(&store->blocks.nodes, memory->address, memory->size, chunk);
    clp_hole_make_idle(store, chunk->first);
    clp_list_append(&store->chunks, &chunk->in_store);
    chunk_count(store, chunk, 1);
    store->driver_allocations++;
    return CL_SUCCESS;
}
