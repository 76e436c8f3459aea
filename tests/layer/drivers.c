/* What drivers and the specification demand of the layer's own calls. The spy plays the drivers
 * that cannot be run here. */
#include "fixture.h"

#include <stdlib.h>

enum { LARGE = 8 * MIB }; /* too large to wait for others to share its marker */

static void open_without_zeroing(void)
{
    setenv("CLPOOL_LAYER_ZERO", "0", 1);
    layer_open();
}

TestSuite(drivers, .init = open_without_zeroing, .fini = opencl_close, .timeout = 60);

static void release_in_flight(cl_command_queue queue)
{
    cl_mem buffer = new_buffer(LARGE);
    fill(queue, buffer, 1, 16);
    OK(clReleaseMemObject(buffer));
}

Test(drivers, events_are_complete_after_a_finish)
{
    cl_mem buffer = new_buffer(KIB);
    for (int i = 0; i < 3000; i++) {
        cl_event written = NULL;
        cl_int state = CL_QUEUED;
        OK(clEnqueueWriteBuffer(cl_env.queue, buffer, CL_FALSE, 0, sizeof i, &i, 0, NULL,
                                &written));
        OK(clFinish(cl_env.queue));
        clGetEventInfo(written, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        cr_assert_eq(state, CL_COMPLETE);
        OK(clReleaseEvent(written));
    }
    OK(clReleaseMemObject(buffer));
}

/* Seeing CL_COMPLETE through a query does not synchronise memory. */
Test(drivers, memory_is_reused_only_after_a_wait_for_its_marker)
{
    release_in_flight(cl_env.queue);
    OK(clFlush(cl_env.queue)); /* or rusticl may complete the later marker first */
    cl_event later = NULL;
    OK(clEnqueueMarkerWithWaitList(cl_env.queue, 0, NULL, &later));
    OK(clWaitForEvents(1, &later));
    OK(clReleaseEvent(later));
    const size_t waits = spy->waits;
    OK(clReleaseMemObject(new_buffer(LARGE)));
    cr_assert_eq(spy->allocations, 1);
    cr_assert_eq(spy->waits, waits + 1);
}

/* On AMD's and Intel's drivers the last release waits, which the program must be the one to do. On
 * AMD's and recent rusticl the queue is then gone, though the layer still has its marker. */
Test(drivers, a_queue_ends_with_the_programs_release_and_is_never_used_again)
{
    cl_command_queue queue = new_queue(0);
    cl_mem survivor = new_buffer(LARGE);
    fill(queue, survivor, 1, 16);
    release_in_flight(queue);
    OK(clFlush(queue)); /* or rusticl may complete that release's marker after the closing one */
    cl_event last = NULL;
    OK(clEnqueueFillBuffer(queue, survivor, "", 1, 0, 16, 0, NULL, &last));
    cl_event closing = NULL; /* the layer's marker, which ends a little after `last` */
    spy->wants_marker = &closing;
    spy->queue_references = 1;
    OK(clReleaseCommandQueue(queue));
    cr_assert_eq(spy->queue_references, 0);
    spy->dead_queue = queue;
    OK(clReleaseMemObject(survivor));
    OK(clWaitForEvents(1, &last));
    OK(clReleaseEvent(last));
    OK(clWaitForEvents(1, &closing));
    OK(clReleaseEvent(closing));
    use_temporary(LARGE);
    cr_assert_leq(spy->allocations, 2);
    cr_assert_eq(spy->dead_queue_uses, 0);
    cr_assert_eq(spy->queue_references, 0);
}

static size_t flushes_for_a_release(void)
{
    const size_t before = spy->flushes;
    release_in_flight(cl_env.queue);
    const size_t flushes = spy->flushes - before;
    OK(clFinish(cl_env.queue));
    return flushes;
}

Test(drivers, flushing_resumes_when_a_user_event_is_released_unset)
{
    const size_t usual = flushes_for_a_release(); /* none on rusticl */
    cl_event event = clCreateUserEvent(cl_env.context, NULL);
    OK(clRetainEvent(event));
    OK(clReleaseEvent(event));
    cr_assert_eq(flushes_for_a_release(), 0);
    OK(clReleaseEvent(event));
    cr_assert_eq(flushes_for_a_release(), usual);
    /* With or without a layer, NVIDIA's last release of this context would wait for that event. */
    OK(clRetainContext(cl_env.context));
}
