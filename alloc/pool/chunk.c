#include "pool/guard.h"
#include "pool/handle.h"
#include "pool/heap.h"

static const struct {
    uint64_t largest_block;
    uint64_t largest_chunk; /* but a block that needs more gets a chunk of its own size */
} tiers[CLP_TIERS] = {
    {256 * CLP_KIB, 8 * CLP_MIB},
    {8 * CLP_MIB, 128 * CLP_MIB},
    {UINT64_MAX, CLP_GIB},
};

/* A split load may touch the whole of the word that holds a block's last byte. */
enum { WORD_BYTES = 4 };

uint64_t clp_single_chunk_size(const clp_settings *settings, clp_kind kind)
{
    if (!settings->single_chunk || kind == CLP_KIND_BUFFER)
        return 0;
    const uint64_t size = settings->chunk_size            ? settings->chunk_size
                          : settings->limit != UINT64_MAX ? settings->limit
                                                          : 64 * CLP_MIB;
    const uint64_t most = clp_min(settings->max_allocation[kind], settings->limit);
    return clp_min(clp_align_up(clp_min(size, most), WORD_BYTES), most);
}

void clp_tiers_init(clp_settings *settings)
{
    for (uint32_t kind = 0; kind < CLP_KINDS; kind++) {
        uint64_t *const top = settings->tier_top[kind];
        for (uint32_t tier = 0; tier + 1 < CLP_TIERS; tier++) {
            top[tier] = clp_max(tiers[tier].largest_block, settings->chunk_size);
            if (clp_single_chunk_size(settings, (clp_kind)kind))
                top[tier] = UINT64_MAX;
            else if (tier == 0 && settings->chunk_size)
                top[tier] = settings->chunk_size;
        }
    }
}

/* ---- Releasing ------------------------------------------------------------------------------ */

cl_int clp_chunk_map(clp_pool *pool, clp_chunk *chunk, cl_map_flags flags)
{
    if (chunk->kind != CLP_KIND_SVM || pool->settings.grain != CLP_SVM_COARSE ||
        !pool->backend->map)
        return CL_SUCCESS;
    if (flags && pool->settings.debug)
        flags = CL_MAP_READ | CL_MAP_WRITE; /* for the guards */
    clp_driver_begin(pool);
    const cl_int status = pool->backend->map(pool->backend, &chunk->memory, flags);
    clp_driver_end(pool);
    return status;
}

/* The chunk is in no list, so nobody else can reach it. */
static void chunk_free(clp_pool *pool, clp_chunk *chunk)
{
    clp_chunk_map(pool, chunk, 0);
    clp_handles_drop(pool, chunk);
    if (pool->settings.debug)
        clp_poison(pool, chunk, chunk->memory.address, chunk->memory.size, false);
    clp_driver_begin(pool);
    pool->backend->release(pool->backend, &chunk->memory);
    clp_driver_end(pool);
    clp_meta_free(pool, chunk, sizeof *chunk);
}

static void chunk_release(clp_pool *pool, clp_chunk *chunk)
{
    clp_list_remove(&chunk->in_pool);
    chunk->heap->chunks--;
    pool->reserved -= chunk->memory.size;
    chunk_free(pool, chunk);
}

void clp_chunk_release_idle(clp_pool *pool, clp_chunk *chunk)
{
    clp_heap_remove_idle_chunk(chunk);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that what is freed left its list */
    clp_tlsf_remove_region(&pool->ledger.nodes, chunk->first);
    chunk_release(pool, chunk);
}

static void release_oldest_idle(clp_pool *pool, clp_heap *heap)
{
    clp_chunk_release_idle(pool, CLP_OWNER(heap->idle_chunks.next, clp_chunk, in_idle));
}

void clp_chunks_trim(clp_pool *pool, uint64_t keep)
{
    for (uint32_t tier = CLP_TIERS + 1; tier-- > 0;) {
        for (uint32_t kind = 0; kind < CLP_KINDS; kind++) {
            clp_heap *const heap = clp_heap_at(pool, (clp_kind)kind, tier);
            while (heap->idle_count && pool->reserved > keep)
                release_oldest_idle(pool, heap);
        }
    }
}

void clp_chunks_destroy(clp_pool *pool)
{
    while (!clp_list_is_empty(&pool->chunks))
        chunk_release(pool, CLP_OWNER(pool->chunks.next, clp_chunk, in_pool));
    for (size_t i = 0; i < CLP_HEAPS; i++)
        clp_meta_free(pool, pool->heaps[i].idle, sizeof(clp_bins));
}

static void release_all_idle(clp_pool *pool, clp_heap *heap)
{
    while (heap->idle_count)
        release_oldest_idle(pool, heap);
}

/* A heap that must grow has found some idle chunks too small, and the larger one will serve in
 * their place. Whole allocations serve one size each, so as many stay as a busy program may come
 * back to. */
static void release_surplus(clp_pool *pool, clp_heap *heap, uint64_t least)
{
    if (heap->kind == CLP_KIND_BUFFER && clp_buffers_are_whole(pool))
        for (uint32_t tier = 0; tier < CLP_TIERS; tier++) /* these will never serve again */
            release_all_idle(pool, clp_heap_at(pool, CLP_KIND_BUFFER, tier));
    if (heap->tier == CLP_WHOLE_TIER) {
        while (heap->idle_bytes > clp_max(2 * heap->peak_used, 64 * CLP_MIB) ||
               heap->idle_count > clp_max(2 * heap->peak_blocks, 64))
            release_oldest_idle(pool, heap);
        return;
    }
    /* Releasing drops the lock, so the list is searched afresh each time. */
    for (clp_link *link = heap->idle_chunks.next; link != &heap->idle_chunks;) {
        clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_idle);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): what is freed has left the list */
        link = link->next;
        if (chunk->memory.size < least) {
            clp_chunk_release_idle(pool, chunk);
            link = heap->idle_chunks.next;
        }
    }
}

/* ---- Growing -------------------------------------------------------------------------------- */

/* A sixteenth of what is held and not idle bounds the unused end of the newest chunk by the same
 * share. Small pools grow faster, or they would go to the driver for every few blocks. */
static uint64_t ordinary_size(const clp_pool *pool, const clp_heap *heap)
{
    const clp_settings *const settings = &pool->settings;
    if (settings->chunk_size)
        return clp_min(settings->chunk_size, settings->max_allocation[heap->kind]);
    uint64_t held = pool->reserved;
    for (size_t i = 0; i < CLP_HEAPS; i++)
        held -= pool->heaps[i].idle_bytes;
    uint64_t size = clp_max(held / 16, clp_min(held / 4, CLP_MIB));
    size = clp_min(clp_max(size, 256 * CLP_KIB), tiers[heap->tier].largest_chunk);
    return clp_min(size, settings->limit / 8); /* leave some of a limit to the other heaps */
}

static uint64_t preferred_size(const clp_pool *pool, const clp_need *need, uint64_t least)
{
    const clp_heap *const heap = need->heap;
    if (heap->tier == CLP_WHOLE_TIER)
        return least;
    uint64_t size = ordinary_size(pool, heap);
    /* A chunk of buffers is full when it runs out of handles, however many bytes are left. */
    if (heap->kind == CLP_KIND_BUFFER &&
        (!pool->settings.chunk_size || heap->blocks >= CLP_MAX_HANDLES)) {
        const uint64_t mean = (heap->recent_bytes + need->size) / (heap->recent_blocks + 1);
        if (mean < size / CLP_MAX_HANDLES)
            size = clp_align_up(mean, need->align) * CLP_MAX_HANDLES;
    }
    if (heap->tier == CLP_TOP_TIER && size / CLP_MAX_SPLIT > need->size)
        size = need->size * CLP_MAX_SPLIT;
    return clp_align_up(clp_max(size, least), WORD_BYTES);
}

static bool is_out_of_memory(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
           status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
}

/* Halves the size for as long as the driver has no memory. */
static cl_int memory_create(clp_pool *pool, clp_chunk *chunk, uint64_t size, uint64_t least)
{
    clp_driver_begin(pool);
    cl_int status = CL_SUCCESS;
    for (;; size = clp_max(clp_align_down(size / 2, WORD_BYTES), least)) {
        chunk->memory = (clp_memory){.size = size};
        status = pool->backend->create(pool->backend, chunk->kind, &chunk->memory);
        if (size == least || !is_out_of_memory(status))
            break;
    }
    clp_driver_end(pool);
    return is_out_of_memory(status) ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status;
}

static cl_int chunk_create(clp_pool *pool, clp_need *need, uint64_t size, uint64_t least)
{
    clp_heap *const heap = need->heap;
    if (!heap->idle)
        heap->idle = clp_meta_alloc(pool, sizeof *heap->idle);
    clp_chunk *const chunk = heap->idle ? clp_meta_alloc(pool, sizeof *chunk) : NULL;
    if (!chunk)
        return clp_fail_bookkeeping();
    chunk->heap = heap;
    chunk->kind = heap->kind;
    cl_int status = memory_create(pool, chunk, size, least);
    if (status != CL_SUCCESS) {
        clp_meta_free(pool, chunk, sizeof *chunk);
        return status;
    }
    status = clp_chunk_map(pool, chunk, pool->map_flags);
    if (status == CL_SUCCESS && !clp_nodes_reserve(&pool->ledger.nodes))
        status = clp_fail_bookkeeping();
    if (status != CL_SUCCESS) {
        chunk_free(pool, chunk);
        return status;
    }

    chunk->first =
        clp_tlsf_add_region(&pool->ledger.nodes, chunk->memory.address, chunk->memory.size, chunk);
    if (pool->settings.debug)
        clp_poison(pool, chunk, chunk->memory.address, chunk->memory.size, true);
    clp_tlsf_release(&pool->ledger.nodes, chunk->first, heap->idle);
    clp_heap_add_idle_chunk(chunk);
    clp_list_append(&pool->chunks, &chunk->in_pool);
    heap->chunks++;
    heap->recent_bytes = heap->recent_blocks = 0;
    pool->reserved += chunk->memory.size;
    pool->peak_reserved = clp_max(pool->peak_reserved, pool->reserved);
    pool->driver_allocations++;
    need->fresh = chunk->first;
    return CL_SUCCESS;
}

cl_int clp_chunk_grow(clp_pool *pool, clp_need *need)
{
    const clp_settings *const settings = &pool->settings;
    clp_heap *const heap = need->heap;
    /* Offsets in a buffer begin at 0. SVM may begin anywhere, so it needs room to be aligned. */
    const uint64_t base = settings->alignment[heap->kind];
    const bool may_skip = heap->kind == CLP_KIND_SVM && need->align > base;
    const uint64_t least = need->size + (may_skip ? need->align - base : 0);

    const uint64_t single = heap->tier == 0 ? clp_single_chunk_size(settings, heap->kind) : 0;
    if (single) {
        const bool fits = least <= single && single <= settings->limit - pool->reserved;
        return fits && !heap->chunks ? chunk_create(pool, need, single, single) : CLP_NO_ROOM;
    }
    heap->peak_used = clp_max(heap->peak_used, heap->used + need->size);
    heap->peak_blocks = clp_max(heap->peak_blocks, heap->blocks + 1);
    release_surplus(pool, heap, least);
    const uint64_t room =
        clp_min(settings->limit - pool->reserved, settings->max_allocation[heap->kind]);
    if (least > room)
        return CLP_NO_ROOM;
    return chunk_create(pool, need, clp_min(preferred_size(pool, need, least), room), least);
}
