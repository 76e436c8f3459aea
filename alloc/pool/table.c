#include "pool/table.h"

#include "pool/state.h"

enum { FIRST_SIZE = 256 };

static size_t bucket_bytes(size_t mask)
{
    return (mask + 1) * sizeof(clp_pool_slab *);
}

/* ---- Shortcuts ------------------------------------------------------------------------------ */

static void shortcut_close(clp_slab_table *table, uint64_t address)
{
    clp_bits_set(&clp_table_shortcut(table, address)->address, address ^ CLP_SLAB_BYTES);
}

static bool may_have_shortcut(const clp_pool_slab *slab)
{
    return slab->size_class->kind == CLP_KIND_SVM && !slab->size_class->padded;
}

static void shortcut_add(clp_slab_table *table, clp_pool_slab *slab)
{
    if (!may_have_shortcut(slab) || clp_bits_get(&slab->tag) & CLP_TAG_HAS_AWAY)
        return;
    clp_shortcut *const shortcut = clp_table_shortcut(table, clp_slab_address(slab));
    clp_bits_set(&shortcut->address, clp_slab_address(slab));
    shortcut->reciprocal = clp_slots(slab)->reciprocal;
    shortcut->live = clp_live_bit(clp_slots(slab), 0);
    shortcut->top = slab->top;
}

static void shortcut_remove(clp_slab_table *table, const clp_pool_slab *slab)
{
    const uint64_t address = clp_slab_address(slab);
    if (may_have_shortcut(slab) &&
        clp_bits_get(&clp_table_shortcut(table, address)->address) == address)
        shortcut_close(table, address);
}

void clp_table_set_away(clp_slab_table *table, clp_pool_slab *slab, bool has_away)
{
    const uint64_t tag = clp_bits_get(&slab->tag) & ~(uint64_t)CLP_TAG_HAS_AWAY;
    clp_bits_set(&slab->tag, has_away ? tag | CLP_TAG_HAS_AWAY : tag);
    if (has_away)
        shortcut_remove(table, slab);
    else
        shortcut_add(table, slab);
}

/* ---- The hash table ------------------------------------------------------------------------- */

static void chain(clp_slab_table *table, clp_pool_slab *slab)
{
    clp_pool_slab **const bucket = clp_table_bucket(table, slab->home, clp_slab_address(slab));
    slab->next_in_table = *bucket;
    *bucket = slab;
}

static void grow(clp_pool *pool, clp_slab_table *table)
{
    clp_pool_slab **const old = table->buckets;
    const size_t old_mask = table->mask;
    clp_pool_slab **const buckets = clp_meta_alloc(pool, 2 * bucket_bytes(old_mask));
    if (!buckets)
        return;
    table->buckets = buckets;
    table->mask = 2 * old_mask + 1;
    for (size_t i = 0; i <= old_mask; i++) {
        for (clp_pool_slab *slab = old[i], *next = NULL; slab; slab = next) {
            next = slab->next_in_table;
            chain(table, slab);
        }
    }
    clp_meta_free(pool, old, bucket_bytes(old_mask));
}

bool clp_table_init(clp_pool *pool, clp_slab_table *table)
{
    for (uint64_t i = 0; i < CLP_SHORTCUTS; i++)
        shortcut_close(table, i * CLP_SLAB_BYTES);
    table->mask = FIRST_SIZE - 1;
    table->buckets = clp_meta_alloc(pool, bucket_bytes(table->mask));
    return table->buckets != NULL;
}

void clp_table_destroy(clp_pool *pool, clp_slab_table *table,
                       void (*each)(clp_pool *, clp_pool_slab *))
{
    for (size_t i = 0; i <= table->mask; i++) {
        for (clp_pool_slab *slab = table->buckets[i], *next = NULL; slab; slab = next) {
            next = slab->next_in_table;
            each(pool, slab);
        }
    }
    clp_meta_free(pool, table->buckets, bucket_bytes(table->mask));
}

void clp_table_add(clp_pool *pool, clp_slab_table *table, clp_pool_slab *slab)
{
    if (table->count++ > table->mask)
        grow(pool, table);
    chain(table, slab);
    shortcut_add(table, slab);
}

void clp_table_remove(clp_slab_table *table, clp_pool_slab *slab)
{
    clp_pool_slab **link = clp_table_bucket(table, slab->home, clp_slab_address(slab));
    while (*link != slab)
        link = &(*link)->next_in_table;
    *link = slab->next_in_table;
    table->count--;
    shortcut_remove(table, slab);
}
