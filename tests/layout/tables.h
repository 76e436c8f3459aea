/* Field tables for tests: a fixed one with a bit of everything, and seeded random ones. */
#ifndef TESTS_LAYOUT_TABLES_H
#define TESTS_LAYOUT_TABLES_H

#include "base/arith.h"

#include <clpool/layout.h>

#define TABLE(fields) (fields), CLP_COUNT(fields)
#define NESTED(table) .fields = (table), .num_fields = CLP_COUNT(table)

#define EACH_KIND(kind) \
    for (clp_layout_kind kind = CLP_LAYOUT_NATURAL; (kind) <= CLP_LAYOUT_TILED; (kind)++)

/* {uchar t; ulong v; uint a;} */
extern const clp_field thirteen[3];

/* Vectors, halves, a pointer, an array, and an array of records with an array. */
extern const clp_field mixed[9];

typedef struct random_table {
    clp_field rows[64];
    char names[64][8];
    size_t used;
    size_t count; /* the first rows are the outermost record's */
} random_table;

/* With `plain`, no field is kept aligned or has a raised alignment. */
void random_table_fill(random_table *table, uint64_t seed, bool plain);

#endif
