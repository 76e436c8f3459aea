/* One context with two real devices. */
#include "fixture.h"

static cl_device_id devices[2];
static cl_command_queue queues[2];

static void open_two(void)
{
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    cr_assert_eq(count, 2);
    cl_env.context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    for (size_t i = 0; i < 2; i++) {
        cl_env.device = devices[i];
        queues[i] = new_queue(0);
    }
    cl_env.queue = queues[0];
    use_config((clp_pool_config){0});
}

static void close_two(void)
{
    clReleaseCommandQueue(queues[1]);
    pool_close();
}

TestSuite(two_devices, .init = open_two, .fini = close_two);

Test(two_devices, by_default_every_buffer_suits_and_works_on_both)
{
    cl_kernel kernel =
        new_kernel("kernel void add(global uchar *p) { p[get_global_id(0)]++; }", "add", NULL);
    for (size_t size = 100; size < 1000; size += 288) {
        const block buffer = take(CLP_KIND_BUFFER, NULL, size);
        OK(clSetKernelArg(kernel, 0, sizeof buffer.at.buffer, &buffer.at.buffer));
        fill(queues[0], buffer, 40, NULL);
        for (size_t i = 0; i < 2; i++) {
            OK(clp_buffer_suits(buffer.at.buffer, 0, devices[i], 16));
            launch(queues[i], kernel, size);
            OK(clFinish(queues[i]));
        }
        cr_assert(holds(queues[0], buffer, 42));
    }
    clReleaseKernel(kernel);
}

Test(two_devices, a_pool_that_is_told_its_device_refuses_the_others_queue)
{
    use_config((clp_pool_config){.devices = &devices[1], .num_devices = 1});
    block none;
    FAILS(try_alloc(CLP_KIND_BUFFER, queues[0], 100, 0, &none), CL_INVALID_DEVICE,
          "config's devices");
    give(queues[1], take(CLP_KIND_BUFFER, queues[1], 100));
}

Test(two_devices, what_one_device_may_still_use_is_not_given_to_the_other)
{
    const block first = take(CLP_KIND_BUFFER, queues[0], 1000);
    const clp_slice where = locate(first);
    cl_event gate = close_gate(queues[0]);
    give(queues[0], first);
    cr_assert_not(overlap(where, locate(take(CLP_KIND_BUFFER, queues[1], 1000))));
    open_gate(gate);
}
