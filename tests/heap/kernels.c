/* Allocating and freeing in kernels. */
#include "fixture.h"

#include "base/random.h"

TestSuite(heap_kernels, .init = heap_open, .fini = heap_close);

Test(heap_kernels, a_full_heap_refuses_counts_grows_and_keeps_its_refs)
{
    enum { COUNT = 4096 };
    block *const blocks = blocks_of(COUNT, 20, 4);
    new_heap(64 * KIB);
    const size_t refused = replace_in_kernel(blocks, COUNT);
    cr_assert_gt((COUNT - refused) * 20, 64 * KIB * 94 / 100);
    cr_assert(stats().refused == refused && stats().refused_bytes == 20 * refused);
    assert_holds(blocks, COUNT);

    OK(clp_heap_grow(heap, cl_env.queue, 64 * KIB + stats().refused_bytes * 11 / 10));
    for (size_t i = 0; i < COUNT; i++)
        blocks[i].replace = !blocks[i].ref;
    cr_assert_eq(replace_in_kernel(blocks, COUNT), 0);
    assert_holds(blocks, COUNT);
}

Test(heap_kernels, an_emptied_heap_serves_any_size_again)
{
    static const cl_uint sizes[] = {64, 64 * KIB, 12, 2 * KIB, 3, 4 * KIB, 1024};
    new_heap(192 * KIB);
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        const size_t count = sizes[k] < 64 ? 2048 : 128 * KIB / sizes[k];
        block *const blocks = blocks_of(count, sizes[k], sizes[k] & -sizes[k] & 0x1FFF ?: 4096);
        cr_assert_eq(replace_in_kernel(blocks, count), 0, "size %u", sizes[k]);
        assert_holds(blocks, count);
        mark_to_free(blocks, count, 1);
        replace_in_kernel(blocks, count);
    }
}

Test(heap_kernels, a_freed_block_returns_in_the_next_launch_and_not_before)
{
    enum { COUNT = 512 };
    block *const blocks = blocks_of(COUNT, 128, 128);
    new_heap(32 * KIB);
    const size_t fit = COUNT - replace_in_kernel(blocks, COUNT);
    cr_assert_eq(fit, 30 * KIB / 128);
    cr_assert_eq(replace_in_kernel(blocks, COUNT), COUNT);
    cr_assert_eq(replace_in_kernel(blocks, COUNT), COUNT - fit);
    assert_holds(blocks, COUNT);
}

Test(heap_kernels, holes_are_filled_before_another_page_is_taken)
{
    const size_t count = 1024 * scale();
    block *const blocks = blocks_of(count, 5, 1), *const more = blocks_of(count / 4, 5, 1);
    new_heap(16 * MIB);
    replace_on_host(blocks, count);
    mark_to_free(blocks, count, 4);
    replace_in_kernel(blocks, count);
    const uint64_t held = stats().held;
    cr_assert_eq(replace_in_kernel(more, count / 4), 0);
    cr_assert_eq(stats().held, held);
    for (size_t i = 0; i < count / 4; i++)
        blocks[4 * i] = more[i];
    assert_holds(blocks, count);
}

Test(heap_kernels, nothing_is_refused_at_90_percent_however_blocks_are_replaced)
{
    const size_t count = 16 * KIB * (scale() > 16 ? 64 : scale() > 1 ? 4 : 1);
    block *const blocks = blocks_of(count, 0, 4);
    new_heap(count * 28 * 10 / 9);
    uint64_t seed = 3;
    for (size_t round = 0; round < (scale() > 1 ? 10 : 2); round++) {
        for (size_t i = 0; i < count; i++) {
            blocks[i].replace = !blocks[i].ref;
            blocks[i].next_size = 12 + 4 * (clp_random(&seed) % 9);
        }
        cr_assert_eq(replace_in_kernel(blocks, count), 0, "in round %zu", round);
        for (size_t i = 0; i < count; i++) {
            blocks[i].replace = clp_random(&seed) >> 20 & 1;
            blocks[i].next_size = 0;
        }
        replace_in_kernel(blocks, count);
    }
    assert_holds(blocks, count);
}

Test(heap_kernels, small_blocks_leave_room_for_large_ones)
{
    const size_t count = 4096 * scale(), large = count * 32 / (64 * KIB);
    new_heap(3 * count * 32);
    block *const blocks = blocks_of(count, 0, 4);
    for (size_t i = 0; i < count; i++)
        blocks[i].next_size = 16 + i % 9 * 4;
    cr_assert_eq(replace_in_kernel(blocks, count), 0);
    cr_assert_eq(replace_in_kernel(blocks_of(large, 64 * KIB, 4096), large), 0);
}

Test(heap_kernels, a_small_heap_serves_small_and_large_blocks_in_one_launch)
{
    enum { COUNT = 8 };
    block *const blocks = blocks_of(COUNT, 16, 4);
    blocks[1].next_size = blocks[4].next_size = 3000;
    new_heap(32 * KIB);
    cr_assert_eq(replace_in_kernel(blocks, COUNT), 0);
    assert_holds(blocks, COUNT);
}

Test(heap_kernels, a_request_that_no_heap_could_meet_is_refused)
{
    cl_kernel kernel = heap_kernel("kernel void run(global void *heap, global uint *out) {\n"
                                   "    out[0] = CLP_ALLOC(heap, 0, 4);\n"
                                   "    out[1] = CLP_ALLOC(heap, 65537, 1);\n"
                                   "    out[2] = CLP_ALLOC(heap, 8, 12);\n"
                                   "    out[3] = CLP_ALLOC(heap, 8, 8192);\n"
                                   "    out[4] = CLP_ALLOC(heap, 0xFFFFFFFFU, 4096);\n"
                                   "    out[5] = CLP_ALLOC(heap, (1UL << 32) + 4, 4);\n"
                                   "}",
                                   NULL);
    clp_ref refs[6] = {1, 1, 1, 1, 1, 1};
    new_heap(MIB);
    run_with(kernel, 1, refs, sizeof refs);
    cr_assert_arr_eq(refs, (clp_ref[6]){0}, sizeof refs);
    cr_assert(stats().refused == 6 && stats().blocks == 0);
    cr_assert_eq(stats().refused_bytes, 65537 + 16 + 0xFFFFFFFFULL + (1ULL << 32) + 4);
    clReleaseKernel(kernel);
}

static const char pusher[] =
    "kernel void run(global void *heap, uint head) {\n"
    "    global uint *const first = CLP_DEREF(heap, head);\n"
    "    const clp_ref node = CLP_ALLOC(heap, 4, 4);\n"
    "    *(global uint *)CLP_DEREF(heap, node) = atomic_xchg(first, node);\n"
    "}";

static clp_ref new_list(cl_kernel kernel)
{
    unsigned char *const base = map(CL_MAP_WRITE);
    const clp_ref head = clp_heap_alloc(heap, 4, 4, NULL);
    *(clp_ref *)CLP_DEREF(base, head) = 0;
    unmap();
    OK(clSetKernelArg(kernel, 1, sizeof head, &head));
    return head;
}

static size_t list_length(clp_ref head)
{
    const unsigned char *const base = map(CL_MAP_READ);
    size_t length = 0;
    while ((head = *(const clp_ref *)CLP_DEREF(base, head)) && length < MIB)
        length++;
    unmap();
    return length;
}

Test(heap_kernels, launches_in_different_queues_take_turns)
{
    cl_command_queue_properties can = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_QUEUE_PROPERTIES, sizeof can, &can, NULL));
    cl_command_queue queues[] = {new_queue(can & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                 new_queue(0)};
    cl_kernel kernel = heap_kernel(pusher, NULL);
    new_heap(MIB);
    const clp_ref head = new_list(kernel);
    for (size_t k = 0; k < 12; k++) {
        OK(clp_heap_bind(heap, queues[k / 3 % 2], kernel, 0));
        launch(queues[k / 3 % 2], kernel, 256);
    }
    cr_assert(list_length(head) == 12 * 256 && stats().blocks == 12 * 256 + 1);
    clReleaseCommandQueue(queues[0]);
    clReleaseCommandQueue(queues[1]);
    clReleaseKernel(kernel);
}

Test(heap_kernels, a_launch_that_was_not_bound_again_still_gets_blocks_of_its_own)
{
    cl_kernel kernel = heap_kernel(pusher, NULL);
    new_heap(MIB);
    new_list(kernel);
    OK(clp_heap_bind(heap, cl_env.queue, kernel, 0));
    const clp_ref head = new_list(kernel);
    launch(cl_env.queue, kernel, 600);
    launch(cl_env.queue, kernel, 600);
    cr_assert(list_length(head) == 1200 && stats().blocks == 1202);
    clReleaseKernel(kernel);
}
