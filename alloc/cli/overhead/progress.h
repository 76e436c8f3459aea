/* One line of progress on standard error, if that is a terminal. */
#ifndef CLP_CLI_OVERHEAD_PROGRESS_H
#define CLP_CLI_OVERHEAD_PROGRESS_H

#include "base/error.h"

#include <stdbool.h>

/* True a few times a second, from a moment after the first call, so that short runs stay quiet. */
bool progress_due(void);

CLP_PRINTF(1, 2) void progress_show(const char *format, ...);

/* Wipes the line. Call it before any other output. */
void progress_clear(void);

#endif
