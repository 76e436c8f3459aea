/* Slots that are freed under the pool's lock: by another thread, or on a queue. See small.h. */
#include "pool/index.h"
#include "pool/small.h"

static void send_away(clp_pool_slab *slab, uint32_t slot)
{
    clp_table_set_away(&slab->size_class->cache->table, slab, true);
    clp_slot_mark(clp_away_word(clp_slots(slab), slot), slot);
}

static void notify_owner(clp_pool_slab *slab)
{
    if (slab->in_inbox)
        return;
    clp_cache *const cache = slab->size_class->cache;
    slab->in_inbox = true;
    slab->next_in_inbox = cache->inbox;
    cache->inbox = slab;
}

void clp_slot_free_locked(clp_pool *pool, clp_pool_slab *slab, uint32_t slot)
{
    clp_count_block(&pool->ledger, -1, clp_slot_requested(slab, slot), clp_slots(slab)->stride);
    send_away(slab, slot);
    notify_owner(slab);
    clp_cache_open(pool, false); /* in case it came here only because its cache was paused */
}

clp_node_id clp_slot_track(clp_pool *pool, clp_pool_slab *slab, uint32_t slot)
{
    if (!slab->tracked)
        slab->tracked = clp_meta_alloc(pool, clp_tracked_bytes(slab));
    if (!slab->tracked || !clp_nodes_reserve(&pool->ledger.nodes))
        return CLP_NO_NODE;
    slab->tracked[slot / 64] |= clp_slot_bit(slot);
    send_away(slab, slot);

    const uint64_t stride = clp_slots(slab)->stride;
    const clp_node_id id =
        clp_tlsf_add_region(&pool->ledger.nodes, clp_slab_address(slab) + slot * stride, stride,
                            clp_block(pool, slab->block)->region);
    clp_node *const block = clp_block(pool, id);
    block->item = slab;
    block->note = CLP_NOTE_SLOT;
    clp_block_set_live(block, clp_slot_requested(slab, slot), clp_slot_alignment(slab));
    const clp_place place = clp_block_place(block);
    clp_index_insert(&pool->ledger, id, &place);
    return id;
}

void clp_slot_untrack(clp_pool *pool, clp_node_id id)
{
    const clp_node *const block = clp_block(pool, id);
    clp_pool_slab *const slab = block->item;
    const uint32_t slot = (uint32_t)((block->offset - clp_slab_address(slab)) / block->size);
    slab->tracked[slot / 64] &= ~clp_slot_bit(slot);
    notify_owner(slab);
    clp_tlsf_remove_region(&pool->ledger.nodes, id);
}
