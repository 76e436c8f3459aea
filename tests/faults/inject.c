#include "inject.h"

#include "base/error.h"
#include "base/os.h"

#include <stdlib.h>

typedef enum victim { HOST, DRIVER, NOBODY } victim;

static struct {
    victim fails;
    size_t nth, seen, injected, injected_before, driver_calls;
    bool persistent, armed;
    long allocations, objects;
} run = {.fails = NOBODY};

static bool should_fail(victim kind)
{
    run.driver_calls += run.armed && kind == DRIVER;
    if (!run.armed || kind != run.fails)
        return false;
    const bool fail = ++run.seen == run.nth || (run.persistent && run.seen > run.nth);
    run.injected += fail;
    return fail;
}

void arm(void)
{
    clp_set_error("%s", "");
    run.injected_before = run.injected;
    run.armed = true;
}

void disarm(void)
{
    run.armed = false;
}

void heal(void)
{
    run.fails = NOBODY;
}

size_t driver_calls(void)
{
    return run.driver_calls;
}

bool judge(cl_int status, const char *call)
{
    disarm();
    if (status != CL_SUCCESS &&
        (status > 0 || run.injected == run.injected_before || !*clp_last_error()))
        cr_assert_fail("with fault %zu, %s gave %d \"%s\"", run.nth, call, status,
                       clp_last_error());
    return status == CL_SUCCESS;
}

size_t sweep(void (*workload)(void))
{
    size_t runs = 0;
    heal();
    workload(); /* for what is allocated once for the whole process */
    for (int mode = 0; mode < 4; mode++) {
        run.injected = 1;
        for (run.nth = 1; run.injected; run.nth++, runs++) {
            run.fails = mode / 2;
            run.persistent = mode % 2;
            run.seen = run.injected = 0;
            run.allocations = run.objects = 0;
            workload();
            if (run.allocations || run.objects)
                cr_assert_fail("mode %d, fault %zu: %ld allocations and %ld objects were leaked",
                               mode, run.nth, run.allocations, run.objects);
        }
    }
    return runs;
}

/* ---- The host ------------------------------------------------------------------------------- */

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and parameter lists */
#define WRAP_ALLOCATE(type, name, is_new, parameters, arguments)          \
    type __real_##name parameters;                                        \
    type __wrap_##name parameters                                         \
    {                                                                     \
        type memory = should_fail(HOST) ? NULL : __real_##name arguments; \
        run.allocations += memory && (is_new);                            \
        return memory;                                                    \
    }

WRAP_ALLOCATE(void *, malloc, true, (size_t a), (a))
WRAP_ALLOCATE(void *, calloc, true, (size_t a, size_t b), (a, b))
WRAP_ALLOCATE(void *, aligned_alloc, true, (size_t a, size_t b), (a, b))
WRAP_ALLOCATE(void *, realloc, !a, (void *a, size_t b), (a, b))
WRAP_ALLOCATE(char *, strdup, true, (const char *a), (a))

void __real_free(void *memory);
void __wrap_free(void *memory)
{
    run.allocations -= memory != NULL;
    __real_free(memory);
}

/* ---- The driver. Releases are counted but never fail: nobody could do anything about that. --- */

#define WRAP(makes_object, name, parameters, arguments)                                            \
    cl_int __real_##name parameters;                                                               \
    cl_int __wrap_##name parameters                                                                \
    {                                                                                              \
        const cl_int status = should_fail(DRIVER) ? CL_OUT_OF_RESOURCES : __real_##name arguments; \
        run.objects += status == CL_SUCCESS && (makes_object);                                     \
        return status;                                                                             \
    }

#define WRAP_CREATE(type, err, name, parameters, arguments)                 \
    type __real_##name parameters;                                          \
    type __wrap_##name parameters                                           \
    {                                                                       \
        clp_report(err, CL_OUT_OF_RESOURCES);                               \
        type object = should_fail(DRIVER) ? NULL : __real_##name arguments; \
        run.objects += object != NULL;                                      \
        return object;                                                      \
    }

#define WRAP_RELEASE(name, type)       \
    cl_int __real_##name(type object); \
    cl_int __wrap_##name(type object)  \
    {                                  \
        run.driver_calls += run.armed; \
        run.objects--;                 \
        return __real_##name(object);  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);
typedef void(CL_CALLBACK *destructor_callback)(cl_mem, void *);

/* clang-format off */
WRAP(0, clBuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d,
    build_callback e, void *f), (a, b, c, d, e, f))
WRAP(0, clEnqueueSVMMap, (cl_command_queue a, cl_bool b, cl_map_flags c, void *d, size_t e, cl_uint
    f, const cl_event *g, cl_event *h), (a, b, c, d, e, f, g, h))
WRAP(0, clFinish, (cl_command_queue a), (a))
WRAP(0, clFlush, (cl_command_queue a), (a))
WRAP(0, clGetCommandQueueInfo, (cl_command_queue a, cl_command_queue_info b, size_t c, void *d,
    size_t *e), (a, b, c, d, e))
WRAP(0, clGetContextInfo, (cl_context a, cl_context_info b, size_t c, void *d, size_t *e), (a, b, c,
    d, e))
WRAP(0, clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint
    *e), (a, b, c, d, e))
WRAP(0, clGetDeviceInfo, (cl_device_id a, cl_device_info b, size_t c, void *d, size_t *e), (a, b, c,
    d, e))
WRAP(0, clGetEventInfo, (cl_event a, cl_event_info b, size_t c, void *d, size_t *e), (a, b, c, d,
    e))
WRAP(0, clGetKernelInfo, (cl_kernel a, cl_kernel_info b, size_t c, void *d, size_t *e), (a, b, c, d,
    e))
WRAP(0, clGetKernelWorkGroupInfo, (cl_kernel a, cl_device_id b, cl_kernel_work_group_info c, size_t
    d, void *e, size_t *f), (a, b, c, d, e, f))
WRAP(0, clGetMemObjectInfo, (cl_mem a, cl_mem_info b, size_t c, void *d, size_t *e), (a, b, c, d,
    e))
WRAP(0, clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c))
WRAP(0, clGetPlatformInfo, (cl_platform_id a, cl_platform_info b, size_t c, void *d, size_t *e), (a,
    b, c, d, e))
WRAP(0, clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_program_build_info c, size_t d,
    void *e, size_t *f), (a, b, c, d, e, f))
WRAP(0, clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d))
WRAP(0, clSetMemObjectDestructorCallback, (cl_mem a, destructor_callback b, void *c), (a, b, c))
WRAP(0, clWaitForEvents, (cl_uint a, const cl_event *b), (a, b))
WRAP(1, clRetainCommandQueue, (cl_command_queue a), (a))
WRAP(1, clRetainContext, (cl_context a), (a))
WRAP(1, clRetainEvent, (cl_event a), (a))
WRAP(1, clRetainProgram, (cl_program a), (a))
WRAP(d != NULL, clEnqueueBarrierWithWaitList, (cl_command_queue a, cl_uint b, const cl_event *c,
    cl_event *d), (a, b, c, d))
WRAP(i != NULL, clEnqueueCopyBuffer, (cl_command_queue a, cl_mem b, cl_mem c, size_t d, size_t e,
    size_t f, cl_uint g, const cl_event *h, cl_event *i), (a, b, c, d, e, f, g, h, i))
WRAP(i != NULL, clEnqueueFillBuffer, (cl_command_queue a, cl_mem b, const void *c, size_t d, size_t
    e, size_t f, cl_uint g, const cl_event *h, cl_event *i), (a, b, c, d, e, f, g, h, i))
WRAP(d != NULL, clEnqueueMarkerWithWaitList, (cl_command_queue a, cl_uint b, const cl_event *c,
    cl_event *d), (a, b, c, d))
WRAP(i != NULL, clEnqueueNDRangeKernel, (cl_command_queue a, cl_kernel b, cl_uint c, const size_t
    *d, const size_t *e, const size_t *f, cl_uint g, const cl_event *h, cl_event *i), (a, b, c, d,
    e, f, g, h, i))
WRAP(i != NULL, clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
    void *f, cl_uint g, const cl_event *h, cl_event *i), (a, b, c, d, e, f, g, h, i))
WRAP(h != NULL, clEnqueueSVMMemcpy, (cl_command_queue a, cl_bool b, void *c, const void *d, size_t
    e, cl_uint f, const cl_event *g, cl_event *h), (a, b, c, d, e, f, g, h))
WRAP(e != NULL, clEnqueueSVMUnmap, (cl_command_queue a, void *b, cl_uint c, const cl_event *d,
    cl_event *e), (a, b, c, d, e))
WRAP(i != NULL, clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
    const void *f, cl_uint g, const cl_event *h, cl_event *i), (a, b, c, d, e, f, g, h, i))
WRAP_CREATE(cl_mem, e, clCreateBuffer, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *e),
    (a, b, c, d, e))
WRAP_CREATE(cl_command_queue, d, clCreateCommandQueue, (cl_context a, cl_device_id b,
    cl_command_queue_properties c, cl_int *d), (a, b, c, d))
WRAP_CREATE(cl_kernel, c, clCreateKernel, (cl_program a, const char *b, cl_int *c), (a, b, c))
WRAP_CREATE(cl_program, e, clCreateProgramWithSource, (cl_context a, cl_uint b, const char **c,
    const size_t *d, cl_int *e), (a, b, c, d, e))
WRAP_CREATE(cl_mem, e, clCreateSubBuffer, (cl_mem a, cl_mem_flags b, cl_buffer_create_type c, const
    void *d, cl_int *e), (a, b, c, d, e))
WRAP_CREATE(cl_event, b, clCreateUserEvent, (cl_context a, cl_int *b), (a, b))
WRAP_CREATE(void *, j, clEnqueueMapBuffer, (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d,
    size_t e, size_t f, cl_uint g, const cl_event *h, cl_event *i, cl_int *j), (a, b, c, d, e, f, g,
    h, i, j))
WRAP_RELEASE(clReleaseCommandQueue, cl_command_queue)
WRAP_RELEASE(clReleaseContext, cl_context)
WRAP_RELEASE(clReleaseEvent, cl_event)
WRAP_RELEASE(clReleaseKernel, cl_kernel)
WRAP_RELEASE(clReleaseMemObject, cl_mem)
WRAP_RELEASE(clReleaseProgram, cl_program)
/* clang-format on */

void *__real_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align);
void *__wrap_clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align)
{
    void *const memory =
        should_fail(DRIVER) ? NULL : __real_clSVMAlloc(context, flags, size, align);
    run.objects += memory != NULL;
    return memory;
}

void __real_clSVMFree(cl_context context, void *memory);
void __wrap_clSVMFree(cl_context context, void *memory)
{
    run.objects--;
    __real_clSVMFree(context, memory);
}

cl_int __real_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer,
                                      cl_uint count, const cl_event *events, cl_event *done);
cl_int __wrap_clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *pointer,
                                      cl_uint count, const cl_event *events, cl_event *done)
{
    run.objects--;
    return __real_clEnqueueUnmapMemObject(queue, buffer, pointer, count, events, done);
}

void *bound[8];
size_t bound_count;

cl_int __real_clSetKernelExecInfo(cl_kernel kernel, cl_uint what, size_t size, const void *value);
cl_int __wrap_clSetKernelExecInfo(cl_kernel kernel, cl_uint what, size_t size, const void *value)
{
    bound_count = size / sizeof *bound;
    if (size)
        memcpy(bound, value, size < sizeof bound ? size : sizeof bound);
    return should_fail(DRIVER) ? CL_OUT_OF_RESOURCES
                               : __real_clSetKernelExecInfo(kernel, what, size, value);
}

/* The library looks these up by name, out of the linker's sight. */
clp_function *__real_clp_loader_function(const char *name);
clp_function *__wrap_clp_loader_function(const char *name)
{
#define REDIRECT(call)            \
    if (strcmp(name, #call) == 0) \
    return (clp_function *)__wrap_##call
    REDIRECT(clSVMAlloc);
    REDIRECT(clSVMFree);
    REDIRECT(clEnqueueSVMMap);
    REDIRECT(clEnqueueSVMUnmap);
    REDIRECT(clEnqueueSVMMemcpy);
    REDIRECT(clSetKernelExecInfo);
    return __real_clp_loader_function(name);
}
