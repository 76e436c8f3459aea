/* A thread cache's slabs, by address. Its thread reads it with no lock; changing it takes the
 * pool's.
 *
 * All are in a chained hash table. In front of that, the commonest case has shortcuts, which hold
 * all that a free needs, and so spare it two dependent loads: SVM objects that fill their slots, in
 * a slab with none that is away. Where two slabs want one shortcut, the later has it. */
#ifndef CLP_POOL_TABLE_H
#define CLP_POOL_TABLE_H

#include "pool/class.h"

enum { CLP_SHORTCUTS = 256 };

typedef struct clp_shortcut {
    _Atomic uint64_t address; /* of the slab; if there is none, one that leads elsewhere */
    uint64_t reciprocal;
    clp_bit_address live; /* of slot 0 */
    clp_free_slot **top;
} clp_shortcut;

typedef struct clp_slab_table {
    size_t mask, count;
    clp_pool_slab **buckets;
    clp_shortcut shortcuts[CLP_SHORTCUTS];
} clp_slab_table;

bool clp_table_init(clp_pool *pool, clp_slab_table *table);

/* Calls `each` for every slab that is left, which may free it. */
void clp_table_destroy(clp_pool *pool, clp_slab_table *table,
                       void (*each)(clp_pool *, clp_pool_slab *));

/* The slab has its class. If the table cannot grow, its chains do. */
void clp_table_add(clp_pool *pool, clp_slab_table *table, clp_pool_slab *slab);
void clp_table_remove(clp_slab_table *table, clp_pool_slab *slab);

/* Says whether the slab has slots that are away. Any thread may say that it has, and only one that
 * may touch the cache that it has not. */
void clp_table_set_away(clp_slab_table *table, clp_pool_slab *slab, bool has_away);

/* Slabs in a row get numbers that differ, and so do those at one offset in different chunks: NVIDIA
 * puts even the smallest 4 MiB apart. */
CLP_INLINE uint64_t clp_slab_number(uint64_t address)
{
    return (address ^ address >> 4) / CLP_SLAB_BYTES;
}

CLP_INLINE clp_shortcut *clp_table_shortcut(clp_slab_table *table, uint64_t address)
{
    return &table->shortcuts[clp_slab_number(address) % CLP_SHORTCUTS];
}

CLP_INLINE clp_pool_slab **clp_table_bucket(const clp_slab_table *table, const void *home,
                                            uint64_t address)
{
    const uint64_t scatter = (uintptr_t)home * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return &table->buckets[(scatter + clp_slab_number(address)) & table->mask];
}

/* The slab that `address` lies in, or NULL. */
CLP_INLINE clp_pool_slab *clp_table_find(const clp_slab_table *table, clp_kind kind,
                                         const void *home, uint64_t address)
{
    const uint64_t tag = clp_slab_tag(kind, address) | CLP_TAG_HAS_AWAY;
    clp_pool_slab *slab = *clp_table_bucket(table, home, address);
    while (slab && CLP_UNLIKELY((clp_bits_get(&slab->tag) | CLP_TAG_HAS_AWAY) != tag ||
                                (kind == CLP_KIND_SLICE && slab->home != home)))
        slab = slab->next_in_table;
    return slab;
}

#endif
