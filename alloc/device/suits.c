#include "device/suits.h"

#include "base/arith.h"
#include "base/error.h"
#include "device/device.h"

#include <inttypes.h>
#include <stdlib.h>

static cl_int describe(cl_context context, cl_device_id device, size_t align, clp_device_info *info)
{
    if (align && !clp_is_power_of_two(align))
        return clp_fail(CL_INVALID_VALUE, "alignment %zu is not a power of two", align);
    clp_device_info *devices = NULL;
    size_t count = 0, i = 0;
    cl_int status = clp_device_list_context(context, &devices, &count);
    while (i < count && devices[i].id != device)
        i++;
    if (i < count)
        *info = devices[i];
    else if (status == CL_SUCCESS)
        status = clp_fail(CL_INVALID_DEVICE, "the device is not in the memory's context");
    free(devices);
    return status;
}

static cl_int check_multiple(const char *what, uint64_t value, const char *of, uint64_t align)
{
    if (align == 0 || value % align == 0)
        return CL_SUCCESS;
    return clp_fail(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                    "%s is %" PRIu64 " past a multiple of %" PRIu64 ", the alignment of %s", what,
                    value % align, align, of);
}

cl_int clp_buffer_suits(cl_mem buffer, size_t offset, cl_device_id device, size_t align)
{
    if (!buffer)
        return clp_fail(CL_INVALID_MEM_OBJECT, "the buffer is NULL");
    cl_context context = NULL;
    size_t origin = 0, size = 0;
    void *host = NULL;
    cl_int status = clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    if (status == CL_SUCCESS)
        status = clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
    if (status == CL_SUCCESS)
        status = clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (status == CL_SUCCESS)
        status = clGetMemObjectInfo(buffer, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    if (status != CL_SUCCESS)
        return clp_driver(status, "clGetMemObjectInfo");

    clp_device_info info = {0};
    status = describe(context, device, align, &info);
    if (status != CL_SUCCESS)
        return status;
    if (offset >= size)
        return clp_fail(CL_INVALID_VALUE, "offset %zu lies outside a buffer of %zu bytes", offset,
                        size);
    if (align > info.base_alignment)
        return clp_fail(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                        "%s aligns buffers to %" PRIu64 " bytes, which is less than %zu", info.name,
                        info.base_alignment, align);
    status = check_multiple("the sub-buffer's origin", origin, info.name, info.base_alignment);
    if (status == CL_SUCCESS)
        status = check_multiple("the offset", offset, "the type", align);
    /* A CPU device works on the user's memory in place. */
    if (status == CL_SUCCESS)
        status = check_multiple("the buffer's host pointer", (uintptr_t)host, "the type", align);
    return status;
}

cl_int clp_pointer_suits(cl_context context, const void *pointer, cl_device_id device, size_t align)
{
    clp_device_info info;
    const cl_int status = describe(context, device, align, &info);
    return status == CL_SUCCESS
               ? check_multiple("the pointer", (uintptr_t)pointer, "the type", align)
               : status;
}
