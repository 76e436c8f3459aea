/* Bit-fields, tails, several structs, and the options for what a struct cannot say. */
#include "command.h"

#define GENERATE(text, ...) CLPOOL("generate", file("s.h", text), "--struct=S", __VA_ARGS__)

Test(describe, bit_fields_follow_the_hosts_compiler_and_its_flags)
{
    const char text[] = "struct S { char c; unsigned a : 3; int : 0; unsigned long long b : 40; "
                        "short : 7; _Bool on : 1; };";
    SAYS(GENERATE(text, "--layout=natural"), 0, "the same bytes", "16 bytes a record",
         " 1  uint a : 3, from bit 0", " 8  ulong b : 40, from bit 0",
         "13  uchar on : 1, from bit 7");
    SAYS(GENERATE(text, "--layout=packed"), 0, "10 bytes a record", " 4  ulong b : 40, from bit 0",
         " 9  uchar on : 1, from bit 7");

    const char mixed[] = "struct S { char a : 2; int b : 2; };";
    SAYS(GENERATE(mixed, "--layout=packed", "--host-options=-mms-bitfields"), 0, "the same bytes",
         "4  int b : 2, from bit 0");
    HAS(GENERATE(mixed, "--layout=natural", "--host-options=-mms-bitfields").err, "do not fit");
}

Test(describe, a_hosts_bool_is_its_byte)
{
    SAYS(
        GENERATE("#include <stdbool.h>\nstruct S { bool on, off[2]; int n; };", "--layout=natural"),
        0, "the same bytes", "0  uchar on\n", "1  uchar off[2]\n");
    SAYS(generate(file("s.hpp", "struct S { bool on; };"), "S", "tight"), 0, "uchar on");
}

Test(describe, an_array_of_no_length_is_a_tail_and_one_of_one_element_may_be)
{
    const char *const tails[] = {"struct S { int n; char c; short text[]; };",
                                 "struct S { int n; char c; short text[0]; };"};
    for (size_t i = 0; i < CLP_COUNT(tails); i++) {
        SAYS(GENERATE(tails[i], "--layout=natural"), 0, "the same bytes", "6  short text[]\n");
        SAYS(GENERATE(tails[i], "--layout=packed"), 0, "not its bytes", "5  short text[]\n");
    }
    SAYS(GENERATE(tails[0], "--layout=tiled"), 2, "text is a tail", "tiles");
    SAYS(GENERATE("struct S { int n; char mark[0]; int m; };", "--layout=tight"), 2,
         "must be the last");

    const char old[] = "struct S { int n; struct { short x; char y; } at[1]; };";
    HAS(GENERATE(old, "--layout=natural").err, "--tail at");
    const test_output result = GENERATE(old, "--layout=natural", "--tail=at");
    SAYS(result, 0, "the same bytes", "6  char at_y[]\n");
    cr_assert_str_empty(result.err);
    SAYS(GENERATE(old, "--layout=natural", "--tail=n"), 2, "--tail n: only an array that ends");
}

static const char nodes[] = "struct S { char tag; double x; unsigned next; };\n"
                            "struct T { char tag; short a[7]; unsigned next; };";

Test(describe, several_structs_give_several_records)
{
    const test_output result =
        GENERATE(nodes, "--struct=T", "--layout=tight", "--leading=tag", "--type=T.next=ref");
    SAYS(result, 0, "S, tight", "T, tight", "uint next", "ref next");
    const char *const second = strstr(result.out, "T, tight");
    cr_assert_lt(strstr(result.out, " 0  char tag"), second);
    HAS(second, " 0  char tag");
    SAYS(GENERATE(nodes, "--layout=tight", "--name=Row", "--struct=S", "--layout=tiled",
                  "--name=Tile"),
         0, "Row, tight", "Tile, tiled");

    SAYS(GENERATE(nodes, "--struct=U", "--layout=tight"), 2, "no struct U");
    SAYS(GENERATE(nodes, "--struct=T", "--layout=tight", "--name=A"), 2, "one for each --struct");
    SAYS(GENERATE(nodes, "--struct=S", "--layout=tight", "--layout=tiled"), 2,
         "two records would be named S");
    SAYS(GENERATE(nodes, "--struct=T", "--layout=tight", "--leading=kind"), 2,
         "none of the structs has a field kind");
    SAYS(GENERATE(nodes, "--layout=tight", "--leading=x"), 2,
         "x is leading, so it must be declared before");
}

static const char block[] = "#include <stddef.h>\nstruct S { unsigned short d; unsigned char "
                            "q[16]; struct { float x, y, z; } at;\n"
                            "    size_t n; struct { unsigned low : 4; } in; };";

Test(describe, a_type_reads_the_same_bytes_in_another_way)
{
    SAYS(GENERATE(block, "--layout=natural", "--type=d=half", "--type=q=uchar:4",
                  "--type=at=packed_float3", "--type=n=ulong", "--type=in.low=int"),
         0, "the same bytes", " 0  half d\n", " 2  uchar q[32] : 4,", "20  packed_float3 at\n",
         "32  ulong n\n", "40  int in_low : 4,");
    const char *const refused[][2] = {{"--type=d=float", "has 2 bytes, and a float has 4"},
                                      {"--type=d=real", "--type d=real: "},
                                      {"--type=d", "FIELD=TYPE"},
                                      {"--type=q=uchar:0", "from 1 to 64"},
                                      {"--type=q=uchar:16", "holds only 8"},
                                      {"--type=e=half", "S has no field e"},
                                      {"--big-endian=in", "'in_low' is a bit-field"}};
    for (size_t i = 0; i < CLP_COUNT(refused); i++)
        SAYS(GENERATE(block, "--layout=natural", "--type=n=ulong", refused[i][0]), 2,
             refused[i][1]);
}

Test(describe, big_endian_covers_a_field_or_all_that_lies_within_it)
{
    SAYS(GENERATE("struct S { short a, b; struct { int x, y; } in; union { int i; short s; } u; };",
                  "--layout=packed", "--big-endian=b", "--big-endian=in", "--big-endian=u.s"),
         0, "short a\n", "short b, big-endian\n", "int in_y, big-endian\n", "int u_i\n",
         "short u_s, big-endian, a view");
}

Test(describe, a_union_whose_member_can_have_no_accessor_is_still_one_field)
{
    const test_output result =
        GENERATE("struct S { union { int class; float f; } u; };", "--layout=tight");
    SAYS(result, 0, "int u_class\n");
    HAS(result.err, "\"class\" is a keyword");
}

Test(describe, a_name_that_is_reserved_for_the_system_loses_its_underscores)
{
    SAYS(GENERATE("struct S { int on : 1, __reserved_1 : 31; int _own; };", "--layout=natural"), 0,
         "int reserved_1 : 31", "int _own");
    SAYS(GENERATE("struct S { union { int __word; struct { short __pad, mtu; }; } __u; };",
                  "--layout=natural"),
         0, "int u_word", "short u_pad", "short u_mtu");
    SAYS(GENERATE("struct S { union { int __word; float f; } u; };", "--layout=natural"), 0,
         "int u___word");
}

Test(describe, json_gives_each_fields_type)
{
    const char text[] = "struct S { unsigned a : 3; short b[2]; union { int i; float f; }; };";
    const test_output result = GENERATE(text, "--layout=natural", "--json");
    json_t *const made = json_loads(result.out, 0, NULL);
    const char *types[4] = {0};
    int bits = 0, count = 0, is_view = 0;
    cr_assert_eq(json_unpack(made, "{s[{s[{ss si}{ss si}{ss}{ss sb}!]}!]}", "records", "fields",
                             "type", &types[0], "bits", &bits, "type", &types[1], "count", &count,
                             "type", &types[2], "type", &types[3], "view", &is_view),
                 0, "%s", result.out);
    cr_assert(!strcmp(types[0], "uint") && !strcmp(types[1], "short") && !strcmp(types[2], "int") &&
              !strcmp(types[3], "float") && bits == 3 && count == 2 && is_view);
    json_decref(made);

    const json_t *const e = entry(
        layout_json("struct S { half2 h; };", "#include <CL/cl.h>\nstruct S { cl_half2 h; };"), 0,
        "S");
    const char *const keys[] = {"device", "host", "tight"};
    for (size_t i = 0; i < CLP_COUNT(keys); i++) {
        cr_assert_eq(json_unpack(json_object_get(e, keys[i]), "{s[{ss}]}", "fields", "type", types),
                     0);
        cr_assert_str_eq(types[0], "half2");
    }
}
