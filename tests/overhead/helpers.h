/* Running `clpool overhead`, and making traces for it. */
#ifndef TESTS_OVERHEAD_HELPERS_H
#define TESTS_OVERHEAD_HELPERS_H

#include "base/arith.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

#define OVERHEAD(...) RUN(required_env("CLPOOL"), "overhead", __VA_ARGS__)

/* The JSON of a run that must succeed. It lasts until the next. */
#define STUDY(...) parse_study(OVERHEAD("--json", __VA_ARGS__))
const json_t *parse_study(test_output output);

/* These fail the test if there is no such result or member. */
const json_t *result_of(const json_t *study, const char *allocator, uint64_t alignment);
uint64_t member(const json_t *object, const char *key);

#define CONTAINS(text, words) cr_assert_not_null(strstr(text, words), "no %s in: %s", words, text)

typedef struct row {
    uint64_t lower, upper, size, alignment;
} row;

/* These return the file's path. */
const char *trace_of_rows(const row *rows, size_t count);
const char *trace_of_text(const char *name, const char *text);

#endif
