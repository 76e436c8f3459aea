/* Reused memory holds zeros, where the user or the kind of device asks for that. */
#include "fixture.h"

#include <stdlib.h>

enum { SIZE = 64 * KIB };

TestSuite(zero, .fini = opencl_close, .timeout = 60);

/* A new buffer, in the memory of one that was full of 0x11. */
static cl_mem reused_buffer(size_t size)
{
    cl_mem old = new_buffer(size);
    fill(cl_env.queue, old, 0x11, size);
    OK(clFinish(cl_env.queue));
    OK(clReleaseMemObject(old));
    cl_mem buffer = new_buffer(size);
    cr_assert_eq(buffer, old);
    return buffer;
}

static void assert_reused_memory_holds(uint8_t byte)
{
    layer_open();
    const size_t sizes[] = {1, 7, SIZE, SIZE + 1, 4 * MIB};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        cl_mem buffer = reused_buffer(sizes[i]);
        assert_filled(buffer, byte, sizes[i]);
        OK(clReleaseMemObject(buffer));
    }
}

Test(zero, is_the_default_on_a_cpu)
{
    spy_device_type("cpu");
    assert_reused_memory_holds(0);
}

Test(zero, is_not_the_default_on_a_gpu)
{
    spy_device_type("gpu");
    assert_reused_memory_holds(0x11);
}

Test(zero, can_be_turned_on)
{
    spy_device_type("gpu");
    setenv("CLPOOL_LAYER_ZERO", "1", 1);
    assert_reused_memory_holds(0);
}

Test(zero, can_be_turned_off)
{
    spy_device_type("cpu");
    setenv("CLPOOL_LAYER_ZERO", "0", 1);
    assert_reused_memory_holds(0x11);
}

/* Zeroing 16 MiB takes long enough for these commands to overtake it, if they could. */
Test(zero, comes_before_the_first_command_of_any_queue)
{
    enum { LARGE = 16 * MIB, LAST = LARGE - 4 };
    setenv("CLPOOL_LAYER_ZERO", "1", 1);
    layer_open();
    cl_command_queue other = new_queue(0);
    for (cl_uint own_events = 0; own_events < 2; own_events++) {
        cl_event earlier = NULL;
        OK(clEnqueueMarkerWithWaitList(other, 0, NULL, &earlier));
        cl_mem buffer = reused_buffer(LARGE);
        OK(clEnqueueWriteBuffer(other, buffer, CL_TRUE, LAST + 2, 2, "ab", own_events,
                                own_events ? &earlier : NULL, NULL));
        char *const bytes =
            clEnqueueMapBuffer(other, buffer, CL_TRUE, CL_MAP_READ, LAST, 4, 0, NULL, NULL, NULL);
        cr_assert_eq(memcmp(bytes, "\0\0ab", 4), 0);
        OK(clEnqueueUnmapMemObject(other, buffer, bytes, 0, NULL, NULL));
        OK(clFinish(other));
        OK(clReleaseMemObject(buffer));
        OK(clReleaseEvent(earlier));
    }
    OK(clReleaseCommandQueue(other));
}

Test(zero, does_not_wait_for_a_queue_that_is_held_back)
{
    setenv("CLPOOL_LAYER_ZERO", "1", 1);
    layer_open();
    cl_command_queue held = new_queue(0);
    cl_event gate = close_gate(held);
    cl_mem buffer = reused_buffer(SIZE);
    fill(held, buffer, 0x22, SIZE / 2);
    OK(clReleaseMemObject(reused_buffer(KIB)));
    open_gate(gate, held);
    assert_filled(buffer, 0x22, SIZE / 2);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(held));
}
