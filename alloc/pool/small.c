#include "pool/small.h"

#include "pool/heap.h"
#include "pool/index.h"

#include <assert.h>

enum { DETOURS = 64 }; /* after so many, absorbing is worth the lock */

/* ---- A cache's slabs ------------------------------------------------------------------------ */

static void slab_join(clp_pool *pool, clp_class *size_class, clp_pool_slab *slab)
{
    slab->size_class = size_class;
    slab->top = size_class->top;
    clp_table_add(pool, &size_class->cache->table, slab);
    clp_class_add(size_class, slab);
}

static void slab_leave(clp_pool_slab *slab)
{
    assert(!slab->in_inbox);
    clp_table_remove(&slab->size_class->cache->table, slab);
    clp_class_remove(slab);
}

static size_t slab_bytes(const clp_class *size_class)
{
    return sizeof(clp_pool_slab) + sizeof(clp_slab) +
           clp_slab_extra_bytes(size_class->stride, size_class->padded);
}

static cl_int slab_create(clp_pool *pool, clp_class *size_class, const clp_need *need)
{
    if (!clp_nodes_reserve(&pool->ledger.nodes))
        return clp_fail_bookkeeping();
    const clp_node_id id = clp_heap_take(pool, need, NULL);
    if (!id)
        return CLP_NO_ROOM;
    clp_pool_slab *const slab = clp_meta_alloc(pool, slab_bytes(size_class));
    if (!slab) {
        clp_heap_give(pool, id, need->heap->idle);
        return clp_fail_bookkeeping();
    }
    clp_node *const block = clp_block(pool, id);
    clp_block_set_role(block, CLP_ROLE_SLAB);
    block->item = slab;
    const clp_place place = clp_block_place(block);
    clp_index_insert(&pool->ledger, id, &place);
    slab->home = place.home;
    atomic_init(&slab->tag, clp_slab_tag(size_class->kind, block->offset));
    slab->block = id;
    clp_slab_init(clp_slots(slab), size_class->stride, size_class->padded);
    slab_join(pool, size_class, slab);
    return CL_SUCCESS;
}

static void slab_free(clp_pool *pool, clp_pool_slab *slab)
{
    clp_meta_free(pool, slab->tracked, clp_tracked_bytes(slab));
    clp_meta_free(pool, slab, slab_bytes(slab->size_class));
}

static void slab_release(clp_pool *pool, clp_pool_slab *slab)
{
    slab_leave(slab);
    clp_index_remove(&pool->ledger, slab->block);
    clp_heap_give(pool, slab->block, clp_block_chunk(clp_block(pool, slab->block))->heap->idle);
    slab_free(pool, slab);
}

static void class_release_surplus(clp_pool *pool, clp_class *size_class)
{
    while (clp_class_has_surplus(size_class))
        slab_release(pool, clp_first_slab(&size_class->empty));
}

/* Takes over a partly used slab that a thread left behind when it exited. */
static void class_inherit(clp_pool *pool, clp_class *size_class)
{
    for (clp_link *link = pool->caches.next; link != &pool->caches; link = link->next) {
        clp_cache *const other = clp_cache_at(link);
        if (other->has_thread)
            continue;
        const clp_class *const theirs = clp_class_of(
            *clp_cache_top(other, size_class->kind, size_class->stride - 1, size_class->padded));
        if (!theirs)
            continue;
        clp_small_absorb(pool, other);
        clp_pool_slab *const slab = clp_first_slab(&theirs->partial);
        if (slab) {
            slab_leave(slab);
            slab_join(pool, size_class, slab);
            return;
        }
    }
}

/* ---- Allocating and freeing ----------------------------------------------------------------- */

static bool needs_padding(const clp_request *request)
{
    return request->size % request->align != 0;
}

static clp_free_slot **top_for(clp_cache *cache, const clp_request *request)
{
    return clp_cache_top(cache, request->kind, clp_last_byte(request->size, request->align),
                         needs_padding(request));
}

static bool class_pop(clp_class *size_class, uint64_t size, clp_place *place)
{
    return clp_class_refill(size_class) &&
           clp_cache_pop(size_class->cache, size_class->kind, size_class->top,
                         size_class->stride - size, place);
}

bool clp_small_retry_alloc(const clp_pool *pool, const clp_request *request, clp_place *place)
{
    clp_cache *const cache = clp_cache_find(pool) ? clp_cache_enter(pool) : NULL;
    if (!cache)
        return false;
    clp_class *const size_class = clp_class_of(*top_for(cache, request));
    const bool done = size_class && class_pop(size_class, request->size, place);
    clp_cache_leave(cache);
    return done;
}

bool clp_small_retry_free(clp_pool *pool, const clp_place *place)
{
    clp_cache *const cache = clp_cache_find(pool) ? clp_cache_enter(pool) : NULL;
    if (!cache)
        return false;
    clp_pool_slab *const slab =
        place->kind == CLP_KIND_BUFFER
            ? NULL
            : clp_table_find(&cache->table, place->kind, place->home, place->address);
    uint32_t slot = 0;
    if (!slab || !clp_slot_locate(slab, place->address, &slot)) {
        clp_cache_leave(cache);
        return false;
    }
    clp_class *const size_class = slab->size_class;
    if (clp_stack_is_full(*slab->top))
        clp_class_flush(size_class, false);
    clp_cache_push(cache, place->kind, slab, place->address);
    const bool surplus = clp_class_has_surplus(size_class);
    const bool absorb =
        clp_bits_get(&slab->tag) & CLP_TAG_HAS_AWAY && ++cache->detours % DETOURS == 0;
    clp_cache_leave(cache);
    if (surplus || absorb) {
        clp_lock(pool);
        clp_small_absorb(pool, cache);
        class_release_surplus(pool, size_class);
        clp_unlock(pool);
    }
    return true;
}

cl_int clp_class_open(clp_pool *pool, const clp_request *request, clp_class **result)
{
    *result = NULL;
    clp_cache *const cache = clp_cache_open(pool, pool->classes_left > 0);
    if (cache)
        *result = clp_class_of(*top_for(cache, request));
    if (*result || !pool->classes_left)
        return CL_SUCCESS;
    const uint32_t stride = (uint32_t)clp_align_up(request->size, request->align);
    clp_class *const size_class = cache ? clp_class_create(top_for(cache, request), request->kind,
                                                           stride, needs_padding(request))
                                        : NULL;
    if (!size_class)
        return clp_fail_bookkeeping();
    size_class->cache = cache;
    size_class->next = cache->class_list;
    cache->class_list = *result = size_class;
    pool->metadata += CLP_CLASS_BYTES;
    pool->classes_left--;
    return CL_SUCCESS;
}

cl_int clp_class_alloc(clp_pool *pool, clp_class *size_class, const clp_need *need, uint64_t size,
                       clp_place *place)
{
    if (!clp_class_refill(size_class))
        clp_small_absorb(pool, size_class->cache);
    if (!clp_class_refill(size_class))
        class_inherit(pool, size_class);
    const cl_int status =
        clp_class_refill(size_class) ? CL_SUCCESS : slab_create(pool, size_class, need);
    if (status == CL_SUCCESS)
        class_pop(size_class, size, place);
    return status;
}

/* ---- The cache as a whole ------------------------------------------------------------------- */

bool clp_small_init(clp_pool *pool, clp_cache *cache)
{
    for (size_t kind = 0; kind < CLP_COUNT(cache->tops); kind++)
        for (size_t i = 0; i < CLP_CLASSES; i++)
            cache->tops[kind][i] = &clp_no_class;
    return clp_table_init(pool, &cache->table);
}

void clp_small_absorb(clp_pool *pool, clp_cache *cache)
{
    while (cache->inbox) {
        clp_pool_slab *const slab = cache->inbox;
        cache->inbox = slab->next_in_inbox;
        slab->in_inbox = false;
        clp_class_release_slots(slab, clp_slab_absorb(clp_slots(slab), slab->tracked));
        clp_table_set_away(&cache->table, slab, clp_slab_has_away(clp_slots(slab)));
        class_release_surplus(pool, slab->size_class);
    }
}

void clp_small_drain(clp_pool *pool, clp_cache *cache)
{
    clp_small_absorb(pool, cache);
    for (clp_class *size_class = cache->class_list; size_class; size_class = size_class->next) {
        clp_class_flush(size_class, true);
        while (!clp_list_is_empty(&size_class->empty))
            slab_release(pool, clp_first_slab(&size_class->empty));
    }
}

void clp_small_count(const clp_cache *cache, clp_stats *stats)
{
    for (const clp_class *size_class = cache->class_list; size_class;
         size_class = size_class->next) {
        const uint64_t live = clp_class_in_use(size_class);
        stats->requested += live * size_class->stride;
        stats->blocks += live;
    }
    stats->allocations += cache->served;
    stats->requested -= cache->padding;
    stats->padding += cache->padding;
}

void clp_small_destroy(clp_pool *pool, clp_cache *cache)
{
    clp_stats share = {0};
    clp_small_count(cache, &share);
    pool->ledger.requested += share.requested;
    pool->ledger.padding += share.padding;
    pool->ledger.blocks += share.blocks;
    pool->ledger.allocations += share.allocations;

    clp_table_destroy(pool, &cache->table, slab_free);
    while (cache->class_list) {
        clp_class *const size_class = cache->class_list;
        cache->class_list = size_class->next;
        clp_meta_free(pool, size_class, CLP_CLASS_BYTES);
        pool->classes_left++;
    }
}
