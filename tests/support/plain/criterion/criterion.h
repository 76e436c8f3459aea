/* The part of Criterion that the C tests use, for builds in which Criterion itself cannot run:
 * under ThreadSanitizer its sandbox fails to map its memory, and for other systems it is not
 * installed. */
#ifndef TESTS_PLAIN_CRITERION_H
#define TESTS_PLAIN_CRITERION_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct plain_test {
    const char *suite, *name; /* with no name, it holds its suite's settings */
    void (*body)(void), (*init)(void), (*fini)(void);
    unsigned timeout;
    struct plain_test *next;
} plain_test;

void plain_register(plain_test *test);

/* Ends the test. `format` begins with a space. */
__attribute__((noreturn, format(printf, 4, 5))) void
plain_fail(const char *file, int line, const char *what, const char *format, ...);

#define PLAIN_REGISTER(id, ...)                                  \
    __attribute__((constructor)) static void id##_register(void) \
    {                                                            \
        static plain_test entry = {__VA_ARGS__};                 \
        plain_register(&entry);                                  \
    }

#define TestSuite(suite_, ...) PLAIN_REGISTER(suite_, .suite = #suite_, __VA_ARGS__)
#define Test(suite_, name_, ...)                                                                 \
    static void suite_##_##name_(void);                                                          \
    PLAIN_REGISTER(suite_##_##name_, .suite = #suite_, .name = #name_, .body = suite_##_##name_, \
                   __VA_ARGS__)                                                                  \
    static void suite_##_##name_(void)

#define cr_assert(condition, ...) \
    ((condition) ? (void)0 : plain_fail(__FILE__, __LINE__, #condition, " " __VA_ARGS__))
#define cr_assert_fail(...) cr_assert(false, __VA_ARGS__)
#define cr_assert_not(a, ...) cr_assert(!(a), __VA_ARGS__)
#define cr_assert_null(a, ...) cr_assert((a) == NULL, __VA_ARGS__)
#define cr_assert_not_null(a, ...) cr_assert((a) != NULL, __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_assert_str_empty(a, ...) cr_assert(!*(a), __VA_ARGS__)
#define cr_assert_arr_eq(a, b, size, ...) cr_assert(memcmp(a, b, size) == 0, __VA_ARGS__)

#ifdef _WIN32
#define setenv(name, value, replace) _putenv_s(name, value)
#define aligned_alloc(align, size) malloc(size) /* 16 bytes, which is all that x86 asks */
#endif

/* These builds run where nothing needs skipping. */
#define cr_skip_test(...) cr_assert_fail(__VA_ARGS__)

#endif
