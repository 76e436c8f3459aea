#include "cli/overhead/replay.h"

#include "cli/overhead/progress.h"

#include <inttypes.h>
#include <stdlib.h>

enum { STEPS_PER_PROGRESS = 1 << 16 };

const char *const part_names[PARTS] = {"padding", "fragmentation", "idle", "metadata"};

/* The step at which the rounded blocks first take the most, and that many bytes. */
static size_t find_fullest(const replay *job, uint64_t *most)
{
    size_t fullest = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < job->settings.calls->count; i++) {
        const step *const call = &job->settings.calls->steps[i];
        const uint64_t rounded =
            job->way->rounded(call->size, step_alignment(call, job->settings.alignment));
        bytes += call->is_free ? -rounded : rounded;
        if (bytes > *most) {
            *most = bytes;
            fullest = i;
        }
    }
    return fullest;
}

uint64_t replay_most_rounded(const replay *job)
{
    uint64_t most = 0;
    find_fullest(job, &most);
    return most;
}

static void show_progress(const replay *job, double runs_done)
{
    const double done = (double)job->index + runs_done / (double)job->repeat;
    progress_show("%2.0f%%: %s at alignment %" PRIu64, 100 * done / (double)job->count,
                  job->way->name, job->settings.alignment);
}

static bool play(const replay *job, uint64_t run, void *state, allocator_handle *handles,
                 allocator_usage *usage)
{
    const allocator *const way = job->way;
    const bool last = run + 1 == job->repeat;
    const size_t fullest = last ? find_fullest(job, &usage->padded) : SIZE_MAX;
    const size_t steps = last ? job->settings.calls->count : 2 * job->settings.calls->allocations;
    uint64_t *address = job->addresses;
    for (size_t i = 0; i < steps; i++) {
        const step *const call = &job->settings.calls->steps[i];
        const uint64_t align = step_alignment(call, job->settings.alignment);
        allocator_handle *const handle = &handles[call->slot];
        if (call->is_free ? way->free && !way->free(state, call->size, align, *handle)
                          : !way->alloc(state, call->size, align, handle))
            return false;
        if (address && !call->is_free)
            *address++ = handle->address;
        if (i == fullest && way->inspect && !way->inspect(state, usage))
            return false;
        if (i % STEPS_PER_PROGRESS == 0 && progress_due())
            show_progress(job, (double)run + (double)i / (double)steps);
    }
    return true;
}

/* Padding can come to more than the whole overhead, because a range leaves it free for blocks of
 * a lesser alignment, and has none behind its last block. */
static void split(const replay *job, const allocator_usage *usage, replay_result *result)
{
    const uint64_t live = job->settings.calls->peak_live;
    const uint64_t padded = clp_min(clp_max(usage->padded, live), result->peak_reserved);
    const uint64_t unused = result->peak_reserved - padded;
    const uint64_t idle = job->way->never_carves ? unused : clp_min(usage->idle, unused);
    result->parts[PART_PADDING] = padded - live;
    result->parts[PART_FRAGMENTATION] = unused - idle;
    result->parts[PART_IDLE] = idle;
    result->parts[PART_METADATA] = usage->metadata;
}

bool replay_run(const replay *job, replay_result *result)
{
    allocator_handle *const handles =
        calloc((size_t)job->settings.calls->slots + 1, sizeof *handles);
    if (!handles)
        return clp_fail(false, "out of memory for %" PRIu32 " live blocks",
                        job->settings.calls->slots);
    void *const state = job->way->create(&job->settings);
    allocator_usage usage = {0};
    allocator_totals before = {0}, totals = {0};
    bool played = state;
    for (uint64_t run = 0; played && run < job->repeat; run++) {
        before = totals;
        played = play(job, run, state, handles, &usage);
        totals = job->way->totals(state);
    }
    if (state)
        job->way->destroy(state);
    free(handles);
    if (!played)
        return clp_fail(false, "%s at alignment %" PRIu64 ": %s", job->way->name,
                        job->settings.alignment, clp_last_error());
    *result = (replay_result){.way = job->way,
                              .alignment = job->settings.alignment,
                              .peak_reserved = totals.peak_reserved,
                              .driver_allocations = totals.driver_allocations,
                              .last_run_driver_allocations =
                                  totals.driver_allocations - before.driver_allocations};
    split(job, &usage, result);
    return true;
}
