/* Accesses that go wrong with a plain cast or a plain struct, each with every split. */
#include "kernels.h"
#include "layout/checks.h"

TestSuite(examples, .init = opencl_open, .fini = opencl_close);

#define EACH_SPLIT(split) \
    for (const char *const *(split) = splits; (split) < splits + CLP_COUNT(splits); (split)++)

Test(examples, a_float4_from_a_row_of_131_floats)
{
    static const char source[] = "kernel void run(global float *a, global float4 *out) {\n"
                                 "    out[0] = CLP_LOAD(float4, a + 131);\n"
                                 "    out[1] = CLP_LOAD_ALIGNED(float4, a + 131, 4);\n"
                                 "}\n";
    float a[262];
    for (int i = 0; i < 262; i++)
        a[i] = (float)i;
    EACH_SPLIT(split)
    {
        float out[8] = {0};
        RUN_OVER(build_run(source, NULL, 0, *split), 1, 1, ARRAY(a), ARRAY(out));
        cr_assert_arr_eq(out, ((float[]){131, 132, 133, 134, 131, 132, 133, 134}), sizeof out);
    }
}

Test(examples, an_int4_stored_at_byte_4)
{
    static const char source[] =
        "kernel void run(global uchar *p) { CLP_STORE(int4, p + 4, (int4)(9, 9, 9, 9)); }";
    EACH_SPLIT(split)
    {
        cl_int ints[] = {0, 1, 2, 3, 4, 5, 6, 7};
        RUN_OVER(build_run(source, NULL, 0, *split), 1, 1, ARRAY(ints));
        cr_assert_arr_eq(ints, ((cl_int[]){0, 9, 9, 9, 9, 5, 6, 7}), sizeof ints);
    }
}

Test(examples, the_fields_of_a_bmp_header_and_floats_from_byte_54)
{
    static const char source[] =
        "kernel void run(global const uchar *bmp, global int *out) {\n"
        "    out[0] = CLP_LOAD(uint, bmp + 2); out[1] = CLP_LOAD(uint, bmp + 10);\n"
        "    out[2] = CLP_LOAD(int, bmp + 18); out[3] = CLP_LOAD_ALIGNED(int, bmp + 22, 2);\n"
        "    out[4] = CLP_LOAD(float, bmp + out[1]) * 4;\n"
        "}\n";
    unsigned char bmp[60] = {'B', 'M',         0x36, 0x10, 0x0E, [10] = 54,   [18] = 0x80,
                             2,   [22] = 0x20, 0xFE, 0xFF, 0xFF, [56] = 0x20, 0x40};
    EACH_SPLIT(split)
    {
        cl_int out[5] = {0};
        RUN_OVER(build_run(source, NULL, 0, *split), 1, 1, ARRAY(bmp), ARRAY(out));
        cr_assert_arr_eq(out, ((cl_int[]){921654, 54, 640, -480, 10}), sizeof out);
    }
}

Test(examples, records_from_a_host_struct_under_pragma_pack)
{
#pragma pack(push, 1)
    struct {
        cl_uint a, b;
        cl_float c, d[2], e[2];
    } host[] = {{1, 2, 3, {4, 5}, {6, 7}}, {8, 9, 10, {11, 12}, {13, 14}}};
#pragma pack(pop)
    const clp_field fields[] = {{.name = "a", .type = "uint"},
                                {.name = "b", .type = "uint"},
                                {.name = "c", .type = "float"},
                                {.name = "d", .type = "float2"},
                                {.name = "e", .type = "float2"}};
    static const char source[] =
        "kernel void run(global uchar *p, global float4 *out) {\n"
        "    const size_t i = get_global_id(0);\n"
        "    out[i] = (float4)(CLP_GET(R, d, p, i), CLP_GET(R, e, p, i));\n"
        "}\n";
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_PACKED, TABLE(fields));
    EACH_SPLIT(split)
    {
        float out[8] = {0};
        RUN_OVER(build_run(source, &layout, 1, *split), 2, 1, ARRAY(host), ARRAY(out));
        cr_assert_arr_eq(out, ((float[]){4, 5, 6, 7, 11, 12, 13, 14}), sizeof out);
    }
    clp_layout_destroy(layout);
}

/* The offsets come from memory, so the compiler cannot see that they are the same. */
Test(examples, accesses_of_different_widths_see_each_other)
{
    static const char source[] =
        "kernel void run(global uchar *p, global ulong *io) {\n"
        "    global uchar *a = p + io[0], *b = p + io[1];\n"
        "    *(global ulong *)a = 0x1111111111111111ul;\n"
        "    CLP_STORE_ALIGNED(ushort, b + 2, 2, 0x2222);\n"
        "    const ulong plain = *(global ulong *)a;\n"
        "    const uint before = CLP_LOAD(uint, b + 3);\n"
        "    *(global float *)(a + 4) = 1.0f;\n"
        "    const uint after = CLP_LOAD(uint, b + 3);\n"
        "    CLP_STORE(ulong, a + 1, 0x0807060504030201ul);\n"
        "    const ushort narrow = CLP_LOAD_ALIGNED(ushort, b + 4, 4);\n"
        "    CLP_STORE(uchar, b + 5, 0xFF);\n"
        "    const ulong wide = CLP_LOAD_ALIGNED(ulong2, a, 16).x;\n"
        "    io[0] = plain; io[1] = before; io[2] = after; io[3] = narrow; io[4] = wide;\n"
        "}\n";
    const cl_ulong expected[] = {0x1111111122221111, 0x11111122, 0x80000022, 0x0504,
                                 0x0706FF0403020111};
    EACH_SPLIT(split)
    {
        unsigned char bytes[32] = {0};
        cl_ulong io[5] = {16, 16};
        RUN_OVER(build_run(source, NULL, 0, *split), 1, 1, ARRAY(bytes), ARRAY(io));
        cr_assert_arr_eq(io, expected, sizeof io, "%s", *split);
    }
}

/* Under Oclgrind, one byte too many is a diagnostic. */
Test(examples, a_load_needs_no_more_than_the_words_that_hold_it)
{
    static const char source[] = "kernel void run(global uchar *p, global uint *out) {\n"
                                 "    const size_t i = get_global_id(0);\n"
                                 "    out[i] = CLP_LOAD(uint, p + i) + CLP_LOAD(uint3, p).z;\n"
                                 "}\n";
    EACH_SPLIT(split)
    {
        unsigned char bytes[12] = {[8] = 1};
        cl_uint out[9] = {0};
        RUN_OVER(build_run(source, NULL, 0, *split), 9, 1, ARRAY(bytes), ARRAY(out));
        cr_assert_arr_eq(out, ((cl_uint[]){1, 1, 1, 1, 1, 0x1000001, 0x10001, 0x101, 2}),
                         sizeof out);
    }
}
