/* Counters, the walk, and the integrity check. */
#include "pool/inspect.h"

#include "pool/guard.h"
#include "pool/index.h"
#include "pool/lane.h"
#include "pool/shard.h"
#include "pool/small.h"

clp_stats clp_snapshot(clp_pool *pool)
{
    clp_stats stats = {
        .pending = pool->pending,
        .reserved = pool->reserved,
        .peak_reserved = pool->peak_reserved,
        .metadata = sizeof *pool + pool->metadata,
        .driver_allocations = pool->driver_allocations,
        .sub_buffers = pool->sub_buffers,
    };
    clp_ledger_count(&pool->ledger, &stats);
    clp_caches_pause(pool);
    clp_shards_count(pool, &stats);
    for (clp_link *link = pool->caches.next; link != &pool->caches; link = link->next)
        clp_small_count(clp_cache_at(link), &stats);
    for (const clp_heap *heap = pool->heaps; heap < pool->heaps + CLP_HEAPS; heap++) {
        stats.chunks += heap->chunks;
        stats.idle += heap->idle_bytes;
        if (heap->idle)
            stats.largest_hole =
                clp_max(stats.largest_hole, clp_tlsf_largest_hole(&pool->ledger.nodes, heap->idle));
    }
    return stats;
}

void clp_pool_get_stats(clp_pool *pool, clp_stats *stats)
{
    if (stats)
        *stats = (clp_stats){0};
    if (!stats || !pool)
        return;
    clp_lock(pool);
    *stats = clp_snapshot(pool);
    clp_unlock(pool);
}

/* ---- The walk ------------------------------------------------------------------------------- */

/* Counts chunks and live blocks, and lists as many as there is room for. */
typedef struct pool_census {
    clp_walk_entry *entries;
    uint64_t capacity, count;
    uint64_t requested;
} pool_census;

static void census_add(pool_census *census, const clp_chunk *chunk, const clp_place *place,
                       uint64_t address, uint64_t size)
{
    const clp_kind kind = chunk->kind;
    if (census->count < census->capacity)
        census->entries[census->count] = (clp_walk_entry){
            .is_chunk = !place,
            .kind = kind,
            .buffer = place ? place->home : chunk->memory.buffer,
            .pointer = kind == CLP_KIND_SVM ? clp_pointer(address) : NULL,
            .offset = (size_t)(address - chunk->memory.address),
            .size = (size_t)size,
        };
    census->count++;
    census->requested += place ? size : 0;
}

static void census_slab(const clp_pool *pool, pool_census *census, const clp_node *block)
{
    clp_pool_slab *const slab = block->item;
    clp_place place = clp_block_place(block);
    for (uint32_t slot = 0; slot < clp_slots(slab)->slots;
         slot++, place.address += clp_slots(slab)->stride) {
        uint64_t size = 0;
        if (clp_slot_in_use(clp_slots(slab), slot)) {
            size = clp_slot_requested(slab, slot);
        } else if (slab->tracked && slab->tracked[slot / 64] & clp_slot_bit(slot)) {
            const clp_node_id id = clp_index_find(&pool->ledger, &place, CLP_ROLE_LIVE);
            size = id ? clp_block_requested(clp_block(pool, id)) : 0;
        }
        if (size)
            census_add(census, clp_block_chunk(block), &place, place.address, size);
    }
}

static void census_take(const clp_pool *pool, pool_census *census)
{
    for (clp_link *link = pool->chunks.next; link != &pool->chunks; link = link->next) {
        const clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_pool);
        census_add(census, chunk, NULL, chunk->memory.address, chunk->memory.size);
        for (clp_node_id id = chunk->first; id; id = clp_block(pool, id)->right) {
            const clp_node *const block = clp_block(pool, id);
            if (block->bins || clp_block_role(block) == CLP_ROLE_FREED)
                continue;
            const clp_place place = clp_block_place(block);
            if (clp_block_role(block) == CLP_ROLE_SLAB)
                census_slab(pool, census, block);
            else
                census_add(census, chunk, &place, block->offset, clp_block_requested(block));
        }
    }
}

cl_int clp_pool_walk(clp_pool *pool, clp_pool_visitor *visit, void *user)
{
    if (!pool || !visit)
        return clp_fail(CL_INVALID_VALUE, "the pool or the visitor is NULL");
    clp_lock(pool);
    const bool recalled = clp_shards_recall(pool, true) == CL_SUCCESS;
    const clp_stats stats = clp_snapshot(pool);
    pool_census census = {.capacity = stats.chunks + stats.blocks};
    census.entries = recalled ? calloc((size_t)census.capacity + 1, sizeof *census.entries) : NULL;
    if (census.entries)
        census_take(pool, &census);
    clp_unlock(pool);
    if (!census.entries)
        return clp_fail_host_memory("a walk's snapshot");
    for (uint64_t i = 0; i < census.capacity && visit(user, &census.entries[i]); i++)
        continue;
    free(census.entries);
    return CL_SUCCESS;
}

/* ---- The check ------------------------------------------------------------------------------ */

static cl_int broken(const char *what)
{
    return clp_fail(CLP_CORRUPTED, "the bookkeeping is corrupt: %s", what);
}

static cl_int check_blocks(clp_pool *pool, const clp_chunk *chunk)
{
    cl_int status = CL_SUCCESS;
    for (clp_node_id id = chunk->first; id && status == CL_SUCCESS;
         id = clp_block(pool, id)->right) {
        const clp_node *const block = clp_block(pool, id);
        if (block->bins) {
            if (block->bins != clp_bins_for(pool, block))
                status = broken("a hole is not where its ticket says");
        } else if (clp_block_role(block) != CLP_ROLE_FREED) {
            const clp_place place = clp_block_place(block);
            if (clp_index_find(&pool->ledger, &place, clp_block_role(block)) != id)
                status = broken("a block is missing from the index");
            else if (pool->settings.debug)
                status = clp_guard_check(pool, block, false);
        }
    }
    return status;
}

static cl_int check_structure(clp_pool *pool)
{
    uint64_t chained = 0, filed = 0, reserved = 0;
    cl_int status = CL_SUCCESS;
    for (clp_link *link = pool->chunks.next; link != &pool->chunks && !status; link = link->next) {
        const clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_pool);
        reserved += chunk->memory.size;
        status = clp_tlsf_check_region(&pool->ledger.nodes, chunk->first, chunk->memory.address,
                                       chunk->memory.size, &chained);
        if (status == CL_SUCCESS)
            status = check_blocks(pool, chunk);
    }
    for (size_t i = 0; i < CLP_HEAPS && !status; i++) {
        const clp_heap *const heap = &pool->heaps[i];
        if (heap->idle_count == heap->chunks && (heap->used || heap->blocks))
            return broken("a heap counts blocks, but its chunks hold none");
        if (heap->idle)
            status = clp_tlsf_check_bins(&pool->ledger.nodes, heap->idle, &filed);
        for (const clp_lane *lane = pool->lanes; lane && !status; lane = lane->next)
            if (lane->bins[i])
                status = clp_tlsf_check_bins(&pool->ledger.nodes, lane->bins[i], &filed);
    }
    if (status == CL_SUCCESS && (chained != filed || reserved != pool->reserved))
        return broken("the chunks and the bins disagree");
    return status;
}

static cl_int check_locked(clp_pool *pool)
{
    if (pool->settings.debug)
        clp_collect(pool, false); /* which looks at the guards of finished frees */
    if (*pool->late_damage)
        return clp_fail(CL_INVALID_OPERATION, "after a free, %s", pool->late_damage);
    cl_int status = clp_shards_recall(pool, true);
    const clp_stats stats = clp_snapshot(pool);
    if (status == CL_SUCCESS)
        status = check_structure(pool);
    if (status != CL_SUCCESS)
        return status;
    pool_census census = {0};
    census_take(pool, &census);
    if (census.count != stats.chunks + stats.blocks || census.requested != stats.requested ||
        stats.requested + stats.padding + stats.pending + stats.idle > stats.reserved)
        return broken("the counters and the blocks disagree");
    return pool->recorder ? clp_recorder_check(pool->recorder) : CL_SUCCESS;
}

cl_int clp_pool_check(clp_pool *pool)
{
    if (!pool)
        return clp_fail_no_pool();
    clp_lock_both(pool);
    const cl_int status = check_locked(pool);
    clp_unlock_both(pool);
    return status;
}
