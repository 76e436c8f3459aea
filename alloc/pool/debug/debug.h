/* What a pool does besides allocating, if it is asked to: guard bytes behind each block, poison for
 * AddressSanitizer, and a recorded trace. The rest of the pool knows only these hooks.
 *
 * No hook is called under a brief lock. Guards are reached with blocking transfers, which need the
 * mapping of SVM to stay as it is, and so are made under the store's `growth`. */
#ifndef CLP_POOL_DEBUG_DEBUG_H
#define CLP_POOL_DEBUG_DEBUG_H

#include "base/os.h"
#include "pool/backend/backend.h"

enum { CLP_GUARD_BYTES = 64 };

typedef struct clp_debug clp_debug;

/* A block, as the hooks see it. Its chunk lasts for as long as they run. */
typedef struct clp_watched {
    const clp_memory *memory;
    const void *home; /* these two tell it from every other live block */
    uint64_t address;
    uint64_t size, footprint, align;
} clp_watched;

/* Sets `*result` to NULL if there are neither `guards` nor a `trace`. */
cl_int clp_debug_create(bool guards, const char *trace, clp_backend *backend, clp_mutex *growth,
                        clp_debug **result);
void clp_debug_destroy(clp_debug *debug);

/* ---- These take `growth` if they need it ---------------------------------------------------- */

/* Before a block is the user's. */
cl_int clp_debug_issued(clp_debug *debug, const clp_watched *block);

typedef enum clp_freed_as {
    CLP_FREED_IDLE,
    CLP_FREED_PENDING,   /* clp_debug_settled follows, if there are guards */
    CLP_FREED_UNCHECKED, /* the same, from a callback that may not reach the guard */
} clp_freed_as;

/* Before anybody else can have the block. Fails with CL_INVALID_OPERATION if its guard is damaged,
 * which does not stop the free. */
cl_int clp_debug_freed(clp_debug *debug, const clp_watched *block, clp_freed_as how);

/* ---- The caller holds `growth` -------------------------------------------------------------- */

/* A freed block's commands are done. Damage is kept for clp_debug_check. */
void clp_debug_settled(clp_debug *debug, const clp_watched *block);

/* A chunk has come, or is about to go. */
void clp_debug_chunk(const clp_debug *debug, const clp_memory *memory, bool has_come);

/* Fails if a guard of these live blocks is damaged, one was after its free, or the trace has lost a
 * row. */
cl_int clp_debug_check(clp_debug *debug, const clp_watched *blocks, size_t count);

#endif
