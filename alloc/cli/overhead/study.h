/* One workload's results for each allocator and alignment, and the ways to present them. */
#ifndef CLP_CLI_OVERHEAD_STUDY_H
#define CLP_CLI_OVERHEAD_STUDY_H

#include "cli/overhead/replay.h"

#include <stdio.h>

/* Alignments go up to 1 MiB, the most that a simulated device takes. */
enum { STUDY_ALIGNMENT_BITS = 20, STUDY_MAX_ALLOCATORS = 7 };

typedef struct study {
    const char *name; /* from the user: any bytes */
    trace workload;
    schedule calls;
    uint64_t chunk_size, repeat;
    uint64_t strictest; /* the largest alignment that a block of the trace asks for */
    size_t alignment_count, allocator_count;
    uint64_t alignments[STUDY_ALIGNMENT_BITS + 1]; /* rising */
    const allocator *allocators[STUDY_MAX_ALLOCATORS];
    replay_result results[STUDY_ALIGNMENT_BITS + 1][STUDY_MAX_ALLOCATORS];
    char advice[400];
} study;

static inline replay study_replay(const study *all, const allocator *way, uint64_t alignment)
{
    return (replay){.way = way,
                    .settings = {&all->calls, alignment, all->chunk_size},
                    .repeat = all->repeat,
                    .count = 1};
}

/* Peak reserved over peak live bytes; 1 for an empty workload. */
static inline double study_ratio(const study *all, const replay_result *result)
{
    return all->calls.peak_live ? (double)result->peak_reserved / (double)all->calls.peak_live : 1;
}

/* The share of the last run's allocations that reached the driver. */
static inline double study_driver_share(const study *all, const replay_result *result)
{
    return (double)result->last_run_driver_allocations / (double)clp_max(all->calls.allocations, 1);
}

short_text format_bytes(uint64_t bytes);              /* "1.41 GiB" */
short_text format_count(uint64_t count);              /* "18,692" */
short_text format_ratio(double ratio);                /* four digits or more */
short_text format_label(const allocator *way);        /* "bins (model)" */
short_text format_calls(const replay_result *result); /* "-" where a model has no driver */
short_text format_share(const study *all, const replay_result *result); /* "1.25%", or "-" */

/* Which of the alignments the advice and the map speak of: a GPU's 512, or the nearest below. */
size_t study_focus(const study *all);

/* The column of `way`, or `allocator_count` if it was left out. */
size_t study_column(const study *all, const allocator *way);

/* These print to standard output. */
void study_print_table(const study *all);
void study_print_csv(const study *all);
int study_print_json(const study *all);

/* These return false with the cause in clp_last_error(). The advice is one sentence, and a map is
 * an SVG element of the page. */
bool study_advise(study *all);
bool study_write_page(const study *all, const char *path);
bool study_write_map(const study *all, const allocator *way, uint64_t alignment, FILE *page);

/* Prints any bytes as one CSV cell that a spreadsheet takes for text or a number. */
void csv_text(const char *text, bool always_quoted);

/* Writes any bytes as HTML text. */
void html_text(FILE *page, const char *text);

#endif
