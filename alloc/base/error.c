/* The message lives on the heap, not in thread-local storage: the pool's fast path needs static
 * TLS, and a library that is loaded with dlopen gets very little of that. */
#include "base/error.h"

#include "base/os.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

CLP_THREAD_LOCAL const char *clp_last_message_ = "";
CLP_THREAD_LOCAL char *clp_own_buffer_;
#define last_message CLP_OWN(clp_last_message_)
#define own_buffer CLP_OWN(clp_own_buffer_)

static void buffer_destroy(void *buffer)
{
    last_message = "";
    own_buffer = NULL;
    free(buffer);
}

static char *buffer_get(void)
{
    static clp_exit_hook hook = {.handler = buffer_destroy};
    if (!own_buffer && (own_buffer = malloc(MESSAGE_BYTES)) &&
        !clp_at_thread_exit(&hook, own_buffer))
        buffer_destroy(own_buffer);
    return own_buffer;
}

void clp_set_error(const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char *const buffer = buffer_get();
    last_message = buffer ? memcpy(buffer, text, strlen(text) + 1)
                          : "out of host memory, even for the message of this error";
}

const char *clp_last_error(void)
{
    return last_message;
}

void clp_set_last_error(const char *message)
{
    if (message && *message)
        clp_set_error("%s", message);
    else
        last_message = "";
}
