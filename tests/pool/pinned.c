/* What is particular to pinned memory. The tests that loop over the kinds have the rest. */
#include "fixture.h"

TestSuite(pinned, .init = pool_open, .fini = pool_close, .timeout = 120);

Test(pinned, temporaries_that_are_freed_under_their_uploads_arrive_intact)
{
    enum { SIZE = 20000, ROUNDS = 100 };
    const clp_pool_config configs[] = {
        {0}, {.limit = ROUNDS * SIZE + 3 * SIZE}, {.flags = CL_MEM_READ_ONLY, .debug = true}};
    for (size_t i = 0; i < CLP_COUNT(configs); i++) {
        use_config(configs[i]);
        const block target = take(CLP_KIND_BUFFER, NULL, ROUNDS * SIZE);
        for (size_t round = 0; round < ROUNDS; round++) {
            const block staged = take(CLP_KIND_PINNED, NULL, SIZE);
            OK(clEnqueueWriteBuffer(cl_env.queue, target.at.buffer, CL_FALSE, round * SIZE, SIZE,
                                    memset((void *)staged.at.offset, (int)round, SIZE), 0, NULL,
                                    NULL));
            give(cl_env.queue, staged);
        }
        for (size_t round = 0; round < ROUNDS; round++)
            cr_assert(holds(cl_env.queue,
                            (block){CLP_KIND_SLICE, {target.at.buffer, round * SIZE, SIZE}},
                            (uint8_t)round));
    }
}

Test(pinned, every_alignment_is_honoured_whatever_the_configs_flags)
{
    use_config((clp_pool_config){.flags = CL_MEM_HOST_NO_ACCESS, .single_chunk = true});
    for (size_t align = 0; align <= MIB; align = align ? 2 * align : 1) {
        char *const pointer = clp_pinned_alloc(pool, 333, align, NULL);
        cr_assert(pointer && (uintptr_t)pointer % (align ? align : 128) == 0);
        memset(pointer, 1, 333);
    }
}

Test(pinned, it_is_not_taken_for_svm_nor_svm_for_it)
{
    void *const pinned = clp_pinned_alloc(pool, 100, 0, NULL);
    cr_assert_neq(clp_svm_free(pool, NULL, pinned), CL_SUCCESS);
    if (clp_svm_get_grain(pool) != CLP_SVM_NONE) {
        FAILS(clp_svm_free(pool, NULL, pinned), CL_INVALID_VALUE, "another kind");
        FAILS(clp_pinned_free(pool, NULL, clp_svm_alloc(pool, NULL, 12, 4, NULL)), CL_INVALID_VALUE,
              "another kind");
    }
    OK(clp_pinned_free(pool, NULL, pinned));
    OK(clp_pinned_free(pool, cl_env.queue, NULL));
}
