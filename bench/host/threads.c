/* Every thread does the same work however many there are. So the time stays the same if scaling is
 * linear, and the speed beside one thread is the fraction of linear. The peers show how much of a
 * shortfall is the machine's. */
#include "live.h"
#include "suites.h"

#include "harness/harness.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* The script is short and repeated, so that reading it does not compete for memory bandwidth. */
enum { MAX_THREADS = 8, TEAMS = 4, STEPS = 1 << 17 };

typedef struct team {
    const heap *heap;
    const script *script;
    size_t threads, passes;
    pthread_barrier_t together;
    char name[32];
} team;

typedef struct worker {
    team *team;
    pthread_t thread;
    double start, end;
} worker;

static void *work(void *argument)
{
    worker *const self = argument;
    const live_set set = live_fill(self->team->heap, self->team->script);
    live_play(&set);
    pthread_barrier_wait(&self->team->together);
    self->start = bench_seconds();
    for (size_t pass = 0; pass < self->team->passes; pass++)
        live_play(&set);
    self->end = bench_seconds();
    pthread_barrier_wait(&self->team->together);
    live_check(&set);
    live_drain(&set);
    return NULL;
}

/* From the first thread's start to the last one's end. */
static double time_team(void *state)
{
    team *const crew = state;
    worker workers[MAX_THREADS];
    pthread_barrier_init(&crew->together, NULL, (unsigned)crew->threads);
    for (size_t i = 0; i < crew->threads; i++) {
        workers[i].team = crew;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            bench_fail("cannot start %zu threads", crew->threads);
    }
    double start = INFINITY, end = 0;
    for (size_t i = 0; i < crew->threads; i++) {
        pthread_join(workers[i].thread, NULL);
        start = fmin(start, workers[i].start);
        end = fmax(end, workers[i].end);
    }
    pthread_barrier_destroy(&crew->together);
    return (end - start) * 1e9 / (double)(crew->passes * crew->script->steps);
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void scale(const char *title, heap_kind kind, const script *plan)
{
    heap shared;
    if (!bench_wanted(title) || !heap_open(&shared, kind, 4))
        return;

    /* Enough passes to keep one thread busy for a tenth of a second. */
    team trial = {.heap = &shared, .script = plan, .threads = 1, .passes = 1};
    const double pass_ns = time_team(&trial) * (double)plan->steps;
    const size_t passes = bench_quick() ? 1 : (size_t)ceil(1e8 / pass_ns);

    team teams[TEAMS];
    bench_contender contenders[TEAMS];
    size_t count = 0;
    for (size_t threads = 1; threads <= MAX_THREADS && threads <= usable_cores(); threads *= 2) {
        team *const crew = &teams[count];
        *crew = (team){.heap = &shared, .script = plan, .threads = threads, .passes = passes};
        snprintf(crew->name, sizeof crew->name, "%zu thread%s", threads, threads > 1 ? "s" : "");
        contenders[count++] = (bench_contender){crew->name, time_team, crew};
    }
    bench_compare(title, "ns/step", contenders, count);
    heap_close(&shared);
}

void measure_threads(void)
{
    const script small = script_create(BENCH_SMALL_MIX, CLP_SMALL_MIX_LIVE, STEPS);
    scale("Threads, small mix: clpool SVM", HEAP_SVM, &small);
    scale("Threads, small mix: clpool slices", HEAP_SLICES, &small);
    scale("Threads, small mix: jemalloc", HEAP_JEMALLOC, &small);
    scale("Threads, small mix: mimalloc", HEAP_MIMALLOC, &small);
    scale("Threads, small mix: clpool arena", HEAP_ARENA_SIZED, &small);
    free(small.all);

    /* Eight threads together hold what one does in the wide mix proper. */
    const script wide = script_create(BENCH_WIDE_MIX, CLP_WIDE_MIX_LIVE / MAX_THREADS, STEPS);
    scale("Threads, wide mix: clpool SVM", HEAP_SVM, &wide);
    scale("Threads, wide mix: mimalloc", HEAP_MIMALLOC, &wide);
    free(wide.all);
}
