/* Runs the programs of examples/custom. Meson defines the path of each one that it built. */
#include "support/process.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

static void prints(test_output output, int status, const char *words)
{
    cr_assert(output.status == status && strstr(status ? output.err : output.out, words),
              "status %d, not %d with \"%s\":\n%s%s", output.status, status, words, output.out,
              output.err);
}

Test(examples, packed_records_in_a_range_save_two_fifths_of_the_array)
{
    const test_output output = RUN(EXAMPLE_SPAN);
    unsigned long before = 0, after = 0, saved = 0, bookkeeping = 0;
    cr_assert_eq(output.status, 0, "%s", output.err);
    cr_assert_eq(sscanf(output.out,
                        "before: %lu bytes, in records of %*u after: %lu bytes, in records of 13 "
                        "saved: %lu bytes of the array, for %lu",
                        &before, &after, &saved, &bookkeeping),
                 4, "%s", output.out);
    cr_assert_eq(saved, before - after);
    cr_assert_gt(after, 1000 * 16 * 13, "that is less than the records themselves");
    cr_assert(after < before * 0.6 && bookkeeping < saved, "%s", output.out);
}

#ifdef EXAMPLE_MALLOCX
Test(examples, a_kernel_walks_lists_from_mallocx)
{
    prints(RUN(EXAMPLE_MALLOCX), 0, "100 of 100 lists");
}
#endif

#ifdef EXAMPLE_JSON
Test(examples, a_kernel_reads_the_strings_that_jansson_built)
{
    prints(RUN(EXAMPLE_JSON), 0, "words: 4 in \"parsed on the host\"");
    prints(RUN(EXAMPLE_JSON, "[\"\", \" a\\u0020b  c \"]"), 0,
           "words: 0 in \"\"\nwords: 3 in \" a b  c \"\n");
    prints(RUN(EXAMPLE_JSON, "[]"), 0, "device");
}

Test(examples, other_json_is_refused_with_the_cause)
{
    prints(RUN(EXAMPLE_JSON, "[\"a\""), 2, "cannot parse");
    prints(RUN(EXAMPLE_JSON, "{}"), 2, "not an array");
    prints(RUN(EXAMPLE_JSON, "[\"a\", 1]"), 2, "element 1 is not a string");
}
#endif

#ifdef EXAMPLE_VECTORS
Test(examples, a_kernel_updates_a_vector_from_a_cl_buffer)
{
    prints(RUN(EXAMPLE_VECTORS), 0, "add up to 1049600\n");
}
#endif
