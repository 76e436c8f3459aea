/* One sentence on the largest part of the overhead, and a change that was tried and shrank it. */
#include "cli/overhead/study.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { GPU_BASE_ALIGNMENT = 512 };

/* Up to here, a ratio tells more of a pool's first chunk than of the workload. */
enum { TINY_BYTES = 1 << 20 };

/* Each trial is a replay. Beyond this many allocations no plan is tried, and the others only if
 * they would not make the command several times slower. */
enum { FEW_ALLOCATIONS = 250000, TYPICAL_TRIALS = 6 };

/* An overhead below this share of the live bytes is not worth anyone's time. */
static const double negligible = 0.05;

size_t study_focus(const study *all)
{
    size_t focus = 0;
    while (focus + 1 < all->alignment_count && all->alignments[focus + 1] <= GPU_BASE_ALIGNMENT)
        focus++;
    return focus;
}

size_t study_column(const study *all, const allocator *way)
{
    size_t column = 0;
    while (column < all->allocator_count && all->allocators[column] != way)
        column++;
    return column;
}

static part largest_part(const replay_result *result)
{
    part largest = PART_PADDING;
    for (part each = PART_PADDING; each < PARTS; each++)
        if (result->parts[each] > result->parts[largest])
            largest = each;
    return largest;
}

typedef struct trials {
    const study *all;
    const replay_result *given;
    replay_result best; /* its `way` is NULL until a change saves a hundredth of the live bytes */
    char change[160];   /* what gave the best */
} trials;

/* A change may not buy its bytes with many more calls of the driver. */
static bool try_change(trials *tried, replay job, const char *change)
{
    replay_result result;
    if (!replay_run(&job, &result))
        return false;
    const schedule *const calls = &tried->all->calls;
    const uint64_t to_beat = (tried->best.way ? &tried->best : tried->given)->peak_reserved;
    const uint64_t allowed = clp_max(2 * tried->given->driver_allocations + 16,
                                     tried->all->repeat * calls->allocations / 50);
    if (result.peak_reserved + calls->peak_live / 100 < to_beat &&
        (job.way != tried->given->way || result.driver_allocations <= allowed)) {
        tried->best = result;
        snprintf(tried->change, sizeof tried->change, "%s", change);
    }
    return true;
}

/* SVM, at the largest alignment that costs hardly more padding than none. */
static bool try_less_alignment(trials *tried)
{
    replay job = study_replay(tried->all, &allocator_svm, 1);
    const uint64_t allowed = replay_most_rounded(&job) + tried->all->calls.peak_live / 100;
    job.settings.alignment = tried->given->alignment;
    while (replay_most_rounded(&job) > allowed)
        job.settings.alignment /= 2;
    char change[sizeof tried->change];
    snprintf(change, sizeof change, "if your types allow it, svm at alignment %" PRIu64,
             job.settings.alignment);
    return job.settings.alignment == tried->given->alignment || try_change(tried, job, change);
}

static bool try_ignoring_alignment(trials *tried)
{
    schedule calls = tried->all->calls;
    const size_t bytes = 2 * calls.allocations * sizeof *calls.steps;
    calls.steps = malloc(bytes);
    if (!calls.steps)
        return clp_fail(false, "out of memory for the advice");
    memcpy(calls.steps, tried->all->calls.steps, bytes);
    for (size_t i = 0; i < 2 * calls.allocations; i++)
        calls.steps[i].alignment_bits = 0;
    replay job = study_replay(tried->all, tried->given->way, tried->given->alignment);
    job.settings.calls = &calls;
    const bool done = try_change(tried, job, "with --ignore-alignment it");
    free(calls.steps);
    return done;
}

/* The default, and powers of four from about the live bytes down to a thousandth of them. */
static bool try_chunk_sizes(trials *tried)
{
    replay job = study_replay(tried->all, tried->given->way, tried->given->alignment);
    job.settings.chunk_size = 0;
    if (tried->all->chunk_size && !try_change(tried, job, "with the default chunk size it"))
        return false;
    const uint64_t live = clp_min(tried->all->calls.peak_live, clp_min(TRACE_MAX_SIZE, SIZE_MAX));
    for (uint32_t bits = clp_highest_bit(live) & ~1U; bits >= 12 && live >> bits < 1024;
         bits -= 2) {
        char change[sizeof tried->change];
        snprintf(change, sizeof change, "with --chunk-size %u%ciB it", 1U << bits % 10,
                 "KMGT"[bits / 10 - 1]);
        job.settings.chunk_size = UINT64_C(1) << bits;
        if (!try_change(tried, job, change))
            return false;
    }
    return true;
}

/* Changes that ask less of the program come first. */
static bool try_changes(trials *tried, part largest)
{
    const study *const all = tried->all;
    const allocator *const way = tried->given->way;
    const uint64_t alignment = tried->given->alignment;
    if (largest == PART_METADATA)
        return true;
    if (largest == PART_PADDING) {
        if (!try_less_alignment(tried) ||
            (!tried->best.way && all->strictest > 1 && !try_ignoring_alignment(tried)))
            return false;
    } else if ((way == &allocator_buffer || way == &allocator_svm) && !try_chunk_sizes(tried)) {
        return false;
    }
    if (!tried->best.way && way->is_model &&
        !try_change(tried, study_replay(all, &allocator_buffer, alignment), "clpool's buffer"))
        return false;
    return tried->best.way || largest == PART_PADDING || way == &allocator_plan ||
           all->calls.allocations > FEW_ALLOCATIONS ||
           try_change(tried, study_replay(all, &allocator_plan, alignment),
                      "if you know the lifetimes in advance, a plan");
}

static bool advise_on_result(study *all, const replay_result *result)
{
    static const char *const causes[PARTS] = {"padding", "holes between blocks", "idle space",
                                              "bookkeeping on the host"};
    static const char *const remedies[PARTS] = {
        "pack small objects together",
        "allocate long-lived blocks first, or give them their own pool",
        "let several parts of the program share one pool",
        "gather small objects into arrays, or take them from an arena",
    };
    const part largest = largest_part(result);
    const double ratio = study_ratio(all, result);
    const size_t length = (size_t)snprintf(
        all->advice, sizeof all->advice,
        "At alignment %" PRIu64 ", %s needs %s times the live bytes", result->alignment,
        format_label(result->way).text, format_ratio(ratio).text);
    char *const rest = all->advice + length;
    const size_t room = sizeof all->advice - length;
    if (ratio - 1 + (double)result->parts[PART_METADATA] / (double)all->calls.peak_live <
        negligible) {
        snprintf(rest, room, ", so there is little to gain.");
        return true;
    }
    trials tried = {.all = all, .given = result};
    const bool affordable = all->calls.allocations <= FEW_ALLOCATIONS ||
                            all->alignment_count * all->allocator_count >= TYPICAL_TRIALS;
    if (affordable && !try_changes(&tried, largest))
        return false;
    if (tried.best.way)
        snprintf(rest, room, ", and the largest overhead is %s; %s needs %s times, which saves %s.",
                 causes[largest], tried.change, format_ratio(study_ratio(all, &tried.best)).text,
                 format_bytes(result->peak_reserved - tried.best.peak_reserved).text);
    else
        snprintf(rest, room, ", and the largest overhead is %s, so %s%s.", causes[largest],
                 remedies[largest],
                 affordable ? "" : "; leave out --allocator to have changes tried");
    return true;
}

bool study_advise(study *all)
{
    const size_t column = study_column(all, &allocator_buffer) % all->allocator_count;
    const replay_result *const result = &all->results[study_focus(all)][column];
    if (all->calls.allocations == 0)
        snprintf(all->advice, sizeof all->advice, "The trace has no allocations.");
    else if (result->peak_reserved + result->parts[PART_METADATA] <= TINY_BYTES)
        snprintf(all->advice, sizeof all->advice,
                 "At alignment %" PRIu64 ", %s needs only %s, so there is little to gain.",
                 result->alignment, format_label(result->way).text,
                 format_bytes(result->peak_reserved).text);
    else
        return advise_on_result(all, result);
    return true;
}
