#include "pool/cache.h"

#include "pool/small.h"

#include <sched.h>
#include <string.h>

#ifdef __linux__
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

_Thread_local clp_cache *clp_thread_caches;

/* Keeps a pool from being destroyed while an exiting thread hands its cache back. Taken first. */
static pthread_mutex_t exit_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_key_t exit_key;
static bool have_exit_key, have_barrier;

/* ---- A memory barrier on every thread of the process ---------------------------------------- */

#ifdef __linux__
static bool barrier_exists(void)
{
    const long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return commands > 0 && commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED;
}

/* Registering takes milliseconds, so a program that never needs a barrier never does it. */
static void barrier(void)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0)
        return;
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}
#else
static bool barrier_exists(void)
{
    return false;
}

static void barrier(void)
{
}
#endif

/* ---- A cache's life ------------------------------------------------------------------------- */

static bool disarm(clp_cache *cache)
{
    return atomic_exchange_explicit(&cache->armed_for, cache, memory_order_relaxed) != cache;
}

/* A cache that has no thread stays for as long as it has slabs, for others to take over. */
static void drain(clp_pool *pool, clp_cache *cache)
{
    clp_small_drain(pool, cache);
    if (cache->has_thread || cache->table.count)
        return;
    clp_small_destroy(pool, cache);
    clp_list_remove(&cache->in_pool);
    clp_meta_free(pool, cache, sizeof *cache);
}

static void on_thread_exit(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&exit_lock);
    while (clp_thread_caches) {
        clp_cache *const cache = clp_thread_caches;
        clp_thread_caches = cache->next_of_thread;
        clp_pool *const pool = atomic_load(&cache->pool);
        if (!pool) {
            free(cache);
            continue;
        }
        clp_lock(pool);
        disarm(cache);
        cache->has_thread = false;
        drain(pool, cache);
        clp_unlock(pool);
    }
    pthread_mutex_unlock(&exit_lock);
}

static void set_up_process(void)
{
    have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0;
    have_barrier = barrier_exists();
}

static clp_cache *adopt_or_create(clp_pool *pool)
{
    for (clp_link *link = pool->caches.next; link != &pool->caches; link = link->next)
        if (!clp_cache_at(link)->has_thread)
            return clp_cache_at(link);
    clp_cache *const cache = clp_meta_alloc(pool, sizeof *cache);
    if (!cache || !clp_small_init(pool, cache)) {
        clp_meta_free(pool, cache, sizeof *cache);
        return NULL;
    }
    atomic_init(&cache->armed_for, cache);
    atomic_init(&cache->pool, pool);
    atomic_store_explicit(&pool->has_caches, true, memory_order_relaxed);
    clp_list_append(&pool->caches, &cache->in_pool);
    return cache;
}

static void make_last_used(clp_cache *cache)
{
    cache->next_of_thread = clp_thread_caches;
    clp_thread_caches = cache;
}

clp_cache *clp_cache_find(const clp_pool *pool)
{
    for (clp_cache **link = &clp_thread_caches; *link;) {
        clp_cache *const cache = *link;
        const clp_pool *const its_pool = atomic_load_explicit(&cache->pool, memory_order_acquire);
        if (its_pool && its_pool != pool) {
            link = &cache->next_of_thread;
            continue;
        }
        *link = cache->next_of_thread;
        if (its_pool) {
            make_last_used(cache);
            return cache;
        }
        free(cache);
    }
    return NULL;
}

clp_cache *clp_cache_open(clp_pool *pool, bool create)
{
    clp_cache *cache = clp_cache_find(pool);
    if (!cache && create) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, set_up_process);
        if (have_exit_key && pthread_setspecific(exit_key, &exit_key) == 0)
            cache = adopt_or_create(pool);
        if (cache) {
            cache->has_thread = true;
            make_last_used(cache);
        }
    }
    /* A recording pool stays unarmed. So every call comes past the recorder, and the fast path need
     * not ask whether there is one. */
    if (cache && have_barrier && !pool->settings.watched)
        atomic_store_explicit(&cache->armed_for, pool, memory_order_release);
    return cache;
}

void clp_caches_pause(clp_pool *pool)
{
    const clp_cache *const own = clp_cache_find(pool);
    bool any = false;
    for (clp_link *link = pool->caches.next; link != &pool->caches; link = link->next)
        any |= clp_cache_at(link) != own && disarm(clp_cache_at(link));
    if (!any)
        return;
    /* After this, each thread has either shown that it is busy or will see that it is disarmed. */
    barrier();
    for (clp_link *link = pool->caches.next; link != &pool->caches; link = link->next)
        while (atomic_load_explicit(&clp_cache_at(link)->busy, memory_order_acquire))
            sched_yield();
}

void clp_caches_drain(clp_pool *pool, bool all)
{
    if (all)
        clp_caches_pause(pool);
    clp_cache *const own = clp_cache_find(pool);
    for (clp_link *link = pool->caches.next; link != &pool->caches;) {
        clp_cache *const cache = clp_cache_at(link);
        link = link->next;
        if (all || !cache->has_thread)
            drain(pool, cache);
        else if (cache == own)
            clp_small_absorb(pool, cache);
    }
}

void clp_cache_drain_own(clp_pool *pool)
{
    clp_cache *const own = clp_cache_find(pool);
    if (own)
        clp_small_drain(pool, own);
}

void clp_caches_destroy(clp_pool *pool)
{
    pthread_mutex_lock(&exit_lock);
    for (clp_link *link = pool->caches.next; link != &pool->caches;) {
        clp_cache *const cache = clp_cache_at(link);
        link = link->next;
        disarm(cache);
        clp_small_destroy(pool, cache);
        if (cache->has_thread)
            atomic_store_explicit(&cache->pool, NULL, memory_order_release);
        else
            free(cache);
    }
    pthread_mutex_unlock(&exit_lock);
    clp_cache_find(pool); /* which frees this thread's */
}
