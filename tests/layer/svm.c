#include "fixture.h"

#include <stdlib.h>

enum { SIZE = 4 * KIB };

TestSuite(svm, .init = layer_open, .fini = opencl_close, .timeout = 60);

static void *new_svm(size_t size)
{
    void *const pointer = clSVMAlloc(cl_env.context, CL_MEM_READ_WRITE, size, 0);
    cr_assert_not_null(pointer);
    return pointer;
}

static void fill_svm(cl_command_queue queue, void *pointer, uint8_t byte)
{
    OK(clEnqueueSVMMemFill(queue, pointer, &byte, 1, SIZE, 0, NULL, NULL));
}

static void assert_svm_filled(const void *pointer, uint8_t byte)
{
    uint8_t bytes[SIZE];
    OK(clEnqueueSVMMemcpy(cl_env.queue, CL_TRUE, bytes, pointer, SIZE, 0, NULL, NULL));
    assert_all(bytes, byte, SIZE);
}

Test(svm, a_loop_that_finishes_needs_one_allocation_and_no_marker)
{
    for (int i = 0; i < 100; i++) {
        void *const pointer = new_svm(SIZE);
        OK(clEnqueueSVMMap(cl_env.queue, CL_TRUE, CL_MAP_WRITE, pointer, SIZE, 0, NULL, NULL));
        memset(pointer, i, SIZE);
        OK(clEnqueueSVMUnmap(cl_env.queue, pointer, 0, NULL, NULL));
        assert_svm_filled(pointer, (uint8_t)i);
        OK(clFinish(cl_env.queue));
        clSVMFree(cl_env.context, pointer);
    }
    cr_assert_eq(spy->allocations, 1);
    cr_assert_eq(spy->markers, 0);
}

static void assert_reused_svm_is_zero(const char *type, cl_svm_mem_flags flags)
{
    opencl_close();
    spy_device_type(type);
    opencl_open();
    void *const old = clSVMAlloc(cl_env.context, flags, SIZE, 0);
    fill_svm(cl_env.queue, old, 0x11);
    OK(clFinish(cl_env.queue));
    clSVMFree(cl_env.context, old);
    cr_assert_eq(clSVMAlloc(cl_env.context, flags, SIZE, 0), old);
    assert_svm_filled(old, 0);
    clSVMFree(cl_env.context, old);
}

static void open_with_zeroing(void)
{
    setenv("CLPOOL_LAYER_ZERO", "1", 1);
    layer_open();
}

Test(zero, reaches_svm_of_either_grain, .init = open_with_zeroing, .fini = opencl_close,
     .timeout = 60)
{
    cl_device_type type = 0;
    cl_device_svm_capabilities grains = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_SVM_CAPABILITIES, sizeof grains, &grains, NULL));
    if (type & CL_DEVICE_TYPE_CPU) /* a GPU cannot pass for one, as its memory is not the host's */
        assert_reused_svm_is_zero("cpu", CL_MEM_READ_WRITE);
    assert_reused_svm_is_zero("gpu", CL_MEM_READ_WRITE);
    if (grains & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        assert_reused_svm_is_zero("gpu", CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

Test(svm, a_free_that_comes_too_soon_waits_for_every_queue)
{
    cl_command_queue held = new_queue(0);
    void *const first = new_svm(SIZE);
    cl_event gate = close_gate(held);
    fill_svm(held, first, 0x11);
    clSVMFree(cl_env.context, first);
    void *const second = new_svm(SIZE);
    fill_svm(cl_env.queue, second, 0x22);
    OK(clFinish(cl_env.queue));
    open_gate(gate, held);
    assert_svm_filled(second, 0x22);
    clSVMFree(cl_env.context, second);
    OK(clReleaseCommandQueue(held));
}

Test(svm, an_enqueued_free_takes_effect_in_its_turn)
{
    void *pointers[] = {new_svm(SIZE), clSVMAlloc(cl_env.context, CL_MEM_READ_WRITE, SIZE, 128)};
    cl_event gate = close_gate(cl_env.queue);
    OK(clEnqueueSVMFree(cl_env.queue, 2, pointers, NULL, NULL, 0, NULL, NULL));
    void *const early = new_svm(SIZE);
    cr_assert(early != pointers[0] && early != pointers[1]);
    open_gate(gate, cl_env.queue);
    void *const late = new_svm(SIZE);
    cr_assert(late == pointers[0] || late == pointers[1]);
    clSVMFree(cl_env.context, early);
    clSVMFree(cl_env.context, late);
    opencl_close();
    EVENTUALLY(spy->bytes == 0);
}

Test(svm, what_is_freed_while_mapped_is_not_reused)
{
    for (size_t offset = 0; offset <= 256; offset += 256) {
        char *const pointer = new_svm(SIZE);
        OK(clEnqueueSVMMap(cl_env.queue, CL_TRUE, CL_MAP_READ, pointer + offset, 16, 0, NULL,
                           NULL));
        clSVMFree(cl_env.context, pointer);
        cr_assert_eq(spy->bytes, 0);
    }
}

Test(svm, idle_buffers_make_way)
{
    spy->capacity = 12 * MIB;
    OK(clReleaseMemObject(new_buffer(8 * MIB)));
    clSVMFree(cl_env.context, new_svm(8 * MIB));
    OK(clReleaseMemObject(new_buffer(8 * MIB)));
}

Test(svm, a_cloned_kernel_keeps_its_arguments)
{
    cl_kernel kernel = new_kernel("kernel void k(global uchar *p) { *p = 0x11; }", "k", "");
    cl_mem first = new_buffer(SIZE);
    OK(clSetKernelArg(kernel, 0, sizeof first, &first));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    OK(clReleaseKernel(kernel));
    cl_event gate = close_gate(cl_env.queue);
    launch(cl_env.queue, clone, 1);
    OK(clReleaseMemObject(first));
    cl_mem second = new_buffer(SIZE);
    cr_assert_neq(first, second);
    open_gate(gate, cl_env.queue);
    OK(clReleaseMemObject(second));
    OK(clReleaseKernel(clone));
}

static void CL_CALLBACK free_own(cl_command_queue queue, cl_uint count, void **pointers,
                                 void *freed)
{
    (void)queue;
    for (cl_uint i = 0; i < count; i++)
        clSVMFree(cl_env.context, pointers[i]);
    *(cl_uint *)freed = count;
}

Test(svm, an_enqueued_free_calls_the_programs_own_function)
{
    void *pointers[] = {new_svm(SIZE)};
    cl_uint freed = 0;
    OK(clEnqueueSVMFree(cl_env.queue, 1, pointers, free_own, &freed, 0, NULL, NULL));
    OK(clFinish(cl_env.queue));
    cr_assert_eq(freed, 1);
    void *const next = new_svm(SIZE);
    cr_assert_eq(spy->allocations, 1);
    clSVMFree(cl_env.context, next);
}

Test(svm, a_second_free_harms_nothing)
{
    void *const pointer = new_svm(SIZE);
    clSVMFree(cl_env.context, pointer);
    clSVMFree(cl_env.context, pointer);
    cr_assert_eq(spy->bytes, SIZE);
    void *const first = new_svm(SIZE), *const second = new_svm(SIZE);
    cr_assert_neq(first, second);
    clSVMFree(cl_env.context, first);
    clSVMFree(cl_env.context, second);
}

Test(svm, a_map_inside_one_allocation_does_not_spoil_another)
{
    char *const mapped = new_svm(SIZE), *const other = new_svm(SIZE);
    OK(clEnqueueSVMMap(cl_env.queue, CL_TRUE, CL_MAP_READ, mapped + 256, 16, 0, NULL, NULL));
    OK(clFinish(cl_env.queue));
    clSVMFree(cl_env.context, other);
    cr_assert_eq(new_svm(SIZE), other);
    cr_assert_eq(spy->allocations, 2);
    OK(clEnqueueSVMUnmap(cl_env.queue, mapped + 256, 0, NULL, NULL));
    OK(clFinish(cl_env.queue));
    clSVMFree(cl_env.context, mapped);
    clSVMFree(cl_env.context, other);
}

static cl_context doomed;
static int references_left;

static void release_doomed(void)
{
    spy->before_svm_free = NULL;
    OK(clReleaseContext(doomed));
    references_left = spy->context_references;
}

/* The spy stands in for a thread that releases its context while another gives the SVM back. */
Test(svm, a_context_lasts_until_its_idle_memory_is_freed)
{
    doomed = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    spy->context_references = 1;
    clSVMFree(doomed, clSVMAlloc(doomed, CL_MEM_READ_WRITE, SIZE, 0));
    spy->before_svm_free = release_doomed;
    cl_event event = clCreateUserEvent(cl_env.context, NULL);
    OK(clSetUserEventStatus(event, -1)); /* which ends every pool */
    OK(clReleaseEvent(event));
    cr_assert_eq(references_left, 1);
    cr_assert_eq(spy->context_references, 0);
}
