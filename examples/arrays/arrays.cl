/* An ordinary kernel, which cannot tell that its five arrays share one allocation. */
kernel void score(global const uint *ids, global const float2 *points, global const int4 *cells,
                  global const float4 *colours, global float *scores, uint count)
{
    const size_t i = get_global_id(0);
    if (i < count)
        scores[i] = ids[i] + points[i].y + cells[i].z + colours[i].w;
}
