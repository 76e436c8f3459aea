/* The planner's entry: checks the objects, cuts time into sections, and shares out the effort. */
#include "base/error.h"
#include "pack/planner.h"

#include <clpool/plan.h>
#include <clpool/range.h>

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_EFFORT = 9, MAX_OBJECTS_BITS = 28, MAX_TOTAL_BITS = 62 };

/* At the default effort, each of these takes a fraction of a second. A few objects get fewer steps,
 * and very many get enough for a few sweeps. */
enum { SWEEP_STEPS = 1 << 25, SEARCH_STEPS = 1 << 28 };

/* The steps in one attempt of the search grow as the square of the count. */
enum { MAX_SEARCHED = 4096 };

static bool takes_room(const clp_plan_object *object)
{
    return object->size > 0 && object->lower < object->upper;
}

static clp_status check_object(const clp_plan_object *object, uint64_t *total)
{
    if (object->align != 0 && !clp_is_power_of_two(object->align))
        return clp_fail(CLP_INVALID_VALUE, "its alignment %" PRIu64 " is no power of two",
                        object->align);
    if (object->upper < object->lower)
        return clp_fail(CLP_INVALID_VALUE, "`upper` (%" PRIu64 ") is before `lower` (%" PRIu64 ")",
                        object->upper, object->lower);
    if (object->spare != 0)
        return clp_fail(CLP_INVALID_VALUE, "`spare` is not zero");
    if (takes_room(object) &&
        !(clp_checked_add(*total, object->size, total) &&
          clp_checked_add(*total, object->align, total) && *total <= UINT64_C(1) << MAX_TOTAL_BITS))
        return clp_fail(CLP_INVALID_VALUE, "the sizes and alignments add up to more than 2^%d",
                        MAX_TOTAL_BITS);
    return CLP_SUCCESS;
}

static clp_status check(const clp_plan_object *objects, size_t count, unsigned effort,
                        const uint64_t *size)
{
    if (!size || (!objects && count > 0))
        return clp_fail(CLP_INVALID_VALUE, "cannot plan: `%s` is NULL", size ? "objects" : "size");
    if (effort > MAX_EFFORT)
        return clp_fail(CLP_INVALID_VALUE, "cannot plan with effort %u: the most is %d", effort,
                        MAX_EFFORT);
    if (count > (size_t)1 << MAX_OBJECTS_BITS)
        return clp_fail(CLP_INVALID_VALUE, "cannot plan %zu objects: the limit is 2^%d", count,
                        MAX_OBJECTS_BITS);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (check_object(&objects[i], &total) != CLP_SUCCESS)
            return clp_fail(CLP_INVALID_VALUE, "cannot plan object %zu: %s", i, clp_last_error());
    return CLP_SUCCESS;
}

typedef struct event {
    uint64_t time;
    uint32_t object;
    bool is_start;
} event;

/* At equal times ends come first, and then the caller's order holds. */
static int by_time(const void *a, const void *b)
{
    const event *const x = a, *const y = b;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    if (x->is_start != y->is_start)
        return x->is_start ? 1 : -1;
    return (x->object > y->object) - (x->object < y->object);
}

/* What is kept for each of the caller's objects. */
typedef struct entry {
    uint32_t item, range_id;
} entry;

/* Makes the items, the bound, and a first plan, which is where `range` puts each object. */
static bool play(clp_planner *planner, const clp_plan_object *objects, const event *events,
                 size_t count, entry *entries, clp_range *range)
{
    uint64_t live = 0, peak = 0, most_padding = 0;
    for (size_t i = 0; i < count; i++) {
        const clp_plan_object *const object = &objects[events[i].object];
        entry *const own = &entries[events[i].object];
        const uint64_t padded = clp_align_up(object->size, planner->grain);
        if (events[i].is_start) {
            clp_range_block block;
            if (clp_range_alloc(range, object->size, object->align, &block) != CLP_SUCCESS)
                return false;
            *own = (entry){planner->count++, block.id};
            planner->items[own->item] = (clp_plan_item){.size = object->size,
                                                        .align = clp_max(object->align, 1),
                                                        .padded = padded,
                                                        .offset = block.offset,
                                                        .first = planner->sections};
            live += padded;
            peak = clp_max(peak, live);
            most_padding = clp_max(most_padding, padded - object->size);
        } else {
            clp_plan_item *const item = &planner->items[own->item];
            clp_range_free(range, (clp_range_block){item->offset, item->size, own->range_id});
            /* A run of starts and the run of ends after it need only one section. */
            planner->sections += events[i - 1].is_start;
            item->end = planner->sections;
            live -= padded;
        }
    }
    planner->bound = peak - most_padding; /* the topmost object needs none */
    clp_plan_offer(planner);
    return true;
}

static bool prepare(clp_planner *planner, const clp_plan_object *objects, uint32_t count,
                    entry *entries)
{
    event *const events = calloc(count, 2 * sizeof *events);
    if (!events)
        return false;
    size_t made = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!takes_room(&objects[i]))
            continue;
        events[made++] = (event){objects[i].lower, i, true};
        events[made++] = (event){objects[i].upper, i, false};
        planner->grain = clp_min(planner->grain, clp_max(objects[i].align, 1));
    }
    qsort(events, made, sizeof *events, by_time);
    clp_range *const range = clp_range_create(CLP_RANGE_MAX_CAPACITY);
    const bool played = range && play(planner, objects, events, made, entries, range);
    clp_range_destroy(range);
    free(events);
    return played;
}

/* The effort goes to one method only, so that more of it just carries on where less would stop. */
static bool improve(clp_planner *planner, unsigned effort)
{
    const uint64_t count = planner->count, share = 1 + 2 * (uint64_t)effort;
    const bool searchable = count <= MAX_SEARCHED;
    planner->steps = searchable
                         ? count * (SWEEP_STEPS / MAX_SEARCHED)
                         : clp_max(SWEEP_STEPS, count * 192) + (1 + (uint64_t)effort) * SWEEP_STEPS;
    if (clp_plan_goes_on(planner) && !clp_plan_sweep(planner))
        return false;
    planner->steps = count <= CLP_PLAN_EXACT_LIMIT
                         ? UINT64_MAX
                         : clp_min(SEARCH_STEPS, count * count * (SEARCH_STEPS >> 14)) * share;
    return !searchable || !clp_plan_goes_on(planner) || clp_plan_search(planner);
}

clp_status clp_plan(clp_plan_object *objects, size_t count, unsigned effort, uint64_t *size)
{
    const clp_status status = check(objects, count, effort, size);
    if (status != CLP_SUCCESS)
        return status;
    if (count == 0) {
        *size = 0;
        return CLP_SUCCESS;
    }
    clp_planner planner = {
        .items = calloc(count, sizeof *planner.items), .grain = UINT64_MAX, .size = UINT64_MAX};
    entry *const entries = calloc(count, sizeof *entries);
    const bool planned = planner.items && entries &&
                         prepare(&planner, objects, (uint32_t)count, entries) &&
                         improve(&planner, effort);
    if (planned) {
        for (size_t i = 0; i < count; i++)
            objects[i].offset = takes_room(&objects[i]) ? planner.items[entries[i].item].kept : 0;
        *size = planner.size;
    }
    free(entries);
    free(planner.items);
    return planned ? CLP_SUCCESS : clp_fail_host_memory("a plan");
}
