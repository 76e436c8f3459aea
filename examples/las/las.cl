/* A Point is a record of the file. Kept and Tiled are two layouts of the fields that matter here.
 */

kernel void filter(global const uchar *file, uint start, ulong count, uint wanted,
                   global uchar *kept, global uint *num_kept)
{
    global const uchar *const points = file + start;
    const size_t i = get_global_id(0);
    if (i >= count || CLP_GET(Point, classification, points, i) != wanted ||
        CLP_GET(Point, withheld, points, i))
        return;
    const CLP_RECORD(Kept)
        point = {CLP_GET(Point, position, points, i), CLP_GET(Point, intensity, points, i),
                 CLP_GET(Point, return_number, points, i)};
    CLP_SET_RECORD(Kept, kept, atomic_inc(num_kept), point);
}

/* Each part is the lowest corner, the highest corner, the sum of the intensities, and the number
 * of first returns. Neighbouring work-items read neighbouring values of each column. */
kernel void summarize(global const uchar *tiles, uint count, global long8 *parts)
{
    int3 low = INT_MAX, high = INT_MIN;
    long intensity = 0, firsts = 0;
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        const CLP_RECORD(Tiled) point = CLP_GET_RECORD(Tiled, tiles, i);
        low = min(low, point.position);
        high = max(high, point.position);
        intensity += point.intensity;
        firsts += point.return_number == 1;
    }
    parts[get_global_id(0)] = (long8)(convert_long3(low), convert_long3(high), intensity, firsts);
}
