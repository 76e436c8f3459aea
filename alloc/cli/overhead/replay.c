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
    for (size_t i = 0; i < job->plan->count; i++) {
        const step *const call = &job->plan->steps[i];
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

static void show_progress(const replay *job, size_t steps_done)
{
    const double done = (double)job->index + (double)steps_done / (double)job->plan->count;
    progress_show("%2.0f%%: %s at alignment %" PRIu64, 100 * done / (double)job->runs,
                  job->way->name, job->settings.alignment);
}

static bool play(const replay *job, void *state, allocator_handle *handles, allocator_usage *usage)
{
    const allocator *const way = job->way;
    const size_t fullest = find_fullest(job, &usage->padded);
    uint64_t *address = job->addresses;
    for (size_t i = 0; i < job->plan->count; i++) {
        const step *const call = &job->plan->steps[i];
        const uint64_t align = step_alignment(call, job->settings.alignment);
        allocator_handle *const handle = &handles[call->slot];
        if (call->is_free ? !way->free(state, call->size, align, *handle)
                          : !way->alloc(state, call->size, align, handle))
            return false;
        if (address && !call->is_free)
            *address++ = handle->address;
        if (i == fullest && way->inspect && !way->inspect(state, usage))
            return false;
        if (i % STEPS_PER_PROGRESS == 0 && progress_due())
            show_progress(job, i);
    }
    return true;
}

/* Padding can come to more than the whole overhead, because a range leaves it free for blocks of
 * a lesser alignment, and has none behind its last block. */
static void split(const replay *job, const allocator_usage *usage, replay_result *result)
{
    const uint64_t live = job->plan->peak_live;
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
    allocator_handle *const handles = calloc((size_t)job->plan->slots + 1, sizeof *handles);
    if (!handles)
        return clp_fail(false, "out of memory for %" PRIu32 " live blocks", job->plan->slots);
    void *const state = job->way->create(&job->settings);
    allocator_usage usage = {0};
    const bool played = state && play(job, state, handles, &usage);
    const allocator_totals totals = state ? job->way->finish(state) : (allocator_totals){0};
    free(handles);
    if (!played)
        return clp_fail(false, "%s at alignment %" PRIu64 ": %s", job->way->name,
                        job->settings.alignment, clp_last_error());
    *result = (replay_result){.way = job->way,
                              .alignment = job->settings.alignment,
                              .peak_reserved = totals.peak_reserved,
                              .driver_allocations = totals.driver_allocations};
    split(job, &usage, result);
    return true;
}
