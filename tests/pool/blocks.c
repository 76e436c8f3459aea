/* Buffers and slices on a real device. */
#include "fixture.h"

TestSuite(blocks, .init = pool_open, .fini = pool_close);

static size_t base_alignment(void)
{
    cl_uint bits = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    return bits / 8;
}

static uint64_t mem_info(cl_mem buffer, cl_mem_info what)
{
    uint64_t value = 0;
    OK(clGetMemObjectInfo(buffer, what, sizeof value, &value, NULL));
    return value;
}

Test(blocks, buffers_have_aligned_origins_and_exact_sizes)
{
    const size_t sizes[] = {676, 676, 100, 1, 70001};
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        const block buffer = take(CLP_KIND_BUFFER, NULL, sizes[i]);
        cr_assert_eq(locate(buffer).offset % base_alignment(), 0);
        cr_assert_eq(mem_info(buffer.at.buffer, CL_MEM_SIZE), sizes[i]);
    }
}

Test(blocks, small_buffers_take_one_base_alignment_in_bytes_not_in_bits)
{
    for (int i = 0; i < 1000; i++)
        take(CLP_KIND_BUFFER, NULL, 100);
    cr_assert_eq(stats().requested, 100000);
    cr_assert_eq(stats().requested + stats().padding, 1000 * base_alignment());
    cr_assert_eq(stats().reserved, 1024 * base_alignment());
}

Test(blocks, neighbours_of_odd_sizes_keep_their_own_bytes)
{
    FOR_EACH_KIND(kind)
    {
        block all[60];
        for (size_t i = 0; i < CLP_COUNT(all); i++) {
            OK(try_alloc(kind, NULL, 1 + i / 3 * 37, 1, &all[i]));
            fill(cl_env.queue, all[i], (uint8_t)i, NULL);
        }
        for (size_t i = 0; i < CLP_COUNT(all); i++)
            cr_assert(holds(cl_env.queue, all[i], (uint8_t)i));
    }
}

Test(blocks, a_very_large_request_holds_exactly_its_size)
{
    FOR_EACH_KIND(kind)
    {
        block large;
        OK(try_alloc(kind, NULL, 64 * MIB, 0, &large));
        cr_assert_eq(stats().reserved, 64 * MIB);
        give(NULL, large);
        cr_assert_eq(clp_pool_trim(pool, 0), 64 * MIB);
    }
}

Test(blocks, a_loop_reaches_the_driver_once)
{
    cl_command_queue queues[] = {NULL, cl_env.queue};
    for (size_t i = 0; i < CLP_COUNT(queues); i++) {
        KINDS_UP_TO(queues[i] ? CLP_KIND_SVM : CLP_KIND_PINNED, kind)
        {
            use_config((clp_pool_config){0});
            for (int round = 0; round < 10000; round++)
                give(queues[i], take(kind, queues[i], 96 * KIB));
            cr_assert_eq(stats().driver_allocations, 1);
            cr_assert_eq(stats().sub_buffers, kind == CLP_KIND_BUFFER);
            cr_assert_eq(stats().allocations, 10000);
        }
    }
}

Test(blocks, slices_lie_back_to_back_and_never_in_a_buffers_chunk)
{
    const size_t sizes[] = {13, 1001};
    const clp_slice buffer = locate(take(CLP_KIND_BUFFER, NULL, 13));
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        clp_slice first, second;
        OK(clp_slice_alloc(pool, NULL, sizes[i], 1, &first));
        OK(clp_slice_alloc(pool, NULL, sizes[i], 1, &second));
        cr_assert_eq(second.offset, first.offset + sizes[i]);
        cr_assert_neq(first.buffer, buffer.buffer);
    }
}

Test(blocks, with_a_single_chunk_all_slices_share_one_buffer_until_it_is_full)
{
    use_config((clp_pool_config){.single_chunk = true, .chunk_size = 4 * MIB});
    const block small = take(CLP_KIND_SLICE, NULL, 12), large = take(CLP_KIND_SLICE, NULL, 3 * MIB);
    cr_assert_eq(small.at.buffer, large.at.buffer);
    block none;
    FAILS(try_alloc(CLP_KIND_SLICE, NULL, MIB, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "single chunk has 4194304");
    give(NULL, small);
    give(NULL, large);
    cr_assert_eq(take(CLP_KIND_SLICE, NULL, 4 * MIB).at.offset, 0);
}

Test(blocks, a_handle_that_the_user_retained_outlives_the_pool)
{
    cl_mem buffer = take(CLP_KIND_BUFFER, NULL, 100).at.buffer;
    OK(clRetainMemObject(buffer));
    use_config((clp_pool_config){0});
    cl_uint references = 0;
    OK(clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof references, &references, NULL));
    cr_assert_eq(references, 1);
    clReleaseMemObject(buffer);
}

Test(blocks, a_kept_handle_is_released_before_another_overlaps_it)
{
    const block first = take(CLP_KIND_BUFFER, NULL, 1000);
    cl_uint references = 0;
    OK(clRetainMemObject(first.at.buffer));
    give(NULL, first);
    cr_assert(overlap(locate(take(CLP_KIND_BUFFER, NULL, 2000)), locate(first)));
    OK(clGetMemObjectInfo(first.at.buffer, CL_MEM_REFERENCE_COUNT, sizeof references, &references,
                          NULL));
    cr_assert_eq(references, 1);
    clReleaseMemObject(first.at.buffer);
}

Test(blocks, the_configs_flags_reach_the_buffers)
{
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR;
    use_config((clp_pool_config){.flags = flags});
    const block buffer = take(CLP_KIND_BUFFER, NULL, 100);
    cr_assert_eq(mem_info(locate(buffer).buffer, CL_MEM_FLAGS), flags);
    cr_assert(mem_info(buffer.at.buffer, CL_MEM_FLAGS) & CL_MEM_READ_ONLY);
    cr_assert_eq(mem_info(take(CLP_KIND_SLICE, NULL, 100).at.buffer, CL_MEM_FLAGS), flags);
}

Test(blocks, a_view_is_the_part_of_the_buffer_that_was_asked_for)
{
    const size_t unit = base_alignment();
    take(CLP_KIND_BUFFER, NULL, unit); /* so that the next does not begin its chunk */
    const block buffer = take(CLP_KIND_BUFFER, NULL, 2 * unit);
    cl_int status = CL_SUCCESS;
    cl_mem view = clp_buffer_view(pool, buffer.at.buffer, unit, unit, &status);
    OK(status);
    fill(cl_env.queue, buffer, 1, NULL);
    fill(cl_env.queue, (block){.at = {view, 0, unit}}, 2, NULL);
    cr_assert(holds(cl_env.queue, (block){.at = {buffer.at.buffer, 0, unit}}, 1));
    cr_assert(holds(cl_env.queue, (block){.at = {buffer.at.buffer, unit, unit}}, 2));

    cr_assert_null(clp_buffer_view(pool, buffer.at.buffer, 4, 4, &status));
    FAILS(status, CL_MISALIGNED_SUB_BUFFER_OFFSET, "base alignment");
    cr_assert_null(clp_buffer_view(pool, buffer.at.buffer, unit, unit + 1, &status));
    FAILS(status, CL_INVALID_VALUE, "outside");
    cr_assert_null(clp_buffer_view(pool, buffer.at.buffer, SIZE_MAX, 2, &status));
    FAILS(status, CL_INVALID_VALUE, "outside");
    cr_assert_null(clp_buffer_view(pool, buffer.at.buffer, 0, 0, &status));
    FAILS(status, CL_INVALID_BUFFER_SIZE, "0 bytes");
    cr_assert_null(clp_buffer_view(pool, view, 0, 4, &status));
    FAILS(status, CL_INVALID_MEM_OBJECT, "not from this pool");
    clReleaseMemObject(view);
}

Test(blocks, a_whole_buffer_can_back_an_image_and_is_reused_at_its_own_size)
{
    cl_int status = CL_SUCCESS;
    cl_mem whole = clp_buffer_alloc_whole(pool, NULL, 4000, &status);
    OK(status);
    cr_assert_eq(mem_info(whole, CL_MEM_ASSOCIATED_MEMOBJECT), 0);
    cr_assert_eq(mem_info(whole, CL_MEM_SIZE), 4000);
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1000, .buffer = whole};
    cl_mem image = clCreateImage(cl_env.context, CL_MEM_READ_ONLY, &format, &shape, NULL, &status);
    OK(status);
    clReleaseMemObject(image);

    OK(clp_buffer_free(pool, NULL, whole));
    FAILS(clp_buffer_free(pool, NULL, whole), CL_INVALID_MEM_OBJECT, "double free");
    cr_assert_neq(clp_buffer_alloc_whole(pool, NULL, 3999, NULL), whole);
    cr_assert_eq(clp_buffer_alloc_whole(pool, NULL, 4000, NULL), whole);
}

Test(blocks, a_loose_buffer_is_whole_and_serves_sizes_down_to_half_its_own)
{
    use_config((clp_pool_config){.flags = CLP_MEM_LOOSE_SIZE | CL_MEM_READ_ONLY});
    const size_t sizes[] = {8 * MIB - 1000, 8 * MIB, 4 * MIB, 4 * MIB - 1};
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        const block loose = take(CLP_KIND_BUFFER, cl_env.queue, sizes[i]);
        size_t size = 0;
        OK(clGetMemObjectInfo(loose.at.buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
        cr_assert(size >= sizes[i] && size <= 2 * sizes[i]);
        cr_assert(locate(loose).buffer == loose.at.buffer && stats().requested == sizes[i]);
        cr_assert_eq(stats().driver_allocations, i < 3 ? 1 : 2);
        OK(clp_pool_check(pool));
        give(cl_env.queue, loose);
    }
    size_t exact = 0;
    OK(clGetMemObjectInfo(clp_buffer_alloc_whole(pool, NULL, 3 * MIB + 1, NULL), CL_MEM_SIZE,
                          sizeof exact, &exact, NULL));
    cr_assert_eq(exact, 3 * MIB + 1);
}

Test(blocks, a_buffer_is_judged_by_the_device_and_the_type)
{
    cl_mem buffer = take(CLP_KIND_BUFFER, NULL, 100).at.buffer;
    OK(clp_buffer_suits(buffer, 32, cl_env.device, sizeof(cl_float4)));
    OK(clp_buffer_suits(buffer, 3, cl_env.device, 0));
    FAILS(clp_buffer_suits(buffer, 4, cl_env.device, 8), CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "4 past a multiple of 8");
    FAILS(clp_buffer_suits(buffer, 0, cl_env.device, MIB), CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "less than");
    FAILS(clp_buffer_suits(buffer, 100, cl_env.device, 4), CL_INVALID_VALUE, "outside");
    FAILS(clp_buffer_suits(buffer, 0, cl_env.device, 12), CL_INVALID_VALUE, "power of two");
    FAILS(clp_buffer_suits(buffer, 0, NULL, 4), CL_INVALID_DEVICE, "context");
    FAILS(clp_buffer_suits(NULL, 0, cl_env.device, 4), CL_INVALID_MEM_OBJECT, "NULL");
}

typedef struct leaks {
    size_t chunk_bytes, count;
    clp_walk_entry blocks[8];
} leaks;

static bool note_leak(void *user, const clp_walk_entry *entry)
{
    leaks *const found = user;
    if (entry->is_chunk)
        found->chunk_bytes += entry->size;
    else
        found->blocks[found->count++] = *entry;
    return found->count < CLP_COUNT(found->blocks);
}

Test(blocks, a_walk_lists_each_chunk_and_exactly_the_live_blocks)
{
    FOR_EACH_KIND(kind)
    {
        use_config((clp_pool_config){0});
        give(cl_env.queue, take(kind, NULL, 10));
        const block kept[] = {take(kind, cl_env.queue, 11), take(kind, NULL, 10),
                              take(kind, NULL, 5000)};
        give(NULL, take(kind, NULL, 10));
        give(cl_env.queue, take(kind, NULL, 10));
        give(cl_env.queue, take(kind, NULL, 7000));

        leaks found = {0};
        OK(clp_pool_walk(pool, note_leak, &found));
        cr_assert_eq(found.chunk_bytes, stats().reserved);
        cr_assert_eq(found.count, CLP_COUNT(kept));
        for (size_t i = 0; i < found.count; i++) {
            const clp_walk_entry *entry = found.blocks;
            while (entry < found.blocks + found.count - 1 && entry->size != kept[i].at.size)
                entry++;
            cr_assert(entry->kind == kind && entry->size == kept[i].at.size &&
                      entry->buffer == kept[i].at.buffer);
            cr_assert_eq(kind >= CLP_KIND_SVM ? (uintptr_t)entry->pointer : entry->offset,
                         locate(kept[i]).offset);
        }
    }
}
