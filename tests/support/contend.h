/* Lets a test reach shards without having to win a race. */
#ifndef TESTS_SUPPORT_CONTEND_H
#define TESTS_SUPPORT_CONTEND_H

#include "pool/shard.h"

/* Leaves the pool as if this thread had often had to wait for its lock. */
static inline void act_contended(clp_pool *contended)
{
    clp_lock(contended);
    contended->contention = 2 * CLP_CONTENDED;
    clp_shard_open(contended);
    clp_unlock(contended);
}

#endif
