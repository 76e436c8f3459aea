/* The public calls for slices: each a fast path that falls into an out-of-line one. */
#include "pool/allocate.h"
#include "pool/free.h"

CLP_NOINLINE static cl_int alloc_other(clp_pool *pool, cl_command_queue queue, size_t size,
                                       size_t align, clp_slice *slice)
{
    if (!slice)
        return clp_fail(CL_INVALID_VALUE, "the place for the slice is NULL");
    clp_place place;
    const cl_int status =
        !queue && clp_slot_try_alloc(pool, CLP_KIND_SLICE, size, align, true, &place)
            ? CL_SUCCESS
            : clp_packed_alloc(pool, CLP_KIND_SLICE, queue, size, align, &place);
    *slice = (clp_slice){place.home, (size_t)place.address, status == CL_SUCCESS ? size : 0};
    return status;
}

CLP_HOT cl_int clp_slice_alloc(clp_pool *pool, cl_command_queue queue, size_t size, size_t align,
                               clp_slice *slice)
{
    clp_place place;
    if (CLP_UNLIKELY(queue || !slice))
        return alloc_other(pool, queue, size, align, slice);
    if (!clp_slot_try_alloc(pool, CLP_KIND_SLICE, size, align, false, &place))
        return alloc_other(pool, NULL, size, align, slice);
    *slice = (clp_slice){place.home, (size_t)place.address, size};
    return CL_SUCCESS;
}

CLP_NOINLINE static cl_int free_other(clp_pool *pool, cl_command_queue queue, cl_mem buffer,
                                      size_t offset, clp_slot_outcome tried)
{
    return clp_packed_free(pool, CLP_KIND_SLICE, queue, buffer, offset, tried);
}

CLP_HOT cl_int clp_slice_free(clp_pool *pool, cl_command_queue queue, clp_slice slice)
{
    const clp_slot_outcome tried =
        CLP_UNLIKELY(queue) ? CLP_SLOT_RETRY
                            : clp_slot_try_free(pool, CLP_KIND_SLICE, slice.buffer, slice.offset);
    return CLP_LIKELY(tried == CLP_SLOT_FREED)
               ? CL_SUCCESS
               : free_other(pool, queue, slice.buffer, slice.offset, tried);
}

cl_int clp_slice_free_after(clp_pool *pool, clp_slice slice, cl_uint num_events,
                            const cl_event *events)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_SLICE, slice.buffer, slice.offset},
                          &(clp_disposal){.events = events, .event_count = num_events});
}
