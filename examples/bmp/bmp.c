/* Blurs a 24-bit BMP file with a 3x3 filter that works on the file's own bytes. */
#include "example.h"

#include <clpool/access.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_HEADER_BYTES = 14, INFO_HEADER_BYTES = 40 };

/* The kernel trusts the header, so all of it is checked here. Returns the number of pixels. */
static size_t count_pixels(const char *path, const unsigned char *file, size_t size)
{
    if (size >= 2 && memcmp(file, "BM", 2) != 0)
        fail("%s is no BMP file: it does not begin with \"BM\"", path);
    const cl_uint info_bytes = size >= 18 ? CLP_LOAD(uint, file + 14) : INFO_HEADER_BYTES;
    if (info_bytes < INFO_HEADER_BYTES)
        fail("%s has a header of %u bytes, as OS/2 wrote them; that is not supported", path,
             info_bytes);
    if (size < FILE_HEADER_BYTES + INFO_HEADER_BYTES)
        fail("%s is truncated: it has %zu bytes, and the headers alone take 54", path, size);

    const long long start = CLP_LOAD(uint, file + 10);
    const long long width = CLP_LOAD(int, file + 18), height = CLP_LOAD(int, file + 22);
    const cl_uint bits = CLP_LOAD(ushort, file + 28), compression = CLP_LOAD(uint, file + 30);
    if (bits != 24)
        fail("%s has %u bits a pixel; only 24-bit files are supported", path, bits);
    if (compression != 0)
        fail("%s is compressed (method %u); that is not supported", path, compression);
    if (width <= 0 || height == 0 || height == CL_INT_MIN)
        fail("%s is damaged: its size is %lld x %lld pixels", path, width, height);
    if (start < FILE_HEADER_BYTES + (long long)info_bytes)
        fail("%s is damaged: its pixels begin at byte %lld, inside the header", path, start);

    /* Rows are padded to 4 bytes, though some programs leave the last one short. */
    const unsigned long long rows = (unsigned long long)llabs(height), row = 3ULL * (cl_uint)width;
    const unsigned long long needed = (cl_uint)start + (rows - 1) * ((row + 3) / 4 * 4) + row;
    if (size < needed)
        fail("%s is truncated: %lld x %llu pixels need %llu bytes, but it has %zu", path, width,
             rows, needed, size);
    printf("image: %lld x %llu pixels, %s\n", width, rows, height < 0 ? "top-down" : "bottom-up");
    return (size_t)width * (size_t)rows;
}

static void blur(const example *cl, unsigned char *file, size_t size, size_t pixels)
{
    cl_program program = example_build(cl, &(clp_program_config){.file_name = "bmp.cl"});
    cl_kernel kernel = example_kernel(program, "blur");
    clReleaseProgram(program);
    clp_pool *const pool = example_pool(cl, NULL);
    cl_mem in = example_upload(cl, pool, file, size);
    cl_mem out = example_upload(cl, pool, file, size); /* so it has the header and the padding */
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof in, &in));
    CHECK_CL(clSetKernelArg(kernel, 1, sizeof out, &out));
    example_run(cl, kernel, pixels);
    CHECK_CL(clEnqueueReadBuffer(cl->queue, out, CL_TRUE, 0, size, file, 0, NULL, NULL));
    clReleaseKernel(kernel);
    clp_pool_destroy(pool);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        fail("usage: bmp INPUT.bmp OUTPUT.bmp");
    size_t size = 0;
    unsigned char *const file = example_read(argv[1], &size);
    const size_t pixels = count_pixels(argv[1], file, size);

    const example cl = example_open();
    blur(&cl, file, size, pixels);
    example_close(&cl);

    FILE *const output = fopen(argv[2], "wb");
    if (!output || fwrite(file, 1, size, output) != size || fclose(output) != 0)
        fail("cannot write %s: %s", argv[2], strerror(errno));
    printf("blurred into %s\n", argv[2]);
    free(file);
    return 0;
}
