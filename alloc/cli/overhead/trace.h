/* A workload as a list of blocks and their lifetimes, and the reader of trace files. Nothing here
 * prints or touches a file: a call that fails returns false, with the cause in clp_last_error(). */
#ifndef CLP_CLI_OVERHEAD_TRACE_H
#define CLP_CLI_OVERHEAD_TRACE_H

#include "base/arith.h"
#include "base/error.h"
#include "cli/overhead/text.h"

#define TRACE_MAX_FILE_BYTES (2 * CLP_GIB)
#define TRACE_FILE_TOO_LARGE "the file is too large: the limit is 2 GiB"
#define TRACE_MAX_ROWS UINT64_C(50000000)
#define TRACE_MAX_SIZE (UINT64_C(1) << 48)
#define TRACE_MAX_ALIGNMENT CLP_GIB
/* Of all sizes and alignments together, so that no sum in a replay can overflow. */
#define TRACE_MAX_TOTAL (UINT64_C(1) << 60)

typedef struct trace_block {
    uint64_t lower, upper; /* it lives from `lower` up to, not including, `upper` */
    uint64_t size;
    uint32_t alignment; /* a power of two */
    uint32_t text;      /* where its cells of text begin; 0 for none */
} trace_block;

static inline bool trace_takes_room(const trace_block *block)
{
    return block->size > 0 && block->lower < block->upper;
}

/* All zero is an empty trace. */
typedef struct trace {
    /* Set before reading, to keep the other columns, and the rows with no size or no lifetime. */
    bool lossless;
    bool has_alignment;
    trace_block *blocks; /* in the order they were added */
    size_t count, capacity;
    size_t skipped;     /* rows with no size or no lifetime */
    size_t stray_frees; /* in a log: of blocks that it does not allocate */
    uint64_t total;
    uint64_t origin; /* added to every time: 0, or 2^63 if some are negative */

    /* Strings, one after another: first the headings, and then each block's cells. */
    char *text;
    size_t text_bytes, text_capacity;
    size_t texts, id_text; /* how many a block has, and which of them is the id */
} trace;

/* Reads a whole trace file into an empty trace, which stays empty on failure. A message begins
 * with "FILE:LINE: ", or with "FILE: " if no one line is at fault. */
bool trace_parse(trace *workload, const char *file, const void *bytes, size_t size);

/* Adds a block, unless it breaks a limit above. */
bool trace_add(trace *workload, trace_block block);

/* Takes the block's times for magnitudes with these signs, and adds the origin. */
bool trace_shift_times(trace *workload, trace_block *block, bool lower_negative,
                       bool upper_negative);

/* A block's time as the file gave it. */
short_text trace_time(const trace *workload, uint64_t time);

bool trace_add_text(trace *workload, text_span cell);

/* The block's `id`: any bytes, in no certain encoding. */
const char *trace_name(const trace *workload, const trace_block *block);

void trace_free(trace *workload);

#endif
