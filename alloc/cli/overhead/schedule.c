#include "cli/overhead/schedule.h"

#include <stdlib.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct event {
    uint64_t time;
    uint32_t block;
} event;

/* A stable radix sort by time. It may swap the two arrays. */
static void sort_events(event **events, event **spare, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= (*events)[i].time ^ (*events)[0].time;
        sorted &= (*events)[i - 1].time <= (*events)[i].time;
    }
    for (uint32_t shift = 0; !sorted && shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        event *const from = *events, *const to = *spare;
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(from[i].time >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[(from[i].time >> shift) % DIGITS]++] = from[i];
        *events = to;
        *spare = from;
    }
}

static void add_step(schedule *calls, const trace_block *block, uint32_t slot, bool is_free)
{
    calls->steps[calls->count++] =
        (step){.size = block->size,
               .slot = slot,
               .alignment_bits = (uint8_t)clp_lowest_bit(block->alignment),
               .is_free = is_free};
}

/* `scratch` has room for two numbers a block. */
static void merge_events(schedule *calls, const trace *workload, const event *starts,
                         const event *ends, uint32_t *scratch)
{
    uint32_t *const slot_of = scratch, *const unused = scratch + workload->count;
    size_t unused_count = 0;
    uint64_t live = 0;
    for (size_t i = 0; i < calls->allocations; i++) {
        /* This block's own end is later than its start, so `ends` cannot run out. */
        for (; ends->time <= starts[i].time; ends++) {
            const trace_block *const block = &workload->blocks[ends->block];
            unused[unused_count++] = slot_of[ends->block];
            add_step(calls, block, slot_of[ends->block], true);
            live -= block->size;
        }
        const uint32_t index = calls->blocks[i] = starts[i].block;
        slot_of[index] = unused_count ? unused[--unused_count] : calls->slots++;
        add_step(calls, &workload->blocks[index], slot_of[index], false);
        live += workload->blocks[index].size;
        calls->peak_live = clp_max(calls->peak_live, live);
    }
    const size_t count = calls->count;
    for (; calls->count < 2 * calls->allocations; ends++)
        add_step(calls, &workload->blocks[ends->block], slot_of[ends->block], true);
    calls->count = count;
}

bool schedule_make(schedule *calls, const trace *workload)
{
    const size_t count = workload->count;
    *calls = (schedule){0};
    if (count == 0)
        return true;
    calls->steps = calloc(2 * count, sizeof *calls->steps);
    calls->blocks = calloc(count, sizeof *calls->blocks);
    event *starts = calloc(count, sizeof *starts), *ends = calloc(count, sizeof *ends),
          *spare = calloc(count, sizeof *spare);
    const bool allocated = calls->steps && calls->blocks && starts && ends && spare;
    if (allocated) {
        for (uint32_t i = 0; i < count; i++) {
            const trace_block *const block = &workload->blocks[i];
            starts[calls->allocations] = (event){block->lower, i};
            ends[calls->allocations] = (event){block->upper, i};
            calls->allocations += trace_takes_room(block);
        }
        sort_events(&starts, &spare, calls->allocations);
        sort_events(&ends, &spare, calls->allocations);
        merge_events(calls, workload, starts, ends, (uint32_t *)spare);
    }
    free(starts);
    free(ends);
    free(spare);
    return allocated || clp_fail(false, "out of memory for %zu allocations", count);
}

void schedule_free(schedule *calls)
{
    free(calls->steps);
    free(calls->blocks);
    *calls = (schedule){0};
}
