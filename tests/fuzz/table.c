#include "table.h"

#include <ctype.h>

static const char *const forbidden_names[] = {
    "int",   "float4", "half",    "kernel", "global", "read_only", "class",    "this",
    "union", "bool",   "defined", "size_t", "_Bool",  "__global",  "CLP_LOAD", "clp_x",
};

static bool is_forbidden(const char *name)
{
    for (size_t i = 0; i < CLP_COUNT(forbidden_names); i++)
        if (strcmp(name, forbidden_names[i]) == 0)
            return true;
    for (const char *c = name; *c; c++)
        if (*c != '_' && !isalnum((unsigned char)*c))
            return true;
    return !*name || isdigit((unsigned char)*name) || strlen(name) > CLP_LAYOUT_MAX_NAME;
}

static const char *take_name(table *made, choices *in)
{
    static const char *const risky[] = {"read", "only", "a", "a_a", "_", "clp", "i_", "*/", "a\n"};
    char *const name = memset(made->names[made->num_names++], 0, NAME_BYTES);
    const size_t how = take_below(in, 64);
    if (how < 58)
        sprintf(name, "f%zu", made->num_names);
    else if (how < 61)
        snprintf(name, NAME_BYTES, "%s", TAKE_FROM(in, risky));
    else if (how == 61)
        snprintf(name, NAME_BYTES, "%s", TAKE_FROM(in, forbidden_names));
    else if (how == 62)
        memset(name, 'x', take_below(in, NAME_BYTES));
    else
        for (size_t i = 0; i < 32 && (name[i] = (char)take_byte(in)); i++)
            continue;
    made->doubtful |= how >= 58;
    made->invalid |= is_forbidden(name);
    return name;
}

static void take_type(table *made, choices *in, clp_field *row, table_leaf *leaf)
{
    static const struct type {
        const char *name;
        uint32_t lane, lanes;
    } types[] = {
        {"uchar", 1, 1},   {"char2", 1, 2},   {"uchar3", 1, 3},        {"char16", 1, 16},
        {"short", 2, 1},   {"half", 2, 1},    {"ushort3", 2, 3},       {"half8", 2, 8},
        {"uint", 4, 1},    {"float2", 4, 2},  {"float3", 4, 3},        {"int4", 4, 4},
        {"ulong", 8, 1},   {"double3", 8, 3}, {"long16", 8, 16},       {"packed_char3", 1, 3},
        {"pointer", 8, 1}, {"double2", 8, 2}, {"packed_float3", 4, 3}, {"packed_long3", 8, 3},
    };
    static const char *const unsafe[] = {"", "bool", "size_t", "int5", "packed_int2", "int *"};
    const struct type type = TAKE_FROM(in, types);
    const bool bad = take_rarely(in, 128);
    row->type = bad ? TAKE_FROM(in, unsafe) : type.name;
    made->invalid |= bad;
    leaf->lane = type.lane;
    leaf->lanes = type.lanes;
}

/* What a row says besides its name and type. */
static void take_shape(table *made, choices *in, clp_field *row)
{
    const size_t how = take_byte(in);
    if (how % 4 == 3)
        row->count = (uint32_t)take_number(in, take_rarely(in, 16) ? 31 : 2);
    if (how / 4 % 8 == 7)
        row->align = take_rarely(in, 32) ? (uint32_t)take_number(in, 31) : 1U << take_below(in, 8);
    row->keep_aligned = how / 32 == 7;
    made->asks_to_pad |= row->align || row->keep_aligned;
    made->doubtful |= row->align > 128;
    made->invalid |= row->align > CLP_LAYOUT_MAX_ALIGN || row->align & (row->align - 1);
}

/* `outer` stands for the enclosing record. Returns how many rows that has. */
// NOLINTNEXTLINE(misc-no-recursion): at most one deeper than the library allows
static size_t take_rows(table *made, choices *in, const table_leaf *outer, size_t depth)
{
    clp_field *const rows = &made->rows[made->num_rows];
    const size_t count = clp_min(1 + take_below(in, depth > 1 ? 3 : 12), MAX_ROWS - made->num_rows);
    made->num_rows += count;
    made->invalid |= depth > CLP_LAYOUT_MAX_DEPTH;
    for (clp_field *row = rows; row < rows + count; row++) {
        *row = (clp_field){.name = take_name(made, in)};
        take_shape(made, in, row);
        table_leaf leaf = {
            .row = row,
            .count = clp_min(outer->count * clp_max(row->count, 1), UINT32_MAX),
            .keep_aligned = outer->keep_aligned || row->keep_aligned,
        };
        stpcpy(stpcpy(stpcpy(leaf.name, outer->name), depth > 1 ? "_" : ""), row->name);
        made->invalid |= is_forbidden(leaf.name) || leaf.count > CLP_LAYOUT_MAX_SIZE;
        made->doubtful |= leaf.count > 256;
        /* A nested record may have no name, which features.c tries. */
        if (take_rarely(in, 4) && *row->name && made->num_rows < MAX_ROWS &&
            depth <= CLP_LAYOUT_MAX_DEPTH) {
            row->fields = &made->rows[made->num_rows];
            row->num_fields = take_rows(made, in, &leaf, depth + 1);
        } else {
            take_type(made, in, row, &leaf);
            for (size_t k = 0; k < made->num_leaves; k++)
                made->invalid |= strcmp(made->leaves[k].name, leaf.name) == 0;
            made->leaves[made->num_leaves++] = leaf;
        }
    }
    return count;
}

void table_take(table *made, choices *in)
{
    made->num_rows = made->num_leaves = made->num_names = 0;
    made->invalid = made->doubtful = made->asks_to_pad = false;
    made->name = take_name(made, in);
    made->num_outermost = take_rows(made, in, &(table_leaf){.count = 1}, 1);
}
