/* For the implementations that have no SVM. This program calls nothing of jemalloc's directly, so
 * it also proves that such a program gets jemalloc linked in time for the driver to load. */
#include "fixture.h"

#include <clpool/malloc.h>
#ifdef HAVE_JEMALLOC
#include <clpool/jemalloc.h>
#endif

static void open_default(void)
{
    pool_open(CLP_SVM_DEFAULT, 0);
}

TestSuite(no_svm, .init = open_default, .fini = pool_close);

Test(no_svm, the_malloc_family_points_to_slices)
{
    cr_assert_null(clp_malloc(pool, 8));
    cr_assert(strstr(clp_last_error(), "slice"), "%s", clp_last_error());
    cr_assert_null(clp_calloc(pool, 1, 8));
    FAILS(clp_svm_writable(pool), CL_INVALID_OPERATION, "slice");
}

#ifdef HAVE_JEMALLOC
Test(no_svm, the_jemalloc_arena_points_to_slices)
{
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_jemalloc_create_coarse(pool, &status));
    FAILS(status, CL_INVALID_OPERATION, "slice");
}
#endif
