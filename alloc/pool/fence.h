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
    bool dead; /* at the last poll its queue failed everything, so there is no point in waiting */
    bool
        trail; /* leave an unflushed marker behind a flush, or the user's clFinish would not wait */
    bool is_user_event; /* no commands stand behind it, so it passes by failing too */
} clp_fence;

/* Enqueues a marker if it has no event, and flushes. Polling does this too. False if a call fails.
 */
bool clp_fence_set(clp_fence *fence);

/* Whether it has passed. Returns at once unless `may_block`, which lets it finish a queue whose
 * markers keep failing. A fence that has passed holds no event. */
bool clp_fence_poll(clp_fence *fence, bool may_block);

/* Releases the event and the queue. */
void clp_fence_destroy(clp_fence *fence);

/* A marker on a queue that the user has just finished needs a moment to complete. Calls that do not
 * wait allow it this many naps, about 5 ms, or "free, finish, trim" would give nothing back. */
enum { CLP_MARKER_NAPS = 10 };

#endif
