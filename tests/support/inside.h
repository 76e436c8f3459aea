/* What a test cannot bring about through the public calls of a simulated pool. */
#ifndef TESTS_SUPPORT_INSIDE_H
#define TESTS_SUPPORT_INSIDE_H

#include "pool/resize.h"

/* Leaves the pool as if this thread had often had to wait for its lock, with no race to win. */
static inline void act_contended(clp_pool *contended)
{
    clp_lock(&contended->store);
    contended->shards.contention = 2 * CLP_CONTENDED;
    clp_shard_open(&contended->shards);
    clp_unlock(&contended->store);
}

/* The half of clp_realloc that copies nothing, and so needs no memory behind the pointer. */
static inline bool resize_in_place(clp_pool *owner, void *pointer, size_t size)
{
    clp_place place = {CLP_KIND_SVM, NULL, (uintptr_t)pointer};
    clp_request request;
    if (clp_block_inspect(owner, &place, true, &request) != CL_SUCCESS)
        return false;
    request.size = size;
    return clp_request_check(owner, &request) == CL_SUCCESS &&
           clp_block_resize(owner, &place, &request);
}

#endif
