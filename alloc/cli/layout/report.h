/* What clpool layout found out about one struct, and the two ways to print it. */
#ifndef CLP_CLI_LAYOUT_REPORT_H
#define CLP_CLI_LAYOUT_REPORT_H

#include "compare.h"
#include "table.h"

#include <jansson.h>

typedef struct warning {
    const char *side;  /* "device" or "host" */
    const char *field; /* NULL if it concerns the whole struct */
    const char *text;
    struct warning *next;
} warning;

typedef struct report {
    const record *device;
    const record *host;           /* NULL if it has no such struct */
    const difference *difference; /* NULL if there is none */
    warning *warnings;
    table layouts[LAYOUT_KINDS]; /* of the device's fields */
} report;

void report_draw(const report *r, bool has_host_file);
json_t *report_json(const report *r);

#endif
