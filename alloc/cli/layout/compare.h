/* Whether host and device agree on a struct.
 *
 *   compare.c  holds each field against its namesake
 *   view.c     holds each field against whatever the other side has in its bytes
 *   fix.c      says what to do about a difference */
#ifndef CLP_CLI_LAYOUT_COMPARE_H
#define CLP_CLI_LAYOUT_COMPARE_H

#include "record.h"

typedef struct difference {
    const member *device, *host; /* either is NULL where that side has no such field */
    const char *field;           /* NULL if only the sizes of the structs differ */
    const char *what;
    const char *fix;
    const member *vector; /* of three lanes, if the field lies in its fourth */
} difference;

/* The first difference, or NULL. With `waive`, it passes over what the user has accepted. */
const difference *records_compare(record *device, record *host, bool waive);

/* Whether two leaves with one name are the same numbers, or two views of the same bytes. */
bool leaves_agree(const member *a, const member *b);

/* Whether its name says that it may be padding, as `pad0` and `padding_mode` do. */
bool may_be_padding(const member *m);

/* Whether one array is the other, with some of its dimensions, or none, run together. */
bool shapes_agree(const member *a, const member *b);

typedef struct misfit {
    const member *field;  /* NULL if all fit */
    const char *across;   /* what the other side has there, in words; NULL for nothing */
    const member *vector; /* as in a difference */
} misfit;

/* The first field of `side` whose bytes mean something else in `other`, or nothing. Leaves remarks
 * on the fields that only may be wrong. */
misfit view_first_misfit(record *side, const record *other, bool is_device);

const char *fix_for(const difference *d, const record *device, const record *host);

#endif
