/* Triangles are 50 bytes apart, so the floats of every other one are misaligned. */

/* Each part is three float4s: the lowest corner, the highest corner, and the area in .x. */
#define LOW(i) parts[3 * (i)]
#define HIGH(i) parts[3 * (i) + 1]
#define AREA(i) parts[3 * (i) + 2]

/* Kahan's sum, in .x, with its error in .y: a plain float loses small triangles in a large mesh. */
static float4 add(float4 sum, float term)
{
    const float corrected = term - sum.y, total = sum.x + corrected;
    return (float4)(total, total - sum.x - corrected, 0, 0);
}

kernel void measure(global const uchar *file, global float4 *parts)
{
    const uint count = CLP_LOAD_ALIGNED(uint, file + 80, 4);
    global const uchar *const triangles = file + 84;
    float3 low = INFINITY, high = -INFINITY;
    float4 area = 0;
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        const float3 a = CLP_GET(Triangle, a, triangles, i);
        const float3 b = CLP_GET(Triangle, b, triangles, i);
        const float3 c = CLP_GET(Triangle, c, triangles, i);
        low = fmin(fmin(low, a), fmin(b, c));
        high = fmax(fmax(high, a), fmax(b, c));
        area = add(area, length(cross(b - a, c - a)) / 2);
    }
    LOW(get_global_id(0)) = (float4)(low, 0);
    HIGH(get_global_id(0)) = (float4)(high, 0);
    AREA(get_global_id(0)) = area;
}

/* Folds all parts into the first. */
kernel void combine(global float4 *parts, uint count)
{
    for (uint i = 1; i < count && get_global_id(0) == 0; i++) {
        LOW(0) = fmin(LOW(0), LOW(i));
        HIGH(0) = fmax(HIGH(0), HIGH(i));
        AREA(0) = add(AREA(0), AREA(i).x);
    }
}
