/* Finding out how a driver behaves, in a context that the program has yet to see. */
#include "base/arith.h"
#include "device/quirks.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TEXT_BYTES = 1024, SETTLE_TRIES = 2000, SETTLE_NANOSECONDS = 20000 };

#define ASK(device, name, value) \
    (below.clGetDeviceInfo(device, name, sizeof(value), &(value), NULL) == CL_SUCCESS)

/* False if the device is older than OpenCL 1.2, which brought the markers that we need. */
static bool survey(cl_device_id device, context_record *context, bool *has_svm)
{
    char version[TEXT_BYTES], driver[TEXT_BYTES], name[TEXT_BYTES];
    cl_platform_id platform = NULL;
    cl_device_type type = 0;
    cl_ulong memory = 0;
    cl_uint bits = 0;
    cl_device_svm_capabilities svm = 0;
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
    *has_svm &=
        strcmp(version, "OpenCL 2") > 0 && ASK(device, CL_DEVICE_SVM_CAPABILITIES, svm) && svm;
    return strcmp(version, "OpenCL 1.2") >= 0;
}

static bool survey_all(cl_context handle, context_record *context, bool *has_svm)
{
    size_t bytes = 0;
    below.clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &bytes);
    cl_device_id *const devices = bytes ? malloc(bytes) : NULL;
    const bool listed = devices && below.clGetContextInfo(handle, CL_CONTEXT_DEVICES, bytes,
                                                          devices, NULL) == CL_SUCCESS;
    bool usable = listed;
    context->memory = UINT64_MAX;
    context->on_cpu = true;
    for (size_t i = 0; listed && i < bytes / sizeof *devices; i++)
        usable &= survey(devices[i], context, has_svm);
    free(devices);
    return usable;
}

/* Makes one object of each kind, and sees what it adds to the counts. A count of 0 is a failure. */
static bool weigh(cl_context handle, cl_command_queue queue, bool has_svm, weights *found)
{
    const cl_uint bare = driver_context_references(handle);
    cl_mem buffer = below.clCreateBuffer(handle, 0, 1, NULL, NULL);
    const cl_uint with_buffer = driver_context_references(handle);
    /* SVM can be slow to make, and weighs nothing where a buffer weighs nothing. */
    void *const svm =
        has_svm && with_buffer > bare ? below.clSVMAlloc(handle, CL_MEM_READ_WRITE, 1, 0) : NULL;
    const cl_uint with_svm = driver_context_references(handle);
    const cl_uint bare_queue = driver_queue_references(queue);
    cl_event marker = NULL;
    const bool marked = below.clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) == CL_SUCCESS;
    const cl_uint with_marker = driver_context_references(handle);
    const cl_uint marked_queue = driver_queue_references(queue);
    *found = (weights){
        .block = {[MEMORY_BUFFER] = with_buffer - bare, [MEMORY_SVM] = with_svm - with_buffer},
        .event = with_marker - with_svm,
        .event_in_queue = marked_queue - bare_queue,
    };
    if (marked)
        below.clReleaseEvent(marker);
    below.clFinish(queue);
    if (svm)
        below.clSVMFree(handle, svm);
    if (buffer)
        below.clReleaseMemObject(buffer);
    return buffer && marked && bare && with_buffer && with_svm && with_marker && bare_queue &&
           marked_queue;
}

void probe_context(cl_context handle, context_record *context)
{
    bool has_svm = true;
    const cl_uint at_first = driver_context_references(handle);
    cl_command_queue queue = at_first && survey_all(handle, context, &has_svm)
                                 ? below.clCreateCommandQueue(handle, context->strictest, 0, NULL)
                                 : NULL;
    if (!queue)
        return;
    const cl_uint with_queue = driver_context_references(handle);
    context->can_pool = with_queue && weigh(handle, queue, has_svm, &context->weights);
    const zeroing wanted = report_settings()->zero;
    if (context->can_pool && (wanted == ZERO_ON_CPU ? context->on_cpu : wanted == ZERO_ALWAYS)) {
        context->zeroing = queue;
        context->hidden = with_queue - at_first;
    } else {
        below.clReleaseCommandQueue(queue);
    }

    /* A driver's threads may let go of these objects a little later, which the count would show. */
    const cl_uint settled = at_first + context->hidden;
    for (int i = 0; i < SETTLE_TRIES && driver_context_references(handle) > settled; i++)
        nanosleep(&(struct timespec){.tv_nsec = SETTLE_NANOSECONDS}, NULL);
}
