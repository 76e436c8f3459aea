/* One allocation through its attempts: what it needs, and taking that from what the pool holds.
 * The caller holds the brief lock. */
#ifndef CLP_POOL_TAKE_H
#define CLP_POOL_TAKE_H

#include "pool/allocate.h"

typedef struct clp_job {
    clp_request request;
    clp_class *size_class; /* NULL unless it is to be a slot */
    clp_need need;         /* the block and its headroom; for a slot, a new slab */
    uint64_t footprint;    /* the block alone */

    /* The result: a held block, or else a slot that is live at `place` already. */
    clp_node_id id;
    clp_place *place;
} clp_job;

/* Plans for a slot if the request suits one and the pool can afford it, and else for a block. */
cl_int clp_job_plan(clp_pool *pool, clp_job *job);

/* Plans for a block with no headroom. False if that is the plan already. */
bool clp_job_plan_least(clp_pool *pool, clp_job *job);

/* From the queue's lane, or else from what is idle. Returns CLP_NO_ROOM if neither will do. */
cl_int clp_job_take(clp_pool *pool, clp_job *job);

/* Makes what was taken the user's, or gives it up. It drops the lock, and takes `growth`. */
cl_int clp_job_issue(clp_pool *pool, const clp_job *job);

#endif
