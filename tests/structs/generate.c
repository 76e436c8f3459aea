/* What clpool generate prints and refuses. on_device.c runs the headers. */
#include "command.h"

#include <clpool/layout.h>
#include <stdlib.h>

static void assert_header(test_output result, clp_layout_kind kind, const clp_field *fields,
                          size_t count, size_t base_align)
{
    clp_layout *const expected = clp_layout_create("S", kind, fields, count, base_align, NULL);
    char *const header = clp_layout_generate(expected, NULL);
    SAYS(result, 0, header);
    cr_assert_str_empty(result.err);
    free(header);
    clp_layout_destroy(expected);
}

Test(generate, a_struct_in_any_language_gives_the_header_of_its_table)
{
    const clp_field inner[] = {{.name = "x", .type = "half"}, {.name = "y", .type = "long"}};
    const clp_field fields[] = {{.name = "t", .type = "uchar"},
                                {.name = "v", .type = "float3", .count = 6},
                                {.name = "in", .fields = inner, .num_fields = 2, .count = 2}};
    const char *const paths[] = {
        file("k.cl",
             "typedef struct { uchar t; float3 v[2][3]; struct { half x; long y; } in[2]; } S;"),
        file("h.h",
             "#include <CL/cl.h>\n#include <stdlib.h>\n"
             "struct S { uint8_t t; cl_float3 v[6]; struct { cl_half x; long long y; } in[2]; };"),
        file("h.hpp", "#include <CL/cl.h>\n#include <array>\nnamespace n { struct In { cl_half x; "
                      "cl_long y; };\n"
                      "struct S { cl_uchar t; std::array<cl_float3, 6> v; In in[2]; }; }"),
    };
    const char *const kinds[] = {"natural", "reordered", "packed", "tight", "tiled"};
    for (size_t k = 0; k < CLP_COUNT(kinds); k++)
        assert_header(generate(paths[0], "S", kinds[k]), (clp_layout_kind)k, fields, 3, 0);
    assert_header(generate(paths[1], "S", "tight"), CLP_LAYOUT_TIGHT, fields, 3, 0);
    assert_header(generate(paths[2], "S", "tight"), CLP_LAYOUT_TIGHT, fields, 3, 0);
}

Test(generate, promises_atomics_and_attributes_reach_the_table)
{
    const char *const path = file(
        "k.cl",
        "struct S { char c; int n; char d; atomic_int a; char e __attribute__((aligned(N))); };");
    const clp_field fields[] = {{.name = "c", .type = "char"},
                                {.name = "n", .type = "int", .keep_aligned = true},
                                {.name = "d", .type = "char"},
                                {.name = "a", .type = "int", .keep_aligned = true},
                                {.name = "e", .type = "char", .align = 2}};
    assert_header(CLPOOL("generate", path, "--struct=S", "--layout=packed", "-DN=2",
                         "--keep-aligned=n", "--base-align=16"),
                  CLP_LAYOUT_PACKED, fields, 5, 16);
}

Test(generate, the_record_may_have_another_name_than_the_struct)
{
    const char *const path =
        file("k.cl", "struct Node { char c; int n; };\nstruct new { int n; };");
    const clp_field fields[] = {{.name = "c", .type = "char"}, {.name = "n", .type = "int"}};
    const test_output renamed =
        CLPOOL("generate", path, "--struct=Node", "--layout=tight", "--name=S");
    assert_header(renamed, CLP_LAYOUT_TIGHT, fields, 2, 0);
    SAYS(renamed, 0, "the fields of the struct Node,");

    SAYS(generate(path, "new", "tight"), 2, "\"new\" is a keyword", "--name");
    SAYS(CLPOOL("generate", path, "--struct=new", "--layout=tight", "--name=S"), 0, "S, tight");
    const char *const refused[][2] = {{"--name=", "is empty"},
                                      {"--name=a b", "not an identifier"},
                                      {"--name=float4", "is a keyword"},
                                      {"--name=A_CLP_b", "reserved"}};
    for (size_t i = 0; i < CLP_COUNT(refused); i++) {
        const test_output result =
            CLPOOL("generate", path, "--struct=Node", "--layout=tight", refused[i][0]);
        SAYS(result, 2, refused[i][1]);
        cr_assert_str_empty(result.out);
    }
}

Test(generate, two_layouts_compile_beside_each_other_and_the_struct)
{
    const char *const path = file("node.h", "typedef struct Node { char c; int n; } Node;\n");
    file("tight.h", generate(path, "Node", "tight").out);
    file("tiled.h", CLPOOL("generate", path, "--struct=Node", "--layout=tiled", "--name=Tile").out);
    const char *const user =
        file("user.c", "#include \"node.h\"\n#include \"tight.h\"\n#include \"tiled.h\"\n"
                       "_Static_assert(sizeof(Node) == 8 && CLP_ALIGNOF(Node) == 1, \"\");\n"
                       "_Static_assert(CLP_ALIGNOF(Tile) == 128, \"\");\n");
    const test_output result =
        RUN(required_env("HOST_CC"), "-fsyntax-only", "-I", required_env("CLPOOL_INCLUDE"), user);
    cr_assert_eq(result.status, 0, "%s", result.err);
}

Test(generate, accessors_that_do_not_fit_the_struct_say_so)
{
    const char *const path = file("k.cl", "struct __attribute__((packed)) P { char c; int i; };\n"
                                          "struct Holder { char c; int i; struct P p; };\n"
                                          "struct Plain { char c; int i; };\n");
    const test_output results[] = {
        generate(path, "P", "natural"),
        generate(path, "Holder", "natural"),
        CLPOOL("generate", path, "--struct=P", "--layout=packed", "--keep-aligned=i"),
    };
    for (size_t i = 0; i < CLP_COUNT(results); i++) {
        SAYS(results[i], 0, "but not its bytes");
        cr_assert_not_null(strstr(results[i].err, "do not fit"), "%zu: %s", i, results[i].err);
    }
    SAYS(generate(path, "Plain", "packed"), 0, "but not its bytes");
    SAYS(generate(path, "Plain", "natural"), 0, "the same bytes");
    SAYS(generate(path, "Holder", "packed"), 0, "the same bytes", "4  int i", "9  int p_i");
}

Test(generate, a_union_has_one_field_that_holds_all_its_bytes_and_views_of_it)
{
    const char *const path = file(
        "k.cl", "struct S { union { short s; float f; int i; }; union { int n; char c[5]; } u;\n"
                "           union { float3 v; int4 w; } x; };");
    const test_output result = generate(path, "S", "tight");
    SAYS(result, 0, "float f\n", "uint u_words[2]\n", "int4 x_w\n", "28 bytes");
    SAYS(result, 0, "short s, a view", "char u_c[5], a view", "float3 x_v, a view");
}

Test(generate, mistakes_are_named_and_print_no_header)
{
    const char *const path =
        file("k.cl", "struct S { int a; };\nstruct Keyword { int class; };\n"
                     "struct Twice { int a_b; struct { int b; } a; };\nstruct Empty {};");
    SAYS(generate(path, "T", "tight"), 2, "no struct T; it has S, Keyword");
    SAYS(generate(path, "S", "snug"), 2, "unknown layout 'snug'", "tiled");
    SAYS(generate(path, "Keyword", "tight"), 2, "class");
    SAYS(generate(path, "Twice", "tight"), 2, "a_b");
    SAYS(generate(path, "Empty", "tight"), 2, "Empty");
    SAYS(generate(file("bad.h", "#include <CL/cl.h>\nstruct S { cl_int a cl_int b; };"), "S",
                  "tight"),
         2, "expected ';'");
    SAYS(generate(file("t.hpp", "struct B { int b; };\ntemplate <class T> struct D : B { T d; };\n"
                                "struct S { D<int> in; };"),
                  "S", "tight"),
         2, "'in' is a class");
    SAYS(CLPOOL("generate", path, "--struct=S"), 2, "--layout");
    SAYS(CLPOOL("generate", path, "--layout=tight"), 2, "--struct is missing");
    SAYS(CLPOOL("generate", "--struct=S", "--layout=tight"), 2, "give one file");
    SAYS(CLPOOL("generate", path, "--struct=S", "--layout=tight", "--base-align=x"), 2,
         "power of two");
    SAYS(CLPOOL("generate", path, "--struct=S", "--layout=tight", "--base-align=12"), 2, "12");
    SAYS(CLPOOL("generate", path, "--struct=S", "--layout=tight", "--keep-aligned=b"), 2,
         "no field b");
}

Test(generate, an_ambiguous_name_must_be_qualified)
{
    const char *const path = file(
        "h.hpp", "namespace a { struct S { int i; }; }\nnamespace b { struct S { float f; }; }");
    SAYS(generate(path, "S", "tight"), 2, "a::S, b::S");
    SAYS(generate(path, "b::S", "tight"), 0, "float f");
    SAYS(generate(file("k.cl", "struct S { int i; };"), "struct S", "tight"), 0, "int i");
}

Test(generate, a_kernel_may_include_the_header_made_from_it)
{
    const char text[] = "typedef struct { uint a; ulong b; } S;\n#ifdef MADE\n#include \"made.h\"\n"
                        "kernel void k(global uchar *p) { CLP_SET(S, a, p, 0, 1); }\n#endif\n";
    const char *const path = file("k.cl", text);
    file("made.h", generate(path, "S", "tight").out);
    const test_output result = CLPOOL("layout", path, "-DMADE");
    SAYS(result, 0, "ulong b");
    cr_assert_str_empty(result.err);
}
