/* What clpool layout found out about one struct, and the two ways to print it. */
#ifndef CLP_CLI_LAYOUT_REPORT_H
#define CLP_CLI_LAYOUT_REPORT_H

#include "compare.h"
#include "table.h"

#include <jansson.h>

typedef enum verdict {
    VERDICT_NONE, /* there is no host file */
    VERDICT_AGREE,
    VERDICT_MISMATCH,
    VERDICT_HARMLESS, /* they differ, and `note` says why that does not count */
    VERDICT_UNPAIRED, /* it crosses, and the host has no such struct */
    VERDICT_SKIPPED,  /* it needs no partner, and `note` says why */
    VERDICTS
} verdict;

typedef struct warning {
    const char *side;  /* "device" or "host" */
    const char *field; /* NULL if it concerns the whole struct */
    const char *text;
    struct warning *next;
} warning;

typedef struct report {
    record *device;
    record *host;          /* NULL if it has no such struct */
    const char *host_name; /* qualified */
    bool crosses;
    verdict verdict;
    const difference *difference; /* NULL unless it is a mismatch */
    const char *note;
    warning *warnings;
    table layouts[LAYOUT_KINDS]; /* of the device's fields */
} report;

void report_draw(const report *r);
json_t *report_json(const report *r);

/* With `rows`, the fields take their names from there. */
json_t *layout_json(const clp_layout *layout, const table_row *rows);

#endif
