/* Uploads a binary STL file as it is, and has the device find its area and bounding box. */
#include "example.h"

#include <clpool/access.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT_AT = 80, HEADER_BYTES = 84, TRIANGLE_BYTES = 50, PARTS = 1024 };

static const clp_field triangle_fields[] = {
    {.name = "normal", .type = "packed_float3"}, {.name = "a", .type = "packed_float3"},
    {.name = "b", .type = "packed_float3"},      {.name = "c", .type = "packed_float3"},
    {.name = "attributes", .type = "ushort"},
};

static bool is_text(const unsigned char *file, size_t size)
{
    for (size_t i = 0; i < size && i < 1024; i++)
        if (iscntrl(file[i]) && !isspace(file[i]))
            return false;
    return true;
}

static bool has_word(const char *text, const char *word)
{
    while (*text && strncasecmp(text, word, strlen(word)) != 0)
        text++;
    return *text != '\0';
}

/* Many binary files begin with "solid" too, so only the size tells the two formats apart. */
static cl_uint count_triangles(const char *path, const unsigned char *file, size_t size)
{
    const cl_uint count = size >= HEADER_BYTES ? CLP_LOAD(uint, file + COUNT_AT) : 0;
    const unsigned long long needed = HEADER_BYTES + (unsigned long long)count * TRIANGLE_BYTES;
    if (size >= needed && size - needed < TRIANGLE_BYTES)
        return count;

    const char *const text = is_text(file, size) ? (const char *)file : "";
    if (has_word(text, "facet") || has_word(text, "endsolid"))
        fail("%s is an ASCII STL file; only binary STL is supported", path);
    if (size < HEADER_BYTES)
        fail("%s is truncated: it has %zu bytes, and the header alone takes 84", path, size);
    if (*text)
        fail("%s is text, not a binary STL file", path);
    fail("%s is %s, or no STL file: its header counts %u triangles, which make %llu bytes, but it "
         "has %zu",
         path, size < needed ? "truncated" : "too long", count, needed, size);
}

/* Fills `result` with the lowest corner, the highest corner, and the area. */
static void measure(const example *cl, const unsigned char *file, size_t size, cl_float4 result[3])
{
    cl_int status = CL_SUCCESS;

    /* The triangles begin at byte 84, a multiple of 4. Promising that allows wider loads. */
    clp_layout *const triangle =
        clp_layout_create("Triangle", CLP_LAYOUT_PACKED, triangle_fields, 5, 4, &status);
    check(status);
    const clp_program_config config = {
        .layouts = &triangle, .num_layouts = 1, .file_name = "stl.cl"};
    cl_program program = example_build(cl, &config);
    cl_kernel each = example_kernel(program, "measure");
    cl_kernel combine = example_kernel(program, "combine");
    clReleaseProgram(program);

    clp_pool *const pool = example_pool(cl, NULL);
    cl_mem mesh = example_upload(cl, pool, file, size);
    cl_mem parts = example_buffer(cl, pool, PARTS * 3 * sizeof(cl_float4));

    CHECK_CL(clSetKernelArg(each, 0, sizeof mesh, &mesh));
    CHECK_CL(clSetKernelArg(each, 1, sizeof parts, &parts));
    example_run(cl, each, PARTS);
    CHECK_CL(clSetKernelArg(combine, 0, sizeof parts, &parts));
    CHECK_CL(clSetKernelArg(combine, 1, sizeof(cl_uint), &(cl_uint){PARTS}));
    example_run(cl, combine, 1);
    CHECK_CL(clEnqueueReadBuffer(cl->queue, parts, CL_TRUE, 0, 3 * sizeof *result, result, 0, NULL,
                                 NULL));

    clReleaseKernel(each);
    clReleaseKernel(combine);
    clp_pool_destroy(pool);
    clp_layout_destroy(triangle);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage: stl FILE.stl");
    size_t size = 0;
    unsigned char *const file = example_read(argv[1], &size);
    const cl_uint count = count_triangles(argv[1], file, size);

    const example cl = example_open();
    cl_float4 result[3];
    measure(&cl, file, size, result);
    example_close(&cl);
    free(file);

    const float *const low = result[0].s, *const high = result[1].s, area = result[2].s[0];
    if (!isfinite(area))
        fail("%s has a vertex that is not a finite number, or too large an area", argv[1]);
    printf("triangles: %u\nsurface area: %.7g\n", count, area);
    if (count > 0)
        printf("bounding box: (%.7g, %.7g, %.7g) to (%.7g, %.7g, %.7g)\n", low[0], low[1], low[2],
               high[0], high[1], high[2]);
    return 0;
}
