/* The message lives on the heap, not in thread-local storage: the pool's fast path needs static
 * TLS, and a library that is loaded with dlopen gets very little of that. */
#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1024 };

static _Thread_local const char *last_message = "";
static pthread_key_t buffer_key;
static bool have_key;

static void buffer_destroy(void *buffer)
{
    last_message = "";
    free(buffer);
}

static void key_create(void)
{
    have_key = pthread_key_create(&buffer_key, buffer_destroy) == 0;
}

static char *buffer_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, key_create);
    if (!have_key)
        return NULL;
    char *buffer = pthread_getspecific(buffer_key);
    if (buffer)
        return buffer;
    buffer = malloc(MESSAGE_BYTES);
    if (buffer && pthread_setspecific(buffer_key, buffer) != 0) {
        free(buffer);
        return NULL;
    }
    return buffer;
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
