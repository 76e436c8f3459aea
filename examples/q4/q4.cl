/* A Block holds 32 weights, each of them (quant - 8) * scale. Its byte j has weight j in the low
 * nibble and weight j + 16 in the high one, so those are elements 2j and 2j + 1 of `quants`. */
kernel void multiply(global const uchar *matrix, global const float *vector, global float *result,
                     uint blocks_in_row)
{
    const size_t row = get_global_id(0);
    float total = 0;
    for (uint b = 0; b < blocks_in_row; b++) {
        const size_t i = row * blocks_in_row + b;
        global const float *const x = vector + 32 * b;
        float sum = 0;
        for (uint j = 0; j < 16; j++)
            sum += (CLP_GET_AT(Block, quants, matrix, i, 2 * j) - 8) * x[j] +
                   (CLP_GET_AT(Block, quants, matrix, i, 2 * j + 1) - 8) * x[j + 16];
        total += CLP_GET(Block, scale, matrix, i) * sum;
    }
    result[row] = total;
}
