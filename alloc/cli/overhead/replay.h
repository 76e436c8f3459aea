/* Playing a schedule on one allocator at one alignment, and splitting the overhead.
 *
 * The split is taken at the fullest moment of the last run: just after the first allocation at
 * which the live blocks, each rounded up as the allocator rounds it, take the most bytes. The parts
 * add up:
 *
 *     peak_reserved = peak_live + padding + fragmentation + idle
 *
 * Metadata is host memory, and comes on top. */
#ifndef CLP_CLI_OVERHEAD_REPLAY_H
#define CLP_CLI_OVERHEAD_REPLAY_H

#include "cli/overhead/allocator.h"

typedef enum part { PART_PADDING, PART_FRAGMENTATION, PART_IDLE, PART_METADATA, PARTS } part;
extern const char *const part_names[PARTS];

typedef struct replay_result {
    const allocator *way;
    uint64_t alignment;
    uint64_t peak_reserved;
    uint64_t driver_allocations;
    uint64_t last_run_driver_allocations;
    uint64_t parts[PARTS];
} replay_result;

typedef struct replay {
    const allocator *way;
    allocator_settings settings;
    uint64_t repeat;     /* how many runs follow each other on the same allocator; at least 1 */
    uint64_t *addresses; /* if not NULL, it receives each allocation's address in turn */
    size_t index, count; /* its place among all the replays, for the progress line */
} replay;

/* The most bytes that the live blocks take, once the allocator has rounded them up. */
uint64_t replay_most_rounded(const replay *job);

/* Returns false with the cause in clp_last_error(). */
bool replay_run(const replay *job, replay_result *result);

#endif
