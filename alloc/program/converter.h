/* The kernel that converts from one layout to another, and the programs that a layout keeps.
 *
 *   kernel void clp_convert(global uchar *to, ulong to_offset,
 *                           global const uchar *from, ulong from_offset, ulong count) */
#ifndef CLP_PROGRAM_CONVERTER_H
#define CLP_PROGRAM_CONVERTER_H

#include "layout/layout.h"

#include <clpool/program.h>

/* How many records one work-group converts, whatever its size. */
size_t clp_converter_records(const clp_layout *to, const clp_layout *from);

/* The caller frees `*source`. */
clp_status clp_converter_source(const clp_layout *to, const clp_layout *from, char **source);

/* A new kernel, for the caller to release. Any thread may call it. */
cl_int clp_converter_kernel(const clp_layout *to, const clp_layout *from, cl_context context,
                            cl_device_id device, cl_kernel *kernel);

#endif
