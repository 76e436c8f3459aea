/* Ordinary kernels, which cannot tell that their tensors share one allocation. */

kernel void ramp(uint count, global int *out)
{
    const size_t i = get_global_id(0);
    if (i < count)
        out[i] = i;
}

kernel void square(uint count, global int *out, global const int *in)
{
    const size_t i = get_global_id(0);
    if (i < count)
        out[i] = in[i] * in[i];
}

kernel void add(uint count, global int *out, global const int *left, global const int *right)
{
    const size_t i = get_global_id(0);
    if (i < count)
        out[i] = left[i] + right[i];
}

kernel void larger_of_pair(uint count, global int *out, global const int *in)
{
    const size_t i = get_global_id(0);
    if (i < count)
        out[i] = max(in[2 * i], in[2 * i + 1]);
}
