/* Running programs, and scratch files, for tests of the command and the examples. */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

#include <stddef.h>

/* The text lasts until the test ends. */
typedef struct test_output {
    int status; /* the exit status, or 128 plus the signal */
    const char *out;
    const char *err;
} test_output;

/* Runs a NULL-terminated argument list, with no shell and no input. */
test_output run_program(const char *const *argv);
#define RUN(...) run_program((const char *const[]){__VA_ARGS__, NULL})

/* The value of an environment variable that meson sets for the test, such as a program's path. */
const char *required_env(const char *name);

/* A path in a folder that is removed when the test ends. */
const char *scratch_path(const char *name);

/* Writes a file there, and returns its path. */
const char *scratch_file(const char *name, const void *bytes, size_t size);

/* A file's bytes, followed by a NUL. They last until the test ends. `size` may be NULL. */
const char *read_file(const char *path, size_t *size);

#endif
