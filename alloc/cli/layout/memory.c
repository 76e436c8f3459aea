#include "memory.h"

#include "base/arith.h"
#include "cli/cli.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct block {
    struct block *older;
    max_align_t bytes[];
} block;

static block *newest;

static void release_all(void)
{
    while (newest) {
        block *const older = newest->older;
        free(newest);
        newest = older;
    }
}

void *lasting(size_t count, size_t size)
{
    block *const b = count < SIZE_MAX / 2 / size ? calloc(1, sizeof *b + count * size) : NULL;
    if (!b)
        exit(cli_error("out of memory"));
    if (!newest)
        atexit(release_all);
    b->older = newest;
    newest = b;
    return b->bytes;
}

void *with_room(void *array, size_t count, size_t size)
{
    if (count == 0)
        return lasting(1, size);
    return clp_is_power_of_two(count) ? memcpy(lasting(2 * count, size), array, count * size)
                                      : array;
}

char *text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *const result = lasting(size, 1);
    va_start(arguments, format);
    vsnprintf(result, size, format, arguments);
    va_end(arguments);
    return result;
}

const char *path_join(const char *outer, const char *inner)
{
    return text("%s%s%s", outer, *outer && *inner ? "_" : "", inner);
}

bool matches(const char *string, const char *pattern)
{
    return fnmatch(pattern, string, FNM_EXTMATCH) == 0;
}

bool has_match(const char *string, const char *expression)
{
    regex_t compiled;
    if (regcomp(&compiled, expression, REG_EXTENDED | REG_NOSUB) != 0)
        exit(cli_error("out of memory"));
    const bool found = regexec(&compiled, string, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}
