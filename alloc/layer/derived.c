/* The program's sub-buffers and images, which keep the memory that they are made from. */
#include "layer/layer.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_WARNINGS = 5 };

static void check_origin(cl_mem buffer, size_t origin, bool accepted)
{
    char name[1024] = "a device";
    layer_lock();
    const memory_record *const parent = memory_find(buffer);
    const context_record *const context = parent ? context_find(parent->context) : NULL;
    if (context && context->alignment && origin % context->alignment != 0 &&
        totals->misaligned++ < MOST_WARNINGS) {
        below.clGetDeviceInfo(context->strictest, CL_DEVICE_NAME, sizeof name, name, NULL);
        fprintf(stderr,
                "clpool: warning: sub-buffer origin %zu is misaligned: %s needs a multiple of "
                "%" PRIu64 " bytes%s\n",
                origin, name, context->alignment,
                accepted ? "; this driver accepts it, but others will not" : "");
    }
    layer_unlock();
}

HOOK(cl_mem, clCreateSubBuffer, cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
     const void *info, cl_int *err)
{
    cl_mem handle = NULL;
    cl_int status = CL_SUCCESS;
    WITH_ROOM(handle = below.clCreateSubBuffer(buffer, flags, type, info, &status), status);
    if (handle || status == CL_MISALIGNED_SUB_BUFFER_OFFSET)
        check_origin(buffer, ((const cl_buffer_region *)info)->origin, handle != NULL);
    clp_report(err, status);
    return memory_enter(&(memory_record){.kind = MEMORY_BUFFER}, handle, buffer);
}

static cl_mem enter_image(cl_context context, cl_mem handle, cl_mem parent)
{
    size_t size = 0;
    if (handle)
        below.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL);
    const memory_record image = {
        .kind = MEMORY_IMAGE, .context = context, .size = size, .outcome = OUTCOME_IMAGE};
    return memory_enter(&image, handle, parent);
}

/* Takes the parameters between the context and the host pointer. */
#define IMAGE(name, parameters, arguments, parent)                                        \
    HOOK(cl_mem, name, cl_context context, UNPACK parameters, void *host, cl_int *err)    \
    {                                                                                     \
        cl_mem handle = NULL;                                                             \
        cl_int status = CL_SUCCESS;                                                       \
        WITH_ROOM(handle = below.name(context, UNPACK arguments, host, &status), status); \
        clp_report(err, status);                                                          \
        return enter_image(context, handle, handle ? (parent) : NULL);                    \
    }

typedef const cl_image_format *format;

IMAGE(clCreateImage, (cl_mem_flags flags, format pixel, const cl_image_desc *shape),
      (flags, pixel, shape), shape->buffer)
IMAGE(clCreateImageWithProperties,
      (const cl_mem_properties *list, cl_mem_flags flags, format pixel, const cl_image_desc *shape),
      (list, flags, pixel, shape), shape->buffer)
IMAGE(clCreateImage2D, (cl_mem_flags flags, format pixel, size_t x, size_t y, size_t row),
      (flags, pixel, x, y, row), NULL)
IMAGE(clCreateImage3D,
      (cl_mem_flags flags, format pixel, size_t x, size_t y, size_t z, size_t row, size_t slice),
      (flags, pixel, x, y, z, row, slice), NULL)
