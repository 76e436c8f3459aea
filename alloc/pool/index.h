/* From a place to its block. Managed memory holds no headers, so this is a hash table, chained
 * through the nodes. Slots are not in it: they are found through their slab. */
#ifndef CLP_POOL_INDEX_H
#define CLP_POOL_INDEX_H

#include "pool/block.h"

/* Makes the index empty and small. If that fails it stays as it was. */
bool clp_index_reset(clp_pool *pool);
void clp_index_destroy(clp_pool *pool);

/* Never fails: if the table cannot grow, its chains do. */
void clp_index_insert(clp_pool *pool, clp_node_id id);
void clp_index_remove(clp_pool *pool, clp_node_id id);
clp_node_id clp_index_find(const clp_pool *pool, const clp_place *place, clp_role role);

/* A live block: a node, or else a slot that has none. */
typedef struct clp_found {
    clp_node_id id;
    uint32_t slot;
    struct clp_pool_slab *slab;
} clp_found;

bool clp_locate(const clp_pool *pool, const clp_place *place, clp_found *found);

/* Explains why there is no live block at `place`. It searches, so it is for failures only. */
cl_int clp_fail_not_live(const clp_pool *pool, const clp_place *place);

/* The chunk that an SVM address or a slice lies in, or NULL. It searches too. */
const clp_chunk *clp_chunk_holding(const clp_pool *pool, const clp_place *place);

#endif
