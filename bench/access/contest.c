#include "contest.h"

#include "setup.h"

#include "base/arith.h"
#include "base/random.h"
#include "harness/harness.h"

#include <clpool/program.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERIOD = 1 << 16, /* the input repeats after so many records, which is whole tiles */
    PLANTED = 32,     /* records in a period that the search is to find */
    MAX_ENTRANTS = 12
};
static const cl_ulong key = UINT64_C(0x89ABCDEF01234567);

typedef struct runner {
    task what;
    cl_uint expected_hits;
    const entrant *who;
    clp_layout *layout;
    size_t count;
    cl_mem records, hits;
    cl_kernel kernel;
    shape launch;
} runner;

/* Far larger than any cache: 1.6 GB of the smallest record on a GPU, and 400 MB on a CPU. */
static size_t record_count(void)
{
    return bench_quick() ? PERIOD : bench_open_device()->is_gpu ? 1 << 27 : 1 << 25;
}

typedef struct values {
    cl_uchar t;
    cl_uint a;
    cl_ulong v;
} values;

static bool has_t(const clp_layout *layout)
{
    return clp_layout_describe(layout)->num_fields == 3;
}

static void set_record(const clp_layout *layout, void *base, size_t i, values r)
{
    if (has_t(layout))
        bench_check(clp_layout_set(layout, "t", base, i, 0, &r.t, sizeof r.t), "clp_layout_set");
    bench_check(clp_layout_set(layout, "a", base, i, 0, &r.a, sizeof r.a), "clp_layout_set");
    bench_check(clp_layout_set(layout, "v", base, i, 0, &r.v, sizeof r.v), "clp_layout_set");
}

static void *new_period(const runner *r)
{
    return new_bytes(clp_layout_bytes(r->layout, PERIOD));
}

static cl_ulong sum_of(values r)
{
    return r.t + (cl_ulong)r.a + r.v;
}

/* Random records. In the planted ones, every byte of every field is needed to make the key. */
static values input(const runner *r, size_t i)
{
    uint64_t state = i;
    const uint64_t bits = clp_random(&state);
    values record = {has_t(r->layout) ? (cl_uchar)bits : 0, (cl_uint)(bits >> 32),
                     clp_random(&state)};
    if (i % (PERIOD / PLANTED + 1) == 0)
        record.v = (record.v << 32 | (cl_uint)(key - record.v)) - record.t - record.a;
    return record;
}

static values output(const runner *r, size_t n)
{
    const cl_ulong sum = sum_of(input(r, n % PERIOD));
    return r->what == TASK_CHANGE ? (values){(cl_uchar)sum, (cl_uint)(sum >> 32), sum}
                                  : (values){(cl_uchar)(n + key), (cl_uint)(n * 3 + key), n + key};
}

static bool writes(task what)
{
    return what == TASK_WRITE || what == TASK_CHANGE;
}

static void fill(runner *r)
{
    void *const period = new_period(r);
    for (size_t i = 0; i < PERIOD; i++) {
        set_record(r->layout, period, i, input(r, i));
        const cl_ulong sum = sum_of(input(r, i));
        const bool found = !writes(r->what) && (cl_uint)(sum + (sum >> 32)) == (cl_uint)key;
        for (size_t n = i; n < r->count && found; n += PERIOD)
            r->expected_hits += (cl_uint)n | 1;
    }
    repeat(r->records, period, clp_layout_bytes(r->layout, PERIOD), r->count / PERIOD);
    free(period);
}

/* Compares the first, a middle and the last period with what the kernel should have written. */
static void verify_written(const runner *r)
{
    const size_t bytes = clp_layout_bytes(r->layout, PERIOD), periods = r->count / PERIOD;
    void *const seen = new_period(r), *const expected = new_period(r);
    const size_t samples[] = {0, periods / 3, periods - 1};
    for (size_t s = 0; s < CLP_COUNT(samples); s++) {
        bench_check(clEnqueueReadBuffer(bench_open_device()->queue, r->records, CL_TRUE,
                                        samples[s] * bytes, bytes, seen, 0, NULL, NULL),
                    "reading");
        memcpy(expected, seen, bytes); /* the padding may be anything */
        for (size_t i = 0, n = samples[s] * PERIOD; i < PERIOD; i++, n++)
            set_record(r->layout, expected, i, output(r, n));
        if (memcmp(seen, expected, bytes) != 0)
            bench_fail("%s wrote wrong records", r->who->name);
    }
    free(seen);
    free(expected);
}

/* Picoseconds per record. */
static double run_once(void *state)
{
    const runner *const r = state;
    cl_command_queue queue = bench_open_device()->queue;
    cl_uint hits = 0;
    bench_check(clEnqueueWriteBuffer(queue, r->hits, CL_TRUE, 0, sizeof hits, &hits, 0, NULL, NULL),
                "writing");
    const size_t items = r->count / r->launch.each;
    cl_event event = NULL;
    bench_check(clEnqueueNDRangeKernel(queue, r->kernel, 1, NULL, &items, &r->launch.group, 0, NULL,
                                       &event),
                "launching");
    const double seconds = bench_event_seconds(event);
    bench_check(clEnqueueReadBuffer(queue, r->hits, CL_TRUE, 0, sizeof hits, &hits, 0, NULL, NULL),
                "reading");
    if (hits != r->expected_hits)
        bench_fail("%s found the wrong records", r->who->name);
    return seconds * 1e12 / (double)r->count;
}

static cl_kernel build(const runner *r, shape launch)
{
    char *source = NULL;
    if (asprintf(&source, "#define READ %s\n#define WRITE %s\n%s", r->who->read, r->who->write,
                 kernel_source(r->what)) < 0)
        bench_fail("out of memory");
    cl_kernel kernel = new_kernel(r->layout, launch, source);
    free(source);
    const cl_uint mask = (cl_uint)(r->count - 1);
    bench_check(clSetKernelArg(kernel, 0, sizeof r->records, &r->records) |
                    clSetKernelArg(kernel, 1, sizeof r->hits, &r->hits) |
                    clSetKernelArg(kernel, 2, sizeof key, &key) |
                    clSetKernelArg(kernel, 3, sizeof mask, &mask),
                "clSetKernelArg");
    return kernel;
}

/* Keeps the quickest shape, so that no entrant loses for want of tuning. */
static void choose_shape(runner *r, bool tuned)
{
    const size_t count = bench_quick() || !tuned ? 1 : SHAPES;
    double best = 0;
    for (size_t k = 0; k < count; k++) {
        runner trial = *r;
        trial.launch = shapes[k];
        trial.kernel = build(r, shapes[k]);
        double cost = run_once(&trial);
        for (int round = 0; round < 4; round++) {
            const double again = run_once(&trial);
            cost = again < cost ? again : cost;
        }
        cl_kernel loser = k == 0 || cost < best ? r->kernel : trial.kernel;
        if (loser != trial.kernel) {
            *r = trial;
            best = cost;
        }
        if (loser)
            clReleaseKernel(loser);
    }
}

static runner runner_create(const contest *field, const entrant *who, task what, bool tuned)
{
    runner r = {.what = what, .who = who, .count = record_count()};
    r.layout = new_layout(who->kind, field->fields, field->num_fields, 0);
    r.records = new_buffer(clp_layout_bytes(r.layout, r.count));
    r.hits = new_buffer(sizeof(cl_uint));
    fill(&r);
    choose_shape(&r, tuned);
    if (writes(what)) {
        fill(&r);
        run_once(&r);
        verify_written(&r);
    }
    return r;
}

void contest_run(const contest *field, task what, bool tuned)
{
    static const char *const verbs[] = {"Read", "Write", "Gather", "Read, change and write"};
    char title[96];
    snprintf(title, sizeof title, "%s %s%s", verbs[what], field->record,
             tuned ? ", best launch shape" : "");
    if (!bench_wanted(title))
        return;
    if (field->num_entrants > MAX_ENTRANTS)
        bench_fail("%s has too many entrants", title);
    runner runners[MAX_ENTRANTS];
    bench_contender contenders[MAX_ENTRANTS];
    for (size_t k = 0; k < field->num_entrants; k++) {
        runners[k] = runner_create(field, &field->entrants[k], what, tuned);
        contenders[k] = (bench_contender){field->entrants[k].name, run_once, &runners[k]};
    }
    bench_compare(title, "ps/record", contenders, field->num_entrants);
    for (size_t k = 0; k < field->num_entrants; k++) {
        clReleaseKernel(runners[k].kernel);
        clReleaseMemObject(runners[k].records);
        clReleaseMemObject(runners[k].hits);
        clp_layout_destroy(runners[k].layout);
    }
}
