#include "pool/backend/opencl.h"

#include "base/arith.h"
#include "base/error.h"
#include "device/loader.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct driver {
    clp_backend backend;
    clp_opencl_settings settings;
    cl_command_queue queue;
    _Atomic(void *) placeholder; /* see bind */
} driver;

static driver *driver_of(clp_backend *backend)
{
    return (driver *)backend;
}

/* ---- Queues and events ---------------------------------------------------------------------- */

static cl_int check_context(clp_backend *backend, cl_context context, const char *what)
{
    return context == driver_of(backend)->settings.context
               ? CL_SUCCESS
               : clp_fail(CL_INVALID_CONTEXT, "%s is of another context than the pool", what);
}

static cl_int describe_queue(clp_backend *backend, cl_command_queue queue, cl_device_id *device,
                             bool *in_order)
{
    cl_context context = NULL;
    cl_command_queue_properties properties = 0;
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (status == CL_SUCCESS)
        status = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof *device, device, NULL);
    if (status == CL_SUCCESS)
        status =
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    *in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    return status == CL_SUCCESS ? check_context(backend, context, "the queue")
                                : clp_driver(status, "clGetCommandQueueInfo");
}

static bool is_last_reference(cl_command_queue queue)
{
    cl_uint count = 0;
    clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count == 1;
}

static cl_int mark(cl_command_queue queue, cl_event *marker)
{
    return clEnqueueMarkerWithWaitList(queue, 0, NULL, marker);
}

static cl_int barrier(cl_command_queue queue)
{
    return clp_driver(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL),
                      "clEnqueueBarrierWithWaitList");
}

static cl_int retain_event(clp_backend *backend, cl_event event, cl_command_queue *queue)
{
    cl_context context = NULL;
    cl_int status = clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    if (status == CL_SUCCESS)
        status = clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof *queue, queue, NULL);
    status = status == CL_SUCCESS ? check_context(backend, context, "an event")
                                  : clp_driver(status, "clGetEventInfo");
    return status == CL_SUCCESS ? clp_driver(clRetainEvent(event), "clRetainEvent") : status;
}

static cl_int query(cl_event event, cl_int *state)
{
    return clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *state, state, NULL);
}

static cl_int wait_for(cl_event event)
{
    return clWaitForEvents(1, &event);
}

/* Waits for a command that `call` enqueued, or failed to. Only its event tells how it went. */
static cl_int complete(cl_int status, const cl_event *event, const char *call)
{
    if (status == CL_SUCCESS) {
        cl_int outcome = CL_COMPLETE;
        if ((status = wait_for(*event)) != CL_SUCCESS)
            query(*event, &outcome);
        status = outcome < 0 ? outcome : status;
        clReleaseEvent(*event);
    }
    return clp_driver(status, call);
}

/* ---- Chunks --------------------------------------------------------------------------------- */

/* Drivers allocate a buffer at its first use. Using it now lets the allocation report a full
 * device, rather than some later kernel. A fill is the one write that no access flag forbids. */
static cl_int create_buffer(const driver *self, clp_memory *memory)
{
    const cl_uchar zero = 0;
    cl_event event = NULL;
    cl_int status = CL_SUCCESS;
    memory->buffer = clCreateBuffer(self->settings.context, self->settings.buffer_flags,
                                    (size_t)memory->size, NULL, &status);
    if (status != CL_SUCCESS)
        return clp_driver(status, "clCreateBuffer");
    return complete(
        clEnqueueFillBuffer(self->queue, memory->buffer, &zero, 1, 0, 1, 0, NULL, &event), &event,
        "clEnqueueFillBuffer");
}

static cl_int create_svm(const driver *self, clp_memory *memory)
{
    const clp_opencl_settings *const settings = &self->settings;
    memory->address = (uintptr_t)clp_svm_calls()->alloc(settings->context, settings->svm_flags,
                                                        (size_t)memory->size, settings->alignment);
    memory->on_host = settings->svm_flags & CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (!memory->address)
        return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc returned NULL");
    if (memory->address % settings->alignment)
        return clp_fail(CL_INVALID_OPERATION, "clSVMAlloc ignored an alignment of %u",
                        settings->alignment);
    return CL_SUCCESS;
}

/* It stays mapped for life. A map promises no alignment, so it has room to be aligned. */
static cl_int create_pinned(const driver *self, clp_memory *memory)
{
    const size_t size = (size_t)memory->size + self->settings.alignment;
    cl_int status = CL_SUCCESS;
    memory->buffer =
        clCreateBuffer(self->settings.context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &status);
    if (status != CL_SUCCESS)
        return clp_driver(status, "clCreateBuffer");
    memory->pinned =
        clEnqueueMapBuffer(self->queue, memory->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           size, 0, NULL, NULL, &status);
    memory->address = clp_align_up((uintptr_t)memory->pinned, self->settings.alignment);
    memory->on_host = true;
    return clp_driver(status, "clEnqueueMapBuffer");
}

static void release(clp_backend *backend, const clp_memory *memory)
{
    const driver *const self = driver_of(backend);
    if (memory->pinned) {
        clEnqueueUnmapMemObject(self->queue, memory->buffer, memory->pinned, 0, NULL, NULL);
        clFinish(self->queue);
    }
    if (memory->buffer)
        clReleaseMemObject(memory->buffer);
    else if (memory->address)
        clp_svm_calls()->free(self->settings.context, clp_pointer(memory->address));
}

static cl_int create(clp_backend *backend, clp_memory *memory)
{
    static cl_int (*const creators[])(const driver *, clp_memory *) = {
        [CLP_KIND_BUFFER] = create_buffer,
        [CLP_KIND_SLICE] = create_buffer,
        [CLP_KIND_SVM] = create_svm,
        [CLP_KIND_PINNED] = create_pinned,
    };
    const cl_int status = creators[memory->kind](driver_of(backend), memory);
    if (status != CL_SUCCESS)
        release(backend, memory);
    return status;
}

/* ---- Handles -------------------------------------------------------------------------------- */

static cl_int create_handle(clp_backend *backend, cl_mem parent, uint64_t offset, uint64_t size,
                            cl_mem *handle)
{
    const cl_buffer_region region = {.origin = (size_t)offset, .size = (size_t)size};
    const cl_mem_flags access =
        driver_of(backend)->settings.buffer_flags & ~(cl_mem_flags)CL_MEM_ALLOC_HOST_PTR;
    cl_int status = CL_SUCCESS;
    *handle = clCreateSubBuffer(parent, access, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    return clp_driver(status, "clCreateSubBuffer");
}

static cl_int set_destructor(cl_mem handle, clp_destructor *destructor, void *user)
{
    return clp_driver(clSetMemObjectDestructorCallback(handle, destructor, user),
                      "clSetMemObjectDestructorCallback");
}

/* ---- Contents ------------------------------------------------------------------------------- */

static cl_int copy(clp_backend *backend, cl_command_queue queue, cl_mem from, cl_mem to,
                   uint64_t size)
{
    cl_event event = NULL;
    const cl_int status = clEnqueueCopyBuffer(queue ? queue : driver_of(backend)->queue, from, to,
                                              0, 0, (size_t)size, 0, NULL, queue ? NULL : &event);
    return queue ? clp_driver(status, "clEnqueueCopyBuffer")
                 : complete(status, &event, "clEnqueueCopyBuffer");
}

static cl_int map(clp_backend *backend, clp_memory *range, cl_map_flags flags)
{
    cl_command_queue queue = driver_of(backend)->queue;
    void *const pointer = clp_pointer(range->address);
    cl_int status = CL_SUCCESS;
    if (flags && !range->mapped)
        status = clp_driver(clp_svm_calls()->map(queue, CL_TRUE, flags, pointer,
                                                 (size_t)range->size, 0, NULL, NULL),
                            "clEnqueueSVMMap");
    else if (!flags && range->mapped)
        status =
            clp_driver(clp_svm_calls()->unmap(queue, pointer, 0, NULL, NULL), "clEnqueueSVMUnmap");
    if (status != CL_SUCCESS)
        return status;
    /* If the wait fails, another try must only wait again: Intel refuses a second unmap. */
    range->mapped = flags != 0;
    return flags ? CL_SUCCESS : clp_driver(clFinish(queue), "clFinish");
}

static cl_int transfer(clp_backend *backend, const clp_memory *memory, uint64_t at, void *bytes,
                       size_t size, bool write)
{
    cl_command_queue queue = driver_of(backend)->queue;
    void *const to = write ? clp_pointer(at) : bytes;
    const void *const from = write ? bytes : clp_pointer(at);
    if (memory->on_host || memory->mapped) {
        memcpy(to, from, size);
        return CL_SUCCESS;
    }
    if (!memory->buffer)
        return clp_driver(clp_svm_calls()->copy(queue, CL_TRUE, to, from, size, 0, NULL, NULL),
                          "clEnqueueSVMMemcpy");
    if (!write)
        return clp_driver(clEnqueueReadBuffer(queue, memory->buffer, CL_TRUE, (size_t)at, size,
                                              bytes, 0, NULL, NULL),
                          "clEnqueueReadBuffer");
    /* A blocking write may return before the bytes have arrived. */
    cl_event event = NULL;
    return complete(clEnqueueWriteBuffer(queue, memory->buffer, CL_TRUE, (size_t)at, size, bytes, 0,
                                         NULL, &event),
                    &event, "clEnqueueWriteBuffer");
}

static cl_int set_pointers(cl_kernel kernel, void *const *pointers, size_t count)
{
    return clp_svm_calls()->set_info(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof *pointers,
                                     count ? pointers : NULL);
}

/* AMD and PoCL refuse an empty list. There the old one is replaced by a few bytes of SVM that last
 * as long as the pool. */
static cl_int bind(clp_backend *backend, cl_kernel kernel, void *const *pointers, size_t count)
{
    driver *const self = driver_of(backend);
    cl_context context = NULL;
    cl_int status = clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    status = status == CL_SUCCESS ? check_context(backend, context, "the kernel")
                                  : clp_driver(status, "clGetKernelInfo");
    if (status != CL_SUCCESS)
        return status;
    status = set_pointers(kernel, pointers, count);
    if (status != CL_SUCCESS && count == 0) {
        void *placeholder = self->placeholder;
        void *const made =
            placeholder ? NULL : clp_svm_calls()->alloc(context, CL_MEM_READ_WRITE, 4, 0);
        if (made && !atomic_compare_exchange_strong(&self->placeholder, &placeholder, made))
            clp_svm_calls()->free(context, made);
        if ((placeholder = self->placeholder))
            status = set_pointers(kernel, &placeholder, 1);
    }
    return clp_driver(status, "clSetKernelExecInfo");
}

/* ---- The backend ---------------------------------------------------------------------------- */

static void destroy(clp_backend *backend)
{
    driver *const self = driver_of(backend);
    if (self->placeholder)
        clp_svm_calls()->free(self->settings.context, self->placeholder);
    if (self->queue)
        clReleaseCommandQueue(self->queue);
    clReleaseContext(self->settings.context);
    free(self);
}

cl_int clp_backend_create_opencl(const clp_opencl_settings *settings, clp_backend **backend)
{
    driver *const self = calloc(1, sizeof *self);
    if (!self)
        return clp_fail_host_memory("a pool");
    cl_int status = clp_driver(clRetainContext(settings->context), "clRetainContext");
    if (status != CL_SUCCESS) {
        free(self);
        return status;
    }
    self->backend = (clp_backend){
        .create = create,
        .create_handle = create_handle,
        .set_destructor = set_destructor,
        .copy = copy,
        .barrier = barrier,
        .map = map,
        .transfer = transfer,
        .bind = bind,
        .describe_queue = describe_queue,
        .retain_event = retain_event,
        .release = release,
        .release_handle = clReleaseMemObject,
        .retain_queue = clRetainCommandQueue,
        .release_queue = clReleaseCommandQueue,
        .is_last_reference = is_last_reference,
        .mark = mark,
        .flush = clFlush,
        .finish = clFinish,
        .query = query,
        .wait = wait_for,
        .release_event = clReleaseEvent,
        .destroy = destroy,
    };
    self->settings = *settings;
    self->queue = clCreateCommandQueue(settings->context, settings->device, 0, &status);
    *backend = &self->backend;
    return clp_driver(status, "clCreateCommandQueue");
}
