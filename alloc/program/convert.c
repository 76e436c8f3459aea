/* Converting an array on a device: checking the arrays, and the launch. */
#include "layout/convert.h"

#include "base/arith.h"
#include "device/loader.h"
#include "program/converter.h"
#include "program/queue.h"

enum { GROUP_SIZE = 128 };

/* Where an array's bytes are: in a buffer that is no sub-buffer, or else at an address. */
typedef struct extent {
    cl_mem root;
    uint64_t start, bytes;
} extent;

static cl_int locate_in_buffer(const clp_records *array, bool written, extent *e, uint64_t *room)
{
    size_t size = 0, origin = 0;
    cl_mem_flags flags = 0;
    cl_mem buffer = array->buffer;
    cl_int status = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (status == CL_SUCCESS)
        status = clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (status == CL_SUCCESS)
        status = clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
    if (status == CL_SUCCESS)
        status =
            clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof e->root, &e->root, NULL);
    if (clp_driver(status, "clGetMemObjectInfo") != CL_SUCCESS)
        return status;
    if (flags & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY))
        return clp_fail(CL_INVALID_VALUE, "kernels may not %s its buffer",
                        written ? "write" : "read");
    e->root = e->root ? e->root : buffer;
    e->start = (uint64_t)origin + array->offset;
    *room = clp_min(*room, size - clp_min(array->offset, size));
    return CL_SUCCESS;
}

static cl_int locate(const clp_records *array, size_t count, bool written, extent *e)
{
    const clp_layout_info *const info = &array->layout->info;
    if (array->spare[0] || array->spare[1])
        return clp_fail(CL_INVALID_VALUE, "`spare` must be zero");
    if (!array->buffer == !array->svm)
        return clp_fail(CL_INVALID_VALUE, "it needs either a `buffer` or an `svm` pointer");
    if (array->svm && !clp_svm_calls())
        return clp_fail(CL_INVALID_OPERATION, CLP_OLD_LOADER " has no SVM; use a `buffer`");
    *e = (extent){NULL, (uintptr_t)array->svm + array->offset,
                  clp_convert_extent(array->layout, count)};
    if (e->start % info->align != 0)
        return clp_fail(CL_INVALID_VALUE,
                        "its %s is not a multiple of %u, as the layout of %s needs",
                        array->svm ? "address" : "offset", info->align, info->name);
    uint64_t room = array->size ? array->size : UINT64_MAX;
    const cl_int status = array->buffer ? locate_in_buffer(array, written, e, &room) : CL_SUCCESS;
    if (status == CL_SUCCESS && room < e->bytes)
        return clp_fail(CL_INVALID_VALUE, "%zu records of %s take %zu bytes, but it has only %zu",
                        count, info->name, (size_t)e->bytes, (size_t)room);
    return status;
}

static cl_int check_arrays(const clp_records *to, const clp_records *from, size_t count)
{
    extent target, source;
    cl_int status = locate(to, count, true, &target);
    if (status != CL_SUCCESS)
        return clp_fail(status, "the target: %s", clp_last_error());
    status = locate(from, count, false, &source);
    if (status != CL_SUCCESS)
        return clp_fail(status, "the source: %s", clp_last_error());
    if (target.root == source.root &&
        (source.start - target.start < target.bytes || target.start - source.start < source.bytes))
        return clp_fail(CL_INVALID_VALUE, "the source and the target overlap");
    return CL_SUCCESS;
}

static cl_int set_array(cl_kernel kernel, cl_uint index, const clp_records *array)
{
    const cl_ulong offset = array->offset;
    const cl_int status =
        array->svm ? clp_driver(clp_svm_calls()->set_argument(kernel, index, array->svm),
                                "clSetKernelArgSVMPointer")
                   : clp_driver(clSetKernelArg(kernel, index, sizeof array->buffer, &array->buffer),
                                "clSetKernelArg");
    return status == CL_SUCCESS
               ? clp_driver(clSetKernelArg(kernel, index + 1, sizeof offset, &offset),
                            "clSetKernelArg")
               : status;
}

static cl_int launch(cl_command_queue queue, cl_device_id device, cl_kernel kernel,
                     const clp_records *to, const clp_records *from, cl_ulong count,
                     cl_event *event)
{
    size_t group = 0;
    cl_int status = clp_driver(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                                                        sizeof group, &group, NULL),
                               "clGetKernelWorkGroupInfo");
    if (status == CL_SUCCESS)
        status = set_array(kernel, 0, to);
    if (status == CL_SUCCESS)
        status = set_array(kernel, 2, from);
    if (status == CL_SUCCESS)
        status = clp_driver(clSetKernelArg(kernel, 4, sizeof count, &count), "clSetKernelArg");
    if (status != CL_SUCCESS)
        return status;
    group = (size_t)clp_min(group, GROUP_SIZE);
    const size_t groups = (size_t)(count - 1) / clp_converter_records(to->layout, from->layout) + 1;
    const size_t items = groups * group;
    return clp_driver(
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, event),
        "clEnqueueNDRangeKernel");
}

cl_int clp_enqueue_convert(cl_command_queue queue, const clp_records *to, const clp_records *from,
                           size_t count, cl_event *event)
{
    if (!to || !from)
        return clp_fail(CL_INVALID_VALUE, "the source or the target is NULL");
    cl_int status = clp_convert_check(to->layout, from->layout, count);
    if (status == CL_SUCCESS && count > 0)
        status = check_arrays(to, from, count);
    if (status != CL_SUCCESS)
        return status;

    cl_context context = NULL;
    cl_device_id device = NULL;
    status = clp_queue_owners(queue, &context, &device);
    if (status == CL_SUCCESS && count == 0 && event)
        status = clp_driver(clEnqueueMarkerWithWaitList(queue, 0, NULL, event),
                            "clEnqueueMarkerWithWaitList");
    if (status != CL_SUCCESS || count == 0)
        return status;
    cl_kernel kernel = NULL;
    status = clp_converter_kernel(to->layout, from->layout, context, device, &kernel);
    if (status == CL_SUCCESS) {
        status = launch(queue, device, kernel, to, from, count, event);
        clReleaseKernel(kernel);
    }
    return status;
}
