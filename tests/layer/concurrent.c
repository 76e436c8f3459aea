/* Threads, callbacks and work that outlives its queue. Oclgrind has none of these. */
#include "fixture.h"

#include <pthread.h>
#include <stdlib.h>

enum { SIZE = 4 * KIB, THREADS = 4, ROUNDS = 300 };

TestSuite(concurrent, .init = layer_open, .fini = opencl_close, .timeout = 60);

static void *work(void *name)
{
    cl_command_queue queue = new_queue(0);
    for (int i = 0; i < ROUNDS; i++) {
        const uint8_t byte = (uint8_t)((uintptr_t)name * 64 + i % 64);
        uint8_t bytes[SIZE];
        cl_mem scratch = new_buffer(SIZE);
        fill(queue, scratch, byte, SIZE);
        OK(clEnqueueReadBuffer(queue, scratch, CL_FALSE, 0, SIZE, bytes, 0, NULL, NULL));
        OK(clReleaseMemObject(scratch));
        OK(clFinish(queue));
        assert_all(bytes, byte, SIZE);
    }
    OK(clReleaseCommandQueue(queue));
    return NULL;
}

Test(concurrent, threads_share_a_pool_and_never_a_buffer)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, work, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cr_assert_lt(spy->allocations, THREADS * ROUNDS / 10);
}

static _Atomic int callbacks;

static void CL_CALLBACK swap_buffers(cl_event event, cl_int state, void *buffer)
{
    (void)event;
    cl_mem other = clCreateBuffer(cl_env.context, CL_MEM_READ_WRITE, SIZE, NULL, NULL);
    callbacks += state == CL_COMPLETE && clReleaseMemObject(buffer) == CL_SUCCESS &&
                 clReleaseMemObject(other) == CL_SUCCESS;
}

static void create_and_release_in_callbacks(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        cl_mem buffer = new_buffer(SIZE);
        cl_event event = NULL;
        OK(clEnqueueFillBuffer(cl_env.queue, buffer, "", 1, 0, SIZE, 0, NULL, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, swap_buffers, buffer));
        OK(clReleaseEvent(event));
    }
    OK(clFinish(cl_env.queue));
    EVENTUALLY(callbacks == ROUNDS);
}

Test(concurrent, event_callbacks_may_create_and_release)
{
    create_and_release_in_callbacks();
}

/* On PoCL that thread is the only one that could zero the new buffer. */
Test(one_thread, event_callbacks_may_create_and_release, .fini = opencl_close, .timeout = 60)
{
    setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
    layer_open();
    create_and_release_in_callbacks();
}

static void CL_CALLBACK release_next(cl_mem destroyed, void *next)
{
    (void)destroyed;
    callbacks += !next || clReleaseMemObject(next) == CL_SUCCESS;
}

Test(concurrent, destructor_callbacks_may_release)
{
    cl_mem chain = NULL;
    for (int i = 0; i < 10; i++) {
        cl_mem buffer = new_buffer(SIZE);
        OK(clSetMemObjectDestructorCallback(buffer, release_next, chain));
        chain = buffer;
    }
    OK(clReleaseMemObject(chain));
    EVENTUALLY(callbacks == 10);
}

static void *finish_queue(void *queue)
{
    return (void *)(intptr_t)clFinish(queue);
}

Test(concurrent, a_release_does_not_wait_for_a_thread_that_is_finishing_the_queue)
{
    cl_event gate = close_gate(cl_env.queue);
    cl_mem buffer = new_buffer(8 * MIB);
    fill(cl_env.queue, buffer, 1, 16);
    pthread_t waiter;
    cr_assert_eq(pthread_create(&waiter, NULL, finish_queue, cl_env.queue), 0);
    for (int i = 0; i < 100; i++)
        nap();
    OK(clReleaseMemObject(buffer));
    open_gate(gate, cl_env.queue);
    pthread_join(waiter, NULL);
    use_temporary(8 * MIB);
    cr_assert_eq(spy->allocations, 1);
}

/* On PoCL they are two devices, and elsewhere there is one. */
static void open_all_devices(void)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    layer_open();
}

Test(devices, a_buffer_that_one_device_still_uses_is_not_given_to_another, .init = open_all_devices,
     .fini = opencl_close, .timeout = 60)
{
    cl_platform_id platform = NULL;
    cl_device_id devices[2];
    cl_uint count = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    count = count > 2 ? 2 : count;
    opencl_close();
    cl_env.context = clCreateContext(NULL, count, devices, NULL, NULL, NULL);
    cl_env.queue = clCreateCommandQueue(cl_env.context, devices[0], 0, NULL);
    cl_command_queue other = clCreateCommandQueue(cl_env.context, devices[count - 1], 0, NULL);

    spy->allocations = 0;
    for (int i = 0; i < 20; i++) {
        cl_event gate = close_gate(other);
        cl_mem first = new_buffer(SIZE);
        fill(other, first, 0x11, SIZE);
        OK(clReleaseMemObject(first));
        cl_mem second = new_buffer(SIZE);
        cr_assert_neq(first, second);
        fill(cl_env.queue, second, 0x22, SIZE);
        open_gate(gate, other);
        assert_filled(second, 0x22, SIZE);
        OK(clReleaseMemObject(second));
    }
    cr_assert_leq(spy->allocations, 2);
    OK(clReleaseCommandQueue(other));
}

Test(concurrent, a_released_queue_still_keeps_its_buffers)
{
    cl_command_queue queue = new_queue(0);
    cl_event gate = close_gate(queue), filled = NULL;
    cl_mem first = new_buffer(SIZE);
    OK(clEnqueueFillBuffer(queue, first, "\x11", 1, 0, SIZE, 0, NULL, &filled));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseMemObject(first));

    cl_mem second = new_buffer(SIZE);
    fill(cl_env.queue, second, 0x22, SIZE);
    open_gate(gate, cl_env.queue);
    OK(clWaitForEvents(1, &filled));
    assert_filled(second, 0x22, SIZE);
    cr_assert_neq(first, second);
    OK(clReleaseEvent(filled));
    OK(clReleaseMemObject(second));
}

Test(concurrent, running_out_never_waits_for_a_user_event_that_was_released_unset)
{
    spy->capacity = 12 * MIB;
    cl_event gate = close_gate(cl_env.queue);
    cl_mem buffer = new_buffer(8 * MIB);
    fill(cl_env.queue, buffer, 1, 16);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseEvent(gate));
    const size_t waits = spy->waits;
    clCreateBuffer(cl_env.context, CL_MEM_READ_WRITE, 8 * MIB, NULL, NULL);
    cr_assert_eq(spy->waits, waits);
    cl_env = (test_opencl){0}; /* the queue can never finish */
}

Test(concurrent, releasing_everything_never_waits_and_frees_it_in_the_end)
{
    cl_event gate = close_gate(cl_env.queue), filled = NULL;
    cl_mem buffer = new_buffer(SIZE);
    OK(clEnqueueFillBuffer(cl_env.queue, buffer, "", 1, 0, SIZE, 0, NULL, &filled));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(cl_env.queue));
    OK(clReleaseContext(cl_env.context));
    cl_env = (test_opencl){0};
    cr_assert_gt(spy->bytes, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &filled));
    OK(clReleaseEvent(filled));
    OK(clReleaseEvent(gate));
    EVENTUALLY(spy->bytes == 0);
}
