#include "layer/tally.h"

#include "base/arith.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char units[] = "KMGT";

static bool parse_bytes(const char *text, uint64_t *bytes)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    const uint64_t number = strtoull(text, &end, 10);
    const char *const unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    return errno == 0 && (!*end || strcasecmp(end, "B") == 0) &&
           clp_checked_mul(number, unit ? CLP_KIB << 10 * (unit - units) : 1, bytes);
}

bool tally_set_limit(tally *counts, const char *text, const char *setting)
{
    uint64_t bytes = 0;
    if (!parse_bytes(text, &bytes)) {
        fprintf(stderr,
                "clpool: %s needs a whole number of bytes below 2^64, such as 65536, 512M or 2G, "
                "not '%s'\n",
                setting, text);
        return false;
    }
    counts->limit = clp_min(bytes, TALLY_DEFAULT_LIMIT - 1);
    return true;
}

static bool is_switched_on(const char *variable)
{
    const char *const value = getenv(variable);
    return value && *value && strcmp(value, "0") != 0;
}

bool tally_init(tally *counts)
{
    counts->magic = TALLY_MAGIC;
    counts->limit = TALLY_DEFAULT_LIMIT;
    counts->quiet = is_switched_on("CLPOOL_LAYER_QUIET");
    const char *const zero = getenv("CLPOOL_LAYER_ZERO");
    if (zero && *zero)
        counts->zero = is_switched_on("CLPOOL_LAYER_ZERO") ? ZERO_ALWAYS : ZERO_NEVER;
    const char *const limit = getenv("CLPOOL_LAYER_LIMIT");
    return !limit || !*limit || tally_set_limit(counts, limit, "CLPOOL_LAYER_LIMIT");
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* In integers, here and below, because the program's locale may have a decimal comma. */
static void print_bytes(uint64_t bytes)
{
    fprintf(stderr, "%" PRIu64 " byte%s", bytes, plural(bytes));
    if (bytes < CLP_KIB)
        return;
    const uint64_t unit = clp_min(clp_highest_bit(bytes) / 10, strlen(units));
    const uint64_t tenths = ((bytes >> 10 * (unit - 1)) * 10 + 512) / 1024;
    fprintf(stderr, " (%" PRIu64 ".%" PRIu64 " %ciB)", tenths / 10, tenths % 10, units[unit - 1]);
}

static void print_causes(const tally *counts)
{
    static const char *const causes[OUTCOMES] = {
        [OUTCOME_HOST_POINTER] = "made from a host pointer",
        [OUTCOME_IMAGE] = "images are never pooled",
        [OUTCOME_UNUSUAL] = "properties, unknown flags or a large alignment",
        [OUTCOME_TOO_LARGE] = "larger than the limit",
        [OUTCOME_NEW_SIZE] = "a new size, after many different ones",
        [OUTCOME_BACKLOG] = "too much released memory was still waiting for the device",
        [OUTCOME_CONTEXT] =
            "the context is older than OpenCL 1.2, released, or failed the layer's test",
        [OUTCOME_STOPPED] = "pooling had stopped",
    };
    for (size_t cause = OUTCOME_GREW + 1; cause < OUTCOMES; cause++)
        if (counts->outcomes[cause])
            fprintf(stderr, "clpool:   %" PRIu64 " passed through: %s\n",
                    (uint64_t)counts->outcomes[cause], causes[cause]);
}

static void print_allocations(const tally *counts)
{
    const uint64_t served = counts->outcomes[OUTCOME_SERVED], grew = counts->outcomes[OUTCOME_GREW];
    uint64_t passed = 0;
    for (size_t cause = OUTCOME_GREW + 1; cause < OUTCOMES; cause++)
        passed += counts->outcomes[cause];
    const uint64_t all = served + grew + passed;
    const uint64_t per_mille = all ? served * 1000 / all : 0;
    fprintf(stderr,
            "clpool: %" PRIu64 " allocation%s, %" PRIu64 " (%" PRIu64 ".%" PRIu64
            "%%) served from the pool, %" PRIu64 " grew it, %" PRIu64 " passed through",
            all, plural(all), served, per_mille / 10, per_mille % 10, grew, passed);
    if (counts->processes > 1)
        fprintf(stderr, ", in %" PRIu64 " processes", (uint64_t)counts->processes);
    fputs("\n", stderr);
    print_causes(counts);
    fputs("clpool: peak ", stderr);
    print_bytes(counts->peak_live);
    fputs(" in use, ", stderr);
    print_bytes(counts->peak_held);
    fputs(" held\n", stderr);
}

static void print_leaks(const tally *counts)
{
    static const char *const names[MEMORY_KINDS] = {"buffer", "image", "SVM allocation"};
    bool any = false;
    fputs("clpool: never released: ", stderr);
    for (size_t kind = 0; kind < MEMORY_KINDS; kind++) {
        const uint64_t live = counts->live[kind];
        if (!live)
            continue;
        fprintf(stderr, "%s%" PRIu64 " %s%s of ", any ? ", " : "", live, names[kind], plural(live));
        print_bytes(counts->live_bytes[kind]);
        any = true;
    }
    fputs(any ? "\n" : "nothing\n", stderr);
}

static void print_builds(const tally *counts)
{
    const uint64_t saved = counts->builds[BUILD_SAVED], lost = counts->builds[BUILD_NOT_SAVED];
    const uint64_t binary = counts->builds[BUILD_WITHOUT_SOURCE];
    fprintf(stderr, "clpool: saved the sources of %" PRIu64 " build%s in %s\n", saved,
            plural(saved), counts->kernels);
    if (binary)
        fprintf(stderr,
                "clpool: %" PRIu64
                " build%s had no source; if the program caches binaries, empty its cache\n",
                binary, plural(binary));
    if (lost)
        fprintf(stderr, "clpool: %" PRIu64 " build%s could not be saved in full\n", lost,
                plural(lost));
}

void tally_print(const tally *counts)
{
    static const char *const reasons[DOUBTS] = {
        [DOUBT_EXTENSION] = "the program took an extension function, whose calls no layer sees",
        [DOUBT_FAILED_EVENT] = "a user event failed, which can break the order of a queue",
        [DOUBT_UNKNOWN_QUEUE] = "the program used a queue that the layer does not know",
        [DOUBT_RESOURCES] = "the layer ran out of host memory, or a marker failed",
    };
    print_allocations(counts);
    print_leaks(counts);
    if (*counts->kernels)
        print_builds(counts);
    const uint64_t misaligned = counts->misaligned, reason = counts->doubt;
    if (misaligned)
        fprintf(stderr, "clpool: %" PRIu64 " misaligned sub-buffer origin%s\n", misaligned,
                plural(misaligned));
    if (counts->trace_failed)
        fputs("clpool: the trace is incomplete, as it could not be written\n", stderr);
    if (reason != DOUBT_NONE && reason < DOUBTS)
        fprintf(stderr, "clpool: pooling stopped early: %s\n", reasons[reason]);
}
