/* The arena and its extent hooks. A hook that returns bool returns false for success. */
#include "jemalloc/arena.h"

#include "base/error.h"
#include "jemalloc/caches.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What "experimental.arenas_create_ext" takes. jemalloc's public header lacks it. */
typedef struct arena_config {
    extent_hooks_t *extent_hooks;
    bool metadata_use_hooks;
} arena_config;

static clp_extents *extents_of(extent_hooks_t *hooks)
{
    return &((clp_jemalloc *)hooks)->extents;
}

static bool arena_command(unsigned index, const char *command)
{
    char name[64];
    snprintf(name, sizeof name, "arena.%u.%s", index, command);
    return mallctl(name, NULL, NULL, NULL, 0) == 0;
}

/* ---- Hooks ---------------------------------------------------------------------------------- */

/* jemalloc first asks for megabytes of uncommitted address space to grow into, and would keep what
 * it left unused until the arena's end. Refused, it asks for just what it needs, and does so with
 * none of its locks held, which makes it safe to call the pool and to purge. */
/* NOLINTBEGIN(readability-non-const-parameter): jemalloc fixes the signature */
static void *hook_alloc(extent_hooks_t *hooks, void *wanted_address, size_t size, size_t align,
                        bool *zero, bool *commit, unsigned index)
/* NOLINTEND(readability-non-const-parameter) */
{
    if (wanted_address || !*commit)
        return NULL;
    void *extent = clp_extents_take(extents_of(hooks), size, align);
    if (!extent && arena_command(index, "purge"))
        extent = clp_extents_take(extents_of(hooks), size, align);
    if (extent && *zero)
        memset(extent, 0, size);
    return extent;
}

static bool hook_dalloc(extent_hooks_t *hooks, void *extent, size_t size, bool committed,
                        unsigned index)
{
    (void)committed, (void)index;
    return !clp_extents_give(extents_of(hooks), extent, size);
}

static bool hook_split(extent_hooks_t *hooks, void *extent, size_t size, size_t low_size,
                       size_t high_size, bool committed, unsigned index)
{
    (void)hooks, (void)extent, (void)size, (void)low_size, (void)high_size, (void)committed,
        (void)index;
    return false;
}

/* Extents touch only within one block of the pool, so any merge is safe. */
static bool hook_merge(extent_hooks_t *hooks, void *low, size_t low_size, void *high,
                       size_t high_size, bool committed, unsigned index)
{
    (void)hooks, (void)low, (void)low_size, (void)high, (void)high_size, (void)committed,
        (void)index;
    return false;
}

/* ---- Creating ------------------------------------------------------------------------------- */

static cl_int refuse(cl_int status, const char *reason)
{
    clp_set_last_error(reason);
    return status;
}

/* Whether MALLOC_CONF has jemalloc write to every block that it hands out or takes back. */
static bool jemalloc_fills_blocks(void)
{
    const char *junk = "false";
    bool zero = false;
    mallctl("opt.junk", (void *)&junk, &(size_t){sizeof junk}, NULL, 0);
    mallctl("opt.zero", &zero, &(size_t){sizeof zero}, NULL, 0);
    return zero || strcmp(junk, "false") != 0;
}

static cl_int check_pool(const clp_pool *pool, bool coarse_will_do)
{
    if (!pool)
        return refuse(CL_INVALID_VALUE, "the pool is NULL");
    const clp_svm_grain grain = clp_svm_get_grain(pool);
    if (grain == CLP_SVM_NONE)
        return refuse(CL_INVALID_OPERATION,
                      "a jemalloc arena needs SVM, and a device of this pool has none; use slices");
    if (grain == CLP_SVM_COARSE && !coarse_will_do)
        return refuse(CL_INVALID_OPERATION,
                      "this pool's SVM is coarse-grained, and jemalloc would write to it unmapped "
                      "for MALLOCX_ZERO and rallocx; use clp_jemalloc_create_coarse, and map the "
                      "pool around those two");
    if (grain == CLP_SVM_COARSE && jemalloc_fills_blocks())
        return refuse(CL_INVALID_OPERATION,
                      "jemalloc's option `junk` or `zero` is on, so it would write to unmapped "
                      "coarse-grained SVM; turn it off in MALLOC_CONF");
    return CL_SUCCESS;
}

static cl_int arena_create(clp_pool *pool, bool coarse_will_do, clp_jemalloc **created)
{
    const cl_int status = check_pool(pool, coarse_will_do);
    if (status != CL_SUCCESS)
        return status;
    clp_jemalloc *const arena = malloc(sizeof *arena);
    if (!arena)
        return refuse(CL_OUT_OF_HOST_MEMORY, "out of host memory for a jemalloc arena");
    arena->hooks = (extent_hooks_t){
        .alloc = hook_alloc, .dalloc = hook_dalloc, .split = hook_split, .merge = hook_merge};
    size_t page = 0;
    mallctl("arenas.page", &page, &(size_t){sizeof page}, NULL, 0);
    clp_extents_init(&arena->extents, pool, page);

    /* The older "arenas.create" would put jemalloc's metadata in SVM. */
    arena_config config = {.extent_hooks = &arena->hooks, .metadata_use_hooks = false};
    const int failure = mallctl("experimental.arenas_create_ext", &arena->index,
                                &(size_t){sizeof arena->index}, &config, sizeof config);
    if (failure == 0) {
        /* MALLOCX_ARENA shifts a signed int, which overflows from index 2047 on. */
        arena->arena_flag = (int)((arena->index + 1) * (unsigned)MALLOCX_ARENA(0));
        *created = arena;
        return CL_SUCCESS;
    }
    clp_extents_destroy(&arena->extents);
    free(arena);
    return failure == EAGAIN
               ? refuse(CL_OUT_OF_RESOURCES, "jemalloc can make no more arenas: it has room for "
                                             "4095 in all, and each needs host memory")
               : refuse(CL_INVALID_OPERATION, "this jemalloc cannot keep its metadata out of an "
                                              "arena's memory; version 5.3 can");
}

clp_jemalloc *clp_jemalloc_create(clp_pool *pool, cl_int *err)
{
    clp_jemalloc *arena = NULL;
    clp_report(err, arena_create(pool, false, &arena));
    return arena;
}

clp_jemalloc *clp_jemalloc_create_coarse(clp_pool *pool, cl_int *err)
{
    clp_jemalloc *arena = NULL;
    clp_report(err, arena_create(pool, true, &arena));
    return arena;
}

/* Sends this thread's plain malloc back to the heap, if it uses the arena. */
static void thread_leave(unsigned index)
{
    unsigned current = 0, heap = 0;
    if (mallctl("thread.arena", &current, &(size_t){sizeof current}, NULL, 0) != 0 ||
        current != index)
        return;
    mallctl("thread.arena", NULL, NULL, &heap, sizeof heap);
    mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
}

void clp_jemalloc_destroy(clp_jemalloc *arena)
{
    if (!arena)
        return;
    thread_leave(arena->index);
    clp_caches_close(arena);
    if (!arena_command(arena->index, "destroy")) {
        /* jemalloc may still call the hooks, so everything must stay. */
        clp_set_last_error(
            "the jemalloc arena was not destroyed: it is still another thread's \"thread.arena\"");
        return;
    }
    clp_extents_destroy(&arena->extents);
    free(arena);
}

/* ---- Using ---------------------------------------------------------------------------------- */

int clp_jemalloc_flags(clp_jemalloc *arena)
{
    if (arena)
        return arena->arena_flag | MALLOCX_TCACHE_NONE;
    /* An impossible alignment makes mallocx fail, where 0 would pass heap memory off as SVM. */
    clp_set_last_error("the jemalloc arena is NULL");
    return MALLOCX_LG_ALIGN(sizeof(size_t) * CHAR_BIT - 1) | MALLOCX_TCACHE_NONE;
}

void clp_jemalloc_purge(clp_jemalloc *arena)
{
    if (!arena)
        return;
    clp_caches_flush(arena);
    arena_command(arena->index, "purge");
}

unsigned clp_jemalloc_index(clp_jemalloc *arena)
{
    return arena ? arena->index : UINT_MAX;
}
