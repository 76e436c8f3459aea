/* The source of a kernel that asks a compiler how it lays a struct out. */
#ifndef CLP_PROGRAM_PROBE_H
#define CLP_PROGRAM_PROBE_H

#include "layout/layout.h"

/* The kernel clp_probe fills its one argument with such a pair for each field, and then one for the
 * whole struct. Each work-item writes one number. */
typedef struct clp_probe_pair {
    uint64_t offset, size;
} clp_probe_pair;

/* The struct is `type` in `source`, or if those are NULL, the one that the layout corresponds to.
 * The caller frees `*text`. */
clp_status clp_probe_source(const clp_layout *layout, const char *source, const char *type,
                            char **text);

/* Whether the struct has a member for field `k`. A user's has the members of a union, and ours has
 * the one field that stands for it. */
bool clp_probe_has_member(const clp_layout *layout, size_t k, bool users);

/* What the size of the member for field `k` should be. */
uint64_t clp_probe_member_size(const clp_layout *layout, size_t k, bool nested);

#endif
