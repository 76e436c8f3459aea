/* A device that has SVM, behind a loader that has only OpenCL 1.2: Wine's, or old_loader.sh's. */
#include "support/opencl.h"

#include <clpool/clpool.h>

#define CAUSE "the OpenCL loader (version 1.2)"

TestSuite(old_loader, .init = opencl_open, .fini = opencl_close);

Test(old_loader, a_pool_has_no_svm_and_blames_the_loader)
{
    cl_int status = CL_SUCCESS;
    clp_pool *const pool = clp_pool_create(cl_env.context, NULL, &status);
    OK(status);
    cr_assert_eq(clp_svm_get_grain(pool), CLP_SVM_NONE);
    cr_assert_null(clp_svm_alloc(pool, NULL, 12, 4, &status));
    FAILS(status, CL_INVALID_OPERATION, CAUSE " has no SVM; use slices");
    FAILS(clp_svm_bind(pool, NULL), CL_INVALID_OPERATION, CAUSE);
    FAILS(clp_svm_map(pool, cl_env.queue, CL_MAP_READ), CL_INVALID_OPERATION, CAUSE);
    clp_slice slice;
    OK(clp_slice_alloc(pool, cl_env.queue, 12, 4, &slice));
    clp_pool_destroy(pool);
}

Test(old_loader, a_config_that_asks_for_svm_is_refused)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(
        clp_pool_create(cl_env.context, &(clp_pool_config){.svm_grain = CLP_SVM_COARSE}, &status));
    FAILS(status, CL_INVALID_OPERATION, CAUSE);
}

Test(old_loader, converting_through_a_pointer_is_refused)
{
    const clp_field field = {.name = "key", .type = "uint"};
    clp_layout *const layout = clp_layout_create("Item", CLP_LAYOUT_PACKED, &field, 1, 0, NULL);
    cl_uint to = 0, from = 0;
    FAILS(clp_enqueue_convert(cl_env.queue, &(clp_records){layout, .svm = &to},
                              &(clp_records){layout, .svm = &from}, 1, NULL),
          CL_INVALID_OPERATION, CAUSE);
    clp_layout_destroy(layout);
}

#ifdef _WIN32
Test(old_loader, under_wine_an_owned_buffer_is_refused_and_nothing_is_lost)
{
    cl_int status = CL_SUCCESS;
    clp_stats stats;
    clp_pool *const pool = clp_pool_create(cl_env.context, NULL, NULL);
    cr_assert_null(clp_buffer_alloc_owned(pool, cl_env.queue, 100, &status));
    FAILS(status, CL_INVALID_OPERATION, "cannot have owned buffers");
    clp_pool_get_stats(pool, &stats);
    cr_assert_eq(stats.blocks, 0);
    OK(clp_pool_check(pool));
    clp_pool_destroy(pool);
}
#endif
