/* Proof that commands are done. Only an event at CL_COMPLETE is such proof: on PoCL, a marker or a
 * command can fail while those before it still wait. So a fence whose event fails is set again, as
 * a marker on that event's queue. These make driver calls, and take no lock. */
#ifndef CLP_POOL_FENCE_H
#define CLP_POOL_FENCE_H

#include <clpool/device.h>

#include <stdbool.h>

typedef struct clp_fence {
    cl_command_queue queue; /* NULL if there is none to set the fence on again */
    cl_event event;         /* NULL until the next poll enqueues a marker */
    uint32_t failures;
    bool flushed;
    bool is_user_event; /* no commands stand behind it, so it passes by failing too */
} clp_fence;

typedef enum clp_fence_state {
    CLP_FENCE_PASSED,
    CLP_FENCE_DEAD, /* its queue fails everything, so there is no point in waiting */
    CLP_FENCE_WAITING,
} clp_fence_state;

/* Returns at once unless `may_block`, which lets it finish a queue whose markers keep failing. A
 * fence that has passed holds no event. */
clp_fence_state clp_fence_poll(clp_fence *fence, bool may_block);

/* Releases the event and the queue. */
void clp_fence_destroy(clp_fence *fence);

/* Sleeps between polls: briefly at first, and then for longer. */
void clp_nap(uint32_t round);

#endif
