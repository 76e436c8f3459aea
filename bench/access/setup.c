#include "setup.h"

#include "harness/harness.h"

#include <stdio.h>
#include <stdlib.h>

const shape shapes[SHAPES] = {{256, 1}, {256, 4}, {256, 2}, {128, 8}, {128, 4}};

void *new_bytes(size_t size)
{
    void *const bytes = calloc(size, 1);
    if (!bytes)
        bench_fail("out of memory");
    return bytes;
}

clp_layout *new_layout(clp_layout_kind kind, const clp_field *fields, size_t count,
                       size_t base_align)
{
    cl_int status = CL_SUCCESS;
    clp_layout *const layout = clp_layout_create("R", kind, fields, count, base_align, &status);
    bench_check(status, "clp_layout_create");
    return layout;
}

cl_mem new_buffer(size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(bench_open_device()->context, 0, size, NULL, &status);
    bench_check(status, "clCreateBuffer");
    return buffer;
}

void repeat(cl_mem buffer, const void *period, size_t size, size_t copies)
{
    cl_command_queue queue = bench_open_device()->queue;
    bench_check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, period, 0, NULL, NULL),
                "writing");
    for (size_t filled = size; filled < size * copies; filled *= 2)
        bench_check(clEnqueueCopyBuffer(queue, buffer, buffer, 0, filled, filled, 0, NULL, NULL),
                    "copying");
}

cl_kernel new_kernel(clp_layout *layout, shape launch, const char *source)
{
    char options[64];
    snprintf(options, sizeof options, "-DGROUP=%zu -DEACH=%zu", launch.group, launch.each);
    const clp_program_config config = {.layouts = &layout, .num_layouts = 1, .options = options};
    cl_int status = CL_SUCCESS;
    cl_program program =
        clp_program_build(bench_open_device()->context, source, &config, NULL, &status);
    bench_check(status, "clp_program_build");
    cl_kernel kernel = clCreateKernel(program, "run", &status);
    bench_check(status, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}
