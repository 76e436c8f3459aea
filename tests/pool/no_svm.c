#include "fixture.h"

TestSuite(no_svm, .init = pool_open, .fini = pool_close);

Test(no_svm, every_svm_call_points_to_slices)
{
    cr_assert_eq(clp_svm_get_grain(pool), CLP_SVM_NONE);
    block none;
    cl_int status = CL_SUCCESS;
    FAILS(try_alloc(CLP_KIND_SVM, NULL, 12, 4, &none), CL_INVALID_OPERATION, "use slices");
    FAILS(try_alloc(CLP_KIND_SVM, NULL, 5000, 4, &none), CL_INVALID_OPERATION, "use slices");
    FAILS(clp_svm_free(pool, NULL, &none), CL_INVALID_OPERATION, "use slices");
    FAILS(clp_svm_bind(pool, NULL), CL_INVALID_OPERATION, "use slices");
    FAILS(clp_svm_map(pool, cl_env.queue, CL_MAP_READ), CL_INVALID_OPERATION, "use slices");
    FAILS(clp_svm_unmap(pool, cl_env.queue), CL_INVALID_OPERATION, "use slices");
    FAILS(clp_svm_suits(pool, &none, cl_env.device, 4), CL_INVALID_OPERATION, "use slices");
    cr_assert_null(clp_arena_create(pool, CLP_KIND_SVM, 0, &status));
    FAILS(status, CL_INVALID_OPERATION, "use slices");
    cr_assert_null(
        clp_pool_create(cl_env.context, &(clp_pool_config){.svm_grain = CLP_SVM_FINE}, &status));
    FAILS(status, CL_INVALID_OPERATION, "use slices");
}

Test(no_svm, a_misaligned_origin_that_the_driver_accepts_is_still_found)
{
    cl_int status = CL_SUCCESS;
    cl_mem parent = clCreateBuffer(cl_env.context, CL_MEM_READ_WRITE, 1024, NULL, NULL);
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){4, 16}, &status);
    if (status == CL_SUCCESS) {
        FAILS(clp_buffer_suits(part, 0, cl_env.device, 4), CL_MISALIGNED_SUB_BUFFER_OFFSET,
              "origin is 4 past");
        clReleaseMemObject(part);
    } else { /* later versions refuse it themselves */
        cr_assert_eq(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    }
    clReleaseMemObject(parent);
}
