#include "pool/handle.h"

#include "pool/heap.h"

#include <string.h>

/* A chunk's are in the order in which they were freed. */
typedef struct clp_kept_handle {
    uint64_t offset, size;
    cl_mem handle;
} clp_kept_handle;

static cl_mem kept_remove(clp_pool *pool, clp_chunk *chunk, uint32_t i)
{
    cl_mem handle = chunk->kept[i].handle;
    if (--chunk->kept_count == 0)
        clp_list_remove(&chunk->in_keepers);
    pool->kept_handles--;
    memmove(&chunk->kept[i], &chunk->kept[i + 1], (chunk->kept_count - i) * sizeof *chunk->kept);
    return handle;
}

static void kept_release_oldest(clp_pool *pool, clp_chunk *chunk)
{
    pool->backend->release_handle(kept_remove(pool, chunk, 0));
}

static bool kept_make_room(clp_pool *pool, clp_chunk *chunk)
{
    if (pool->kept_handles == CLP_MAX_KEPT_HANDLES)
        kept_release_oldest(pool, CLP_OWNER(pool->keepers.next, clp_chunk, in_keepers));
    if (chunk->kept_count < chunk->kept_capacity)
        return true;
    const uint32_t capacity = chunk->kept_capacity ? 2 * chunk->kept_capacity : 4;
    clp_kept_handle *const kept = realloc(chunk->kept, capacity * sizeof *kept);
    if (!kept)
        return false;
    pool->metadata += (capacity - chunk->kept_capacity) * sizeof *kept;
    chunk->kept = kept;
    chunk->kept_capacity = capacity;
    return true;
}

void clp_handles_note_thread(clp_pool *pool)
{
    if (!pool->buffer_threads.any)
        pool->buffer_threads.first = pthread_self();
    pool->buffer_threads.any = true;
    pool->buffer_threads.several |= !pthread_equal(pool->buffer_threads.first, pthread_self());
}

bool clp_handle_is_kept(const clp_node *hole, uint64_t size)
{
    const clp_chunk *const chunk = clp_block_chunk(hole);
    for (uint32_t i = chunk->kept_count; i-- > 0;)
        if (chunk->kept[i].offset == hole->offset)
            return chunk->kept[i].size == size;
    return false;
}

cl_int clp_handle_attach(clp_pool *pool, clp_node *block, uint64_t size)
{
    clp_chunk *const chunk = clp_block_chunk(block);
    if (chunk->heap->tier == CLP_WHOLE_TIER && size == block->size) { /* else it has a guard */
        block->item = chunk->memory.buffer;
        return CL_SUCCESS;
    }
    cl_mem handle = NULL;
    for (uint32_t i = chunk->kept_count; i-- > 0 && !handle;) {
        const clp_kept_handle kept = chunk->kept[i];
        if (kept.offset == block->offset && kept.size == size)
            handle = kept_remove(pool, chunk, i);
        else if (kept.offset < block->offset + size && block->offset < kept.offset + kept.size)
            pool->backend->release_handle(kept_remove(pool, chunk, i));
    }
    if (!handle) {
        if (chunk->kept_count && chunk->live_handles + chunk->kept_count >= CLP_MAX_HANDLES)
            kept_release_oldest(pool, chunk);
        const cl_int status = pool->backend->create_handle(pool->backend, chunk->memory.buffer,
                                                           block->offset, size, &handle);
        if (status != CL_SUCCESS)
            return status;
        pool->sub_buffers++;
    }
    block->item = handle;
    chunk->live_handles++;
    return CL_SUCCESS;
}

void clp_handle_detach(clp_pool *pool, clp_node *block, bool surrender)
{
    clp_chunk *const chunk = clp_block_chunk(block);
    if (block->item == chunk->memory.buffer)
        return;
    if (!surrender && kept_make_room(pool, chunk)) {
        if (chunk->kept_count == 0)
            clp_list_append(&pool->keepers, &chunk->in_keepers);
        chunk->kept[chunk->kept_count++] =
            (clp_kept_handle){block->offset, clp_block_requested(block), block->item};
        pool->kept_handles++;
    } else if (!surrender) {
        pool->backend->release_handle(block->item);
    }
    /* Not at the first free, or a chunk at its bound would be plugged again at every allocation. */
    if (--chunk->live_handles <= CLP_MAX_HANDLES * 3 / 4)
        clp_heap_unplug(pool, chunk);
}

void clp_handles_drop(clp_pool *pool, clp_chunk *chunk)
{
    for (clp_node_id id = chunk->first; chunk->live_handles; id = clp_block(pool, id)->right) {
        const clp_node *const block = clp_block(pool, id);
        if (!block->bins && clp_block_role(block) == CLP_ROLE_LIVE) {
            pool->backend->release_handle(block->item);
            chunk->live_handles--;
        }
    }
    while (chunk->kept_count)
        pool->backend->release_handle(kept_remove(pool, chunk, chunk->kept_count - 1));
    clp_meta_free(pool, chunk->kept, chunk->kept_capacity * sizeof *chunk->kept);
}

bool clp_handle_is_idle(const clp_pool *pool, cl_mem handle)
{
    for (clp_link *link = pool->chunks.next; link != &pool->chunks; link = link->next) {
        const clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_pool);
        if (chunk->heap->tier == CLP_WHOLE_TIER && chunk->memory.buffer == handle)
            return true;
        for (uint32_t i = 0; i < chunk->kept_count; i++)
            if (chunk->kept[i].handle == handle)
                return true;
    }
    return false;
}
