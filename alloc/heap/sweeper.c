#include "heap/sweeper.h"

#include "base/arith.h"
#include "base/error.h"

enum { GROUP = 64, ITEMS_IN_COMPUTE_UNIT = 512 };

/* sweep.cl and all that it includes, from embed.py. */
extern const char clp_heap_sweep[];

/* Lowers `group` to what the kernel allows. */
static cl_int create_kernel(cl_program program, const char *name, cl_device_id device,
                            cl_kernel *kernel, size_t *group)
{
    cl_int status = CL_SUCCESS;
    size_t most = 0;
    *kernel = clCreateKernel(program, name, &status);
    if (clp_driver(status, "clCreateKernel") != CL_SUCCESS)
        return status;
    status = clGetKernelWorkGroupInfo(*kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most,
                                      &most, NULL);
    *group = (size_t)clp_min(*group, most);
    return clp_driver(status, "clGetKernelWorkGroupInfo");
}

cl_int clp_sweeper_build(clp_sweeper *sweeper, cl_context context, cl_command_queue queue)
{
    cl_device_id device = NULL;
    cl_uint units = 0;
    cl_int status =
        clp_driver(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL),
                   "clGetCommandQueueInfo");
    if (status == CL_SUCCESS)
        status = clp_driver(
            clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL),
            "clGetDeviceInfo");
    if (status != CL_SUCCESS)
        return status;
    *sweeper = (clp_sweeper){.group = GROUP, .items = (size_t)units * ITEMS_IN_COMPUTE_UNIT};

    const char *text = clp_heap_sweep;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &status);
    if (clp_driver(status, "clCreateProgramWithSource") != CL_SUCCESS)
        return status;
    status = clp_driver(clBuildProgram(program, 0, NULL, NULL, NULL, NULL),
                        "building the heap's own kernels");
    if (status == CL_SUCCESS)
        status = create_kernel(program, "reset", device, &sweeper->reset, &sweeper->group);
    if (status == CL_SUCCESS)
        status = create_kernel(program, "sweep", device, &sweeper->sweep, &sweeper->group);
    clReleaseProgram(program);
    if (status != CL_SUCCESS)
        clp_sweeper_release(sweeper);
    return status;
}

void clp_sweeper_release(clp_sweeper *sweeper)
{
    if (sweeper->reset)
        clReleaseKernel(sweeper->reset);
    if (sweeper->sweep)
        clReleaseKernel(sweeper->sweep);
    *sweeper = (clp_sweeper){0};
}

cl_int clp_sweeper_run(const clp_sweeper *sweeper, cl_kernel kernel, cl_command_queue queue,
                       cl_mem heap, uint32_t pages, cl_uint argument)
{
    const size_t items = (size_t)clp_min(pages, sweeper->items), group = sweeper->group;
    const size_t rounded = (items + group - 1) / group * group;
    cl_int status = clSetKernelArg(kernel, 0, sizeof heap, &heap);
    if (status == CL_SUCCESS)
        status = clSetKernelArg(kernel, 1, sizeof argument, &argument);
    if (clp_driver(status, "clSetKernelArg") != CL_SUCCESS)
        return status;
    return clp_driver(
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &rounded, &group, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
}
