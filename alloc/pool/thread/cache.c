#include "pool/thread/cache.h"

#include "base/map.h"

CLP_THREAD_LOCAL clp_cache *clp_last_cache_;

/* This thread's caches, by the address of their pool's clp_caches. */
CLP_THREAD_LOCAL struct {
    clp_map map;
    uint32_t sweep_at;
} clp_own_caches_;
#define clp_own_caches CLP_OWN(clp_own_caches_)

/* Keeps a pool from being destroyed while an exiting thread hands its cache back. Taken first. */
static clp_mutex exit_lock = CLP_MUTEX_INITIALIZER;

static bool disarm(clp_cache *cache)
{
    return atomic_exchange_explicit(&cache->armed_for, cache, memory_order_relaxed) != cache;
}

/* A cache that has no thread stays for as long as it has slabs, for others to take over. */
static void drain(clp_caches *caches, clp_cache *cache)
{
    clp_slabs_drain(caches->store, &cache->slabs);
    if (cache->has_thread || cache->slabs.directory.count)
        return;
    caches->classes_left += clp_slabs_destroy(caches->store, &cache->slabs);
    clp_list_remove(&cache->in_pool);
    clp_meta_free(caches->store, cache, sizeof *cache);
}

/* ---- One thread's caches -------------------------------------------------------------------- */

static clp_caches *pool_of(clp_cache *cache)
{
    return atomic_load_explicit(&cache->caches, memory_order_acquire);
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    const clp_map map = clp_own_caches.map;
    clp_own_caches.map = (clp_map){0};
    clp_last_cache = NULL;
    clp_mutex_lock(&exit_lock);
    for (uint32_t i = 0; i < map.capacity; i++) {
        clp_cache *const cache = map.entries[i].value;
        clp_caches *const caches = cache ? pool_of(cache) : NULL;
        if (!caches) {
            free(cache);
            continue;
        }
        clp_lock(caches->store);
        disarm(cache);
        cache->has_thread = false;
        drain(caches, cache);
        clp_unlock(caches->store);
    }
    clp_mutex_unlock(&exit_lock);
    free(map.entries);
}

static bool forget_if_dead(uint64_t key, clp_cache *cache)
{
    if (!cache || pool_of(cache))
        return false;
    clp_map_remove(&clp_own_caches.map, key);
    clp_last_cache = clp_last_cache == cache ? NULL : clp_last_cache;
    free(cache);
    return true;
}

/* Frees those whose pools other threads have destroyed, whenever their number has doubled. */
static void sweep(void)
{
    const clp_map *const map = &clp_own_caches.map;
    if (map->count < clp_own_caches.sweep_at)
        return;
    for (uint32_t i = 0; i < map->capacity;)
        i += !forget_if_dead(map->entries[i].key, map->entries[i].value);
    clp_own_caches.sweep_at = 2 * map->count;
}

clp_cache *clp_cache_find(const clp_caches *caches)
{
    if (clp_last_cache && pool_of(clp_last_cache) == caches)
        return clp_last_cache;
    clp_cache *const cache = clp_map_get(&clp_own_caches.map, (uintptr_t)caches);
    return !cache || forget_if_dead((uintptr_t)caches, cache) ? NULL : (clp_last_cache = cache);
}

static clp_cache *adopt_or_create(clp_caches *caches)
{
    CLP_FOR_EACH (clp_cache, cache, &caches->all, in_pool)
        if (!cache->has_thread)
            return cache;
    clp_cache *const cache = clp_meta_alloc(caches->store, sizeof *cache);
    if (!cache || !clp_slabs_init(caches->store, &cache->slabs)) {
        clp_meta_free(caches->store, cache, sizeof *cache);
        return NULL;
    }
    atomic_init(&cache->armed_for, cache);
    atomic_init(&cache->caches, caches);
    atomic_store_explicit(&caches->ever, true, memory_order_relaxed);
    clp_list_append(&caches->all, &cache->in_pool);
    return cache;
}

clp_cache *clp_cache_open(clp_caches *caches, bool create)
{
    static clp_exit_hook hook = {.handler = on_thread_exit};
    assert(clp_locked(caches->store));
    clp_cache *cache = clp_cache_find(caches);
    if (!cache && create && clp_at_thread_exit(&hook, &hook)) {
        sweep();
        cache = adopt_or_create(caches);
        if (!cache || !clp_map_add(&clp_own_caches.map, (uintptr_t)caches, cache))
            return NULL;
        cache->has_thread = true;
        clp_last_cache = cache;
    }
    if (cache && caches->may_arm)
        atomic_store_explicit(&cache->armed_for, caches->pool, memory_order_release);
    return cache;
}

/* ---- One pool's caches ---------------------------------------------------------------------- */

void clp_caches_init(clp_caches *caches, const clp_pool *pool, clp_store *store, uint64_t classes)
{
    caches->pool = pool;
    caches->store = store;
    caches->classes_left = classes;
    /* Every call then comes past the hooks, and the fast path need not ask whether there are any.
     */
    caches->may_arm = !store->debug && clp_barrier_exists();
}

/* A process may lose the right to barriers, as it does when it enters a sandbox. Time then has to
 * stand in for this one, since a processor shows its stores to the others within microseconds, and
 * no cache is armed again. */
static void do_without_barrier(clp_caches *caches)
{
    enum { NAPS = 25 }; /* 20 ms */
    caches->may_arm = false;
    for (uint32_t round = 0; round < NAPS; round++)
        clp_nap(round);
    atomic_thread_fence(memory_order_seq_cst);
}

void clp_caches_pause(clp_caches *caches)
{
    assert(clp_locked(caches->store));
    const clp_cache *const own = clp_cache_find(caches);
    bool any = false;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no member of a list is NULL */
    CLP_FOR_EACH (clp_cache, cache, &caches->all, in_pool)
        any |= cache != own && disarm(cache);
    if (!any)
        return;
    /* After this, each thread has either shown that it is busy or will see that it is disarmed. */
    if (!clp_barrier())
        do_without_barrier(caches);
    CLP_FOR_EACH (clp_cache, cache, &caches->all, in_pool)
        while (atomic_load_explicit(&cache->busy, memory_order_acquire))
            clp_yield();
}

void clp_caches_drain(clp_caches *caches, bool all)
{
    if (all)
        clp_caches_pause(caches);
    clp_cache *const own = clp_cache_find(caches);
    for (clp_link *link = caches->all.next; link != &caches->all;) {
        clp_cache *const cache = CLP_OWNER(link, clp_cache, in_pool);
        link = link->next;
        if (all || !cache->has_thread)
            drain(caches, cache);
        else if (cache == own)
            clp_slabs_absorb(caches->store, &cache->slabs);
    }
}

void clp_cache_drain_own(clp_caches *caches)
{
    clp_cache *const own = clp_cache_find(caches);
    if (own)
        clp_slabs_drain(caches->store, &own->slabs);
}

void clp_caches_destroy(clp_caches *caches)
{
    clp_mutex_lock(&exit_lock);
    for (clp_link *link = caches->all.next; link != &caches->all;) {
        clp_cache *const cache = CLP_OWNER(link, clp_cache, in_pool);
        link = link->next;
        disarm(cache);
        clp_slabs_destroy(caches->store, &cache->slabs);
        if (cache->has_thread)
            atomic_store_explicit(&cache->caches, NULL, memory_order_release);
        else
            free(cache);
    }
    clp_mutex_unlock(&exit_lock);
    clp_cache_find(caches); /* which frees this thread's */
}
