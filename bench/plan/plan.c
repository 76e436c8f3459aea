/* The planner beside the rule of TFLite and XLA: time, and the block's size over the live bytes.
 *
 * Usage: bench-plan [TRACE.csv]... [OPTION]...
 * With no traces it makes its own. A trace has a header, and then plain rows of
 * id,lower,upper,size. */
#include "base/arith.h"
#include "base/mix.h"
#include "harness/harness.h"

#include <clpool/plan.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Up to here, whatever looks at every pair of objects is quick enough. */
enum { FEW = 20000, MANY = 1000000 };

static clp_plan_object objects[MANY];
static size_t count;

static bool live_together(const clp_plan_object *a, const clp_plan_object *b)
{
    return a->lower < b->upper && b->lower < a->upper;
}

static int by_falling_size(const void *a, const void *b)
{
    const clp_plan_object *const x = a, *const y = b;
    return (x->size < y->size) - (x->size > y->size);
}

/* Each object, from the largest down, takes the tightest gap between those that live with it. */
static uint64_t largest_first(void)
{
    static clp_plan_object sorted[FEW]; /* by offset up to `i`, and by size from there */
    memcpy(sorted, objects, count * sizeof *objects);
    qsort(sorted, count, sizeof *sorted, by_falling_size);
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        clp_plan_object next = sorted[i];
        uint64_t top = 0, tightest = UINT64_MAX;
        for (const clp_plan_object *other = sorted; other < sorted + i; other++) {
            if (!live_together(other, &next))
                continue;
            if (other->offset >= top + next.size && other->offset - top < tightest) {
                tightest = other->offset - top;
                next.offset = top;
            }
            top = clp_max(top, other->offset + other->size);
        }
        if (tightest == UINT64_MAX)
            next.offset = top;
        size_t at = i;
        for (; at > 0 && sorted[at - 1].offset > next.offset; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = next;
        size = clp_max(size, next.offset + next.size);
    }
    return size;
}

/* Among many objects, a sample is checked against all the others. */
static void verify(uint64_t size)
{
    for (size_t i = 0; i<count; i += count> FEW ? count / 100 : 1) {
        const clp_plan_object *const a = &objects[i];
        for (const clp_plan_object *b = objects; b < objects + count; b++)
            if (b->offset + b->size > size ||
                (a != b && live_together(a, b) && a->offset < b->offset + b->size &&
                 b->offset < a->offset + a->size))
                bench_fail("an object overlaps another, or the end of the block");
    }
}

typedef struct job {
    int effort;    /* -1 for the peer */
    uint64_t size; /* of the last result; 0 before the first */
} job;

static double run(void *state)
{
    job *const j = state;
    const bool first = j->size == 0;
    const double start = bench_seconds();
    if (j->effort < 0)
        j->size = largest_first();
    else
        bench_check(clp_plan(objects, count, (unsigned)j->effort, &j->size), "planning");
    const double seconds = bench_seconds() - start;
    if (first && j->effort >= 0)
        verify(j->size);
    return seconds * 1e3;
}

/* A start is odd and an end even, so that ends come first. */
typedef struct event {
    uint64_t time, change;
} event;

static int by_time(const void *a, const void *b)
{
    const event *const x = a, *const y = b;
    return (x->time > y->time) - (x->time < y->time);
}

static uint64_t peak_live(void)
{
    static event events[2 * MANY];
    for (size_t i = 0; i < count; i++) {
        events[2 * i] = (event){2 * objects[i].lower + 1, objects[i].size};
        events[2 * i + 1] = (event){2 * objects[i].upper, -objects[i].size};
    }
    qsort(events, 2 * count, sizeof *events, by_time);
    uint64_t live = 0, peak = 0;
    for (size_t i = 0; i < 2 * count; i++)
        peak = clp_max(peak, live += events[i].change);
    return peak;
}

static void compare(const char *name)
{
    char title[256];
    snprintf(title, sizeof title, "Plan %zu objects of %.180s", count, name);
    if (!bench_wanted(title))
        return;
    job jobs[] = {{0, 0}, {-1, 0}, {9, 0}};
    const bench_contender contenders[] = {{"clp_plan", run, &jobs[0]},
                                          {"largest first, best fit", run, &jobs[1]},
                                          {"clp_plan, effort 9", run, &jobs[2]}};
    bench_compare(title, "ms", contenders, count > FEW ? 1 : 2);
    if (!bench_quick())
        bench_figure(title, contenders[2].name, run(&jobs[2]), "ms, in one run");
    strncat(title, ": size", sizeof title - strlen(title) - 1);
    const double live = (double)peak_live();
    for (size_t i = 0; i < CLP_COUNT(jobs); i++)
        if (jobs[i].size)
            bench_figure(title, contenders[i].name, (double)jobs[i].size / live,
                         "times the live bytes");
}

/* Lifetimes are roughly log-uniform, up to 2^`life_bits` allocations. */
static void compare_mix(size_t wanted, uint64_t life_bits)
{
    uint64_t seed = 1;
    for (count = 0; count < wanted; count++) {
        const uint64_t longest = UINT64_C(2) << clp_random_below(&seed, life_bits);
        objects[count] = (clp_plan_object){.lower = count, .size = clp_wide_mix_size(&seed)};
        objects[count].upper = count + 1 + clp_random_below(&seed, longest);
    }
    compare("the wide mix");
}

static void compare_trace(const char *path)
{
    FILE *const file = fopen(path, "r");
    char line[256];
    if (!file || !fgets(line, sizeof line, file))
        bench_fail("cannot read %s", path);
    for (count = 0; fgets(line, sizeof line, file); count++) {
        uint64_t cells[3];
        char *next = strchr(line, ',');
        for (size_t i = 0; i < 3; i++) {
            if (!next || *next != ',' || count == MANY)
                bench_fail("%s:%zu: not id,lower,upper,size, or too many rows", path, count + 2);
            cells[i] = strtoull(next + 1, &next, 10);
        }
        objects[count] = (clp_plan_object){.lower = cells[0], .upper = cells[1], .size = cells[2]};
    }
    fclose(file);
    compare(path);
}

int main(int argc, char **argv)
{
    int traces = 0;
    while (traces + 1 < argc && argv[traces + 1][0] != '-')
        traces++;
    bench_start("plan", argc - traces, argv + traces);
    for (int i = 1; i <= traces; i++)
        compare_trace(argv[i]);
    if (traces == 0) {
        compare_mix(bench_quick() ? 40 : 400, 8);
        compare_mix(bench_quick() ? 100 : FEW, 14);
        compare_mix(bench_quick() ? 200 : MANY, 20);
    }
    return 0;
}
