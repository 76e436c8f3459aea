/* What the planner's parts share. plan.c states the problem and makes the first plan, sweep.c makes
 * good plans of any size quickly, and search.c looks for better ones by backtracking.
 *
 * Time is cut into sections, within which the same objects live. Both methods stack objects on a
 * skyline, which is the height reached in each section. A valley is a level stretch of it with
 * higher walls. Any plan can be slid down into one that these two moves build: put an object that
 * lives within a valley on its floor, or give up the valley's space as far as its lower wall.
 *
 * All arithmetic is on integers, and work is counted in steps, so that results never depend on the
 * machine. */
#ifndef CLP_PACK_PLANNER_H
#define CLP_PACK_PLANNER_H

#include "base/arith.h"

/* Up to here the search runs to its end, whatever the effort. */
enum { CLP_PLAN_EXACT_LIMIT = 8 };

/* The wall where no object could cross. */
#define CLP_PLAN_SKY UINT64_MAX

typedef struct clp_plan_item {
    uint64_t size, align;
    uint64_t padded;     /* the size, rounded up to the planner's grain */
    uint64_t offset;     /* in the plan being made */
    uint64_t kept;       /* the offset in the best plan so far */
    uint32_t first, end; /* its sections */
} clp_plan_item;

typedef struct clp_planner {
    clp_plan_item *items; /* at least one, by rising `first` */
    uint32_t count, sections;
    uint64_t grain; /* the least alignment, of which every offset is a multiple */
    uint64_t bound; /* no plan is smaller */
    uint64_t size;  /* of the best plan so far */
    uint64_t steps; /* left to take */
    uint64_t seed;
} clp_planner;

static inline void clp_plan_spend(clp_planner *planner, uint64_t steps)
{
    planner->steps -= clp_min(steps, planner->steps);
}

static inline bool clp_plan_goes_on(const clp_planner *planner)
{
    return planner->size > planner->bound && planner->steps > 0;
}

/* Keeps the plan just made if it is the best so far. */
static inline void clp_plan_offer(clp_planner *planner)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < planner->count; i++)
        size = clp_max(size, planner->items[i].offset + planner->items[i].size);
    for (uint32_t i = 0; i < planner->count && size < planner->size; i++)
        planner->items[i].kept = planner->items[i].offset;
    planner->size = clp_min(planner->size, size);
}

/* These offer plans until one meets the bound or the steps run out. They fail only for lack of host
 * memory. */
bool clp_plan_sweep(clp_planner *planner);
bool clp_plan_search(clp_planner *planner);

#endif
