#include "pool/resize.h"

#include "pool/collect.h"
#include "pool/locate.h"
#include "pool/store/growth.h"
#include "pool/store/handle.h"
#include "pool/thread/slot.h"

cl_int clp_block_inspect(clp_pool *pool, const clp_place *place, bool is_to_move,
                         clp_request *request)
{
    if (!pool)
        return clp_fail_no_pool();
    clp_store *const store = &pool->store;
    clp_found found;
    clp_lock(store);
    cl_int status = clp_locate_any(pool, place, &found);
    const clp_node *const block = found.id ? clp_block(store, found.id) : NULL;
    if (status == CL_SUCCESS && (is_to_move || !block || !clp_node_is(block, CLP_BLOCK_MAPPED)))
        status = clp_locate(pool, place, CLP_BLOCK_PLAIN, &found);
    *request = (clp_request){.kind = place->kind};
    if (status == CL_SUCCESS) {
        request->size =
            block ? clp_block_requested(block) : clp_slot_requested(found.slab, found.slot);
        request->align = block ? clp_block_alignment(block) : clp_slot_alignment(found.slab);
        request->whole = block && clp_block_chunk(block)->tier == CLP_TIER_WHOLE &&
                         block->item == clp_block_chunk(block)->memory.buffer &&
                         !clp_headroom_size(store, found.id) && !store->settings.loose_sizes;
    }
    clp_unlock(store);
    return status;
}

/* ---- Moving the end of a held block --------------------------------------------------------- */

/* Its headroom and the holes behind it will do if they are idle, or were freed on its own queue. */
static bool has_room(const clp_pool *pool, clp_node_id id, uint64_t size, const clp_lane *lane)
{
    const clp_node *node = clp_block(&pool->store, id);
    uint64_t room = node->size;
    while (room < size && node->right) {
        node = clp_block(&pool->store, node->right);
        const bool is_usable =
            node->bins ? !node->stamp || (lane && lane->in_order &&
                                          clp_order_owing(&pool->order, node->stamp) == lane)
                       : clp_node_is(node, CLP_BLOCK_HEADROOM);
        if (!is_usable)
            return false;
        room += node->size;
    }
    return room >= size;
}

/* It may end up larger, by the rest of its headroom. It needs one spare node. */
static void extend(clp_pool *pool, clp_node_id id, uint64_t size)
{
    clp_store *const store = &pool->store;
    clp_node *const block = clp_block(store, id);
    for (clp_headroom_join(store, id); block->size < size;) {
        const clp_node *const hole = clp_block(store, block->right);
        if (hole->stamp &&
            (hole->stamp > block->stamp || !clp_order_owing(&pool->order, block->stamp)))
            block->stamp = hole->stamp;
        clp_order_cut(&pool->order, block->right, clp_min(hole->size, size - block->size));
        clp_tlsf_join(&store->blocks.nodes, id);
    }
}

/* Gives up what lies beyond `size`, behind the commands of `lane`. It needs one spare node. */
static void shorten(clp_pool *pool, clp_node_id id, uint64_t size, clp_lane *lane)
{
    clp_headroom_join(&pool->store, id);
    clp_headroom_keep(&pool->store, id, size);
    const clp_node_id rest = clp_headroom_detach(&pool->store, id);
    if (rest)
        clp_give_up(pool, rest, lane, NULL);
}

/* ---- Resizing ------------------------------------------------------------------------------- */

static bool may_resize(clp_pool *pool, clp_node_id id, uint64_t footprint, clp_lane *lane)
{
    const clp_settings *const settings = &pool->store.settings;
    const clp_node *const block = clp_block(&pool->store, id);
    const clp_chunk *const chunk = clp_block_chunk(block);
    const clp_lane *const owing = clp_order_owing(&pool->order, block->stamp);
    if (!clp_kinds[chunk->memory.kind].has_handle)
        return has_room(pool, id, footprint, lane); /* it keeps the queue that it had */
    /* A loose buffer keeps its handle. Any other needs a new one, across the old. */
    const bool has_handle_for_it =
        chunk->tier == CLP_TIER_WHOLE
            ? settings->loose_sizes &&
                  chunk->memory.size <= clp_need_whole(settings, footprint, true).largest_chunk
            : !(settings->quirks & CLP_QUIRK_OVERLAP_CRASHES);
    /* With no queue, a new buffer is for anyone to use. */
    return has_handle_for_it && (!owing || owing == lane) && has_room(pool, id, footprint, lane);
}

/* Swaps the handle of a held block for one of `size` bytes, and makes sure that the lane can take
 * what is cut off. It drops the lock. Returns the old handle, or NULL if nothing has changed. */
static cl_mem swap_handle(clp_pool *pool, clp_node_id id, uint64_t size, clp_lane *lane)
{
    clp_store *const store = &pool->store;
    const clp_node old = *clp_block(store, id);
    if (clp_handle_attach(store, id, size, false) != CL_SUCCESS)
        return NULL;
    clp_waiter *none = NULL;
    if (clp_nodes_reserve(&store->blocks.nodes) &&
        clp_order_prepare(&pool->order, lane, &old, false, &none) == CL_SUCCESS)
        return clp_handle_detach(store, &old, false);
    clp_handle_release(store, clp_handle_detach(store, clp_block(store, id), false));
    clp_block(store, id)->item = old.item;
    return NULL;
}

/* Returns the old handle in `*surplus`. The block is held meanwhile, since the lock is dropped. */
static bool resize_node(clp_pool *pool, clp_node_id id, const clp_request *request, clp_lane *lane,
                        cl_mem *surplus)
{
    clp_store *const store = &pool->store;
    const bool is_whole = clp_block_chunk(clp_block(store, id))->tier == CLP_TIER_WHOLE;
    const uint64_t footprint =
        is_whole ? request->size : clp_footprint(request->kind, request->size, request->align);
    if (!clp_nodes_reserve(&store->blocks.nodes) || !may_resize(pool, id, footprint, lane))
        return false;
    const clp_node old = *clp_block(store, id);
    const bool keeps_rest = is_whole || request->size > clp_block_requested(&old);
    clp_block_end_life(&store->blocks, clp_block_link(&store->blocks, id));
    if (keeps_rest) {
        extend(pool, id, footprint);
        clp_headroom_keep(store, id, footprint);
    }
    const bool done = is_whole || !clp_kinds[request->kind].has_handle ||
                      (*surplus = swap_handle(pool, id, request->size, lane));
    if (done && !keeps_rest)
        shorten(pool, id, footprint, lane);

    /* After a failure, what it has gained is its headroom. */
    if (!done && store->blocks.nodes.spares) {
        clp_headroom_join(store, id);
        clp_headroom_keep(store, id, old.size);
    }
    clp_block_describe(clp_block(store, id), request->state ? request->state : CLP_BLOCK_LIVE,
                       done ? request->size : clp_block_requested(&old), request->align);
    clp_block_begin_life(&store->blocks, id);
    return done;
}

/* Only a slab's owner may write its slack, so a slot's new size needs a node. */
static bool resize_slot(clp_store *store, clp_found *found, const clp_request *request)
{
    if (request->size >
            (found->id ? clp_block(store, found->id)->size : clp_slots(found->slab)->stride) ||
        (!found->id && !(found->id = clp_slot_track(store, found->slab, found->slot))))
        return false;
    clp_node *const block = clp_block(store, found->id);
    clp_count_block(&store->blocks, -1, clp_block_requested(block), block->size);
    clp_block_describe(block, CLP_BLOCK_LIVE | CLP_NOTE_SLOT, request->size, request->align);
    clp_count_block(&store->blocks, 1, request->size, block->size);
    return true;
}

bool clp_block_resize(clp_pool *pool, clp_place *place, const clp_request *request)
{
    clp_store *const store = &pool->store;
    clp_lane *lane = NULL;
    cl_mem surplus = NULL;
    clp_found found;
    clp_lock(store);
    /* With guards a block moves instead, which gives it new ones and poisons the old. */
    const bool done =
        !store->settings.guard_bytes &&
        clp_lane_open_served(&pool->order.lanes, request->queue, &lane) == CL_SUCCESS &&
        clp_locate(pool, place, request->state, &found) == CL_SUCCESS &&
        (found.slab || clp_block_is_slot(clp_block(store, found.id))
             ? resize_slot(store, &found, request)
             : resize_node(pool, found.id, request, lane, &surplus));
    clp_lane_close(&pool->order.lanes, lane);
    const clp_watched now = done ? clp_block_watched(clp_block(store, found.id)) : (clp_watched){0};
    if (done)
        *place = clp_block_place(clp_block(store, found.id));
    clp_unlock(store);
    if (done && store->debug) {
        clp_debug_freed(store->debug, &now, CLP_FREED_UNCHECKED);
        clp_debug_issued(store->debug, &now);
    }
    if (surplus)
        store->backend->release_handle(surplus);
    return done;
}
