/* A caller's mistakes are named, and harm nothing. */
#include "fixture.h"

#include "support/process.h"

#include <stdio.h>

TestSuite(heap_mistakes, .init = heap_open, .fini = heap_close);

#define ALLOC_FAILS(size, align, code, words)                         \
    do {                                                              \
        cl_int status_ = CL_SUCCESS;                                  \
        cr_assert_eq(clp_heap_alloc(heap, size, align, &status_), 0); \
        FAILS(status_, code, words);                                  \
    } while (0)

static cl_int create_status(clp_pool *in, size_t capacity)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_heap_create(in, capacity, &status));
    return status;
}

static cl_int map_status(cl_command_queue queue, cl_map_flags flags)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_heap_map(heap, queue, flags, &status));
    return status;
}

Test(heap_mistakes, bad_arguments_are_named)
{
    FAILS(create_status(NULL, MIB), CL_INVALID_VALUE, "pool");
    FAILS(create_status(pool, 0), CL_INVALID_BUFFER_SIZE, "capacity");
    FAILS(create_status(pool, SIZE_MAX), CL_INVALID_BUFFER_SIZE, "GiB");
    clp_pool *const read_only =
        clp_pool_create(cl_env.context, &(clp_pool_config){.flags = CL_MEM_READ_ONLY}, NULL);
    FAILS(create_status(read_only, MIB), CL_INVALID_VALUE, "flags");
    clp_pool_destroy(read_only);
    FAILS(map_status(cl_env.queue, CL_MAP_READ), CL_INVALID_VALUE, "heap is NULL");

    new_heap(1);
    cl_context other = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    cl_command_queue foreign = clCreateCommandQueue(other, cl_env.device, 0, NULL);
    FAILS(map_status(foreign, CL_MAP_READ), CL_INVALID_CONTEXT, "another context");
    FAILS(clp_heap_destroy(heap, foreign), CL_INVALID_CONTEXT, "another context");
    clReleaseCommandQueue(foreign);
    clReleaseContext(other);
    FAILS(map_status(NULL, CL_MAP_READ), CL_INVALID_COMMAND_QUEUE, "NULL");
    FAILS(map_status(cl_env.queue, 0), CL_INVALID_VALUE, "flags");
    FAILS(map_status(cl_env.queue, CL_MAP_WRITE_INVALIDATE_REGION), CL_INVALID_VALUE, "flags");
    FAILS(clp_heap_get_stats(heap, cl_env.queue, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(clp_heap_walk(heap, cl_env.queue, NULL, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(clp_heap_bind(heap, cl_env.queue, NULL, 0), CL_INVALID_KERNEL, "");

    map(CL_MAP_WRITE);
    ALLOC_FAILS(0, 4, CL_INVALID_BUFFER_SIZE, "0 bytes");
    ALLOC_FAILS(4, 12, CL_INVALID_VALUE, "power of two");
    ALLOC_FAILS(4, 8192, CL_INVALID_VALUE, "4096");
    ALLOC_FAILS(MIB, 4, CL_MEM_OBJECT_ALLOCATION_FAILURE, "clp_heap_grow");
    ALLOC_FAILS(UINT32_MAX, 4, CL_MEM_OBJECT_ALLOCATION_FAILURE, "no room");
    ALLOC_FAILS(SIZE_MAX, 4096, CL_MEM_OBJECT_ALLOCATION_FAILURE, "no room");
    cr_assert_eq(clp_heap_alloc(heap, 1, 4096, NULL), 4096);
}

Test(heap_mistakes, each_call_says_how_the_heap_must_be_mapped)
{
    new_heap(MIB);
    ALLOC_FAILS(4, 4, CL_INVALID_OPERATION, "not mapped for writing");
    FAILS(clp_heap_unmap(heap, cl_env.queue), CL_INVALID_OPERATION, "not mapped");
    map(CL_MAP_READ);
    FAILS(clp_heap_free(heap, 4096), CL_INVALID_OPERATION, "not mapped for writing");
    FAILS(map_status(cl_env.queue, CL_MAP_READ), CL_INVALID_OPERATION, "is mapped");
    FAILS(clp_heap_grow(heap, cl_env.queue, 2 * MIB), CL_INVALID_OPERATION, "is mapped");
    FAILS(clp_heap_bind(heap, cl_env.queue, NULL, 0), CL_INVALID_OPERATION, "is mapped");
}

Test(heap_mistakes, a_free_of_no_block_fails_on_the_host_and_is_counted_in_a_kernel)
{
    block *const blocks = blocks_of(5, 12, 4);
    blocks[2].next_size = blocks[3].next_size = 5000;
    blocks[4].next_size = 20;
    new_heap(MIB);
    replace_on_host(blocks, 5);
    const clp_ref small = blocks[1].ref, large = blocks[3].ref;
    clp_ref bad[] = {blocks[0].ref, blocks[2].ref, blocks[4].ref, small + 1, small + 12,
                     small + 2028,  large + 4,     large + 2048,  4,         MIB / 2,
                     MIB,           UINT32_MAX};
    const size_t count = sizeof bad / sizeof *bad;
    mark_to_free(blocks, 5, 2);
    replace_in_kernel(blocks, 5);

    cl_kernel kernel = heap_kernel("kernel void run(global void *heap, global uint *refs) {\n"
                                   "    CLP_FREE(heap, 0);\n"
                                   "    CLP_FREE(heap, refs[get_global_id(0)]);\n"
                                   "}",
                                   NULL);
    run_with(kernel, count, bad, sizeof bad);
    cr_assert_eq(stats().bad_frees, count);
    map(CL_MAP_WRITE);
    OK(clp_heap_free(heap, 0));
    for (size_t k = 0; k < count; k++)
        FAILS(clp_heap_free(heap, bad[k]), CL_INVALID_VALUE, "no live block");
    unmap();
    assert_holds(blocks, 5);

    clp_ref racing[] = {small, large, small, large, small, large};
    run_with(kernel, 6, racing, sizeof racing);
    cr_assert(stats().bad_frees == count + 4 && stats().blocks == 0);
    clReleaseKernel(kernel);
}

Test(heap_mistakes, stale_bytes_in_a_page_are_not_taken_for_blocks)
{
    new_heap(8 * KIB);
    unsigned char *const base = map(CL_MAP_WRITE);
    clp_ref old = clp_heap_alloc(heap, 6 * KIB, 1, NULL);
    memset(CLP_DEREF(base, old), 0xFF, 6 * KIB);
    unmap();
    cl_kernel kernel = heap_kernel("kernel void run(global void *heap, global uint *old) {\n"
                                   "    CLP_FREE(heap, *old ?: CLP_ALLOC(heap, 4, 4) + 400);\n"
                                   "    *old = 0;\n"
                                   "}",
                                   NULL);
    run_with(kernel, 1, &old, sizeof old);
    run_with(kernel, 1, &old, sizeof old);
    cr_assert(stats().bad_frees == 1 && stats().blocks == 1);
    clReleaseKernel(kernel);
}

Test(heap_mistakes, a_check_finds_a_store_through_null_or_over_the_bookkeeping)
{
    new_heap(MIB);
    unsigned char *const base = map(CL_MAP_WRITE);
    base[8] = 1;
    FAILS(clp_heap_check(heap, NULL), CL_INVALID_OPERATION, "null ref, near offset 8");
    base[8] = 0;
    memset(CLP_DEREF(base, clp_heap_alloc(heap, 12, 4, NULL)), 0x55, 2 * KIB);
    FAILS(clp_heap_check(heap, NULL), CL_INVALID_OPERATION, "page at ref 2048");
    memset(base, 0x55, 2 * KIB);
    unmap();
    FAILS(clp_heap_check(heap, cl_env.queue), CL_INVALID_OPERATION, "header");
}

Test(heap_mistakes, a_checked_kernel_reports_the_line_and_goes_on)
{
    static const struct {
        cl_uint request[2];
        clp_fault_kind kind;
        const char *message;
    } cases[] = {
        {{0, 2048}, CLP_FAULT_NONE, ""},
        {{2052, 2048},
         CLP_FAULT_FREE,
         "line 3, work-item (0, 0, 0): freed ref 2052, which is no live block"},
        {{0, 0}, CLP_FAULT_REF, "line 4, work-item (0, 0, 0): followed ref 0, which is null"},
        {{0, MIB},
         CLP_FAULT_REF,
         "line 4, work-item (0, 0, 0): followed ref 1048576, which is outside the heap"}};
    cl_kernel kernel =
        heap_kernel("kernel void run(global void *heap, global uint *p, CLP_FAULTS) {\n"
                    "    CLP_FREE(heap, p[0]);\n"
                    "    CLP_STORE(uint, CLP_DEREF(heap, p[1]), 7);\n"
                    "    p[0] = 1;\n"
                    "}",
                    "-DCLP_CHECKED");
    cl_mem faults = clp_faults_create(cl_env.context, NULL);
    OK(clSetKernelArg(kernel, 2, sizeof faults, &faults));
    new_heap(MIB);
    map(CL_MAP_WRITE);
    cr_assert_eq(clp_heap_alloc(heap, 4, 4, NULL), 2048);
    unmap();
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        cl_uint request[2] = {cases[k].request[0], cases[k].request[1]};
        clp_fault fault;
        run_with(kernel, 1, request, sizeof request);
        OK(clp_faults_read(cl_env.queue, faults, &fault));
        cr_assert(fault.kind == cases[k].kind && request[0] == 1);
        cr_assert_str_eq(fault.message, cases[k].message);
    }
    cr_assert_eq(stats().blocks, 1);
    clReleaseMemObject(faults);
    clReleaseKernel(kernel);
}

#ifndef _WIN32 /* under Wine the driver prints to Linux's stdout, which freopen cannot reach */
Test(heap_mistakes, a_checked_kernel_without_a_fault_buffer_prints)
{
    cr_assert(freopen(scratch_path("printed"), "w", stdout));
    cl_kernel kernel =
        heap_kernel("kernel void run(global void *heap, global uint *p) { CLP_FREE(heap, *p); }",
                    "-DCLP_CHECKED");
    new_heap(MIB);
    run_with(kernel, 1, &(cl_uint){77}, 4);
    OK(clFinish(cl_env.queue));
    fflush(stdout);
    const char *const printed = read_file(scratch_path("printed"), NULL);
    cr_assert(strstr(printed, "line 2, work-item (0, 0, 0): freed ref 77"), "%s", printed);
    clReleaseKernel(kernel);
}
#endif
