/* A program of its own, since jemalloc reads its options once, at start-up. */
#include "arena.h"

const char *malloc_conf = "junk:true";

TestSuite(junk, .fini = pool_close);

Test(junk, filling_is_refused_on_coarse_grain)
{
    pool_open(CLP_SVM_COARSE, 0);
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_jemalloc_create_coarse(pool, &status));
    FAILS(status, CL_INVALID_OPERATION, "MALLOC_CONF");
}
