/* Memory that lasts until the command exits. Running out of it ends the command with CLI_ERROR, so
 * no call here fails. */
#ifndef CLP_CLI_LAYOUT_MEMORY_H
#define CLP_CLI_LAYOUT_MEMORY_H

#include "base/error.h"

/* Zeroed. */
__attribute__((returns_nonnull)) void *lasting(size_t count, size_t size);

__attribute__((returns_nonnull)) CLP_PRINTF(1, 2) char *text(const char *format, ...);

#endif
