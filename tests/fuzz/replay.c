/* Runs a fuzz target with any compiler, and no fuzzer. */
#include "fuzz.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <glob.h>

enum { MAX_INPUT = 1 << 16, BYTES_PER_INPUT = 300000 };

/* On a copy of the exact size, so that a sanitizer sees a read beyond it. */
static void run_changed(const uint8_t *input, size_t size, size_t changes, uint64_t *seed)
{
    uint8_t *const copy = malloc(size);
    REQUIRE(copy);
    memcpy(copy, input, size);
    while (changes-- > 0) {
        const size_t place = clp_random_below(seed, size);
        copy[place] = (uint8_t)clp_random(seed);
    }
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

Test(replay, stored_inputs_and_changed_copies_break_no_rule)
{
    glob_t files;
    cr_assert_eq(glob(INPUTS "/*", 0, NULL, &files), 0, "no inputs in " INPUTS);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        static uint8_t input[MAX_INPUT];
        FILE *const file = fopen(files.gl_pathv[i], "rb");
        cr_assert_not_null(file);
        const size_t size = fread(input, 1, sizeof input, file);
        cr_assert(size > 0 && feof(file));
        fclose(file);
        fprintf(stderr, "%s\n", files.gl_pathv[i]); /* since a finding aborts */
        uint64_t seed = 1;
        for (size_t round = 0; round * size < BYTES_PER_INPUT; round++)
            run_changed(input, size, round % 32, &seed);
    }
    globfree(&files);
}
