#include "inject.h"

#include "../entry.h"

#include <stdlib.h>

fault_plan faults;
_Thread_local bool faults_armed;
_Atomic long live_allocations, live_references;

static const cl_icd_dispatch *next;

static bool should_fail(victim kind)
{
    if (!faults_armed || kind != faults.fails)
        return false;
    const bool fail =
        ++faults.seen == faults.nth || (faults.persistent && faults.seen > faults.nth);
    faults.injected += fail;
    return fail;
}

/* ---- The host ------------------------------------------------------------------------------- */

void *__wrap_realloc(void *old, size_t size)
{
    const bool is_new = !old;
    void *const memory = should_fail(HOST) ? NULL : realloc(old, size);
    live_allocations += memory && is_new;
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return __wrap_realloc(NULL, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *const memory = should_fail(HOST) ? NULL : calloc(count, size);
    live_allocations += memory != NULL;
    return memory;
}

void *__wrap_aligned_alloc(size_t align, size_t size)
{
    void *const memory = should_fail(HOST) ? NULL : aligned_alloc(align, size);
    live_allocations += memory != NULL;
    return memory;
}

void __wrap_free(void *memory)
{
    live_allocations -= memory != NULL;
    free(memory);
}

/* ---- The driver ----------------------------------------------------------------------------- */

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and parameter lists */

/* A call that adds `references` if it succeeds. */
#define CALL(name, references, parameters, arguments)                                           \
    static cl_int fallible_##name parameters                                                    \
    {                                                                                           \
        const cl_int status = should_fail(DRIVER) ? CL_OUT_OF_RESOURCES : next->name arguments; \
        live_references += status == CL_SUCCESS ? (references) : 0;                             \
        return status;                                                                          \
    }

#define CREATE(name, type, parameters, arguments) \
    static type fallible_##name parameters        \
    {                                             \
        if (should_fail(DRIVER)) {                \
            if (err)                              \
                *err = CL_OUT_OF_RESOURCES;       \
            return NULL;                          \
        }                                         \
        type made = next->name arguments;         \
        live_references += made != NULL;          \
        return made;                              \
    }

#define QUERY(name, type)                                                      \
    CALL(name, 0, (type h, cl_uint what, size_t size, void *to, size_t *used), \
         (h, what, size, to, used))

/* These never fail, since a program could do nothing about it. */
#define COUNT(name, type, change)              \
    static cl_int fallible_##name(type handle) \
    {                                          \
        live_references += change;             \
        return next->name(handle);             \
    }

#define QUEUE cl_command_queue q
#define EVENTS cl_uint n, const cl_event *waits, cl_event *e
#define ENQUEUE(name, parameters, arguments) CALL(name, e != NULL, parameters, arguments)

/* clang-format off */
#define ENTRIES \
    QUERY(clGetDeviceInfo, cl_device_id) \
    QUERY(clGetContextInfo, cl_context) \
    QUERY(clGetCommandQueueInfo, cl_command_queue) \
    QUERY(clGetMemObjectInfo, cl_mem) \
    QUERY(clGetEventInfo, cl_event) \
    COUNT(clRetainContext, cl_context, 1) \
    COUNT(clReleaseContext, cl_context, -1) \
    COUNT(clRetainCommandQueue, cl_command_queue, 1) \
    COUNT(clReleaseCommandQueue, cl_command_queue, -1) \
    COUNT(clRetainMemObject, cl_mem, 1) \
    COUNT(clReleaseMemObject, cl_mem, -1) \
    COUNT(clRetainEvent, cl_event, 1) \
    COUNT(clReleaseEvent, cl_event, -1) \
    CREATE(clCreateContext, cl_context, \
           (const cl_context_properties *p, cl_uint n, const cl_device_id *d, \
            void (*notify)(const char *, const void *, size_t, void *), void *user, cl_int *err), \
           (p, n, d, notify, user, err)) \
    CREATE(clCreateCommandQueue, cl_command_queue, \
           (cl_context c, cl_device_id d, cl_command_queue_properties p, cl_int *err), \
           (c, d, p, err)) \
    CREATE(clCreateUserEvent, cl_event, (cl_context c, cl_int *err), (c, err)) \
    CREATE(clCreateBuffer, cl_mem, \
           (cl_context c, cl_mem_flags f, size_t size, void *host, cl_int *err), \
           (c, f, size, host, err)) \
    CREATE(clCreateSubBuffer, cl_mem, \
           (cl_mem m, cl_mem_flags f, cl_buffer_create_type t, const void *region, cl_int *err), \
           (m, f, t, region, err)) \
    CREATE(clCreateImage, cl_mem, \
           (cl_context c, cl_mem_flags f, const cl_image_format *format, \
            const cl_image_desc *shape, void *host, cl_int *err), \
           (c, f, format, shape, host, err)) \
    CREATE(clCreateImageWithProperties, cl_mem, \
           (cl_context c, const cl_mem_properties *p, cl_mem_flags f, \
            const cl_image_format *format, const cl_image_desc *shape, void *host, cl_int *err), \
           (c, p, f, format, shape, host, err)) \
    CREATE(clCreateImage2D, cl_mem, \
           (cl_context c, cl_mem_flags f, const cl_image_format *format, size_t x, size_t y, \
            size_t row, void *host, cl_int *err), \
           (c, f, format, x, y, row, host, err)) \
    CREATE(clCreateImage3D, cl_mem, \
           (cl_context c, cl_mem_flags f, const cl_image_format *format, size_t x, size_t y, \
            size_t z, size_t row, size_t slice, void *host, cl_int *err), \
           (c, f, format, x, y, z, row, slice, host, err)) \
    CALL(clFlush, 0, (QUEUE), (q)) \
    CALL(clFinish, 0, (QUEUE), (q)) \
    CALL(clSetMemObjectDestructorCallback, 0, (cl_mem m, void (*f)(cl_mem, void *), void *user), \
         (m, f, user)) \
    CALL(clSetKernelArg, 0, (cl_kernel k, cl_uint i, size_t size, const void *p), (k, i, size, p)) \
    CALL(clSetKernelArgSVMPointer, 0, (cl_kernel k, cl_uint i, const void *p), (k, i, p)) \
    ENQUEUE(clEnqueueMarkerWithWaitList, (QUEUE, EVENTS), (q, n, waits, e)) \
    ENQUEUE(clEnqueueBarrierWithWaitList, (QUEUE, EVENTS), (q, n, waits, e)) \
    ENQUEUE(clEnqueueReadBuffer, \
            (QUEUE, cl_mem m, cl_bool block, size_t at, size_t size, void *to, EVENTS), \
            (q, m, block, at, size, to, n, waits, e)) \
    ENQUEUE(clEnqueueWriteBuffer, \
            (QUEUE, cl_mem m, cl_bool block, size_t at, size_t size, const void *from, EVENTS), \
            (q, m, block, at, size, from, n, waits, e)) \
    ENQUEUE(clEnqueueFillBuffer, \
            (QUEUE, cl_mem m, const void *pattern, size_t unit, size_t at, size_t size, EVENTS), \
            (q, m, pattern, unit, at, size, n, waits, e)) \
    ENQUEUE(clEnqueueCopyBuffer, \
            (QUEUE, cl_mem a, cl_mem b, size_t from, size_t to, size_t size, EVENTS), \
            (q, a, b, from, to, size, n, waits, e)) \
    ENQUEUE(clEnqueueReadBufferRect, \
            (QUEUE, cl_mem m, cl_bool block, POINT at, POINT host_at, POINT region, PITCHES, \
             void *to, EVENTS), \
            (q, m, block, at, host_at, region, p0, p1, p2, p3, to, n, waits, e)) \
    ENQUEUE(clEnqueueWriteBufferRect, \
            (QUEUE, cl_mem m, cl_bool block, POINT at, POINT host_at, POINT region, PITCHES, \
             const void *from, EVENTS), \
            (q, m, block, at, host_at, region, p0, p1, p2, p3, from, n, waits, e)) \
    ENQUEUE(clEnqueueCopyBufferRect, \
            (QUEUE, cl_mem a, cl_mem b, POINT from, POINT to, POINT region, PITCHES, EVENTS), \
            (q, a, b, from, to, region, p0, p1, p2, p3, n, waits, e)) \
    ENQUEUE(clEnqueueUnmapMemObject, (QUEUE, cl_mem m, void *p, EVENTS), (q, m, p, n, waits, e)) \
    ENQUEUE(clEnqueueMigrateMemObjects, \
            (QUEUE, cl_uint count, const cl_mem *m, cl_mem_migration_flags f, EVENTS), \
            (q, count, m, f, n, waits, e)) \
    ENQUEUE(clEnqueueReadImage, \
            (QUEUE, cl_mem m, cl_bool block, POINT at, POINT region, size_t row, size_t slice, \
             void *to, EVENTS), \
            (q, m, block, at, region, row, slice, to, n, waits, e)) \
    ENQUEUE(clEnqueueWriteImage, \
            (QUEUE, cl_mem m, cl_bool block, POINT at, POINT region, size_t row, size_t slice, \
             const void *from, EVENTS), \
            (q, m, block, at, region, row, slice, from, n, waits, e)) \
    ENQUEUE(clEnqueueCopyImage, \
            (QUEUE, cl_mem a, cl_mem b, POINT from, POINT to, POINT region, EVENTS), \
            (q, a, b, from, to, region, n, waits, e)) \
    ENQUEUE(clEnqueueFillImage, \
            (QUEUE, cl_mem m, const void *colour, const size_t at[3], const size_t region[3], \
             EVENTS), \
            (q, m, colour, at, region, n, waits, e)) \
    ENQUEUE(clEnqueueCopyImageToBuffer, \
            (QUEUE, cl_mem a, cl_mem b, POINT from, POINT region, size_t to, EVENTS), \
            (q, a, b, from, region, to, n, waits, e)) \
    ENQUEUE(clEnqueueCopyBufferToImage, \
            (QUEUE, cl_mem a, cl_mem b, size_t from, POINT to, POINT region, EVENTS), \
            (q, a, b, from, to, region, n, waits, e)) \
    ENQUEUE(clEnqueueNDRangeKernel, \
            (QUEUE, cl_kernel k, cl_uint d, POINT offset, POINT global, POINT local, EVENTS), \
            (q, k, d, offset, global, local, n, waits, e)) \
    ENQUEUE(clEnqueueTask, (QUEUE, cl_kernel k, EVENTS), (q, k, n, waits, e)) \
    ENQUEUE(clEnqueueSVMMemcpy, \
            (QUEUE, cl_bool block, void *to, const void *from, size_t size, EVENTS), \
            (q, block, to, from, size, n, waits, e)) \
    ENQUEUE(clEnqueueSVMMemFill, \
            (QUEUE, void *p, const void *pattern, size_t unit, size_t size, EVENTS), \
            (q, p, pattern, unit, size, n, waits, e)) \
    ENQUEUE(clEnqueueSVMMap, \
            (QUEUE, cl_bool block, cl_map_flags f, void *p, size_t size, EVENTS), \
            (q, block, f, p, size, n, waits, e)) \
    ENQUEUE(clEnqueueSVMUnmap, (QUEUE, void *p, EVENTS), (q, p, n, waits, e)) \
    ENQUEUE(clEnqueueSVMMigrateMem, \
            (QUEUE, cl_uint count, const void **p, const size_t *sizes, cl_mem_migration_flags f, \
             EVENTS), \
            (q, count, p, sizes, f, n, waits, e)) \
    CALL(clEnqueueSVMFree, f ? 0 : -(long)count, \
         (QUEUE, cl_uint count, void **p, void (*f)(cl_command_queue, cl_uint, void **, void *), \
          void *user, EVENTS), \
         (q, count, p, f, user, n, waits, e))
/* clang-format on */

#define POINT const size_t *
#define PITCHES size_t p0, size_t p1, size_t p2, size_t p3
ENTRIES

/* NOLINTEND(bugprone-macro-parentheses) */

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align)
{
    void *const pointer =
        should_fail(DRIVER) ? NULL : next->clSVMAlloc(context, flags, size, align);
    live_references += pointer != NULL;
    return pointer;
}

static void free_svm(cl_context context, void *pointer)
{
    live_references--;
    next->clSVMFree(context, pointer);
}

/* From here on, an entry is its place in the table. */
#undef CALL
#undef CREATE
#undef COUNT
#define CALL(name, ...) .name = fallible_##name,
#define CREATE CALL
#define COUNT CALL

static cl_int start(const cl_icd_dispatch *target, cl_uint *count, const cl_icd_dispatch **ours)
{
    static const cl_icd_dispatch hooks = {
        .clSVMAlloc = allocate_svm, .clSVMFree = free_svm, ENTRIES};
    next = target;
    *count = sizeof hooks / sizeof(void *);
    *ours = &hooks;
    return CL_SUCCESS;
}
