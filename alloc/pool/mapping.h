/* Who may reach a pool's SVM: the host, by mapping, and kernels, through stored pointers. The pool
 * has SVM, and any flags have been checked. */
#ifndef CLP_POOL_MAPPING_H
#define CLP_POOL_MAPPING_H

#include "pool/state.h"

/* Waits for the queue and maps all SVM, or the block at `pointer` if that is not NULL. With no
 * `flags` it unmaps. */
cl_int clp_mapping_set(clp_pool *pool, cl_command_queue queue, void *pointer, cl_map_flags flags);

/* Whether the host may write all of it now. */
bool clp_mapping_is_writable(clp_pool *pool);

cl_int clp_mapping_bind(clp_pool *pool, cl_kernel kernel);

#endif
