/* Which struct of the host each struct of the kernel is held against, and what comes of it. */
#ifndef CLP_CLI_LAYOUT_PAIR_H
#define CLP_CLI_LAYOUT_PAIR_H

#include "report.h"
#include "source/source.h"

typedef struct pair {
    const struct_name *on_device, *on_host; /* `on_host` may be NULL */
    bool is_asked_for;                      /* by --struct, so it counts as crossing */
    bool has_rival;                         /* another struct of the host has the same name */
    report report;                          /* `device` is NULL if either side cannot be read */
    const char *problem;                    /* and then this is why */
    struct pair *next;
} pair;

/* Pairs the structs, in the kernel's order, with the --struct options in `wanted`. `host` may be
 * NULL. Returns false, after a message, if an option names no struct. */
bool pairs_find(source *device, source *host, const word_list *wanted, pair **pairs);

/* Fills in each report, all but its layouts. */
void pairs_judge(pair *pairs, source *device, source *host);

#endif
