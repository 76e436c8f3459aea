#include "examples.h"

#define WORDS(bytes) RUN(required_env("WORDS"), scratch_file("text", bytes, sizeof(bytes) - 1))

Test(words, a_text_of_several_batches_is_counted_in_a_heap_that_grows)
{
    static char text[300000];
    size_t size = 0;
    for (int k = 0; k < 3000; k++)
        size += sprintf(text + size, "%d%*s", k % 3 ? k % 1500 : -1, 1 + k % 150, "\n");
    const test_output result = RUN(required_env("WORDS"), scratch_file("text", text, size));
    after(result, "3000 words, 1001 of them different");
    after(result, " 1000 -1\n");
    after(result, "has the same counts");
    cr_assert_gt(strtoul(after(result, ", after "), NULL, 10), 0, "%s", result.out);
}

Test(words, a_byte_order_mark_and_line_ends_are_no_part_of_a_word)
{
    after(WORDS("\xEF\xBB\xBFn\xC3\xA9\r\nn\xC3\xA9\tn\xC3\xA9"), " 3 n\xC3\xA9\n");
    after(WORDS(""), "0 words");
}

Test(words, what_is_no_text_is_refused)
{
    assert_refused(WORDS("\xFF\xFEh\0i\0"), "UTF-16");
    assert_refused(RUN(required_env("WORDS")), "usage");
}
