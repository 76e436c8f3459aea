/* One sentence on the largest part of the overhead, and what would shrink it. */
#include "cli/overhead/study.h"

#include <inttypes.h>

enum { GPU_BASE_ALIGNMENT = 512 };

/* Up to here, a ratio tells more of a pool's first chunk than of the workload. */
enum { TINY_BYTES = 1 << 20 };

/* An overhead below this share of the live bytes is not worth anyone's time. */
static const double negligible = 0.05;

size_t study_focus(const study *all)
{
    size_t focus = 0;
    while (focus + 1 < all->alignment_count && all->alignments[focus + 1] <= GPU_BASE_ALIGNMENT)
        focus++;
    return focus;
}

/* The column of `way`, or `otherwise` if it was left out. */
static size_t column_of(const study *all, const allocator *way, size_t otherwise)
{
    for (size_t i = 0; i < all->allocator_count; i++)
        if (all->allocators[i] == way)
            return i;
    return otherwise;
}

static part largest_part(const replay_result *result)
{
    part largest = PART_PADDING;
    for (part each = PART_PADDING; each < PARTS; each++)
        if (result->parts[each] > result->parts[largest])
            largest = each;
    return largest;
}

/* The largest alignment that costs hardly more padding than the smallest. */
static const replay_result *cheap_alignment(const study *all, size_t column)
{
    const uint64_t allowed =
        all->results[0][column].parts[PART_PADDING] + all->calls.peak_live / 100;
    size_t row = all->alignment_count - 1;
    while (all->results[row][column].parts[PART_PADDING] > allowed)
        row--;
    return &all->results[row][column];
}

static void advise_on_padding(const study *all, const replay_result *costly, size_t column,
                              char *text, size_t size)
{
    const replay_result *const cheap = cheap_alignment(all, column_of(all, &allocator_svm, column));
    if (study_ratio(all, cheap) < study_ratio(all, costly) - negligible)
        snprintf(text, size,
                 "ask only for the alignment that your types need, as SVM and slices can: %s at "
                 "alignment %" PRIu64 " needs %s times",
                 format_label(cheap->way).text, cheap->alignment,
                 format_ratio(study_ratio(all, cheap)).text);
    else if (all->strictest > all->alignments[0])
        snprintf(text, size, "see with --ignore-alignment what asking for less would save");
    else
        snprintf(text, size, "pack small objects together, or align them less as SVM or slices");
}

static void advise_on_result(study *all, const replay_result *result, size_t column)
{
    static const char *const causes[PARTS] = {"padding", "holes between blocks", "idle space",
                                              "bookkeeping on the host"};
    static const char *const remedies[PARTS] = {
        [PART_FRAGMENTATION] = "allocate long-lived blocks first, or give them their own pool",
        [PART_IDLE] = "try a chunk size that suits the workload (--chunk-size)",
        [PART_METADATA] = "gather small objects into arrays, or take them from an arena",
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
        return;
    }
    char remedy[200];
    if (largest == PART_PADDING)
        advise_on_padding(all, result, column, remedy, sizeof remedy);
    else
        snprintf(remedy, sizeof remedy, "%s",
                 result->way->is_model ? "compare it with clpool's buffer" : remedies[largest]);
    snprintf(rest, room, ", and the largest overhead is %s, so %s.", causes[largest], remedy);
}

void study_advise(study *all)
{
    const size_t column = column_of(all, &allocator_buffer, 0);
    const replay_result *const result = &all->results[study_focus(all)][column];
    if (all->calls.allocations == 0)
        snprintf(all->advice, sizeof all->advice, "The trace has no allocations.");
    else if (result->peak_reserved + result->parts[PART_METADATA] <= TINY_BYTES)
        snprintf(all->advice, sizeof all->advice,
                 "At alignment %" PRIu64 ", %s needs only %s, so there is little to gain.",
                 result->alignment, format_label(result->way).text,
                 format_bytes(result->peak_reserved).text);
    else
        advise_on_result(all, result, column);
}
