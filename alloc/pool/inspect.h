/* Counters, the list of live blocks, and the integrity check. */
#ifndef CLP_POOL_INSPECT_H
#define CLP_POOL_INSPECT_H

#include "pool/state.h"

/* The counters, with every part's share. The caller holds the brief lock. It pauses the caches. */
clp_stats clp_snapshot(clp_pool *pool);

/* Each chunk and then its live blocks, in an array that the caller frees. */
cl_int clp_inspect_list(clp_pool *pool, clp_walk_entry **entries, size_t *count);

cl_int clp_inspect_check(clp_pool *pool);

#endif
