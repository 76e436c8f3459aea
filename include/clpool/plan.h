/* Placing objects whose lifetimes are all known in advance in one block, so that those which never
 * live at the same time share bytes. Needs no OpenCL header or call, and keeps no state, so any
 * thread may call it.
 *
 * Offsets count from a base that must be a multiple of the largest alignment. The same input gives
 * the same offsets on every machine, but a later release may find better ones. */
#ifndef CLPOOL_PLAN_H
#define CLPOOL_PLAN_H

#include <clpool/base.h>

/* An object with no size or no lifetime takes no room, and gets offset 0. */
typedef struct clp_plan_object {
    uint64_t size;         /* need not be a multiple of `align` */
    uint64_t align;        /* a power of two; 0 means 1 */
    uint64_t lower, upper; /* it lives from `lower` up to, not including, `upper` */
    uint64_t offset;       /* the result */
    uint64_t spare;        /* for later releases; must be zero */
} clp_plan_object;

/* Gives each object an aligned offset at which it overlaps none that lives at the same time, and
 * stores the size of the block in `*size`. For up to 8 objects no smaller size is possible. For
 * more, it is never larger than a clp_range needs if it serves them in order of time.
 *
 * `effort` is from 0, the default, to 9. It bounds the steps of the search, which ends early once
 * it knows that no plan is smaller. More effort never gives a larger plan. The host memory needed
 * is linear in `count`.
 *
 * Fails, changing nothing, with CLP_OUT_OF_HOST_MEMORY, or with CLP_INVALID_VALUE for a bad effort
 * or alignment, `upper` before `lower`, more than 2^28 objects, or sizes and alignments that add up
 * to more than 2^62. */
CLP_API clp_status clp_plan(clp_plan_object *objects, size_t count, unsigned effort,
                            uint64_t *size);

#endif
