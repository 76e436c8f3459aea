/* C's rules for a struct or a union, as x86-64 System V and gcc's packed structs have them. They
 * place all of `natural` and `packed`, and the inside of a union or a tail in every layout. */
#ifndef CLP_LAYOUT_NEST_H
#define CLP_LAYOUT_NEST_H

#include "layout/layout.h"

/* What a member's address must be a multiple of, for its type or because the table says so. */
uint32_t clp_nest_needed_align(const clp_layout *layout, const clp_member *member);

/* Gives `bit` to every descendant of a record or union, and `width` and `align` to the nested ones
 * and to itself. */
clp_status clp_nest_place(clp_layout *layout, clp_member *record);

/* For a placed union: its first member that can stand for all of it, or NULL. */
clp_member *clp_nest_find_carrier(clp_layout *layout, const clp_member *whole);

static inline clp_status clp_fail_too_large(void)
{
    return clp_fail(CLP_INVALID_VALUE, "it takes more than %d bytes", CLP_LAYOUT_MAX_SIZE);
}

#endif
