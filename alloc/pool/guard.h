/* What a debug pool adds: guard bytes behind each block, and poison for AddressSanitizer. Such a
 * pool has no slabs, and holds its lock across these blocking transfers. */
#ifndef CLP_POOL_GUARD_H
#define CLP_POOL_GUARD_H

#include "pool/block.h"

enum { CLP_GUARD_BYTES = 64 };

/* For a block that is being issued to hold `size` bytes. */
cl_int clp_guard_write(clp_pool *pool, clp_node *block, uint64_t size);

/* Fails with CL_INVALID_OPERATION if the guard is damaged. To `mend` it is to report it only once.
 */
cl_int clp_guard_check(clp_pool *pool, const clp_node *block, bool mend);

/* For a block whose free has long returned: damage is kept for clp_pool_check. */
void clp_guard_check_late(clp_pool *pool, const clp_node *block);

/* Does nothing but to fine-grained SVM, in a program that has AddressSanitizer. */
void clp_poison(const clp_pool *pool, const clp_chunk *chunk, uint64_t address, uint64_t size,
                bool poisoned);

#endif
