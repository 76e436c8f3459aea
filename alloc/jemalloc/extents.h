/* The memory behind one arena. jemalloc splits and merges its extents, and gives them back in any
 * pieces, while the pool takes back only whole blocks. So this lists the blocks, and the holes in
 * them that jemalloc does not hold. Holes are used again, and a block that is all hole goes back to
 * the pool.
 *
 * Locking. jemalloc calls in from any thread, at times with its own locks held. `lock` is never
 * held across a call to the pool or to the arena. malloc under it is safe: inside an extent hook,
 * jemalloc serves malloc from its arena 0, whatever arena the thread has chosen. */
#ifndef CLP_JEMALLOC_EXTENTS_H
#define CLP_JEMALLOC_EXTENTS_H

#include <clpool/pool.h>

#include <pthread.h>

typedef struct clp_span {
    uintptr_t start, end;
} clp_span;

/* Disjoint, and sorted by address. */
typedef struct clp_span_list {
    clp_span *spans;
    size_t count, capacity;
} clp_span_list;

typedef struct clp_extents {
    clp_pool *pool;
    pthread_mutex_t lock;
    clp_span_list blocks;
    clp_span_list holes; /* each lies within one block; two touch only where blocks do */
    size_t held;         /* the bytes in `blocks` */
} clp_extents;

void clp_extents_init(clp_extents *extents, clp_pool *pool);

/* Gives every block back, whatever lies in it. */
void clp_extents_destroy(clp_extents *extents);

/* `size` and `align` are multiples of the page size. Returns NULL with a message. */
void *clp_extents_take(clp_extents *extents, size_t size, size_t align);

/* Takes back any part of what was taken. Returns false if the caller must keep it. */
bool clp_extents_give(clp_extents *extents, void *address, size_t size);

/* Whether a block starts at `address`. Extents must not merge across such a point, for the block
 * before it may lie in another chunk. */
bool clp_extents_is_boundary(clp_extents *extents, const void *address);

#endif
