/* The members that have no members: which OpenCL type each is, and whether it is safe to share. */
#ifndef CLP_CLI_LAYOUT_LEAF_H
#define CLP_CLI_LAYOUT_LEAF_H

#include "cli/layout/record.h"

#include <clang-c/Index.h>

/* What a type's typedefs say, and its canonical form no longer does. */
typedef struct type_names {
    const char *opencl;  /* "float4" for cl_float4 */
    const char *varying; /* such as "size_t" */
    bool fixed_width;
} type_names;

/* Takes a type's typedefs one by one, the outermost first. */
void type_names_add(type_names *names, const char *name);

/* The OpenCL C name of a canonical type, such as "uint" or "float4"; "" if it has none. */
const char *leaf_type_name(CXType type);

/* Describes `m`, whose element has that canonical type and a known size. Returns false for a struct
 * or union, unless it is a vector of <CL/cl.h>. */
bool leaf_read(member *m, CXType type, const type_names *names, bool is_device);

/* The first warning of the worst hazard is the one that stays. */
void member_warn(member *m, member_hazard hazard, const char *what, const char *advice);

#endif
