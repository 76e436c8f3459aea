/* Fails the host allocation whose number is in FAIL_ALLOCATION, and says so on standard error. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void stop(void)
{
    unsetenv("FAIL_ALLOCATION");
}

/* A coverage build allocates as it exits, and does not check the result. */
__attribute__((constructor)) static void spare_the_exit(void)
{
    atexit(stop);
}

static bool should_fail(void)
{
    static long seen;
    const char *const nth = getenv("FAIL_ALLOCATION");
    if (!nth || ++seen != strtol(nth, NULL, 10))
        return false;
    fputs("injected\n", stderr);
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and parameter lists */
#define WRAP(type, name, parameters, arguments)                \
    type __real_##name parameters;                             \
    type __wrap_##name parameters                              \
    {                                                          \
        return should_fail() ? NULL : __real_##name arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *old, size_t size), (old, size))
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size))
