/* Which structs agree, which differ, and what the user is told. */
#include "command.h"

static const char particle[] = "typedef struct { int id; float3 vel; float mass; } Particle;\n";
static const char host_particle[] =
    "typedef struct { int id; float vel[3]; float mass; } Particle;\n";

Test(compare, a_float3_against_three_floats_is_a_mismatch)
{
    const json_t *const e = entry(layout_json(particle, host_particle), 1, "Particle");
    cr_assert(json_is_true(json_object_get(e, "mismatch")));
    cr_assert_str_eq(json_string_value(json_object_get(json_object_get(e, "difference"), "field")),
                     "vel");
    assert_shape(e, "device", "48/16 id@0+4 vel@16+16 mass@32+4");
    assert_shape(e, "host", "20/4 id@0+4 vel@4+12 mass@16+4");
    assert_shape(e, "reordered", "32/16 id@16+4 vel@0+16 mass@20+4");
    cr_assert_eq(json_integer_value(json_object_get(json_object_get(e, "tight"), "size")), 20);
}

Test(compare, the_text_draws_holes_and_savings_and_gives_the_fix)
{
    SAYS(layout(particle, host_particle), 1, "Particle: MISMATCH",
         "48 bytes, aligned to 16, 28 unused", "     4    12  |  ......                |  (hole)\n",
         "    16    16  |        ########        |  float3 vel  <-- first difference\n",
         "    36    12  |                  ......|  (hole)\n",
         "32 bytes, saves 16 (33%), in the order vel, id, mass",
         "'vel' is at offset 16 on the device and 4 on the host", "cl_float3");
}

Test(compare, without_a_host_file_only_the_device_is_shown)
{
    const json_t *const e = entry(layout_json(particle, NULL), 0, "Particle");
    cr_assert(json_is_false(json_object_get(e, "mismatch")));
    cr_assert(json_is_null(json_object_get(e, "host")));
}

#define POINTS "typedef struct { uint a; uint b; float c; float2 d; float2 e; } Points;\n"
#define HOST_POINTS                               \
    "#include <CL/cl.h>\n#pragma pack(push, 1)\n" \
    "typedef struct { cl_uint a, b; cl_float c; cl_float2 d, e; } Points;\n#pragma pack(pop)\n"

Test(compare, a_pragma_in_the_kernel_gets_a_warning_and_both_layouts)
{
    const char *const kernels[] = {"#pragma pack(1)\n" POINTS, "#  pragma  pack (push, 1)\n" POINTS,
                                   "#define PACK _Pragma(\"pack(1)\")\nPACK\n" POINTS,
                                   "#include \"pack.h\"\n"};
    file("pack.h", kernels[0]);
    for (size_t i = 0; i < CLP_COUNT(kernels); i++) {
        const json_t *const e = entry(layout_json(kernels[i], HOST_POINTS), 0, "Points");
        assert_shape(e, "device", "28/1 a@0+4 b@4+4 c@8+4 d@12+8 e@20+8");
        assert_shape(e, "device_ignoring_pragma", "32/8 a@0+4 b@4+4 c@8+4 d@16+8 e@24+8");
    }
    SAYS(layout(kernels[0], NULL), 0, "ignore #pragma pack", "28 bytes", "32 bytes",
         "--layout packed");
    cr_assert_null(
        strstr(layout("/* no #pragma pack */\n" POINTS "#pragma pack(1)\n", NULL).out, "pragma"));
}

Test(compare, a_pragma_on_the_host_alone_is_named_as_the_cause)
{
    SAYS(layout(POINTS, HOST_POINTS), 1, "'d' is at offset 16 on the device and 12 on the host",
         "#pragma pack", "only the host's struct is packed");
}

Test(compare, other_spellings_of_the_same_bytes_agree)
{
    const char *const pairs[][2] = {
        {"int id; float3 vel; float mass;", "cl_int id; cl_float3 vel; cl_float mass;"},
        {"int id; float3 vel; float mass;", "int id; alignas(16) float vel[4]; float mass;"},
        {"int id; float3 vel;", "int id; char pad[12]; float vel[3]; float w;"},
        {"float4 v;", "float x, y, z, w;"},
        {"float4 v;", "struct { float x, y, z, w; } v;"},
        {"int a_b; struct { int b; } a;", "int a_b; struct { int b; } a;"},
        {"float m[2][2]; uint n;", "float m[4]; int n;"},
        {"int first; float second;", "int one; float two;"},
        {"half h; half2 g;", "cl_half h; alignas(4) cl_ushort g[2];"},
        {"long a; int b; int pad[3];", "int64_t a; int b; char pad[12];"},
        {"union { float f; int i; }; int n;", "float value; int n;"},
        {"struct { char c; int i; } p[100];", "struct { char c; int i; } p[100];"},
        {"float2 p[100];", "struct { float x, y; } p[100];"},
    };
    for (size_t i = 0; i < CLP_COUNT(pairs); i++)
        SAYS(compare_fields(pairs[i][0], pairs[i][1]), 0, "S: device and host agree");
}

Test(compare, each_kind_of_difference_names_its_field_and_a_fix)
{
    const char *const rows[][4] = {
        {"int a; int b;", "int b; int a;", "'a' is at offset 0", "same order"},
        {"int a; float b;", "int a; int b;", "'b' is 'float b'", "cl_float b"},
        {"double d; long n;", "float d; int64_t n;", "'d' is 'double d'", "cl_double d"},
        {"float a[2]; float b[2];", "float a[3]; float b[1];", "field 'a'", "cl_float a[2]"},
        {"float3 v; float m;", "float v[3]; float m;", "field 'm'", "'v' as cl_float3"},
        {"float3 v[2];", "float v[6];", "field 'v'", "cl_float3"},
        {"int a; float4 v;", "int a; float v[4];", "field 'v'", "alignas(16) before 'float v[4]'"},
        {"int a; int b;", "int a; alignas(8) int b;", "field 'b'", "aligned(8))) after 'int b'"},
        {"float4 v; int a;", "float v[4]; int a;", "size is 32 bytes on the device and 20",
         "alignas(16)"},
        {"int a; int b; int c;", "int a; int c;", "field 'b'", "same fields"},
        {"int a; int c;", "int a; int b; int c;", "field 'b'", "same fields"},
        {"char a; int c;", "char a; char b; int c;", "field 'b'", "same fields"},
        {"int x; float y;", "int one; int two;", "field 'y'", "same fields"},
        {"struct { int a; long b; } in;", "struct { int a; int b; } in;", "field 'in_b'",
         "cl_long b"},
        {"struct { float4 v; int n; } p[2];", "struct { float v[4]; int n; } p[2];", "field 'p'",
         "alignas(16)"},
        {"union { int i; float f; } u;", "union { int i; short f; } u;", "field 'u_f'",
         "cl_float f"},
        {"int pad_x; int pad_y;", "int pad_y; int pad_x;", "field 'pad_x'", "same order"},
        {"float v[100];", "float a[50]; int b; float c[49];", "field 'b'", "same fields"},
    };
    for (size_t i = 0; i < CLP_COUNT(rows); i++)
        SAYS(compare_fields(rows[i][0], rows[i][1]), 1, "S: MISMATCH", rows[i][2], rows[i][3]);
}

Test(compare, structs_are_paired_by_any_of_their_names)
{
    const char kernel[] = "struct Alone { int a; };\n"
                          "typedef struct tag { int a; } Alias;\n"
                          "struct Forward;\n"
                          "typedef struct Forward Later;\n"
                          "struct Forward { long a; };\n";
    const char host[] =
        "struct Later { int a; };\nstruct tag { int a; };\nstruct Mine { int a; };\n";
    const test_output result = layout(kernel, host);
    SAYS(result, 1, "Alone: the host has no struct", "tag: device and host agree",
         "Later: MISMATCH");
    cr_assert_null(strstr(result.out, "Mine"));

    const test_output one =
        CLPOOL("layout", file("k.cl", kernel), file("h.h", host), "--struct", "Alias");
    SAYS(one, 0, "agree");
    cr_assert_null(strstr(one.out, "Alone"));
}

Test(compare, namesakes_in_two_namespaces_are_both_compared)
{
    SAYS(layout("struct S { int a; };", "namespace a { struct S { int a; }; }\n"
                                        "namespace b { struct S { float a; }; }\n"),
         1, "S: device and host agree", "S: MISMATCH");
}

Test(compare, comparing_nothing_is_no_success)
{
    const test_output result = layout("struct A { int a; };", "struct B { int a; };");
    cr_assert_eq(result.status, 1);
    cr_assert(strstr(result.err, "has A") && strstr(result.err, "has B"), "%s", result.err);
    SAYS(layout_json("kernel void k(void) {}", NULL), 0, "\"structs\": []");
}
