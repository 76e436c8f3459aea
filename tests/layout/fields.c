/* Where bit-fields, unions, leading fields and tails go, and what is refused. The positions are
 * worked out by hand from docs/layout-algorithms.md. */
#include "checks.h"

#include <stdio.h>

/* `expected` is "size: byte.bit byte.bit ...". */
static void assert_positions(clp_layout_kind kind, const clp_field *fields, size_t count,
                             const char *expected)
{
    clp_layout *const layout = new_layout("R", kind, fields, count);
    const clp_layout_info *const info = clp_layout_describe(layout);
    char text[256];
    int length = snprintf(text, sizeof text, "%u:", info->size);
    for (size_t k = 0; k < info->num_fields; k++)
        length += snprintf(text + length, sizeof text - length, " %u.%u", info->fields[k].offset,
                           info->fields[k].first_bit);
    cr_assert(strcmp(text, expected) == 0, "kind %d gave %s, not %s", kind, text, expected);
    clp_layout_destroy(layout);
}

Test(fields, bit_fields_in_each_layout)
{
    const clp_field fields[] = {{.name = "a", .type = "uchar", .bits = 5},
                                {.name = "b", .type = "uchar", .bits = 5},
                                {.name = "c", .type = "uint", .bits = 20},
                                {.name = "key", .type = "uint"},
                                {.name = "d", .type = "ushort", .bits = 3, .count = 3},
                                {.name = "e", .type = "uchar", .bits = 1, .big_endian = true}};
    assert_positions(CLP_LAYOUT_NATURAL, TABLE(fields), "16: 0.0 1.0 4.0 8.0 12.0 14.0");
    assert_positions(CLP_LAYOUT_PACKED, TABLE(fields), "11: 0.0 0.5 1.2 4.0 8.0 10.0");
    assert_positions(CLP_LAYOUT_REORDERED, TABLE(fields), "12: 4.0 4.5 5.2 0.0 8.0 10.0");
    assert_positions(CLP_LAYOUT_TIGHT, TABLE(fields), "11: 4.0 4.5 5.2 0.0 8.0 10.0");
    assert_positions(CLP_LAYOUT_TILED, TABLE(fields), "11: 0.0 0.5 128.2 512.0 1024.0 1280.0");
}

Test(fields, a_union_lies_where_the_field_that_stands_for_it_would)
{
    const clp_field members[] = {{.name = "low", .type = "ushort"},
                                 {.name = "all", .type = "ulong"}};
    const clp_field fields[] = {
        thirteen[0], {.name = "v", NESTED(members), .is_union = true}, thirteen[2]};
    assert_positions(CLP_LAYOUT_NATURAL, TABLE(fields), "24: 0.0 8.0 8.0 16.0");
    assert_positions(CLP_LAYOUT_PACKED, TABLE(fields), "13: 0.0 1.0 1.0 9.0");
    assert_positions(CLP_LAYOUT_TIGHT, TABLE(fields), "13: 12.0 0.0 0.0 8.0");
    assert_positions(CLP_LAYOUT_TILED, TABLE(fields), "13: 0.0 128.0 128.0 1152.0");
}

Test(fields, leading_ones_stay_first_and_a_tail_last)
{
    const clp_field fields[] = {{.name = "tag", .type = "uchar", .leading = true},
                                {.name = "size", .type = "ushort"},
                                {.name = "key", .type = "ulong"},
                                {.name = "next", .type = "ref"},
                                {.name = "text", .type = "short", .tail = true}};
    assert_positions(CLP_LAYOUT_NATURAL, TABLE(fields), "24: 0.0 2.0 8.0 16.0 20.0");
    assert_positions(CLP_LAYOUT_PACKED, TABLE(fields), "15: 0.0 1.0 3.0 11.0 15.0");
    assert_positions(CLP_LAYOUT_REORDERED, TABLE(fields), "16: 0.0 2.0 8.0 4.0 16.0");
    assert_positions(CLP_LAYOUT_TIGHT, TABLE(fields), "15: 0.0 13.0 1.0 9.0 15.0");
}

static const clp_field tailed[] = {{.name = "n", .type = "uint"},
                                   {.name = "x", .type = "int", .tail = true}};

Test(fields, what_means_nothing_is_refused_with_the_reason)
{
    const struct {
        clp_field second;
        const char *reason;
    } cases[] = {
        {{.name = "x", .type = "uchar", .bits = 9}, "has 9 bits, but a uchar holds only 8"},
        {{.name = "x", .type = "float", .bits = 9}, "must be an integer"},
        {{.name = "x", .type = "int", .bits = 9, .keep_aligned = true}, "no address"},
        {{.name = "x", .type = "int", .is_union = true}, "needs nested fields"},
        {{.name = "x", .type = "int", .leading = true}, "declared before every field"},
        {{.name = "x", .type = "int", .tail = true, .count = 2}, "takes no `count`"},
        {{.name = "x", .type = "int", .tail = true}, "cannot be cut into tiles"},
        {{.name = "x", NESTED(tailed)}, "cannot be nested"},
    };
    for (size_t k = 0; k < CLP_COUNT(cases); k++) {
        const clp_field fields[] = {tailed[0], cases[k].second};
        clp_status status = CLP_SUCCESS;
        cr_assert(!clp_layout_create("R", CLP_LAYOUT_TILED, TABLE(fields), 0, &status));
        assert_refused(status, cases[k].reason);
    }
}

static clp_status convert_one(clp_field to, clp_field from)
{
    const clp_field targets[] = {tailed[0], to}, sources[] = {tailed[0], from};
    clp_layout *const target = new_layout("To", CLP_LAYOUT_PACKED, TABLE(targets));
    clp_layout *const source = new_layout("From", CLP_LAYOUT_PACKED, TABLE(sources));
    char bytes[2][16] = {0};
    const clp_status status = clp_layout_convert(target, bytes[0], source, bytes[1], 1);
    clp_layout_destroy(target);
    clp_layout_destroy(source);
    return status;
}

Test(fields, a_conversion_that_could_lose_something_is_refused)
{
    const clp_field whole = {.name = "x", .type = "int"},
                    narrow = {.name = "x", .type = "int", .bits = 9};
    cr_assert(convert_one(whole, narrow) == CLP_SUCCESS);
    assert_refused(convert_one(narrow, whole), "32 bits in the source, but only 9");
    assert_refused(convert_one(tailed[1], tailed[1]), "has a tail");

    const clp_field little = {.name = "u", NESTED(thirteen), .is_union = true};
    const clp_field big = {.name = "u", NESTED(thirteen), .is_union = true, .big_endian = true};
    cr_assert(convert_one(big, big) == CLP_SUCCESS);
    assert_refused(convert_one(little, big), "differ in byte order");
}
