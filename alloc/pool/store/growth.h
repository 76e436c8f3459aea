/* How much memory the pool holds: which chunks a block may lie in, how large a new one is, and
 * which idle ones go back to make way for it. */
#ifndef CLP_POOL_STORE_GROWTH_H
#define CLP_POOL_STORE_GROWTH_H

#include "pool/store/hole.h"

/* Pinned memory is reused only behind a marker, which delays a transfer by 13 us on NVIDIA. So
 * small blocks come in batches of this many bytes, which share one. */
static inline uint64_t clp_pinned_batch(uint64_t size)
{
    return 8 * clp_min(size, CLP_MIB);
}

/* These two need no lock. A whole chunk is of exactly `size` bytes unless it may be `loose`. */
clp_need clp_need_carved(const clp_settings *settings, clp_kind kind, uint64_t size,
                         uint64_t align);
clp_need clp_need_whole(const clp_settings *settings, uint64_t size, bool loose);

/* Sets `need->fresh`, as a rule by clp_chunk_create. Returns CLP_NO_ROOM if the settings allow
 * none. */
cl_int clp_store_grow(clp_store *store, clp_need *need);

#endif
