/* Finding out which pending frees are done. All of this needs both locks, and drops the brief one.
 *
 * Frees mostly finish in the order in which they were made. So collecting begins with the oldest
 * waiter, and at the first that is not done it goes on from where it last stopped. Its cost is then
 * bounded however many are pending, and each has its turn. */
#ifndef CLP_POOL_ORDER_POLL_H
#define CLP_POOL_ORDER_POLL_H

#include "pool/order/order.h"

typedef struct clp_effort {
    uint64_t visits, misses; /* the most waiters to look at, and to find not done */
    uint64_t horizon;        /* it may block for waiters up to this number */
    bool is_routine;         /* nobody needs the memory yet */
} clp_effort;

#define CLP_FULL_EFFORT ((clp_effort){.visits = UINT64_MAX, .misses = UINT64_MAX})

/* A marker on a queue that the user has just finished needs a moment to complete. Calls that do not
 * wait allow it this many naps, about 5 ms, or "free, finish, trim" would give nothing back. */
enum { CLP_MARKER_NAPS = 10 };

/* What routine collecting should spend now. */
clp_effort clp_order_routine(const clp_order *order);

/* Finishes waiters, as clp_order_finish does, and seals epochs. Returns whether it sealed any. */
bool clp_order_poll(clp_order *order, clp_effort effort, clp_node_id *finished);

/* Ends the lane's open epoch with a marker. */
void clp_order_seal_lane(clp_order *order, clp_lane *lane);

/* Seals every open epoch, and returns the *horizon*: the number of the last waiter so far. Those up
 * to it depend on no later command. With `owned`, it first opens one for each queue that has owned
 * buffers, which the user may have released. */
uint64_t clp_order_seal(clp_order *order, bool owned);

/* Whether a waiter up to `horizon` is left that is not stuck behind a dead queue. */
bool clp_order_will_progress(const clp_order *order, uint64_t horizon);

/* Forgets the lanes and waiters that are left. */
void clp_order_destroy(clp_order *order);

#endif
