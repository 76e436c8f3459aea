#include "layer/probe.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PIXEL_BYTES = 4, LARGEST_PIXEL_BYTES = 16, SETTLE_TRIES = 2000, SETTLE_NANOSECONDS = 20000 };

typedef struct probe {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    cl_mem buffer;
    cl_buffer_region region; /* the second half of the buffer */
    bool misread;            /* the driver failed to give a count */
} probe;

/* A count of something alive, which is 0 only if the query failed. */
static cl_uint checked(probe *test, cl_uint references)
{
    test->misread |= references == 0;
    return references;
}

static cl_uint in_context(probe *test)
{
    return checked(test, driver_context_references(test->context));
}

static cl_uint in_queue(probe *test)
{
    return checked(test, driver_queue_references(test->queue));
}

static cl_mem new_sub_buffer(const probe *test)
{
    return below.clCreateSubBuffer(test->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &test->region,
                                   NULL);
}

/* Makes the buffer, and weighs it and a sub-buffer. */
static bool weigh_buffers(probe *test, context_traits *traits)
{
    const cl_uint at_first = in_context(test);
    test->buffer = below.clCreateBuffer(test->context, 0, 2 * test->region.size, NULL, NULL);
    if (!test->buffer)
        return false;
    const cl_uint with_buffer = in_context(test);
    cl_mem part = new_sub_buffer(test);
    if (!part)
        return false;
    traits->in_context[HELD_BUFFER] = with_buffer - at_first;
    traits->in_context[HELD_SUB_BUFFER] = in_context(test) - with_buffer;
    below.clReleaseMemObject(part);
    return true;
}

static void weigh_svm(probe *test, context_traits *traits)
{
    const cl_uint at_first = in_context(test);
    void *const pointer = below.clSVMAlloc(test->context, CL_MEM_READ_WRITE, 1, 0);
    traits->in_context[HELD_SVM] = in_context(test) - at_first;
    if (pointer)
        below.clSVMFree(test->context, pointer);
}

static bool weigh_marker(probe *test, context_traits *traits)
{
    const cl_uint context_before = in_context(test);
    const cl_uint queue_before = in_queue(test);
    cl_event marker = NULL;
    if (below.clEnqueueMarkerWithWaitList(test->queue, 0, NULL, &marker) != CL_SUCCESS)
        return false;
    traits->in_context[HELD_MARKER] = in_context(test) - context_before;
    traits->in_queue[HELD_MARKER] = in_queue(test) - queue_before;
    below.clReleaseEvent(marker);
    return true;
}

/* A view retains its block, which must pass for the driver's doing. NVIDIA's sub-buffers do not
 * count, and skip checks that the specification asks for too. */
static bool sub_buffers_retain_parents(const probe *test)
{
    cl_mem part = new_sub_buffer(test);
    if (!part)
        return false;
    const cl_uint references = driver_memory_references(test->buffer);
    below.clReleaseMemObject(part);
    return references == 2;
}

static _Thread_local bool destroyed_here;

static void CL_CALLBACK note_destruction(cl_mem memory, void *unused)
{
    (void)memory, (void)unused;
    destroyed_here = true;
}

/* PoCL 3.1 destroys a sub-buffer at its release, though a command on it has yet to run. */
static bool commands_keep_sub_buffers(const probe *test)
{
    cl_mem part = new_sub_buffer(test);
    if (!part)
        return false;
    cl_event gate = below.clCreateUserEvent(test->context, NULL);
    const bool enqueued =
        gate &&
        below.clSetMemObjectDestructorCallback(part, note_destruction, NULL) == CL_SUCCESS &&
        below.clEnqueueFillBuffer(test->queue, part, "", 1, 0, 1, 1, &gate, NULL) == CL_SUCCESS;
    destroyed_here = false;
    below.clReleaseMemObject(part);
    const bool kept = enqueued && !destroyed_here;
    if (gate) {
        below.clSetUserEventStatus(gate, CL_COMPLETE);
        below.clReleaseEvent(gate);
    }
    return kept;
}

static bool betrays_parent(const probe *test, cl_mem image)
{
    cl_mem parent = test->buffer; /* the worst, should a query fail */
    size_t offset = 1;
    below.clGetMemObjectInfo(image, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    below.clGetMemObjectInfo(image, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    return parent == test->buffer || offset != 0;
}

/* Whether an image can be made from any sub-buffer, and shows its bytes and nothing of where they
 * lie. PoCL refuses the image, Rusticl shows other bytes, and Oclgrind shows the place. */
static bool images_take_sub_buffers(const probe *test)
{
    static const uint8_t pixel[PIXEL_BYTES] = {0xC1, 0x90, 0x01, 0x5E};
    cl_bool has_images = CL_TRUE;
    below.clGetDeviceInfo(test->device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images,
                          NULL);
    if (!has_images)
        return true;
    cl_uint pixels = 0; /* stays 0 where there are no 2D images from buffers */
    below.clGetDeviceInfo(test->device, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, sizeof pixels,
                          &pixels, NULL);
    if (pixels > test->region.origin / LARGEST_PIXEL_BYTES)
        return false;
    cl_mem part = new_sub_buffer(test);
    if (!part)
        return false;
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 1, .buffer = part};
    cl_mem image = below.clCreateImage(test->context, 0, &format, &shape, NULL, NULL);
    uint8_t seen[PIXEL_BYTES] = {0};
    if (image && !betrays_parent(test, image) &&
        below.clEnqueueWriteBuffer(test->queue, part, CL_TRUE, 0, PIXEL_BYTES, pixel, 0, NULL,
                                   NULL) == CL_SUCCESS)
        below.clEnqueueReadImage(test->queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){1, 1, 1},
                                 0, 0, seen, 0, NULL, NULL);
    if (image)
        below.clReleaseMemObject(image);
    below.clReleaseMemObject(part);
    return memcmp(seen, pixel, PIXEL_BYTES) == 0;
}

static void experiment(probe *test, bool may_carve, bool has_svm, context_traits *traits)
{
    if (!weigh_buffers(test, traits))
        return;
    if (has_svm && traits->in_context[HELD_BUFFER]) /* else it is slow, and weighs nothing too */
        weigh_svm(test, traits);
    traits->can_pool = weigh_marker(test, traits) && !test->misread;

    traits->can_carve = may_carve && sub_buffers_retain_parents(test) &&
                        images_take_sub_buffers(test) && commands_keep_sub_buffers(test);
    below.clFinish(test->queue);
}

/* Reads the devices. False if one is older than OpenCL 1.2, which brought the markers we need. */
static bool survey(const clp_device_info *devices, size_t count, context_traits *traits,
                   bool *has_svm)
{
    bool modern = true;
    traits->memory = UINT64_MAX;
    for (const clp_device_info *device = devices; device < devices + count; device++) {
        traits->memory = clp_min(traits->memory, device->global_memory);
        if (device->base_alignment > traits->alignment) {
            traits->alignment = device->base_alignment;
            memcpy(traits->strictest, device->name, sizeof traits->strictest);
        }
        traits->weak_finish |= (device->quirks & CLP_QUIRK_FINISH_NEEDS_UNFLUSHED) != 0;
        *has_svm &= device->svm != 0;
        modern &= strcmp(device->version, "OpenCL 1.2") >= 0;
    }
    return modern;
}

void probe_context(cl_context context, context_traits *traits)
{
    clp_device_info *devices = NULL;
    size_t count = 0;
    if (clp_device_list_context(context, &devices, &count) != CL_SUCCESS)
        return;
    bool has_svm = true;
    const bool modern = survey(devices, count, traits, &has_svm);
    const size_t half = (size_t)clp_max(traits->alignment, PIXEL_BYTES);
    probe test = {.context = context, .device = devices[0].id, .region = {half, half}};
    /* Drivers move a whole chunk between devices, so neighbours would disturb each other. */
    const bool may_carve = count == 1 && !(devices[0].quirks & CLP_QUIRK_EARLY_DESTRUCTORS);
    free(devices);

    const cl_uint at_first = driver_context_references(context);
    test.queue = modern ? below.clCreateCommandQueue(context, test.device, 0, NULL) : NULL;
    if (!test.queue)
        return;
    experiment(&test, may_carve, has_svm, traits);
    if (test.buffer)
        below.clReleaseMemObject(test.buffer);
    below.clReleaseCommandQueue(test.queue);

    /* A driver's threads may let go of these objects a little later, which the count would show. */
    for (int i = 0; i < SETTLE_TRIES && driver_context_references(context) > at_first; i++)
        nanosleep(&(struct timespec){.tv_nsec = SETTLE_NANOSECONDS}, NULL);
}
