/* Arrays of different vector types in one allocation, each aligned, with one upload. */
#include "example.h"

#include <clpool/pack.h>

#include <stdio.h>
#include <stdlib.h>

enum { N = 1001 };
enum { IDS, POINTS, CELLS, COLOURS, SCORES, ARRAYS };

static cl_uint ids[N];
static cl_float2 points[N];
static cl_int4 cells[N];
static cl_float4 colours[N];
static cl_float scores[N];

/* Packs the arrays and uploads them. Each is to become a sub-buffer, so it needs the device's base
 * alignment. A kernel that takes one buffer and offsets could leave `align` at 0. */
static cl_mem upload(const example *cl, clp_pool *pool, clp_pack_array arrays[ARRAYS])
{
    cl_uint bits = 0;
    CHECK_CL(clGetDeviceInfo(cl->device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    for (size_t i = 0; i < ARRAYS; i++)
        arrays[i].align = bits / 8;

    cl_int status = CL_SUCCESS;
    size_t size = 0;
    void *const block = clp_pack_arrays(arrays, ARRAYS, &size, &status);
    check(status);
    cl_mem buffer = example_upload(cl, pool, block, size);
    free(block);
    printf("one upload of %zu bytes\n", size);
    return buffer;
}

int main(void)
{
    for (int i = 0; i < N; i++) {
        ids[i] = (cl_uint)i;
        points[i] = (cl_float2){{-1, 2.0F * (float)i}};
        cells[i] = (cl_int4){{-1, -1, 3 * i, -1}};
        colours[i] = (cl_float4){{-1, -1, -1, 0.5F}};
    }
    static const char *const names[ARRAYS] = {"ids", "points", "cells", "colours", "scores"};
    clp_pack_array arrays[ARRAYS] = {
        [IDS] = {.data = ids, .count = N, .element_size = sizeof *ids},
        [POINTS] = {.data = points, .count = N, .element_size = sizeof *points},
        [CELLS] = {.data = cells, .count = N, .element_size = sizeof *cells},
        [COLOURS] = {.data = colours, .count = N, .element_size = sizeof *colours},
        [SCORES] = {.count = N, .element_size = sizeof *scores},
    };

    const example cl = example_open();
    clp_pool *const pool = example_pool(&cl, NULL);
    cl_program program = example_build(&cl, &(clp_program_config){.file_name = "arrays.cl"});
    cl_kernel kernel = example_kernel(program, "score");
    clReleaseProgram(program);
    cl_mem buffer = upload(&cl, pool, arrays), views[ARRAYS];
    for (cl_uint i = 0; i < ARRAYS; i++) {
        cl_int status = CL_SUCCESS;
        views[i] =
            clp_buffer_view(pool, buffer, arrays[i].offset, N * arrays[i].element_size, &status);
        check(status);

        /* When a kernel returns garbage, this call rules alignment in or out. */
        check(clp_buffer_suits(views[i], 0, cl.device, arrays[i].element_size));
        printf("%-8s at byte %5zu suits the device and its type\n", names[i], arrays[i].offset);
        CHECK_CL(clSetKernelArg(kernel, i, sizeof views[i], &views[i]));
    }
    CHECK_CL(clSetKernelArg(kernel, ARRAYS, sizeof(cl_uint), &(cl_uint){N}));
    example_run(&cl, kernel, N);
    CHECK_CL(clEnqueueReadBuffer(cl.queue, views[SCORES], CL_TRUE, 0, sizeof scores, scores, 0,
                                 NULL, NULL));

    for (size_t i = 0; i < ARRAYS; i++)
        clReleaseMemObject(views[i]);
    clReleaseKernel(kernel);
    clp_pool_destroy(pool);
    example_close(&cl);

    int correct = 0;
    for (int i = 0; i < N; i++)
        correct += scores[i] == 6.0F * (float)i + 0.5F;
    printf("%d of %d scores are correct\n", correct, N);
    return correct == N ? 0 : 1;
}
