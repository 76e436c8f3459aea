/* The headers, records and traces that release 0.1.0 wrote are still good. */
#include "support/opencl.h"
#include "support/process.h"

#include <clpool/clpool.h>

#include "data/fill.h"

#include <stdio.h>

static const char *const files[] = {"natural.bin", "reordered.bin", "packed.bin", "tight.bin",
                                    "tiled.bin"};
enum { LAYOUTS = sizeof files / sizeof *files, ROOM = 8192 };
static _Alignas(128) unsigned char arrays[LAYOUTS][ROOM];

static const char *stored(const char *name, size_t *size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", required_env("STORED"), name);
    return read_file(path, size);
}

static void assert_arrays_have_the_stored_bytes(void)
{
    for (size_t kind = 0; kind < LAYOUTS; kind++) {
        size_t size;
        const char *const bytes = stored(files[kind], &size);
        cr_assert(size > RECORDS && size <= ROOM);
        cr_assert_arr_eq(arrays[kind], bytes, size, "%s", files[kind]);
    }
}

Test(stored, old_headers_write_the_same_bytes_on_the_host)
{
    for (int i = 0; i < RECORDS; i++) {
        FILL(Natural, arrays[0]);
        FILL(Reordered, arrays[1]);
        FILL(Packed, arrays[2]);
        FILL(Tight, arrays[3]);
        FILL(Tiled, arrays[4]);
    }
    assert_arrays_have_the_stored_bytes();
}

Test(stored, old_headers_write_the_same_bytes_in_a_kernel, .init = opencl_open,
     .fini = opencl_close)
{
    static const char source[] = "#include <fill.h>\n"
                                 "kernel void fill(global uchar *arrays, uint room)\n"
                                 "{\n"
                                 "    const int i = get_global_id(0);\n"
                                 "    FILL(Natural, arrays);\n"
                                 "    FILL(Reordered, arrays + room);\n"
                                 "    FILL(Packed, arrays + 2 * room);\n"
                                 "    FILL(Tight, arrays + 3 * room);\n"
                                 "    FILL(Tiled, arrays + 4 * room);\n"
                                 "}\n";
    cl_kernel fill = new_kernel(source, "fill", required_env("KERNEL_OPTIONS"));
    cl_mem buffer =
        clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, sizeof arrays, arrays, NULL);
    OK(clSetKernelArg(fill, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(fill, 1, sizeof(cl_uint), &(cl_uint){ROOM}));
    launch(cl_env.queue, fill, RECORDS);
    OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 0, sizeof arrays, arrays, 0, NULL, NULL));
    assert_arrays_have_the_stored_bytes();
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(fill));
}

Test(stored, the_library_lays_the_same_table_out_as_it_did)
{
    const clp_field inner[] = {{.name = "mass", .type = "float"},
                               {.name = "flag", .type = "uchar"}};
    const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                {.name = "key", .type = "ulong"},
                                {.name = "pair", .type = "short", .count = 2},
                                {.name = "inner", .fields = inner, .num_fields = 2},
                                {.name = "range", .type = "uint2"}};
    clp_layout *const packed = clp_layout_create("Sample", CLP_LAYOUT_PACKED, fields, 5, 0, NULL);
    const char *const records = stored("packed.bin", NULL);
    for (clp_layout_kind kind = 0; kind <= CLP_LAYOUT_TILED; kind++) {
        clp_layout *const layout = clp_layout_create("Sample", kind, fields, 5, 0, NULL);
        OK(clp_layout_convert(layout, arrays[kind], packed, records, RECORDS));
        clp_layout_destroy(layout);
    }
    assert_arrays_have_the_stored_bytes();
    clp_layout_destroy(packed);
}

Test(stored, an_old_trace_replays)
{
    size_t size;
    const char *const trace = stored("trace.csv", &size);
    const test_output run =
        RUN(required_env("CLPOOL"), "overhead", scratch_file("trace.csv", trace, size));
    cr_assert_eq(run.status, 0, "%s", run.err);
    /* The blocks of 4,096, 1,000,000 and 13 bytes are live at once. */
    cr_assert_not_null(strstr(run.out, "5 allocations, at most 1,004,109 bytes"), "%s", run.out);
}
