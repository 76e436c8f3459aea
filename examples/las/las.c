/* Uploads a LAS point cloud as it is. The device keeps the points of one class, converts them to
 * tiles, and sums those up. */
#include "example.h"

#include <clpool/access.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 227, HEADER_BYTES_1_4 = 375, COMMON_BYTES = 17, GROUND = 2, PARTS = 256 };

typedef struct las {
    cl_uint start, point_bytes;
    cl_ulong count;
    cl_double3 scale, origin;
} las;

static las read_header(const char *path, const unsigned char *file, size_t size)
{
    static const cl_uint format_bytes[] = {20, 28, 26, 34};
    if (size < 4 || memcmp(file, "LASF", 4) != 0)
        fail("%s is no LAS file: it does not begin with LASF", path);
    if (size < HEADER_BYTES || (file[25] >= 4 && size < HEADER_BYTES_1_4))
        fail("%s is truncated: its %zu bytes end inside the header", path, size);
    if (file[24] != 1 || file[25] > 4)
        fail("%s is LAS %u.%u; only 1.0 to 1.4 are supported", path, file[24], file[25]);
    const unsigned format = file[104];
    if (format >= 64)
        fail("%s is compressed (LAZ); decompress it first", path);
    if (format > 3)
        fail("%s has points of format %u; only 0 to 3 are supported", path, format);

    las h = {CLP_LOAD(uint, file + 96), CLP_LOAD(ushort, file + 105), CLP_LOAD(uint, file + 107),
             CLP_LOAD(double3, file + 131), CLP_LOAD(double3, file + 155)};
    if (file[25] == 4 && h.count == 0) /* this version may leave the older count out */
        h.count = CLP_LOAD(ulong, file + 247);
    if (h.point_bytes < format_bytes[format])
        fail("%s is damaged: its points have %u bytes, but format %u needs %u", path, h.point_bytes,
             format, format_bytes[format]);
    if (h.start < HEADER_BYTES || h.start < CLP_LOAD(ushort, file + 94))
        fail("%s is damaged: its points start at byte %u, inside the header", path, h.start);
    if (h.start > size || h.count > (size - h.start) / h.point_bytes)
        fail("%s is truncated: it counts %llu points of %u bytes from byte %u, but has %zu bytes",
             path, (unsigned long long)h.count, h.point_bytes, h.start, size);
    for (int k = 0; k < 3; k++)
        if (!isnormal(h.scale.s[k]) || !isfinite(h.origin.s[k]))
            fail("%s is damaged: the scale or the offset of %c is no usable number", path,
                 "xyz"[k]);
    return h;
}

/* The four formats begin alike. What follows differs, and a file may add bytes of its own. */
static void describe(cl_uint point_bytes, clp_layout *layouts[3])
{
    const clp_field point[] = {
        {.name = "position", .type = "packed_int3"},
        {.name = "intensity", .type = "ushort"},
        {.name = "return_number", .type = "uchar", .bits = 3},
        {.name = "returns", .type = "uchar", .bits = 3},
        {.name = "scan_direction", .type = "uchar", .bits = 1},
        {.name = "edge", .type = "uchar", .bits = 1},
        {.name = "classification", .type = "uchar", .bits = 5},
        {.name = "synthetic", .type = "uchar", .bits = 1},
        {.name = "key_point", .type = "uchar", .bits = 1},
        {.name = "withheld", .type = "uchar", .bits = 1},
        {.name = "scan_angle", .type = "char"},
        {.type = "uchar", .bits = 8, .count = point_bytes - COMMON_BYTES}, /* no name: skipped */
    };
    layouts[0] = example_layout("Point", CLP_LAYOUT_PACKED, point, sizeof point / sizeof *point);
    layouts[1] = example_layout("Kept", CLP_LAYOUT_REORDERED, point, 3);
    layouts[2] = example_layout("Tiled", CLP_LAYOUT_TILED, point, 3);
}

/* Returns how many points were kept. */
static cl_uint survey(const example *cl, const unsigned char *file, size_t size, const las *h,
                      cl_uint wanted, cl_long8 parts[PARTS])
{
    clp_layout *layouts[3];
    describe(h->point_bytes, layouts);
    cl_program program = example_build(
        cl, &(clp_program_config){.layouts = layouts, .num_layouts = 3, .file_name = "las.cl"});
    cl_kernel filter = example_kernel(program, "filter"),
              summarize = example_kernel(program, "summarize");
    clReleaseProgram(program);

    clp_pool *const pool = example_pool(cl, NULL);
    cl_uint count = 0;
    cl_mem points = example_upload(cl, pool, file, size),
           counter = example_upload(cl, pool, &count, sizeof count);
    cl_mem kept = example_buffer(cl, pool, clp_layout_bytes(layouts[1], h->count + 1));
    CHECK_CL(clSetKernelArg(filter, 0, sizeof points, &points));
    CHECK_CL(clSetKernelArg(filter, 1, sizeof h->start, &h->start));
    CHECK_CL(clSetKernelArg(filter, 2, sizeof h->count, &h->count));
    CHECK_CL(clSetKernelArg(filter, 3, sizeof wanted, &wanted));
    CHECK_CL(clSetKernelArg(filter, 4, sizeof kept, &kept));
    CHECK_CL(clSetKernelArg(filter, 5, sizeof counter, &counter));
    example_run(cl, filter, h->count + 1); /* neither a buffer nor a launch may be empty */
    CHECK_CL(
        clEnqueueReadBuffer(cl->queue, counter, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));

    cl_mem tiles = example_buffer(cl, pool, clp_layout_bytes(layouts[2], count + 1));
    check(clp_enqueue_convert(cl->queue, &(clp_records){.layout = layouts[2], .buffer = tiles},
                              &(clp_records){.layout = layouts[1], .buffer = kept}, count, NULL));

    cl_mem sums = example_buffer(cl, pool, PARTS * sizeof *parts);
    CHECK_CL(clSetKernelArg(summarize, 0, sizeof tiles, &tiles));
    CHECK_CL(clSetKernelArg(summarize, 1, sizeof count, &count));
    CHECK_CL(clSetKernelArg(summarize, 2, sizeof sums, &sums));
    example_run(cl, summarize, PARTS);
    CHECK_CL(clEnqueueReadBuffer(cl->queue, sums, CL_TRUE, 0, PARTS * sizeof *parts, parts, 0, NULL,
                                 NULL));

    clReleaseKernel(filter);
    clReleaseKernel(summarize);
    clp_pool_destroy(pool);
    for (int k = 0; k < 3; k++)
        clp_layout_destroy(layouts[k]);
    return count;
}

static void print_summary(const las *h, cl_uint count, const cl_long8 parts[PARTS])
{
    cl_long8 all = parts[0];
    for (const cl_long8 *part = parts + 1; part < parts + PARTS; part++) {
        for (int k = 0; k < 6; k++)
            all.s[k] = (part->s[k] < all.s[k]) == (k < 3) ? part->s[k] : all.s[k];
        all.s[6] += part->s[6];
        all.s[7] += part->s[7];
    }
    printf("first returns: %lld\nmean intensity: %.3f\n", (long long)all.s[7],
           (double)all.s[6] / count);
    for (int k = 0; k < 3; k++)
        printf("%c: %.12g to %.12g\n", "xyz"[k], (double)all.s[k] * h->scale.s[k] + h->origin.s[k],
               (double)all.s[k + 3] * h->scale.s[k] + h->origin.s[k]);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const unsigned long wanted = argc == 3 ? strtoul(argv[2], &end, 10) : GROUND;
    if (argc < 2 || argc > 3 || wanted > 31 || (end && (*end || end == argv[2])))
        fail("usage: las FILE.las [CLASS], where CLASS is from 0 to 31, and by default 2, the "
             "ground");
    size_t size = 0;
    unsigned char *const file = example_read(argv[1], &size);
    const las header = read_header(argv[1], file, size);

    const example cl = example_open();
    cl_long8 parts[PARTS];
    const cl_uint count = survey(&cl, file, size, &header, (cl_uint)wanted, parts);
    example_close(&cl);
    free(file);

    printf("points: %llu\nof class %lu: %u\n", (unsigned long long)header.count, wanted, count);
    if (count > 0)
        print_summary(&header, count, parts);
    return 0;
}
