/* What the comparisons of this suite make. A failure ends the program. */
#ifndef BENCH_ACCESS_SETUP_H
#define BENCH_ACCESS_SETUP_H

#include <clpool/program.h>

/* The work-items in a group, and the records or rows that each of them takes. */
typedef struct shape {
    size_t group, each;
} shape;

enum { SHAPES = 5 };
extern const shape shapes[SHAPES];

/* Zeros, for the caller to free. */
void *new_bytes(size_t size);

/* The record is named R. */
clp_layout *new_layout(clp_layout_kind kind, const clp_field *fields, size_t count,
                       size_t base_align);

cl_mem new_buffer(size_t size);

/* Fills a buffer with copies of `period`. Their number is a power of two. */
void repeat(cl_mem buffer, const void *period, size_t size, size_t copies);

/* The kernel `run`, with the shape as the macros GROUP and EACH. */
cl_kernel new_kernel(clp_layout *layout, shape launch, const char *source);

#endif
