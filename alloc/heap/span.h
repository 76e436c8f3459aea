/* A heap's buffer, and every command that the heap enqueues on it. Nothing here locks. */
#ifndef CLP_HEAP_SPAN_H
#define CLP_HEAP_SPAN_H

#include "heap/mirror.h"
#include "heap/sweeper.h"

typedef struct clp_span {
    clp_pool *pool;
    cl_context context;
    cl_mem buffer;
    cl_mem abandoned; /* by a failed growth, until the queue works well enough to free it on */
    uint32_t pages;
    bool formatted; /* by the first call that brings a queue */

    cl_command_queue queue; /* the last that was entered; retained */
    bool out_of_order;

    clp_sweeper sweeper; /* built when a kernel is first to use the heap */
} clp_span;

cl_int clp_span_create(clp_span *span, clp_pool *pool, size_t capacity);

/* On failure the span is as it was. `queue` may be NULL. */
cl_int clp_span_destroy(clp_span *span, cl_command_queue queue);

/* All of the buffer but the pages. */
size_t clp_span_table_bytes(uint32_t pages);

/* Orders what follows behind all that is in `queue`, and in the queue that was entered before. The
 * functions below need it, and use that queue. */
cl_int clp_span_enter(clp_span *span, cl_command_queue queue);

/* Enqueues what must precede a launch. */
cl_int clp_span_sweep(clp_span *span);

/* These wait. */
cl_int clp_span_download(const clp_span *span, clp_mirror *mirror);
cl_int clp_span_upload(clp_span *span, clp_mirror *mirror);
cl_int clp_span_count(clp_span *span, clp_header_ *header, clp_census *census);
cl_int clp_span_grow(clp_span *span, size_t capacity);

#endif
