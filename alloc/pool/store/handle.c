#include "pool/store/handle.h"

#include <string.h>

/* A chunk's are in the order in which they were freed, and never overlap. */
typedef struct clp_kept_handle {
    uint64_t offset, size;
    cl_mem handle;
} clp_kept_handle;

static cl_mem kept_remove(clp_store *store, clp_chunk *chunk, uint32_t i)
{
    cl_mem handle = chunk->kept[i].handle;
    if (--chunk->kept_count == 0)
        clp_list_remove(&chunk->in_keeping);
    store->handles.kept--;
    if (i < chunk->kept_count)
        memmove(&chunk->kept[i], &chunk->kept[i + 1],
                (chunk->kept_count - i) * sizeof *chunk->kept);
    return handle;
}

static bool kept_add(clp_store *store, clp_chunk *chunk, clp_kept_handle added)
{
    if (chunk->kept_count == chunk->kept_capacity) {
        const uint32_t capacity = chunk->kept_capacity ? 2 * chunk->kept_capacity : 4;
        clp_kept_handle *const kept = realloc(chunk->kept, capacity * sizeof *kept);
        if (!kept)
            return false;
        store->metadata += (capacity - chunk->kept_capacity) * sizeof *kept;
        chunk->kept = kept;
        chunk->kept_capacity = capacity;
    }
    if (chunk->kept_count == 0)
        clp_list_append(&store->handles.keeping, &chunk->in_keeping);
    chunk->kept[chunk->kept_count++] = added;
    store->handles.kept++;
    return true;
}

/* The newest that overlaps a range, or NULL. */
static const clp_kept_handle *kept_across(const clp_chunk *chunk, uint64_t offset, uint64_t size)
{
    for (uint32_t i = chunk->kept_count; i-- > 0;)
        if (chunk->kept[i].offset < offset + size &&
            offset < chunk->kept[i].offset + chunk->kept[i].size)
            return &chunk->kept[i];
    return NULL;
}

bool clp_handle_is_kept(const clp_node *hole, uint64_t size)
{
    const clp_kept_handle *const kept = kept_across(clp_block_chunk(hole), hole->offset, size);
    return kept && kept->offset == hole->offset && kept->size == size;
}

void clp_handle_release(clp_store *store, cl_mem handle)
{
    if (handle) {
        clp_unlock(store);
        store->backend->release_handle(handle);
        clp_lock(store);
    }
}

static void count_live(clp_store *store, clp_chunk *chunk, int32_t change)
{
    chunk->live_handles += (uint32_t)change;
    store->handles.live += (uint64_t)change;
}

/* An owned buffer's handle may be gone, and its address given to another, before its destructor has
 * been called. The old block then goes by an odd number, which no handle is. */
void clp_handle_is_new(clp_store *store, cl_mem handle)
{
    clp_blocks *const blocks = &store->blocks;
    clp_node_id *const link =
        clp_index_link(blocks, &(clp_place){CLP_KIND_BUFFER, handle, 0}, false);
    const clp_node_id id = *link;
    if (!id)
        return;
    clp_index_unlink(blocks, link);
    clp_block(store, id)->item = clp_pointer((uint64_t)id + 1);
    clp_index_insert(blocks, id, &(clp_place){CLP_KIND_BUFFER, clp_block(store, id)->item, 0});
}

static cl_int reuse_or_create(clp_store *store, clp_chunk *chunk, uint64_t offset, uint64_t size,
                              cl_mem *handle)
{
    for (const clp_kept_handle *kept; (kept = kept_across(chunk, offset, size));) {
        const bool same = kept->offset == offset && kept->size == size;
        *handle = kept_remove(store, chunk, (uint32_t)(kept - chunk->kept));
        if (same)
            return CL_SUCCESS;
        clp_handle_release(store, *handle);
    }
    if (chunk->kept_count && chunk->live_handles + chunk->kept_count > CLP_MAX_HANDLES)
        clp_handle_release(store, kept_remove(store, chunk, 0));
    clp_unlock(store);
    const cl_int status =
        store->backend->create_handle(store->backend, chunk->memory.buffer, offset, size, handle);
    clp_lock(store);
    if (status == CL_SUCCESS) {
        store->handles.created++;
        clp_handle_is_new(store, *handle);
    }
    return status;
}

cl_int clp_handle_attach(clp_store *store, clp_node_id id, uint64_t size, bool owned)
{
    assert(clp_locked(store) && clp_node_is(clp_block(store, id), CLP_BLOCK_HELD));
    clp_chunk *const chunk = clp_block_chunk(clp_block(store, id));
    if (chunk->tier == CLP_TIER_WHOLE && store->settings.loose_sizes)
        size = chunk->memory.size;
    cl_mem handle = chunk->memory.buffer;
    if (chunk->tier != CLP_TIER_WHOLE || size != chunk->memory.size || owned) {
        store->handles.recent_count++;
        store->handles.recent_bytes += clp_block(store, id)->size;
        count_live(store, chunk, 1);
        const cl_int status =
            reuse_or_create(store, chunk, clp_block(store, id)->offset, size, &handle);
        if (status != CL_SUCCESS) {
            count_live(store, chunk, -1);
            return status;
        }
    }
    clp_block(store, id)->item = handle;
    return CL_SUCCESS;
}

cl_mem clp_handle_detach(clp_store *store, const clp_node *block, bool keep)
{
    assert(clp_locked(store) && clp_kinds[clp_block_kind(block)].has_handle);
    clp_chunk *const chunk = clp_block_chunk(block);
    if (block->item == chunk->memory.buffer)
        return NULL;
    count_live(store, chunk, -1);
    if (!keep ||
        !kept_add(store, chunk,
                  (clp_kept_handle){block->offset, clp_block_requested(block), block->item}))
        return block->item;
    return store->handles.kept > CLP_MAX_KEPT_HANDLES
               ? kept_remove(store, CLP_OWNER(store->handles.keeping.next, clp_chunk, in_keeping),
                             0)
               : NULL;
}

void clp_handles_release(clp_store *store, clp_chunk *chunk)
{
    for (clp_node_id id = chunk->first; id && chunk->live_handles;
         id = clp_block(store, id)->right) {
        const clp_node *const block = clp_block(store, id);
        if (clp_node_is(block, CLP_BLOCK_LIVE))
            clp_handle_release(store, clp_handle_detach(store, block, false));
    }
    while (chunk->kept_count)
        clp_handle_release(store, kept_remove(store, chunk, chunk->kept_count - 1));
    clp_meta_free(store, chunk->kept, chunk->kept_capacity * sizeof *chunk->kept);
}

bool clp_handle_is_idle(const clp_store *store, cl_mem handle)
{
    CLP_FOR_EACH (const clp_chunk, chunk, &store->chunks, in_store) {
        if (chunk->tier == CLP_TIER_WHOLE && chunk->memory.buffer == handle)
            return true;
        for (uint32_t i = 0; i < chunk->kept_count; i++)
            if (chunk->kept[i].handle == handle)
                return true;
    }
    return false;
}
