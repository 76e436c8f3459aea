#include "checks.h"

#include <stdio.h>
#include <stdlib.h>

static clp_status try_layout(const char *name, clp_layout_kind kind, const clp_field *fields,
                             size_t count, size_t base_align)
{
    clp_status status = 1;
    clp_layout *const layout = clp_layout_create(name, kind, fields, count, base_align, &status);
    cr_assert(!layout == (status != CLP_SUCCESS));
    clp_layout_destroy(layout);
    return status;
}

static clp_status try_field(clp_field field)
{
    return try_layout("R", CLP_LAYOUT_NATURAL, &field, 1, 0);
}

Test(refusals, a_type_whose_size_varies_is_named_with_a_safe_one)
{
    static const char *const cases[][2] = {
        {"bool", "use uchar"},      {"cl_bool", "use uint"},         {"size_t", "use ulong"},
        {"ptrdiff_t", "use long"},  {"intptr_t", "use long"},        {"enum colour", "use int"},
        {"float *", "use pointer"}, {"cl_float4", "OpenCL C names"},
    };
    for (size_t k = 0; k < CLP_COUNT(cases); k++) {
        const clp_status status = try_field((clp_field){.name = "alive", .type = cases[k][0]});
        assert_refused(status, "record R: field alive");
        assert_refused(status, cases[k][1]);
    }
}

Test(refusals, an_unknown_type)
{
    static const char *const types[] = {
        "",         "float1",        "float5",       "int32",
        "pointer2", "packed_float4", "packed_float", "unsigned int"};
    for (size_t k = 0; k < CLP_COUNT(types); k++)
        assert_refused(try_field((clp_field){.name = "x", .type = types[k]}), "one-word type");
}

Test(refusals, a_name_that_is_no_identifier_or_a_keyword_of_any_of_the_languages)
{
    static const char *const cases[][2] = {
        {NULL, "empty"},           {"", "empty"},
        {"1st", "identifier"},     {"a b", "identifier"},
        {"a)\n#x", "identifier"},  {"caf\xC3\xA9", "identifier"},
        {"a$", "identifier"},      {"while", "keyword"},
        {"alignas", "keyword"},    {"class", "keyword"},
        {"xor_eq", "keyword"},     {"global", "keyword"},
        {"write_only", "keyword"}, {"float4", "keyword"},
        {"int", "keyword"},        {"defined", "keyword"},
        {"_Bool", "reserved"},     {"__kernel", "reserved"},
        {"_cl_min", "reserved"},   {"clp_x", "reserved"},
        {"CLP_GET", "reserved"},
    };
    for (size_t k = 0; k < CLP_COUNT(cases); k++) {
        assert_refused(try_field((clp_field){.name = cases[k][0], .type = "int"}), cases[k][1]);
        assert_refused(try_layout(cases[k][0], CLP_LAYOUT_TIGHT, TABLE(thirteen), 0), cases[k][1]);
    }
    assert_refused(try_layout("A_CLP_b", CLP_LAYOUT_TIGHT, TABLE(thirteen), 0), "_CLP");
}

Test(refusals, no_name_that_only_resembles_a_keyword)
{
    static const char *const names[] = {"_",      "_pad",    "in",      "whil",          "hile",
                                        "float5", "global_", "pointer", "packed_float3", "errno"};
    for (size_t k = 0; k < CLP_COUNT(names); k++)
        cr_assert(!try_field((clp_field){.name = names[k], .type = "int"}), "%s", names[k]);
}

Test(refusals, names_that_collide_or_make_a_keyword_once_flattened)
{
    const clp_field inner[] = {{.name = "only", .type = "int"}};
    const clp_field twice[] = {{.name = "a", NESTED(inner)}, {.name = "a_only", .type = "int"}};
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, TABLE(twice), 0),
                   "two fields are named a_only");
    assert_refused(try_field((clp_field){.name = "read", NESTED(inner)}),
                   "\"read_only\" is a keyword");
}

Test(refusals, a_name_beyond_the_limit)
{
    char name[CLP_LAYOUT_MAX_NAME + 2] = "";
    memset(name, 'n', CLP_LAYOUT_MAX_NAME);
    cr_assert(try_field((clp_field){.name = name, .type = "int"}) == CLP_SUCCESS);
    assert_refused(try_field((clp_field){.name = name, NESTED(thirteen)}), "longer than 255");
    name[CLP_LAYOUT_MAX_NAME] = 'n';
    assert_refused(try_field((clp_field){.name = name, .type = "int"}), "longer than 255");
}

Test(refusals, a_malformed_table)
{
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, NULL, 1, 0), "no fields");
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, thirteen, 0, 0), "no fields");
    assert_refused(try_layout("R", (clp_layout_kind)5, TABLE(thirteen), 0), "no kind");
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, TABLE(thirteen), 12), "base alignment 12");
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, TABLE(thirteen), 8192), "up to 4096");
    assert_refused(try_field((clp_field){.name = "x"}), "either");
    assert_refused(try_field((clp_field){.name = "x", .fields = thirteen}), "either");
    assert_refused(try_field((clp_field){.name = "x", .type = "int", .num_fields = 1}), "either");
    assert_refused(try_field((clp_field){.name = "x", .type = "int", NESTED(thirteen)}), "either");
    assert_refused(try_field((clp_field){.name = "x", .type = "int", .align = 3}), "alignment 3");
    assert_refused(try_field((clp_field){.name = "x", .type = "int", .align = 8192}), "4096");
    assert_refused(try_field((clp_field){.name = "x", .type = "int", .spare = {1}}), "spare");
    assert_refused(try_field((clp_field){.name = "x", .type = "int", .spare = {0, 1}}), "spare");

    clp_status status = CLP_SUCCESS;
    cr_assert(!clp_layout_generate(NULL, &status) && !clp_layout_describe(NULL));
    assert_refused(status, "NULL");
}

Test(refusals, more_fields_than_the_limit)
{
    static clp_field fields[CLP_LAYOUT_MAX_FIELDS + 1];
    static char names[CLP_COUNT(fields)][8];
    for (unsigned k = 0; k < CLP_COUNT(fields); k++) {
        snprintf(names[k], sizeof *names, "f%u", k);
        fields[k] = (clp_field){.name = names[k], .type = k % 2 ? "uchar" : "double"};
    }
    EACH_KIND(kind) cr_assert(!try_layout("R", kind, fields, CLP_LAYOUT_MAX_FIELDS, 0));
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, TABLE(fields), 0), "more than 4096 fields");
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, fields, SIZE_MAX, 0), "more than 4096 fields");
}

Test(refusals, nesting_beyond_the_limit_or_without_end)
{
    clp_field chain[CLP_LAYOUT_MAX_DEPTH + 1][2];
    for (size_t k = 0; k < CLP_COUNT(chain); k++) {
        chain[k][0] = (clp_field){.name = "b", .type = "uchar", .count = 2};
        chain[k][1] = k ? (clp_field){.name = "n", .count = 2, NESTED(chain[k - 1])}
                        : (clp_field){.name = "c", .type = "uchar"};
    }
    EACH_KIND(kind) cr_assert(!try_layout("R", kind, TABLE(chain[CLP_LAYOUT_MAX_DEPTH - 1]), 0));
    assert_refused(try_layout("R", CLP_LAYOUT_TIGHT, TABLE(chain[CLP_LAYOUT_MAX_DEPTH]), 0),
                   "16 deep");
    clp_field loop = {.name = "self", .num_fields = 1};
    loop.fields = &loop;
    assert_refused(try_field(loop), "16 deep");
}

Test(refusals, a_record_beyond_the_size_limit)
{
    const clp_field most = {.name = "a", .type = "uchar", .count = CLP_LAYOUT_MAX_SIZE};
    const clp_field one_more[] = {most, {.name = "b", .type = "uchar"}};
    const clp_field wraps = {.name = "a", .type = "long16", .count = CLP_LAYOUT_MAX_SIZE};
    const clp_field nested = {.name = "n", .count = UINT32_MAX, .fields = &most, .num_fields = 1};
    EACH_KIND(kind)
    {
        cr_assert(try_layout("R", kind, &most, 1, 0) == CLP_SUCCESS);
        assert_refused(try_layout("R", kind, TABLE(one_more), 0), "more than 16777216 bytes");
        assert_refused(try_layout("R", kind, &wraps, 1, 0), "more than 16777216 bytes");
        assert_refused(try_layout("R", kind, &nested, 1, 0), "more than 16777216 bytes");
    }
}

Test(generator, names_each_field_and_guards_by_contents)
{
    char *headers[2];
    for (size_t k = 0; k < 2; k++) {
        clp_layout *const layout =
            new_layout("Node", k ? CLP_LAYOUT_TILED : CLP_LAYOUT_PACKED, TABLE(mixed));
        headers[k] = clp_layout_generate(layout, NULL);
        clp_layout_destroy(layout);
    }
    cr_assert(strstr(headers[0], "Node, packed: 70 bytes") &&
              strstr(headers[0], "28  short points_x[6]"));
    const size_t guard = strlen("#ifndef CLP_GENERATED_Node_12345678");
    cr_assert(strncmp(strstr(headers[0], "#ifndef"), strstr(headers[1], "#ifndef"), guard) != 0);
    free(headers[0]);
    free(headers[1]);
}
