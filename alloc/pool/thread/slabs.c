#include "pool/thread/slabs.h"

/* ---- One slab ------------------------------------------------------------------------------- */

static void slab_join(clp_store *store, clp_class *size_class, clp_pool_slab *slab)
{
    slab->size_class = size_class;
    slab->top = size_class->top;
    clp_directory_add(store, size_class->directory, slab);
    clp_class_add(size_class, slab);
}

static void slab_leave(clp_pool_slab *slab)
{
    assert(!slab->in_inbox);
    clp_directory_remove(slab->size_class->directory, slab);
    clp_class_remove(slab);
}

static size_t slab_bytes(const clp_class *size_class)
{
    return sizeof(clp_pool_slab) + sizeof(clp_slab) +
           clp_slab_extra_bytes(size_class->stride, size_class->padded);
}

cl_int clp_slabs_add(clp_store *store, clp_class *size_class, const clp_need *need)
{
    if (!clp_nodes_reserve(&store->blocks.nodes))
        return clp_fail_bookkeeping();
    const clp_node_id id = clp_holes_take(store, NULL, need);
    if (!id)
        return CLP_NO_ROOM;
    clp_pool_slab *const slab = clp_meta_alloc(store, slab_bytes(size_class));
    if (!slab) {
        clp_hole_make_idle(store, id);
        return clp_fail_bookkeeping();
    }
    clp_node *const block = clp_block(store, id);
    clp_block_set_state(block, CLP_BLOCK_SLAB);
    block->item = slab;
    const clp_place place = clp_block_place(block);
    clp_index_insert(&store->blocks, id, &place);
    slab->home = place.home;
    atomic_init(&slab->tag, clp_slab_tag(size_class->kind, block->offset));
    slab->block = id;
    clp_slab_init(clp_slots(slab), size_class->stride, size_class->padded);
    slab_join(store, size_class, slab);
    return CL_SUCCESS;
}

static void slab_free(clp_store *store, clp_pool_slab *slab)
{
    clp_meta_free(store, slab->tracked, clp_tracked_bytes(slab));
    clp_meta_free(store, slab, slab_bytes(slab->size_class));
}

static void slab_release(clp_store *store, clp_pool_slab *slab)
{
    assert(clp_locked(store) && slab->taken == 0);
    slab_leave(slab);
    clp_index_unlink(&store->blocks, clp_block_link(&store->blocks, slab->block));
    clp_hole_make_idle(store, slab->block);
    slab_free(store, slab);
}

/* ---- One class ------------------------------------------------------------------------------ */

clp_class *clp_slabs_add_class(clp_store *store, clp_slabs *slabs, clp_kind kind, uint32_t stride,
                               bool padded)
{
    clp_class *const size_class =
        clp_class_create(clp_slabs_top(slabs, kind, stride - 1, padded), kind, stride, padded);
    if (size_class) {
        size_class->directory = &slabs->directory;
        size_class->next = slabs->classes;
        slabs->classes = size_class;
        store->metadata += CLP_CLASS_BYTES;
    }
    return size_class;
}

void clp_slabs_release_surplus(clp_store *store, clp_class *size_class)
{
    while (clp_class_has_surplus(size_class))
        slab_release(store, clp_first_slab(&size_class->empty));
}

bool clp_slabs_inherit(clp_store *store, clp_class *size_class, clp_slabs *other)
{
    const clp_class *const theirs = clp_class_of(
        *clp_slabs_top(other, size_class->kind, size_class->stride - 1, size_class->padded));
    if (!theirs)
        return false;
    clp_slabs_absorb(store, other);
    clp_pool_slab *const slab = clp_first_slab(&theirs->partial);
    if (slab) {
        slab_leave(slab);
        slab_join(store, size_class, slab);
    }
    return slab;
}

/* ---- All of them ---------------------------------------------------------------------------- */

bool clp_slabs_init(clp_store *store, clp_slabs *slabs)
{
    for (size_t kind = 0; kind < CLP_COUNT(slabs->tops); kind++)
        for (size_t i = 0; i < CLP_CLASSES; i++)
            slabs->tops[kind][i] = &clp_no_class;
    return clp_directory_init(store, &slabs->directory);
}

void clp_slabs_absorb(clp_store *store, clp_slabs *slabs)
{
    assert(clp_locked(store));
    while (slabs->inbox) {
        clp_pool_slab *const slab = slabs->inbox;
        slabs->inbox = slab->next_in_inbox;
        slab->in_inbox = false;
        clp_class_release_slots(slab, clp_slab_absorb(clp_slots(slab), slab->tracked));
        clp_directory_set_away(&slabs->directory, slab, clp_slab_has_away(clp_slots(slab)));
        clp_slabs_release_surplus(store, slab->size_class);
    }
}

void clp_slabs_drain(clp_store *store, clp_slabs *slabs)
{
    clp_slabs_absorb(store, slabs);
    for (clp_class *size_class = slabs->classes; size_class; size_class = size_class->next) {
        clp_class_flush(size_class, true);
        while (!clp_list_is_empty(&size_class->empty))
            slab_release(store, clp_first_slab(&size_class->empty));
    }
}

void clp_slabs_count(const clp_slabs *slabs, clp_stats *stats)
{
    for (const clp_class *size_class = slabs->classes; size_class; size_class = size_class->next) {
        const uint64_t live = clp_class_in_use(size_class);
        stats->requested += live * size_class->stride;
        stats->blocks += live;
    }
    stats->allocations += slabs->served;
    stats->requested -= slabs->padding;
    stats->padding += slabs->padding;
}

uint64_t clp_slabs_destroy(clp_store *store, clp_slabs *slabs)
{
    clp_stats share = {0};
    clp_slabs_count(slabs, &share);
    store->blocks.requested += share.requested;
    store->blocks.padding += share.padding;
    store->blocks.live += share.blocks;
    store->blocks.allocations += share.allocations;

    clp_directory_destroy(store, &slabs->directory, slab_free);
    uint64_t count = 0;
    for (; slabs->classes; count++) {
        clp_class *const size_class = slabs->classes;
        slabs->classes = size_class->next;
        clp_aligned_delete(size_class);
    }
    store->metadata -= count * CLP_CLASS_BYTES;
    return count;
}

/* Takes its slots that must be on a stack from `*stacked`. */
static bool slab_is_valid(const clp_store *store, const clp_slabs *slabs, clp_pool_slab *slab,
                          uint64_t *stacked)
{
    const clp_node *const block = clp_block(store, slab->block);
    uint32_t live = 0;
    for (uint32_t word = 0; word < clp_slots(slab)->words; word++)
        live += (uint32_t)__builtin_popcountll(clp_bits_get(&clp_slots(slab)->bits[word]));
    *stacked -= slab->taken - live;
    return clp_node_is(block, CLP_BLOCK_SLAB) && block->item == slab &&
           clp_slabs_of(slab->size_class) == slabs && live <= slab->taken &&
           slab->taken <= clp_slots(slab)->slots &&
           clp_directory_find(&slabs->directory, clp_block_kind(block), slab->home,
                              block->offset) == slab;
}

cl_int clp_slabs_check(const clp_store *store, const clp_slabs *slabs, uint64_t *count)
{
    const uint64_t expected = *count + slabs->directory.count;
    uint64_t stacked = 0;
    for (const clp_class *size_class = slabs->classes; size_class; size_class = size_class->next)
        stacked += size_class->loaded - clp_class_in_use(size_class);
    for (size_t i = 0; i <= slabs->directory.mask; i++)
        for (clp_pool_slab *slab = slabs->directory.buckets[i]; slab;
             slab = slab->next_in_directory, ++*count)
            if (!slab_is_valid(store, slabs, slab, &stacked))
                return clp_fail_corrupt("a slab disagrees with its block, its class or its bits");
    return *count == expected && stacked == 0
               ? CL_SUCCESS
               : clp_fail_corrupt("the slabs, their directory and the stacks disagree");
}
