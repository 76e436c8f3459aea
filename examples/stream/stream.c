/* Counts the lines of a file of any size, in pieces that pass through pinned memory. While a kernel
 * counts one piece, the next is being uploaded and the host is reading a third.
 *
 * There is no ring of buffers to manage. Each piece is allocated, and freed behind the command that
 * uses it. At the pool's limit an allocation waits for such a free, which holds the reader back. */
#include "example.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { PIECE_BYTES = 4 << 20, LIMIT = 8 * PIECE_BYTES, WORK_ITEMS = 16384 };

/* Enqueues the work for the next piece, and returns its size: 0 at the end of the file. */
static size_t stream_piece(const example *cl, cl_command_queue uploads, clp_pool *pool,
                           cl_kernel kernel, FILE *file)
{
    cl_int status = CL_SUCCESS;
    void *const pinned = clp_pinned_alloc(pool, PIECE_BYTES, 0, &status);
    check(status);
    cl_mem text = clp_buffer_alloc(pool, uploads, PIECE_BYTES, &status);
    check(status);

    const cl_uint size = (cl_uint)fread(pinned, 1, PIECE_BYTES, file);
    if (ferror(file))
        fail("cannot read the file: %s", strerror(errno));
    if (size > 0) {
        cl_event uploaded = NULL;
        CHECK_CL(
            clEnqueueWriteBuffer(uploads, text, CL_FALSE, 0, size, pinned, 0, NULL, &uploaded));
        CHECK_CL(clFlush(uploads));
        CHECK_CL(clSetKernelArg(kernel, 0, sizeof text, &text));
        CHECK_CL(clSetKernelArg(kernel, 1, sizeof size, &size));
        CHECK_CL(clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &(size_t){WORK_ITEMS}, NULL, 1,
                                        &uploaded, NULL));
        CHECK_CL(clFlush(cl->queue));
        clReleaseEvent(uploaded);
    }
    check(clp_pinned_free(pool, uploads, pinned));
    check(clp_buffer_free(pool, cl->queue, text));
    return size;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage: stream FILE");
    FILE *const file = fopen(argv[1], "rb");
    if (!file)
        fail("cannot open %s: %s", argv[1], strerror(errno));

    const example cl = example_open();
    cl_int status = CL_SUCCESS;
    cl_command_queue uploads = clCreateCommandQueue(cl.context, cl.device, 0, &status);
    check_cl(status, "clCreateCommandQueue");
    clp_pool *const pool = example_pool(&cl, &(clp_pool_config){.limit = LIMIT});
    cl_program program = example_build(&cl, &(clp_program_config){.file_name = "stream.cl"});
    cl_kernel kernel = example_kernel(program, "count_lines");
    static cl_ulong totals[WORK_ITEMS];
    cl_mem on_device = example_upload(&cl, pool, totals, sizeof totals);
    CHECK_CL(clSetKernelArg(kernel, 2, sizeof on_device, &on_device));

    unsigned long long bytes = 0, lines = 0;
    for (size_t size; (size = stream_piece(&cl, uploads, pool, kernel, file)) > 0;)
        bytes += size;
    CHECK_CL(
        clEnqueueReadBuffer(cl.queue, on_device, CL_TRUE, 0, sizeof totals, totals, 0, NULL, NULL));
    for (size_t i = 0; i < WORK_ITEMS; i++)
        lines += totals[i];
    clp_stats stats;
    clp_pool_get_stats(pool, &stats);
    printf("%llu lines in %llu bytes, with at most %llu KiB held\n", lines, bytes,
           (unsigned long long)stats.peak_reserved / 1024);

    clp_pool_destroy(pool);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(uploads);
    example_close(&cl);
    fclose(file);
    return 0;
}
