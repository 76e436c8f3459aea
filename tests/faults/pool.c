/* Every call of pool.h and malloc.h, under every fault. */
#include "inject.h"
#include "pool/fixture.h"
#include "support/inside.h"
#include "support/process.h"

#include <clpool/malloc.h>

static clp_pool_config config;
static cl_command_queue other_queue;
static cl_kernel kernel;

/* The blocks that the workload holds. Each is filled with its index as soon as it exists. */
static block live[64];
static size_t live_count;

static size_t hold(clp_kind kind, cl_command_queue queue, size_t size)
{
    const size_t i = live_count++;
    if (TRY(try_alloc(kind, queue, size, 4, &live[i]))) {
        fill(cl_env.queue, live[i], (uint8_t)i, NULL);
        OK(clFinish(cl_env.queue));
    } else {
        live[i].at.size = 0;
    }
    return i;
}

/* A free that fails must leave its block live, so it stays among those that are verified. */
static void drop(size_t i, cl_command_queue queue, cl_event event)
{
    if (live[i].at.size &&
        TRY(event ? try_free_after(live[i], 1, &event) : try_free(queue, live[i])))
        live[i].at.size = 0;
}

static void use_kind(clp_kind kind, cl_event pending)
{
    hold(kind, NULL, 12);
    hold(kind, cl_env.queue, 5000);
    drop(hold(kind, NULL, 10), NULL, NULL);
    drop(hold(kind, NULL, 12), cl_env.queue, NULL);
    drop(hold(kind, cl_env.queue, 12), other_queue, NULL);
    drop(hold(kind, NULL, 300 * KIB), cl_env.queue, NULL);
    drop(hold(kind, NULL, 1000), NULL, kind == CLP_KIND_PINNED ? NULL : pending);
}

/* Enough blocks that recalling their span needs more nodes. */
static void use_shard(void)
{
    clp_slice slices[40] = {0};
    TRY((act_contended(pool), CL_SUCCESS));
    for (size_t i = 0; i < CLP_COUNT(slices); i++)
        TRY(clp_slice_alloc(pool, NULL, 300, 4, &slices[i]));
    drop(hold(CLP_KIND_SLICE, NULL, 400), cl_env.queue, NULL);
    for (size_t i = 0; i < CLP_COUNT(slices); i++)
        if (!TRY(clp_slice_free(pool, NULL, slices[i])))
            OK(clp_slice_free(pool, NULL, slices[i]));
}

static bool count_entry(void *count, const clp_walk_entry *entry)
{
    *(size_t *)count += !entry->is_chunk;
    return true;
}

static void use_buffer_extras(void)
{
    cl_int status = CL_SUCCESS;
    block *const whole = &live[live_count++];
    *whole = (block){CLP_KIND_BUFFER, {.size = 1000}};
    if (!TRY((whole->at.buffer = clp_buffer_alloc_whole(pool, NULL, 1000, &status), status))) {
        whole->at.size = 0;
        return;
    }
    fill(cl_env.queue, *whole, (uint8_t)(live_count - 1), NULL);
    cl_mem view = NULL;
    if (TRY((view = clp_buffer_view(pool, whole->at.buffer, 0, 10, &status), status)))
        clReleaseMemObject(view);
    TRY(clp_buffer_suits(whole->at.buffer, 0, cl_env.device, 4));
}

static cl_int null_to_status(const void *pointer)
{
    return pointer ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static void use_malloc(void **block_out)
{
    char *pointer = NULL, *moved = NULL;
    if (!TRY(null_to_status(pointer = clp_calloc(pool, 3, 5))))
        return;
    pointer[14] = 42;
    for (size_t size = 16; size < 100000; size *= 20)
        pointer = TRY(null_to_status(moved = clp_realloc(pool, pointer, size))) ? moved : pointer;
    cr_assert(pointer[0] == 0 && pointer[14] == 42 && clp_usable_size(pool, pointer) >= 15);
    TRY(clp_svm_suits(pool, pointer, cl_env.device, 16));
    *block_out = pointer;
}

static clp_arena *use_arena(clp_kind kind)
{
    cl_int status = CL_SUCCESS;
    clp_arena *arena = NULL;
    if (!TRY((arena = clp_arena_create(pool, kind, 1024, &status), status)))
        return NULL;
    clp_arena_mark mark = 0;
    for (size_t i = 0; i < 3; i++) {
        clp_slice slice;
        if (kind == CLP_KIND_SLICE)
            TRY(clp_arena_alloc_slice(arena, cl_env.queue, 600, 4, &slice));
        else
            TRY((clp_arena_alloc_svm(arena, NULL, 600, 4, &status), status));
        if (i == 0)
            TRY((mark = clp_arena_get_mark(arena), CL_SUCCESS));
    }
    TRY(clp_arena_reset(arena, cl_env.queue, mark));
    return TRY(clp_arena_destroy(arena, other_queue)) ? NULL : arena;
}

static void verify_and_free_all(void)
{
    for (size_t i = 0; i < live_count; i++) {
        if (live[i].at.size &&
            !(holds(cl_env.queue, live[i], (uint8_t)i) && try_free(NULL, live[i]) == CL_SUCCESS))
            cr_assert_fail("block %zu is damaged or lost: %s", i, clp_last_error());
    }
}

static void workload(void)
{
    cl_int status = CL_SUCCESS;
    live_count = 0;
    if (!TRY((pool = clp_pool_create(cl_env.context, &config, &status), status)))
        return;
    cl_command_queue held = new_queue(0);
    cl_event gate = clCreateUserEvent(cl_env.context, NULL), pending = NULL;
    OK(clEnqueueMarkerWithWaitList(held, 1, &gate, &pending));
    FOR_EACH_KIND(kind)
    use_kind(kind, pending);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(held));
    clReleaseEvent(gate);
    clReleaseEvent(pending);
    clReleaseCommandQueue(held);

    use_shard();
    use_buffer_extras();
    clp_arena *const arenas[] = {use_arena(CLP_KIND_SLICE), use_arena(CLP_KIND_SVM)};
    void *from_malloc = NULL;
    bool mapped = TRY(clp_svm_map(pool, cl_env.queue, CL_MAP_READ | CL_MAP_WRITE));
    if (mapped) {
        use_malloc(&from_malloc);
        mapped = !TRY(clp_svm_unmap(pool, cl_env.queue));
    }
    TRY(clp_svm_bind(pool, kernel));
    TRY((clp_pool_trim(pool, 0), CL_SUCCESS));
    size_t walked = 0;
    if (TRY(clp_pool_walk(pool, count_entry, &walked)))
        cr_assert_eq(walked, stats().blocks);

    /* With the faults over, the pool is whole, its blocks untouched, and it still works. */
    heal();
    if (mapped)
        OK(clp_svm_unmap(pool, NULL));
    status = clp_pool_check(pool);
    cr_assert(status == CL_SUCCESS || (config.record && status == CL_OUT_OF_HOST_MEMORY), "%s",
              clp_last_error());
    verify_and_free_all();
    OK(clp_free(pool, from_malloc));
    OK(clp_arena_destroy(arenas[0], NULL) | clp_arena_destroy(arenas[1], NULL));
    FOR_EACH_KIND(kind)
    give(NULL, take(kind, NULL, 100));
    assert_drains();
    clp_pool_destroy(pool);
    pool = NULL;
}

/* Only the bytes that every size has are verified. */
static void use_realloc(cl_command_queue queue)
{
    static const size_t sizes[] = {9000, 3000, 300 * KIB};
    block *const one = &live[hold(CLP_KIND_BUFFER, NULL, 1000)];
    for (size_t i = 0; one->at.size && i < CLP_COUNT(sizes); i++) {
        cl_int status = CL_SUCCESS;
        cl_mem resized = NULL;
        if (TRY((resized = clp_buffer_realloc(pool, queue, one->at.buffer, sizes[i], &status),
                 status)))
            one->at.buffer = resized;
    }
    if (queue)
        OK(clFinish(queue));
}

static void use_block_map(size_t size)
{
    const block one = live[hold(CLP_KIND_SVM, NULL, size)];
    void *const pointer = (void *)one.at.offset;
    if (one.at.size && TRY(clp_svm_map_block(pool, cl_env.queue, pointer, CL_MAP_READ)) &&
        !TRY(clp_svm_unmap_block(pool, NULL, pointer)))
        clp_svm_unmap_block(pool, NULL, pointer); /* refused if only the wait had failed */
}

static void use_owned(void)
{
    const uint64_t before = stats().blocks;
    cl_int status = CL_SUCCESS;
    cl_mem owned = NULL;
    if (TRY((owned = clp_buffer_alloc_owned(pool, cl_env.queue, 1000, &status), status)))
        TRY(clReleaseMemObject(owned));
    while (stats().blocks != before) /* the destructor may run on a thread of the driver's */
        clp_yield();
}

static void reshaping_workload(void)
{
    live_count = 0;
    use_config(config);
    TRY(clp_svm_bind(pool, kernel));
    cl_command_queue loose = open_queue(false);
    use_realloc(NULL);
    use_realloc(cl_env.queue);
    use_realloc(loose);
    use_block_map(12);
    use_block_map(5000);
    OK(clp_pool_check(pool));
    verify_and_free_all();
    assert_drains();
    use_owned();
    OK(clp_pool_check(pool));
    clp_pool_destroy(pool);
    pool = NULL;
    if (loose)
        close_queue(loose);
}

/* Destroying has no way to fail, whatever is live or pending. */
static void destroy_workload(void)
{
    use_config((clp_pool_config){.svm_grain = CLP_SVM_COARSE});
    FOR_EACH_KIND(kind)
    {
        take(kind, NULL, 12);
        give(cl_env.queue, take(kind, NULL, 12));
        give(other_queue, take(kind, NULL, 5000));
    }
    OK(clp_svm_map(pool, NULL, CL_MAP_READ));
    TRY((clp_pool_destroy(pool), CL_SUCCESS));
    pool = NULL;
}

static void faults_open(void)
{
    opencl_open();
    other_queue = new_queue(0);
    kernel = new_kernel("kernel void nothing(void) {}", "nothing", NULL);
}

static void faults_close(void)
{
    clReleaseKernel(kernel);
    clReleaseCommandQueue(other_queue);
    pool_close();
}

TestSuite(pool_faults, .init = faults_open, .fini = faults_close);

Test(pool_faults, a_default_pool_survives_every_fault)
{
    cr_assert_gt(sweep(workload), 200);
}

Test(pool_faults, so_does_a_coarse_one_that_records_under_a_limit)
{
    config = (clp_pool_config){
        .svm_grain = CLP_SVM_COARSE, .limit = 2 * MIB, .record = scratch_path("trace")};
    cr_assert_gt(sweep(workload), 200);
}

Test(pool_faults, so_does_a_debug_one)
{
    config = (clp_pool_config){.svm_grain = CLP_SVM_COARSE, .debug = true};
    cr_assert_gt(sweep(workload), 200);
}

Test(pool_faults, so_do_resizing_mapping_one_block_and_owning)
{
    const clp_pool_config configs[] = {{0}, {.flags = CLP_MEM_LOOSE_SIZE}, {.debug = true}};
    for (size_t i = 0; i < CLP_COUNT(configs); i++) {
        config = configs[i];
        config.svm_grain = CLP_SVM_COARSE;
        cr_assert_gt(sweep(reshaping_workload), 100);
    }
}

Test(pool_faults, destroying_gives_everything_back_whatever_fails)
{
    cr_assert_gt(sweep(destroy_workload), 10);
}

Test(pool_faults, reuse_on_one_queue_makes_no_driver_call_at_all)
{
    use_config((clp_pool_config){0});
    for (int round = 0; round < 100; round++) {
        if (round == 3)
            arm();
        FOR_EACH_DEVICE_KIND(kind)
        {
            const block small = take(kind, cl_env.queue, 12),
                        large = take(kind, cl_env.queue, 100 * KIB);
            give(cl_env.queue, small);
            give(cl_env.queue, large);
        }
    }
    disarm();
    cr_assert_eq(driver_calls(), 0);
}

/* PoCL follows pointers whether or not it was told of them, so only the call itself can show this.
 */
Test(pool_faults, binding_names_each_svm_chunk_that_holds_something)
{
    use_config((clp_pool_config){0});
    const block first = take(CLP_KIND_SVM, NULL, MIB), idle = take(CLP_KIND_SVM, NULL, MIB);
    take(CLP_KIND_SLICE, NULL, MIB);
    const block second = take(CLP_KIND_SVM, NULL, MIB);
    give(NULL, idle);
    OK(clp_svm_bind(pool, kernel));
    cr_assert(bound_count == 2 && (uintptr_t)bound[0] == first.at.offset &&
              (uintptr_t)bound[1] == second.at.offset);
}
