#include "pool/small.h"

#include "pool/heap.h"
#include "pool/index.h"

#include <assert.h>
#include <string.h>

enum { BATCH = CLP_STACK_DEPTH / 2, FIRST_TABLE_SIZE = 256 };

/* ---- A class's slabs and its stack; these take no lock -------------------------------------- */

static bool is_padded(const clp_class *size_class)
{
    return size_class->index >= CLP_SLAB_MAX_STRIDE;
}

static size_t stacked(const clp_class *size_class)
{
    return (size_t)(size_class->top - size_class->stack);
}

static clp_pool_slab *first_slab(const clp_link *list)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that what is freed left its list */
    return clp_list_is_empty(list) ? NULL : CLP_OWNER(list->next, clp_pool_slab, in_class);
}

static void slab_unlist(clp_pool_slab *slab)
{
    if (slab->taken < clp_slots(slab)->slots)
        clp_list_remove(&slab->in_class);
}

static void slab_list(clp_pool_slab *slab)
{
    clp_class *const size_class = slab->size_class;
    if (slab->taken < clp_slots(slab)->slots)
        clp_list_append(slab->taken ? &size_class->partial : &size_class->empty, &slab->in_class);
}

static void slab_set_taken(clp_pool_slab *slab, uint32_t taken)
{
    const uint32_t slots = clp_slots(slab)->slots;
    const bool moves = !taken || taken == slots || !slab->taken || slab->taken == slots;
    if (moves)
        slab_unlist(slab);
    slab->taken = (uint16_t)taken;
    if (moves)
        slab_list(slab);
}

static bool class_refill(clp_class *size_class)
{
    if (stacked(size_class))
        return true;
    clp_pool_slab *slab = first_slab(&size_class->partial);
    if (!slab && !(slab = first_slab(&size_class->empty)))
        return false;
    uint16_t slots[BATCH];
    const uint32_t count = clp_slab_find_free(clp_slots(slab), slots, BATCH);
    assert(count > 0);
    for (uint32_t i = count; i-- > 0;) /* so that they are issued in rising order */
        *++size_class->top = (clp_free_slot){slab, slots[i], slots[i] * size_class->stride};
    size_class->loaded += count;
    slab_set_taken(slab, slab->taken + count);
    return true;
}

/* Drops the oldest slots from the stack. Their bits are clear already. */
static void class_flush(clp_class *size_class, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        clp_pool_slab *const slab = size_class->stack[1 + i].slab;
        slab_set_taken(slab, slab->taken - 1U);
    }
    size_class->top -= count;
    size_class->loaded -= count;
    memmove(size_class->stack + 1, size_class->stack + 1 + count,
            stacked(size_class) * sizeof(clp_free_slot));
}

/* One empty slab is kept, so that a class at the edge of a slab does not keep fetching it. */
static bool class_has_surplus(const clp_class *size_class)
{
    return size_class->empty.next != size_class->empty.prev;
}

/* ---- A cache's slabs ------------------------------------------------------------------------ */

static size_t table_bytes(size_t mask)
{
    return (mask + 1) * sizeof(clp_pool_slab *);
}

static void table_chain(clp_cache *cache, clp_pool_slab *slab)
{
    clp_pool_slab **const bucket = clp_slab_bucket(cache, slab->home, slab->address);
    slab->next_in_table = *bucket;
    *bucket = slab;
}

/* If the table cannot grow, its chains do. */
static void table_grow(clp_pool *pool, clp_cache *cache)
{
    clp_pool_slab **const old = cache->table;
    const size_t old_mask = cache->table_mask;
    clp_pool_slab **const table = clp_meta_alloc(pool, 2 * table_bytes(old_mask));
    if (!table)
        return;
    cache->table = table;
    cache->table_mask = 2 * old_mask + 1;
    for (size_t i = 0; i <= old_mask; i++) {
        for (clp_pool_slab *slab = old[i], *next = NULL; slab; slab = next) {
            next = slab->next_in_table;
            table_chain(cache, slab);
        }
    }
    clp_meta_free(pool, old, table_bytes(old_mask));
}

static void slab_join(clp_pool *pool, clp_class *size_class, clp_pool_slab *slab)
{
    clp_cache *const cache = size_class->cache;
    if (cache->slab_count++ > cache->table_mask)
        table_grow(pool, cache);
    table_chain(cache, slab);
    slab->size_class = size_class;
    slab_list(slab);
}

static void slab_leave(clp_pool_slab *slab)
{
    assert(!slab->in_inbox);
    clp_cache *const cache = slab->size_class->cache;
    clp_pool_slab **link = clp_slab_bucket(cache, slab->home, slab->address);
    while (*link != slab)
        link = &(*link)->next_in_table;
    *link = slab->next_in_table;
    cache->slab_count--;
    slab_unlist(slab);
}

static size_t slab_bytes(const clp_class *size_class)
{
    return sizeof(clp_pool_slab) + sizeof(clp_slab) +
           clp_slab_extra_bytes(size_class->stride, is_padded(size_class));
}

static cl_int slab_create(clp_pool *pool, clp_class *size_class, const clp_need *need)
{
    if (!clp_nodes_reserve(&pool->nodes))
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
    clp_index_insert(pool, id, &place);
    slab->home = place.home;
    slab->address = block->offset;
    atomic_init(&slab->tag, clp_slab_tag(size_class->kind, slab->address, is_padded(size_class)));
    slab->block = id;
    clp_slab_init(clp_slots(slab), size_class->stride, is_padded(size_class));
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
    clp_index_remove(pool, slab->block);
    clp_heap_give(pool, slab->block, clp_block_chunk(clp_block(pool, slab->block))->heap->idle);
    slab_free(pool, slab);
}

static void class_release_surplus(clp_pool *pool, clp_class *size_class)
{
    while (class_has_surplus(size_class))
        slab_release(pool, first_slab(&size_class->empty));
}

/* Takes over a partly used slab that a thread left behind when it exited. */
static void class_inherit(clp_pool *pool, clp_class *size_class)
{
    for (clp_link *link = pool->caches.next; link != &pool->caches; link = link->next) {
        clp_cache *const other = clp_cache_at(link);
        const clp_class *const theirs =
            other->classes[size_class->kind == CLP_KIND_SVM][size_class->index];
        if (other->has_thread || !theirs)
            continue;
        clp_small_absorb(pool, other);
        clp_pool_slab *const slab = first_slab(&theirs->partial);
        if (slab) {
            slab_leave(slab);
            slab_join(pool, size_class, slab);
            return;
        }
    }
}

/* ---- Allocating and freeing ----------------------------------------------------------------- */

static uint64_t index_for(const clp_request *request)
{
    const uint64_t last = clp_last_byte(request->size, request->align);
    return clp_class_index(last, last >= request->size);
}

static clp_class **class_of(clp_cache *cache, const clp_request *request)
{
    return &cache->classes[request->kind == CLP_KIND_SVM][index_for(request)];
}

bool clp_small_retry_alloc(const clp_pool *pool, const clp_request *request, clp_place *place)
{
    clp_cache *const cache = clp_cache_find(pool) ? clp_cache_enter(pool) : NULL;
    if (!cache)
        return false;
    clp_class *const size_class = *class_of(cache, request);
    const bool done = size_class && class_refill(size_class) &&
                      clp_class_pop(cache, size_class, size_class->stride - request->size, place);
    clp_cache_leave(cache);
    return done;
}

bool clp_small_retry_free(clp_pool *pool, const clp_place *place)
{
    clp_cache *const cache = clp_cache_find(pool) ? clp_cache_enter(pool) : NULL;
    if (!cache)
        return false;
    clp_pool_slab *slab = *clp_slab_bucket(cache, place->home, place->address);
    while (slab && (slab->home != place->home || place->address - slab->address >= CLP_SLAB_BYTES ||
                    slab->size_class->kind != place->kind))
        slab = slab->next_in_table;
    uint32_t slot = 0;
    if (!slab || !clp_slot_locate(slab, place->address, &slot)) {
        clp_cache_leave(cache);
        return false;
    }
    clp_class *const size_class = slab->size_class;
    if (stacked(size_class) == CLP_STACK_DEPTH)
        class_flush(size_class, BATCH);
    clp_class_push(cache, slab, place->address % CLP_SLAB_BYTES, is_padded(size_class));
    const bool surplus = class_has_surplus(size_class);
    clp_cache_leave(cache);
    if (surplus) {
        clp_lock(pool);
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
        *result = *class_of(cache, request);
    if (*result || !pool->classes_left)
        return CL_SUCCESS;
    clp_class *const size_class = cache ? clp_meta_alloc(pool, sizeof *size_class) : NULL;
    if (!size_class)
        return clp_fail_bookkeeping();
    size_class->kind = request->kind;
    size_class->stride = (uint32_t)clp_align_up(request->size, request->align);
    size_class->index = (uint32_t)index_for(request);
    size_class->top = size_class->stack;
    size_class->end = size_class->stack + CLP_COUNT(size_class->stack);
    clp_list_init(&size_class->partial);
    clp_list_init(&size_class->empty);
    size_class->cache = cache;
    size_class->next = cache->class_list;
    cache->class_list = *class_of(cache, request) = *result = size_class;
    pool->classes_left--;
    return CL_SUCCESS;
}

cl_int clp_class_alloc(clp_pool *pool, clp_class *size_class, const clp_need *need, uint64_t size,
                       clp_place *place)
{
    if (!class_refill(size_class))
        clp_small_absorb(pool, size_class->cache);
    if (!class_refill(size_class))
        class_inherit(pool, size_class);
    if (!class_refill(size_class)) {
        const cl_int status = slab_create(pool, size_class, need);
        if (status != CL_SUCCESS)
            return status;
        class_refill(size_class);
    }
    clp_class_pop(size_class->cache, size_class, size_class->stride - size, place);
    return CL_SUCCESS;
}

/* ---- The cache as a whole ------------------------------------------------------------------- */

bool clp_small_init(clp_pool *pool, clp_cache *cache)
{
    cache->table_mask = FIRST_TABLE_SIZE - 1;
    cache->table = clp_meta_alloc(pool, table_bytes(cache->table_mask));
    return cache->table != NULL;
}

void clp_small_absorb(clp_pool *pool, clp_cache *cache)
{
    while (cache->inbox) {
        clp_pool_slab *const slab = cache->inbox;
        cache->inbox = slab->next_in_inbox;
        slab->in_inbox = false;
        slab_set_taken(slab, slab->taken - clp_slab_absorb(clp_slots(slab), slab->tracked));
        if (!clp_slab_has_away(clp_slots(slab)))
            clp_bits_set(&slab->tag, clp_bits_get(&slab->tag) & ~(uint64_t)CLP_TAG_HAS_AWAY);
        class_release_surplus(pool, slab->size_class);
    }
}

void clp_small_drain(clp_pool *pool, clp_cache *cache)
{
    clp_small_absorb(pool, cache);
    for (clp_class *size_class = cache->class_list; size_class; size_class = size_class->next) {
        class_flush(size_class, stacked(size_class));
        while (!clp_list_is_empty(&size_class->empty))
            slab_release(pool, first_slab(&size_class->empty));
    }
}

void clp_small_count(const clp_cache *cache, clp_stats *stats)
{
    for (const clp_class *size_class = cache->class_list; size_class;
         size_class = size_class->next) {
        const uint64_t live = size_class->loaded - stacked(size_class);
        stats->requested += live * size_class->stride;
        stats->blocks += live;
        stats->allocations += size_class->served;
    }
    stats->requested -= cache->padding;
    stats->padding += cache->padding;
}

void clp_small_destroy(clp_pool *pool, clp_cache *cache)
{
    clp_stats share = {0};
    clp_small_count(cache, &share);
    pool->requested += share.requested;
    pool->padding += share.padding;
    pool->blocks += share.blocks;
    pool->allocations += share.allocations;

    for (size_t i = 0; i <= cache->table_mask; i++) {
        for (clp_pool_slab *slab = cache->table[i], *next = NULL; slab; slab = next) {
            next = slab->next_in_table;
            slab_free(pool, slab);
        }
    }
    clp_meta_free(pool, cache->table, table_bytes(cache->table_mask));
    while (cache->class_list) {
        clp_class *const size_class = cache->class_list;
        cache->class_list = size_class->next;
        clp_meta_free(pool, size_class, sizeof *size_class);
        pool->classes_left++;
    }
}
