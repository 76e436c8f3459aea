#include "kernels.h"

#include "support/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *const splits[3] = {"-DCLP_SPLIT=CLP_SPLIT_WORDS", "-DCLP_SPLIT=CLP_SPLIT_COMPILER",
                               "-DCLP_SPLIT=CLP_SPLIT_PIECES"};

const char *text_of(const char *format, ...)
{
    static char *texts[1 << 18];
    static size_t count;
    cr_assert_lt(count, sizeof texts / sizeof *texts);
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&texts[count], format, arguments);
    va_end(arguments);
    cr_assert_geq(length, 0);
    return texts[count++];
}

cl_kernel build_run(const char *source, clp_layout *const *layouts, size_t num_layouts,
                    const char *options)
{
    const clp_program_config config = {
        .layouts = layouts, .num_layouts = num_layouts, .options = options};
    char *log = NULL;
    cl_int status = CL_SUCCESS;
    cl_program program = clp_program_build(cl_env.context, source, &config, &log, &status);
    cr_assert(program, "%s\n%.4000s", clp_last_error(), log ? log : "");
    free(log);
    cl_kernel kernel = clCreateKernel(program, "run", &status);
    OK(status);
    clReleaseProgram(program);
    return kernel;
}

cl_kernel build_from_disk(const char *source, const char *options)
{
    return new_kernel(source, "run",
                      text_of("-I %s -I %s -I %s %s", required_env("CLPOOL_INCLUDE"),
                              required_env("ACCESS_DATA"), required_env("ACCESS_RECORDS"),
                              options));
}

void run_over(cl_kernel kernel, size_t items, size_t group, const host_array *arrays, size_t count)
{
    run_over_range(kernel, 1, &items, group ? &group : NULL, arrays, count);
}

void run_over_range(cl_kernel kernel, cl_uint dimensions, const size_t *items, const size_t *group,
                    const host_array *arrays, size_t count)
{
    cl_mem buffers[8];
    cr_assert_leq(count, 8);
    for (cl_uint k = 0; k < count; k++) {
        cl_int status = CL_SUCCESS;
        buffers[k] = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, arrays[k].size,
                                    arrays[k].bytes, &status);
        OK(status);
        OK(clSetKernelArg(kernel, k, sizeof(cl_mem), &buffers[k]));
    }
    OK(clEnqueueNDRangeKernel(cl_env.queue, kernel, dimensions, NULL, items, group, 0, NULL, NULL));
    for (size_t k = 0; k < count; k++) {
        OK(clEnqueueReadBuffer(cl_env.queue, buffers[k], CL_TRUE, 0, arrays[k].size,
                               arrays[k].bytes, 0, NULL, NULL));
        clReleaseMemObject(buffers[k]);
    }
    clReleaseKernel(kernel);
}
