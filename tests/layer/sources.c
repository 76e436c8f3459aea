/* `clpool run --save-kernels`. */
#include "support/process.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SAVE(folder, ...)                                                                \
    RUN(required_env("CLPOOL"), "run", "--save-kernels", folder, required_env("SAMPLE"), \
        __VA_ARGS__)
#define HAS(text, words) cr_assert_not_null(strstr(text, words), "no '%s' in: %s", words, text)

static void enter_scratch(void)
{
    cr_assert_eq(chdir(scratch_path("")), 0);
}

TestSuite(sources, .init = enter_scratch);

static size_t count_files(const char *pattern)
{
    glob_t found;
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static const char *only_file(const char *pattern)
{
    glob_t found;
    cr_assert(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1, "not one %s", pattern);
    const char *const text = read_file(found.gl_pathv[0], NULL);
    globfree(&found);
    return text;
}

Test(sources, are_saved_whole_with_their_folder_and_options_on_one_line_each)
{
    const test_output result = SAVE("new/a b", "build:-DN=1\n-DM=2");
    cr_assert_eq(result.status, 0);
    HAS(result.err, "saved the sources of 1 build in ");
    char expected[8192];
    snprintf(expected, sizeof expected,
             "// a kernel in two strings\nkernel __attribute__((reqd_work_group_size(1, 1, 1)))\n"
             "void first(global int *p) { *p = N; }\n"
             "// clpool build folder: %s\n// clpool build options: -DN=1 -DM=2\n",
             getcwd((char[4096]){0}, 4096));
    cr_assert_str_eq(only_file("new/a b/first-*.cl"), expected);
    cr_assert_eq(count_files("new/a b/*"), 1);
}

Test(sources, get_one_file_for_each_set_of_options_even_if_the_build_fails)
{
    SAVE("k", "build:-DN=1", "build:-DN=2", "build:-DN=1", "build:");
    cr_assert_eq(count_files("k/*"), 3);
    SAVE("k", "build:-DN=2");
    cr_assert_eq(count_files("k/*"), 3);
}

Test(sources, come_with_their_headers_which_stay_in_the_folder)
{
    SAVE("k", "header:n.h");
    cr_assert_str_eq(only_file("k/first-*.include/n.h"), "#define N 1\n");
    SAVE("deep", "header:a/b/n.h");
    cr_assert_str_eq(only_file("deep/first-*.include/a/b/n.h"), "#define N 1\n");
    const test_output result = SAVE("out", "header:../n.h");
    HAS(result.err, "cannot save the header '../n.h'");
    HAS(result.err, "1 build could not be saved");
    cr_assert_eq(count_files("out/*"), 1);
}

Test(sources, that_the_program_has_only_as_binaries_are_counted)
{
    HAS(SAVE("k", "binary").err, "1 build had no source");
    cr_assert_eq(count_files("k/*"), 1);
}

Test(sources, on_a_full_disk_are_reported_and_leave_no_part)
{
    const test_output result = SAVE("k", "fill-disk", "build:-DN=1");
    HAS(result.err, "1 build could not be saved");
    cr_assert_eq(count_files("k/*"), 0);
}

Test(sources, follow_the_variable_without_the_command)
{
    setenv("OPENCL_LAYERS", required_env("LAYER"), 1);
    setenv("CLPOOL_LAYER_SAVE_KERNELS", "k", 1);
    cr_assert_eq(RUN(required_env("SAMPLE"), "build:-DN=1").status, 0);
    HAS(only_file("k/*"), "options: -DN=1\n");
}
