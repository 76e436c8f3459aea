#include "fixture.h"

#include <clpool/malloc.h>

#include <sys/mman.h>
#include <unistd.h>

TestSuite(svm, .init = pool_open, .fini = pool_close);
TestSuite(svm_fine, .init = pool_open, .fini = pool_close);

static void *svm(size_t size, size_t align)
{
    cl_int status = CL_SUCCESS;
    void *const pointer = clp_svm_alloc(pool, NULL, size, align, &status);
    OK(status);
    return pointer;
}

static void run_on(const char *source, void *argument)
{
    cl_kernel kernel = new_kernel(source, "run", NULL);
    OK(clSetKernelArgSVMPointer(kernel, 0, argument));
    OK(clp_svm_bind(pool, kernel));
    launch(cl_env.queue, kernel, 1);
    clReleaseKernel(kernel);
}

static const char increment[] = "kernel void run(global int *p) { ++*p; }";
static const clp_svm_grain grains[] = {CLP_SVM_DEFAULT, CLP_SVM_COARSE};

Test(svm, a_kernel_follows_a_list_across_three_chunks)
{
    typedef struct node {
        struct node *next;
        cl_long value;
    } node;
    for (size_t i = 0; i < CLP_COUNT(grains); i++) {
        use_config((clp_pool_config){.chunk_size = 4096, .svm_grain = grains[i]});
        OK(clp_svm_map(pool, cl_env.queue, CL_MAP_WRITE));
        node *head = NULL;
        for (int value = 3; value > 0; value--) {
            node *const added = svm(3000, 8);
            *added = (node){head, value};
            head = added;
        }
        OK(clp_svm_unmap(pool, cl_env.queue));
        cr_assert_eq(stats().chunks, 3);
        run_on("kernel void run(global long *head) {"
               "    for (global long *p = (global long *)head[0]; p; p = (global long *)p[0])"
               "        head[1] += p[1];"
               "}",
               head);
        OK(clp_svm_map(pool, cl_env.queue, CL_MAP_READ));
        cr_assert_eq(head->value, 6);
    }
}

Test(svm, mapping_code_works_on_either_grain_and_in_a_debug_pool)
{
    for (size_t i = 0; i < 2 * CLP_COUNT(grains); i++) {
        use_config((clp_pool_config){.svm_grain = grains[i / 2], .debug = i % 2});
        cl_int *const number = svm(sizeof *number, 4);
        OK(clp_svm_map(pool, cl_env.queue, CL_MAP_WRITE));
        *number = 41;
        OK(clp_svm_unmap(pool, cl_env.queue));
        run_on(increment, number);
        OK(clp_svm_map(pool, cl_env.queue, CL_MAP_READ));
        cr_assert_eq(*number, 42);
        OK(clp_svm_free(pool, NULL, number));
        assert_drains(); /* while it is mapped */
        OK(clp_svm_unmap(pool, NULL));
    }
}

/* PoCL's SVM is host memory, so taking away all access turns any touch into a crash. */
Test(svm_fine, the_pool_never_touches_unmapped_coarse_memory)
{
    use_config((clp_pool_config){
        .svm_grain = CLP_SVM_COARSE, .single_chunk = true, .chunk_size = 4 * MIB});
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *const all = svm(4 * MIB, 0), *const start = (char *)clp_align_up((uintptr_t)all, page);
    OK(clp_svm_free(pool, NULL, all));
    svm(page, 1);
    cr_assert_eq(mprotect(start, 4 * MIB - page, PROT_NONE), 0);
    for (size_t size = 1; size < 3000; size += 7) {
        svm(size, 4);
        OK(clp_svm_free(pool, size % 2 ? cl_env.queue : NULL, svm(size, 8)));
    }
    clp_pool_trim(pool, 0);
    OK(clp_pool_check(pool));
    cr_assert_eq(mprotect(start, 4 * MIB - page, PROT_READ | PROT_WRITE), 0);
}

Test(svm_fine, is_the_default_where_the_device_has_it_and_needs_no_map)
{
    cr_assert_eq(clp_svm_get_grain(pool), CLP_SVM_FINE);
    use_config((clp_pool_config){.svm_grain = CLP_SVM_FINE_ATOMICS});
    cl_int *const number = svm(sizeof *number, 4);
    *number = 41;
    run_on(increment, number);
    OK(clFinish(cl_env.queue));
    cr_assert_eq(*number, 42);
}

Test(svm, every_alignment_is_honoured_also_beyond_the_drivers)
{
    for (size_t align = 1; align <= 4 * MIB; align *= 2)
        for (size_t size = 3; size < 100000; size *= 17)
            cr_assert_eq((uintptr_t)svm(size, align) % align, 0);
    cr_assert_eq((uintptr_t)svm(1, 0) % 128 + (uintptr_t)svm(1, 0) % 128, 0);
}

Test(svm, an_arena_serves_pointers)
{
    clp_arena *const arena = clp_arena_create(pool, CLP_KIND_SVM, 0, NULL);
    char *const first = clp_arena_alloc_svm(arena, NULL, 1, 4, NULL);
    cl_int *const number = clp_arena_alloc_svm(arena, NULL, sizeof *number, 4, NULL);
    cr_assert_eq((char *)number, first + 4);
    const block whole = {CLP_KIND_SVM, {NULL, (uintptr_t)first, 8}};
    fill(cl_env.queue, whole, 5, NULL);
    cr_assert(holds(cl_env.queue, whole, 5));
    OK(clp_arena_destroy(arena, cl_env.queue));
    assert_drains();
}

Test(svm, no_call_takes_an_arenas_object_for_a_block)
{
    clp_arena *const arena = clp_arena_create(pool, CLP_KIND_SVM, 0, NULL);
    for (int i = 0; i < 2; i++) { /* the first begins where the arena's block does */
        void *const object = clp_arena_alloc_svm(arena, NULL, 64, 16, NULL);
        cr_assert_eq(clp_usable_size(pool, object), 0);
        FAILS(clp_realloc(pool, object, 128) ? CL_SUCCESS : -1, -1, "arena");
        FAILS(clp_svm_free(pool, cl_env.queue, object), CL_INVALID_VALUE, "arena");
        FAILS(clp_free(pool, object), CL_INVALID_VALUE, "arena");
        FAILS(clp_svm_map_block(pool, NULL, object, CL_MAP_READ), CL_INVALID_VALUE, "arena");
    }
    OK(clp_arena_destroy(arena, NULL));
}

Test(svm, blocks_that_grow_in_steps_copy_bytes_in_proportion_to_their_final_size)
{
    enum { FINAL = 4 * MIB };
    OK(clp_svm_map(pool, NULL, CL_MAP_READ | CL_MAP_WRITE));
    void *blocks[2] = {0};
    size_t copied = 0;
    for (size_t step = 0; step < 2 * FINAL / 1024; step++) {
        void *const grown = clp_realloc(pool, blocks[step % 2], (step / 2 + 1) * 1024);
        cr_assert_not_null(grown);
        copied += grown == blocks[step % 2] ? 0 : step / 2 * 1024;
        blocks[step % 2] = grown;
    }
    cr_assert_leq(copied, 2 * 5 * FINAL);
}

Test(svm, a_pointer_is_judged_by_the_pool_and_the_type)
{
    const char *const pointer = svm(100, 16);
    OK(clp_svm_suits(pool, pointer + 16, cl_env.device, 16));
    FAILS(clp_svm_suits(pool, pointer + 4, cl_env.device, 8), CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "4 past");
    FAILS(clp_svm_suits(pool, &pointer, cl_env.device, 1), CL_INVALID_VALUE, "not from this pool");
    FAILS(clp_svm_suits(pool, pointer, NULL, 1), CL_INVALID_DEVICE, "context");
}

Test(svm, mistakes_in_mapping_and_binding_are_named)
{
    FAILS(clp_svm_unmap(pool, cl_env.queue), CL_INVALID_OPERATION, "not mapped");
    FAILS(clp_svm_map(pool, cl_env.queue, 0), CL_INVALID_VALUE, "CL_MAP_READ");
    FAILS(clp_svm_map(pool, cl_env.queue, CL_MAP_WRITE_INVALIDATE_REGION), CL_INVALID_VALUE,
          "CL_MAP_READ");
    OK(clp_svm_map(pool, NULL, CL_MAP_READ));
    FAILS(clp_svm_map(pool, cl_env.queue, CL_MAP_READ), CL_INVALID_OPERATION, "already mapped");
    FAILS(clp_svm_bind(pool, NULL), CL_INVALID_KERNEL, "NULL");

    cl_kernel kernel = new_kernel(increment, "run", NULL);
    OK(clp_svm_bind(pool, kernel)); /* with no chunk yet */
    cl_context other = clCreateContext(NULL, 1, &cl_env.device, NULL, NULL, NULL);
    clp_pool *const theirs = clp_pool_create(other, NULL, NULL);
    FAILS(clp_svm_bind(theirs, kernel), CL_INVALID_CONTEXT, "another context");
    clp_pool_destroy(theirs);
    clReleaseContext(other);
    clReleaseKernel(kernel);

    use_config((clp_pool_config){.svm_grain = CLP_SVM_NONE});
    FAILS(clp_svm_map(pool, NULL, CL_MAP_READ), CL_INVALID_OPERATION, "by its config");
}

/* Only a build with AddressSanitizer has poison to ask about. */
#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>

Test(svm_fine, a_debug_pool_poisons_what_is_freed_once_it_is_idle)
{
    use_config((clp_pool_config){.debug = true});
    char *const pointer = svm(100, 0);
    cr_assert_null(__asan_region_is_poisoned(pointer, 100));
    OK(clp_svm_free(pool, NULL, pointer));
    cr_assert(__asan_address_is_poisoned(pointer) && __asan_address_is_poisoned(pointer + 99));
    cr_assert_eq(svm(100, 0), pointer);
    OK(clp_svm_free(pool, cl_env.queue, pointer));
    cr_assert_null(__asan_region_is_poisoned(pointer, 100));
}
#endif
