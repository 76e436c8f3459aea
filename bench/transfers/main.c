/* bench-transfers: uploading from a pinned temporary, a kept pinned buffer and ordinary memory. */
#include "base/arith.h"
#include "harness/harness.h"

#include <clpool/pool.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct upload {
    size_t size;
    size_t filled; /* how many of the last bytes the host writes each time */
    cl_mem target;
    clp_pool *pool;
    unsigned char *kept; /* NULL for a temporary from the pool */
} upload;

static const bench_device *device;

static void upload_once(const upload *plan, unsigned char value)
{
    cl_int status = CL_SUCCESS;
    unsigned char *const host =
        plan->kept ? plan->kept : clp_pinned_alloc(plan->pool, plan->size, 0, &status);
    bench_check(status, "clp_pinned_alloc");
    memset(host + plan->size - plan->filled, value, plan->filled);
    bench_check(clEnqueueWriteBuffer(device->queue, plan->target, CL_FALSE, 0, plan->size, host, 0,
                                     NULL, NULL),
                "clEnqueueWriteBuffer");
    if (!plan->kept)
        bench_check(clp_pinned_free(plan->pool, device->queue, host), "clp_pinned_free");
    bench_check(clFinish(device->queue), "clFinish");
}

static double time_uploads(void *state)
{
    static unsigned char value;
    const upload *const plan = state;
    const double start = bench_seconds();
    double seconds = 0;
    unsigned count = 0;
    while (seconds < (bench_quick() ? 0.002 : 0.04)) {
        upload_once(plan, ++value);
        count++;
        seconds = bench_seconds() - start;
    }
    unsigned char arrived = 0;
    bench_check(clEnqueueReadBuffer(device->queue, plan->target, CL_TRUE, plan->size - 1, 1,
                                    &arrived, 0, NULL, NULL),
                "clEnqueueReadBuffer");
    if (arrived != value)
        bench_fail("the device got %d, not %d", arrived, value);
    return seconds * 1e6 / count;
}

static cl_mem new_buffer(cl_mem_flags flags, size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(device->context, flags, size, NULL, &status);
    bench_check(status, "clCreateBuffer");
    return buffer;
}

static void compare_uploads(size_t mib, bool fill)
{
    char title[100];
    snprintf(title, sizeof title, "%s %zu MiB, and finish", fill ? "Fill and upload" : "Upload",
             mib);
    if (!bench_wanted(title))
        return;
    const size_t size = mib * CLP_MIB;
    cl_int status = CL_SUCCESS;
    upload temporary = {size, fill ? size : 1, new_buffer(CL_MEM_READ_WRITE, size),
                        clp_pool_create(device->context, NULL, &status), NULL};
    bench_check(status, "clp_pool_create");
    upload pinned = temporary, ordinary = temporary;
    cl_mem staging = new_buffer(CL_MEM_ALLOC_HOST_PTR, size);
    pinned.kept = clEnqueueMapBuffer(device->queue, staging, CL_TRUE, CL_MAP_WRITE, 0, size, 0,
                                     NULL, NULL, &status);
    bench_check(status, "clEnqueueMapBuffer");
    ordinary.kept = malloc(size);
    if (!ordinary.kept)
        bench_fail("out of host memory");
    memset(ordinary.kept, 1, size); /* untouched pages would all be the one page of zeros */

    const bench_contender contenders[] = {{"a kept pinned buffer", time_uploads, &pinned},
                                          {"clpool, a pinned temporary", time_uploads, &temporary},
                                          {"kept ordinary memory", time_uploads, &ordinary}};
    bench_compare(title, "us", contenders, CLP_COUNT(contenders));

    free(ordinary.kept);
    clEnqueueUnmapMemObject(device->queue, staging, pinned.kept, 0, NULL, NULL);
    clFinish(device->queue);
    clReleaseMemObject(staging);
    clReleaseMemObject(temporary.target);
    clp_pool_destroy(temporary.pool);
}

int main(int argc, char **argv)
{
    bench_start("transfers", argc, argv);
    device = bench_open_device();
    for (size_t mib = 1; mib <= (bench_quick() ? 1 : 64); mib *= 8) {
        compare_uploads(mib, true);
        compare_uploads(mib, false);
    }
    return 0;
}
