/* The same random calls with and without the layer must show the same. LAYER_SEEDS sets how many
 * sequences each test plays. */
#include "support/process.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static test_output play(const char *first_seed)
{
    const char *const seeds = getenv("LAYER_SEEDS");
    const test_output result = RUN(required_env("PLAY"), first_seed, seeds ? seeds : "3", "2000");
    cr_assert_eq(result.status, 0, "%s", result.err);
    return result;
}

static void assert_same_lines(const char *plain, const char *layered)
{
    const char *seed = plain;
    while (*plain || *layered) {
        const int length = (int)strcspn(plain, "\n"), other = (int)strcspn(layered, "\n");
        if (strncmp(plain, "seed", 4) == 0)
            seed = plain;
        if (length != other || memcmp(plain, layered, length) != 0)
            cr_assert_fail("%.*s\nwithout the layer: %.*s\nwith the layer:    %.*s",
                           (int)strcspn(seed, "\n"), seed, length, plain, other, layered);
        plain += length + (plain[length] != '\0');
        layered += other + (layered[other] != '\0');
    }
}

static void compare(const char *first_seed)
{
    const test_output plain = play(first_seed);
    setenv("OPENCL_LAYERS", required_env("LAYER"), 1);
    const test_output layered = play(first_seed);
    assert_same_lines(plain.out, layered.out);

    const char *const summary = strstr(layered.err, " allocations, ");
    cr_assert_not_null(summary, "%s", layered.err);
    cr_assert_geq(strtol(strchr(summary, ',') + 1, NULL, 10), 20, "%s", layered.err);
    cr_assert_not_null(strstr(summary, "never released: nothing"), "%s", layered.err);
    cr_assert_null(strstr(summary, "stopped"), "%s", layered.err);
}

Test(differential, a_program_cannot_tell)
{
    compare("1");
}

Test(differential, nor_without_zeroing)
{
    setenv("CLPOOL_LAYER_ZERO", "0", 1);
    compare("1000");
}

Test(differential, nor_under_a_tight_limit)
{
    setenv("CLPOOL_LAYER_LIMIT", "200K", 1);
    compare("2000");
}
