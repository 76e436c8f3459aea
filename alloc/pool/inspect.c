#include "pool/inspect.h"

#include "pool/collect.h"
#include "pool/thread/slot.h"

clp_stats clp_snapshot(clp_pool *pool)
{
    clp_stats stats = {.pending = pool->order.pending, .metadata = sizeof *pool};
    clp_store_count(&pool->store, &stats);
    clp_caches_pause(&pool->caches);
    clp_shards_count(&pool->shards, &stats);
    CLP_FOR_EACH (const clp_cache, cache, &pool->caches.all, in_pool)
        clp_slabs_count(&cache->slabs, &stats);
    return stats;
}

/* ---- The list ------------------------------------------------------------------------------- */

/* Counts chunks and live blocks. Where it has arrays, they have room for what the counters say. */
typedef struct census {
    clp_walk_entry *entries;
    clp_watched *watched; /* the live blocks that are not slots */
    uint64_t capacity, count, watched_count;
    uint64_t requested, footprints, slabs;
} census;

static void census_add(census *self, const clp_chunk *chunk, const clp_place *place,
                       uint64_t address, uint64_t size)
{
    const clp_kind kind = chunk->memory.kind;
    if (self->entries && self->count < self->capacity)
        self->entries[self->count] = (clp_walk_entry){
            .is_chunk = !place,
            .kind = kind,
            .buffer = place ? place->home : chunk->home,
            .pointer = clp_kinds[kind].has_address ? clp_pointer(address) : NULL,
            .offset = (size_t)(address - chunk->memory.address),
            .size = (size_t)size,
        };
    self->count++;
    self->requested += place ? size : 0;
}

static void census_slab(const clp_store *store, census *self, const clp_node *block)
{
    clp_pool_slab *const slab = block->item;
    clp_place place = clp_block_place(block);
    self->slabs++;
    for (uint32_t slot = 0; slot < clp_slots(slab)->slots;
         slot++, place.address += clp_slots(slab)->stride) {
        uint64_t size = 0;
        if (clp_slot_in_use(clp_slots(slab), slot)) {
            size = clp_slot_requested(slab, slot);
        } else if (slab->tracked && slab->tracked[slot / 64] & clp_slot_bit(slot)) {
            const clp_node_id id = *clp_index_link(&store->blocks, &place, false);
            size = id ? clp_block_requested(clp_block(store, id)) : 0;
        }
        self->footprints += size ? clp_slots(slab)->stride : 0;
        if (size)
            census_add(self, clp_block_chunk(block), &place, place.address, size);
    }
}

/* The shards have been recalled, and the caches paused. */
static void census_take(const clp_store *store, census *self)
{
    CLP_FOR_EACH (const clp_chunk, chunk, &store->chunks, in_store) {
        census_add(self, chunk, NULL, chunk->memory.address, chunk->memory.size);
        for (clp_node_id id = chunk->first; id; id = clp_block(store, id)->right) {
            const clp_node *const block = clp_block(store, id);
            if (clp_node_is(block, CLP_BLOCK_SLAB))
                census_slab(store, self, block);
            if (!clp_node_is_live(block))
                continue;
            const clp_place place = clp_block_place(block);
            self->footprints += clp_block_footprint(block);
            if (self->watched && self->watched_count < self->capacity)
                self->watched[self->watched_count++] = clp_block_watched(block);
            census_add(self, chunk, &place, block->offset, clp_block_requested(block));
        }
    }
}

cl_int clp_inspect_list(clp_pool *pool, clp_walk_entry **entries, size_t *count)
{
    clp_lock(&pool->store);
    const bool recalled = clp_shards_recall(&pool->shards, true) == CL_SUCCESS;
    const clp_stats stats = clp_snapshot(pool);
    census self = {.capacity = stats.chunks + stats.blocks};
    self.entries = recalled ? calloc((size_t)self.capacity + 1, sizeof *self.entries) : NULL;
    if (self.entries)
        census_take(&pool->store, &self);
    clp_unlock(&pool->store);
    *entries = self.entries;
    *count = (size_t)self.capacity;
    return self.entries ? CL_SUCCESS : clp_fail_host_memory("a walk's snapshot");
}

/* ---- The check ------------------------------------------------------------------------------ */

/* A shard's structures are checked by recalling them, which makes them the store's. */
static cl_int check_parts(clp_pool *pool, census *self)
{
    cl_int status = clp_shards_recall(&pool->shards, true);
    const clp_stats stats = clp_snapshot(pool);
    uint64_t pending_holes = 0, slabs = 0;
    if (status == CL_SUCCESS)
        status = clp_order_check(&pool->order, &pending_holes);
    if (status == CL_SUCCESS)
        status = clp_store_check(&pool->store, pending_holes);
    CLP_FOR_EACH (const clp_cache, cache, &pool->caches.all, in_pool)
        if (status == CL_SUCCESS)
            status = clp_slabs_check(&pool->store, &cache->slabs, &slabs);
    self->capacity = stats.blocks;
    if (status == CL_SUCCESS && pool->store.settings.guard_bytes &&
        !(self->watched = calloc((size_t)self->capacity + 1, sizeof *self->watched)))
        status = clp_fail_host_memory("a list of the guards");
    if (status != CL_SUCCESS)
        return status;
    census_take(&pool->store, self);
    if (self->count != stats.chunks + stats.blocks || self->requested != stats.requested ||
        self->footprints != stats.requested + stats.padding || self->slabs != slabs ||
        stats.requested + stats.padding + stats.pending + stats.idle > stats.reserved)
        return clp_fail_corrupt("the counters and the blocks disagree");
    return CL_SUCCESS;
}

cl_int clp_inspect_check(clp_pool *pool)
{
    clp_store *const store = &pool->store;
    census self = {0};
    clp_lock_both(store);
    /* That looks at the guards of finished frees. It takes a second look to see a new marker. */
    if (store->settings.guard_bytes && clp_collect(pool, CLP_FULL_EFFORT))
        clp_collect(pool, CLP_FULL_EFFORT);
    cl_int status = check_parts(pool, &self);
    clp_unlock(store);
    if (status == CL_SUCCESS && store->debug)
        status = clp_debug_check(store->debug, self.watched, (size_t)self.watched_count);
    clp_mutex_unlock(&store->growth);
    free(self.watched);
    return status;
}
