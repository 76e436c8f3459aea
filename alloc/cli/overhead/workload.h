/* The three sources of a workload. Each fills an empty trace, which the caller frees, or returns
 * false with the cause in clp_last_error(). */
#ifndef CLP_CLI_OVERHEAD_WORKLOAD_H
#define CLP_CLI_OVERHEAD_WORKLOAD_H

#include "cli/overhead/trace.h"

/* "-" is standard input. A note on standard error counts the rows that were left out. */
bool workload_from_file(trace *workload, const char *path);

/* `count` allocations of the mix "small" or "wide". Once its blocks are live, each new one replaces
 * one of them at random. */
bool workload_from_mix(trace *workload, const char *mix, uint64_t count);

/* A list such as "676,12x1000,4MiB", of blocks that are all live at once. */
bool workload_from_sizes(trace *workload, const char *list);

/* Takes the next item off a list with commas, and sets `*list` to NULL after the last. */
text_span workload_take_item(const char **list);

#endif
