#include "opencl.h"

test_opencl cl_env;

void assert_status(cl_int status, cl_int expected, const char *words, const char *what,
                   const char *file, int line)
{
    /* Criterion counts each assertion through a socket, which is too slow for the calls of a stress
     * test. */
    if (status != expected || !strstr(clp_last_error(), words))
        cr_assert_fail("%s:%d: %s gave %d \"%s\", expected %d \"%s\"", file, line, what, status,
                       clp_last_error(), expected, words);
}

void opencl_open(void)
{
    cl_int status = CL_SUCCESS;
    cl_env.device = clp_device_select(NULL, &status);
    OK(status);
    cl_env.context = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, &status);
    OK(status);
    cl_env.queue = new_queue(0);
}

void opencl_close(void)
{
    if (cl_env.queue) {
        clFinish(cl_env.queue);
        clReleaseCommandQueue(cl_env.queue);
    }
    if (cl_env.context)
        clReleaseContext(cl_env.context);
    cl_env = (test_opencl){0};
}

cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_int status = CL_SUCCESS;
    cl_command_queue queue =
        clCreateCommandQueue(cl_env.context, cl_env.device, properties, &status);
    OK(status);
    return queue;
}

cl_kernel new_kernel(const char *source, const char *name, const char *options)
{
    cl_int status = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(cl_env.context, 1, &source, NULL, &status);
    OK(status);
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, cl_env.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        cr_assert_fail("%s does not build:\n%s", name, log);
    }
    cl_kernel kernel = clCreateKernel(program, name, &status);
    OK(status);
    clReleaseProgram(program);
    return kernel;
}

void launch(cl_command_queue queue, cl_kernel kernel, size_t items)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}
