/* Fields that host and device cannot safely share. */
#include "command.h"

Test(hazards, both_commands_name_the_field_and_a_safe_type)
{
    const char *const rows[][4] = {
        {"bool alive;", "'alive' is a bool", "uchar"},
        {"size_t length;", "'length' is a size_t", "ulong"},
        {"index_t at[2];", "'at' is a size_t", "ulong"},
        {"ptrdiff_t step;", "'step' is a ptrdiff_t", "use long"},
        {"struct { uintptr_t address; } in;", "'in_address' is a uintptr_t", "ulong"},
        {"void (*call)(int);", "'call' is a function pointer", "uint"},
        {"long long wide;", "'wide' is a long long", "use long"},
    };
    for (size_t i = 0; i < CLP_COUNT(rows); i++) {
        char kernel[256];
        snprintf(
            kernel, sizeof kernel,
            "typedef size_t index_t;\ntypedef struct { int id; %s } S;\nkernel void k(S s) {}\n",
            rows[i][0]);
        SAYS(layout(kernel, NULL), 0, rows[i][1], rows[i][2]);
        SAYS(generate(file("k.cl", kernel), "S", "tight"), 2, rows[i][1], rows[i][2]);
    }
}

Test(hazards, what_opencl_c_lacks_gets_a_warning_and_still_has_accessors)
{
    const char kernel[] = "struct S { uint mode : 3; float rest[]; };";
    SAYS(layout(kernel, NULL), 0, "'mode' is a bit-field", "'rest' is an array without a length");
    SAYS(generate(file("k.cl", kernel), "S", "tight"), 0, "uint mode : 3", "float rest[]");
}

Test(hazards, cl_bool_against_bool_is_a_mismatch_even_where_padding_hides_it)
{
    const char kernel[] = "struct S { bool alive; int id; };";
    const char host[] = "#include <CL/cl.h>\nstruct S { cl_bool alive; cl_int id; };";
    SAYS(layout(kernel, host), 1, "difference: field 'alive'", "uchar", "cl_bool");

    const json_t *const e = entry(layout_json(kernel, host), 1, "S");
    const char *side = NULL, *field = NULL, *message = NULL;
    cr_assert_eq(json_unpack(json_object_get(e, "warnings"), "[{ss ss ss}!]", "side", &side,
                             "field", &field, "message", &message),
                 0);
    cr_assert(!strcmp(side, "device") && !strcmp(field, "alive") && strstr(message, "uchar"));
}

Test(hazards, the_hosts_own_types_are_warned_of)
{
    SAYS(layout("struct S { uchar on; ulong n; long m; };",
                "#include <stdbool.h>\n#include <stddef.h>\n"
                "struct S { bool on; _Alignas(8) size_t n; long m; };"),
         0, "(host): field 'on' is a bool", "(host): field 'n' is a size_t",
         "(host): field 'm' is a long", "cl_long");
    SAYS(layout("struct S { double d; };", "struct S { long double d; };"), 1,
         "'d' is a long double", "use double");
    SAYS(layout("struct S { uint bits; };", "struct S { unsigned low : 4, high : 28; };"), 0,
         "'high' is a bit-field");
    SAYS(layout("struct S { int a; };", "struct S { virtual ~S(); int a; };"), 1, "virtual");
}

Test(hazards, pointers_and_enums_get_a_warning_and_still_have_accessors)
{
    const char kernel[] =
        "enum kind { A, B };\nstruct S { global struct S *next; enum kind kind; };";
    SAYS(layout(kernel, NULL), 0, "'next' is a pointer", "SVM", "'kind' is an enum", "cl_uint");
    SAYS(generate(file("k.cl", kernel), "S", "tight"), 0, "pointer next", "uint kind");
}

Test(hazards, safe_types_get_no_warning)
{
    const test_output result =
        layout("struct S { long a; ulong b; ulong2 c; uint on; };",
               "#include <CL/cl.h>\n#include <stdint.h>\n"
               "struct S { int64_t a; cl_ulong b; cl_ulong2 c; cl_bool on; };");
    SAYS(result, 0, "agree");
    cr_assert_null(strstr(result.out, "warning"), "%s", result.out);
}
