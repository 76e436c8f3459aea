/* Each mistake gets a code and a message, and leaves the pool intact, as closing it checks. */
#include "fixture.h"

TestSuite(mistakes, .init = pool_open, .fini = pool_close);

static const size_t small_and_large[] = {12, 10, 5000};

static cl_int not_live(clp_kind kind)
{
    return kind == CLP_KIND_BUFFER ? CL_INVALID_MEM_OBJECT : CL_INVALID_VALUE;
}

Test(mistakes, a_double_free_is_refused_however_the_block_was_freed)
{
    cl_command_queue queues[] = {NULL, cl_env.queue};
    FOR_EACH_KIND(kind)
    {
        for (size_t i = 0; i < CLP_COUNT(small_and_large) * 4; i++) {
            const block twice = take(kind, NULL, small_and_large[i / 4]);
            give(queues[i % 2], twice);
            FAILS(try_free(queues[i / 2 % 2], twice), not_live(kind), "double free");
            if (kind != CLP_KIND_PINNED)
                FAILS(try_free_after(twice, 0, NULL), not_live(kind), "double free");
        }
    }
    cr_assert_eq(stats().blocks, 0);
}

Test(mistakes, an_interior_pointer_or_offset_is_refused_with_its_distance)
{
    FOR_EACH_KIND(kind)
    {
        for (size_t i = 0; kind != CLP_KIND_BUFFER && i < CLP_COUNT(small_and_large); i++) {
            const block live = take(kind, NULL, small_and_large[i]);
            block inside = live;
            inside.at.offset += 4;
            FAILS(try_free(NULL, inside), CL_INVALID_VALUE, "lies 4 bytes past");
            give(NULL, live);
        }
    }
}

Test(mistakes, another_pools_block_is_refused)
{
    clp_pool *const first = pool, *const second = clp_pool_create(cl_env.context, NULL, NULL);
    FOR_EACH_KIND(kind)
    {
        for (size_t i = 0; i < CLP_COUNT(small_and_large); i++) {
            const block theirs = take(kind, NULL, small_and_large[i]);
            pool = second;
            take(kind, NULL, small_and_large[i]);
            FAILS(try_free(NULL, theirs), not_live(kind), "not from this pool");
            pool = first;
            give(NULL, theirs);
        }
    }
    clp_pool_destroy(second);
}

Test(mistakes, a_block_of_one_kind_is_not_taken_for_another)
{
    const block slice = take(CLP_KIND_SLICE, NULL, 12), buffer = take(CLP_KIND_BUFFER, NULL, 12);
    FAILS(clp_buffer_free(pool, NULL, slice.at.buffer), CL_INVALID_MEM_OBJECT,
          "not from this pool");
    FAILS(clp_slice_free(pool, NULL, buffer.at), CL_INVALID_VALUE, "not from this pool");
    FAILS(clp_slice_free(pool, NULL, (clp_slice){NULL, 12, 12}), CL_INVALID_VALUE,
          "not from this pool");
    cr_assert_eq(stats().blocks, 2);
}

Test(mistakes, impossible_sizes_and_alignments_are_named)
{
    FOR_EACH_KIND(kind)
    {
        block none;
        take(kind, NULL, 12); /* so that the fast path is open */
        FAILS(try_alloc(kind, NULL, 0, 4, &none), CL_INVALID_BUFFER_SIZE, "0 bytes");
        FAILS(try_alloc(kind, NULL, SIZE_MAX, 4, &none), CL_INVALID_BUFFER_SIZE, "overflow");
        FAILS(try_alloc(kind, NULL, SIZE_MAX - 100, 0, &none), CL_INVALID_BUFFER_SIZE, "overflow");
        FAILS(try_alloc(kind, NULL, SIZE_MAX / 2, 4, &none), CL_INVALID_BUFFER_SIZE,
              "maximum allocation");
        if (kind == CLP_KIND_BUFFER)
            continue;
        FAILS(try_alloc(kind, NULL, 12, 12, &none), CL_INVALID_VALUE, "12 is not a power of two");
        FAILS(try_alloc(kind, NULL, 999, 3, &none), CL_INVALID_VALUE, "3 is not a power of two");
        FAILS(try_alloc(kind, NULL, 1, SIZE_MAX / 2 + 1, &none), CL_INVALID_VALUE,
              "maximum allocation");
        cr_assert(!none.at.buffer && !none.at.offset);
    }
}

Test(mistakes, a_queue_or_event_of_another_context_is_refused_and_the_block_stays_live)
{
    cl_context other = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(other, cl_env.device, 0, NULL);
    cl_event events[] = {close_gate(NULL), clCreateUserEvent(other, NULL), NULL};
    FAILS(try_free(queue, take(CLP_KIND_PINNED, NULL, 12)), CL_INVALID_CONTEXT, "another context");
    use_config((clp_pool_config){0});
    FOR_EACH_DEVICE_KIND(kind)
    {
        for (size_t i = 0; i < CLP_COUNT(small_and_large); i++) {
            const block live = take(kind, NULL, small_and_large[i]);
            block none;
            FAILS(try_alloc(kind, queue, small_and_large[i], 4, &none), CL_INVALID_CONTEXT,
                  "another context");
            FAILS(try_free(queue, live), CL_INVALID_CONTEXT, "another context");
            FAILS(try_free_after(live, 2, events), CL_INVALID_CONTEXT, "another context");
            FAILS(try_free_after(live, 1, events + 2), CL_INVALID_EVENT, "NULL");
            FAILS(try_free_after(live, 1, NULL), CL_INVALID_EVENT_WAIT_LIST, "NULL");
            FAILS(try_free_after(live, UINT32_MAX, events), CL_INVALID_EVENT_WAIT_LIST, "the most");
            cr_assert_eq(stats().requested, small_and_large[i]);
            give(NULL, live);
        }
    }
    open_gate(events[0]);
    open_gate(events[1]);
    clReleaseCommandQueue(queue);
    clReleaseContext(other);
}

Test(mistakes, freeing_nothing_does_nothing)
{
    for (clp_kind kind = 0; kind <= CLP_KIND_SVM; kind++) {
        give(NULL, (block){.kind = kind});
        give(cl_env.queue, (block){.kind = kind});
    }
    clp_pool_destroy(NULL);
    cr_assert_eq(stats().pending, 0);
}

Test(mistakes, a_null_pool_is_an_error_and_no_crash)
{
    const block live = take(CLP_KIND_SLICE, NULL, 12);
    FAILS(clp_slice_alloc(pool, NULL, 12, 4, NULL), CL_INVALID_VALUE, "NULL");
    clp_pool *const real = pool;
    pool = NULL;
    for (clp_kind kind = 0; kind <= CLP_KIND_SVM; kind++) {
        block none;
        FAILS(try_alloc(kind, NULL, 12, 4, &none), CL_INVALID_VALUE, "pool is NULL");
        FAILS(try_alloc(kind, NULL, 5000, 4, &none), CL_INVALID_VALUE, "pool is NULL");
        FAILS(try_free(NULL, (block){kind, live.at}), CL_INVALID_VALUE, "pool is NULL");
    }
    FAILS(clp_pool_check(NULL), CL_INVALID_VALUE, "NULL");
    FAILS(clp_pool_walk(NULL, NULL, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(clp_svm_map(NULL, NULL, CL_MAP_READ), CL_INVALID_VALUE, "NULL");
    cr_assert_null(clp_buffer_view(NULL, live.at.buffer, 0, 1, NULL));
    cr_assert_eq(clp_pool_trim(NULL, 0) + stats().reserved, 0);
    pool = real;
}

static cl_int create(cl_context context, clp_pool_config config)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_pool_create(context, &config, &status));
    return status;
}

Test(mistakes, a_bad_config_is_explained)
{
    cl_context context = cl_env.context;
    cl_device_id stranger = NULL;
    FAILS(create(NULL, (clp_pool_config){0}), CL_INVALID_CONTEXT, "NULL");
    FAILS(create(context, (clp_pool_config){.spare[7] = 1}), CL_INVALID_VALUE, "spare");
    FAILS(create(context, (clp_pool_config){.num_devices = 1}), CL_INVALID_VALUE, "num_devices");
    FAILS(create(context, (clp_pool_config){.devices = &stranger, .num_devices = 1}),
          CL_INVALID_DEVICE, "not in the context");
    FAILS(create(context, (clp_pool_config){.svm_grain = 9}), CL_INVALID_VALUE, "svm_grain");
    FAILS(create(context, (clp_pool_config){.flags = CL_MEM_USE_HOST_PTR}), CL_INVALID_VALUE,
          "flags");
    FAILS(create(context, (clp_pool_config){.flags = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY}),
          CL_INVALID_VALUE, "flags");
    FAILS(
        create(context, (clp_pool_config){.flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS}),
        CL_INVALID_VALUE, "flags");
    FAILS(create(context, (clp_pool_config){.single_chunk = true, .chunk_size = 2, .limit = 1}),
          CL_INVALID_VALUE, "exceeds the limit");
    FAILS(create(context, (clp_pool_config){.record = "/nonexistent/trace.csv"}), CL_INVALID_VALUE,
          "/nonexistent/trace.csv");
}
