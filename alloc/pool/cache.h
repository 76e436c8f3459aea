/* Thread caches: whose slabs are whose, and when they may be touched.
 *
 * A thread has one cache for each pool that it has taken a small block from. It uses an *armed*
 * cache with no lock and no atomic instruction, between clp_cache_enter and clp_cache_leave.
 * Whoever holds the pool's lock may use their own cache, a cache whose thread has exited, and,
 * after clp_caches_pause, all of them. Pausing pays for both sides of the handshake with one
 * membarrier(2). Where the system has none, no cache is ever armed, and every call takes the lock.
 */
#ifndef CLP_POOL_CACHE_H
#define CLP_POOL_CACHE_H

#include "pool/state.h"
#include "pool/table.h"

/* Two to a stride: one for objects that fill their slot, and one for those that leave padding. */
enum { CLP_CLASSES = 2 * CLP_SLAB_MAX_STRIDE };

typedef struct clp_cache {
    _Atomic(const void *) armed_for; /* the pool if armed, else the cache itself */
    atomic_bool busy;                /* its thread is between enter and leave */

    /* small.c's. */
    uint64_t served;                     /* allocations, ever */
    uint64_t padding;                    /* of the live slots */
    clp_free_slot *tops[2][CLP_CLASSES]; /* of each class's stack, for slices and SVM */
    clp_slab_table table;
    clp_class *class_list;
    uint32_t detours; /* frees that slots which are away have kept off the fast path */

    /* Under the pool's lock. */
    clp_pool_slab *inbox; /* slabs with slots to absorb */
    clp_link in_pool;
    bool has_thread;

    _Atomic(clp_pool *) pool; /* NULL once the pool is destroyed; its thread then frees the cache */
    struct clp_cache *next_of_thread;
} clp_cache;

/* This thread's caches, the last used first. */
extern _Thread_local clp_cache *clp_thread_caches
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

static inline void clp_cache_leave(clp_cache *cache)
{
    atomic_store_explicit(&cache->busy, false, memory_order_release);
}

/* This thread's last used cache, if it is armed for this pool. Take no lock until leaving. */
static inline clp_cache *clp_cache_enter(const clp_pool *pool)
{
    clp_cache *const cache = clp_thread_caches;
    if (CLP_UNLIKELY(!cache))
        return NULL;
    atomic_store_explicit(&cache->busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); /* the pauser's membarrier makes it a real fence */
    if (CLP_LIKELY(atomic_load_explicit(&cache->armed_for, memory_order_acquire) == pool))
        return cache;
    clp_cache_leave(cache);
    return NULL;
}

/* This thread's cache for a pool, or NULL, which becomes the last used. Needs no lock. */
clp_cache *clp_cache_find(const clp_pool *pool);

/* The same, and arms it again. With `create` it is NULL only if the host has no memory. */
clp_cache *clp_cache_open(clp_pool *pool, bool create);

/* Stops other threads from using their caches until they next take the lock. */
void clp_caches_pause(clp_pool *pool);

/* Gives empty slabs back to the heaps: from every cache, or only from those that need no pause. */
void clp_caches_drain(clp_pool *pool, bool all);

/* The same for this thread's alone. The few slots on its stacks can pin many slabs. */
void clp_cache_drain_own(clp_pool *pool);

/* For a pool that is being destroyed. The caller holds no lock. */
void clp_caches_destroy(clp_pool *pool);

static inline clp_cache *clp_cache_at(clp_link *link)
{
    return CLP_OWNER(link, clp_cache, in_pool);
}

#endif
