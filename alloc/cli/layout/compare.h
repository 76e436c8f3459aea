/* Whether host and device agree on a struct. */
#ifndef CLP_CLI_LAYOUT_COMPARE_H
#define CLP_CLI_LAYOUT_COMPARE_H

#include "record.h"

typedef struct difference {
    const member *device, *host; /* either is NULL where that side has no such field */
    const char *field;           /* NULL if only the sizes of the structs differ */
    const char *what;
    const char *fix;
} difference;

/* The first difference, or NULL. */
const difference *records_compare(const record *device, const record *host);

#endif
