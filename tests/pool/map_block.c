/* Mapping one block of SVM. */
#include "fixture.h"

#include "support/inside.h"

#include <clpool/malloc.h>

static void coarse_open(void)
{
    opencl_open();
    use_config((clp_pool_config){.svm_grain = CLP_SVM_COARSE});
}

TestSuite(map_block, .init = coarse_open, .fini = pool_close);

static const size_t sizes[] = {12, 10, 5000, MIB};

static uint8_t *pointer_of(block svm)
{
    return (uint8_t *)svm.at.offset;
}

Test(map_block, the_host_sees_what_commands_wrote_and_they_see_what_it_wrote)
{
    const clp_pool_config configs[] = {{.svm_grain = CLP_SVM_COARSE},
                                       {.svm_grain = CLP_SVM_FASTEST},
                                       {.svm_grain = CLP_SVM_COARSE, .debug = true}};
    for (size_t c = 0; c < CLP_COUNT(configs); c++) {
        use_config(configs[c]);
        block all[CLP_COUNT(sizes)];
        for (size_t i = 0; i < CLP_COUNT(all); i++)
            fill(cl_env.queue, all[i] = take(CLP_KIND_SVM, NULL, sizes[i]), 7, NULL);
        for (size_t i = 0; i < CLP_COUNT(all); i++) {
            OK(clp_svm_map_block(pool, cl_env.queue, pointer_of(all[i]),
                                 CL_MAP_READ | CL_MAP_WRITE));
            cr_assert(pointer_of(all[i])[0] == 7 && pointer_of(all[i])[sizes[i] - 1] == 7);
            memset(pointer_of(all[i]), (int)i, sizes[i]);
        }
        OK(clp_pool_check(pool));
        for (size_t i = 0; i < CLP_COUNT(all); i++)
            OK(clp_svm_unmap_block(pool, NULL, pointer_of(all[i])));
        for (size_t i = 0; i < CLP_COUNT(all); i++) {
            cr_assert(holds(cl_env.queue, all[i], (uint8_t)i));
            give(NULL, all[i]);
        }
        assert_drains();
    }
}

static uint64_t mapped_bytes;

static cl_int count_bytes(clp_backend *backend, clp_memory *range, cl_map_flags flags)
{
    (void)backend;
    mapped_bytes += range->size;
    range->mapped = flags != 0;
    return CL_SUCCESS;
}

Test(map_block, the_driver_is_asked_for_the_block_and_no_more)
{
    driver_of(pool)->map = count_bytes;
    take(CLP_KIND_SVM, NULL, 4 * MIB);
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        void *const pointer = pointer_of(take(CLP_KIND_SVM, NULL, sizes[i]));
        mapped_bytes = 0;
        OK(clp_svm_map_block(pool, NULL, pointer, CL_MAP_WRITE));
        OK(clp_svm_unmap_block(pool, NULL, pointer));
        cr_assert_eq(mapped_bytes, 2 * sizes[i]);
    }
}

Test(map_block, mistakes_are_named)
{
    for (size_t i = 0; i < CLP_COUNT(sizes); i++) {
        uint8_t *const pointer = pointer_of(take(CLP_KIND_SVM, NULL, sizes[i]));
        FAILS(clp_svm_unmap_block(pool, NULL, pointer), CL_INVALID_VALUE, "not mapped");
        FAILS(clp_svm_map_block(pool, NULL, pointer, 0), CL_INVALID_VALUE, "flags");
        FAILS(clp_svm_map_block(pool, NULL, NULL, CL_MAP_READ), CL_INVALID_VALUE, "NULL");
        FAILS(clp_svm_map_block(pool, NULL, pointer + 4, CL_MAP_READ), CL_INVALID_VALUE,
              "interior");
        OK(clp_svm_map(pool, NULL, CL_MAP_READ));
        FAILS(clp_svm_map_block(pool, NULL, pointer, CL_MAP_READ), CL_INVALID_OPERATION,
              "already mapped");
        OK(clp_svm_unmap(pool, NULL));

        OK(clp_svm_map_block(pool, NULL, pointer, CL_MAP_READ));
        FAILS(clp_svm_map_block(pool, NULL, pointer, CL_MAP_READ), CL_INVALID_VALUE, "is mapped");
        FAILS(clp_svm_map(pool, NULL, CL_MAP_READ), CL_INVALID_OPERATION, "already mapped");
        FAILS(clp_svm_free(pool, NULL, pointer), CL_INVALID_VALUE, "is mapped");
        cr_assert(!clp_realloc(pool, pointer, 1) && clp_usable_size(pool, pointer) == sizes[i]);
        OK(clp_svm_unmap_block(pool, NULL, pointer));
        OK(clp_svm_free(pool, NULL, pointer));
        FAILS(clp_svm_map_block(pool, NULL, pointer, CL_MAP_READ), CL_INVALID_VALUE, "free");
    }
}
