/* Finding a live block, wherever it is kept, or saying why there is none. */
#ifndef CLP_POOL_LOCATE_H
#define CLP_POOL_LOCATE_H

#include "pool/block.h"

/* A live block: a node, or else a slot that has none. */
typedef struct clp_found {
    clp_node_id id;
    uint32_t slot;
    struct clp_pool_slab *slab;
} clp_found;

/* Sets no message, and does not see into shards. */
bool clp_locate(const clp_pool *pool, const clp_place *place, clp_found *found);

/* Recalls the block from a shard if it must. If there is none, it fails with the reason. */
cl_int clp_require_live(clp_pool *pool, const clp_place *place, clp_found *found);

/* The chunk that an SVM address or a slice lies in, or NULL. It searches. */
const clp_chunk *clp_chunk_holding(const clp_pool *pool, const clp_place *place);

#endif
