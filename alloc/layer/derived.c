/* The program's sub-buffers and images, which keep the memory that they are made from. */
#include "base/error.h"
#include "layer/layer.h"

/* The program's reference keeps the record alive after the lock is released. */
static memory_record *find(cl_mem handle)
{
    layer_lock();
    memory_record *memory = memory_find(handle);
    if (memory && memory->spare)
        memory = NULL;
    layer_unlock();
    return memory;
}

static void check_origin(cl_context handle, size_t origin, bool accepted)
{
    layer_lock();
    const context_record *const context = context_find(handle);
    if (context && context->alignment && origin % context->alignment != 0)
        report_misaligned(origin, context, accepted);
    layer_unlock();
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *info, cl_int *err)
{
    memory_record *const parent = find(buffer);
    if (!parent)
        return below.clCreateSubBuffer(buffer, flags, type, info, err);
    memory_record *const memory = memory_new(
        &(memory_record){.kind = MEMORY_BUFFER, .context = parent->context, .parent = parent}, err);
    if (!memory)
        return NULL;
    cl_mem handle = NULL;
    cl_int status = CL_SUCCESS;
    int attempts = 0;
    do
        handle = below.clCreateSubBuffer(buffer, flags, type, info, &status);
    while (pools_make_room(status, &attempts));
    if (handle || status == CL_MISALIGNED_SUB_BUFFER_OFFSET)
        check_origin(parent->context, ((const cl_buffer_region *)info)->origin, handle != NULL);
    clp_report(err, status);
    return memory_from_driver(memory, handle);
}

static cl_mem enter_image(memory_record *memory, cl_mem handle, const cl_image_desc *shape)
{
    size_t size = 0;
    if (handle) {
        below.clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL);
        memory->size = size;
        memory->parent = shape ? find(shape->buffer) : NULL;
    }
    return memory_from_driver(memory, handle);
}

/* The body of a function that forwards `call`, which stores its status in `status`. */
#define FORWARD_IMAGE(call, shape)                                                            \
    cl_int status = CL_SUCCESS;                                                               \
    cl_mem handle = NULL;                                                                     \
    int attempts = 0;                                                                         \
    memory_record *const memory = memory_new(                                                 \
        &(memory_record){.kind = MEMORY_IMAGE, .context = context, .outcome = OUTCOME_IMAGE}, \
        err);                                                                                 \
    if (!memory)                                                                              \
        return NULL;                                                                          \
    do                                                                                        \
        handle = below.call;                                                                  \
    while (pools_make_room(status, &attempts));                                               \
    clp_report(err, status);                                                                  \
    return enter_image(memory, handle, shape)

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *err)
{
    FORWARD_IMAGE(clCreateImage(context, flags, format, shape, host, &status), shape);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *err)
{
    FORWARD_IMAGE(
        clCreateImageWithProperties(context, properties, flags, format, shape, host, &status),
        shape);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t pitch, void *host, cl_int *err)
{
    FORWARD_IMAGE(clCreateImage2D(context, flags, format, width, height, pitch, host, &status),
                  NULL);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host, cl_int *err)
{
    FORWARD_IMAGE(clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                  slice_pitch, host, &status),
                  NULL);
}

void derived_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateSubBuffer = create_sub_buffer;
    hooks->clCreateImage = create_image;
    hooks->clCreateImageWithProperties = create_image_with_properties;
    hooks->clCreateImage2D = create_image_2d;
    hooks->clCreateImage3D = create_image_3d;
}
