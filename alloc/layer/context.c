/* Contexts: what each one's driver is like, and when the program is done with it. */
#include "device/quirks.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void(CL_CALLBACK *notify_function)(const char *, const void *, size_t, void *);

static table contexts;

context_record *context_find(cl_context handle)
{
    return table_find(&contexts, handle);
}

bool context_any_alive(void)
{
    return contexts.count != 0;
}

void context_review(context_record *context)
{
    /* Not each time: some programs keep just a queue, and borrow its context for each buffer. */
    if (context->references || (context->queues && context->abandoned))
        return;
    context->abandoned = true;
    pools_give_back(context);
    if (context->queues)
        return;
    table_remove(&contexts, &context->entry);
    queue_poll(context);
    zero_forget(context, true);
    if (context->zeroing)
        driver_put_off(RELEASE_QUEUE, context->zeroing, NULL);
    context->ended = true;
    if (!context->blocks)
        free(context);
}

void context_settle(cl_context handle)
{
    layer_lock();
    context_record *const context = context_find(handle);
    if (context) {
        queue_poll(NULL);
        zero_forget(context, false);
        pools_give_back(context);
    }
    layer_unlock();
}

#define ASK(device, name, value) \
    (below.clGetDeviceInfo(device, name, sizeof(value), &(value), NULL) == CL_SUCCESS)

/* False if the device is older than OpenCL 1.2, which brought the markers that we need. */
static bool survey(cl_device_id device, context_record *context)
{
    char version[1024], driver[1024], name[1024];
    cl_platform_id platform = NULL;
    cl_device_type type = 0;
    cl_ulong memory = 0;
    cl_uint bits = 0;
    if (!ASK(device, CL_DEVICE_VERSION, version) || !ASK(device, CL_DEVICE_PLATFORM, platform) ||
        !ASK(device, CL_DEVICE_TYPE, type) || !ASK(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory) ||
        !ASK(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, bits) ||
        !ASK(device, CL_DRIVER_VERSION, driver) ||
        below.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) != CL_SUCCESS)
        return false;
    context->memory = clp_min(context->memory, memory);
    if (bits / CHAR_BIT > context->alignment) {
        context->alignment = bits / CHAR_BIT;
        context->strictest = device;
    }
    context->on_cpu &= (type & CL_DEVICE_TYPE_CPU) != 0;
    context->weak_finish |= (clp_quirks_of(name, driver) & CLP_QUIRK_FINISH_NEEDS_UNFLUSHED) != 0;
    return strcmp(version, "OpenCL 1.2") >= 0;
}

static bool survey_all(cl_context handle, context_record *context)
{
    size_t bytes = 0;
    below.clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &bytes);
    cl_device_id *const devices = bytes ? malloc(bytes) : NULL;
    const bool listed = devices && below.clGetContextInfo(handle, CL_CONTEXT_DEVICES, bytes,
                                                          devices, NULL) == CL_SUCCESS;
    bool usable = listed;
    for (size_t i = 0; listed && i < bytes / sizeof *devices; i++)
        usable &= survey(devices[i], context);
    free(devices);
    return usable;
}

/* The driver's count of the queue, or for NULL of the context. It is 0 if the query fails. */
static cl_uint references(cl_context handle, cl_command_queue queue)
{
    cl_uint count = 0;
    if (queue)
        below.clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
    else
        below.clGetContextInfo(handle, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* Sees what a queue and a marker add to the reference counts, which differs between drivers. */
static void probe(cl_context handle, context_record *context)
{
    const cl_uint bare = references(handle, NULL);
    cl_command_queue queue = below.clCreateCommandQueue(handle, context->strictest, 0, NULL);
    if (!queue)
        return;
    const cl_uint before[] = {references(handle, NULL), references(handle, queue)};
    cl_event marker = NULL;
    const bool marked = below.clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) == CL_SUCCESS;
    const cl_uint after[] = {references(handle, NULL), references(handle, queue)};
    if (marked)
        below.clReleaseEvent(marker);
    below.clFinish(queue);
    context->can_pool = marked && bare && before[0] && before[1] && after[0] && after[1];
    context->event_in_context = after[0] - before[0];
    context->event_in_queue = after[1] - before[1];
    if (context->can_pool &&
        (totals->zero == ZERO_ON_CPU ? context->on_cpu : totals->zero == ZERO_ALWAYS)) {
        context->zeroing = queue;
        context->hidden = before[0] - bare;
    } else {
        below.clReleaseCommandQueue(queue);
    }
    /* A driver's threads may let go of these objects a little later, which the count would show. */
    for (int i = 0; bare && i < 2000 && references(handle, NULL) > bare + context->hidden; i++)
        usleep(20);
}

/* Without a record, the context's memory comes from the driver. */
static cl_context enter(cl_context handle)
{
    context_record *const context = handle ? malloc(sizeof *context) : NULL;
    if (context) {
        *context = (context_record){.references = 1, .memory = UINT64_MAX, .on_cpu = true};
        if (survey_all(handle, context))
            probe(handle, context);
        layer_lock();
        table_add(&contexts, &context->entry, handle);
        layer_unlock();
    }
    return handle;
}

HOOK(cl_context, clCreateContext, const cl_context_properties *properties, cl_uint count,
     const cl_device_id *devices, notify_function notify, void *user, cl_int *err)
{
    return enter(below.clCreateContext(properties, count, devices, notify, user, err));
}

HOOK(cl_context, clCreateContextFromType, const cl_context_properties *properties,
     cl_device_type type, notify_function notify, void *user, cl_int *err)
{
    return enter(below.clCreateContextFromType(properties, type, notify, user, err));
}

HOOK(cl_int, clRetainContext, cl_context handle)
{
    const cl_int status = below.clRetainContext(handle);
    layer_lock();
    context_record *const context = context_find(handle);
    if (context && status == CL_SUCCESS)
        context->references++;
    layer_unlock();
    return status;
}

HOOK(cl_int, clReleaseContext, cl_context handle)
{
    layer_lock();
    context_record *const context = context_find(handle);
    if (context && context->references && --context->references == 0)
        context_review(context);
    layer_unlock();
    return below.clReleaseContext(handle);
}

HOOK(cl_int, clGetContextInfo, cl_context handle, cl_context_info name, size_t size, void *value,
     size_t *used)
{
    if (name != CL_CONTEXT_REFERENCE_COUNT || !value)
        return below.clGetContextInfo(handle, name, size, value, used);
    context_settle(handle);
    layer_lock();
    const context_record *const context = context_find(handle);
    const cl_int status = below.clGetContextInfo(handle, name, size, value, used);
    if (context && status == CL_SUCCESS)
        *(cl_uint *)value -= context->hidden;
    layer_unlock();
    return status;
}
