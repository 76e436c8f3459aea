/* Users store these bytes. A test here that fails means a broken format, not a stale number. */
#include "checks.h"

#include <stdio.h>
#include <stdlib.h>

Test(offsets, a_byte_a_long_and_an_int_in_each_layout)
{
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(thirteen), "24/8: 0 8 16");
    assert_layout(CLP_LAYOUT_REORDERED, TABLE(thirteen), "16/8: 12 0 8");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(thirteen), "13/1: 0 1 9");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(thirteen), "13/1: 12 0 8");
    assert_layout(CLP_LAYOUT_TILED, TABLE(thirteen), "13/128: 0 128 1152");
}

Test(offsets, a_record_with_a_bit_of_everything_in_each_layout)
{
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(mixed), "80/16: 0 8 16 32 36 42 52 56 64 76");
    assert_layout(CLP_LAYOUT_REORDERED, TABLE(mixed), "80/16: 64 16 0 65 52 68 32 24 36 48");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(mixed), "70/1: 0 1 9 25 28 34 42 46 54 66");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(mixed), "65/1: 56 0 16 57 44 60 28 8 32 62");
    assert_layout(CLP_LAYOUT_TILED, TABLE(mixed),
                  "65/128: 0 128 1152 2688 3072 4608 4864 5376 6400 7936");
}

Test(offsets, packed_matches_pragma_pack_1)
{
    const clp_field fields[] = {{.name = "a", .type = "uint"},
                                {.name = "b", .type = "uint"},
                                {.name = "c", .type = "float"},
                                {.name = "d", .type = "float2"},
                                {.name = "e", .type = "float2"}};
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "28/1: 0 4 8 12 20");
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "32/8: 0 4 8 16 24");
}

Test(offsets, a_float3_takes_16_bytes_unless_the_layout_or_its_type_is_tight)
{
    clp_field fields[] = {{.name = "id", .type = "int"},
                          {.name = "vel", .type = "float3"},
                          {.name = "mass", .type = "float"}};
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "48/16: 0 16 32");
    assert_layout(CLP_LAYOUT_REORDERED, TABLE(fields), "32/16: 16 0 20");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "24/1: 0 4 20");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(fields), "20/4: 0 4 16");
    assert_layout(CLP_LAYOUT_TILED, TABLE(fields), "20/128: 0 512 2048");
    fields[1].type = "packed_float3";
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "20/4: 0 4 16");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "20/1: 0 4 16");
}

Test(offsets, tight_asks_for_the_base_alignment_that_its_size_can_keep)
{
    const clp_field pair[] = {{.name = "a", .type = "uint"}, {.name = "v", .type = "ulong"}};
    const clp_field bytes[] = {{.name = "b", .type = "uchar", .count = 64}};
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(pair), "12/4: 8 0");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(bytes), "64/16: 0");
}

Test(offsets, a_kept_field_is_aligned_in_every_record)
{
    const clp_field inner[] = {{.name = "b", .type = "uchar"}, {.name = "n", .type = "short"}};
    const clp_field fields[] = {{.name = "t", .type = "uchar"},
                                {.name = "hits", .type = "uint", .keep_aligned = true},
                                {.name = "u", .type = "uchar"},
                                {.name = "v", .type = "ulong"},
                                {.name = "in", NESTED(inner), .keep_aligned = true}};
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "24/4: 0 4 8 9 18 20");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(fields), "20/4: 14 8 15 0 16 12");
}

Test(offsets, later_fields_fill_the_holes_that_raised_alignments_leave)
{
    const clp_field fields[] = {{.name = "a", .type = "uchar", .align = 16},
                                {.name = "b", .type = "uint", .align = 16},
                                {.name = "c", .type = "ulong"},
                                {.name = "d", .type = "short"}};
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "48/16: 0 16 24 32");
    assert_layout(CLP_LAYOUT_REORDERED, TABLE(fields), "32/16: 0 16 8 2");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(fields), "32/16: 0 16 1 9");
    assert_layout(CLP_LAYOUT_TILED, TABLE(fields), "15/128: 0 128 640 1664");
}

Test(offsets, elements_of_nested_arrays_count_row_major)
{
    static const size_t expected[][6] = {
        {36, 38, 40, 44, 46, 48},
        {52, 54, 56, 58, 60, 62},
        {28, 30, 32, 35, 37, 39},
        {44, 46, 48, 50, 52, 54},
        {3072, 3328, 3584, 3840, 4096, 4352},
    };
    EACH_KIND(kind)
    {
        clp_layout *const layout = new_layout("R", kind, TABLE(mixed));
        for (size_t j = 0; j < 6; j++)
            cr_assert(offset_at(layout, "points_x", 0, j) == expected[kind][j], "%d %zu", kind, j);
        clp_layout_destroy(layout);
    }
}

Test(offsets, tiles_hold_128_records)
{
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_TILED, TABLE(thirteen));
    cr_assert(offset_at(layout, "v", 127, 0) == 128 + 127 * 8);
    cr_assert(offset_at(layout, "v", 128, 0) == 1664 + 128);
    cr_assert(clp_layout_bytes(layout, 0) == 0);
    cr_assert(clp_layout_bytes(layout, 128) == 1664);
    cr_assert(clp_layout_bytes(layout, 129) == 3328);
    clp_layout_destroy(layout);
}

Test(offsets, a_promised_base_widens_loads_and_moves_nothing)
{
    const clp_field fields[] = {{.name = "a", .type = "uint"}, {.name = "v", .type = "ulong"}};
    clp_layout *const layout = clp_layout_create("R", CLP_LAYOUT_PACKED, TABLE(fields), 64, NULL);
    const clp_layout_info *const info = clp_layout_describe(layout);
    cr_assert(info->size == 12 && info->align == 64);
    cr_assert(info->fields[1].offset == 4 && info->fields[1].align == 4);
    clp_layout_destroy(layout);
}

/* Marks every byte of every element of a tile and one more record, and finds none twice. */
static size_t assert_disjoint_and_aligned(const clp_layout *layout)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    static const size_t records[] = {0, 1, 2, 127, 128};
    const size_t bytes = clp_layout_bytes(layout, 129);
    char *const used = calloc(bytes, 1);
    size_t payload = 0;
    for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++) {
        payload += (size_t)f->size * f->count;
        for (size_t n = 0; n < CLP_COUNT(records) * f->count; n++) {
            size_t at = 0;
            clp_layout_offset(layout, f->name, records[n / f->count], n % f->count, &at);
            if (at % f->align || at + f->size > bytes || memchr(used + at, 1, f->size))
                cr_assert(false, "%s at %zu in kind %d", f->name, at, info->kind);
            memset(used + at, 1, f->size);
        }
    }
    free(used);
    return payload;
}

Test(offsets, random_tables_have_no_overlap_and_only_the_padding_they_must)
{
    for (uint64_t seed = 0; seed < 600; seed++) {
        const bool plain = seed % 2;
        random_table table;
        random_table_fill(&table, seed, plain);
        EACH_KIND(kind)
        {
            clp_layout *const layout = new_layout("R", kind, table.rows, table.count);
            const clp_layout_info *const info = clp_layout_describe(layout);
            const size_t payload = assert_disjoint_and_aligned(layout);
            if (kind == CLP_LAYOUT_TILED || (plain && kind >= CLP_LAYOUT_PACKED))
                cr_assert(info->size == payload);
            if (plain && kind == CLP_LAYOUT_REORDERED)
                cr_assert(info->size == clp_align_up(payload, info->align));
            clp_layout_destroy(layout);
        }
    }
}

Test(offsets, random_tables_are_laid_out_as_in_the_first_release)
{
    uint64_t digest = 0;
    for (uint64_t seed = 0; seed < 2000; seed++) {
        random_table table;
        random_table_fill(&table, seed, false);
        EACH_KIND(kind)
        {
            clp_layout *const layout = new_layout("R", kind, table.rows, table.count);
            const clp_layout_info *const info = clp_layout_describe(layout);
            digest = (digest * 31 + info->size) * 31 + info->align;
            for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++)
                digest =
                    (digest * 31 + f->offset) * 31 + offset_at(layout, f->name, 131, f->count - 1);
            clp_layout_destroy(layout);
        }
    }
    cr_assert(digest == UINT64_C(11186258375820799448), "%llu", (unsigned long long)digest);
}
