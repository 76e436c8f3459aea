/* Finding a live block, wherever it is kept, or saying why there is none. The caller holds the
 * brief lock. */
#ifndef CLP_POOL_LOCATE_H
#define CLP_POOL_LOCATE_H

#include "pool/state.h"

/* A live block: a node, or else a slot that has none. */
typedef struct clp_found {
    clp_node_id id;
    uint32_t slot;
    struct clp_pool_slab *slab;
} clp_found;

/* Finds the block, and recalls it from a shard if it must. It fails with the reason if there is
 * none, or it is not in this state. CLP_BLOCK_PLAIN stands for any that the user may free. */
cl_int clp_locate(clp_pool *pool, const clp_place *place, clp_state state, clp_found *found);

/* The same, but a slot gets a node. */
cl_int clp_locate_node(clp_pool *pool, const clp_place *place, clp_state state, clp_node_id *id);

/* In any state. */
cl_int clp_locate_any(clp_pool *pool, const clp_place *place, clp_found *found);

/* The chunk that an address or a slice lies in, or NULL. It searches. */
const clp_chunk *clp_chunk_holding(const clp_store *store, const clp_place *place);

#endif
