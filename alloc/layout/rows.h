/* Which rows of a user's table make sense. */
#ifndef CLP_LAYOUT_ROWS_H
#define CLP_LAYOUT_ROWS_H

#include "layout/layout.h"

/* Refuses a table that is too deep or too long before anything is allocated for it. Counts its
 * rows, and the unions among them. */
clp_status clp_rows_count(const clp_field *fields, size_t num_fields, size_t *rows, size_t *unions);

/* Checks `siblings[k]`, one of `count` rows, which has become `member`, and gives that its type. */
clp_status clp_row_check(const clp_layout *layout, clp_member *member, const clp_field *siblings,
                         size_t k, size_t count);

#endif
