#include "example.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(2); /* the driver's threads may still be at work, and exit() would pull its data away */
}

void check(cl_int status)
{
    if (status != CL_SUCCESS)
        fail("%s", clp_last_error());
}

void check_cl(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        fail("%.*s failed with OpenCL error %d", (int)strcspn(call, "("), call, status);
}

example example_open(void)
{
    cl_int status = CL_SUCCESS;
    example cl = {.device = clp_device_select(NULL, &status)};
    check(status);
    cl.context = clCreateContext(NULL, 1, &cl.device, NULL, NULL, &status);
    check_cl(status, "clCreateContext");
    cl.queue = clCreateCommandQueue(cl.context, cl.device, CL_QUEUE_PROFILING_ENABLE, &status);
    check_cl(status, "clCreateCommandQueue");

    char name[1024];
    CHECK_CL(clGetDeviceInfo(cl.device, CL_DEVICE_NAME, sizeof name, name, NULL));
    printf("device: %s\n", name);
    return cl;
}

void example_close(const example *cl)
{
    clReleaseCommandQueue(cl->queue);
    clReleaseContext(cl->context);
}

clp_pool *example_pool(const example *cl, const clp_pool_config *config)
{
    cl_int status = CL_SUCCESS;
    clp_pool *const pool = clp_pool_create(cl->context, config, &status);
    check(status);
    return pool;
}

cl_mem example_buffer(const example *cl, clp_pool *pool, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clp_buffer_alloc(pool, cl->queue, size, &status);
    check(status);
    return buffer;
}

clp_layout *example_layout(const char *name, clp_layout_kind kind, const clp_field *fields,
                           size_t count)
{
    cl_int status = CL_SUCCESS;
    clp_layout *const layout = clp_layout_create(name, kind, fields, count, 0, &status);
    check(status);
    return layout;
}

cl_program example_build(const example *cl, const clp_program_config *config)
{
    cl_int status = CL_SUCCESS;
    char *log = NULL;
    cl_program program = clp_program_build(cl->context, kernel_source, config, &log, &status);
    if (!program && log)
        fputs(log, stderr);
    free(log);
    check(status);
    return program;
}

cl_kernel example_kernel(cl_program program, const char *name)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check_cl(status, "clCreateKernel");
    return kernel;
}

double example_run(const example *cl, cl_kernel kernel, size_t items)
{
    /* A round number leaves the driver free to choose a good work-group size. */
    const size_t rounded = (items + 63) / 64 * 64;
    cl_event event = NULL;
    cl_ulong start = 0, end = 0;
    CHECK_CL(clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &rounded, NULL, 0, NULL, &event));
    CHECK_CL(clFinish(cl->queue));
    CHECK_CL(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK_CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    clReleaseEvent(event);
    return (double)(end - start) * 1e-9;
}

unsigned char *example_read(const char *path, size_t *size)
{
    struct stat info;
    FILE *const file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &info) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(info.st_mode))
        fail("cannot read %s: it is no regular file", path);
    unsigned char *const bytes = calloc((size_t)info.st_size + 4, 1);
    if (!bytes)
        fail("%s does not fit in memory", path);
    *size = fread(bytes, 1, (size_t)info.st_size, file);
    if (ferror(file))
        fail("cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return bytes;
}

cl_mem example_upload(const example *cl, clp_pool *pool, const void *bytes, size_t size)
{
    const size_t rounded = (size + 3) / 4 * 4;
    cl_mem buffer = example_buffer(cl, pool, rounded);
    CHECK_CL(clEnqueueWriteBuffer(cl->queue, buffer, CL_TRUE, 0, rounded, bytes, 0, NULL, NULL));
    return buffer;
}
