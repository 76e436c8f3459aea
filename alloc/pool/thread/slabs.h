/* One thread's slabs: its size classes, and the directory over them. Slabs are blocks of the store,
 * so the caller holds the brief lock. It also has the right to touch them, as cache.h sets out. */
#ifndef CLP_POOL_THREAD_SLABS_H
#define CLP_POOL_THREAD_SLABS_H

#include "pool/store/hole.h"
#include "pool/thread/directory.h"

/* Two to a stride: one for objects that fill their slot, and one for those that leave padding. */
enum { CLP_CLASSES = 2 * CLP_SLAB_MAX_STRIDE };

typedef struct clp_slabs {
    uint64_t served;                     /* allocations, ever */
    uint64_t padding;                    /* of the live slots */
    clp_free_slot *tops[2][CLP_CLASSES]; /* of each class's stack, for slices and SVM */
    clp_directory directory;
    clp_class *classes;
    clp_pool_slab *inbox; /* those with slots to absorb; the lock alone is enough for this */
} clp_slabs;

CLP_INLINE clp_free_slot **clp_slabs_top(clp_slabs *slabs, clp_kind kind, uint64_t last_byte,
                                         bool padded)
{
    return &slabs->tops[kind == CLP_KIND_SVM][last_byte + (padded ? CLP_SLAB_MAX_STRIDE : 0)];
}

static inline clp_slabs *clp_slabs_of(const clp_class *size_class)
{
    return CLP_OWNER(size_class->directory, clp_slabs, directory);
}

static inline size_t clp_tracked_bytes(clp_pool_slab *slab)
{
    return clp_slots(slab)->words * sizeof *slab->tracked;
}

/* False if the host has no memory. */
bool clp_slabs_init(clp_store *store, clp_slabs *slabs);

/* Passes their share of the counters to the store. Returns how many classes there were. */
uint64_t clp_slabs_destroy(clp_store *store, clp_slabs *slabs);

/* NULL if the host has no memory. */
clp_class *clp_slabs_add_class(clp_store *store, clp_slabs *slabs, clp_kind kind, uint32_t stride,
                               bool padded);

/* Gives a class a new slab, which `need` describes, or returns CLP_NO_ROOM. */
cl_int clp_slabs_add(clp_store *store, clp_class *size_class, const clp_need *need);

/* Gives a class a partly used slab of another thread's, if that has one. */
bool clp_slabs_inherit(clp_store *store, clp_class *size_class, clp_slabs *other);

/* Frees the slots that are away. */
void clp_slabs_absorb(clp_store *store, clp_slabs *slabs);

/* Give back empty slabs: all but one of a class's, or all there are. */
void clp_slabs_release_surplus(clp_store *store, clp_class *size_class);
void clp_slabs_drain(clp_store *store, clp_slabs *slabs);

/* Adds their share of `requested`, `padding`, `blocks` and `allocations`. */
void clp_slabs_count(const clp_slabs *slabs, clp_stats *stats);

/* Fails with CLP_CORRUPTED, and adds the slabs to `*count`. */
cl_int clp_slabs_check(const clp_store *store, const clp_slabs *slabs, uint64_t *count);

#endif
