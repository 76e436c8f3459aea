/* clp_pool_check notices damage in each structure. */
#include "fixture.h"

#include "support/inside.h"

TestSuite(check, .fini = pool_close, .timeout = 60);

static clp_node *node_at(block live)
{
    const clp_place place = {live.kind, live.at.buffer, live.at.offset};
    return clp_block(&pool->store, *clp_index_link(&pool->store.blocks, &place, false));
}

Test(check, a_wrong_bit_in_any_structure_is_noticed)
{
    use_config((clp_pool_config){0});
    cl_command_queue queue = open_queue(true);
    const block buffer = take(CLP_KIND_BUFFER, NULL, 1000),
                slice = take(CLP_KIND_SLICE, NULL, 1000), slot = take(CLP_KIND_SVM, NULL, 24),
                pending = take(CLP_KIND_SLICE, NULL, 2000),
                waiting = take(CLP_KIND_SLICE, NULL, 3000);
    give(NULL, take(CLP_KIND_BUFFER, NULL, 500));
    give(NULL, take(CLP_KIND_PINNED, NULL, 500));
    cl_event gate = close_gate(queue);
    give(queue, take(CLP_KIND_SVM, NULL, 24));
    clp_node *const lane_hole = node_at(pending);
    give(queue, pending);
    OK(try_free_after(waiting, 1, &gate));

    clp_store *const store = &pool->store;
    clp_order *const order = &pool->order;
    clp_lane *const lane = clp_lane_find(&order->lanes, queue);
    clp_chunk *const chunk = clp_block_chunk(node_at(buffer));
    clp_slabs *const slabs = &clp_last_cache->slabs;
    clp_pool_slab *const slab =
        clp_directory_find(&slabs->directory, CLP_KIND_SVM, NULL, slot.at.offset);
    const clp_place indexed = {CLP_KIND_SLICE, slice.at.buffer, slice.at.offset};

#define PART(name)     \
    {                  \
#name, &(name) \
    }
    const struct {
        const char *name;
        void *number;
    } parts[] = {
        PART(store->reserved),
        PART(store->headrooms),
        PART(store->carved.bytes),
        PART(store->carved.idle_bytes),
        PART(store->carved.count),
        PART(store->carved.idle_count),
        PART(store->whole.bytes),
        PART(store->chunks_of[CLP_KIND_SVM]),
        PART(store->handles.live),
        PART(store->handles.kept),
        PART(store->mapped_blocks),
        PART(store->blocks.live),
        PART(store->blocks.requested),
        PART(store->blocks.padding),
        PART(store->blocks.index.count),
        PART(*clp_index_bucket(&store->blocks, &indexed)),
        PART(chunk->memory.size),
        PART(chunk->live_handles),
        PART(chunk->kept_count),
        PART(chunk->idle->summary),
        PART(chunk->idle->filled[0]),
        PART(node_at(slice)->offset),
        PART(node_at(slice)->size),
        PART(node_at(slice)->left),
        PART(node_at(buffer)->item),
        PART(order->pending),
        PART(order->waiter_count),
        PART(order->owing.count),
        PART(order->lanes.unused_count),
        PART(order->lanes.owned),
        PART(lane->sealed),
        PART(lane->queue),
        PART(lane_hole->stamp),
        PART(lane_hole->bins->summary),
        PART(clp_block(store, (*lane->slots)[1][24])->stamp),
        PART(slab->block),
        PART(slab->taken),
        PART(clp_slots(slab)->bits[0]),
        PART(slab->size_class->loaded),
        PART(slabs->padding),
        PART(slabs->directory.count),
    };
    for (size_t i = 0; i < CLP_COUNT(parts); i++) {
        OK(clp_pool_check(pool));
        *(uint8_t *)parts[i].number ^= CLP_NODE_STEP; /* so that a node's id is still one */
        const cl_int status = clp_pool_check(pool);
        *(uint8_t *)parts[i].number ^= CLP_NODE_STEP;
        cr_assert_eq(status, CL_INVALID_OPERATION, "%s", parts[i].name);
    }
    open_gate(gate);
}
