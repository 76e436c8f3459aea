/* Proof that commands are done. Only an event at CL_COMPLETE is such proof: on PoCL, a marker or a
 * command can fail while those before it still wait. So a fence whose event fails is set again, as
 * a marker on that event's queue. These call the driver, so their caller holds no brief lock. */
#ifndef CLP_POOL_ORDER_FENCE_H
#define CLP_POOL_ORDER_FENCE_H

#include "pool/store/store.h"

typedef struct clp_fence {
    cl_command_queue queue; /* NULL if there is none, or it may be gone */
    cl_event event;         /* NULL until a marker is enqueued */
    uint32_t failures;
    bool flushed;
    bool is_user_event; /* no commands stand behind it */
    bool dead; /* at the last poll its queue failed everything, so there is no point in waiting */
} clp_fence;

/* Enqueues a marker if it has no event, and flushes. Polling does this too. False if a call fails.
 */
bool clp_fence_set(const clp_store *store, clp_fence *fence);

/* Whether it has passed. It returns at once unless `may_block`, which lets it wait where polling
 * gets nowhere. A fence that has passed holds no event. */
bool clp_fence_poll(const clp_store *store, clp_fence *fence, bool may_block);

/* For an event that has been seen at CL_COMPLETE, and which it releases. */
void clp_fence_pass(const clp_store *store, clp_fence *fence);

#endif
