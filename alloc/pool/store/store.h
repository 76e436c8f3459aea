/* The store: chunks from the driver, and the blocks and holes that tile them. It alone writes the
 * reserved bytes.
 *
 * It also has the pool's two locks. The brief one, `blocks.lock`, guards all parts of the pool, and
 * is never held across a driver call or a write to a file. `growth` is taken before it by whoever
 * adds, maps or releases a chunk, or polls a fence. A free takes only the brief one, so it never
 * waits for those. Unless a function says otherwise, its caller holds the brief lock. One that
 * "drops the lock" does so around a driver call, and pointers to nodes do not survive that. */
#ifndef CLP_POOL_STORE_STORE_H
#define CLP_POOL_STORE_STORE_H

#include "base/error.h"
#include "pool/store/block.h"

#include <stdlib.h>

/* Not an error, and never seen by a user: nothing that the pool holds will do. */
enum { CLP_NO_ROOM = 1 };

/* Chunks are sorted into tiers. Any block may lie in a small one. A large one is only for blocks
 * that are not much smaller, or they would pin it. A whole one is never carved. */
enum { CLP_TIER_SMALL, CLP_TIER_LARGE, CLP_TIER_WHOLE, CLP_TIERS };

/* Holes, by the kind and tier of their chunks. Bins are made when they are first needed. */
typedef struct clp_holes {
    clp_bins *bins[CLP_KINDS][CLP_TIERS];
} clp_holes;

/* The carved chunks, or the whole ones. */
typedef struct clp_chunk_group {
    uint64_t count, bytes;
    uint64_t idle_count, idle_bytes;
    clp_link idle; /* those that are one idle hole, the longest so first */
} clp_chunk_group;

enum { CLP_RECENT_GROWTHS = 128 };

typedef struct clp_store {
    /* Read with no lock. The settings end in a long name, which keeps the rest off their lines. */
    clp_backend *backend;
    clp_debug *debug; /* NULL unless the pool has guards or records */
    clp_settings settings;

    clp_blocks blocks;
    clp_holes idle;
    uint64_t reserved, peak_reserved, metadata, driver_allocations;
    uint64_t headrooms; /* how many blocks have one */

    clp_link chunks; /* changed under both locks, so either will do for reading */
    clp_chunk_group carved, whole;
    uint64_t chunks_of[CLP_KINDS];

    /* handle.c's. */
    struct {
        clp_link keeping; /* the chunks that have kept ones, the longest so first */
        uint64_t live, kept, created;
        uint64_t recent_count, recent_bytes; /* of buffers, since their last new chunk */
        uint64_t withheld_bytes;             /* of the chunks that can have no more */
        const void *last_thread;
        bool several_threads;
        bool crowded; /* their bound has had to give way, and no chunk has come or gone since */
    } handles;

    /* The rest is under `growth`. */
    clp_mutex growth;
    cl_map_flags map_flags; /* 0 unless all SVM is mapped */
    uint64_t mapped_blocks;

    /* growth.c's. */
    uint64_t peak_whole_count, peak_whole_bytes; /* in use, as seen whenever one was added */
    uint32_t recent_growths[CLP_RECENT_GROWTHS];
    uint32_t growths, brief_growths;
} clp_store;

/* ---- store.c; the first two need no lock ---------------------------------------------------- */

/* The store is zero but for its settings. False if the host has no memory. */
bool clp_store_init(clp_store *store);

/* It has no chunk left. */
void clp_store_destroy(clp_store *store);

/* Adds what the store knows. */
void clp_store_count(const clp_store *store, clp_stats *stats);

/* Fails with CLP_CORRUPTED. `pending_holes` is how many holes the lanes have. */
cl_int clp_store_check(const clp_store *store, uint64_t pending_holes);

/* ---- The locks ------------------------------------------------------------------------------ */

static inline bool clp_locked(const clp_store *store)
{
    return clp_brief_is_held(&store->blocks.lock);
}

static inline bool clp_locked_both(const clp_store *store)
{
    return clp_locked(store) && store->growth.held;
}

static inline void clp_lock(clp_store *store)
{
    assert(!clp_brief_locks_held);
    clp_brief_acquire(&store->blocks.lock);
}

static inline void clp_unlock(clp_store *store)
{
    assert(clp_locked(store));
    clp_brief_release(&store->blocks.lock);
}

static inline void clp_lock_both(clp_store *store)
{
    assert(!clp_brief_locks_held);
    clp_mutex_lock(&store->growth);
    clp_lock(store);
}

static inline void clp_unlock_both(clp_store *store)
{
    clp_unlock(store);
    clp_mutex_unlock(&store->growth);
}

/* ---- Small things that every part needs ----------------------------------------------------- */

static inline clp_node *clp_block(const clp_store *store, clp_node_id id)
{
    return clp_node_of(&store->blocks.nodes, id);
}

static inline clp_chunk_group *clp_group_of(clp_store *store, const clp_chunk *chunk)
{
    return chunk->tier == CLP_TIER_WHOLE ? &store->whole : &store->carved;
}

/* Zeroed host memory that counts as metadata. */
static inline void *clp_meta_alloc(clp_store *store, size_t size)
{
    void *const memory = calloc(1, size);
    store->metadata += memory ? size : 0;
    return memory;
}

static inline void clp_meta_free(clp_store *store, void *memory, size_t size)
{
    store->metadata -= memory ? size : 0;
    free(memory);
}

static inline cl_int clp_fail_bookkeeping(void)
{
    return clp_fail_host_memory("the pool's bookkeeping");
}

#endif
