#include "layout/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes the text `more` characters longer. Returns where they go, with room for a NUL, or NULL. */
static char *extend(clp_text *text, size_t more)
{
    text->failed = text->failed || more > SIZE_MAX / 4 - text->length;
    if (text->failed)
        return NULL;
    if (text->length + more >= text->capacity) {
        const size_t capacity = 2 * (text->length + more) + 1024;
        char *const chars = realloc(text->chars, capacity);
        if (!chars) {
            text->failed = true;
            return NULL;
        }
        text->chars = chars;
        text->capacity = capacity;
    }
    text->length += more;
    return text->chars + text->length - more;
}

void clp_text_add(clp_text *text, const char *chars, size_t length)
{
    char *const end = extend(text, length);
    if (end) {
        memcpy(end, chars, length);
        end[length] = '\0';
    }
}

void clp_text_printf(clp_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments); /* -1 is too long */
    va_end(arguments);

    char *const end = extend(text, length);
    if (end) {
        va_start(arguments, format);
        vsnprintf(end, length + 1, format, arguments);
        va_end(arguments);
    }
}

/* FNV-1a. */
uint32_t clp_text_hash(const char *chars)
{
    uint32_t hash = 2166136261U;
    for (; *chars; chars++)
        hash = (hash ^ (uint8_t)*chars) * 16777619U;
    return hash;
}

clp_status clp_text_finish(clp_text *text, char **result)
{
    *result = text->failed ? NULL : text->chars;
    if (!text->failed)
        return CLP_SUCCESS;
    free(text->chars);
    return clp_fail_host_memory("generated text");
}
