/* Files as people write them. */
#include "command.h"

#include <sys/stat.h>
#include <unistd.h>

Test(files, typedefs_macros_includes_and_definitions_reach_both_sides)
{
    cr_assert_eq(mkdir(scratch_path("my headers"), 0700), 0);
    file("my headers/real.h",
         "#ifdef WIDE\ntypedef double real;\n#else\ntypedef float real;\n#endif\n");
    const char text[] =
        "#include <real.h>\n#define FIELD(n) real n[N]\ntypedef struct { char c; FIELD(v); } S;\n";
    const json_t *const e =
        entry(CLPOOL("layout", "--json", file("k.cl", text), file("h.h", text), "-I",
                     scratch_path("my headers"), "-DWIDE", "-D", "N=1 + 2"),
              0, "S");
    assert_shape(e, "device", "32/8 c@0+1 v@8+24");
    assert_shape(e, "host", "32/8 c@0+1 v@8+24");
    SAYS(layout(text, NULL), 2, "'real.h' file not found", "-I");
}

Test(files, nested_and_anonymous_members_unions_and_enums_are_flattened)
{
    const char text[] =
        "typedef enum { RED, GREEN } Colour;\n"
        "struct Inner { char c; int i; };\n"
        "struct S { char tag; struct Inner in; struct { short x, y; };\n"
        "           union { float f; char bytes[6]; } u; Colour colour; struct Inner list[2]; };\n";
    const json_t *const e = entry(layout_json(text, text), 0, "S");
    const char expected[] = "44/4 tag@0+1 in_c@4+1 in_i@8+4 x@12+2 y@14+2 u_f@16+4 u_bytes@16+6 "
                            "colour@24+4 list_c@28+2 list_i@32+8";
    assert_shape(e, "device", expected);
    assert_shape(e, "host", expected);
    assert_shape(e, "natural",
                 "44/4 tag@0+1 in_c@4+1 in_i@8+4 x@12+2 y@14+2 u_words@16+8 "
                 "colour@24+4 list_c@28+2 list_i@32+8");
}

Test(files, packed_and_aligned_attributes_count)
{
    const char text[] =
        "#define ALIGN(n) __attribute__((aligned(n)))\n"
        "typedef int wide ALIGN(16);\n"
        "struct __attribute__((packed)) P { char c; int i; };\n"
        "struct A { char c ALIGN(2); int i ALIGN(8); wide w; char e ALIGN(2 * 4); } ALIGN(64);\n";
    const test_output result = layout_json(text, text);
    assert_shape(entry(result, 0, "P"), "device", "5/1 c@0+1 i@1+4");
    assert_shape(entry(result, 0, "A"), "host", "64/64 c@0+1 i@8+4 w@16+4 e@24+1");
    assert_shape(entry(result, 0, "A"), "natural", "64/64 c@0+1 i@8+4 w@16+4 e@24+1");
}

Test(files, crlf_and_a_byte_order_mark_change_nothing)
{
    const char text[] = "\xEF\xBB\xBF#pragma pack(2)\r\n#define F \\\r\n  int i\r\nstruct S { char "
                        "c; F; }; /* \xE9 */\r\n";
    const json_t *const e = entry(layout_json(text, text), 0, "S");
    assert_shape(e, "host", "6/2 c@0+1 i@2+4");
    assert_shape(e, "device_ignoring_pragma", "8/4 c@0+1 i@4+4");
}

Test(files, kernels_may_use_built_ins_address_spaces_and_the_access_header)
{
    const char *const kernels[] = {
        "#include <clpool/access.h>\n"
        "typedef struct { CLP_TYPE(ulong) key; } S;\n"
        "constant sampler_t nearest = CLK_FILTER_NEAREST;\n"
        "__kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n"
        "void k(__global S *s, local int *l, constant uchar *c, read_only image2d_t image) {\n"
        "    barrier(CLK_LOCAL_MEM_FENCE); atomic_inc(l);\n"
        "    s[get_global_id(0)].key = CLP_LOAD(uint, c) + read_imageui(image, nearest, "
        "(int2)0).x;\n"
        "}\n",
        "global int counter;\ntypedef struct { atomic_ulong key; } S;\n"
        "kernel void k(global S *s) { atomic_store(&s->key, work_group_reduce_add(1)); }\n"};
    for (size_t i = 0; i < CLP_COUNT(kernels); i++) {
        const test_output result = layout_json(kernels[i], NULL);
        assert_shape(entry(result, 0, "S"), "device", "8/8 key@0+8");
        cr_assert_str_empty(result.err);
        cr_assert_null(strstr(result.out, "clp_"));
    }
}

Test(files, an_error_shows_the_compilers_diagnostic)
{
    SAYS(layout("struct S {\n  int a\n  int b;\n};", NULL), 2, "kernel.cl:2:8: error: expected ';'",
         "|   int a\n");
    SAYS(layout("struct S { flaot a; };", NULL), 2, "unknown type name 'flaot'");
    SAYS(layout("kernel void k(void) { if (1) { }\nstruct S { int a; };", NULL), 2, "expected '}'");
    SAYS(layout("#error choose a precision\n", NULL), 2, "choose a precision");
    SAYS(layout("struct S { int a; };", "struct S { int a[N]; };"), 2, "host.h:1:18: error", "-D");
    SAYS(layout("struct S { float4 a; };", "struct S { float4 a; };"), 2,
         "unknown type name 'float4'");
    SAYS(layout("struct S { int a; };", "#include <vector>\n#include \"absent.h\"\n"), 2,
         "'absent.h' file not found");
    SAYS(CLPOOL("layout", scratch_file("wide.cl", "\xFF\xFEi\0n\0t\0", 8)), 2, "UTF-16");
}

Test(files, a_name_that_only_a_function_needs_may_be_undefined)
{
    const test_output result =
        layout("struct S { int a; };\nkernel void k(global int *p) { *p = TILE; }", NULL);
    SAYS(result, 0, "int a");
    cr_assert_not_null(strstr(result.err, "'TILE'"), "%s", result.err);
    SAYS(layout("struct S { int a; };\nlong f(void) { long t; __asm__(\"mov.u64 %0, %clock64;\" : "
                "\"=l\"(t)); return t; }",
                NULL),
         0, "int a");
}

Test(files, host_headers_may_be_cpp)
{
    const char kernel[] =
        "struct Base { int id; };\nstruct S { int id; float v[3]; int2 cell; uchar kind; };\n"
        "struct Plain { int a; };";
    const char host[] =
        "#pragma once\n#include <array>\n#include <cstdint>\n#include <vector>\n"
        "extern \"C\" { typedef struct { int a; } Plain; }\n"
        "namespace app {\n"
        "template <class T> struct alignas(8) Pair { T x, y; };\n"
        "enum class Kind : std::uint8_t { a, b };\n"
        "struct Base { std::int32_t id = 0; };\n"
        "class Derived : public Base { public: static int count; float f() const { return v[0]; }\n"
        "    std::array<float, 3> v; Pair<int> cell; private: Kind kind; };\n"
        "using S = Derived;\n"
        "struct Scene { std::vector<S> all; };\n"
        "}\n";
    const char *const targets[] = {"--json", "--host-target=windows", "--host-target=aarch64"};
    for (size_t i = 0; i < CLP_COUNT(targets); i++) {
        const test_output result = CLPOOL("layout", "--json", targets[i], file("k.cl", kernel),
                                          file(i ? "h.h" : "h.hpp", host));
        assert_shape(entry(result, 0, "S"), "host",
                     "32/8 id@0+4 v@4+12 cell_x@16+4 cell_y@20+4 kind@24+1");
        assert_shape(entry(result, 0, "Plain"), "host", "4/4 a@0+4");
    }
}

Test(files, the_cpp_bindings_may_be_included_for_any_target)
{
    const char *const host =
        file("h.h", "#include <CL/opencl.hpp>\nstruct S { cl_int a; cl_float2 b; };");
    const char *const kernel = file("k.cl", "struct S { int a; float2 b; };");
    SAYS(CLPOOL("layout", kernel, host), 0, "agree");
    SAYS(CLPOOL("layout", kernel, host, "--host-target=windows"), 1,
         "alignas(8) before 'cl_float2 b'");
}

Test(files, cpp_that_has_no_layout_to_read_is_explained)
{
    const char kernel[] = "struct S { int a; };";
    SAYS(layout(kernel, "template <class T> struct V { T a; };\nusing S = V<int>;"), 2,
         "never instantiates");
    SAYS(layout(kernel, "template <class T> struct V { T a; };\nusing S = V<int>;\nS one;"), 0,
         "agree");
    SAYS(layout(kernel, "struct S { int &a; };"), 2, "'a' is a reference");
}

Test(files, one_header_may_serve_both_sides)
{
    const char conditional[] = "#ifdef __OPENCL_VERSION__\n#define T(t) t\n"
                               "#else\n#include <CL/cl.h>\n#define T(t) cl_##t\n#endif\n"
                               "typedef struct { T(uint) n; T(float4) v; } S;";
    const char with_libc[] = "#include <stdio.h>\n#include <CL/cl.h>\n"
                             "typedef struct { uint32_t n; cl_float4 v; } S;\n"
                             "void dump(FILE *f, const S *s);";
    const char *const headers[] = {
        conditional,
        with_libc,
        "#include <clpool/access.h>\ntypedef struct { CLP_TYPE(uint) n; CLP_TYPE(float4) v; } S;",
        "typedef struct { cl_uint n; cl_float4 v; } S;",
        "typedef struct { uint n; float4 v; } S;",
    };
    for (size_t i = 0; i < CLP_COUNT(headers); i++) {
        const char *const path = file("shared.h", headers[i]);
        const json_t *const e = entry(CLPOOL("layout", "--json", path, path), 0, "S");
        assert_shape(e, "device", "32/16 n@0+4 v@16+16");
        assert_shape(e, "host", "32/16 n@0+4 v@16+16");
        SAYS(generate(path, "S", "natural"), 0, " 0  uint n", "16  float4 v");
    }
}

static test_output for_target(const char *target, const char *kernel, const char *host)
{
    return CLPOOL("layout", "--json", "--host-target", target, file("k.cl", kernel),
                  file("h.h", host));
}

Test(files, other_targets_need_no_sysroot)
{
    const char kernel[] =
        "struct A { int a; long b; };\nstruct B { int a; float4 v; };\nstruct C { long n; };";
    const char host[] =
        "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <sys/types.h>\n"
        "#include <inttypes.h>\n#include <time.h>\n#include <CL/cl.h>\n"
        "struct A { cl_int a; int64_t b; };\nstruct B { int a; cl_float4 v; };\nstruct C { long n; "
        "};\n"
        "struct Log { FILE *file; time_t when; };\n"
        "static inline void *make(void) { return malloc(sizeof(struct A)); }\n";
    const struct {
        const char *target;
        int status;
        const char *a, *b, *c;
    } rows[] = {
        {"i386", 1, "12/4 a@0+4 b@4+8", "32/16 a@0+4 v@16+16", "4/4 n@0+4"},
        {"i686-pc-linux-gnu", 1, "12/4 a@0+4 b@4+8", "32/16 a@0+4 v@16+16", "4/4 n@0+4"},
        {"i386-unknown-freebsd", 1, "12/4 a@0+4 b@4+8", "32/16 a@0+4 v@16+16", "4/4 n@0+4"},
        {"Windows", 1, "16/8 a@0+4 b@8+8", "20/4 a@0+4 v@4+16", "4/4 n@0+4"},
        {"i686-pc-windows-msvc", 1, "16/8 a@0+4 b@8+8", "20/4 a@0+4 v@4+16", "4/4 n@0+4"},
        {"x86_64-w64-mingw32", 1, "16/8 a@0+4 b@8+8", "32/16 a@0+4 v@16+16", "4/4 n@0+4"},
        {"arm64-apple-macos", 0, "16/8 a@0+4 b@8+8", "32/16 a@0+4 v@16+16", "8/8 n@0+8"},
    };
    for (size_t i = 0; i < CLP_COUNT(rows); i++) {
        const test_output result = for_target(rows[i].target, kernel, host);
        assert_shape(entry(result, rows[i].status, "A"), "host", rows[i].a);
        assert_shape(entry(result, rows[i].status, "B"), "host", rows[i].b);
        assert_shape(entry(result, rows[i].status, "C"), "host", rows[i].c);
    }
}

Test(files, a_long_on_i386_is_told_how_to_align)
{
    SAYS(CLPOOL("layout", "--host-target=i386", file("k.cl", "struct S { uint a; ulong b; };"),
                file("h.h", "#include <stdint.h>\nstruct S { uint32_t a; uint64_t b; };")),
         1, "'b' is at offset 8 on the device and 4 on the host", "alignas(8) before 'uint64_t b'");
}

Test(files, what_a_missing_sysroot_hides_is_never_guessed)
{
    const char *const hosts[][2] = {
        {"struct S { time_t a; };", "time_t"},
        {"typedef time_t when; struct S { when a; };", "time_t"},
        {"enum { N = BUFSIZ }; struct S { int a[N + 1]; };", "BUFSIZ"},
        {"struct S { int a __attribute__((aligned(BUFSIZ))); };", "BUFSIZ"},
        {"struct S { int a int b; };", "expected ';'"},
        {"time_t now;\n#ifndef BUFSIZ\n#error no buffer\n#endif\nstruct S { int a; };",
         "no buffer"},
        {"#include <pshpack1.h>\nstruct S { int a; };", "not found"},
    };
    for (size_t i = 0; i < CLP_COUNT(hosts); i++) {
        char host[256];
        snprintf(host, sizeof host, "#include <stdio.h>\n#include <time.h>\n%s\n", hosts[i][0]);
        SAYS(for_target("windows", "struct S { int a; };", host), 2, hosts[i][1]);
    }
}

Test(files, odd_names_and_mistakes_on_the_command_line)
{
    const char *const path =
        file("-k \"1\".cl", "struct S { int class, a_b; struct { int b; } a; };");
    cr_assert_eq(chdir(scratch_path("")), 0);
    assert_shape(entry(CLPOOL("layout", "--json", "--", "-k \"1\".cl"), 0, "S"), "packed",
                 "12/1 class@0+4 a_b@4+4 a_b@8+4");
    SAYS(CLPOOL("layout"), 2, "give a kernel file");
    SAYS(CLPOOL("layout", path, path, path), 2, "at most one host file");
    SAYS(CLPOOL("layout", "absent.cl"), 2, "absent.cl: No such file");
    SAYS(CLPOOL("layout", path, "."), 2, "Is a directory");
    SAYS(CLPOOL("layout", "/dev/zero"), 2, "larger than");
    SAYS(CLPOOL("layout", path, "--struct", "T"), 2, "no struct T; it has S");
    SAYS(CLPOOL("layout", path, "--host-target", "i386"), 2, "needs a host file");
    SAYS(CLPOOL("layout", path, path, "--host-target", "abacus"), 2, "takes a triple");
    SAYS(CLPOOL("layout", path, "-I"), 2, "-I needs a value");
    SAYS(CLPOOL("layout", "--help"), 0, "--host-target");
}

Test(files, structs_beyond_the_limits_are_refused)
{
    char text[8192] = "struct S0 { char a; };\n";
    for (int i = 1; i <= 70; i++)
        snprintf(text + strlen(text), 64, "struct S%d { struct S%d a; };\n", i, i - 1);
    SAYS(CLPOOL("layout", file("k.cl", text), "--struct", "S70"), 2, "64 levels");
    SAYS(layout("struct S { struct { char c; int i; } big[100000000]; };",
                "struct S { struct { char c; int i; } large[100000000]; };"),
         0, "agree", "layouts: none");
}
