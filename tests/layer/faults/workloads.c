/* Whatever fails in or beneath the layer, a program gets the right bytes or an error. */
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "sweep.h"

enum { SIZE = 8 * KIB, HALF = SIZE / 2, SIDE = 4, IMAGE_BYTES = SIDE * SIDE * 4 };

#define NO_EVENTS 0, NULL, NULL

TestSuite(faults, .init = sweep_open, .fini = opencl_close, .timeout = 300);
TestSuite(image_faults, .init = sweep_open, .fini = opencl_close, .timeout = 300);
TestSuite(svm_faults, .init = sweep_open, .fini = opencl_close, .timeout = 300);

static const size_t corner[3] = {0};
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static uint8_t bytes[SIZE];

static cl_mem filled_buffer(size_t size, uint8_t byte)
{
    cl_mem buffer = NULL;
    MAKE(buffer, clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status));
    TRY(clEnqueueFillBuffer(queue, buffer, &byte, 1, 0, size, NO_EVENTS));
    return buffer;
}

/* Also spoils the bytes, so that no later check passes by them. */
static void check_bytes(uint8_t byte, size_t size)
{
    if (bytes[0] != byte || memcmp(bytes, bytes + 1, size - 1) != 0)
        assert_all(bytes, byte, size);
    memset(bytes, 0xEE, size);
}

static void check(cl_mem buffer, size_t offset, size_t size, uint8_t byte)
{
    TRY(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, bytes, NO_EVENTS));
    check_bytes(byte, size);
}

static void release(cl_mem memory)
{
    SURELY(OK(clReleaseMemObject(memory)));
}

/* Gives the layer something to hand back, so that it tries a failed call again. */
static void leave_idle(void)
{
    OK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_ONLY, KIB, NULL, NULL)));
}

#define RETRIED(call) \
    do {              \
        leave_idle(); \
        TRY(call);    \
    } while (0)

static void begin(cl_context in)
{
    context = in;
    MAKE(queue, clCreateCommandQueue(context, cl_env.device, 0, &status));
}

static void end(void)
{
    TRY(clFinish(queue));
    SURELY(OK(clReleaseCommandQueue(queue)));
}

static void use_a_new_context(void)
{
    MAKE(context, clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, &status));
    cl_uint count = 0;
    SURELY(OK(clRetainContext(context)));
    TRY(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    cr_assert_geq(count, 2);
    SURELY(OK(clReleaseContext(context)));
    begin(context);
    SURELY(OK(clRetainCommandQueue(queue)));
    TRY(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    cr_assert_eq(count, 2);
    SURELY(OK(clReleaseCommandQueue(queue)));
    cl_mem buffer = filled_buffer(SIZE, 1);
    check(buffer, 0, SIZE, 1);
    release(buffer);
    end();
    SURELY(OK(clReleaseContext(context)));
}

Test(faults, while_a_context_is_tried_and_used)
{
    sweep(use_a_new_context);
}

static void use_a_sub_buffer(void)
{
    begin(cl_env.context);
    cl_mem neighbour = filled_buffer(SIZE, 1), parent = filled_buffer(SIZE, 2), part = NULL;
    leave_idle();
    MAKE(part, clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                 &(cl_buffer_region){HALF, HALF}, &status));
    size_t offset = 0;
    cl_mem_flags flags = 0;
    TRY(clGetMemObjectInfo(part, CL_MEM_OFFSET, sizeof offset, &offset, NULL));
    TRY(clGetMemObjectInfo(parent, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    cr_assert(offset == HALF && flags == CL_MEM_READ_WRITE);
    TRY(clEnqueueFillBuffer(queue, part, "\3", 1, 0, HALF, NO_EVENTS));
    check(neighbour, 0, SIZE, 1);
    check(parent, 0, HALF, 2);
    check(parent, HALF, HALF, 3);
    cl_uint count = 0;
    TRY(clGetMemObjectInfo(neighbour, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    cr_assert_geq(count, 1);
    release(parent);
    release(part);
    release(neighbour);
    end();
}

Test(faults, a_sub_buffer_stays_within_its_parent)
{
    sweep(use_a_sub_buffer);
}

static void CL_CALLBACK count_destruction(cl_mem buffer, void *count)
{
    (void)buffer;
    ++*(_Atomic int *)count;
}

static void release_in_flight(void)
{
    static _Atomic int destroyed;
    destroyed = 0;
    begin(cl_env.context);
    cl_command_queue held = queue;
    cl_event gate = NULL, last = NULL;
    MAKE(gate, clCreateUserEvent(context, &status));
    OK(clEnqueueBarrierWithWaitList(held, 1, &gate, NULL));
    cl_mem first = filled_buffer(SIZE, 1), late = filled_buffer(SIZE, 1);
    TRY(clSetMemObjectDestructorCallback(late, count_destruction, &destroyed));
    OK(clEnqueueMarkerWithWaitList(held, 0, NULL, &last));
    release(first);
    SURELY(OK(clReleaseCommandQueue(held)));
    release(late);

    begin(cl_env.context);
    cl_mem second = filled_buffer(SIZE, 2);
    TRY(clFinish(queue));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    check(second, 0, SIZE, 2);
    OK(clReleaseEvent(last));
    OK(clReleaseEvent(gate));
    release(second);
    end();
    EVENTUALLY(destroyed == 1);
}

Test(faults, what_is_released_in_flight_is_not_reused_early)
{
    sweep(release_in_flight);
}

/* The bytes pass through each command in turn. */
static void relay_through_buffers(void)
{
    static const size_t region[3] = {64, SIZE / 64, 1};
    begin(cl_env.context);
    cl_mem a = filled_buffer(SIZE, 0), b = filled_buffer(SIZE, 0);
    RETRIED(clEnqueueWriteBuffer(queue, a, CL_TRUE, 0, SIZE, memset(bytes, 1, SIZE), NO_EVENTS));
    RETRIED(clEnqueueCopyBuffer(queue, a, b, 0, 0, SIZE, NO_EVENTS));
    RETRIED(clEnqueueReadBufferRect(queue, b, CL_TRUE, corner, corner, region, 0, 0, 0, 0, bytes,
                                    NO_EVENTS));
    check_bytes(1, SIZE);
    RETRIED(clEnqueueWriteBufferRect(queue, a, CL_TRUE, corner, corner, region, 0, 0, 0, 0,
                                     memset(bytes, 2, SIZE), NO_EVENTS));
    RETRIED(clEnqueueCopyBufferRect(queue, a, b, corner, corner, region, 0, 0, 0, 0, NO_EVENTS));
    release(a);
    void *mapped = NULL;
    MAKE(mapped, clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_READ, 0, SIZE, NO_EVENTS, &status));
    memcpy(bytes, mapped, SIZE);
    check_bytes(2, SIZE);
    RETRIED(clEnqueueUnmapMemObject(queue, b, mapped, NO_EVENTS));
    release(b);
    end();
}

Test(faults, buffer_commands_move_the_right_bytes)
{
    sweep(relay_through_buffers);
}

static const char *const add_source = "kernel void add(global uchar *to, global uchar *from)"
                                      "{ to[get_global_id(0)] += from[get_global_id(0)]; }";

static void run_kernels(void)
{
    begin(cl_env.context);
    cl_mem to = filled_buffer(SIZE, 1), from = filled_buffer(SIZE, 2);
    cl_kernel copy = NULL;
    MAKE(copy, clCloneKernel(kernel, &status));
    TRY(clSetKernelArg(copy, 0, sizeof to, &to));
    TRY(clSetKernelArg(copy, 1, sizeof from, &from));
    SURELY(OK(clRetainKernel(copy)));
    SURELY(OK(clReleaseKernel(copy)));
    RETRIED(clEnqueueNDRangeKernel(queue, copy, 1, NULL, &(size_t){2}, &(size_t){1}, NO_EVENTS));
    RETRIED(clEnqueueTask(queue, copy, NO_EVENTS));
    release(from);
    SURELY(OK(clReleaseKernel(copy)));
    release(filled_buffer(SIZE, 9));
    check(to, 0, 1, 5);
    check(to, 1, 1, 3);
    release(to);
    end();
}

Test(faults, kernels_keep_their_arguments)
{
    kernel = new_kernel(add_source, "add", "");
    sweep(run_kernels);
    OK(clReleaseKernel(kernel));
}

static void relay_through_images(void)
{
    static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    static const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    static const size_t region[3] = {SIDE, SIDE, 1};
    begin(cl_env.context);
    cl_mem images[4], buffer = filled_buffer(IMAGE_BYTES, 0);
    leave_idle();
    MAKE(images[0], clCreateImage(context, 0, &format, &shape, NULL, &status));
    leave_idle();
    MAKE(images[1], clCreateImageWithProperties(context, NULL, 0, &format, &shape, NULL, &status));
    leave_idle();
    MAKE(images[2], clCreateImage2D(context, 0, &format, SIDE, SIDE, 0, NULL, &status));
    leave_idle();
    MAKE(images[3], clCreateImage3D(context, 0, &format, SIDE, SIDE, 2, 0, 0, NULL, &status));

    RETRIED(
        clEnqueueFillImage(queue, images[0], (cl_uint[]){1, 1, 1, 1}, corner, region, NO_EVENTS));
    RETRIED(clEnqueueCopyImage(queue, images[0], images[1], corner, corner, region, NO_EVENTS));
    RETRIED(clEnqueueCopyImageToBuffer(queue, images[1], buffer, corner, region, 0, NO_EVENTS));
    RETRIED(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, NO_EVENTS));
    RETRIED(clEnqueueCopyBufferToImage(queue, buffer, images[2], 0, corner, region, NO_EVENTS));
    release(buffer);
    RETRIED(clEnqueueReadImage(queue, images[2], CL_TRUE, corner, region, 0, 0, bytes, NO_EVENTS));
    check_bytes(1, IMAGE_BYTES);
    RETRIED(clEnqueueWriteImage(queue, images[3], CL_TRUE, corner, region, 0, 0,
                                memset(bytes, 2, IMAGE_BYTES), NO_EVENTS));
    size_t row = 0, slice = 0;
    uint8_t *mapped = NULL;
    MAKE(mapped, clEnqueueMapImage(queue, images[3], CL_TRUE, CL_MAP_READ, corner, region, &row,
                                   &slice, NO_EVENTS, &status));
    memcpy(bytes, mapped + (SIDE - 1) * row, IMAGE_BYTES / SIDE);
    check_bytes(2, IMAGE_BYTES / SIDE);
    TRY(clEnqueueUnmapMemObject(queue, images[3], mapped, NO_EVENTS));
    for (size_t i = 0; i < 4; i++)
        release(images[i]);
    end();
}

Test(image_faults, image_commands_move_the_right_bytes)
{
    sweep(relay_through_images);
}

static uint8_t *filled_svm(uint8_t byte)
{
    void *pointer = NULL;
    TRY((pointer = clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0)) ? CL_SUCCESS
                                                                    : CL_OUT_OF_RESOURCES);
    RETRIED(clEnqueueSVMMemFill(queue, pointer, &byte, 1, SIZE, NO_EVENTS));
    return pointer;
}

static void use_svm(void)
{
    begin(cl_env.context);
    uint8_t *const to = filled_svm(1), *const from = filled_svm(2);
    RETRIED(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){to}, NULL, 0, NO_EVENTS));
    TRY(clSetKernelArgSVMPointer(kernel, 0, to));
    TRY(clSetKernelArgSVMPointer(kernel, 1, from));
    TRY(clEnqueueTask(queue, kernel, NO_EVENTS));
    TRY(clEnqueueSVMFree(queue, 1, (void *[]){from}, NULL, NULL, NO_EVENTS));
    uint8_t *const other = filled_svm(9);
    RETRIED(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, to, 1, NO_EVENTS));
    check_bytes(3, 1);
    RETRIED(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, to + HALF, HALF, NO_EVENTS));
    memcpy(bytes, to + HALF, HALF);
    check_bytes(1, HALF);
    TRY(clFinish(queue));
    SURELY(clSVMFree(context, other));
    RETRIED(clEnqueueSVMUnmap(queue, to + HALF, NO_EVENTS));
    end();
    SURELY(clSVMFree(context, to));
}

Test(svm_faults, svm_is_freed_once_and_in_its_turn)
{
    kernel = new_kernel(add_source, "add", "");
    sweep(use_svm);
    OK(clReleaseKernel(kernel));
}
