/* When memory is reused, and when it is not. */
#include "fixture.h"

#include <stdlib.h>

enum { SIZE = 4 * KIB };

TestSuite(reuse, .init = layer_open, .fini = opencl_close, .timeout = 60);

static const char *const paint_source =
    "kernel void paint(global uchar *bytes) { bytes[get_global_id(0)] = 0x11; }";

Test(reuse, a_loop_that_finishes_needs_one_allocation_and_no_marker)
{
    for (int i = 0; i < 200; i++)
        use_temporary(96 * KIB);
    cr_assert_eq(spy->allocations, 1);
    cr_assert_eq(spy->markers, 0);
}

Test(reuse, a_blocking_read_proves_as_much_as_a_finish)
{
    for (int i = 0; i < 200; i++) {
        cl_mem buffer = new_buffer(SIZE);
        fill(cl_env.queue, buffer, (uint8_t)i, SIZE);
        assert_filled(buffer, (uint8_t)i, SIZE);
        OK(clReleaseMemObject(buffer));
    }
    cr_assert_eq(spy->allocations, 1);
    cr_assert_eq(spy->markers, 0);
}

Test(reuse, memory_released_in_flight_returns_when_its_commands_end)
{
    cl_event gate = close_gate(cl_env.queue);
    cl_mem buffer = new_buffer(8 * MIB);
    fill(cl_env.queue, buffer, 1, 16);
    OK(clReleaseMemObject(buffer));
    open_gate(gate, cl_env.queue);
    use_temporary(8 * MIB);
    cr_assert_eq(spy->allocations, 1);
}

Test(reuse, a_long_backlog_goes_to_the_driver_until_it_has_cleared)
{
    cl_event gate = close_gate(cl_env.queue);
    for (int i = 0; i < 1000; i++) {
        cl_mem buffer = new_buffer(SIZE);
        fill(cl_env.queue, buffer, 1, 16);
        OK(clReleaseMemObject(buffer));
    }
    cr_assert_lt(spy->markers, 20);
    open_gate(gate, cl_env.queue);
    const size_t before = spy->allocations;
    for (int i = 0; i < 200; i++)
        use_temporary(SIZE);
    cr_assert_lt(spy->allocations, before + 20);
}

Test(reuse, sizes_that_never_come_back_do_not_pile_up)
{
    for (size_t i = 0; i < 1000; i++)
        OK(clReleaseMemObject(new_buffer(64 * KIB + i)));
    EVENTUALLY(spy->bytes < 5 * MIB);
    const size_t before = spy->allocations;
    for (int i = 0; i < 100; i++)
        use_temporary(SIZE);
    cr_assert_leq(spy->allocations, before + 2);
}

Test(reuse, a_stalled_queue_does_not_hold_up_other_buffers)
{
    cl_command_queue stalled = new_queue(0);
    cl_event gate = close_gate(stalled);
    cl_mem waiting = new_buffer(SIZE);
    fill(stalled, waiting, 1, SIZE);
    for (int i = 0; i < 50; i++)
        use_temporary(MIB);
    cr_assert_leq(spy->allocations, 2);
    open_gate(gate, stalled);
    OK(clReleaseMemObject(waiting));
    OK(clReleaseCommandQueue(stalled));
}

/* `write` enqueues something that writes 0x11 to a buffer, in a queue that is held back. The buffer
 * is released, and its successor must keep its own bytes. */
static void assert_not_reused_early(void (*write)(cl_command_queue, cl_mem))
{
    cl_command_queue held = new_queue(0);
    cl_event gate = close_gate(held);
    cl_mem first = new_buffer(SIZE);
    write(held, first);
    OK(clReleaseMemObject(first));

    cl_mem second = new_buffer(SIZE);
    fill(cl_env.queue, second, 0x22, SIZE);
    OK(clFinish(cl_env.queue));
    open_gate(gate, held);
    assert_filled(second, 0x22, SIZE);
    OK(clReleaseMemObject(second));
    OK(clReleaseCommandQueue(held));
}

static void by_fill(cl_command_queue queue, cl_mem buffer)
{
    fill(queue, buffer, 0x11, SIZE);
}

static void by_kernel(cl_command_queue queue, cl_mem buffer)
{
    cl_kernel kernel = new_kernel(paint_source, "paint", "");
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clRetainKernel(kernel));
    OK(clReleaseKernel(kernel));
    launch(queue, kernel, 64);
    OK(clReleaseKernel(kernel));
}

static void by_sub_buffer(cl_command_queue queue, cl_mem buffer)
{
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, SIZE / 2}, NULL);
    fill(queue, part, 0x11, SIZE / 2);
    OK(clReleaseMemObject(part));
}

static void by_two_queues(cl_command_queue queue, cl_mem buffer)
{
    by_fill(queue, buffer);
    fill(cl_env.queue, buffer, 0x11, SIZE);
    OK(clFinish(cl_env.queue));
}

Test(reuse, a_waiting_fill_keeps_its_buffer)
{
    assert_not_reused_early(by_fill);
}

Test(reuse, a_waiting_kernel_keeps_its_arguments)
{
    assert_not_reused_early(by_kernel);
}

Test(reuse, a_waiting_command_on_a_sub_buffer_keeps_the_parent)
{
    assert_not_reused_early(by_sub_buffer);
}

Test(reuse, finishing_one_queue_says_nothing_of_another)
{
    assert_not_reused_early(by_two_queues);
}

Test(reuse, a_buffer_of_two_busy_queues_returns_only_after_both)
{
    for (int first = 0; first < 2; first++) {
        cl_command_queue queues[] = {new_queue(0), new_queue(0)};
        cl_event gates[] = {close_gate(queues[0]), close_gate(queues[1])};
        cl_mem shared = new_buffer(SIZE);
        by_fill(queues[0], shared);
        by_fill(queues[1], shared);
        OK(clReleaseMemObject(shared));
        open_gate(gates[first], queues[first]);
        cl_mem early = new_buffer(SIZE);
        cr_assert_neq(early, shared);
        open_gate(gates[!first], queues[!first]);
        cl_mem late = new_buffer(SIZE);
        cr_assert_eq(late, shared);
        OK(clReleaseMemObject(early));
        OK(clReleaseMemObject(late));
        OK(clReleaseCommandQueue(queues[0]));
        OK(clReleaseCommandQueue(queues[1]));
    }
}

Test(reuse, a_sub_buffer_keeps_its_released_parent)
{
    cl_mem parent = new_buffer(SIZE);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, SIZE}, NULL);
    fill(cl_env.queue, part, 0x11, SIZE);
    OK(clFinish(cl_env.queue));
    OK(clReleaseMemObject(parent));
    use_temporary(SIZE);
    assert_filled(part, 0x11, SIZE);
    OK(clReleaseMemObject(part));
}

Test(reuse, a_buffer_that_had_a_sub_buffer_is_not_recycled)
{
    cl_mem parent = new_buffer(SIZE);
    by_sub_buffer(cl_env.queue, parent);
    OK(clFinish(cl_env.queue));
    OK(clReleaseMemObject(parent));
    EVENTUALLY(spy->bytes == 0);
    use_temporary(SIZE);
    use_temporary(SIZE);
    cr_assert_eq(spy->allocations, 2);
}

Test(reuse, a_second_release_is_refused_and_harms_nothing)
{
    cl_mem buffer = new_buffer(SIZE);
    OK(clReleaseMemObject(buffer));
    cr_assert_eq(clReleaseMemObject(buffer), CL_INVALID_MEM_OBJECT);
    use_temporary(SIZE);
    cr_assert_eq(spy->allocations, 1);
}

Test(reuse, buffers_with_the_programs_bytes_go_to_the_driver)
{
    static uint8_t bytes[SIZE];
    for (uint8_t i = 0; i < 10; i++) {
        memset(bytes, i, SIZE);
        cl_mem buffer = clCreateBuffer(
            cl_env.context, i % 2 ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR, SIZE, bytes, NULL);
        assert_filled(buffer, i, SIZE);
        OK(clReleaseMemObject(buffer));
    }
    cr_assert_eq(spy->allocations, 10);
}

static void *look_up(const char *name)
{
    cl_platform_id platform = NULL;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    return clGetExtensionFunctionAddressForPlatform(platform, name);
}

static void assert_pooling_has_stopped(void)
{
    const size_t before = spy->allocations;
    for (int i = 0; i < 10; i++)
        use_temporary(SIZE);
    cr_assert_eq(spy->allocations, before + 10);
    EVENTUALLY(spy->bytes == 0);
}

Test(reuse, an_extension_that_could_use_memory_unseen_stops_the_pooling)
{
    cr_assert_not_null(look_up("clGetWeatherSPY"));
    cr_assert_null(look_up("clEnqueueNothingAtAll"));
    use_temporary(SIZE);
    cl_mem survivor = new_buffer(SIZE);
    cr_assert_eq(spy->allocations, 1);
    fill(cl_env.queue, survivor, 0x11, SIZE);

    cr_assert_not_null(look_up("clEnqueueMagicSPY"));
    use_temporary(SIZE);
    assert_filled(survivor, 0x11, SIZE);
    OK(clReleaseMemObject(survivor));
    assert_pooling_has_stopped();
}

Test(reuse, a_failed_user_event_stops_the_pooling)
{
    use_temporary(SIZE);
    cl_event event = clCreateUserEvent(cl_env.context, NULL);
    OK(clSetUserEventStatus(event, -1));
    OK(clReleaseEvent(event));
    assert_pooling_has_stopped();
}

Test(reuse, without_a_marker_nothing_is_reused)
{
    spy->refuses_markers = 1;
    assert_not_reused_early(by_fill);
    assert_pooling_has_stopped();
}

Test(stack, layers_above_see_only_the_programs_calls, .init = layer_open_under_spy,
     .fini = opencl_close)
{
    for (int i = 0; i < 10; i++) {
        cl_mem buffer = new_buffer(SIZE);
        fill(cl_env.queue, buffer, 1, SIZE);
        OK(clReleaseMemObject(buffer));
    }
    OK(clFinish(cl_env.queue));
    cr_assert_eq(spy->allocations, 10);
    cr_assert_eq(spy->markers, 0);
    EVENTUALLY(spy->bytes == 0);
}
