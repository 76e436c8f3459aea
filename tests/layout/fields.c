/* Where bit-fields, unions, leading fields and tails go, and what is refused. The positions are
 * worked out by hand from docs/layout-algorithms.md. */
#include "checks.h"

Test(fields, bit_fields_in_each_layout)
{
    const clp_field fields[] = {{.name = "a", .type = "uchar", .bits = 5},
                                {.name = "b", .type = "uchar", .bits = 5},
                                {.name = "c", .type = "uint", .bits = 20},
                                {.name = "key", .type = "uint"},
                                {.name = "d", .type = "ushort", .bits = 3, .count = 3},
                                {.name = "e", .type = "uchar", .bits = 1, .big_endian = true}};
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "16/4: 0 1 4 8 12 14");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "11/1: 0 0.5 1.2 4 8 10");
    assert_layout(CLP_LAYOUT_REORDERED, TABLE(fields), "12/4: 4 4.5 5.2 0 8 10");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(fields), "11/1: 4 4.5 5.2 0 8 10");
    assert_layout(CLP_LAYOUT_TILED, TABLE(fields), "11/128: 0 0.5 128.2 512 1024 1280");
}

Test(fields, a_union_lies_where_the_field_that_stands_for_it_would)
{
    const clp_field members[] = {{.name = "low", .type = "ushort"},
                                 {.name = "all", .type = "ulong"}};
    const clp_field fields[] = {
        thirteen[0], {.name = "v", NESTED(members), .is_union = true}, thirteen[2]};
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "24/8: 0 8 8 16");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "13/1: 0 1 1 9");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(fields), "13/1: 12 0 0 8");
    assert_layout(CLP_LAYOUT_TILED, TABLE(fields), "13/128: 0 128 128 1152");
}

Test(fields, leading_ones_stay_first_and_a_tail_last)
{
    const clp_field fields[] = {{.name = "tag", .type = "uchar", .leading = true},
                                {.name = "size", .type = "ushort"},
                                {.name = "key", .type = "ulong"},
                                {.name = "next", .type = "ref"},
                                {.name = "text", .type = "short", .tail = true}};
    assert_layout(CLP_LAYOUT_NATURAL, TABLE(fields), "24/8: 0 2 8 16 20");
    assert_layout(CLP_LAYOUT_PACKED, TABLE(fields), "15/1: 0 1 3 11 15");
    assert_layout(CLP_LAYOUT_REORDERED, TABLE(fields), "16/8: 0 2 8 4 16");
    assert_layout(CLP_LAYOUT_TIGHT, TABLE(fields), "15/1: 0 13 1 9 15");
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
