/* Nothing in a BMP file is aligned: the header's 32-bit fields lie at 2, 10, 18 and 22, and pixels
 * of three bytes begin at 54 or later. */

kernel void blur(global const uchar *in, global uchar *out)
{
    const ulong start = CLP_LOAD(uint, in + 10);
    const int width = CLP_LOAD(int, in + 18);

    /* A negative height puts the top row first. That is all one to a symmetric filter. */
    const int height = abs(CLP_LOAD(int, in + 22));
    const ulong row_bytes = (3 * (ulong)width + 3) / 4 * 4;
    if (get_global_id(0) >= (ulong)width * height)
        return;

    /* Weights of 1 2 1 each way, with the edge pixels repeated. */
    const int x = get_global_id(0) % width, y = get_global_id(0) / width;
    uint3 sum = 8; /* rounds to nearest */
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const ulong row = clamp(y + dy, 0, height - 1), column = clamp(x + dx, 0, width - 1);
            const uchar3 pixel = CLP_LOAD(uchar3, in + start + row * row_bytes + 3 * column);
            sum += convert_uint3(pixel) * (uint)((dx ? 1 : 2) * (dy ? 1 : 2));
        }
    CLP_STORE(uchar3, out + start + y * row_bytes + 3 * (ulong)x, convert_uchar3(sum / 16));
}
