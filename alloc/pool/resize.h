/* Looking at a live block, and changing its size. */
#ifndef CLP_POOL_RESIZE_H
#define CLP_POOL_RESIZE_H

#include "pool/allocate.h"

/* The request that gave a block which the user may free or has mapped, with an alignment that is at
 * least the one asked for. With `is_to_move`, a mapped one is refused. */
cl_int clp_block_inspect(clp_pool *pool, const clp_place *place, bool is_to_move,
                         clp_request *request);

/* Makes a block hold `request->size` bytes where it lies, if it can, in the order of that queue. A
 * buffer gets a new handle, in `*place`. The request has been checked, and has the block's state.
 */
bool clp_block_resize(clp_pool *pool, clp_place *place, const clp_request *request);

/* The headroom for a block that has to move in order to grow. With it, the bytes that are copied
 * while a block grows in steps come to at most five times its final size. */
static inline uint64_t clp_headroom_for(uint64_t old_size, uint64_t size)
{
    return clp_excess(old_size + old_size / 4, size) * (size > old_size);
}

#endif
