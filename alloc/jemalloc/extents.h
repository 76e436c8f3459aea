/* The memory behind one arena. jemalloc splits and merges its extents, and gives them back in any
 * pieces, while the pool takes back only whole blocks. So this lists the blocks, and the holes in
 * them that jemalloc does not hold. Holes are used again, and a block that is all hole goes back to
 * the pool.
 *
 * A page at each end of a block is withheld. PoCL takes SVM from malloc, which is jemalloc, and
 * jemalloc finds an allocation by its first and last page: an extent on either would overwrite that
 * record. It also means that extents of different blocks, and so of different chunks, never touch.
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
    size_t page;
    clp_span_list blocks; /* without the withheld pages */
    clp_span_list holes;  /* no two touch */
    size_t held;          /* the bytes in `blocks` */
} clp_extents;

/* `page` is jemalloc's page size. */
void clp_extents_init(clp_extents *extents, clp_pool *pool, size_t page);

/* Gives every block back, whatever lies in it. */
void clp_extents_destroy(clp_extents *extents);

/* `size` and `align` are multiples of the page size. Returns NULL with a message. */
void *clp_extents_take(clp_extents *extents, size_t size, size_t align);

/* Takes back any part of what was taken. Returns false if the caller must keep it. */
bool clp_extents_give(clp_extents *extents, void *address, size_t size);

#endif
