/* Reporting failures. A function that fails sets this thread's message once, where the cause is
 * known, and its callers pass the code on. */
#ifndef CLP_BASE_ERROR_H
#define CLP_BASE_ERROR_H

#include <clpool/base.h>

#if defined(_WIN32) && !defined(__clang__) /* where gcc means Microsoft's by `printf` */
#define CLP_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define CLP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* Sets this thread's message. An argument may be clp_last_error() itself, to add context. */
__attribute__((cold)) CLP_PRINTF(1, 2) void clp_set_error(const char *format, ...);

/* Sets the message and yields `status`. A macro, so that compilers and analyzers see the value. */
#define clp_fail(status, ...) (clp_set_error(__VA_ARGS__), (status))

/* "CL_OUT_OF_RESOURCES" for -5, and so on. */
const char *clp_status_name(clp_status status);

/* Passes on what the OpenCL function `call` returned, with a message if that is a failure. */
static inline clp_status clp_driver(clp_status status, const char *call)
{
    if (status != CLP_SUCCESS)
        clp_set_error("%s failed with %s (%d)", call, clp_status_name(status), (int)status);
    return status;
}

static inline clp_status clp_fail_host_memory(const char *what)
{
    return clp_fail(CLP_OUT_OF_HOST_MEMORY, "out of host memory for %s", what);
}

/* For integrity checks. */
static inline clp_status clp_fail_corrupt(const char *what)
{
    return clp_fail(CLP_CORRUPTED, "the bookkeeping is corrupt: %s", what);
}

/* Stores a status through a caller's optional `err`. */
static inline void clp_report(clp_status *err, clp_status status)
{
    if (err)
        *err = status;
}

#endif
