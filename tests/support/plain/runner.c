/* Runs each test in a process of its own, as Criterion does. */
#include "criterion/criterion.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/wait.h>
#endif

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
    fflush(stderr);
    _exit(1);
}

static void call(void (*function)(void))
{
    if (function)
        function();
}

static plain_test suite_of(const plain_test *test)
{
    for (const plain_test *other = tests; other; other = other->next)
        if (!other->name && strcmp(other->suite, test->suite) == 0)
            return *other;
    return (plain_test){0};
}

static void run_and_exit(const plain_test *test)
{
    call(suite_of(test).init);
    call(test->init);
    test->body();
    call(test->fini);
    call(suite_of(test).fini);
    exit(0);
}

#ifdef _WIN32
/* The program starts itself again, with the test's names as its arguments. */
static bool passes(const plain_test *test, unsigned seconds)
{
    char path[MAX_PATH], command[512];
    GetModuleFileNameA(NULL, path, sizeof path);
    snprintf(command, sizeof command, "test %s %s", test->suite, test->name);
    PROCESS_INFORMATION child;
    if (!CreateProcessA(path, command, NULL, NULL, TRUE, 0, NULL, NULL,
                        &(STARTUPINFOA){.cb = sizeof(STARTUPINFOA)}, &child))
        return false;
    DWORD status = 1;
    if (WaitForSingleObject(child.hProcess, seconds ? seconds * 1000 : INFINITE) == WAIT_OBJECT_0)
        GetExitCodeProcess(child.hProcess, &status);
    else
        TerminateProcess(child.hProcess, 1);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return status == 0;
}
#else
static bool passes(const plain_test *test, unsigned seconds)
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(seconds);
        run_and_exit(test);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
#endif

/* With a suite and a name as its arguments, it runs that test alone. */
int main(int argc, char **argv)
{
    int passed = 0, failed = 0;
    for (const plain_test *test = tests; test; test = test->next) {
        if (!test->name)
            continue;
        if (argc == 3 && argv[1][0] != '-') {
            if (strcmp(argv[1], test->suite) == 0 && strcmp(argv[2], test->name) == 0)
                run_and_exit(test);
            continue;
        }
        const bool ok = passes(test, test->timeout ? test->timeout : suite_of(test).timeout);
        if (!ok)
            fprintf(stderr, "FAIL %s::%s\n", test->suite, test->name);
        passed += ok;
        failed += !ok;
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
