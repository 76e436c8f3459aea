/* The program's sub-buffers and images. OpenCL has no sub-buffer of a sub-buffer, so one of a
 * carved block is a view: its sibling, made from the same chunk. */
#include "base/arith.h"
#include "base/error.h"
#include "layer/layer.h"

#include <string.h>

/* Where a sub-buffer lies, as the driver sees it. */
typedef struct place {
    cl_mem parent;
    size_t offset;
} place;

static cl_int find_place(cl_mem handle, place *at)
{
    const cl_int status = clGetMemObjectInfo(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof at->parent,
                                             &at->parent, NULL);
    return status != CL_SUCCESS
               ? status
               : clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof at->offset, &at->offset, NULL);
}

static size_t size_of(cl_mem handle)
{
    size_t size = 0;
    clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof size, &size, NULL);
    return size;
}

/* The program's reference keeps the record alive after the lock is released. */
static memory_record *find(cl_mem handle)
{
    layer_lock();
    memory_record *const memory = memory_find(handle);
    layer_unlock();
    return memory;
}

cl_int derived_query(const memory_record *memory, cl_mem_info name, size_t size, void *value,
                     size_t *used)
{
    cl_mem block = (memory->parent ? memory->parent : memory)->entry.handle;
    place home = {0};
    cl_int status = find_place(block, &home);
    if (status != CL_SUCCESS)
        return status;
    /* The chunk was made just as the program's buffer would have been. */
    if (!memory->parent)
        return below.clGetMemObjectInfo(home.parent, name, size, value, used);

    status = below.clGetMemObjectInfo(memory->entry.handle, name, size, value, used);
    if (status != CL_SUCCESS || !value || name == CL_MEM_FLAGS)
        return status;
    if (name == CL_MEM_ASSOCIATED_MEMOBJECT) {
        memcpy(value, &block, sizeof block);
        return status;
    }
    /* The offset, or the host pointer: NULL, to which Oclgrind adds the offset. */
    size_t offset = 0;
    memcpy(&offset, value, sizeof offset);
    offset -= offset ? home.offset : 0;
    memcpy(value, &offset, sizeof offset);
    return status;
}

/* ---- Sub-buffers ---------------------------------------------------------------------------- */

static void CL_CALLBACK release_block(cl_mem view, void *block)
{
    (void)view;
    below.clReleaseMemObject(block);
}

static cl_mem create_view(const memory_record *block, cl_mem_flags flags,
                          cl_buffer_create_type type, const cl_buffer_region *region, cl_int *err)
{
    cl_mem handle = block->entry.handle;
    place home = {0};
    size_t chunk_size = 0;
    *err = find_place(handle, &home);
    if (*err == CL_SUCCESS)
        *err = clGetMemObjectInfo(home.parent, CL_MEM_SIZE, sizeof chunk_size, &chunk_size, NULL);
    if (*err != CL_SUCCESS)
        return NULL;
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return below.clCreateSubBuffer(home.parent, flags, type, region, err);

    /* A region that overruns the block is made to overrun the chunk, with its misalignment kept,
     * so that the driver itself picks the error. */
    const bool fits = region->origin <= block->size && region->size <= block->size - region->origin;
    const size_t shift =
        fits ? home.offset : (size_t)1 << (clp_highest_bit(clp_max(chunk_size, CLP_MIB)) + 1);
    cl_buffer_region moved = *region;
    if (moved.origin <= SIZE_MAX - shift)
        moved.origin += shift;
    cl_mem view = below.clCreateSubBuffer(home.parent, flags, type, &moved, err);

    /* Like a sub-buffer, the view counts in the block and holds its destructor callbacks back. */
    if (view && below.clSetMemObjectDestructorCallback(view, release_block, handle) == CL_SUCCESS)
        below.clRetainMemObject(handle);
    return view;
}

static void check_origin(cl_context handle, size_t origin, bool accepted)
{
    layer_lock();
    const context_record *const context = context_find(handle);
    if (context && context->traits.alignment && origin % context->traits.alignment != 0)
        report_misaligned(origin, &context->traits, accepted);
    layer_unlock();
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *info, cl_int *err)
{
    memory_record *const parent = find(buffer);
    if (!parent)
        return below.clCreateSubBuffer(buffer, flags, type, info, err);
    memory_record *const memory = memory_new(MEMORY_BUFFER, parent->context, 0, err);
    if (!memory)
        return NULL;
    memory->parent = parent;
    cl_mem handle = NULL;
    cl_int status = CL_SUCCESS;
    int attempts = 0;
    do
        handle = parent->pool && parent->pool->carves
                     ? create_view(parent, flags, type, info, &status)
                     : below.clCreateSubBuffer(buffer, flags, type, info, &status);
    while (pools_make_room(status, &attempts));
    if (handle || status == CL_MISALIGNED_SUB_BUFFER_OFFSET)
        check_origin(parent->context, ((const cl_buffer_region *)info)->origin, handle != NULL);
    clp_report(err, status);
    return memory_from_driver(memory, handle);
}

/* ---- Images --------------------------------------------------------------------------------- */

typedef struct image_request {
    memory_record *memory;
    cl_mem handle;
    cl_int status;
    int attempts;
} image_request;

/* Takes what the driver answered, and says whether to ask it again. */
static bool again(image_request *request, cl_mem handle)
{
    request->handle = handle;
    return pools_make_room(request->status, &request->attempts);
}

static cl_mem enter_image(const image_request *request, const cl_image_desc *shape, cl_int *err)
{
    clp_report(err, request->status);
    if (request->handle) {
        request->memory->size = size_of(request->handle);
        request->memory->parent = shape ? find(shape->buffer) : NULL;
    }
    return memory_from_driver(request->memory, request->handle);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *err)
{
    image_request r = {.memory = memory_new(MEMORY_IMAGE, context, 0, err)};
    if (!r.memory)
        return NULL;
    while (again(&r, below.clCreateImage(context, flags, format, shape, host, &r.status)))
        continue;
    return enter_image(&r, shape, err);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *err)
{
    image_request r = {.memory = memory_new(MEMORY_IMAGE, context, 0, err)};
    if (!r.memory)
        return NULL;
    while (again(&r, below.clCreateImageWithProperties(context, properties, flags, format, shape,
                                                       host, &r.status)))
        continue;
    return enter_image(&r, shape, err);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t pitch, void *host, cl_int *err)
{
    image_request r = {.memory = memory_new(MEMORY_IMAGE, context, 0, err)};
    if (!r.memory)
        return NULL;
    while (again(
        &r, below.clCreateImage2D(context, flags, format, width, height, pitch, host, &r.status)))
        continue;
    return enter_image(&r, NULL, err);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host, cl_int *err)
{
    image_request r = {.memory = memory_new(MEMORY_IMAGE, context, 0, err)};
    if (!r.memory)
        return NULL;
    while (again(&r, below.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                           slice_pitch, host, &r.status)))
        continue;
    return enter_image(&r, NULL, err);
}

void derived_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateSubBuffer = create_sub_buffer;
    hooks->clCreateImage = create_image;
    hooks->clCreateImageWithProperties = create_image_with_properties;
    hooks->clCreateImage2D = create_image_2d;
    hooks->clCreateImage3D = create_image_3d;
}
