/* Calling the commands wrongly, or from a broken installation. */
#include "command.h"

static const char *const pair = "typedef struct { int a; long b; } Pair;";

Test(usage, a_missing_or_broken_helper_is_named)
{
    const char *const alone = scratch_path("clpool");
    cr_assert_eq(RUN("cp", required_env("CLPOOL"), alone).status, 0);
    SAYS(RUN(alone, "layout", "--help"), 2, "cannot find clpool-layout");
    file("clpool-layout", "");
    SAYS(RUN(alone, "generate", "--help"), 2, "cannot run", "clpool-layout", "Permission denied");
}

Test(usage, the_helper_by_itself_points_to_the_commands)
{
    const char *const script = "\"${CLPOOL%/*}/layout/clpool-layout\" \"$@\"";
    SAYS(RUN("sh", "-c", script, "sh"), 2, "part of 'clpool layout'");
    SAYS(RUN("sh", "-c", script, "sh", "devices"), 2, "part of 'clpool layout'");
}

Test(usage, windows_targets_have_short_names)
{
    const char *const kernel = file("k.cl", "typedef struct { int a; int b; } Pair;");
    const char *const longs = file("long.h", pair);
    const char *const sizes = file("size.h", "typedef struct { int a; __SIZE_TYPE__ b; } Pair;");
    cr_assert_eq(CLPOOL("layout", "--host-target", "win64", kernel, longs).status, 0);
    cr_assert_eq(CLPOOL("layout", "--host-target", "win64", kernel, sizes).status, 1);
    cr_assert_eq(CLPOOL("layout", "--host-target", "win32", kernel, sizes).status, 0);
    cr_assert_eq(CLPOOL("layout", "--host-target", "x86_64-linux-gnu", kernel, longs).status, 1);
}

Test(usage, generate_names_what_it_cannot_find)
{
    SAYS(generate(scratch_path("absent.h"), "Pair", "packed"), 2, "absent.h");
    const char *const path = file("k.cl", pair);
    SAYS(CLPOOL("generate", "--struct", "Pair", "--layout", "packed", "--base-align", "0", path), 2,
         "--base-align takes a power of two, not '0'");
    SAYS(CLPOOL("generate", "--struct", "Pair", "--layout", "packed", "--base-align", "3", path), 2,
         "cannot generate accessors for Pair");
}

Test(usage, a_device_changes_nothing_and_a_note_says_so)
{
    const char *const path = file("k.cl", pair);
    const test_output results[] = {
        CLPOOL("layout", path, "--device=0"),
        CLPOOL("--device", "0", "generate", path, "--struct=Pair", "--layout=tight"),
    };
    for (size_t i = 0; i < CLP_COUNT(results); i++) {
        SAYS(results[i], 0, "long b");
        cr_assert_not_null(strstr(results[i].err, "uses no device"), "%s", results[i].err);
    }
}

Test(usage, swapped_files_get_a_note)
{
    const char *const kernel =
        file("k.cl", "struct S { ulong a; }; kernel void k(global struct S *s) {}");
    const char *const host = file("h.h", "#include <stdint.h>\nstruct S { uint64_t a; };");
    const test_output swapped = CLPOOL("layout", host, kernel);
    HAS(swapped.err, "the kernel's comes first");
    cr_assert_str_empty(CLPOOL("layout", kernel, host).err);
}

Test(usage, an_unknown_compiler_flag_is_not_blamed_on_the_option_before_it)
{
    SAYS(CLPOOL("layout", "--json", "-Wall", "k.cl"), 2, "unknown option -W;");
    SAYS(CLPOOL("layout", "--struct=S", "-std=c99", "k.cl"), 2, "unknown option -s;");
    SAYS(CLPOOL("layout", "--json=yes", "k.cl"), 2, "unknown option --json=yes;");
}

Test(usage, a_device_before_the_command_reaches_it)
{
    SAYS(CLPOOL("--device=0", "devices", "--help"), 0, "Usage: clpool devices");
    SAYS(CLPOOL("--device", "0"), 2, "Usage: clpool COMMAND", "Only 'devices' uses a device");
    SAYS(CLPOOL("--device"), 2, "Usage: clpool COMMAND");
}

Test(usage, run_leaves_the_choice_of_device_to_its_program)
{
    const test_output result = CLPOOL("run", "--device", "0", "true");
    SAYS(result, 2, strstr(result.err, "was built without") ? "'run'" : "chooses its own");
}
