/* A jemalloc arena on the fixture's pool. */
#ifndef TESTS_CUSTOM_ARENA_H
#define TESTS_CUSTOM_ARENA_H

#include "fixture.h"

#include <clpool/jemalloc.h>

static inline clp_jemalloc *new_arena(void)
{
    cl_int status = CL_INVALID_VALUE;
    clp_jemalloc *const arena = clp_jemalloc_create_coarse(pool, &status);
    OK(status);
    return arena;
}

/* Whether jemalloc counts the block as the arena's. Quicker than in_pool. */
static inline bool in_arena(clp_jemalloc *arena, void *block)
{
    unsigned index = 0;
    return mallctl("arenas.lookup", &index, &(size_t){sizeof index}, &block, sizeof block) == 0 &&
           index == clp_jemalloc_index(arena);
}

#endif
