/* Shards: they spread plain slices and SVM blocks over several locks, once threads queue for one.
 *
 * A shard leases *spans*, which are blocks of the pool's, and cuts them up in a ledger of its own.
 * It does two things only, for the threads that have its number: allocating with no queue, and
 * freeing what is idle. For anything else a span is *recalled*: its blocks and holes become the
 * pool's own, as if they had always been. So no other code knows a second kind of block.
 *
 * Spans are leased while the pool's `contention` is high. It rises when such an allocation waits
 * for the pool's lock or gets a span, and falls when one gets none or a block has to be recalled.
 *
 * A shard's lock is taken after the pool's, or alone. */
#ifndef CLP_POOL_SHARD_H
#define CLP_POOL_SHARD_H

#include "pool/index.h"

enum {
    CLP_SPAN_BYTES = 2 << 20, /* at most */
    CLP_CONTENDED = 32,       /* the `contention` that counts as high */
};

/* A span is a region of the shard's nodes. Each has the chunk as its `region`, as the pool's do,
 * and as its `stamp` the id of the pool's block. */
typedef struct clp_shard {
    clp_ledger ledger;
    uint64_t leased;
    clp_node_id spares[2];     /* the span of each kind that was last emptied */
    uint64_t allocations_seen; /* by the last recall */
    clp_bins holes[2];         /* of slices and SVM */
} clp_shard;

/* 0, which never has a shard, until this thread has needed one. */
extern _Thread_local uint32_t clp_shard_number
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* ---- With no lock held ---------------------------------------------------------------------- */

static inline clp_shard *clp_own_shard(const clp_pool *pool)
{
    return atomic_load_explicit(&pool->shards[clp_shard_number], memory_order_acquire);
}

/* For a span that a free has emptied. */
void clp_shard_emptied(clp_pool *pool, clp_shard *shard, clp_kind kind, clp_node_id hole);

CLP_INLINE clp_bins *clp_shard_holes(clp_shard *shard, clp_kind kind)
{
    return &shard->holes[kind == CLP_KIND_SVM];
}

CLP_INLINE bool clp_shard_try_alloc(const clp_pool *pool, clp_shard *shard, clp_kind kind,
                                    uint64_t size, uint64_t align, clp_place *place)
{
    clp_nodes *const nodes = &shard->ledger.nodes;
    const uint64_t footprint = clp_footprint(kind, size, align);
    clp_brief_acquire(&shard->ledger.lock);
    const clp_node_id hole =
        clp_nodes_reserve(nodes)
            ? clp_tlsf_find(nodes, clp_shard_holes(shard, kind), footprint, align)
            : CLP_NO_NODE;
    if (CLP_LIKELY(hole)) {
        const uint64_t cut = clp_cut_size(pool, clp_node_of(nodes, hole), footprint, align);
        const clp_node_id id = clp_tlsf_take(nodes, hole, cut, align);
        clp_plain_begin_life(&shard->ledger, id, kind, size, align, place);
    }
    clp_brief_release(&shard->ledger.lock);
    return hole;
}

CLP_INLINE bool clp_shard_try_free(clp_pool *pool, clp_shard *shard, const clp_place *place)
{
    clp_nodes *const nodes = &shard->ledger.nodes;
    clp_brief_acquire(&shard->ledger.lock);
    clp_node_id *const link = clp_index_link(&shard->ledger, place, CLP_ROLE_LIVE);
    clp_node_id id = *link;
    if (CLP_LIKELY(id)) {
        clp_block_end_life(&shard->ledger, link);
        id = clp_tlsf_release(nodes, id, clp_shard_holes(shard, place->kind));
    }
    const bool emptied = id && !(clp_node_of(nodes, id)->left | clp_node_of(nodes, id)->right);
    clp_brief_release(&shard->ledger.lock);
    if (CLP_UNLIKELY(emptied))
        clp_shard_emptied(pool, shard, place->kind, id);
    return id;
}

void clp_shards_destroy(clp_pool *pool);

/* ---- Under the pool's lock. Recalling fails only if the host has no memory ------------------ */

/* This thread's shard. It is NULL, which is no failure, if the pool or the host can afford none. */
clp_shard *clp_shard_open(clp_pool *pool);

/* For a thread whose shard has no room, or that has `waited` for the lock. Returns false, with no
 * message, if the pool itself must serve the request. */
bool clp_shard_lease_for(clp_pool *pool, bool waited, clp_kind kind, uint64_t size, uint64_t align,
                         clp_place *place);

/* The span of the live block at `place`. If there is none, all, so that the miss can be explained.
 */
cl_int clp_shards_recall_block(clp_pool *pool, const clp_place *place);

/* Every span, or only those of shards that are mostly free or have allocated nothing since the last
 * such call. */
cl_int clp_shards_recall(clp_pool *pool, bool all);

/* Adds the shards' share of the counters. */
void clp_shards_count(const clp_pool *pool, clp_stats *stats);

#endif
