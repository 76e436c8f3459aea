/* A private cache for each pair of thread and arena, in two levels. Behind is an explicit jemalloc
 * cache. In front, for clp_jemalloc_malloc, are stacks of the smallest blocks: mallocx and dallocx
 * lack the fast path of malloc and free, and take twice as long even when their cache hits.
 *
 * A cache is emptied when its thread or its arena ends, since jemalloc has only about 4,000, and
 * must not destroy an arena while one holds its blocks. The record itself belongs to the thread,
 * which finds it with no lock, and reuses it for another arena.
 *
 * Locking. One lock guards the list of all caches in use. It is held while one is emptied, so that
 * the arena outlives that. The extent hooks never take it. */
#ifndef CLP_JEMALLOC_CACHES_H
#define CLP_JEMALLOC_CACHES_H

#include <clpool/jemalloc.h>

/* Empties this thread's cache for `arena`, if it has one. */
void clp_caches_flush(const clp_jemalloc *arena);

/* Ends every thread's cache for `arena`. */
void clp_caches_close(const clp_jemalloc *arena);

#endif
