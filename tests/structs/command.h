/* Running clpool layout, generate and check on text. */
#ifndef TESTS_STRUCTS_COMMAND_H
#define TESTS_STRUCTS_COMMAND_H

#include "base/arith.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#define CLPOOL(...) RUN(required_env("CLPOOL"), __VA_ARGS__)

/* Writes a scratch file, and returns its path. */
const char *file(const char *name, const char *text);

/* clpool layout on a kernel and, unless it is NULL, a host header. */
test_output layout(const char *kernel, const char *host);
test_output layout_json(const char *kernel, const char *host);

/* The same on a struct S with these members on each side. */
test_output compare_fields(const char *device, const char *host);

test_output generate(const char *path, const char *name, const char *kind);

/* The entry for one struct in the JSON of a run that ended with `status`. It lasts until the next
 * call. */
const json_t *entry(test_output result, int status, const char *name);

/* Asserts a layout in the form "size/align field@offset+size ...". */
void assert_shape(const json_t *entry, const char *key, const char *expected);

/* Asserts the status, and that the words are on standard error for status 2, else on the output. */
#define SAYS(result, status, ...) \
    assert_says(result, status, (const char *const[]){__VA_ARGS__, NULL})
void assert_says(test_output result, int status, const char *const *words);

#define HAS(text, words) cr_assert_not_null(strstr(text, words), "no \"%s\" in:\n%s", words, text)
#define LACKS(text, words) cr_assert_null(strstr(text, words), "\"%s\" in:\n%s", words, text)

#endif
