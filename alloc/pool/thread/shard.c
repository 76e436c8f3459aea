#include "pool/thread/shard.h"

enum { MIN_LEASE_BYTES = 64 << 10 };

CLP_THREAD_LOCAL uint32_t clp_shard_number_;

static clp_node *node_of(const clp_shard *shard, clp_node_id id)
{
    return clp_node_of(&shard->blocks.nodes, id);
}

static clp_shard *shard_at(const clp_shards *shards, size_t number)
{
    return atomic_load_explicit(&shards->at[number], memory_order_relaxed);
}

/* ---- Leasing and recalling, under both the store's lock and the shard's ---------------------- */

static clp_node_id find_largest(const clp_store *store, const clp_bins *bins, uint64_t least)
{
    for (uint64_t size = CLP_LEASE_BYTES;; size = clp_max(size / 2, least)) {
        const clp_node_id hole = clp_tlsf_find(&store->blocks.nodes, bins, size, 1);
        if (hole || size == least)
            return hole;
    }
}

/* Only from what the store holds. Growing is left to the general path. */
static bool lease_take(clp_store *store, clp_shard *shard, clp_kind kind, uint64_t least)
{
    const clp_bins *const bins = store->idle.bins[kind][CLP_TIER_SMALL];
    if (!bins || !clp_nodes_reserve(&store->blocks.nodes) ||
        !clp_nodes_reserve(&shard->blocks.nodes))
        return false;
    const clp_node_id hole = find_largest(store, bins, clp_max(least, MIN_LEASE_BYTES));
    if (!hole)
        return false;
    const uint64_t size = clp_min(clp_block(store, hole)->size, CLP_LEASE_BYTES);
    const clp_node_id id = clp_hole_cut(store, &store->blocks.nodes, hole, size, 1);
    const clp_node *const lease = clp_block(store, id);
    const clp_node_id first =
        clp_tlsf_add_region(&shard->blocks.nodes, lease->offset, size, lease->region);
    node_of(shard, first)->stamp = id;
    clp_tlsf_release(&shard->blocks.nodes, first, clp_shard_holes(shard, kind));
    shard->leased += size;
    return true;
}

/* The store's block `id`, which has the same bytes, takes over from the shard's node. */
static void node_hand_over(clp_store *store, clp_shard *shard, const clp_node *node, clp_node_id id)
{
    if (node->bins) {
        clp_hole_make_idle(store, id);
        return;
    }
    const clp_place place = clp_block_place(node);
    clp_block(store, id)->note = node->note;
    clp_block_end_life(&shard->blocks, clp_index_link(&shard->blocks, &place, false));
    clp_block_begin_life(&store->blocks, id);
}

static cl_int lease_recall(clp_store *store, clp_shard *shard, clp_node_id first)
{
    assert(clp_locked(store) && clp_brief_is_held(&shard->blocks.lock));
    uint32_t splits = 0;
    for (clp_node_id id = node_of(shard, first)->right; id; id = node_of(shard, id)->right)
        splits++;
    while (store->blocks.nodes.spares < splits)
        if (!clp_nodes_grow(&store->blocks.nodes))
            return clp_fail_bookkeeping();

    clp_node_id rest = (clp_node_id)node_of(shard, first)->stamp;
    shard->leased -= clp_block(store, rest)->size;
    for (clp_node_id id = first; id; id = node_of(shard, id)->right) {
        const clp_node *const node = node_of(shard, id);
        const clp_node_id piece = rest;
        if (node->right) {
            rest = clp_tlsf_split(&store->blocks.nodes, piece, node->size);
            clp_block(store, rest)->note = CLP_BLOCK_HELD;
        }
        node_hand_over(store, shard, node, piece);
    }
    clp_tlsf_remove_region(&shard->blocks.nodes, first);
    return CL_SUCCESS;
}

static bool is_lease_start(const clp_shard *shard, clp_node_id id)
{
    return node_of(shard, id)->size && !node_of(shard, id)->left;
}

static cl_int shard_recall(clp_store *store, clp_shard *shard)
{
    for (clp_node_id id = CLP_NODE_STEP; shard->leased; id += CLP_NODE_STEP) {
        const cl_int status =
            is_lease_start(shard, id) ? lease_recall(store, shard, id) : CL_SUCCESS;
        if (status != CL_SUCCESS)
            return status;
    }
    clp_blocks_reset(&shard->blocks);
    return CL_SUCCESS;
}

static bool is_underused(const clp_shard *shard)
{
    return shard->blocks.allocations == shard->allocations_seen ||
           shard->leased > 2 * (shard->blocks.requested + shard->blocks.padding + CLP_LEASE_BYTES);
}

cl_int clp_shards_recall(clp_shards *shards, bool all)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < CLP_COUNT(shards->at) && status == CL_SUCCESS; i++) {
        clp_shard *const shard = shard_at(shards, i);
        if (!shard)
            continue;
        clp_brief_acquire(&shard->blocks.lock);
        if (all || is_underused(shard))
            status = shard_recall(shards->store, shard);
        shard->allocations_seen = shard->blocks.allocations;
        clp_brief_release(&shard->blocks.lock);
    }
    return status;
}

cl_int clp_shards_recall_block(clp_shards *shards, const clp_place *place)
{
    for (size_t i = 0; i < CLP_COUNT(shards->at); i++) {
        clp_shard *const shard = shard_at(shards, i);
        if (!shard)
            continue;
        clp_brief_acquire(&shard->blocks.lock);
        clp_node_id id = *clp_index_link(&shard->blocks, place, false);
        while (id && node_of(shard, id)->left)
            id = node_of(shard, id)->left;
        const cl_int status = id ? lease_recall(shards->store, shard, id) : CL_SUCCESS;
        clp_brief_release(&shard->blocks.lock);
        if (id) {
            shards->contention /= 2; /* threads that pass their blocks on gain nothing by leases */
            return status;
        }
    }
    return clp_shards_recall(shards, true);
}

/* ---- The slow paths ------------------------------------------------------------------------- */

clp_shard *clp_shard_open(clp_shards *shards)
{
    static atomic_uint threads;
    if (!clp_shard_number)
        clp_shard_number = 1 + threads++ % CLP_SHARDS;
    clp_shard *shard = shard_at(shards, clp_shard_number);
    if (shard || !shards->left)
        return shard;
    shard = clp_meta_alloc(shards->store, sizeof *shard);
    if (!shard || !clp_blocks_reset(&shard->blocks)) {
        clp_meta_free(shards->store, shard, sizeof *shard);
        return NULL;
    }
    shards->left--;
    atomic_store_explicit(&shards->at[clp_shard_number], shard, memory_order_release);
    return shard;
}

static void contention_rise(clp_shards *shards)
{
    shards->contention += shards->contention < 2 * CLP_CONTENDED;
}

bool clp_shard_lease_for(clp_shards *shards, bool waited, clp_kind kind, uint64_t size,
                         uint64_t align, clp_place *place)
{
    if (waited)
        contention_rise(shards);
    clp_shard *const shard = shards->contention >= CLP_CONTENDED ? clp_shard_open(shards) : NULL;
    if (!shard)
        return false;
    clp_brief_acquire(&shard->blocks.lock);
    const bool leased =
        lease_take(shards->store, shard, kind, clp_footprint(kind, size, align) + align);
    clp_brief_release(&shard->blocks.lock);
    if (leased)
        contention_rise(shards);
    else
        shards->contention--;
    return leased && clp_shard_try_alloc(shards->store, shard, kind, size, align, place);
}

/* Anything may have become of the node since its id was noted. */
static bool is_empty_lease(const clp_shard *shard, clp_node_id id)
{
    return clp_node_exists(&shard->blocks.nodes, id) && is_lease_start(shard, id) &&
           node_of(shard, id)->bins && !node_of(shard, id)->right;
}

/* One empty lease is kept, so that a shard at the edge of a lease does not keep leasing it. */
void clp_shard_emptied(clp_store *store, clp_shard *shard, clp_kind kind, clp_node_id hole)
{
    clp_brief_acquire(&shard->blocks.lock);
    clp_node_id *const spare = &shard->spares[kind == CLP_KIND_SVM];
    const clp_node_id older = *spare;
    const bool surplus = older != hole && is_empty_lease(shard, older);
    *spare = hole;
    clp_brief_release(&shard->blocks.lock);
    if (!surplus)
        return;
    clp_lock(store);
    clp_brief_acquire(&shard->blocks.lock);
    if (is_empty_lease(shard, older))
        lease_recall(store, shard, older);
    clp_brief_release(&shard->blocks.lock);
    clp_unlock(store);
}

/* ---- All shards ----------------------------------------------------------------------------- */

/* Each stays locked until the last is counted, so that the sum is of one moment. */
void clp_shards_count(const clp_shards *shards, clp_stats *stats)
{
    for (size_t i = 0; i < CLP_COUNT(shards->at); i++) {
        clp_shard *const shard = shard_at(shards, i);
        if (!shard)
            continue;
        clp_brief_acquire(&shard->blocks.lock);
        clp_blocks_count(&shard->blocks, stats);
        for (size_t kind = 0; kind < CLP_COUNT(shard->holes); kind++)
            stats->largest_hole =
                clp_max(stats->largest_hole,
                        clp_tlsf_largest_hole(&shard->blocks.nodes, &shard->holes[kind]));
    }
    for (size_t i = 0; i < CLP_COUNT(shards->at); i++)
        if (shard_at(shards, i))
            clp_brief_release(&shard_at(shards, i)->blocks.lock);
}

void clp_shards_destroy(clp_shards *shards)
{
    for (size_t i = 0; i < CLP_COUNT(shards->at); i++) {
        clp_shard *const shard = shard_at(shards, i);
        if (shard)
            clp_blocks_destroy(&shard->blocks);
        free(shard);
    }
}
