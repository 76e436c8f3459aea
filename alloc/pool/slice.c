/* The public calls for slices. Each is a fast path that falls into one out-of-line slow path. */
#include "pool/small.h"

__attribute__((noinline)) static cl_int alloc_slowly(clp_pool *pool, cl_command_queue queue,
                                                     size_t size, size_t align, clp_slice *slice)
{
    if (!slice)
        return clp_fail(CL_INVALID_VALUE, "the place for the slice is NULL");
    const clp_request request = {CLP_KIND_SLICE, CLP_SHAPE_ANY, queue, size, align};
    clp_place place;
    const cl_int status = clp_block_alloc(pool, &request, &place);
    *slice = (clp_slice){place.home, (size_t)place.address, status == CL_SUCCESS ? size : 0};
    return status;
}

cl_int clp_slice_alloc(clp_pool *pool, cl_command_queue queue, size_t size, size_t align,
                       clp_slice *slice)
{
    clp_place place;
    if (queue || !slice || !clp_small_try_alloc(pool, CLP_KIND_SLICE, size, align, &place))
        return alloc_slowly(pool, queue, size, align, slice);
    *slice = (clp_slice){place.home, (size_t)place.address, size};
    return CL_SUCCESS;
}

__attribute__((noinline)) static cl_int free_slowly(clp_pool *pool, cl_command_queue queue,
                                                    cl_mem buffer, size_t offset)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_SLICE, buffer, offset},
                          &(clp_after){.queue = queue});
}

cl_int clp_slice_free(clp_pool *pool, cl_command_queue queue, clp_slice slice)
{
    if (queue || !slice.buffer || !clp_small_try_free(pool, slice.buffer, slice.offset))
        return free_slowly(pool, queue, slice.buffer, slice.offset);
    return CL_SUCCESS;
}

cl_int clp_slice_free_after(clp_pool *pool, clp_slice slice, cl_uint num_events,
                            const cl_event *events)
{
    return clp_block_free(pool, &(clp_place){CLP_KIND_SLICE, slice.buffer, slice.offset},
                          &(clp_after){.events = events, .event_count = num_events});
}
