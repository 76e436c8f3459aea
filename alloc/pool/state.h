/* A pool is its parts. The files of this folder are the only code that combines them, and they take
 * the locks that they need unless they say otherwise. docs/architecture.md has the overview. */
#ifndef CLP_POOL_STATE_H
#define CLP_POOL_STATE_H

#include "pool/order/order.h"
#include "pool/thread/cache.h"
#include "pool/thread/shard.h"

struct clp_pool {
    clp_shards shards;
    clp_store store;
    clp_order order;
    clp_caches caches;
    uint64_t held_off_at; /* shortage.c's */

    /* owned.c's. Owned buffers may outlive the pool, so this much of it lasts as long as they do.
     */
    struct {
        clp_mutex lock; /* taken before the store's */
        bool is_closed;
        _Atomic uint64_t references; /* one each, and the pool's own */
    } owned;
};

static inline cl_int clp_fail_no_pool(void)
{
    return clp_fail(CL_INVALID_VALUE, "the pool is NULL");
}

/* Fails unless there is a pool, and it has SVM. */
static inline cl_int clp_require_svm(const clp_pool *pool)
{
    if (!pool)
        return clp_fail_no_pool();
    const char *const device = pool->store.settings.device_without_svm;
    return pool->store.settings.grain != CLP_SVM_NONE
               ? CL_SUCCESS
               : clp_fail(CL_INVALID_OPERATION,
                          "%s has no SVM; use slices (clp_slice_alloc), which work on every device",
                          *device ? device : "by its config, this pool");
}

#endif
