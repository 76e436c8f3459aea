/* The members that have no members: which OpenCL type each is, and whether it is safe to share. */
#ifndef CLP_CLI_LAYOUT_LEAF_H
#define CLP_CLI_LAYOUT_LEAF_H

#include "record.h"

#include <clang-c/Index.h>

/* What a type's typedefs say, and its canonical form no longer does. */
typedef struct type_names {
    const char *opencl;  /* "float4" for cl_float4 */
    const char *varying; /* such as "size_t" */
    bool fixed_width;
} type_names;

/* Takes a type's typedefs one by one, the outermost first. */
void type_names_add(type_names *names, const char *name);

/* Describes `m`, whose element has that canonical type and a known size. Returns false for a struct
 * or union, unless it is a vector of <CL/cl.h>. */
bool leaf_read(member *m, CXType type, const type_names *names, bool is_device);

/* The first warning that makes a member unshareable is the one that stays. */
void member_warn(member *m, bool unshareable, const char *what, const char *advice);

#endif
