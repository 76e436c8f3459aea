/* Calls into both libraries and jemalloc, so it links only if clpool-jemalloc.pc names them all. */
#include <clpool/jemalloc.h>
#include <jemalloc/jemalloc.h>

int main(void)
{
    cl_int err = CL_SUCCESS;
    dallocx(mallocx(1, 0), 0);
    return clp_jemalloc_create(NULL, &err) || err != CL_INVALID_VALUE || !*clp_last_error();
}
