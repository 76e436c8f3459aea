#include "memory.h"

#include "cli/cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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
