#include "pool/thread/slot.h"

enum { DETOURS = 64 }; /* after so many, absorbing is worth the lock */

/* ---- A thread's own slots ------------------------------------------------------------------- */

static clp_class *class_for(clp_cache *cache, clp_kind kind, uint64_t size, uint64_t align)
{
    return clp_class_of(
        *clp_slabs_top(&cache->slabs, kind, clp_last_byte(size, align), size & (align - 1)));
}

static bool class_pop(clp_class *size_class, uint64_t size, clp_place *place)
{
    return clp_class_refill(size_class) &&
           clp_slot_pop(clp_slabs_of(size_class), size_class->kind, size_class->top,
                        size_class->stride - size, place);
}

bool clp_slot_retry_alloc(const clp_caches *caches, uint64_t size, uint64_t align, clp_place *place)
{
    clp_cache *const cache = clp_cache_find(caches) ? clp_cache_enter(caches->pool) : NULL;
    if (!cache)
        return false;
    clp_class *const size_class = class_for(cache, place->kind, size, align);
    const bool done = size_class && class_pop(size_class, size, place);
    clp_cache_leave(cache);
    return done;
}

bool clp_slot_retry_free(clp_caches *caches, const clp_place *place)
{
    clp_cache *const cache = clp_cache_find(caches) ? clp_cache_enter(caches->pool) : NULL;
    if (!cache)
        return false;
    clp_pool_slab *const slab =
        clp_directory_find(&cache->slabs.directory, place->kind, place->home, place->address);
    uint32_t slot = 0;
    if (!slab || !clp_slot_locate(slab, place->address, &slot)) {
        clp_cache_leave(cache);
        return false;
    }
    clp_class *const size_class = slab->size_class;
    if (clp_stack_is_full(*slab->top))
        clp_class_flush(size_class, false);
    clp_slot_push(&cache->slabs, place->kind, slab, place->address);
    const bool surplus = clp_class_has_surplus(size_class);
    const bool absorb =
        clp_bits_get(&slab->tag) & CLP_TAG_HAS_AWAY && ++cache->detours % DETOURS == 0;
    clp_cache_leave(cache);
    if (surplus || absorb) {
        clp_lock(caches->store);
        clp_slabs_absorb(caches->store, &cache->slabs);
        clp_slabs_release_surplus(caches->store, size_class);
        clp_unlock(caches->store);
    }
    return true;
}

cl_int clp_slot_find_class(clp_caches *caches, clp_kind kind, uint64_t size, uint64_t align,
                           clp_class **result)
{
    clp_cache *const cache = clp_cache_open(caches, caches->classes_left > 0);
    *result = cache ? class_for(cache, kind, size, align) : NULL;
    if (*result || !caches->classes_left)
        return CL_SUCCESS;
    const uint32_t stride = (uint32_t)clp_align_up(size, align);
    if (cache)
        *result = clp_slabs_add_class(caches->store, &cache->slabs, kind, stride, stride != size);
    caches->classes_left -= *result != NULL;
    return *result ? CL_SUCCESS : clp_fail_bookkeeping();
}

/* Takes over a partly used slab that a thread left behind when it exited. */
static bool inherit(clp_caches *caches, clp_class *size_class)
{
    CLP_FOR_EACH (clp_cache, other, &caches->all, in_pool)
        if (!other->has_thread && clp_slabs_inherit(caches->store, size_class, &other->slabs))
            return true;
    return false;
}

cl_int clp_slot_alloc(clp_caches *caches, clp_class *size_class, const clp_need *need,
                      uint64_t size, clp_place *place)
{
    if (!clp_class_refill(size_class))
        clp_slabs_absorb(caches->store, clp_slabs_of(size_class));
    const cl_int status = clp_class_refill(size_class) || inherit(caches, size_class)
                              ? CL_SUCCESS
                              : clp_slabs_add(caches->store, size_class, need);
    if (status == CL_SUCCESS)
        class_pop(size_class, size, place);
    return status;
}

/* ---- Slots that are freed by another thread, or that have to wait --------------------------- */

static void send_away(clp_pool_slab *slab, uint32_t slot)
{
    assert(clp_slot_in_use(clp_slots(slab), slot));
    clp_directory_set_away(slab->size_class->directory, slab, true);
    clp_slot_mark(clp_away_word(clp_slots(slab), slot), slot);
}

static void notify_owner(clp_pool_slab *slab)
{
    if (slab->in_inbox)
        return;
    clp_slabs *const slabs = clp_slabs_of(slab->size_class);
    slab->in_inbox = true;
    slab->next_in_inbox = slabs->inbox;
    slabs->inbox = slab;
}

void clp_slot_free(clp_caches *caches, clp_pool_slab *slab, uint32_t slot)
{
    clp_count_block(&caches->store->blocks, -1, clp_slot_requested(slab, slot),
                    clp_slots(slab)->stride);
    send_away(slab, slot);
    notify_owner(slab);
    clp_cache_open(caches, false); /* in case it came here only because its cache was paused */
}

clp_node_id clp_slot_track(clp_store *store, clp_pool_slab *slab, uint32_t slot)
{
    assert(clp_locked(store));
    if (!slab->tracked)
        slab->tracked = clp_meta_alloc(store, clp_tracked_bytes(slab));
    if (!slab->tracked || !clp_nodes_reserve(&store->blocks.nodes))
        return CLP_NO_NODE;
    slab->tracked[slot / 64] |= clp_slot_bit(slot);
    send_away(slab, slot);

    const uint64_t stride = clp_slots(slab)->stride;
    const clp_node_id id =
        clp_tlsf_add_region(&store->blocks.nodes, clp_slab_address(slab) + slot * stride, stride,
                            clp_block(store, slab->block)->region);
    clp_node *const block = clp_block(store, id);
    block->item = slab;
    clp_block_describe(block, CLP_BLOCK_LIVE | CLP_NOTE_SLOT, clp_slot_requested(slab, slot),
                       clp_slot_alignment(slab));
    const clp_place place = clp_block_place(block);
    clp_index_insert(&store->blocks, id, &place);
    return id;
}

void clp_slot_untrack(clp_store *store, clp_node_id id)
{
    const clp_node *const block = clp_block(store, id);
    assert(clp_locked(store) && clp_node_is(block, CLP_BLOCK_HELD) && clp_block_is_slot(block));
    clp_pool_slab *const slab = block->item;
    const uint32_t slot = (uint32_t)((block->offset - clp_slab_address(slab)) / block->size);
    slab->tracked[slot / 64] &= ~clp_slot_bit(slot);
    notify_owner(slab);
    clp_tlsf_remove_region(&store->blocks.nodes, id);
}
