/* The runs under Oclgrind prove something only if a misaligned access would fail them. */
#include "support/process.h"

#include <criterion/criterion.h>
#include <string.h>

static test_output read_at_4(const char *expression)
{
    return RUN(required_env("TESTS_ON"), "oclgrind", required_env("READ_AT_4"), expression);
}

Test(oclgrind, a_plain_misaligned_cast_is_a_diagnostic_that_fails_the_run)
{
    const test_output output = read_at_4("*(global ulong *)p");
    cr_assert_eq(output.status, 1, "%s", output.err);
    cr_assert(strstr(output.err, "not aligned"), "%s", output.err);
}

Test(oclgrind, so_is_a_false_promise)
{
    const test_output output = read_at_4("CLP_LOAD_ALIGNED(ulong, p, 8)");
    cr_assert_eq(output.status, 1, "%s", output.err);
    cr_assert(strstr(output.err, "not aligned"), "%s", output.err);
}

Test(oclgrind, the_same_load_through_the_accessors_passes)
{
    const test_output output = read_at_4("CLP_LOAD(ulong, p) + CLP_LOAD_ALIGNED(ulong, p, 4)");
    cr_assert_eq(output.status, 0, "%s", output.err);
}
