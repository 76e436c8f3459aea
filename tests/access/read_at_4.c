/* Usage: read-at-4 EXPRESSION
 * Runs a kernel that evaluates the expression with `p` at byte 4 of a buffer. */
#include <clpool/program.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    cl_device_id device = clp_device_select(NULL, NULL);
    if (argc != 2 || !device)
        return 2;
    char source[512];
    snprintf(source, sizeof source,
             "kernel void run(global uchar *buffer) {\n"
             "    global uchar *p = buffer + 4 + get_global_id(0);\n"
             "    *(global ulong *)(buffer + 16) = %s;\n}\n",
             argv[1]);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clp_program_build(context, source, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "run", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 24, (char[24]){0}, NULL);
    const bool failed = clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
                        clEnqueueTask(queue, kernel, 0, NULL, NULL) || clFinish(queue);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return failed ? 2 : 0;
}
