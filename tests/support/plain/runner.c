/* Runs each test in a process of its own, as Criterion does. */
#include "criterion/criterion.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static plain_test *tests;

void plain_register(plain_test *test)
{
    test->next = tests;
    tests = test;
}

void plain_fail(const char *file, int line, const char *what, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: %s is false.", file, line, what);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

static void call(void (*function)(void))
{
    if (function)
        function();
}

static bool passes(const plain_test *test)
{
    plain_test suite = {0};
    for (const plain_test *other = tests; other; other = other->next)
        if (!other->name && strcmp(other->suite, test->suite) == 0)
            suite = *other;
    const pid_t child = fork();
    if (child == 0) {
        alarm(test->timeout ? test->timeout : suite.timeout);
        call(suite.init);
        call(test->init);
        test->body();
        call(test->fini);
        call(suite.fini);
        exit(0);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(void)
{
    int passed = 0, failed = 0;
    for (const plain_test *test = tests; test; test = test->next) {
        if (!test->name)
            continue;
        const bool ok = passes(test);
        if (!ok)
            fprintf(stderr, "FAIL %s::%s\n", test->suite, test->name);
        passed += ok;
        failed += !ok;
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
