/* Growing text, for generated code. A failure sticks, so it is enough to check once at the end. */
#ifndef CLP_LAYOUT_TEXT_H
#define CLP_LAYOUT_TEXT_H

#include "base/error.h"

#include <stdbool.h>

/* Start from zero. */
typedef struct clp_text {
    char *chars;
    size_t length, capacity;
    bool failed;
} clp_text;

void clp_text_add(clp_text *text, const char *chars, size_t length);
CLP_PRINTF(2, 3) void clp_text_printf(clp_text *text, const char *format, ...);

uint32_t clp_text_hash(const char *chars);

/* Hands over the string, for the caller to free, or fails with CLP_OUT_OF_HOST_MEMORY. */
clp_status clp_text_finish(clp_text *text, char **result);

#endif
