#include "tables.h"

#include "base/random.h"

#include <stdio.h>
#include <string.h>

const clp_field thirteen[3] = {
    {.name = "t", .type = "uchar"}, {.name = "v", .type = "ulong"}, {.name = "a", .type = "uint"}};

static const clp_field point[] = {{.name = "x", .type = "short", .count = 3},
                                  {.name = "k", .type = "uchar"}};

const clp_field mixed[9] = {
    {.name = "tag", .type = "uchar"},
    {.name = "key", .type = "ulong"},
    {.name = "length", .type = "float3"},
    {.name = "rgb", .type = "packed_uchar3"},
    {.name = "points", .count = 2, NESTED(point)},
    {.name = "uv", .type = "half2"},
    {.name = "next", .type = "pointer"},
    {.name = "weights", .type = "float", .count = 3},
    {.name = "flag", .type = "char3"},
};

// NOLINTNEXTLINE(misc-no-recursion): three deep
static size_t fill_record(random_table *table, uint64_t *state, int depth, bool plain)
{
    static const char *const types[] = {
        "char",   "uchar",  "short",   "ushort", "int",     "uint",          "long",
        "ulong",  "float",  "double",  "half",   "pointer", "uchar2",        "char3",
        "short3", "half4",  "float2",  "float3", "int4",    "packed_float3", "packed_uchar3",
        "long3",  "uchar8", "short16", "int8",   "double2", "ulong16",
    };
    const size_t count = 1 + (size_t)clp_random_below(state, depth ? 3 : 8), first = table->used;
    table->used += count;
    for (size_t k = first; k < first + count; k++) {
        clp_field *const row = &table->rows[k];
        snprintf(table->names[k], sizeof table->names[k], "f%u", (unsigned)k % 100);
        row->name = table->names[k];
        if (clp_random_below(state, 4) == 0)
            row->count = 1 + (uint32_t)clp_random_below(state, 4);
        if (!plain && clp_random_below(state, 8) == 0)
            row->align = 1U << clp_random_below(state, 7);
        row->keep_aligned = !plain && clp_random_below(state, 10) == 0;
        if (depth < 2 && table->used < 60 && clp_random_below(state, 5) == 0) {
            row->fields = &table->rows[table->used];
            row->num_fields = fill_record(table, state, depth + 1, plain);
        } else {
            row->type = types[clp_random_below(state, CLP_COUNT(types))];
        }
    }
    return count;
}

void random_table_fill(random_table *table, uint64_t seed, bool plain)
{
    memset(table, 0, sizeof *table);
    table->count = fill_record(table, &seed, 0, plain);
}
