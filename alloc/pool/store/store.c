#include "pool/store/store.h"

#include "pool/store/hole.h"

#include <string.h>

bool clp_store_init(clp_store *store)
{
    clp_mutex_init(&store->growth);
    clp_list_init(&store->chunks);
    clp_list_init(&store->carved.idle);
    clp_list_init(&store->whole.idle);
    clp_list_init(&store->handles.keeping);
    return clp_blocks_reset(&store->blocks);
}

void clp_store_destroy(clp_store *store)
{
    assert(clp_list_is_empty(&store->chunks));
    clp_holes_destroy(store, &store->idle);
    clp_blocks_destroy(&store->blocks);
    clp_mutex_destroy(&store->growth);
}

void clp_store_count(const clp_store *store, clp_stats *stats)
{
    assert(clp_locked(store));
    clp_blocks_count(&store->blocks, stats);
    stats->reserved = store->reserved;
    stats->peak_reserved = store->peak_reserved;
    stats->idle = store->carved.idle_bytes + store->whole.idle_bytes;
    stats->metadata += store->metadata;
    stats->chunks = store->carved.count + store->whole.count;
    stats->driver_allocations = store->driver_allocations;
    stats->sub_buffers = store->handles.created;
    for (size_t i = 0; i < CLP_HOLE_SETS; i++)
        if (clp_holes_at(&store->idle, i))
            stats->largest_hole =
                clp_max(stats->largest_hole,
                        clp_tlsf_largest_hole(&store->blocks.nodes, clp_holes_at(&store->idle, i)));
}

/* ---- The check ------------------------------------------------------------------------------ */

typedef struct sums {
    uint64_t holes, bytes, idle_bytes, headrooms, live_handles, kept_handles, withheld_bytes;
    uint64_t chunks, chunks_of[CLP_KINDS];
} sums;

static cl_int check_chunk(const clp_store *store, const clp_chunk *chunk, sums *sum)
{
    const cl_int status = clp_tlsf_check_region(
        &store->blocks.nodes, chunk->first, chunk->memory.address, chunk->memory.size, &sum->holes);
    if (status != CL_SUCCESS)
        return status;
    uint32_t handles = 0;
    for (clp_node_id id = chunk->first; id; id = clp_block(store, id)->right) {
        const clp_node *const node = clp_block(store, id);
        const bool slab = clp_node_is(node, CLP_BLOCK_SLAB);
        if (node->bins && (node->bins == chunk->idle) != !node->stamp)
            return clp_fail_corrupt("a hole is not where its ticket says");
        sum->headrooms += clp_node_is(node, CLP_BLOCK_HEADROOM);
        if (!slab && !clp_node_is_live(node))
            continue;
        if (*clp_block_link(&store->blocks, id) != id)
            return clp_fail_corrupt("a block is missing from the index");
        handles += clp_kinds[chunk->memory.kind].has_handle && node->item != chunk->memory.buffer;
    }
    for (clp_node_id id = chunk->withheld; id; id = clp_block(store, id)->next)
        sum->withheld_bytes += clp_block(store, id)->size;
    sum->chunks++;
    sum->chunks_of[chunk->memory.kind]++;
    sum->bytes += chunk->memory.size;
    sum->idle_bytes += clp_hole_is_chunk(clp_block(store, chunk->first)) ? chunk->memory.size : 0;
    sum->live_handles += chunk->live_handles;
    sum->kept_handles += chunk->kept_count;
    /* Another thread may be between making a handle and issuing its block. */
    return handles <= chunk->live_handles ? CL_SUCCESS : clp_fail_corrupt("a handle is uncounted");
}

static bool index_is_valid(const clp_store *store)
{
    uint64_t count = 0, mapped = 0;
    for (size_t i = 0; i < (size_t)1 << store->blocks.index.bits; i++)
        for (clp_node_id id = store->blocks.index.buckets[i];
             id && count++ <= store->blocks.index.count; id = clp_block(store, id)->next)
            mapped += clp_node_is(clp_block(store, id), CLP_BLOCK_MAPPED);
    return count == store->blocks.index.count && mapped == store->mapped_blocks;
}

static bool idle_list_is_valid(const clp_chunk_group *group)
{
    uint64_t count = 0, bytes = 0;
    CLP_FOR_EACH (const clp_chunk, chunk, &group->idle, in_idle) {
        count++;
        bytes += chunk->memory.size;
    }
    return count == group->idle_count && bytes == group->idle_bytes;
}

cl_int clp_store_check(const clp_store *store, uint64_t pending_holes)
{
    assert(clp_locked_both(store));
    sums sum = {0};
    cl_int status = CL_SUCCESS;
    CLP_FOR_EACH (const clp_chunk, chunk, &store->chunks, in_store)
        if ((status = check_chunk(store, chunk, &sum)) != CL_SUCCESS)
            return status;
    uint64_t filed = pending_holes;
    if ((status = clp_holes_check(store, &store->idle, &filed)) != CL_SUCCESS)
        return status;
    if (!index_is_valid(store))
        return clp_fail_corrupt("the index and its counters disagree");
    if (sum.holes != filed)
        return clp_fail_corrupt("the chunks and the bins disagree");
    if (sum.bytes != store->reserved || sum.bytes != store->carved.bytes + store->whole.bytes ||
        sum.chunks != store->carved.count + store->whole.count ||
        memcmp(sum.chunks_of, store->chunks_of, sizeof sum.chunks_of) != 0 ||
        !idle_list_is_valid(&store->carved) || !idle_list_is_valid(&store->whole) ||
        sum.idle_bytes != store->carved.idle_bytes + store->whole.idle_bytes ||
        sum.headrooms != store->headrooms || sum.live_handles != store->handles.live ||
        sum.kept_handles != store->handles.kept ||
        sum.withheld_bytes != store->handles.withheld_bytes)
        return clp_fail_corrupt("the chunks and the store's counters disagree");
    return CL_SUCCESS;
}
