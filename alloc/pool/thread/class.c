#include "pool/thread/class.h"

#include "pool/thread/directory.h"

#include <assert.h>
#include <string.h>

enum {
    BATCH = CLP_STACK_DEPTH / 2,
    STACK_OFFSET = CLP_CLASS_BYTES - CLP_STACK_DEPTH * sizeof(clp_free_slot),
};

static_assert(sizeof(clp_class) + sizeof(clp_free_slot) <= STACK_OFFSET,
              "a class has room for its stack, and for the empty entry below it");

clp_free_slot clp_no_class;

static clp_free_slot *stack_of(clp_class *size_class)
{
    return (clp_free_slot *)(void *)((char *)size_class + STACK_OFFSET);
}

static size_t stacked(const clp_class *size_class)
{
    const uintptr_t above_top = (uintptr_t)(*size_class->top + 1) - (uintptr_t)size_class;
    return (above_top - STACK_OFFSET) / sizeof(clp_free_slot);
}

clp_class *clp_class_create(clp_free_slot **top, clp_kind kind, uint32_t stride, bool padded)
{
    clp_class *const size_class = clp_aligned_new(CLP_CLASS_BYTES);
    if (!size_class)
        return NULL;
    memset(size_class, 0, CLP_CLASS_BYTES);
    *size_class = (clp_class){.top = top, .stride = stride, .kind = kind, .padded = padded};
    clp_list_init(&size_class->partial);
    clp_list_init(&size_class->empty);
    *top = stack_of(size_class) - 1;
    return size_class;
}

void clp_class_add(clp_class *size_class, clp_pool_slab *slab)
{
    if (slab->taken < clp_slots(slab)->slots)
        clp_list_append(slab->taken ? &size_class->partial : &size_class->empty, &slab->in_class);
}

void clp_class_remove(clp_pool_slab *slab)
{
    if (slab->taken < clp_slots(slab)->slots)
        clp_list_remove(&slab->in_class);
}

static void set_taken(clp_pool_slab *slab, uint32_t taken)
{
    const uint32_t slots = clp_slots(slab)->slots;
    const bool moves = !taken || taken == slots || !slab->taken || slab->taken == slots;
    if (moves)
        clp_class_remove(slab);
    slab->taken = (uint16_t)taken;
    if (moves)
        clp_class_add(slab->size_class, slab);
}

void clp_class_release_slots(clp_pool_slab *slab, uint32_t count)
{
    set_taken(slab, slab->taken - count);
}

bool clp_class_refill(clp_class *size_class)
{
    if (stacked(size_class))
        return true;
    clp_pool_slab *slab = clp_first_slab(&size_class->partial);
    if (!slab && !(slab = clp_first_slab(&size_class->empty)))
        return false;
    uint16_t slots[BATCH];
    const uint32_t count = clp_slab_find_free(clp_slots(slab), slots, BATCH);
    assert(count > 0);
    const uint64_t start = clp_slab_address(slab);
    for (uint32_t i = count; i-- > 0;) /* so that they are issued in rising order */
        *++*size_class->top = (clp_free_slot){start + (uint64_t)slots[i] * size_class->stride,
                                              clp_live_bit(clp_slots(slab), slots[i]), slab->home};
    size_class->loaded += count;
    set_taken(slab, slab->taken + count);
    return true;
}

void clp_class_flush(clp_class *size_class, bool all)
{
    clp_free_slot *const stack = stack_of(size_class);
    const size_t count = all ? stacked(size_class) : BATCH;
    for (const clp_free_slot *slot = stack; slot < stack + count; slot++)
        clp_class_release_slots(
            clp_directory_find(size_class->directory, size_class->kind, slot->home, slot->address),
            1);
    *size_class->top -= count;
    size_class->loaded -= count;
    memmove(stack, stack + count, stacked(size_class) * sizeof *stack);
}

uint64_t clp_class_in_use(const clp_class *size_class)
{
    return size_class->loaded - stacked(size_class);
}
