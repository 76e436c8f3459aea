/* What the tests of the examples share. */
#ifndef TESTS_EXAMPLES_H
#define TESTS_EXAMPLES_H

#include "support/process.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the package assimp-testmodels puts its files. */
#define MODELS "/usr/share/assimp/models/"

/* What follows `words` in a successful run's output. */
static inline const char *after(test_output result, const char *words)
{
    const char *const found = strstr(result.out, words);
    cr_assert(result.status == 0 && found, "no \"%s\", or status %d:\n%s%s", words, result.status,
              result.out, result.err);
    return found + strlen(words);
}

static inline void assert_refused(test_output result, const char *cause)
{
    cr_assert(result.status == 2 && strstr(result.err, cause), "no \"%s\", or status %d:\n%s%s",
              cause, result.status, result.out, result.err);
}

#endif
