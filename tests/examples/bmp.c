#include "base/random.h"
#include "examples.h"

typedef struct bitmap {
    unsigned char bytes[1 << 12];
    int width, rows, start, stride;
    size_t size;
} bitmap;

static void put(bitmap *b, int offset, int32_t value)
{
    memcpy(b->bytes + offset, &value, sizeof value);
}

/* Noise, in the padding too. */
static bitmap noise(int width, int height, int header_bytes, int gap)
{
    bitmap b = {.width = width,
                .rows = abs(height),
                .start = 14 + header_bytes + gap,
                .stride = (3 * width + 3) & ~3};
    uint64_t seed = (uint64_t)width;
    b.size = (size_t)b.start + (size_t)b.stride * b.rows;
    for (size_t i = b.start; i < b.size; i++)
        b.bytes[i] = (unsigned char)clp_random(&seed);
    put(&b, 0, 'B' | 'M' << 8);
    put(&b, 2, (int32_t)b.size);
    put(&b, 10, b.start);
    put(&b, 14, header_bytes);
    put(&b, 18, width);
    put(&b, 22, height);
    put(&b, 26, 1 | 24 << 16);
    return b;
}

static test_output run_on(const bitmap *b)
{
    return RUN(required_env("BMP"), scratch_file("in.bmp", b->bytes, b->size),
               scratch_path("out.bmp"));
}

static int across(const bitmap *b, int x, int y, int channel)
{
    const unsigned char *const p = b->bytes + b->start + y * b->stride + 3 * x + channel;
    return p[x > 0 ? -3 : 0] + 2 * p[0] + p[x + 1 < b->width ? 3 : 0];
}

/* Filters across and then down, and expects every other byte of the file to stay. */
static void assert_blurred(const bitmap *b)
{
    bitmap expected = *b;
    for (int y = 0; y < b->rows; y++)
        for (int i = 0; i < 3 * b->width; i++) {
            const int sum = across(b, i / 3, y - (y > 0), i % 3) + 2 * across(b, i / 3, y, i % 3) +
                            across(b, i / 3, y + (y + 1 < b->rows), i % 3);
            expected.bytes[b->start + y * b->stride + i] = (unsigned char)((sum + 8) / 16);
        }
    after(run_on(b), "blurred into");
    size_t size = 0;
    const char *const out = read_file(scratch_path("out.bmp"), &size);
    cr_assert_eq(size, b->size);
    cr_assert_arr_eq(out, expected.bytes, size, "%d x %d", b->width, b->rows);
}

Test(bmp, every_row_padding_works_bottom_up_and_top_down)
{
    for (int width = 4; width < 8; width++) {
        const bitmap b = noise(width, width % 2 ? -9 : 9, 40, 0);
        assert_blurred(&b);
    }
}

Test(bmp, a_long_header_a_gap_and_a_short_last_row_work)
{
    bitmap b = noise(21, -3, 124, 3);
    b.size--;
    assert_blurred(&b);
}

Test(bmp, a_real_file_of_one_pixel_stays_as_it_is)
{
    const char *const path = MODELS "LWO/LWO2/white.bmp";
    after(RUN(required_env("BMP"), path, scratch_path("out.bmp")), "1 x 1 pixels, bottom-up");
    size_t size = 0, expected_size = 0;
    const char *const out = read_file(scratch_path("out.bmp"), &size);
    const char *const expected = read_file(path, &expected_size);
    cr_assert_eq(size, expected_size);
    cr_assert_arr_eq(out, expected, size);
}

Test(bmp, unsupported_files_get_their_cause)
{
    const char *const program = required_env("BMP"), *const out = scratch_path("out.bmp");
    assert_refused(RUN(program, MODELS "MD2/sydney.bmp", out), "8 bits a pixel");
    assert_refused(RUN(program, MODELS "MD2/faerie2.bmp", out), "8 bits a pixel");
    assert_refused(RUN(program, MODELS "STL/triangle.stl", out), "no BMP file");

    const struct {
        int offset;
        int32_t value;
        const char *cause;
    } damage[] = {
        {10, 20, "inside the header"}, {10, -1, "truncated"},       {14, 12, "OS/2"},
        {14, -1, "inside the header"}, {18, 0, "damaged"},          {18, -4, "damaged"},
        {18, INT32_MAX, "truncated"},  {22, 0, "damaged"},          {22, INT32_MIN, "damaged"},
        {22, -5, "truncated"},         {28, 32, "32 bits a pixel"}, {30, 1, "compressed"},
    };
    for (size_t i = 0; i < sizeof damage / sizeof *damage; i++) {
        bitmap b = noise(4, 4, 40, 0);
        put(&b, damage[i].offset, damage[i].value);
        assert_refused(run_on(&b), damage[i].cause);
    }
    for (bitmap b = noise(4, 1, 40, 0); b.size-- > 0;)
        if (b.size % 13 == 0 || b.size == 1)
            assert_refused(run_on(&b), "truncated");
    cr_assert_null(fopen(out, "rb"), "a refused file left output behind");
    assert_refused(RUN(program, MODELS "LWO/LWO2/white.bmp", scratch_path("no/folder")),
                   "cannot write");
}
