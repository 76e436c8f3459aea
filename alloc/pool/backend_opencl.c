/* Chunks from an OpenCL driver. Commands go to a queue of our own, never behind the user's. */
#include "base/arith.h"
#include "base/error.h"
#include "pool/backend.h"

#include <stdlib.h>

typedef struct driver {
    clp_backend backend;
    clp_opencl_settings settings;
    cl_command_queue queue;
} driver;

static driver *driver_of(clp_backend *backend)
{
    return (driver *)backend;
}

/* Waits for a command that `call` enqueued, or failed to. Only its event tells how it went. */
static cl_int complete(cl_int status, cl_event *event, const char *call)
{
    if (status == CL_SUCCESS) {
        status = clWaitForEvents(1, event);
        cl_int outcome = CL_COMPLETE;
        if (status != CL_SUCCESS)
            clGetEventInfo(*event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof outcome, &outcome,
                           NULL);
        status = outcome < 0 ? outcome : status;
        clReleaseEvent(*event);
    }
    return clp_driver(status, call);
}

/* Drivers allocate a buffer at its first use. Using it now lets the allocation report a full
 * device, rather than some later kernel. A fill is the one write that no access flag forbids. */
static cl_int make_resident(const driver *self, cl_mem buffer)
{
    const cl_uchar zero = 0;
    cl_event event = NULL;
    return complete(clEnqueueFillBuffer(self->queue, buffer, &zero, 1, 0, 1, 0, NULL, &event),
                    &event, "clEnqueueFillBuffer");
}

static cl_int create_buffer(const driver *self, clp_memory *memory)
{
    cl_int status = CL_SUCCESS;
    memory->buffer = clCreateBuffer(self->settings.context, self->settings.buffer_flags,
                                    (size_t)memory->size, NULL, &status);
    if (status != CL_SUCCESS)
        return clp_driver(status, "clCreateBuffer");
    if (self->queue)
        status = make_resident(self, memory->buffer);
    if (status != CL_SUCCESS)
        clReleaseMemObject(memory->buffer);
    return status;
}

static cl_int create_svm(const driver *self, clp_memory *memory)
{
    const clp_opencl_settings *const settings = &self->settings;
    void *const pointer = clSVMAlloc(settings->context, settings->svm_flags, (size_t)memory->size,
                                     settings->svm_alignment);
    if (!pointer)
        return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "clSVMAlloc returned NULL");
    memory->address = (uintptr_t)pointer;
    if (memory->address % settings->svm_alignment == 0)
        return CL_SUCCESS;
    clSVMFree(settings->context, pointer);
    return clp_fail(CL_INVALID_OPERATION, "clSVMAlloc ignored an alignment of %u",
                    settings->svm_alignment);
}

static cl_int create(clp_backend *backend, clp_kind kind, clp_memory *memory)
{
    return (kind == CLP_KIND_SVM ? create_svm : create_buffer)(driver_of(backend), memory);
}

static void release(clp_backend *backend, const clp_memory *memory)
{
    if (!memory->buffer)
        clSVMFree(driver_of(backend)->settings.context, clp_pointer(memory->address));
    else if (!memory->surrendered)
        clReleaseMemObject(memory->buffer);
}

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

static void release_handle(cl_mem handle)
{
    clReleaseMemObject(handle);
}

static cl_int map(clp_backend *backend, clp_memory *memory, cl_map_flags flags)
{
    cl_command_queue queue = driver_of(backend)->queue;
    void *const pointer = clp_pointer(memory->address);
    cl_int status = CL_SUCCESS;
    if (flags && !memory->mapped)
        status = clp_driver(
            clEnqueueSVMMap(queue, CL_TRUE, flags, pointer, (size_t)memory->size, 0, NULL, NULL),
            "clEnqueueSVMMap");
    else if (!flags && memory->mapped)
        status = clp_driver(clEnqueueSVMUnmap(queue, pointer, 0, NULL, NULL), "clEnqueueSVMUnmap");
    if (status != CL_SUCCESS)
        return status;
    /* If the wait fails, another try must only wait again: Intel's runtime refuses a second unmap.
     */
    memory->mapped = flags != 0;
    return flags ? CL_SUCCESS : clp_driver(clFinish(queue), "clFinish");
}

static cl_int transfer(clp_backend *backend, const clp_memory *memory, uint64_t at, void *bytes,
                       size_t size, bool write)
{
    cl_command_queue queue = driver_of(backend)->queue;
    if (!memory->buffer) {
        void *const to = write ? clp_pointer(at) : bytes, *const from =
                                                              write ? bytes : clp_pointer(at);
        return clp_driver(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, NULL, NULL),
                          "clEnqueueSVMMemcpy");
    }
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

static void destroy(clp_backend *backend)
{
    driver *const self = driver_of(backend);
    if (self->queue)
        clReleaseCommandQueue(self->queue);
    clReleaseContext(self->settings.context);
    free(self);
}

cl_int clp_backend_create_opencl(const clp_opencl_settings *settings, clp_backend **backend)
{
    driver *const self = malloc(sizeof *self);
    if (!self)
        return clp_fail_host_memory("a pool");
    cl_int status = clp_driver(clRetainContext(settings->context), "clRetainContext");
    if (status != CL_SUCCESS) {
        free(self);
        return status;
    }
    *self = (driver){
        .backend = {create, release, create_handle, release_handle, NULL, NULL, destroy},
        .settings = *settings,
    };
    if (settings->device) {
        self->queue = clCreateCommandQueue(settings->context, settings->device, 0, &status);
        self->backend.map = map;
        self->backend.transfer = transfer;
    }
    *backend = &self->backend;
    return clp_driver(status, "clCreateCommandQueue");
}
