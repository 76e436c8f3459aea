/* Test and cr_assert without Criterion, of which a 64-bit system has no 32-bit build. Each test
 * runs before main, and the first failure ends the program. */
#ifndef TESTS_BARE_CRITERION_H
#define TESTS_BARE_CRITERION_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

extern unsigned tests_run;

#define Test(suite, name)                                               \
    static void suite##_##name(void);                                   \
    __attribute__((constructor)) static void run_##suite##_##name(void) \
    {                                                                   \
        suite##_##name();                                               \
        tests_run++;                                                    \
    }                                                                   \
    static void suite##_##name(void)

#define cr_assert(condition, ...)                                                  \
    do {                                                                           \
        if (!(condition)) {                                                        \
            fprintf(stderr, "%s:%d: %s failed. ", __FILE__, __LINE__, #condition); \
            fprintf(stderr, "\n" __VA_ARGS__);                                     \
            exit(1);                                                               \
        }                                                                          \
    } while (0)

#endif
