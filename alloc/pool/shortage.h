/* A request that the pool has no room for: when it waits, for what, and what it says when it fails.
 * All of this needs both locks. */
#ifndef CLP_POOL_SHORTAGE_H
#define CLP_POOL_SHORTAGE_H

#include "pool/allocate.h"
#include "pool/order/poll.h"

typedef struct clp_shortage {
    const clp_request *request;
    uint32_t round;
    bool may_wait;
    bool driver_refused;
    bool sealed; /* it has enqueued a marker */

    /* Set in the round in which it first has to wait. */
    bool is_waiting;
    uint32_t waiting_since, owned_done_at;
    uint64_t horizon, owned_horizon, owned_left;
} clp_shortage;

/* What collecting should spend in this round. */
clp_effort clp_shortage_effort(const clp_shortage *self);

/* Whether to go round again before growing by `size` bytes. */
bool clp_shortage_holds_off(clp_pool *pool, const clp_shortage *self, uint64_t size);

/* For when no room can be made now. Returns CLP_NO_ROOM to go round again, and otherwise fails. */
cl_int clp_shortage_review(clp_pool *pool, clp_shortage *self);

#endif
