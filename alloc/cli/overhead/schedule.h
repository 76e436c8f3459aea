/* A trace as the sequence of calls that an allocator would see. It is made once, in linear time,
 * and every replay reads it from front to back. */
#ifndef CLP_CLI_OVERHEAD_SCHEDULE_H
#define CLP_CLI_OVERHEAD_SCHEDULE_H

#include "cli/overhead/trace.h"

typedef struct step {
    uint64_t size;
    uint32_t slot;          /* where to keep the block's handle; reused once the block is freed */
    uint8_t alignment_bits; /* the block's own alignment is 1 << this */
    bool is_free;
} step;

/* At equal times frees come first, and then allocations, each in the trace's order. */
typedef struct schedule {
    step *steps;  /* two for each allocation */
    size_t count; /* up to the last allocation, after which no peak changes */
    size_t allocations;
    uint32_t *blocks; /* for each allocation in turn, its index in the trace */
    uint32_t slots;   /* the most blocks that are live at once */
    uint64_t peak_live;
} schedule;

/* Fails only for lack of memory. Free the schedule either way. */
bool schedule_make(schedule *calls, const trace *workload);
void schedule_free(schedule *calls);

/* The alignment that a step gets when all blocks need at least `least`. */
static inline uint64_t step_alignment(const step *call, uint64_t least)
{
    return clp_max(UINT64_C(1) << call->alignment_bits, least);
}

#endif
