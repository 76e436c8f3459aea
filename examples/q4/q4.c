/* Multiplies a matrix in ggml's 18-byte Q4_0 blocks by a vector, and checks the product. */
#include "example.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 64, BLOCKS = 9, COLUMNS = 32 * BLOCKS };

static const clp_field block_fields[] = {
    {.name = "scale", .type = "half"},
    {.name = "quants", .type = "uchar", .bits = 4, .count = 32},
};

static unsigned char matrix[ROWS][BLOCKS][18];
static float vector[COLUMNS], product[ROWS];
static double expected[ROWS];

static unsigned next_random(unsigned bound)
{
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 16) % bound;
}

/* Packs random weights by hand, as ggml does, and multiplies them before they are packed. */
static void make_block(unsigned char block[18], const float x[32], double *sum)
{
    const unsigned negative = next_random(2), exponent = 8 + next_random(6),
                   fraction = next_random(1024);
    const double scale = ldexp(1024 + fraction, (int)exponent - 25) * (negative ? -1 : 1);
    memcpy(block, &(cl_half){(cl_half)(negative << 15 | exponent << 10 | fraction)}, 2);
    for (int k = 0; k < 32; k++) {
        const int quant = (int)next_random(16);
        block[2 + k % 16] |= (unsigned char)(quant << k / 16 * 4);
        *sum += (quant - 8) * scale * x[k];
    }
}

static void multiply(const example *cl)
{
    clp_layout *const block = example_layout("Block", CLP_LAYOUT_NATURAL, block_fields, 2);
    cl_program program = example_build(
        cl, &(clp_program_config){.layouts = &block, .num_layouts = 1, .file_name = "q4.cl"});
    cl_kernel kernel = example_kernel(program, "multiply");
    clReleaseProgram(program);

    clp_pool *const pool = example_pool(cl, NULL);
    const cl_mem buffers[] = {example_upload(cl, pool, matrix, sizeof matrix),
                              example_upload(cl, pool, vector, sizeof vector),
                              example_buffer(cl, pool, sizeof product)};
    for (cl_uint k = 0; k < 3; k++)
        CHECK_CL(clSetKernelArg(kernel, k, sizeof buffers[k], &buffers[k]));
    CHECK_CL(clSetKernelArg(kernel, 3, sizeof(cl_uint), &(cl_uint){BLOCKS}));
    example_run(cl, kernel, ROWS);
    CHECK_CL(clEnqueueReadBuffer(cl->queue, buffers[2], CL_TRUE, 0, sizeof product, product, 0,
                                 NULL, NULL));

    clReleaseKernel(kernel);
    clp_pool_destroy(pool);
    clp_layout_destroy(block);
}

int main(void)
{
    for (size_t k = 0; k < COLUMNS; k++)
        vector[k] = (float)next_random(2000) / 1000 - 1;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t b = 0; b < BLOCKS; b++)
            make_block(matrix[row][b], &vector[32 * b], &expected[row]);

    const example cl = example_open();
    multiply(&cl);
    example_close(&cl);

    int correct = 0;
    for (int row = 0; row < ROWS; row++)
        correct += fabs(product[row] - expected[row]) < 1e-4;
    printf("%d of %d rows are correct\n", correct, ROWS);
    return correct == ROWS ? 0 : 1;
}
