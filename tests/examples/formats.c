/* The examples that read bit-fields: LAS points, and Q4_0 blocks. */
#include "examples.h"

#include "base/random.h"

#include <math.h>
#include <stdint.h>

enum {
    POINTS = 700,
    FORMAT_AT = 104,
    LENGTH_AT = 105,
    START_AT = 96,
    COUNT_AT = 107,
    SCALE_AT = 131
};

static unsigned char file[512 + POINTS * 64];

#define PUT(at, type, value) memcpy(file + (at), &(type){value}, sizeof(type))

/* Random points, most of them of the classes 1 and 2. Returns the file's size. */
static size_t make_file(uint8_t minor, uint8_t format, uint16_t length, uint32_t start)
{
    uint64_t state = length;
    for (size_t k = 0; k < sizeof file; k++)
        file[k] = (unsigned char)clp_random(&state);
    for (size_t i = 0; i < POINTS; i++)
        file[start + i * length + 15] &= i % 4 ? 0xE3 : 0xFF;
    memcpy(file, (char[]){'L', 'A', 'S', 'F'}, 4);
    PUT(24, uint16_t, 1 | minor << 8);
    PUT(94, uint16_t, minor == 4 ? 375 : 227);
    PUT(START_AT, uint32_t, start);
    PUT(FORMAT_AT, uint8_t, format);
    PUT(LENGTH_AT, uint16_t, length);
    PUT(COUNT_AT, uint32_t, minor == 4 ? 0 : POINTS);
    memcpy(file + SCALE_AT, (double[]){0.5, 0.25, 2, 1000, -2000, 3}, 48);
    if (minor == 4)
        PUT(247, uint64_t, POINTS);
    return start + (size_t)POINTS * length;
}

static test_output run_on(size_t size)
{
    return RUN(required_env("LAS"), scratch_file("cloud.las", file, size));
}

static void assert_surveyed(uint8_t minor, uint8_t format, uint16_t length, uint32_t start)
{
    const test_output result = run_on(make_file(minor, format, length, start));
    double count = 0, firsts = 0, intensity = 0, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < POINTS; i++) {
        const unsigned char *const p = file + start + i * length;
        if ((p[15] & 0x9F) != 2)
            continue;
        int32_t y = 0;
        memcpy(&y, p + 4, sizeof y);
        count++;
        firsts += p[14] % 8 == 1;
        intensity += p[12] + 256 * p[13];
        low = fmin(low, y / 4.0 - 2000);
        high = fmax(high, y / 4.0 - 2000);
    }
    char expected[128];
    snprintf(expected, sizeof expected,
             "points: %d\nof class 2: %.0f\nfirst returns: %.0f\nmean intensity: %.3f\n", POINTS,
             count, firsts, intensity / count);
    after(result, expected);
    snprintf(expected, sizeof expected, "y: %.12g to %.12g\n", low, high);
    after(result, expected);
}

Test(las, each_format_gives_what_masks_and_shifts_do)
{
    assert_surveyed(0, 0, 20, 229);
    assert_surveyed(1, 1, 28, 227);
    assert_surveyed(2, 2, 26, 282);
}

Test(las, version_1_4_with_extra_bytes_and_only_the_long_count)
{
    assert_surveyed(4, 3, 34 + 7, 429);
}

Test(las, a_file_with_no_points)
{
    make_file(2, 0, 20, 227);
    PUT(COUNT_AT, uint32_t, 0);
    after(run_on(227), "points: 0\nof class 2: 0\n");
}

Test(las, a_damaged_or_unsupported_file_gets_the_cause)
{
    static const struct {
        size_t at;
        unsigned char byte;
        const char *cause;
    } cases[] = {
        {0, 'X', "no LAS file"},
        {24, 2, "is LAS 2.2"},
        {FORMAT_AT, 0x81, "compressed (LAZ)"},
        {FORMAT_AT, 6, "format 6"},
        {LENGTH_AT, 27, "format 1 needs 28"},
        {START_AT, 100, "inside the header"},
        {START_AT + 3, 1, "truncated"},
        {COUNT_AT + 3, 0xFF, "truncated"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const size_t size = make_file(2, 1, 28, 227);
        file[cases[k].at] = cases[k].byte;
        assert_refused(run_on(size), cases[k].cause);
    }
    const size_t size = make_file(2, 1, 28, 227);
    assert_refused(run_on(size - 1), "truncated: it counts 700 points");
    assert_refused(run_on(100), "end inside the header");
    PUT(SCALE_AT + 8, double, NAN);
    assert_refused(run_on(size), "the offset of y");
}

Test(q4, every_row_is_what_the_host_worked_out_before_packing)
{
    after(RUN(required_env("Q4")), "64 of 64 rows are correct");
}
