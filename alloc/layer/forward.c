/* The OpenCL functions that the library links against and that need no entry in the ledger. A
 * passive pool calls only the queries. */
#include "layer/driver.h"

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */

#define FORWARD(type, function, parameters, arguments) \
    type function parameters                           \
    {                                                  \
        return below.function arguments;               \
    }

#define QUERY(function, handle_type)                                                              \
    FORWARD(cl_int, function, (handle_type h, cl_uint name, size_t size, void *to, size_t *used), \
            (h, name, size, to, used))

#define QUEUE cl_command_queue q
#define EVENTS cl_uint n, const cl_event *waits, cl_event *e

QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetDeviceInfo, cl_device_id)
QUERY(clGetContextInfo, cl_context)
QUERY(clGetCommandQueueInfo, cl_command_queue)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetKernelInfo, cl_kernel)

/* clang-format off */
FORWARD(cl_int, clGetPlatformIDs, (cl_uint n, cl_platform_id *to, cl_uint *found), (n, to, found))
FORWARD(cl_int, clGetDeviceIDs,
        (cl_platform_id p, cl_device_type type, cl_uint n, cl_device_id *to, cl_uint *found),
        (p, type, n, to, found))
FORWARD(cl_command_queue, clCreateCommandQueue,
        (cl_context c, cl_device_id d, cl_command_queue_properties p, cl_int *err), (c, d, p, err))
FORWARD(cl_int, clRetainCommandQueue, (QUEUE), (q))
FORWARD(cl_int, clReleaseCommandQueue, (QUEUE), (q))
FORWARD(cl_int, clFlush, (QUEUE), (q))
FORWARD(cl_int, clFinish, (QUEUE), (q))
FORWARD(cl_int, clWaitForEvents, (cl_uint n, const cl_event *waits), (n, waits))
FORWARD(cl_int, clSetKernelExecInfo, (cl_kernel k, cl_uint name, size_t size, const void *from),
        (k, name, size, from))
FORWARD(cl_int, clEnqueueReadBuffer,
        (QUEUE, cl_mem m, cl_bool block, size_t at, size_t size, void *to, EVENTS),
        (q, m, block, at, size, to, n, waits, e))
FORWARD(cl_int, clEnqueueWriteBuffer,
        (QUEUE, cl_mem m, cl_bool block, size_t at, size_t size, const void *from, EVENTS),
        (q, m, block, at, size, from, n, waits, e))
FORWARD(cl_int, clEnqueueFillBuffer,
        (QUEUE, cl_mem m, const void *pattern, size_t unit, size_t at, size_t size, EVENTS),
        (q, m, pattern, unit, at, size, n, waits, e))
FORWARD(cl_int, clEnqueueSVMMemcpy,
        (QUEUE, cl_bool block, void *to, const void *from, size_t size, EVENTS),
        (q, block, to, from, size, n, waits, e))
FORWARD(cl_int, clEnqueueSVMMap,
        (QUEUE, cl_bool block, cl_map_flags flags, void *p, size_t size, EVENTS),
        (q, block, flags, p, size, n, waits, e))
FORWARD(cl_int, clEnqueueSVMUnmap, (QUEUE, void *p, EVENTS), (q, p, n, waits, e))
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
