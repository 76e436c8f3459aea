#include "pool/shard.h"

#include "pool/heap.h"
#include "pool/index.h"

enum { MIN_SPAN_BYTES = 64 << 10, MAX_BLOCK_BYTES = CLP_SPAN_BYTES / 8 };

_Thread_local uint32_t clp_shard_number;

static clp_node *node_of(const clp_shard *shard, clp_node_id id)
{
    return clp_node_of(&shard->ledger.nodes, id);
}

static clp_shard *shard_at(const clp_pool *pool, size_t number)
{
    return atomic_load_explicit(&pool->shards[number], memory_order_relaxed);
}

/* ---- Leasing and recalling, under both the pool's lock and the shard's ---------------------- */

static clp_node_id find_largest(const clp_pool *pool, const clp_heap *heap, uint64_t least)
{
    for (uint64_t size = CLP_SPAN_BYTES;; size = clp_max(size / 2, least)) {
        const clp_node_id hole = clp_tlsf_find(&pool->ledger.nodes, heap->idle, size, 1);
        if (hole || size == least)
            return hole;
    }
}

/* Only from what the pool holds. Growing is left to its general path. */
static bool span_lease(clp_pool *pool, clp_shard *shard, clp_kind kind, uint64_t least)
{
    clp_heap *const heap = clp_heap_at(pool, kind, 0);
    if (!heap->idle || !clp_nodes_reserve(&pool->ledger.nodes) ||
        !clp_nodes_reserve(&shard->ledger.nodes))
        return false;
    const clp_node_id hole = find_largest(pool, heap, clp_max(least, MIN_SPAN_BYTES));
    if (!hole)
        return false;
    const uint64_t size = clp_min(clp_block(pool, hole)->size, CLP_SPAN_BYTES);
    const clp_node_id id = clp_heap_cut(pool, heap, hole, size, 1);
    const clp_node *const span = clp_block(pool, id);
    const clp_node_id first =
        clp_tlsf_add_region(&shard->ledger.nodes, span->offset, size, span->region);
    node_of(shard, first)->stamp = id;
    clp_tlsf_release(&shard->ledger.nodes, first, clp_shard_holes(shard, kind));
    shard->leased += size;
    return true;
}

/* The pool's block `id`, which has the same bytes, takes over from the shard's node. */
static void node_hand_over(clp_pool *pool, clp_shard *shard, const clp_node *node, clp_node_id id)
{
    if (node->bins) {
        clp_heap_give(pool, id, clp_block_chunk(node)->heap->idle);
        return;
    }
    const clp_place place = clp_block_place(node);
    clp_block_end_life(&shard->ledger, clp_index_link(&shard->ledger, &place, CLP_ROLE_LIVE));
    clp_block(pool, id)->note = node->note;
    clp_block_begin_life(&pool->ledger, id, &place, clp_block_requested(node),
                         clp_block_alignment(node));
    pool->ledger.allocations--; /* the shard has counted it */
}

static cl_int span_recall(clp_pool *pool, clp_shard *shard, clp_node_id first)
{
    uint32_t splits = 0;
    for (clp_node_id id = node_of(shard, first)->right; id; id = node_of(shard, id)->right)
        splits++;
    while (pool->ledger.nodes.spares < splits)
        if (!clp_nodes_grow(&pool->ledger.nodes))
            return clp_fail_bookkeeping();

    clp_node_id rest = (clp_node_id)node_of(shard, first)->stamp;
    shard->leased -= clp_block(pool, rest)->size;
    clp_block_chunk(clp_block(pool, rest))->heap->blocks += splits;
    for (clp_node_id id = first; id; id = node_of(shard, id)->right) {
        const clp_node *const node = node_of(shard, id);
        const clp_node_id piece = rest;
        if (node->right) {
            rest = clp_tlsf_split(&pool->ledger.nodes, piece, node->size);
            clp_block(pool, rest)->note = CLP_ROLE_FREED;
        }
        node_hand_over(pool, shard, node, piece);
    }
    clp_tlsf_remove_region(&shard->ledger.nodes, first);
    return CL_SUCCESS;
}

static bool is_span_start(const clp_shard *shard, clp_node_id id)
{
    return node_of(shard, id)->size && !node_of(shard, id)->left;
}

static cl_int shard_recall(clp_pool *pool, clp_shard *shard)
{
    for (clp_node_id id = CLP_NODE_STEP; shard->leased; id += CLP_NODE_STEP) {
        const cl_int status = is_span_start(shard, id) ? span_recall(pool, shard, id) : CL_SUCCESS;
        if (status != CL_SUCCESS)
            return status;
    }
    clp_ledger_reset(&shard->ledger);
    return CL_SUCCESS;
}

static bool is_underused(const clp_shard *shard)
{
    const clp_ledger *const ledger = &shard->ledger;
    return ledger->allocations == shard->allocations_seen ||
           shard->leased > 2 * (ledger->requested + ledger->padding + CLP_SPAN_BYTES);
}

cl_int clp_shards_recall(clp_pool *pool, bool all)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < CLP_COUNT(pool->shards) && status == CL_SUCCESS; i++) {
        clp_shard *const shard = shard_at(pool, i);
        if (!shard)
            continue;
        clp_brief_acquire(&shard->ledger.lock);
        if (all || is_underused(shard))
            status = shard_recall(pool, shard);
        shard->allocations_seen = shard->ledger.allocations;
        clp_brief_release(&shard->ledger.lock);
    }
    return status;
}

cl_int clp_shards_recall_block(clp_pool *pool, const clp_place *place)
{
    for (size_t i = 0; i < CLP_COUNT(pool->shards); i++) {
        clp_shard *const shard = shard_at(pool, i);
        if (!shard)
            continue;
        clp_brief_acquire(&shard->ledger.lock);
        clp_node_id id = clp_index_find(&shard->ledger, place, CLP_ROLE_LIVE);
        while (id && node_of(shard, id)->left)
            id = node_of(shard, id)->left;
        const cl_int status = id ? span_recall(pool, shard, id) : CL_SUCCESS;
        clp_brief_release(&shard->ledger.lock);
        if (id) {
            pool->contention /= 2; /* threads that pass their blocks on gain nothing by spans */
            return status;
        }
    }
    return clp_shards_recall(pool, true);
}

/* ---- The slow paths ------------------------------------------------------------------------- */

clp_shard *clp_shard_open(clp_pool *pool)
{
    static atomic_uint threads;
    if (!clp_shard_number)
        clp_shard_number = 1 + threads++ % CLP_SHARDS;
    clp_shard *shard = shard_at(pool, clp_shard_number);
    if (shard || !pool->shards_left)
        return shard;
    shard = clp_meta_alloc(pool, sizeof *shard);
    if (!shard || !clp_ledger_reset(&shard->ledger)) {
        clp_meta_free(pool, shard, sizeof *shard);
        return NULL;
    }
    pool->shards_left--;
    atomic_store_explicit(&pool->shards[clp_shard_number], shard, memory_order_release);
    return shard;
}

static void contention_rise(clp_pool *pool)
{
    pool->contention += pool->contention < 2 * CLP_CONTENDED;
}

bool clp_shard_lease_for(clp_pool *pool, bool waited, clp_kind kind, uint64_t size, uint64_t align,
                         clp_place *place)
{
    if (size > MAX_BLOCK_BYTES || align > MAX_BLOCK_BYTES)
        return false;
    if (waited)
        contention_rise(pool);
    clp_shard *const shard = pool->contention >= CLP_CONTENDED ? clp_shard_open(pool) : NULL;
    if (!shard)
        return false;
    clp_brief_acquire(&shard->ledger.lock);
    const bool leased = span_lease(pool, shard, kind, clp_footprint(kind, size, align) + align);
    clp_brief_release(&shard->ledger.lock);
    if (leased)
        contention_rise(pool);
    else
        pool->contention--;
    return leased && clp_shard_try_alloc(pool, shard, kind, size, align, place);
}

/* Anything may have become of the node since its id was noted. */
static bool is_empty_span(const clp_shard *shard, clp_node_id id)
{
    return clp_node_exists(&shard->ledger.nodes, id) && is_span_start(shard, id) &&
           node_of(shard, id)->bins && !node_of(shard, id)->right;
}

/* One empty span is kept, so that a shard at the edge of a span does not keep leasing it. */
void clp_shard_emptied(clp_pool *pool, clp_shard *shard, clp_kind kind, clp_node_id hole)
{
    clp_brief_acquire(&shard->ledger.lock);
    clp_node_id *const spare = &shard->spares[kind == CLP_KIND_SVM];
    const clp_node_id older = *spare;
    const bool surplus = older != hole && is_empty_span(shard, older);
    *spare = hole;
    clp_brief_release(&shard->ledger.lock);
    if (!surplus)
        return;
    clp_lock(pool);
    clp_brief_acquire(&shard->ledger.lock);
    if (is_empty_span(shard, older))
        span_recall(pool, shard, older);
    clp_brief_release(&shard->ledger.lock);
    clp_unlock(pool);
}

/* ---- All shards ----------------------------------------------------------------------------- */

/* Each stays locked until the last is counted, so that the sum is of one moment. */
void clp_shards_count(const clp_pool *pool, clp_stats *stats)
{
    for (size_t i = 0; i < CLP_COUNT(pool->shards); i++) {
        clp_shard *const shard = shard_at(pool, i);
        if (!shard)
            continue;
        clp_brief_acquire(&shard->ledger.lock);
        clp_ledger_count(&shard->ledger, stats);
        for (size_t kind = 0; kind < CLP_COUNT(shard->holes); kind++)
            stats->largest_hole =
                clp_max(stats->largest_hole,
                        clp_tlsf_largest_hole(&shard->ledger.nodes, &shard->holes[kind]));
    }
    for (size_t i = 0; i < CLP_COUNT(pool->shards); i++)
        if (shard_at(pool, i))
            clp_brief_release(&shard_at(pool, i)->ledger.lock);
}

void clp_shards_destroy(clp_pool *pool)
{
    for (size_t i = 0; i < CLP_COUNT(pool->shards); i++) {
        clp_shard *const shard = shard_at(pool, i);
        if (shard)
            clp_ledger_destroy(&shard->ledger);
        free(shard);
    }
}
