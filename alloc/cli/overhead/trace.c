#include "cli/overhead/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `array` with room for `needed` items; NULL, leaving it alone, if there is no memory. */
static void *with_room(void *array, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return array;
    void *const grown = reallocarray(array, 2 * needed, item_size);
    if (grown)
        *capacity = 2 * needed;
    return grown;
}

bool trace_add_text(trace *workload, text_span cell)
{
    const size_t length = (size_t)(cell.end - cell.begin);
    if ((uint64_t)workload->text_bytes + length >= UINT32_MAX)
        return clp_fail(false, "the ids and other columns come to more than 4 GiB");
    char *const text =
        with_room(workload->text, &workload->text_capacity, workload->text_bytes + length + 1, 1);
    if (!text)
        return clp_fail(false, "out of memory for the trace");
    workload->text = text;
    memcpy(text + workload->text_bytes, cell.begin, length);
    workload->text_bytes += length;
    text[workload->text_bytes++] = '\0';
    return true;
}

static bool shift(uint64_t *time, bool negative, uint64_t origin)
{
    if (*time >= origin)
        return clp_fail(false, "a trace with negative times must keep all below 2^63 in magnitude");
    *time = negative ? origin - *time : origin + *time;
    return true;
}

bool trace_shift_times(trace *workload, trace_block *block, bool lower_negative,
                       bool upper_negative)
{
    if (!workload->origin && !lower_negative && !upper_negative)
        return true;
    const uint64_t origin = UINT64_C(1) << 63;
    for (size_t i = 0; !workload->origin && i < workload->count; i++)
        if (!shift(&workload->blocks[i].lower, false, origin) ||
            !shift(&workload->blocks[i].upper, false, origin))
            return false;
    workload->origin = origin;
    return shift(&block->lower, lower_negative, origin) &&
           shift(&block->upper, upper_negative, origin);
}

short_text trace_time(const trace *workload, uint64_t time)
{
    const bool negative = time < workload->origin;
    short_text out;
    snprintf(out.text, sizeof out.text, "%s%" PRIu64, negative ? "-" : "",
             negative ? workload->origin - time : time - workload->origin);
    return out;
}

bool trace_add(trace *workload, trace_block block)
{
    if (block.upper < block.lower)
        return clp_fail(false, "upper (%s) is before lower (%s)",
                        trace_time(workload, block.upper).text,
                        trace_time(workload, block.lower).text);
    if (block.size > TRACE_MAX_SIZE)
        return clp_fail(false, "size %" PRIu64 " is too large: the limit is 2^48 bytes",
                        block.size);
    if (!workload->lossless && !trace_takes_room(&block)) {
        workload->skipped++;
        return true;
    }
    if (workload->count == TRACE_MAX_ROWS)
        return clp_fail(false, "too many allocations: the limit is %" PRIu64, TRACE_MAX_ROWS);
    workload->total += block.size + block.alignment;
    if (workload->total > TRACE_MAX_TOTAL)
        return clp_fail(false, "the sum of the sizes is too large: the limit is 2^60 bytes");

    trace_block *const blocks =
        with_room(workload->blocks, &workload->capacity, workload->count + 1, sizeof block);
    if (!blocks)
        return clp_fail(false, "out of memory for the trace");
    workload->blocks = blocks;
    blocks[workload->count++] = block;
    return true;
}

const char *trace_name(const trace *workload, const trace_block *block)
{
    const char *name = block->text ? workload->text + block->text : "";
    for (size_t i = 0; i < workload->id_text; i++)
        name += strlen(name) + 1;
    return name;
}

void trace_free(trace *workload)
{
    free(workload->blocks);
    free(workload->text);
    *workload = (trace){0};
}
