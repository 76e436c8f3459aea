/* Reading a project as its build does. */
#include "command.h"

#include <sys/stat.h>

static const char state[] =
    "typedef struct { int sums[4];\n#ifndef ROUNDS\nint left;\n#endif\n} S;";

Test(builds, each_side_has_definitions_of_its_own)
{
    const char *const path = file("shared.h", state);
    SAYS(CLPOOL("layout", path, path, "-DROUNDS"), 0, "agree");
    SAYS(CLPOOL("layout", path, path, "--kernel-options", "-D ROUNDS=4"), 1, "field 'left'",
         "the same definitions");
    SAYS(CLPOOL("layout", path, path, "--host-options=-DROUNDS"), 1, "on the device, and the host");
    SAYS(CLPOOL("layout", path, path, "-DROUNDS", "--host-options=-UROUNDS"), 1, "field 'left'");
    SAYS(CLPOOL("generate", path, "--struct=S", "--layout=tight", "--host-options=-DROUNDS"), 0,
         "16 bytes a record");
}

Test(builds, options_are_split_as_a_shell_would_and_never_run)
{
    cr_assert_eq(mkdir(scratch_path("my headers"), 0700), 0);
    file("my headers/n.h", "#define N 3");
    char options[4096];
    snprintf(options, sizeof options, "-I \"%s\" -D'T=unsigned short' -Werror -cl-mad-enable -o %s",
             scratch_path("my headers"), scratch_path("written"));
    const char *const path = file("k.cl", "#include <n.h>\nstruct S { T a[N]; };");
    const test_output result = CLPOOL("layout", path, "--json", "--kernel-options", options);
    assert_shape(entry(result, 0, "S"), "device", "6/2 a@0+6");
    HAS(result.err, "'-o' is left out");
    SAYS(CLPOOL("layout", path, "--kernel-options", "-D'T=int"), 2, "not closed");
    SAYS(CLPOOL("layout", path, "--kernel-options", "-I"), 2, "-I needs a value");
}

Test(builds, standards_and_flags_that_change_a_layout_count)
{
    const char *const kernel =
        file("k.cl", "struct S { char c; int a[__OPENCL_C_VERSION__ / 100]; };");
    const char *const host =
        file("h.h", "struct S { char c; int a[__cplusplus / 100 % 10 - 1]; };\n"
                    "inline void upload() throw(int) {}");
    const test_output result =
        CLPOOL("layout", "--json", kernel, host, "--kernel-options=-cl-std=CL3.0",
               "--host-options=-std=c++14 -fpack-struct");
    assert_shape(entry(result, 1, "S"), "device", "16/4 c@0+1 a@4+12");
    assert_shape(entry(result, 1, "S"), "host", "13/1 c@0+1 a@1+12");
    SAYS(CLPOOL("layout", kernel, host, "--host-options=-std=c++7"), 2, "the standard 'c++7'");
}

Test(builds, an_option_that_only_gcc_knows_is_left_out_and_the_others_count)
{
    const char *const kernel = file("k.cl", "struct S { int a[2]; };");
    const char *const host = file("h.h", "struct S { int a[N + __AVX2__]; };");
    const test_output result =
        CLPOOL("layout", kernel, host, "--host-options",
               "--target=x86_64-linux-gnu -maccumulate-outgoing-args -DN=1 -march=future -mavx2");
    SAYS(result, 0, "agree");
    HAS(result.err, "'-march=future' is left out");
}

Test(builds, the_hosts_options_can_come_from_a_compilation_database)
{
    cr_assert_eq(mkdir(scratch_path("inc"), 0700), 0);
    file("inc/s.h", "struct S { int a[N]; };");
    const char *const host = file("main.c", "#include <s.h>");
    const char *const kernel = file("k.cl", "struct S { int a[3]; };");
    char text[4096];
    snprintf(text, sizeof text,
             "[{\"directory\": \"%s\", \"file\": \"main.c\",\n"
             "  \"command\": \"ccache gcc -Iinc -DN=3 -MD -MF main.d -o main.o -c main.c\"}]",
             scratch_path(""));
    const char *const database = file("compile_commands.json", text);
    SAYS(CLPOOL("layout", kernel, host, "--compile-commands", database), 0, "agree");
    SAYS(CLPOOL("layout", kernel, scratch_path("inc/s.h"), "--compile-commands", scratch_path("")),
         0, "agree");
    SAYS(CLPOOL("layout", kernel, host, "--compile-commands", database, "--host-options=-DN=2"), 1,
         "'int a[2]'");
    SAYS(CLPOOL("layout", kernel, host, "--compile-commands", scratch_path("inc")), 2,
         "give a valid compile_commands.json");
}

Test(builds, a_saved_kernel_brings_its_options_folder_and_headers)
{
    cr_assert(mkdir(scratch_path("k.include"), 0700) == 0 && mkdir(scratch_path("inc"), 0700) == 0);
    file("k.include/embedded.h", "#define A 2");
    file("inc/near.h", "#define B 3");
    char text[4096];
    snprintf(text, sizeof text,
             "#include \"embedded.h\"\n#include <near.h>\nstruct S { char a[A * B * C]; };\n"
             "kernel void k(global uchar *p) { *(global uint *)(p + C) = 0; }\n"
             "// clpool build folder: %s\n// clpool build options: -I inc -DC=5\n",
             scratch_path(""));
    const char *const path = file("k.cl", text);
    SAYS(CLPOOL("layout", path), 0, "30 bytes");
    SAYS(CLPOOL("check", path), 1, "1 past a multiple of 4");
    cr_assert_eq(CLPOOL("check", path, "-DC=4").status, 0);
}

Test(builds, kernels_in_strings_are_pointed_to_save_kernels)
{
    const char *const programs[] = {
        "const char *source = R\"(\nstruct S { int a; };\nkernel void k(struct S s) {}\n)\";",
        "static const char *source =\n\"struct S { int a; };\\n\"\n\"__kernel void k() {}\\n\";",
        "#include <stdio.h>\nstruct S { int a; };\nconst char *source = \"kernel void k() {}\";",
    };
    for (size_t i = 0; i < CLP_COUNT(programs); i++) {
        const char *const path = file("program.cpp", programs[i]);
        SAYS(CLPOOL("layout", path, path), 2, "in strings", "--save-kernels");
        SAYS(CLPOOL("check", path), 2, "--save-kernels");
    }
    SAYS(layout("struct S { int a; };\nkernel void k(void) { printf(\"kernel void\"); }", NULL), 0,
         "int a");
}

Test(builds, an_error_is_a_note_unless_a_struct_depends_on_it)
{
    const char *const harmless[] = {"constant float limit = LIMIT;", "enum { N = UNKNOWN };",
                                    "real helper(real x);", "void f(void) { int x = ; }"};
    char kernel[256];
    for (size_t i = 0; i < CLP_COUNT(harmless); i++) {
        snprintf(kernel, sizeof kernel, "%s\nstruct S { int a; };", harmless[i]);
        const test_output result = layout(kernel, "struct S { int a; };");
        SAYS(result, 0, "agree");
        HAS(result.err, "note: ");
    }
    const char *const harmful[] = {
        "enum { M = UNKNOWN, N }; struct S { int a[N]; };",
        "typedef real scalar; struct S { scalar a; };",
        "PACKED struct S { int a; };",
        "struct In { real r; }; struct S { int a[sizeof(struct In)]; };",
    };
    for (size_t i = 0; i < CLP_COUNT(harmful); i++)
        cr_assert_eq(layout(harmful[i], "struct S { int a; };").status, 2, "%s", harmful[i]);
}
