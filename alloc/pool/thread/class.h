/* A size class: one thread's slabs of one stride, and a short stack of their free slots.
 *
 * Allocating pops a slot and sets its bit; freeing clears the bit and pushes. The stack is refilled
 * only when it is empty, so every clear bit is then a slot to be had, and slots on it need no bit
 * of their own. Nothing here locks: cache.h says who may touch a class. */
#ifndef CLP_POOL_THREAD_CLASS_H
#define CLP_POOL_THREAD_CLASS_H

#include "base/list.h"
#include "base/os.h"
#include "range/slab.h"
#include "range/tlsf.h"

#include <clpool/pool.h>

typedef struct clp_free_slot {
    uint64_t address;
    clp_bit_address live; /* 0 below the bottom of a stack */
    void *home;           /* of a slice; for SVM it stays NULL, and is not written */
} clp_free_slot;

/* A class is aligned to its size, and its stack ends with it. So the top alone tells the class, and
 * whether the stack is full. */
enum { CLP_CLASS_BYTES = 4096, CLP_STACK_DEPTH = 165 };

typedef struct clp_class {
    clp_free_slot **top; /* with its thread's others, where allocating finds it in one step */
    uint64_t loaded;     /* slots put on the stack by refills, less those flushed from it */
    uint32_t stride;
    clp_kind kind;
    bool padded; /* its objects do not fill their slots */
    clp_link partial, empty;
    struct clp_directory *directory; /* of its thread */
    struct clp_class *next;
} clp_class;

/* The low bits of a slab's tag. */
enum { CLP_TAG_SLICES = 1, CLP_TAG_HAS_AWAY = 2 };

typedef struct clp_pool_slab {
    /* Its address and those bits, which a free compares at once. */
    _Atomic uint64_t tag;
    void *home;
    clp_free_slot **top; /* its class's */
    struct clp_pool_slab *next_in_directory;
    clp_link in_class; /* in `partial` or `empty`; a full slab is in neither */

    /* Under the brief lock. */
    struct clp_pool_slab *next_in_inbox;
    uint64_t *tracked; /* a bit a slot; NULL until one is */
    clp_node_id block;
    bool in_inbox;

    uint16_t taken; /* slots that are live, away or on the stack */
    clp_class *size_class;
} clp_pool_slab;

/* Its slots follow it in memory. */
CLP_INLINE clp_slab *clp_slots(clp_pool_slab *slab)
{
    return (clp_slab *)(void *)(slab + 1);
}

CLP_INLINE uint64_t clp_slab_tag(clp_kind kind, uint64_t address)
{
    return clp_align_down(address, CLP_SLAB_BYTES) | (kind == CLP_KIND_SLICE ? CLP_TAG_SLICES : 0);
}

CLP_INLINE uint64_t clp_slab_address(const clp_pool_slab *slab)
{
    return clp_align_down(clp_bits_get(&slab->tag), CLP_SLAB_BYTES);
}

/* ---- The stack ------------------------------------------------------------------------------ */

/* The top of every class that does not exist. It is never written. */
extern clp_free_slot clp_no_class CLP_HIDDEN;

static inline clp_class *clp_class_of(clp_free_slot *top)
{
    char *const start = (char *)top - (uintptr_t)top % CLP_CLASS_BYTES;
    return top == &clp_no_class ? NULL : (clp_class *)(void *)start;
}

CLP_INLINE bool clp_stack_is_full(const clp_free_slot *top)
{
    return (uintptr_t)(top + 1) % CLP_CLASS_BYTES == 0;
}

/* Makes a slot live, unless the stack is empty. */
CLP_INLINE bool clp_stack_pop(clp_free_slot **top, clp_free_slot *slot)
{
    *slot = **top;
    if (CLP_UNLIKELY(!slot->live))
        return false;
    --*top;
    clp_bit_set(slot->live);
    return true;
}

/* Frees a slot if it is live and the stack has room. It is not away. */
CLP_INLINE bool clp_stack_push(clp_free_slot **top, clp_kind kind, clp_free_slot slot)
{
    if (CLP_UNLIKELY(clp_stack_is_full(*top)))
        return false;
    clp_free_slot *const entry = *top + 1;
    entry->address = slot.address;
    entry->live = slot.live;
    if (kind == CLP_KIND_SLICE)
        entry->home = slot.home;
    if (CLP_UNLIKELY(!clp_bit_clear(slot.live)))
        return false;
    *top = entry;
    return true;
}

/* ---- class.c -------------------------------------------------------------------------------- */

/* Memory from clp_aligned_new, or NULL. It sets `*top`. */
clp_class *clp_class_create(clp_free_slot **top, clp_kind kind, uint32_t stride, bool padded);

void clp_class_add(clp_class *size_class, clp_pool_slab *slab);
void clp_class_remove(clp_pool_slab *slab);

/* For slots that have become free in the slab itself, and are not on the stack. */
void clp_class_release_slots(clp_pool_slab *slab, uint32_t count);

/* Makes sure of a slot on the stack. False if every slab is full. */
bool clp_class_refill(clp_class *size_class);

/* Drops the oldest slots from the stack: enough to make room, or all. */
void clp_class_flush(clp_class *size_class, bool all);

/* Live or away. */
uint64_t clp_class_in_use(const clp_class *size_class);

/* The first of `partial` or `empty`, or NULL. */
static inline clp_pool_slab *clp_first_slab(const clp_link *list)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that what is freed left its list */
    return clp_list_is_empty(list) ? NULL : CLP_OWNER(list->next, clp_pool_slab, in_class);
}

/* One empty slab is kept, so that a class at the edge of a slab does not keep fetching it. */
static inline bool clp_class_has_surplus(const clp_class *size_class)
{
    return size_class->empty.next != size_class->empty.prev;
}

#endif
