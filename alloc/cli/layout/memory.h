/* Memory and text that last until the command exits. Running out of it ends the command with
 * CLI_ERROR, so no call here fails. */
#ifndef CLP_CLI_LAYOUT_MEMORY_H
#define CLP_CLI_LAYOUT_MEMORY_H

#include "base/error.h"

#include <stdbool.h>

/* Zeroed. */
__attribute__((returns_nonnull)) void *lasting(size_t count, size_t size);

__attribute__((returns_nonnull)) CLP_PRINTF(1, 2) char *text(const char *format, ...);

/* An array of `count` elements, or a copy of it, with room for one more. It starts as NULL. */
__attribute__((returns_nonnull)) void *with_room(void *array, size_t count, size_t size);

/* outer_inner, or whichever of them is not "". */
const char *path_join(const char *outer, const char *inner);

/* Whether all of `string` fits a shell pattern, which may use ksh's @(a|b) and its kin. */
bool matches(const char *string, const char *pattern);

/* Whether any part of `string` fits an extended regular expression. */
bool has_match(const char *string, const char *expression);

#endif
