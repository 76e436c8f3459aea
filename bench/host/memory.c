#include "live.h"
#include "suites.h"

#include "base/arith.h"
#include "harness/harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { MILLION = 1000000 };

static void report(const char *title, const heap *of, const char *what, double value,
                   const char *unit)
{
    char name[96];
    snprintf(name, sizeof name, "%s: %s", of->name, what);
    bench_figure(title, name, value, unit);
}

static void report_pool(const char *title, const heap *of, uint64_t requested)
{
    clp_stats stats;
    clp_pool_get_stats(of->pool, &stats);
    if (stats.requested != requested)
        bench_fail("%s miscounts the bytes requested", of->name);
    report(title, of, "padding + metadata",
           100 * (double)(stats.padding + stats.metadata) / (double)requested, "% of requested");
    report(title, of, "reserved + metadata",
           (double)(stats.reserved + stats.metadata) / (double)requested, "times requested");
}

/* The least that a malloc can hold: its size classes, with no header, metadata or free space. */
static void report_peer(const char *title, const live_set *set, uint64_t requested)
{
    void *const *const blocks = (void *const *)(const void *)set->slots;
    uint64_t usable = 0;
    for (size_t i = 0; i < set->script->live; i++)
        usable += set->heap->peer.usable_size(blocks[i]);
    report(title, set->heap, "rounding alone", (double)usable / (double)requested,
           "times requested");
}

static void measure_million(void)
{
    static const char title[] = "Memory of a million small-mix objects, alignment 4";
    static const heap_kind kinds[] = {HEAP_SVM, HEAP_SLICES, HEAP_JEMALLOC, HEAP_MIMALLOC,
                                      HEAP_GLIBC};
    if (!bench_wanted(title))
        return;
    const script plan = script_create(BENCH_SMALL_MIX, MILLION, 0);
    uint64_t requested = 0;
    for (size_t i = 0; i < plan.live; i++)
        requested += plan.all[i].size;

    for (size_t i = 0; i < CLP_COUNT(kinds); i++) {
        heap opened;
        if (!heap_open(&opened, kinds[i], 4))
            continue;
        const live_set set = live_fill(&opened, &plan);
        live_check(&set);
        if (opened.pool)
            report_pool(title, &opened, requested);
        else
            report_peer(title, &set, requested);
        live_drain(&set);
        heap_close(&opened);
    }
    free(plan.all);
}

/* Compares two fresh heaps, after as many steps as each has blocks. */
static void measure_growth(heap_kind kind, bench_mix mix, size_t live, const char *what)
{
    static const char title[] = "Metadata for ten times the live blocks";
    if (!bench_wanted(title))
        return;
    heap opened;
    double metadata[2];
    for (size_t i = 0; i < CLP_COUNT(metadata); i++, live *= 10) {
        if (!heap_open(&opened, kind, 4))
            return;
        const script plan = script_create(mix, live, live);
        const live_set set = live_fill(&opened, &plan);
        live_play(&set);
        live_check(&set);
        metadata[i] = (double)heap_metadata(&opened);
        live_drain(&set);
        heap_close(&opened);
        free(plan.all);
    }
    report(title, &opened, what, metadata[1] / metadata[0], "times");
}

void measure_memory(void)
{
    measure_million();
    measure_growth(HEAP_SVM, BENCH_SMALL_MIX, MILLION / 10, "small mix, to 1,000,000");
    measure_growth(HEAP_SLICES, BENCH_SMALL_MIX, MILLION / 10, "small mix, to 1,000,000");
    measure_growth(HEAP_SVM, BENCH_WIDE_MIX, CLP_WIDE_MIX_LIVE / 10, "wide mix, to 4,090");
    measure_growth(HEAP_RANGE, BENCH_WIDE_MIX, CLP_WIDE_MIX_LIVE, "wide mix, to 40,960");
}
