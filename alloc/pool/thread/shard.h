/* Shards: they spread plain slices and SVM blocks over several locks, once threads queue for one.
 *
 * A shard takes *leases*, which are blocks of the store's, and cuts them up in a set of blocks of
 * its own. It does two things only, for the threads that have its number: allocating with no queue,
 * and freeing what is idle. For anything else a lease is *recalled*: its blocks and holes become
 * the store's own, as if they had always been. So no other code knows a second kind of block.
 *
 * Leases are given while `contention` is high. It rises when such an allocation waits for the
 * store's lock or gets a lease, and falls when one gets none or a block has to be recalled.
 *
 * A shard's lock is taken after the store's, or alone. */
#ifndef CLP_POOL_THREAD_SHARD_H
#define CLP_POOL_THREAD_SHARD_H

#include "pool/store/hole.h"

enum {
    CLP_SHARDS = 32,
    CLP_LEASE_BYTES = 2 << 20, /* at most */
    CLP_MAX_SHARD_BLOCK = CLP_LEASE_BYTES / 8,
    CLP_CONTENDED = 32, /* the `contention` that counts as high */
};

/* A lease is a region of the shard's nodes. Each has the chunk as its `region`, as the store's do,
 * and as its `stamp` the id of the store's block. */
typedef struct clp_shard {
    clp_blocks blocks;
    uint64_t leased;
    clp_node_id spares[2];     /* the lease of each kind that was last emptied */
    uint64_t allocations_seen; /* by the last recall */
    clp_bins holes[2];         /* of slices and SVM */
} clp_shard;

/* All of one pool's. */
typedef struct clp_shards {
    uint64_t left; /* how many more the pool can afford */
    uint32_t contention;
    clp_store *store;
    _Atomic(clp_shard *) at[1 + CLP_SHARDS]; /* read with no lock */
} clp_shards;

/* 0, which never has a shard, until this thread has needed one. */
extern CLP_THREAD_LOCAL uint32_t clp_shard_number_;
#define clp_shard_number CLP_OWN(clp_shard_number_)

/* ---- With no lock held ---------------------------------------------------------------------- */

static inline clp_shard *clp_own_shard(const clp_shards *shards)
{
    return atomic_load_explicit(&shards->at[clp_shard_number], memory_order_acquire);
}

/* For a lease that a free has emptied. */
void clp_shard_emptied(clp_store *store, clp_shard *shard, clp_kind kind, clp_node_id hole);

CLP_INLINE clp_bins *clp_shard_holes(clp_shard *shard, clp_kind kind)
{
    return &shard->holes[kind == CLP_KIND_SVM];
}

CLP_INLINE bool clp_shard_try_alloc(clp_store *store, clp_shard *shard, clp_kind kind,
                                    uint64_t size, uint64_t align, clp_place *place)
{
    clp_brief_acquire(&shard->blocks.lock);
    const bool done = clp_plain_issue(store, &shard->blocks, clp_shard_holes(shard, kind), kind,
                                      size, align, place);
    clp_brief_release(&shard->blocks.lock);
    return done;
}

CLP_INLINE bool clp_shard_try_free(clp_store *store, clp_shard *shard, const clp_place *place)
{
    clp_nodes *const nodes = &shard->blocks.nodes;
    clp_brief_acquire(&shard->blocks.lock);
    clp_node_id *const link = clp_index_link(&shard->blocks, place, false);
    clp_node_id id = *link;
    if (CLP_LIKELY(id)) {
        clp_block_end_life(&shard->blocks, link);
        id = clp_tlsf_release(nodes, id, clp_shard_holes(shard, place->kind));
    }
    const bool emptied = id && !(clp_node_of(nodes, id)->left | clp_node_of(nodes, id)->right);
    clp_brief_release(&shard->blocks.lock);
    if (CLP_UNLIKELY(emptied))
        clp_shard_emptied(store, shard, place->kind, id);
    return id;
}

void clp_shards_destroy(clp_shards *shards);

/* ---- Under the store's lock. Recalling fails only if the host has no memory ----------------- */

/* This thread's shard. It is NULL, which is no failure, if the pool or the host can afford none. */
clp_shard *clp_shard_open(clp_shards *shards);

/* For a thread whose shard has no room, or that has `waited` for the lock. Returns false, with no
 * message, if the store itself must serve the request. */
bool clp_shard_lease_for(clp_shards *shards, bool waited, clp_kind kind, uint64_t size,
                         uint64_t align, clp_place *place);

/* The lease of the live block at `place`. If there is none, all, so that the miss can be explained.
 */
cl_int clp_shards_recall_block(clp_shards *shards, const clp_place *place);

/* Every lease, or only those of shards that are mostly free or have allocated nothing since the
 * last such call. */
cl_int clp_shards_recall(clp_shards *shards, bool all);

/* Adds the shards' share of the counters. */
void clp_shards_count(const clp_shards *shards, clp_stats *stats);

#endif
