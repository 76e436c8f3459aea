/* Which differences count. */
#include "command.h"

Test(verdicts, another_view_of_the_same_bytes_is_no_mismatch)
{
    const char *const pairs[][2] = {
        {"uint k[4]; uint n;", "unsigned char k[16]; unsigned n;"},
        {"uchar k[61]; uint n;", "unsigned k[16]; unsigned n;"},
        {"uchar raw[16];", "struct { unsigned a; float b; uint64_t c; } inner;"},
        {"uint state[4];", "struct { unsigned a, b; uint64_t c; } state;"},
        {"uint word; uint n;", "unsigned a : 3, b : 5; unsigned n;"},
        {"char8 grid; int n;", "cl_mem grid; int n;"},
        {"ulong unused; int n;", "cl_mem grid; int n;"},
        {"int a; int padding[3];", "int a; float b; int c[2];"},
        {"union { float f; int i; } u;", "int u;"},
        {"float f;", "union { int i; float f; };"},
        {"float4 m[4];", "float m[4][4];"},
        {"float3 p;", "float p[3]; float pad;"},
    };
    for (size_t i = 0; i < CLP_COUNT(pairs); i++)
        SAYS(compare_fields(pairs[i][0], pairs[i][1]), 0, "S: device and host agree");
}

Test(verdicts, nothing_harmful_passes_in_silence)
{
    const struct {
        const char *device, *host;
        int status;
        const char *words;
    } rows[] = {
        {"uint a[4];", "float a[4];", 1, "field 'a'"},
        {"float word;", "unsigned a : 3, b : 29;", 1, "field 'word'"},
        {"float f;", "union { int i; short s; } u;", 1, "field 'f'"},
        {"int a; int pad;", "int64_t a;", 1, "field 'a'"},
        {"struct { float x, y; } p;", "float y, x;", 1, "field 'p_x'"},
        {"float3 p;", "float p[3]; float mass;", 1, "the fourth lane of 'float3 p'"},
        {"float3 p[2];", "struct { float x, y, z, mass; } p[2];", 1, "field 'p_mass'"},
        {"float4 p;", "cl_float3 p;", 0, "warning (device): field 'p' reaches into the fourth"},
        {"int s; long n;", "int s; int keypad; int64_t n;", 0, "warning (host): field 'keypad'"},
        {"int s; int padding_mode;", "int s; float scale;", 1, "field 'padding_mode'"},
        {"float m[2][3];", "float m[3][2];", 1, "another shape"},
        {"float4 m[2];", "float m[4][2];", 1, "another shape"},
        {"float m[2][3];", "float other[3][2];", 0, "another shape"},
    };
    for (size_t i = 0; i < CLP_COUNT(rows); i++)
        SAYS(compare_fields(rows[i].device, rows[i].host), rows[i].status, rows[i].words);
    SAYS(layout(
             "struct S { int s; int pad; };\nkernel void k(global struct S *p) { p->s = p->pad; }",
             "struct S { int s; float pad; };"),
         1, "field 'pad'");
}

Test(verdicts, a_complex_number_is_two_floats)
{
    SAYS(compare_fields("float2 z;", "float _Complex z;"), 0, "agree");
    SAYS(compare_fields("int n; float2 z;", "int n; float _Complex z;"), 1,
         "8 on the device and 4");
    const char *const host = "#include <complex>\nstruct S { std::complex<double> z[3]; };";
    SAYS(layout("struct S { double2 z[3]; };", host), 0, "agree");
    SAYS(layout("struct S { long2 z[3]; };", host), 1, "field 'z'");
}

Test(verdicts, what_the_kernels_do_with_a_field_tells_whether_it_is_padding)
{
    const struct {
        const char *device, *code, *host;
        int status;
        const char *words;
    } rows[] = {
        {"pad", "o[s->pad] = 1", "float pad", 1, "field 'pad'"},
        {"pad", "s->pad += 1", "float pad", 1, "field 'pad'"},
        {"pad", "atomic_inc(&s->pad)", "float pad", 1, "field 'pad'"},
        {"pad", "s->pad = *o", "float pad", 0, "warning (device): field 'pad'"},
        {"pad", "*o = s->a", "float pad", 0, "agree"},
        {"pad[1]", "s->pad[0] = 0", "float mass", 0, "agree"},
        {"pad_a", "*o = s->a", "float mass", 0, "'pad_a' is taken for padding"},
        {"pad_a", "s->pad_a = 1", "float mass", 1, "field 'pad_a'"},
        {"pad_a", "*o = s->a", "float pad_a", 1, "field 'pad_a'"},
    };
    for (size_t i = 0; i < CLP_COUNT(rows); i++) {
        char kernel[256], host[64];
        snprintf(
            kernel, sizeof kernel,
            "struct S { int a, %s; };\nkernel void k(global struct S *s, global int *o) { %s; }",
            rows[i].device, rows[i].code);
        snprintf(host, sizeof host, "struct S { int a; %s; };", rows[i].host);
        SAYS(layout(kernel, host), rows[i].status, rows[i].words);
    }
    SAYS(compare_fields("int padding;", "float padding;"), 0, "if it holds data");
}

Test(verdicts, a_fix_suits_the_side_that_it_is_for)
{
    const char *const rows[][3] = {
        {"uint a, b;", "unsigned a : 4, b : 28; unsigned c;", "covers the host's bit-fields"},
        {"uint h; int n;", "cl_mem h; int n;", "'uchar h[8]'"},
        {"int a; int c;", "int a; _Bool z; int c;", "'uchar z[1]' at offset 4"},
        {"int pad; int stride;", "int stride; int pad;", "same order"},
        {"struct { int a[2]; } m[3];", "struct { int a[3]; } m[2];", "same lengths"},
        {"float3 p;", "float p[3]; float m;", "plain array of three with 'm' after it"},
    };
    for (size_t i = 0; i < CLP_COUNT(rows); i++)
        SAYS(compare_fields(rows[i][0], rows[i][1]), 1, rows[i][2]);
    const char *const shared = file("s.h", "#include <stdint.h>\nstruct S { int a; int64_t b; };");
    SAYS(CLPOOL("layout", shared, shared, "--host-target=i386"), 1,
         "'char padding[4]' before 'int64_t b', in the lines that both sides read");
}

Test(verdicts, only_structs_that_a_kernels_parameters_reach_can_mismatch)
{
    const char *const kernels[] = {
        "kernel void k(global struct S *s) {}",
        "kernel void k(struct S s) {}",
        "struct Outer { global struct S *s; };\nkernel void k(constant struct Outer *o) {}",
        "kernel void k(global uchar *p) { ((global struct S *)p)->a = 1; }",
        "kernel void k(global uchar *p) { ((global struct S *)p)[1] = (struct S){1}; }",
        "kernel void k(global uchar *p) { *p = ((struct S *)p)->a; }",
        "kernel void k(global int *p) { struct S s = {*p}; *p = s.a; }",
    };
    for (size_t i = 0; i < CLP_COUNT(kernels); i++) {
        char kernel[256];
        snprintf(kernel, sizeof kernel, "struct S { int a; };\n%s", kernels[i]);
        const bool crosses = i + 1 < CLP_COUNT(kernels);
        SAYS(layout(kernel, "struct S { float a; };"), crosses,
             crosses ? "S: MISMATCH" : "but no kernel parameter reaches this struct");
    }
}

static const char nodes[] = "struct Span { int a; };\nstruct Own { int a; };\n"
                            "struct NodeCL { int id; float4 box; };\n"
                            "kernel void k(global struct NodeCL *n, struct Span s) {}";
static const char host_nodes[] =
    "struct Span { int a; };\nnamespace app { struct Node { int id; float box[4]; }; }";

Test(verdicts, a_struct_without_a_partner_is_warned_of_counted_and_can_be_paired)
{
    const char *const kernel = file("k.cl", nodes), *const host = file("h.hpp", host_nodes);
    const test_output result = CLPOOL("layout", kernel, host);
    SAYS(result, 0, "warning (device): NodeCL is not compared");
    LACKS(result.out, "Own is not compared");
    cr_assert_str_eq(
        strstr(result.out, "\n1 compared"),
        "\n1 compared (0 differing, 0 harmlessly different), 2 not compared (1 in need "
        "of a partner)\n");
    SAYS(CLPOOL("layout", kernel, host, "--struct=NodeCL=app::Node"), 1, "NodeCL: MISMATCH",
         "2 compared (1 differing");
    SAYS(CLPOOL("layout", kernel, host, "--struct=NodeCL=Nod"), 2, "no struct Nod");
    SAYS(CLPOOL("layout", kernel, host, "--json"), 0, "\"without_partner\": 1");
    LACKS(CLPOOL("layout", kernel, host, "--ignore=NodeCL").out, "warning");
}

Test(verdicts, a_qualified_name_chooses_among_namesakes)
{
    const char *const kernel = file("k.cl", "struct T { uint first; };");
    const char *const host =
        file("h.hpp", "namespace app { namespace gpu { struct T { unsigned first; }; }\n"
                      "class T { double times[3]; }; }");
    SAYS(CLPOOL("layout", kernel, host), 0, "agree (app::gpu::T on", "no field in common");
    SAYS(CLPOOL("layout", kernel, host, "--struct=gpu::T"), 0, "1 compared");
    SAYS(CLPOOL("layout", kernel, host, "--struct=app::T"), 1, "MISMATCH");
}

Test(verdicts, a_known_difference_can_be_accepted_and_hides_no_other)
{
    const char *const kernel = file("k.cl", "struct S { int a; struct { int b; } in; };");
    const char *const host = file("h.h", "struct S { float a; struct { float b; } in; };");
    SAYS(CLPOOL("layout", kernel, host, "--ignore=S"), 0, "that is accepted");
    SAYS(CLPOOL("layout", kernel, host, "--ignore=S.a"), 1, "difference: field 'in_b'");
    SAYS(CLPOOL("layout", kernel, host, "--ignore=S.a", "--ignore=S.in.b"), 0, "that is accepted");
    SAYS(CLPOOL("layout", kernel, host, "--ignore=S.c"), 2, "neither side has the field S.c");

    SAYS(compare_fields("int a; /* clpool: ignore */\nint b;", "float a; int b;"), 0, "accepted");
    SAYS(compare_fields("int a; int b;", "\n// clpool: ignore\nfloat a;\nint b;"), 0, "accepted");
    SAYS(compare_fields("int a; // clpool: ignore\nint b;", "float a, b;"), 1, "field 'b'");
    SAYS(compare_fields("int a; // clpool: ignore\nint b;", "double a; int b;"), 1, "field 'b'");
}
