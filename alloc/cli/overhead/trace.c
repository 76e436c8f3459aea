#include "cli/overhead/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Short enough that all names fit in 32-bit offsets. */
enum { MAX_NAME_BYTES = 80 };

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

static bool add_name(trace *workload, const char *name, uint32_t *handle)
{
    const size_t length = strnlen(name, MAX_NAME_BYTES);
    *handle = 0;
    if (length == 0)
        return true;
    char *const names =
        with_room(workload->names, &workload->name_capacity, workload->name_bytes + length + 1, 1);
    if (!names)
        return false;
    workload->names = names;
    memcpy(names + workload->name_bytes, name, length);
    names[workload->name_bytes + length] = '\0';
    *handle = (uint32_t)workload->name_bytes + 1;
    workload->name_bytes += length + 1;
    return true;
}

bool trace_add(trace *workload, trace_block block, const char *name)
{
    if (block.upper < block.lower)
        return clp_fail(false, "upper (%" PRIu64 ") is before lower (%" PRIu64 ")", block.upper,
                        block.lower);
    if (block.size > TRACE_MAX_SIZE)
        return clp_fail(false, "size %" PRIu64 " is too large: the limit is 2^48 bytes",
                        block.size);
    if (block.size == 0 || block.upper == block.lower) {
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
    if (blocks)
        workload->blocks = blocks;
    if (!blocks || !add_name(workload, name, &block.name))
        return clp_fail(false, "out of memory for the trace");
    blocks[workload->count++] = block;
    return true;
}

const char *trace_name(const trace *workload, const trace_block *block)
{
    return block->name ? workload->names + block->name - 1 : "";
}

void trace_free(trace *workload)
{
    free(workload->blocks);
    free(workload->names);
    *workload = (trace){0};
}
