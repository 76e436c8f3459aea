#include "fixture.h"

#include "support/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

spy_state *spy;

static void open_layers(const char *lower, const char *upper)
{
    char list[8192];
    snprintf(list, sizeof list, "%s:%s", required_env(lower), required_env(upper));
    setenv("OPENCL_LAYERS", list, 1);
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    opencl_open();
    void *const library = dlopen(required_env("SPY"), RTLD_NOW | RTLD_NOLOAD);
    cr_assert_not_null(library, "the loader has loaded no layer");
    spy = dlsym(library, "spy");
    EVENTUALLY(spy->bytes == 0);
    spy->allocations = spy->markers = 0;
}

void layer_open(void)
{
    open_layers("SPY", "LAYER");
}

void layer_open_with_limit(const char *limit)
{
    setenv("CLPOOL_LAYER_LIMIT", limit, 1);
    layer_open();
}

void layer_open_under_spy(void)
{
    open_layers("LAYER", "SPY");
}

void spy_device_type(const char *type)
{
    setenv("SPY_DEVICE_TYPE", type, 1);
}

cl_mem new_buffer(size_t size)
{
    cl_int status = CL_INVALID_VALUE;
    cl_mem buffer = clCreateBuffer(cl_env.context, CL_MEM_READ_WRITE, size, NULL, &status);
    OK(status);
    return buffer;
}

void fill(cl_command_queue queue, cl_mem buffer, uint8_t byte, size_t size)
{
    OK(clEnqueueFillBuffer(queue, buffer, &byte, 1, 0, size, 0, NULL, NULL));
}

void assert_all(const void *bytes, uint8_t byte, size_t size)
{
    size_t i = 0;
    while (i < size && ((const uint8_t *)bytes)[i] == byte)
        i++;
    cr_assert_eq(i, size, "byte %zu is not %#x", i, byte);
}

void assert_filled(cl_mem buffer, uint8_t byte, size_t size)
{
    uint8_t *const bytes = malloc(size);
    OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    assert_all(bytes, byte, size);
    free(bytes);
}

void use_temporary(size_t size)
{
    cl_mem buffer = new_buffer(size);
    fill(cl_env.queue, buffer, 1, 16);
    OK(clFinish(cl_env.queue));
    OK(clReleaseMemObject(buffer));
}

cl_event close_gate(cl_command_queue queue)
{
    cl_int status = CL_SUCCESS;
    cl_event gate = clCreateUserEvent(cl_env.context, &status);
    OK(status);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    return gate;
}

void open_gate(cl_event gate, cl_command_queue queue)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    OK(clReleaseEvent(gate));
}

void nap(void)
{
    usleep(500);
}
