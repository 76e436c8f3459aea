/* How libclpool-jemalloc sets the text behind clp_last_error(), which libclpool owns. */
#ifndef CLP_JEMALLOC_MESSAGE_H
#define CLP_JEMALLOC_MESSAGE_H

#include <clpool/base.h>

/* Exported for that library alone, and no part of the API. */
CLP_API void clp_internal_set_error(const char *message);

#endif
