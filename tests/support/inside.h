/* What a test cannot bring about through the public calls of a simulated pool. */
#ifndef TESTS_SUPPORT_INSIDE_H
#define TESTS_SUPPORT_INSIDE_H

#include "pool/locate.h"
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

/* A live buffer's chunk, and its offset there, which a simulated handle cannot be asked for. */
static inline clp_slice range_of_buffer(clp_pool *owner, cl_mem buffer)
{
    clp_slice range = {0};
    clp_found found;
    clp_lock(&owner->store);
    if (clp_locate_any(owner, &(clp_place){CLP_KIND_BUFFER, buffer, 0}, &found) == CL_SUCCESS) {
        const clp_node *const node = clp_block(&owner->store, found.id);
        range = (clp_slice){clp_block_chunk(node)->home, (size_t)node->offset,
                            (size_t)clp_block_requested(node)};
    }
    clp_unlock(&owner->store);
    return range;
}

/* For a test to watch a call of the driver's, or to stand in for it. */
static inline clp_backend *driver_of(clp_pool *owner)
{
    return owner->store.backend;
}

#endif
