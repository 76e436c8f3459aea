#include "device/device.h"
#include "examples.h"
#include "support/opencl.h"

#include <unistd.h>

/* The fields of a Count, a Sample and a Total take 12, 28 and 20 bytes, or 16, 32 and 24 padded.
 * With refs, each takes 4 less. */
static void assert_table(test_output result, unsigned long lists)
{
    const struct {
        const char *name;
        unsigned long bytes;
    } rows[] = {{"\n8-byte alignment", 2 * 72},
                {"\ncompiler's packed struct", 2 * 60},
                {"\nclpool ", 2 * 60},
                {"\nclpool, 4-byte refs", 2 * 48}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        const char *const row = after(result, rows[i].name);
        cr_assert_eq(strtoul(row, NULL, 10), lists * rows[i].bytes, "%s", result.out);
        cr_assert_eq(strncmp(strchr(row, '\n') - 9, "  correct", 9), 0, "%s", result.out);
    }
}

static clp_device_info device(void)
{
    clp_device_info info;
    OK(clp_device_query(clp_device_select(NULL, NULL), &info));
    return info;
}

Test(nodes, mixed_nodes_have_no_padding_and_right_values)
{
    cr_assert_eq(chdir("/"), 0);
    const test_output result = RUN(required_env("NODES"));
    const clp_device_info info = device();
    assert_table(result, 8640);
    after(result, info.name);
    after(result, info.svm ? "-grained SVM" : "in slices");
}

Test(nodes, a_count_can_be_given_and_coarse_grain_asked_for)
{
    const bool has_svm = device().svm != 0;
    const test_output result = RUN(required_env("NODES"), "100", has_svm ? "--coarse" : NULL);
    assert_table(result, 17);
    after(result, has_svm ? "coarse-grained SVM" : "in slices");
}

Test(nodes, a_bad_count_or_device_is_refused)
{
    const char *const counts[] = {"0", "-5", "12x", "", "99999999999999999999"};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        assert_refused(RUN(required_env("NODES"), counts[i]), "usage");
    setenv("CLPOOL_DEVICE", "abacus", 1);
    assert_refused(RUN(required_env("NODES")), "no OpenCL device matches");
}

Test(arrays, every_score_is_correct)
{
    after(RUN(required_env("ARRAYS")), "1001 of 1001 scores are correct");
}
