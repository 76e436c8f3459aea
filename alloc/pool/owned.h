/* Owned buffers, which their last release frees through a destructor callback. Each is a user of
 * its queue's lane, so the callback has no driver call to make. */
#ifndef CLP_POOL_OWNED_H
#define CLP_POOL_OWNED_H

#include "pool/state.h"

cl_int clp_owned_alloc(clp_pool *pool, cl_command_queue queue, uint64_t size, cl_mem *buffer);

/* Makes later callbacks leave the pool alone, so that it can be taken down. */
void clp_owned_close(clp_pool *pool);

/* Frees what is left of a closed pool, or leaves that to its last owned buffer. */
void clp_owned_abandon(clp_pool *pool);

#endif
