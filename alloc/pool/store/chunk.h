/* Taking chunks from the driver, mapping them, and giving them back. All of these need both locks,
 * and drop the brief one. growth.h decides when, and how large. */
#ifndef CLP_POOL_STORE_CHUNK_H
#define CLP_POOL_STORE_CHUNK_H

#include "pool/store/hole.h"

/* Adds an idle chunk of `size` bytes, and sets `need->fresh`. While the driver has no memory it
 * tries half, down to `least`, and then fails with CL_MEM_OBJECT_ALLOCATION_FAILURE. */
cl_int clp_chunk_create(clp_store *store, clp_need *need, uint64_t size, uint64_t least);

/* Releases a group's idle chunks, the longest idle first, until `bytes` and `count` of them have
 * gone. Those that a kernel lists stay. */
void clp_chunks_release_idle(clp_store *store, clp_chunk_group *group, uint64_t bytes,
                             uint64_t count);

/* The same for all chunks, until at most `keep` bytes are reserved. */
void clp_chunks_trim(clp_store *store, uint64_t keep);

/* Forgets that kernels list any. It keeps the lock. */
void clp_chunks_unlist(clp_store *store);

/* Releases every chunk, whatever it holds. */
void clp_chunks_destroy(clp_store *store);

/* Maps coarse-grained SVM, or with no `flags` unmaps it. Other memory needs neither. */
cl_int clp_memory_map(clp_store *store, clp_memory *range, cl_map_flags flags);

#endif
