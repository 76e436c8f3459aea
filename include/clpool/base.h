/* What every part of clpool shares: the version, and how calls fail. Needs no OpenCL header. */
#ifndef CLPOOL_BASE_H
#define CLPOOL_BASE_H

#include <stddef.h>
#include <stdint.h>

#define CLP_VERSION_MAJOR 0
#define CLP_VERSION_MINOR 2
#define CLP_VERSION_PATCH 0

#ifdef __cplusplus
#define CLP_LINKAGE_ extern "C"
#else
#define CLP_LINKAGE_ extern
#endif

/* On Windows, a program that links the static library defines CLP_STATIC. */
#if defined(_WIN32) && !defined(CLP_STATIC)
#define CLP_API CLP_LINKAGE_ __declspec(dllimport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CLP_API CLP_LINKAGE_ __attribute__((visibility("default")))
#else
#define CLP_API CLP_LINKAGE_
#endif

/* An OpenCL error code: the same type and values as cl_int, for the parts that need no OpenCL. */
typedef int32_t clp_status;

#define CLP_SUCCESS 0               /* CL_SUCCESS */
#define CLP_OUT_OF_SPACE (-4)       /* CL_MEM_OBJECT_ALLOCATION_FAILURE */
#define CLP_OUT_OF_HOST_MEMORY (-6) /* CL_OUT_OF_HOST_MEMORY */
#define CLP_INVALID_VALUE (-30)     /* CL_INVALID_VALUE */
#define CLP_CORRUPTED (-59)         /* CL_INVALID_OPERATION: an integrity check failed */

/* Why this thread's last failed call failed, with the numbers; "" if none has. The text belongs to
 * the library, and lasts until this thread's next failure. A call that succeeds leaves it alone. */
CLP_API const char *clp_last_error(void);

/* For an allocator built on clpool, such as libclpool-jemalloc, whose users should find its own
 * failures in the same place. Copies up to 1023 bytes of `message`, for this thread. NULL or ""
 * clears the text. */
CLP_API void clp_set_last_error(const char *message);

#endif
