#ifndef CLP_POOL_INSPECT_H
#define CLP_POOL_INSPECT_H

#include "pool/state.h"

/* The counters, with every cache's share. It pauses the caches. */
clp_stats clp_snapshot(clp_pool *pool);

#endif
