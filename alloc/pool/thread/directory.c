#include "pool/thread/directory.h"

enum { FIRST_SIZE = 256 };

static size_t bucket_bytes(size_t mask)
{
    return (mask + 1) * sizeof(clp_pool_slab *);
}

/* ---- Shortcuts ------------------------------------------------------------------------------ */

static void shortcut_close(clp_directory *directory, uint64_t address)
{
    clp_bits_set(&clp_directory_shortcut(directory, address)->address, address ^ CLP_SLAB_BYTES);
}

static bool may_have_shortcut(const clp_pool_slab *slab)
{
    return slab->size_class->kind == CLP_KIND_SVM && !slab->size_class->padded;
}

static void shortcut_add(clp_directory *directory, clp_pool_slab *slab)
{
    if (!may_have_shortcut(slab) || clp_bits_get(&slab->tag) & CLP_TAG_HAS_AWAY)
        return;
    clp_shortcut *const shortcut = clp_directory_shortcut(directory, clp_slab_address(slab));
    clp_bits_set(&shortcut->address, clp_slab_address(slab));
    shortcut->reciprocal = clp_slots(slab)->reciprocal;
    shortcut->live = clp_live_bit(clp_slots(slab), 0);
    shortcut->top = slab->top;
}

static void shortcut_remove(clp_directory *directory, const clp_pool_slab *slab)
{
    const uint64_t address = clp_slab_address(slab);
    if (may_have_shortcut(slab) &&
        clp_bits_get(&clp_directory_shortcut(directory, address)->address) == address)
        shortcut_close(directory, address);
}

void clp_directory_set_away(clp_directory *directory, clp_pool_slab *slab, bool has_away)
{
    const uint64_t tag = clp_bits_get(&slab->tag) & ~(uint64_t)CLP_TAG_HAS_AWAY;
    clp_bits_set(&slab->tag, has_away ? tag | CLP_TAG_HAS_AWAY : tag);
    if (has_away)
        shortcut_remove(directory, slab);
    else
        shortcut_add(directory, slab);
}

/* ---- The hash table ------------------------------------------------------------------------- */

static void chain(clp_directory *directory, clp_pool_slab *slab)
{
    clp_pool_slab **const bucket =
        clp_directory_bucket(directory, slab->home, clp_slab_address(slab));
    slab->next_in_directory = *bucket;
    *bucket = slab;
}

static void grow(clp_store *store, clp_directory *directory)
{
    clp_pool_slab **const old = directory->buckets;
    const size_t old_mask = directory->mask;
    clp_pool_slab **const buckets = clp_meta_alloc(store, 2 * bucket_bytes(old_mask));
    if (!buckets)
        return;
    directory->buckets = buckets;
    directory->mask = 2 * old_mask + 1;
    for (size_t i = 0; i <= old_mask; i++) {
        for (clp_pool_slab *slab = old[i], *next = NULL; slab; slab = next) {
            next = slab->next_in_directory;
            chain(directory, slab);
        }
    }
    clp_meta_free(store, old, bucket_bytes(old_mask));
}

bool clp_directory_init(clp_store *store, clp_directory *directory)
{
    for (uint64_t i = 0; i < CLP_SHORTCUTS; i++)
        shortcut_close(directory, i * CLP_SLAB_BYTES);
    directory->mask = FIRST_SIZE - 1;
    directory->buckets = clp_meta_alloc(store, bucket_bytes(directory->mask));
    return directory->buckets != NULL;
}

void clp_directory_destroy(clp_store *store, clp_directory *directory,
                           void (*each)(clp_store *, clp_pool_slab *))
{
    for (size_t i = 0; i <= directory->mask; i++) {
        for (clp_pool_slab *slab = directory->buckets[i], *next = NULL; slab; slab = next) {
            next = slab->next_in_directory;
            each(store, slab);
        }
    }
    clp_meta_free(store, directory->buckets, bucket_bytes(directory->mask));
}

void clp_directory_add(clp_store *store, clp_directory *directory, clp_pool_slab *slab)
{
    if (directory->count++ > directory->mask)
        grow(store, directory);
    chain(directory, slab);
    shortcut_add(directory, slab);
}

void clp_directory_remove(clp_directory *directory, clp_pool_slab *slab)
{
    clp_pool_slab **link = clp_directory_bucket(directory, slab->home, clp_slab_address(slab));
    while (*link != slab)
        link = &(*link)->next_in_directory;
    *link = slab->next_in_directory;
    directory->count--;
    shortcut_remove(directory, slab);
}
