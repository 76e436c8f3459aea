/* The planner, judged by checks that share nothing with it. Needs no OpenCL. */
#include "base/arith.h"
#include "base/random.h"

#include <clpool/plan.h>
#include <clpool/range.h>

#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool live_together(const clp_plan_object *a, const clp_plan_object *b)
{
    return a->size && b->size && clp_max(a->lower, b->lower) < clp_min(a->upper, b->upper);
}

/* Plans, checks every pair of objects, and returns the size. */
static uint64_t planned_size(clp_plan_object *objects, size_t count, unsigned effort)
{
    uint64_t size = UINT64_MAX, end = 0;
    bool valid = clp_plan(objects, count, effort, &size) == CLP_SUCCESS;
    for (const clp_plan_object *a = objects; a < objects + count; a++) {
        valid &= a->offset % clp_max(a->align, 1) == 0;
        if (live_together(a, a))
            end = clp_max(end, a->offset + a->size);
        else
            valid &= a->offset == 0;
        for (const clp_plan_object *b = objects; b < a; b++)
            valid &= !live_together(a, b) || a->offset + a->size <= b->offset ||
                     b->offset + b->size <= a->offset;
    }
    if (!valid || end != size)
        cr_assert_fail("%zu objects are misplaced. %s", count, clp_last_error());
    return size;
}

static uint64_t peak_live(const clp_plan_object *objects, size_t count)
{
    uint64_t peak = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t live = 0;
        for (size_t j = 0; j < count; j++)
            if (objects[j].lower <= objects[i].lower && objects[i].lower < objects[j].upper)
                live += objects[j].size;
        peak = clp_max(peak, live);
    }
    return peak;
}

/* Each seed has its own scale of sizes, alignments and lifetimes. Some objects take no room. */
static void make_random(clp_plan_object *objects, size_t count, uint64_t seed)
{
    const uint64_t scale = clp_random_below(&seed, 32), least = clp_random_below(&seed, 4),
                   alignments = 1 + clp_random_below(&seed, 6),
                   lives = 4 + clp_random_below(&seed, count + 1);
    for (clp_plan_object *object = objects; object < objects + count; object++) {
        *object = (clp_plan_object){.lower = clp_random_below(&seed, count), .offset = 12345};
        object->upper = object->lower + clp_random_below(&seed, lives);
        object->size = clp_random_below(&seed, UINT64_C(8) << scale * scale / 32);
        object->align = UINT64_C(1) << (least + clp_random_below(&seed, alignments)) >> 1;
    }
}

/* Drops the objects in every order, each onto those before it. The order of the offsets in a best
 * plan is among them. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each of 8 objects */
static uint64_t exhaustive(clp_plan_object *objects, size_t placed, size_t count, uint64_t end,
                           uint64_t best)
{
    if (placed == count || end >= best)
        return clp_min(end, best);
    for (size_t i = placed; i < count; i++) {
        clp_plan_object next = objects[i];
        const uint64_t align = clp_max(next.align, 1);
        next.offset = 0;
        for (size_t j = 0; j < placed; j++)
            if (live_together(&next, &objects[j]))
                next.offset = clp_max(next.offset, objects[j].offset + objects[j].size);
        next.offset = (next.offset + align - 1) / align * align;
        objects[i] = objects[placed];
        objects[placed] = next;
        const uint64_t top = live_together(&next, &next) ? next.offset + next.size : 0;
        best = exhaustive(objects, placed + 1, count, clp_max(end, top), best);
        objects[placed] = objects[i];
        objects[i] = next;
    }
    return best;
}

Test(plan, up_to_eight_objects_equal_exhaustive_search)
{
    size_t above_the_peak = 0;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        clp_plan_object objects[8];
        const size_t count = clp_min(1 + seed % 12, 8);
        make_random(objects, count, seed);
        const uint64_t best = exhaustive(objects, 0, count, 0, UINT64_MAX);
        cr_assert_eq(planned_size(objects, count, seed % 5 ? 9 : 0), best, "seed %" PRIu64, seed);
        above_the_peak += best > peak_live(objects, count);
    }
    cr_assert_gt(above_the_peak, 500, "the cases are too easy");
}

/* Serves the objects in order of time, which must end before `end`. */
static uint64_t range_size(const clp_plan_object *objects, size_t count, uint64_t end)
{
    clp_range *const range = clp_range_create(CLP_RANGE_MAX_CAPACITY);
    clp_range_block *const blocks = calloc(count, sizeof *blocks);
    bool served = true;
    for (uint64_t now = 0; now < end; now++) {
        for (size_t i = 0; i < count; i++)
            if (objects[i].upper == now && live_together(&objects[i], &objects[i]))
                served &= clp_range_free(range, blocks[i]) == CLP_SUCCESS;
        for (size_t i = 0; i < count; i++)
            if (objects[i].lower == now && live_together(&objects[i], &objects[i]))
                served &= clp_range_alloc(range, objects[i].size, objects[i].align, &blocks[i]) ==
                          CLP_SUCCESS;
    }
    clp_range_stats stats;
    clp_range_get_stats(range, &stats);
    clp_range_destroy(range);
    free(blocks);
    cr_assert(served);
    return stats.high_water;
}

Test(plan, random_plans_are_sound_and_no_larger_than_a_range_needs)
{
    static clp_plan_object objects[6000];
    static const size_t larger[] = {100, 300, 1000, CLP_COUNT(objects)};
    for (uint64_t seed = 0; seed < 100; seed++) {
        const size_t count = seed < CLP_COUNT(larger) ? larger[seed] : 9 + seed % 24;
        make_random(objects, count, seed);
        cr_assert_leq(planned_size(objects, count, 0), range_size(objects, count, count),
                      "seed %" PRIu64, seed);
    }
}

/* Fills a block at every moment: two neighbours end, and their bytes are divided anew. */
static void make_tiling(clp_plan_object *objects, size_t count, size_t live, uint64_t block,
                        uint64_t seed)
{
    size_t holder[64];
    for (size_t i = 0; i < live; i++)
        objects[holder[i] = i] = (clp_plan_object){.size = block / live, .upper = count};
    for (size_t now = live; now < count; now += 2) {
        size_t *const pair = &holder[clp_random_below(&seed, live - 1)];
        const uint64_t both = objects[pair[0]].size + objects[pair[1]].size;
        const uint64_t first = 1 + clp_random_below(&seed, both - 1);
        for (size_t i = 0; i < 2; i++) {
            objects[pair[i]].upper = now;
            objects[pair[i] = now + i] =
                (clp_plan_object){.size = i ? both - first : first, .lower = now, .upper = count};
        }
    }
}

Test(plan, objects_that_fill_a_block_exactly_get_little_more)
{
    enum { COUNT = 200, BLOCK = 1 << 20 };
    for (uint64_t seed = 0; seed < 4; seed++) {
        clp_plan_object objects[COUNT];
        make_tiling(objects, COUNT, 16, BLOCK, seed);
        cr_assert_eq(peak_live(objects, COUNT), BLOCK);
        cr_assert_leq(planned_size(objects, COUNT, 0), BLOCK + BLOCK / 12, "seed %" PRIu64, seed);
    }
}

/* Only a change of method may change the digest, which a 32-bit build must match as well. */
Test(plan, plans_are_the_same_on_every_machine_and_more_effort_gives_none_larger)
{
    uint64_t digest = 0, gains = 0;
    for (uint64_t seed = 0; seed < 6; seed++) {
        clp_plan_object objects[48];
        make_random(objects, 48, seed);
        const uint64_t size = planned_size(objects, 48, 0), better = planned_size(objects, 48, 2);
        cr_assert_leq(better, size, "seed %" PRIu64, seed);
        gains += better < size;
        for (size_t i = 0; i < 48; i++)
            digest = digest * 31 + objects[i].offset;
    }
    cr_assert_gt(gains, 0, "effort has no effect");
    cr_assert_eq(digest, UINT64_C(1614645796518536546), "%" PRIu64, digest);
}

Test(plan, the_limits_of_size_and_time_are_usable)
{
    const uint64_t huge = UINT64_C(1) << 59;
    clp_plan_object objects[] = {
        {.size = huge + 1, .align = huge, .upper = UINT64_MAX},
        {.size = 2 * huge, .align = huge, .lower = UINT64_MAX - 1, .upper = UINT64_MAX},
        {.size = 2 * huge, .upper = UINT64_MAX - 1},
        {.size = UINT64_MAX, .lower = 7, .upper = 7}};
    cr_assert_eq(planned_size(objects, 4, 0), 3 * huge + 1);
    cr_assert_eq(planned_size(objects + 3, 1, 0), 0);
    uint64_t size = 1;
    cr_assert(clp_plan(NULL, 0, 0, &size) == CLP_SUCCESS && size == 0);
}

static void assert_refused(clp_status status, const char *cause)
{
    cr_assert_eq(status, CLP_INVALID_VALUE, "%s", cause);
    cr_assert_not_null(strstr(clp_last_error(), cause), "%s", clp_last_error());
}

Test(plan, bad_input_is_named_and_changes_nothing)
{
    const struct {
        clp_plan_object object;
        const char *cause;
    } faults[] = {
        {{.size = 1, .align = 24, .upper = 1}, "object 1: its alignment 24"},
        {{.size = 1, .lower = 5, .upper = 4}, "object 1: `upper` (4) is before `lower` (5)"},
        {{.size = 1, .upper = 1, .spare = 1}, "object 1: `spare`"},
        {{.size = UINT64_MAX, .upper = 1}, "more than 2^62"},
        {{.size = 1, .align = UINT64_C(1) << 63, .upper = 1}, "more than 2^62"},
    };
    clp_plan_object good = {.size = 8, .upper = 1, .offset = 77};
    uint64_t size = 99;
    for (size_t i = 0; i < CLP_COUNT(faults); i++) {
        clp_plan_object objects[] = {good, faults[i].object};
        assert_refused(clp_plan(objects, 2, 0, &size), faults[i].cause);
        cr_assert_eq(memcmp(objects, &good, sizeof good), 0);
    }
    assert_refused(clp_plan(&good, 1, 10, &size), "effort 10");
    assert_refused(clp_plan(&good, SIZE_MAX, 0, &size), "the limit is 2^28");
    assert_refused(clp_plan(&good, 1, 0, NULL), "`size` is NULL");
    assert_refused(clp_plan(NULL, 1, 0, &size), "`objects` is NULL");
    cr_assert(size == 99 && good.offset == 77);
}
