kernel void scale(global float *values, global const float *factors)
{
    values[get_global_id(0)] *= factors[get_global_id(0)];
}
