/* Arrays of four types go up in one write, and a kernel reads them through ordinary pointers. */
#include "support/opencl.h"

#include <clpool/pack.h>
#include <clpool/pool.h>

#include <stdlib.h>

enum {
    N = 37
}; /* odd, so that the arrays would be misaligned if they simply followed each other */
enum { IDS, POINTS, CELLS, COLOURS, SUMS, ARRAYS };

static const char source[] =
    "kernel void typed(global const uint *ids, global const float2 *points,\n"
    "                  global const int4 *cells, global const float4 *colours, global float "
    "*sums)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "    float2 p = points[i];\n"
    "    float4 v = convert_float4(cells[i]) + colours[i];\n"
    "    sums[i] = ids[i] + p.x - p.y + v.x + 2 * v.y + 3 * v.z + 4 * v.w;\n"
    "}\n"
    "kernel void by_offset(global char *b, ulong ids, ulong points, ulong cells, ulong colours,\n"
    "                      ulong sums)\n"
    "{\n"
    "    typed((global uint *)(b + ids), (global float2 *)(b + points), (global int4 *)(b + "
    "cells),\n"
    "          (global float4 *)(b + colours), (global float *)(b + sums));\n"
    "}\n";

static clp_pack_array arrays[ARRAYS];
static clp_pool *pool;

TestSuite(arrays, .init = opencl_open, .fini = opencl_close);

static void *pack(size_t align, size_t *size)
{
    static cl_uint ids[N];
    static cl_float2 points[N];
    static cl_int4 cells[N];
    static cl_float4 colours[N];
    for (int i = 0; i < N; i++) {
        ids[i] = 1000 * i;
        points[i] = (cl_float2){{3.0F * (float)i, 0.5F}};
        cells[i] = (cl_int4){{i, -i, 7, 2 * i}};
        colours[i] = (cl_float4){{0.25F, 0.5F, (float)i, 1}};
    }
    const void *const data[ARRAYS] = {ids, points, cells, colours, NULL};
    const size_t sizes[ARRAYS] = {4, 8, 16, 16, 4};
    for (int i = 0; i < ARRAYS; i++)
        arrays[i] =
            (clp_pack_array){.data = data[i], .count = N, .element_size = sizes[i], .align = align};
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create(cl_env.context, NULL, &status);
    OK(status);
    void *const block = clp_pack_arrays(arrays, ARRAYS, size, &status);
    OK(status);
    return block;
}

static void run_and_check(cl_kernel kernel, cl_mem buffer, size_t offset)
{
    float sums[N];
    launch(cl_env.queue, kernel, N);
    OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, offset, sizeof sums, sums, 0, NULL,
                           NULL));
    for (int i = 0; i < N; i++)
        cr_assert_eq(sums[i], 1013.0F * (float)i + 25.75F, "sum %d is %f", i, sums[i]);
    clReleaseKernel(kernel);
}

Test(arrays, offsets_into_one_slice_need_no_padding)
{
    size_t size = 0;
    void *const block = pack(0, &size);
    cr_assert_eq(size, N * (4 + 8 + 16 + 16 + 4));
    clp_slice before, slice;
    OK(clp_slice_alloc(pool, cl_env.queue, 5, 1, &before));
    OK(clp_slice_alloc(pool, cl_env.queue, size, 0, &slice));
    OK(clEnqueueWriteBuffer(cl_env.queue, slice.buffer, CL_TRUE, slice.offset, size, block, 0, NULL,
                            NULL));
    free(block);

    cl_kernel kernel = new_kernel(source, "by_offset", "");
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &slice.buffer));
    for (cl_uint i = 0; i < ARRAYS; i++) {
        const cl_ulong offset = slice.offset + arrays[i].offset;
        OK(clp_buffer_suits(slice.buffer, offset, cl_env.device, arrays[i].element_size));
        OK(clSetKernelArg(kernel, 1 + i, sizeof offset, &offset));
    }
    cr_assert_neq(clp_buffer_suits(slice.buffer, slice.offset + arrays[CELLS].offset + 4,
                                   cl_env.device, sizeof(cl_int4)),
                  CL_SUCCESS);
    run_and_check(kernel, slice.buffer, slice.offset + arrays[SUMS].offset);
    clp_pool_destroy(pool);
}

Test(arrays, views_of_one_buffer_serve_an_unchanged_kernel)
{
    cl_uint bits = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    size_t size = 0;
    void *const block = pack(bits / 8, &size);
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clp_buffer_alloc(pool, cl_env.queue, size, &status), views[ARRAYS];
    OK(status);
    OK(clEnqueueWriteBuffer(cl_env.queue, buffer, CL_TRUE, 0, size, block, 0, NULL, NULL));
    free(block);

    cl_kernel kernel = new_kernel(source, "typed", "");
    for (cl_uint i = 0; i < ARRAYS; i++) {
        views[i] =
            clp_buffer_view(pool, buffer, arrays[i].offset, N * arrays[i].element_size, &status);
        OK(status);
        OK(clp_buffer_suits(views[i], 0, cl_env.device, arrays[i].element_size));
        OK(clSetKernelArg(kernel, i, sizeof(cl_mem), &views[i]));
    }
    run_and_check(kernel, views[SUMS], 0);
    for (int i = 0; i < ARRAYS; i++)
        clReleaseMemObject(views[i]);
    clp_pool_destroy(pool);
}
