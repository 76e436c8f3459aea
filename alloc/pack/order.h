/* Any placement stays valid, and grows no longer, when its objects slide down as far as their
 * alignments allow. So packing is the choice of an order, and there are two ways to choose.
 *
 * Both take at least one object, and write each object's index once to `order`. They fail only for
 * lack of host memory. */
#ifndef CLP_PACK_ORDER_H
#define CLP_PACK_ORDER_H

#include "base/arith.h"

#include <clpool/pack.h>

enum { CLP_PACK_EXACT_LIMIT = 12 };

#define CLP_PACK_OVERFLOW UINT64_MAX

/* An empty object goes first, at offset 0, where any alignment holds. */
static inline uint64_t clp_pack_align(const clp_pack_object *object)
{
    return object->size == 0 ? UINT64_C(1) << 63 : clp_max(object->align, 1);
}

/* Where `object` ends if it follows one that ends at `end`, or CLP_PACK_OVERFLOW. */
static inline uint64_t clp_pack_after(uint64_t end, const clp_pack_object *object)
{
    const bool fits = clp_checked_align_up(end, clp_pack_align(object), &end) &&
                      clp_checked_add(end, object->size, &end);
    return fits ? end : CLP_PACK_OVERFLOW;
}

/* The best order of at most CLP_PACK_EXACT_LIMIT objects. */
bool clp_pack_order_exact(const clp_pack_object *objects, uint32_t count, uint32_t *order);

/* A good order of any number. */
bool clp_pack_order_fill(const clp_pack_object *objects, uint32_t count, uint32_t *order);

#endif
