/* When memory goes back to the driver. */
#include "fixture.h"

TestSuite(limits, .fini = opencl_close, .timeout = 60);

static void leave_idle(size_t count, size_t size)
{
    cl_mem buffers[64];
    for (size_t i = 0; i < count; i++)
        buffers[i] = new_buffer(size);
    for (size_t i = 0; i < count; i++)
        OK(clReleaseMemObject(buffers[i]));
}

Test(limits, idle_memory_is_capped)
{
    layer_open_with_limit("20M");
    leave_idle(16, 4 * MIB);
    EVENTUALLY(spy->bytes <= 20 * MIB);
    cr_assert_gt(spy->bytes, 0);
}

Test(limits, what_has_been_idle_longest_goes_first)
{
    layer_open_with_limit("3500K");
    for (size_t i = 0; i < 4; i++)
        leave_idle(1, MIB + i);
    for (size_t i = 1; i < 4; i++)
        leave_idle(1, MIB + i);
    cr_assert_eq(spy->allocations, 4);
    leave_idle(1, MIB);
    cr_assert_eq(spy->allocations, 5);
}

/* Each size comes twice, so the layer takes it. */
Test(limits, a_growing_pool_keeps_only_a_modest_amount_beyond_twice_its_peak)
{
    layer_open_with_limit("1G");
    for (size_t i = 0; i < 400; i++)
        leave_idle(1, KIB + i / 2);
    EVENTUALLY(spy->bytes < 65 * (KIB + 200));
    for (size_t i = 0; i < 40; i++)
        leave_idle(1, 8 * MIB + i / 2);
    EVENTUALLY(spy->bytes < 73 * MIB);
    cr_assert_gt(spy->bytes, 56 * MIB);
}

Test(limits, the_cap_is_for_all_contexts_together)
{
    layer_open_with_limit("6M");
    leave_idle(1, 4 * MIB);
    cl_context other = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    OK(clReleaseMemObject(clCreateBuffer(other, 0, 4 * MIB, NULL, NULL)));
    EVENTUALLY(spy->bytes == 4 * MIB);
    OK(clReleaseContext(other));
}

Test(limits, a_cap_of_zero_keeps_nothing)
{
    layer_open_with_limit("0");
    for (int i = 0; i < 5; i++)
        use_temporary(100);
    cr_assert_eq(spy->allocations, 5);
    EVENTUALLY(spy->bytes == 0);
}

static void release_in_flight_and_finish(void)
{
    cl_event gate = close_gate(cl_env.queue);
    for (int i = 0; i < 16; i++) {
        cl_mem buffer = new_buffer(MIB);
        fill(cl_env.queue, buffer, 1, 16);
        OK(clReleaseMemObject(buffer));
    }
    open_gate(gate, cl_env.queue);
}

Test(limits, what_was_released_in_flight_is_capped_once_it_is_idle)
{
    layer_open_with_limit("3M");
    release_in_flight_and_finish();
    EVENTUALLY(spy->bytes <= 3 * MIB);
}

/* As rusticl's can, until its own thread has had a turn. */
Test(limits, a_finish_counts_though_markers_are_slow_to_say_so)
{
    layer_open_with_limit("3M");
    spy->hides_completion = 1;
    release_in_flight_and_finish();
    EVENTUALLY(spy->bytes <= 3 * MIB);
}

Test(limits, idle_memory_makes_way_for_any_allocation)
{
    layer_open_with_limit("64M");
    spy->capacity = 16 * MIB;
    leave_idle(3, 4 * MIB);
    cl_int status = CL_INVALID_VALUE;
    cl_mem other_kind = clCreateBuffer(cl_env.context, CL_MEM_READ_ONLY, 16 * MIB, NULL, &status);
    OK(status);
    cr_assert_null(clCreateBuffer(cl_env.context, 0, MIB, NULL, &status));
    cr_assert_eq(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    OK(clReleaseMemObject(other_kind));
}

Test(limits, idle_memory_makes_way_for_a_command)
{
    layer_open_with_limit("64M");
    cl_mem buffer = new_buffer(MIB);
    leave_idle(3, 4 * MIB);
    spy->capacity = 16 * MIB;
    spy->fill_needs = 8 * MIB;
    fill(cl_env.queue, buffer, 0x33, MIB);
    assert_filled(buffer, 0x33, MIB);
    spy->fill_needs = 16 * MIB;
    cr_assert_eq(clEnqueueFillBuffer(cl_env.queue, buffer, "", 1, 0, 1, 0, NULL, NULL),
                 CL_MEM_OBJECT_ALLOCATION_FAILURE);
    OK(clReleaseMemObject(buffer));
}

/* The program waits for an event, which tells the layer nothing, and the buffer has no marker. */
Test(limits, what_was_released_in_flight_makes_way_without_a_finish)
{
    layer_open_with_limit("64M");
    spy->capacity = 3 * MIB;
    cl_mem buffer = new_buffer(2 * MIB);
    fill(cl_env.queue, buffer, 1, 16);
    OK(clReleaseMemObject(buffer));
    cl_event later = NULL;
    OK(clEnqueueMarkerWithWaitList(cl_env.queue, 0, NULL, &later));
    OK(clWaitForEvents(1, &later));
    OK(clReleaseEvent(later));
    buffer = NULL; /* a driver's thread may let go of the first a moment later */
    EVENTUALLY(buffer || (buffer = clCreateBuffer(cl_env.context, 0, 2 * MIB, NULL, NULL)));
    OK(clReleaseMemObject(buffer));
}

Test(limits, running_out_never_waits_for_a_user_event)
{
    layer_open_with_limit("64M");
    spy->capacity = 12 * MIB;
    cl_event gate = close_gate(cl_env.queue);
    cl_mem buffer = new_buffer(8 * MIB);
    fill(cl_env.queue, buffer, 1, 16);
    OK(clReleaseMemObject(buffer));
    cl_int status = CL_SUCCESS;
    cr_assert_null(clCreateBuffer(cl_env.context, CL_MEM_READ_WRITE, 8 * MIB, NULL, &status));
    cr_assert_eq(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    open_gate(gate, cl_env.queue);
    use_temporary(8 * MIB);
}

Test(limits, what_was_in_flight_when_pooling_stopped_makes_way_too)
{
    layer_open_with_limit("64M");
    cl_mem survivor = new_buffer(KIB);
    cl_event gate = close_gate(cl_env.queue);
    cl_mem buffer = new_buffer(8 * MIB);
    fill(cl_env.queue, buffer, 1, 16);
    OK(clReleaseMemObject(buffer));
    cl_event failure = clCreateUserEvent(cl_env.context, NULL);
    OK(clSetUserEventStatus(failure, -1));
    OK(clReleaseEvent(failure));
    open_gate(gate, cl_env.queue);
    spy->capacity = 12 * MIB;
    use_temporary(8 * MIB);
    OK(clReleaseMemObject(survivor));
}

Test(limits, releasing_a_context_frees_its_memory_alone)
{
    layer_open();
    cl_context other = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    EVENTUALLY(spy->bytes == 0); /* the layer has tried the driver with a buffer */
    leave_idle(1, 4 * MIB);
    const size_t ours = spy->bytes;
    OK(clReleaseMemObject(clCreateBuffer(other, 0, 4 * MIB, NULL, NULL)));
    OK(clRetainContext(other));
    OK(clReleaseContext(other));
    cr_assert_geq(spy->bytes, ours + 4 * MIB);
    OK(clReleaseContext(other));
    EVENTUALLY(spy->bytes == ours);
}

Test(limits, a_program_that_keeps_only_its_queue_is_still_pooled)
{
    layer_open();
    leave_idle(1, MIB);
    OK(clReleaseContext(cl_env.context));
    EVENTUALLY(spy->bytes == 0);
    for (int i = 0; i < 20; i++) {
        const cl_int status = clRetainContext(cl_env.context);
        if (i == 0 && status == CL_INVALID_CONTEXT) {
            cl_env.context = NULL;
            cr_skip_test("this driver, like Intel's, refuses a context after its last release");
        }
        OK(status);
        use_temporary(MIB);
        OK(clReleaseContext(cl_env.context));
    }
    cr_assert_eq(spy->allocations, 2);
    cl_env.context = NULL;
    opencl_close();
    EVENTUALLY(spy->bytes == 0);
}
