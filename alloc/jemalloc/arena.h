#ifndef CLP_JEMALLOC_ARENA_H
#define CLP_JEMALLOC_ARENA_H

#include <clpool/jemalloc.h>

#include "jemalloc/extents.h"

struct clp_jemalloc {
    extent_hooks_t hooks; /* first, so that a hook can find the rest */
    clp_extents extents;
    unsigned index;
    int arena_flag; /* MALLOCX_ARENA(index) */
};

#endif
