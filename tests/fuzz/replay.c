/* Runs a fuzz target with any compiler, and no fuzzer. */
#include "fuzz.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <glob.h>

enum { MAX_INPUT = 1 << 16 };

static uint8_t input[MAX_INPUT];

/* On a copy of the exact size, so that a sanitizer sees a read beyond it. */
static void run_input(size_t size)
{
    uint8_t *const copy = malloc(size);
    cr_assert_not_null(copy);
    cr_assert_eq(LLVMFuzzerTestOneInput(memcpy(copy, input, size), size), 0);
    free(copy);
}

/* Each stored input in turn, as it is and then with more and more of its bytes changed. */
static void run_stored(size_t rounds)
{
    glob_t files;
    cr_assert_eq(glob(INPUTS "/*", 0, NULL, &files), 0, "no inputs in " INPUTS);
    uint64_t seed = 1;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *const file = fopen(files.gl_pathv[i], "rb");
        cr_assert_not_null(file);
        const size_t size = fread(input, 1, sizeof input, file);
        cr_assert(size > 0 && feof(file));
        fclose(file);
        fprintf(stderr, "%s\n", files.gl_pathv[i]);
        for (size_t round = 0; round < rounds; round++) {
            run_input(size);
            const size_t place = clp_random_below(&seed, size);
            input[place] = (uint8_t)clp_random(&seed);
        }
    }
    globfree(&files);
}

Test(replay, stored_inputs_and_changed_copies_break_no_rule)
{
    run_stored(100);
}
