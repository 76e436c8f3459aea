#include "cli/overhead/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int shown; /* how many columns the line takes */

bool progress_due(void)
{
    static double next;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    if (now < next)
        return false;
    const bool first = next == 0;
    next = now + (first ? 0.5 : 0.2);
    return !first;
}

void progress_show(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    shown = vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void progress_clear(void)
{
    if (shown > 0)
        fprintf(stderr, "\r%*s\r", shown, "");
    shown = 0;
}
