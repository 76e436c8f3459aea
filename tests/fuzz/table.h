/* A table of fields made from a fuzzer's input, and what is known of it without the library. */
#ifndef CLP_TESTS_FUZZ_TABLE_H
#define CLP_TESTS_FUZZ_TABLE_H

#include "fuzz.h"

#include <clpool/layout.h>

enum { MAX_ROWS = 48, NAME_BYTES = 300 };

/* A row that has a type. */
typedef struct table_leaf {
    const clp_field *row;
    char name[(CLP_LAYOUT_MAX_DEPTH + 2) * NAME_BYTES];
    uint32_t lane, lanes; /* the bytes in one, and how many */
    uint64_t count;       /* with the enclosing arrays */
    bool keep_aligned;
} table_leaf;

typedef struct table {
    const char *name;
    clp_field rows[MAX_ROWS];
    size_t num_rows, num_outermost;
    table_leaf leaves[MAX_ROWS];
    size_t num_leaves;
    char names[MAX_ROWS + 1][NAME_BYTES];
    size_t num_names;

    bool invalid;     /* it must be refused */
    bool doubtful;    /* it may be, for a name of the fuzzer's own or for its size */
    bool asks_to_pad; /* some row has `align` or `keep_aligned` */
} table;

void table_take(table *made, choices *in);

/* Changes the table, and makes checks of its own; see features.c. */
void table_check_features(table *made, choices *in);

#endif
