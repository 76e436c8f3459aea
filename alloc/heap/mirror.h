/* The host's copy of a heap, and allocation in it. It has the device's format up to the end of the
 * page table, and only the pages in use are ever touched. Nothing here calls OpenCL or locks. */
#ifndef CLP_HEAP_MIRROR_H
#define CLP_HEAP_MIRROR_H

#include "base/list.h"

#include <clpool/heap.h>
#include <clpool/heap/format.h>

/* What is in use. The header's page counts. */
typedef struct clp_census {
    uint32_t blocks, bytes, pages;
} clp_census;

/* What the host knows of a page of slots. */
typedef struct clp_mirror_page {
    clp_link link; /* in `roomy`, unless it is full */
    uint32_t live;
} clp_mirror_page;

typedef struct clp_mirror {
    unsigned char *base;
    clp_header_ *header;
    clp_page_ *table;
    uint32_t pages;

    /* The rest is made from the table by clp_mirror_index. */
    uint32_t top; /* no lower than it has been since then */
    clp_census census;
    clp_link roomy[CLP_MAX_STRIDE_ + 1];     /* by stride */
    uint32_t lowest[CLP_SEGMENT_PAGES_ + 1]; /* by length: no free run starts below this page */
    uint32_t *taken;                         /* a bit for each page */
    clp_mirror_page slotted[];
} clp_mirror;

/* An empty heap, or NULL. Release it with free(). */
clp_mirror *clp_mirror_create(uint32_t pages);

/* Call it when the table's first `top` entries, and their pages, have come from the device. Fails
 * if they are damaged. */
cl_int clp_mirror_index(clp_mirror *mirror, uint32_t top);

/* Whether a page is free. Before clp_mirror_index, an emptied page of slots is not. */
bool clp_mirror_is_free(const clp_mirror *mirror, uint32_t page);

/* `size` is a multiple of the alignment. Returns 0 if there is no room. */
clp_ref clp_mirror_alloc(clp_mirror *mirror, uint32_t size);

/* False if the ref is no live block. */
bool clp_mirror_free(clp_mirror *mirror, clp_ref ref);

/* The first live block above `ref`, or 0. */
clp_ref clp_mirror_next(const clp_mirror *mirror, clp_ref ref, size_t *size);

cl_int clp_mirror_check(const clp_mirror *mirror);

#endif
