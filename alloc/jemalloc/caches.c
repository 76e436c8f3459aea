#include "jemalloc/caches.h"

#include "base/arith.h"
#include "jemalloc/arena.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

enum { GRANULE = 8, MAX_STACKED_BYTES = 128, STACKS = MAX_STACKED_BYTES / GRANULE + 1, DEPTH = 63 };

/* Records come from here and not from malloc, which a thread may have pointed at an arena. */
#define HEAP_FLAGS (MALLOCX_ARENA(0) | MALLOCX_TCACHE_NONE)

typedef struct stack {
    size_t count;
    void *blocks[DEPTH];
} stack;

typedef struct cache {
    _Atomic(const clp_jemalloc *) arena; /* NULL when it is closed, which any thread may do */
    struct cache *next_of_thread;
    LIST_ENTRY(cache) in_use;
    int flags;
    bool has_tcache;
    unsigned tcache;
    uint8_t stack_for[STACKS]; /* by the granules requested */
    stack stacks[STACKS];      /* by the granules in jemalloc's size class */
} cache;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, cache) in_use = LIST_HEAD_INITIALIZER(in_use);
static pthread_key_t exit_key;
static bool have_exit_key;

static _Thread_local cache *thread_caches __attribute__((tls_model("initial-exec")));

static inline bool cache_serves(const cache *self, const clp_jemalloc *arena)
{
    return atomic_load_explicit(&self->arena, memory_order_relaxed) == arena;
}

/* This thread's cache for `arena`; for NULL, a closed one. It moves to the front of the list. */
static cache *cache_find(const clp_jemalloc *arena)
{
    cache **link = &thread_caches;
    while (*link && !cache_serves(*link, arena))
        link = &(*link)->next_of_thread;
    cache *const found = *link;
    if (found && found != thread_caches) {
        *link = found->next_of_thread;
        found->next_of_thread = thread_caches;
        thread_caches = found;
    }
    return found;
}

/* `command` is "tcache.flush" or "tcache.destroy". */
static void cache_empty(cache *self, const char *command)
{
    for (stack *each = self->stacks; each < self->stacks + STACKS; each++) {
        while (each->count > 0)
            dallocx(each->blocks[--each->count], MALLOCX_TCACHE_NONE);
    }
    if (self->has_tcache)
        mallctl(command, NULL, NULL, &self->tcache, sizeof self->tcache);
}

/* Needs the lock. */
static void cache_close(cache *self)
{
    cache_empty(self, "tcache.destroy");
    LIST_REMOVE(self, in_use);
    self->arena = NULL;
}

static void thread_exit(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    while (thread_caches) {
        cache *const first = thread_caches;
        thread_caches = first->next_of_thread;
        if (first->arena)
            cache_close(first);
        dallocx(first, HEAP_FLAGS);
    }
    pthread_mutex_unlock(&lock);
}

/* A closed cache for this thread, or NULL. Needs the lock. */
static cache *cache_create(void)
{
    if (!have_exit_key)
        have_exit_key = pthread_key_create(&exit_key, thread_exit) == 0;
    if (!have_exit_key || pthread_setspecific(exit_key, &exit_key) != 0)
        return NULL;
    cache *const self = mallocx(sizeof *self, HEAP_FLAGS | MALLOCX_ZERO | MALLOCX_ALIGN(64));
    if (!self)
        return NULL;
    for (size_t i = 0; i < STACKS; i++)
        self->stack_for[i] = (uint8_t)(nallocx(i ? i * GRANULE : 1, 0) / GRANULE);
    self->next_of_thread = thread_caches;
    return thread_caches = self;
}

/* Returns NULL if the host is out of memory. */
static cache *cache_open(const clp_jemalloc *arena)
{
    pthread_mutex_lock(&lock);
    cache *self = cache_find(NULL);
    if (!self)
        self = cache_create();
    if (self) {
        self->has_tcache =
            mallctl("tcache.create", &self->tcache, &(size_t){sizeof self->tcache}, NULL, 0) == 0;
        self->flags = arena->arena_flag |
                      (self->has_tcache ? MALLOCX_TCACHE((int)self->tcache) : MALLOCX_TCACHE_NONE);
        self->arena = arena;
        LIST_INSERT_HEAD(&in_use, self, in_use);
    }
    pthread_mutex_unlock(&lock);
    return self;
}

void clp_caches_flush(const clp_jemalloc *arena)
{
    cache *const self = cache_find(arena);
    if (self)
        cache_empty(self, "tcache.flush");
}

void clp_caches_close(const clp_jemalloc *arena)
{
    pthread_mutex_lock(&lock);
    for (cache *each = LIST_FIRST(&in_use), *next = NULL; each; each = next) {
        next = LIST_NEXT(each, in_use);
        if (each->arena == arena)
            cache_close(each);
    }
    pthread_mutex_unlock(&lock);
}

int clp_jemalloc_thread_flags(clp_jemalloc *arena)
{
    if (!arena)
        return clp_jemalloc_flags(NULL);
    const cache *self = cache_find(arena);
    if (!self)
        self = cache_open(arena);
    return self ? self->flags : clp_jemalloc_flags(arena);
}

/* ---- malloc and free ------------------------------------------------------------------------ */

/* Whether blocks of this size are stacked, and the arena's cache is at the front. */
static inline bool can_use_stacks(const clp_jemalloc *arena, size_t size)
{
    return CLP_LIKELY(thread_caches) && CLP_LIKELY(arena) &&
           CLP_LIKELY(cache_serves(thread_caches, arena)) && CLP_LIKELY(size <= MAX_STACKED_BYTES);
}

static inline stack *stack_for_request(size_t size)
{
    return &thread_caches->stacks[thread_caches->stack_for[(size + GRANULE - 1) / GRANULE]];
}

/* At the limit, what this thread has cached may be all that stands in the way. */
__attribute__((noinline)) static void *malloc_slowly(clp_jemalloc *arena, size_t size)
{
    const int flags = clp_jemalloc_thread_flags(arena);
    void *const block = mallocx(size, flags);
    if (block || !arena)
        return block;
    if (nallocx(size, 0) == 0) { /* refused before any hook could give a reason */
        clp_set_last_error("the size is beyond jemalloc's largest size class");
        return NULL;
    }
    clp_caches_flush(arena);
    return mallocx(size, flags);
}

void *clp_jemalloc_malloc(clp_jemalloc *arena, size_t size)
{
    if (can_use_stacks(arena, size)) {
        stack *const from = stack_for_request(size);
        if (CLP_LIKELY(from->count > 0))
            return from->blocks[--from->count];
    }
    return malloc_slowly(arena, size ? size : 1);
}

static inline bool stack_push(stack *to, void *block)
{
    if (CLP_UNLIKELY(to->count == DEPTH))
        return false;
    to->blocks[to->count++] = block;
    return true;
}

__attribute__((noinline)) static void free_unsized(clp_jemalloc *arena, void *block)
{
    const size_t size = sallocx(block, 0);
    if (!can_use_stacks(arena, size) || !stack_push(&thread_caches->stacks[size / GRANULE], block))
        dallocx(block, clp_jemalloc_thread_flags(arena));
}

void clp_jemalloc_free(clp_jemalloc *arena, void *block, size_t size)
{
    if (CLP_UNLIKELY(!block))
        return;
    if (size == 0 || !can_use_stacks(arena, size) || !stack_push(stack_for_request(size), block))
        free_unsized(arena, block);
}
