/* From a struct to the table of fields that the layout library takes. */
#ifndef CLP_CLI_LAYOUT_TABLE_H
#define CLP_CLI_LAYOUT_TABLE_H

#include "record.h"

#include <clpool/layout.h>

enum { LAYOUT_KINDS = CLP_LAYOUT_TILED + 1 };

typedef struct table_request {
    clp_layout_kind kind;
    const char *name; /* of the record; NULL numbers the fields, if it is only measured */
    bool keep_holes; /* turns the struct's holes into fields, so that `packed` has its very bytes */
    bool with_views; /* a union's members are fields, besides the one that holds all of it */
    size_t base_align;
} table_request;

/* What a field of the table stands for. */
typedef struct table_row {
    const member *member; /* NULL for a hole */
    const char *path;
} table_row;

typedef struct table {
    clp_layout *layout; /* the caller's to destroy; NULL if there is a problem */
    const char *problem;
    const table_row *rows; /* one for each of the layout's fields, but those that it makes up */
} table;

table table_create(const record *r, const table_request *request);

/* Whether an array in that layout has the same bytes as an array of the struct. */
bool table_matches(const table *t, const record *r);

#endif
