/* Calls that few programs make, which must do what they do without the layer. */
#include "fixture.h"

#include <stdlib.h>

enum { SIZE = 4 * KIB };

TestSuite(unusual, .init = layer_open, .fini = opencl_close, .timeout = 60);

Test(unusual, null_handles_get_the_drivers_errors)
{
    cr_assert_eq(clRetainContext(NULL), CL_INVALID_CONTEXT);
    cr_assert_eq(clReleaseContext(NULL), CL_INVALID_CONTEXT);
    cr_assert_eq(clRetainCommandQueue(NULL), CL_INVALID_COMMAND_QUEUE);
    cr_assert_eq(clReleaseCommandQueue(NULL), CL_INVALID_COMMAND_QUEUE);
    cr_assert_eq(clFinish(NULL), CL_INVALID_COMMAND_QUEUE);
    cr_assert_eq(clRetainKernel(NULL), CL_INVALID_KERNEL);
    cr_assert_eq(clSetUserEventStatus(NULL, CL_COMPLETE), CL_INVALID_EVENT);
    cr_assert_eq(clEnqueueSVMFree(NULL, 1, (void *[]){NULL}, NULL, NULL, 0, NULL, NULL),
                 CL_INVALID_COMMAND_QUEUE);
    use_temporary(SIZE);
    use_temporary(SIZE);
    cr_assert_eq(spy->allocations, 1);
}

Test(unusual, a_query_for_the_size_of_a_count_writes_no_count)
{
    cl_mem buffer = new_buffer(SIZE);
    size_t sizes[3] = {0};
    OK(clGetContextInfo(cl_env.context, CL_CONTEXT_REFERENCE_COUNT, 0, NULL, &sizes[0]));
    OK(clGetCommandQueueInfo(cl_env.queue, CL_QUEUE_REFERENCE_COUNT, 0, NULL, &sizes[1]));
    OK(clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, 0, NULL, &sizes[2]));
    for (size_t i = 0; i < 3; i++)
        cr_assert_eq(sizes[i], sizeof(cl_uint));
    OK(clReleaseMemObject(buffer));
}

Test(unusual, a_context_made_by_type_is_pooled_too)
{
    cl_platform_id platform = NULL;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    cl_device_id device = cl_env.device;
    opencl_close();
    cl_env.device = device;
    cl_int status = CL_INVALID_VALUE;
    cl_env.context = clCreateContextFromType(
        (cl_context_properties[]){CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0},
        CL_DEVICE_TYPE_ALL, NULL, NULL, &status);
    OK(status);
    cl_env.queue = new_queue(0);
    spy->allocations = 0;
    for (int i = 0; i < 10; i++)
        use_temporary(SIZE);
    cr_assert_eq(spy->allocations, 1);
}

/* It makes only calls of OpenCL 1.1, so it runs on a real such device too. */
Test(old_device, is_left_alone, .fini = opencl_close, .timeout = 60)
{
    setenv("SPY_OPENCL_1_1", "1", 1);
    layer_open();
    static uint8_t bytes[SIZE];
    for (uint8_t i = 0; i < 10; i++) {
        memset(bytes, i, SIZE);
        cl_mem buffer = new_buffer(SIZE);
        OK(clEnqueueWriteBuffer(cl_env.queue, buffer, CL_FALSE, 0, SIZE, bytes, 0, NULL, NULL));
        OK(clFinish(cl_env.queue));
        assert_filled(buffer, i, SIZE);
        OK(clReleaseMemObject(buffer));
    }
    cr_assert_eq(spy->allocations, 10);
    EVENTUALLY(spy->bytes == 0);
}
