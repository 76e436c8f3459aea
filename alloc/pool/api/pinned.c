/* The public calls for pinned host memory. */
#include "pool/allocate.h"
#include "pool/free.h"

void *clp_pinned_alloc(clp_pool *pool, size_t size, size_t align, cl_int *err)
{
    clp_request request = {.kind = CLP_KIND_PINNED, .size = size, .align = align};
    clp_place place;
    clp_report(err, clp_block_alloc(pool, &request, &place));
    return clp_pointer(place.address);
}

cl_int clp_pinned_free(clp_pool *pool, cl_command_queue queue, void *pointer)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_PINNED, NULL, (uintptr_t)pointer},
                          &(clp_disposal){.queue = queue});
}
