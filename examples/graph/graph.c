/* A graph of kernels whose temporaries share one allocation, at offsets that clp_plan chooses. */
#include "example.h"

#include <clpool/plan.h>

#include <inttypes.h>
#include <stdio.h>

enum { N = 4096 };

/* The nodes run in this order. Each writes the tensor of its own name, and reads earlier ones. */
enum { X, SQUARED, SUM, DOUBLED, SKIP, RESULT, NODES };

static const struct node {
    const char *kernel;
    cl_uint elements, input_count, inputs[2];
} graph[NODES] = {
    [X] = {"ramp", N, 0, {0}},
    [SQUARED] = {"square", N, 1, {X}},
    [SUM] = {"add", N, 2, {SQUARED, X}},
    [DOUBLED] = {"add", N, 2, {SUM, SUM}},
    [SKIP] = {"add", N, 2, {DOUBLED, X}},
    [RESULT] = {"larger_of_pair", N / 2, 1, {SKIP}},
};

/* Time counts the nodes. A tensor lives from the one that writes it to the last that reads it. Each
 * is to become a sub-buffer, so it needs the device's base alignment. */
static size_t plan(cl_device_id device, clp_plan_object tensors[NODES])
{
    cl_uint bits = 0;
    CHECK_CL(clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    uint64_t apart = 0, size = 0;
    for (size_t now = 0; now < NODES; now++) {
        tensors[now] = (clp_plan_object){.size = graph[now].elements * sizeof(cl_int),
                                         .align = bits / 8,
                                         .lower = now,
                                         .upper = now + 1};
        for (size_t i = 0; i < graph[now].input_count; i++)
            tensors[graph[now].inputs[i]].upper = now + 1;
        apart += tensors[now].size;
    }
    check(clp_plan(tensors, NODES, 0, &size));
    printf("one allocation of %" PRIu64 " bytes holds tensors of %" PRIu64 " bytes\n", size, apart);
    return (size_t)size;
}

int main(void)
{
    const example cl = example_open();
    clp_pool *const pool = example_pool(&cl, NULL);
    cl_program program = example_build(&cl, &(clp_program_config){.file_name = "graph.cl"});

    clp_plan_object tensors[NODES];
    cl_int status = CL_SUCCESS;
    cl_mem block = clp_buffer_alloc(pool, cl.queue, plan(cl.device, tensors), &status);
    check(status);

    /* Views overlap, but never two that one kernel uses, and the queue runs one at a time. */
    cl_mem views[NODES];
    for (size_t now = 0; now < NODES; now++) {
        const struct node *const node = &graph[now];
        views[now] = clp_buffer_view(pool, block, (size_t)tensors[now].offset,
                                     (size_t)tensors[now].size, &status);
        check(status);
        printf("%-15s writes at byte %5" PRIu64 "\n", node->kernel, tensors[now].offset);

        cl_kernel kernel = example_kernel(program, node->kernel);
        CHECK_CL(clSetKernelArg(kernel, 0, sizeof node->elements, &node->elements));
        CHECK_CL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &views[now]));
        for (cl_uint i = 0; i < node->input_count; i++)
            CHECK_CL(clSetKernelArg(kernel, 2 + i, sizeof(cl_mem), &views[node->inputs[i]]));
        example_run(&cl, kernel, node->elements);
        clReleaseKernel(kernel);
    }
    static cl_int results[N / 2];
    CHECK_CL(clEnqueueReadBuffer(cl.queue, views[RESULT], CL_TRUE, 0, sizeof results, results, 0,
                                 NULL, NULL));

    for (size_t i = 0; i < NODES; i++)
        clReleaseMemObject(views[i]);
    clReleaseProgram(program);
    clp_pool_destroy(pool);
    example_close(&cl);

    int correct = 0;
    for (int x = 1; x < N; x += 2)
        correct += results[x / 2] == 2 * (x * x + x) + x;
    printf("%d of %d results are correct\n", correct, N / 2);
    return correct == N / 2 ? 0 : 1;
}
