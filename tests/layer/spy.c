#include "spy.h"

#include "entry.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

spy_state spy;

static const cl_icd_dispatch *next;

static struct {
    void *pointer;
    size_t size;
} regions[4096];
static pthread_mutex_t regions_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_room(size_t size)
{
    /* NVIDIA reports a destruction a little late. */
    for (int tries = 0; spy.capacity && spy.bytes + size > spy.capacity && tries < 50; tries++)
        usleep(1000);
    return !spy.capacity || spy.bytes + size <= spy.capacity;
}

static void CL_CALLBACK on_destruction(cl_mem buffer, void *size)
{
    (void)buffer;
    spy.bytes -= (uintptr_t)size;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *err)
{
    if (!has_room(size)) {
        if (err)
            *err = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem buffer = next->clCreateBuffer(context, flags, size, host, err);
    if (buffer) {
        spy.allocations++;
        spy.bytes += size;
        next->clSetMemObjectDestructorCallback(buffer, on_destruction, (void *)size);
    }
    return buffer;
}

/* Puts a region in the place of the one at `old`. */
static void swap_region(const void *old, void *pointer, size_t size)
{
    pthread_mutex_lock(&regions_lock);
    for (size_t i = 0; i < sizeof regions / sizeof *regions; i++) {
        if (regions[i].pointer == old) {
            spy.bytes += size - regions[i].size;
            regions[i].pointer = pointer;
            regions[i].size = size;
            break;
        }
    }
    pthread_mutex_unlock(&regions_lock);
}

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align)
{
    void *const pointer = has_room(size) ? next->clSVMAlloc(context, flags, size, align) : NULL;
    if (pointer) {
        spy.allocations++;
        swap_region(NULL, pointer, size);
    }
    return pointer;
}

static void free_svm(cl_context context, void *pointer)
{
    if (spy.before_svm_free)
        spy.before_svm_free();
    swap_region(pointer, NULL, 0);
    next->clSVMFree(context, pointer);
}

static cl_int retain_context(cl_context context)
{
    spy.context_references++;
    return next->clRetainContext(context);
}

static cl_int release_context(cl_context context)
{
    spy.context_references--;
    return next->clReleaseContext(context);
}

static cl_int retain_queue(cl_command_queue queue)
{
    spy.queue_references++;
    return next->clRetainCommandQueue(queue);
}

static cl_int release_queue(cl_command_queue queue)
{
    spy.queue_references--;
    return next->clReleaseCommandQueue(queue);
}

static cl_int query_queue(cl_command_queue queue, cl_command_queue_info name, size_t size,
                          void *value, size_t *used)
{
    spy.dead_queue_uses += queue == spy.dead_queue;
    return next->clGetCommandQueueInfo(queue, name, size, value, used);
}

static cl_int flush(cl_command_queue queue)
{
    spy.flushes++;
    spy.dead_queue_uses += queue == spy.dead_queue;
    return next->clFlush(queue);
}

static cl_int wait_for(cl_uint count, const cl_event *events)
{
    spy.waits++;
    return next->clWaitForEvents(count, events);
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event)
{
    if (!has_room(spy.fill_needs))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return next->clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count,
                                     waits, event);
}

static cl_int mark(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    if (getenv("SPY_OPENCL_1_1"))
        abort();
    spy.dead_queue_uses += queue == spy.dead_queue;
    spy.markers += event != NULL;
    if (spy.refuses_markers)
        return CL_OUT_OF_RESOURCES;
    const cl_int status = next->clEnqueueMarkerWithWaitList(queue, count, waits, event);
    cl_event *const wanted = spy.wants_marker;
    if (status == CL_SUCCESS && event && wanted) {
        spy.wants_marker = NULL;
        next->clRetainEvent(*wanted = *event);
    }
    return status;
}

static cl_int query_device(cl_device_id device, cl_device_info name, size_t size, void *value,
                           size_t *used)
{
    const cl_int status = next->clGetDeviceInfo(device, name, size, value, used);
    const char *const type = getenv("SPY_DEVICE_TYPE");
    if (status == CL_SUCCESS && value && name == CL_DEVICE_TYPE && type)
        *(cl_device_type *)value = strcmp(type, "cpu") ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    if (status == CL_SUCCESS && value && name == CL_DEVICE_VERSION && getenv("SPY_OPENCL_1_1"))
        memcpy(value, "OpenCL 1.1", strlen("OpenCL 1.1"));
    return status;
}

static cl_int query_event(cl_event event, cl_event_info name, size_t size, void *value,
                          size_t *used)
{
    spy.dead_queue_uses += name == CL_EVENT_COMMAND_QUEUE;
    const cl_int status = next->clGetEventInfo(event, name, size, value, used);
    if (status == CL_SUCCESS && value && name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
        spy.hides_completion && *(cl_int *)value == CL_COMPLETE)
        *(cl_int *)value = CL_SUBMITTED;
    return status;
}

/* Every name with SPY in it is an extension function, which must not be called. */
static void *find_extension(cl_platform_id platform, const char *name)
{
    return strstr(name, "SPY") ? &spy
                               : next->clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_int start(const cl_icd_dispatch *target, cl_uint *count, const cl_icd_dispatch **ours)
{
    static const cl_icd_dispatch hooks = {
        .clGetDeviceInfo = query_device,
        .clGetEventInfo = query_event,
        .clRetainContext = retain_context,
        .clReleaseContext = release_context,
        .clRetainCommandQueue = retain_queue,
        .clReleaseCommandQueue = release_queue,
        .clGetCommandQueueInfo = query_queue,
        .clFlush = flush,
        .clWaitForEvents = wait_for,
        .clCreateBuffer = create_buffer,
        .clSVMAlloc = allocate_svm,
        .clSVMFree = free_svm,
        .clEnqueueFillBuffer = fill,
        .clEnqueueMarkerWithWaitList = mark,
        .clGetExtensionFunctionAddressForPlatform = find_extension,
    };
    next = target;
    *count = sizeof hooks / sizeof(void *);
    *ours = &hooks;
    return CL_SUCCESS;
}
