#include <clpool/range.h>

#include "base/random.h"

#include <criterion/criterion.h>
#include <string.h>

static clp_range *range;

static void destroy(void)
{
    if (range)
        cr_assert_eq(clp_range_check(range), CLP_SUCCESS, "%s", clp_last_error());
    clp_range_destroy(range);
}

TestSuite(range, .fini = destroy);

static clp_range_block take(uint64_t size, uint64_t align)
{
    clp_range_block block;
    cr_assert_eq(clp_range_alloc(range, size, align, &block), CLP_SUCCESS, "%s", clp_last_error());
    return block;
}

static void give(clp_range_block block)
{
    cr_assert_eq(clp_range_free(range, block), CLP_SUCCESS, "%s", clp_last_error());
}

static clp_range_stats stats(void)
{
    clp_range_stats result;
    clp_range_get_stats(range, &result);
    return result;
}

Test(range, a_request_for_the_whole_capacity_fits)
{
    const uint64_t capacities[] = {1, 63, 513, 1000003, (UINT64_C(1) << 40) + 1, UINT64_C(1) << 63};
    for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++) {
        clp_range_destroy(range);
        range = clp_range_create(capacities[i]);
        give(take(capacities[i], 1));
        cr_assert_eq(take(capacities[i], UINT64_C(1) << 63).offset, 0);
        cr_assert_eq(stats().holes, 0);
    }
}

Test(range, an_alignment_gap_is_given_back)
{
    range = clp_range_create(8192);
    take(1, 1);
    cr_assert_eq(take(4096, 4096).offset, 4096);
    cr_assert_eq(take(4095, 1).offset, 1);
}

Test(range, a_freed_block_merges_with_both_neighbours)
{
    range = clp_range_create(300);
    const clp_range_block a = take(100, 1), b = take(100, 1), c = take(100, 1);
    give(a);
    give(c);
    cr_assert_eq(stats().largest_hole, 100);
    give(b);
    cr_assert_eq(stats().holes, 1);
    cr_assert_eq(stats().largest_hole, 300);
}

Test(range, a_hole_of_the_same_size_is_preferred_to_the_untouched_end)
{
    range = clp_range_create(1 << 30);
    const clp_range_block first = take(100001, 1);
    take(1, 1);
    give(first);
    cr_assert_eq(take(100001, 1).offset, 0);
    cr_assert_eq(stats().high_water, 100002);
}

Test(range, a_large_block_takes_the_lowest_hole_that_fits)
{
    enum { MIB = 1 << 20 };
    range = clp_range_create(1 << 30);
    const clp_range_block low = take(9 * MIB, 1);
    take(1, 1);
    const clp_range_block exact = take(2 * MIB, 1);
    take(1, 1);
    give(low);
    give(exact);
    cr_assert_eq(take(2 * MIB, 1).offset, 0);
}

Test(range, offsets_go_beyond_32_bits)
{
    range = clp_range_create(CLP_RANGE_MAX_CAPACITY);
    take(1, 0);
    cr_assert_eq(take(5, UINT64_C(1) << 62).offset, UINT64_C(1) << 62);
}

static bool count_one(void *count, clp_range_block block, bool live)
{
    (void)block, (void)live;
    return ++*(int *)count < 2;
}

Test(range, a_walk_stops_when_told)
{
    range = clp_range_create(100);
    take(1, 1), take(1, 1), take(1, 1);
    int count = 0;
    clp_range_walk(range, count_one, &count);
    cr_assert_eq(count, 2);
}

Test(range, mistakes_are_named_and_change_nothing)
{
    cr_assert_null(clp_range_create(0));
    cr_assert_null(clp_range_create(CLP_RANGE_MAX_CAPACITY + 1));
    cr_assert_not_null(strstr(clp_last_error(), "2^63"));

    range = clp_range_create(1000);
    const clp_range_block freed = take(10, 1), live = take(10, 1);
    give(freed);
    clp_range_block block;
    cr_assert_eq(clp_range_alloc(range, 0, 1, &block), CLP_INVALID_VALUE);
    cr_assert_eq(clp_range_alloc(range, 1, 24, &block), CLP_INVALID_VALUE);
    cr_assert_not_null(strstr(clp_last_error(), "24 is not a power of two"));
    cr_assert_eq(clp_range_alloc(range, UINT64_MAX, 8, &block), CLP_OUT_OF_SPACE);
    cr_assert_eq(clp_range_alloc(range, 1, 1, NULL), CLP_INVALID_VALUE);
    cr_assert_eq(clp_range_alloc(NULL, 1, 1, &block), CLP_INVALID_VALUE);

    const clp_range_block wrong[] = {
        freed, {0}, {live.offset + 1, 9, live.id}, {live.offset, 10, UINT32_MAX}, {0, 0, 160}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        cr_assert_eq(clp_range_free(range, wrong[i]), CLP_INVALID_VALUE);
    cr_assert_eq(clp_range_free(NULL, live), CLP_INVALID_VALUE);
    cr_assert_eq(clp_range_check(NULL), CLP_INVALID_VALUE);
    cr_assert_eq(stats().used, 10);
}

/* ---- Against a model that keeps one flag for every byte ------------------------------------- */

enum { CAPACITY = 20011, MOST_LIVE = 300 };

static bool used[CAPACITY];

typedef struct census {
    uint64_t used, holes, largest;
    bool fits;
} census;

static census model_census(uint64_t size, uint64_t align)
{
    census result = {0};
    for (uint64_t start = 0, end = 0; start < CAPACITY; start = end) {
        while (end < CAPACITY && used[end] == used[start])
            end++;
        if (used[start]) {
            result.used += end - start;
            continue;
        }
        result.holes++;
        result.largest = end - start > result.largest ? end - start : result.largest;
        result.fits |= (start + align - 1) / align * align + size <= end;
    }
    return result;
}

static bool matches_model(void *end, clp_range_block block, bool live)
{
    if (block.offset != *(uint64_t *)end || memchr(used + block.offset, !live, block.size))
        return false;
    *(uint64_t *)end += block.size;
    return true;
}

static void random_step(uint64_t *seed, clp_range_block *block)
{
    if (block->size) {
        give(*block);
        memset(used + block->offset, false, block->size);
        block->size = 0;
        return;
    }
    const uint64_t size = 1 + clp_random_below(seed, UINT64_C(2) << clp_random_below(seed, 11));
    const uint64_t align = UINT64_C(1) << clp_random_below(seed, 9);
    if (clp_range_alloc(range, size, align, block) != CLP_SUCCESS) {
        /* With few holes the bounded search sees them all. With many, it keeps its promise. */
        const census now = model_census(size, align);
        cr_assert(now.holes > 64 ? now.largest <= (size + align - 1) * 33 / 32 : !now.fits);
        return;
    }
    cr_assert_eq(block->offset % align, 0);
    cr_assert_eq(block->size, size);
    cr_assert_leq(block->offset + size, CAPACITY);
    cr_assert_null(memchr(used + block->offset, true, size));
    memset(used + block->offset, true, size);
}

Test(range, random_calls_agree_with_a_byte_map)
{
    range = clp_range_create(CAPACITY);
    static clp_range_block blocks[MOST_LIVE];
    uint64_t seed = 2026;
    for (int step = 0; step < 20000; step++) {
        random_step(&seed, &blocks[clp_random_below(&seed, MOST_LIVE)]);
        const census expected = model_census(1, 1);
        const clp_range_stats actual = stats();
        uint64_t end = 0;
        clp_range_walk(range, matches_model, &end);
        cr_assert(clp_range_check(range) == CLP_SUCCESS && end == CAPACITY &&
                      actual.used == expected.used && actual.holes == expected.holes &&
                      actual.largest_hole == expected.largest,
                  "step %d: %s", step, clp_last_error());
    }
}
