/* A directory: one thread's slabs, by address. Its thread reads it with no lock; changing it takes
 * the brief one.
 *
 * All are in a chained hash table. In front of that, the commonest case has shortcuts, which hold
 * all that a free needs, and so spare it two dependent loads: SVM objects that fill their slots, in
 * a slab with none that is away. Where two slabs want one shortcut, the later has it. */
#ifndef CLP_POOL_THREAD_DIRECTORY_H
#define CLP_POOL_THREAD_DIRECTORY_H

#include "pool/store/store.h"
#include "pool/thread/class.h"

enum { CLP_SHORTCUTS = 256 };

typedef struct clp_shortcut {
    _Atomic uint64_t address; /* of the slab; if there is none, one that leads elsewhere */
    uint64_t reciprocal;
    clp_bit_address live; /* of slot 0 */
    clp_free_slot **top;
} clp_shortcut;

typedef struct clp_directory {
    size_t mask, count;
    clp_pool_slab **buckets;
    clp_shortcut shortcuts[CLP_SHORTCUTS];
} clp_directory;

bool clp_directory_init(clp_store *store, clp_directory *directory);

/* Calls `each` for every slab that is left, which may free it. */
void clp_directory_destroy(clp_store *store, clp_directory *directory,
                           void (*each)(clp_store *, clp_pool_slab *));

/* The slab has its class. If the table cannot grow, its chains do. */
void clp_directory_add(clp_store *store, clp_directory *directory, clp_pool_slab *slab);
void clp_directory_remove(clp_directory *directory, clp_pool_slab *slab);

/* Says whether the slab has slots that are away. Any thread may say that it has, and only one that
 * may touch the cache that it has not. */
void clp_directory_set_away(clp_directory *directory, clp_pool_slab *slab, bool has_away);

/* Slabs in a row get numbers that differ, and so do those at one offset in different chunks: NVIDIA
 * puts even the smallest 4 MiB apart. */
CLP_INLINE uint64_t clp_slab_number(uint64_t address)
{
    return (address ^ address >> 4) / CLP_SLAB_BYTES;
}

CLP_INLINE clp_shortcut *clp_directory_shortcut(clp_directory *directory, uint64_t address)
{
    return &directory->shortcuts[clp_slab_number(address) % CLP_SHORTCUTS];
}

CLP_INLINE clp_pool_slab **clp_directory_bucket(const clp_directory *directory, const void *home,
                                                uint64_t address)
{
    const uint64_t scatter = (uintptr_t)home * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return &directory->buckets[(scatter + clp_slab_number(address)) & directory->mask];
}

/* The slab that `address` lies in, or NULL. */
CLP_INLINE clp_pool_slab *clp_directory_find(const clp_directory *directory, clp_kind kind,
                                             const void *home, uint64_t address)
{
    const uint64_t tag = clp_slab_tag(kind, address) | CLP_TAG_HAS_AWAY;
    clp_pool_slab *slab = *clp_directory_bucket(directory, home, address);
    while (slab && CLP_UNLIKELY((clp_bits_get(&slab->tag) | CLP_TAG_HAS_AWAY) != tag ||
                                (kind == CLP_KIND_SLICE && slab->home != home)))
        slab = slab->next_in_directory;
    return slab;
}

#endif
