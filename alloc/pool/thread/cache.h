/* Thread caches: whose slabs are whose, and when they may be touched.
 *
 * A thread has one cache for each pool that it has taken a small block from. It uses an *armed*
 * cache with no lock and no atomic instruction, between clp_cache_enter and clp_cache_leave.
 * Whoever holds the brief lock may use their own cache, a cache whose thread has exited, and, after
 * clp_caches_pause, all of them. Pausing pays for both sides of the handshake with one clp_barrier.
 * Where the system has none, no cache is ever armed, and every call takes the lock. */
#ifndef CLP_POOL_THREAD_CACHE_H
#define CLP_POOL_THREAD_CACHE_H

#include "pool/thread/slabs.h"

/* All of one pool's. */
typedef struct clp_caches {
    const clp_pool *pool; /* only a name: it is what a fast path has at hand */
    clp_store *store;
    clp_link all;
    uint64_t classes_left; /* how many more size classes may hold slabs */
    bool may_arm;
    atomic_bool ever; /* there has been one; read with no lock */
} clp_caches;

typedef struct clp_cache {
    _Atomic(const void *) armed_for; /* the pool if armed, else the cache itself */
    atomic_bool busy;                /* its thread is between enter and leave */
    clp_slabs slabs;
    uint32_t detours; /* frees that slots which are away have kept off the fast path */

    /* Under the brief lock. */
    clp_link in_pool;
    bool has_thread;

    _Atomic(clp_caches *) caches; /* NULL once the pool is destroyed; its thread then frees it */
} clp_cache;

/* The cache that this thread used last, or NULL. */
extern CLP_THREAD_LOCAL clp_cache *clp_last_cache_;
#define clp_last_cache CLP_OWN(clp_last_cache_)

/* ---- With no lock --------------------------------------------------------------------------- */

static inline void clp_cache_leave(clp_cache *cache)
{
    atomic_store_explicit(&cache->busy, false, memory_order_release);
}

/* This thread's last used cache, if it is armed for this pool. Take no lock until leaving. */
static inline clp_cache *clp_cache_enter(const clp_pool *pool)
{
    clp_cache *const cache = clp_last_cache;
    if (CLP_UNLIKELY(!cache))
        return NULL;
    atomic_store_explicit(&cache->busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); /* the pauser's barrier makes it a real fence */
    if (CLP_LIKELY(atomic_load_explicit(&cache->armed_for, memory_order_acquire) == pool))
        return cache;
    clp_cache_leave(cache);
    return NULL;
}

/* This thread's cache, or NULL, which becomes the last used. The lock may be held. */
clp_cache *clp_cache_find(const clp_caches *caches);

/* The store has its debugging hooks, if it is to have any. */
void clp_caches_init(clp_caches *caches, const clp_pool *pool, clp_store *store, uint64_t classes);
void clp_caches_destroy(clp_caches *caches);

/* ---- Under the brief lock ------------------------------------------------------------------- */

/* This thread's cache, armed again. With `create` it is NULL only if the host has no memory. */
clp_cache *clp_cache_open(clp_caches *caches, bool create);

/* Stops other threads from using their caches until they next take the lock. */
void clp_caches_pause(clp_caches *caches);

/* Gives empty slabs back to the store: from every cache, or only from those that need no pause. */
void clp_caches_drain(clp_caches *caches, bool all);

/* The same for this thread's alone. The few slots on its stacks can pin many slabs. */
void clp_cache_drain_own(clp_caches *caches);

#endif
