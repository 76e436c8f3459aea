/* A work-group's write of neighbouring records. */
#include "kernels.h"
#include "layout/checks.h"

#include <stdlib.h>

TestSuite(groups, .init = opencl_open, .fini = opencl_close);

enum { BEFORE = 128, AFTER = 32, PHASES = 2 };

/* Each group makes two calls with one stage. A work-item past the count would read out of bounds,
 * and count itself, if its record were evaluated. */
static const char source[] =
    "kernel void run(global uchar *to, global const uchar *from, global uint *given) {\n"
    "    CLP_STAGE(R, stage, STAGE);\n"
    "    const uint size = get_local_size(0) * get_local_size(1), count = given[0];\n"
    "    const uint item = get_local_id(1) * get_local_size(0) + get_local_id(0);\n"
    "    for (uint phase = 0; phase < 2; phase++) {\n"
    "        const uint first = min((uint)(2 * get_group_id(0) + phase) * size, count);\n"
    "        CLP_GROUP_SET_RECORD(R, to + given[1], first, min(size, count - first), stage,\n"
    "            (atomic_inc(given + 2), CLP_GET_RECORD(R, from, first + item)));\n"
    "    }\n"
    "}\n";

typedef struct group_case {
    size_t width, height; /* of a group */
    cl_uint count, skip;  /* records; bytes before the first, in units of the record's alignment */
} group_case;

static void try_case(cl_kernel kernel, const clp_layout *layout, group_case c)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    const size_t bytes = clp_layout_bytes(layout, c.count),
                 all = BEFORE + 16 * info->align + bytes + AFTER;
    cl_uint given[] = {c.count, BEFORE + c.skip * info->align, 0};
    uint8_t *const from = malloc(bytes), *const to = malloc(all), *const expected = malloc(all);
    for (size_t k = 0; k < bytes; k++)
        from[k] = (uint8_t)(k % 233);
    memset(to, 0xEE, all);
    memset(expected, 0xEE, all);
    for (size_t i = 0; i < c.count; i++) {
        for (size_t j = 0; j < info->size; j++) {
            const size_t at = offset_at(layout, "b", i, j);
            expected[given[1] + at] = from[at];
        }
    }
    const size_t per_group = PHASES * c.width * c.height;
    const size_t items[] = {(c.count + per_group - 1) / per_group * c.width, c.height};
    clRetainKernel(kernel);
    run_over_range(kernel, 2, items, (size_t[]){c.width, c.height},
                   (host_array[]){{to, all}, {from, bytes}, ARRAY(given)}, 3);
    cr_assert_arr_eq(to, expected, all, "%u of %u bytes, in groups of %zu by %zu", c.count,
                     info->size, c.width, c.height);
    cr_assert_eq(given[2], c.count, "%u records were evaluated, not %u, in groups of %zu by %zu",
                 given[2], c.count, c.width, c.height);
    free(from);
    free(to);
    free(expected);
}

static void try_size(clp_layout_kind kind, uint32_t size, size_t stage, const char *split)
{
    static const group_case cases[] = {{1, 1, 3, 1},  {8, 3, 1, 15},   {8, 3, 77, 6},
                                       {8, 3, 96, 0}, {64, 1, 131, 9}, {16, 2, 70, 0}};
    const clp_field field = {.name = "b", .type = "uchar", .count = size};
    clp_layout *const layout = new_layout("R", kind, &field, 1);
    cl_kernel kernel = build_run(source, &layout, 1, text_of("-DSTAGE=%zu %s", stage, split));
    for (size_t k = 0; k < CLP_COUNT(cases); k++)
        try_case(kernel, layout, cases[k]);
    clReleaseKernel(kernel);
    clp_layout_destroy(layout);
}

Test(groups, write_their_records_and_no_other_byte)
{
    try_size(CLP_LAYOUT_PACKED, 13, 64, "");
    try_size(CLP_LAYOUT_TILED, 3, 64, splits[0]);
}

Test(groups, write_through_a_stage_as_words)
{
    try_size(CLP_LAYOUT_PACKED, 13, 64, splits[0]);
    try_size(CLP_LAYOUT_TIGHT, 6, 256, splits[0]);
}

Test(groups, write_in_rounds_when_the_stage_is_small_as_words)
{
    try_size(CLP_LAYOUT_PACKED, 3, 5, splits[0]);
    try_size(CLP_LAYOUT_TIGHT, 20, 1, splits[0]);
}

Test(groups, take_a_stage_larger_than_local_memory_as_pieces)
{
    try_size(CLP_LAYOUT_PACKED, 35, 1 << 20, splits[2]);
}
