/* Needs no OpenCL, so that it also runs as a 32-bit program. */
#include "base/arith.h"
#include "base/random.h"

#include <clpool/pack.h>

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static int by_offset(const void *a, const void *b)
{
    const clp_pack_object *const x = a, *const y = b;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

/* Packs a copy, checks alignment, overlap and the size, and returns the size. */
static uint64_t packed_size(const clp_pack_object *given, size_t count)
{
    clp_pack_object *const objects = malloc(count * sizeof *objects);
    memcpy(objects, given, count * sizeof *objects);
    uint64_t size = 0, end = 0;
    bool valid = clp_pack(objects, count, &size) == CLP_SUCCESS;
    qsort(objects, count, sizeof *objects, by_offset);
    for (size_t i = 0; i < count; i++) {
        valid &= objects[i].offset % clp_max(objects[i].align, 1) == 0;
        valid &= objects[i].size ? objects[i].offset >= end : objects[i].offset == 0;
        end = clp_max(end, objects[i].offset + objects[i].size);
    }
    free(objects);
    if (!valid || end != size)
        cr_assert_fail("%zu objects are misplaced. %s", count, clp_last_error());
    return size;
}

static uint64_t follow(uint64_t end, const clp_pack_object *object)
{
    return (end + object->align - 1) / object->align * object->align + object->size;
}

/* Tries every permutation; with `sorted`, only those of falling alignment. */
static uint64_t search(const clp_pack_object *objects, size_t count, bool sorted)
{
    struct {
        size_t next;
        uint64_t end;
        uint32_t used;
    } stack[32] = {{0}};
    uint64_t best = UINT64_MAX;
    for (size_t depth = 1; depth > 0;) {
        const size_t i = stack[depth - 1].next++;
        const uint32_t used = stack[depth - 1].used;
        if (depth > count)
            best = clp_min(best, stack[depth - 1].end);
        if (depth > count || i == count) {
            depth--;
            continue;
        }
        bool allowed = !(used >> i & 1);
        for (size_t j = 0; sorted && j < count; j++)
            allowed &= (used >> j & 1) || objects[j].align <= objects[i].align;
        if (allowed) {
            stack[depth].next = 0;
            stack[depth].end = follow(stack[depth - 1].end, &objects[i]);
            stack[depth++].used = used | 1U << i;
        }
    }
    return best;
}

static uint64_t sorted_size(const clp_pack_object *objects, size_t count)
{
    uint64_t end = 0;
    for (uint64_t align = UINT64_C(1) << 63; align; align /= 2)
        for (size_t i = 0; i < count; i++)
            if (objects[i].align == align)
                end = follow(end, &objects[i]);
    return end;
}

static void draw(uint64_t *seed, clp_pack_object *objects, size_t count, uint64_t largest,
                 uint64_t alignments)
{
    for (size_t i = 0; i < count; i++)
        objects[i] = (clp_pack_object){.size = clp_random_below(seed, largest + 1),
                                       .align = UINT64_C(1) << clp_random_below(seed, alignments)};
}

Test(pack, a_few_objects_match_exhaustive_search)
{
    uint64_t seed = 1;
    clp_pack_object objects[10];
    for (size_t round = 0; round < 1603; round++) {
        const size_t count = round < 1600 ? 1 + round % 8 : 10;
        draw(&seed, objects, count, round % 3 ? 40 : 300, 1 + clp_random_below(&seed, 8));
        cr_assert_eq(packed_size(objects, count), search(objects, count, false), "round %zu",
                     round);
    }
}

Test(pack, no_way_of_breaking_ties_makes_sorting_better)
{
    uint64_t seed = 2;
    clp_pack_object objects[14];
    for (size_t round = 0; round < 500; round++) {
        draw(&seed, objects, 14, round % 2 ? 20 : 500, 1);
        for (size_t i = 0; i < 14; i++)
            objects[i].align <<= (i % 7) + round % 3;
        cr_assert_leq(packed_size(objects, 14), search(objects, 14, true), "round %zu", round);
    }
}

Test(pack, many_objects_never_lose_to_sorting)
{
    uint64_t seed = 3;
    clp_pack_object objects[300];
    for (size_t round = 0; round < 5000; round++) {
        const size_t count = 13 + (size_t)clp_random_below(&seed, round % 4 ? 10 : 288);
        const uint64_t bits = round % 5 ? 10 : 50;
        draw(&seed, objects, count, UINT64_C(2) << clp_random_below(&seed, bits),
             1 + clp_random_below(&seed, bits));
        cr_assert_leq(packed_size(objects, count), sorted_size(objects, count), "round %zu", round);
    }
}

Test(pack, gaps_are_filled_exactly_where_that_is_possible)
{
    static const uint64_t groups[][4][2] = {
        {{12, 8}, {4, 4}},                 /* a small object in a gap */
        {{1, 16}, {31, 1}},                /* one larger than the gap */
        {{1, 16}, {1, 1}, {6, 2}, {8, 8}}, /* several in one gap */
        {{16, 32}, {9, 16}, {7, 1}},       /* one in the gap that a guest leaves */
        {{95, 4096}, {4001, 1}},           /* a gap among those that share a bin */
    };
    for (size_t g = 0; g < CLP_COUNT(groups); g++) {
        clp_pack_object objects[400];
        uint64_t sum = 0;
        for (size_t i = 0; i < 400; i++) {
            objects[i] =
                (clp_pack_object){.size = groups[g][i % 4][0], .align = groups[g][i % 4][1]};
            sum += objects[i].size;
        }
        cr_assert_eq(packed_size(objects, 400), sum, "group %zu", g);
    }
}

Test(pack, a_million_objects_are_placed_with_less_padding_than_sorting_leaves)
{
    enum { COUNT = 1000000 };
    uint64_t seed = 4, sum = 0;
    clp_pack_object *const objects = malloc(COUNT * sizeof *objects);
    draw(&seed, objects, COUNT, 100, 6);
    for (size_t i = 0; i < COUNT; i++)
        sum += objects[i].size;
    cr_assert_lt(packed_size(objects, COUNT) - sum, sorted_size(objects, COUNT) - sum);
    free(objects);
}

Test(pack, equal_objects_keep_their_order)
{
    for (size_t count = 0; count <= 20; count++) {
        clp_pack_object objects[20];
        for (size_t i = 0; i < count; i++)
            objects[i] = (clp_pack_object){.size = 6, .align = 4};
        uint64_t size = 1;
        cr_assert_eq(clp_pack(count ? objects : NULL, count, &size), CLP_SUCCESS);
        cr_assert_eq(size, count ? 8 * count - 2 : 0);
        for (size_t i = 0; i < count; i++)
            cr_assert_eq(objects[i].offset, 8 * i);
    }
}

static void assert_refused(clp_status status, const char *words)
{
    cr_assert_eq(status, CLP_INVALID_VALUE, "%s", words);
    cr_assert_not_null(strstr(clp_last_error(), words), "%s", clp_last_error());
}

Test(pack, bad_objects_are_named_and_nothing_changes)
{
    const struct {
        clp_pack_object object;
        const char *words;
    } mistakes[] = {
        {{.size = 4, .align = 12}, "object 1: its alignment 12"},
        {{.size = 4, .spare = 1}, "object 1: `spare`"},
        {{.size = UINT64_MAX - 1}, "overflows"},
        {{.size = (UINT64_C(1) << 63) + 1, .align = UINT64_C(1) << 63}, "overflows"},
    };
    uint64_t size = 77;
    for (size_t m = 0; m < CLP_COUNT(mistakes); m++)
        for (size_t count = 3; count < 20; count += 16) {
            clp_pack_object objects[20], before[20];
            for (size_t i = 0; i < 20; i++)
                objects[i] = (clp_pack_object){.size = 8, .align = 8, .offset = 5};
            objects[1] = objects[2] = mistakes[m].object;
            memcpy(before, objects, sizeof objects);
            assert_refused(clp_pack(objects, count, &size), mistakes[m].words);
            cr_assert_arr_eq(objects, before, sizeof objects);
        }
    clp_pack_object one = {.size = 1};
    assert_refused(clp_pack(NULL, 1, &size), "`objects` is NULL");
    assert_refused(clp_pack(&one, 1, NULL), "`size` is NULL");
    assert_refused(clp_pack(&one, SIZE_MAX, &size), "the limit is");
    cr_assert_eq(size, 77);
}

Test(pack_arrays, arrays_are_copied_and_the_rest_is_zero)
{
    const char text[5] = "abcde";
    const uint64_t words[2] = {UINT64_MAX, UINT64_MAX - 1};
    clp_pack_array arrays[] = {
        {.data = text, .count = 5, .element_size = 1, .align = 64},
        {.data = words, .count = 2, .element_size = 8},
        {.count = 1, .element_size = 384}, /* aligned to 128, the most that any type needs */
        {.data = words, .count = 0, .element_size = 8},
    };
    size_t size = 0;
    char *const block = clp_pack_arrays(arrays, 4, &size, NULL);
    cr_assert_eq(size, 384 + 8 + 16);
    char expected[384 + 8 + 16] = {0};
    memcpy(expected + 384, text, sizeof text);
    memcpy(expected + 392, words, sizeof words);
    cr_assert_arr_eq(block, expected, sizeof expected);
    cr_assert(arrays[0].offset == 384 && arrays[1].offset == 392 && arrays[2].offset == 0);
    free(block);

    void *const empty = clp_pack_arrays(NULL, 0, &size, NULL);
    cr_assert(empty && size == 0);
    free(empty);
}

Test(pack_arrays, bad_arrays_are_named)
{
    struct {
        clp_pack_array array;
        const char *words;
    } mistakes[] = {
        {{.count = 1}, "array 0: its element size is 0"},
        {{.count = 1, .element_size = 4, .align = 3}, "alignment 3"},
        {{.count = 1, .element_size = 4, .spare = {0, 1}}, "`spare`"},
        {{.count = SIZE_MAX, .element_size = 2}, "overflows"},
        {{.count = SIZE_MAX / 2 + 1, .element_size = 1}, "overflows the address space"},
    };
    size_t size = 0;
    clp_status status = CLP_SUCCESS;
    for (size_t m = 0; m < CLP_COUNT(mistakes); m++) {
        cr_assert_null(clp_pack_arrays(&mistakes[m].array, 1, &size, &status));
        assert_refused(status, mistakes[m].words);
    }
    cr_assert_null(clp_pack_arrays(NULL, 1, &size, &status));
    assert_refused(status, "`arrays` is NULL");
}
