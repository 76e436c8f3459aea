#include "device/device.h"
#include "examples.h"
#include "support/opencl.h"

enum { MIB = 1 << 20 };

Test(stream, counts_the_lines_of_a_file_that_is_larger_than_its_limit)
{
    clp_device_info info;
    OK(clp_device_query(clp_device_select(NULL, NULL), &info));
    /* Oclgrind interprets kernels, and would take minutes. */
    const size_t size = strstr(info.name, "Oclgrind") ? 5000 : 41 * MIB + 3;
    char *const text = calloc(size, 1);
    unsigned long lines = 0;
    for (size_t at = 0; at < size; at += 1 + lines % 997, lines++)
        text[at] = '\n';
    const test_output result = RUN(required_env("STREAM"), scratch_file("text", text, size));
    free(text);
    cr_assert_eq(strtoul(after(result, "\n"), NULL, 10), lines, "%s", result.out);
    cr_assert_eq(strtoul(after(result, "lines in "), NULL, 10), size);
    cr_assert_leq(strtoul(after(result, "at most "), NULL, 10), 32 * MIB / 1024);
}

Test(stream, an_empty_file_has_no_lines_and_a_folder_is_refused)
{
    after(RUN(required_env("STREAM"), scratch_file("empty", "", 0)), "0 lines in 0 bytes");
    assert_refused(RUN(required_env("STREAM"), "/"), "cannot read");
    assert_refused(RUN(required_env("STREAM"), scratch_path("absent")), "cannot open");
}
