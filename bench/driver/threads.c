/* Each step replaces one of a thread's live buffers, launches a kernel on it, and waits for that.
 */
#include "threads.h"

#include "base/arith.h"
#include "base/mix.h"
#include "harness/harness.h"

#include <clpool/pool.h>

#include <math.h>
#include <pthread.h>

enum { THREADS = 16, LIVE_EACH = CLP_WIDE_MIX_LIVE / THREADS };

typedef struct worker {
    const struct team *team;
    cl_kernel kernel;
    uint64_t seed;
    uint32_t steps; /* taken in the last run */
    cl_mem live[LIVE_EACH];
} worker;

typedef struct team {
    clp_pool *pool; /* NULL for the driver's buffers */
    bool keeps;     /* its buffers, and only launches */
    uint32_t steps; /* a run ends when each thread has taken so many, or after so long */
    double seconds;
    cl_mem counter;
    cl_uint launches;
    worker workers[THREADS];
} team;

static void replace(const team *all, cl_mem *buffer, size_t size)
{
    const bench_device *const device = bench_open_device();
    cl_int status = CL_SUCCESS;
    if (all->pool)
        bench_check(clp_buffer_free(all->pool, device->queue, *buffer), "clp_buffer_free");
    else if (*buffer)
        clReleaseMemObject(*buffer);
    *buffer = !size       ? NULL
              : all->pool ? clp_buffer_alloc(all->pool, device->queue, size, &status)
                          : clCreateBuffer(device->context, 0, size, NULL, &status);
    bench_check(status, "allocating");
}

static void launch_and_wait(const worker *self, cl_mem buffer)
{
    const size_t one = 1;
    cl_event done = NULL;
    bench_check(clSetKernelArg(self->kernel, 0, sizeof buffer, &buffer), "clSetKernelArg");
    bench_check(clEnqueueNDRangeKernel(bench_open_device()->queue, self->kernel, 1, NULL, &one,
                                       NULL, 0, NULL, &done),
                "clEnqueueNDRangeKernel");
    bench_check(clWaitForEvents(1, &done), "clWaitForEvents");
    clReleaseEvent(done);
}

static void *work(void *state)
{
    worker *const self = state;
    const double end = bench_seconds() + self->team->seconds;
    for (self->steps = 0; self->steps < self->team->steps && bench_seconds() < end; self->steps++) {
        cl_mem *const buffer = &self->live[clp_random_below(&self->seed, LIVE_EACH)];
        if (!self->team->keeps)
            replace(self->team, buffer, clp_wide_mix_size(&self->seed));
        launch_and_wait(self, *buffer);
    }
    return NULL;
}

static double time_team(void *state)
{
    team *const all = state;
    pthread_t threads[THREADS];
    const double start = bench_seconds();
    for (size_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, &all->workers[i]) != 0)
            bench_fail("cannot start a thread");
    uint32_t steps = 0;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        steps += all->workers[i].steps;
    }
    const double seconds = bench_seconds() - start;
    cl_uint counted = 0;
    bench_check(clEnqueueReadBuffer(bench_open_device()->queue, all->counter, CL_TRUE, 0,
                                    sizeof counted, &counted, 0, NULL, NULL),
                "clEnqueueReadBuffer");
    if (counted != (all->launches += steps))
        bench_fail("%u kernels ran, not %u", counted, all->launches);
    return seconds * 1e6 / steps;
}

/* With no config it uses the driver's buffers. */
static void team_open(team *all, cl_program program, const clp_pool_config *config, double seconds)
{
    cl_context context = bench_open_device()->context;
    cl_int status = CL_SUCCESS;
    *all = (team){.pool = config ? clp_pool_create(context, config, &status) : NULL,
                  .steps = 3000000 / THREADS,
                  .seconds = seconds};
    bench_check(status, "clp_pool_create");
    all->counter = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof all->launches,
                                  &all->launches, &status);
    bench_check(status, "clCreateBuffer");
    for (size_t i = 0; i < THREADS; i++) {
        worker *const one = &all->workers[i];
        *one = (worker){all, clCreateKernel(program, "touch", &status), .seed = i + 1};
        bench_check(status, "clCreateKernel");
        bench_check(clSetKernelArg(one->kernel, 1, sizeof all->counter, &all->counter),
                    "clSetKernelArg");
        for (size_t j = 0; j < LIVE_EACH; j++) {
            replace(all, &one->live[j], clp_wide_mix_size(&one->seed));
            if (config || bench_quick())
                continue;
            launch_and_wait(one, one->live[j]); /* which gives it memory */
            all->launches++;
        }
    }
}

static void team_close(team *all, const char *title, const char *name)
{
    clp_stats stats;
    clp_pool_get_stats(all->pool, &stats);
    if (all->pool)
        bench_figure(title, name, (double)stats.peak_reserved / (double)stats.requested,
                     "times the live bytes");
    for (worker *one = all->workers; one < all->workers + THREADS; one++) {
        for (size_t j = 0; j < LIVE_EACH; j++)
            replace(all, &one->live[j], 0);
        clReleaseKernel(one->kernel);
    }
    clReleaseMemObject(all->counter);
    clp_pool_destroy(all->pool);
}

void compare_threads(cl_program program)
{
    static const char title[] = "16 threads on one queue, wide mix";
    static const char endurance[] = "3 million steps of 16 threads";
    static const clp_pool_config loose = {.flags = CLP_MEM_LOOSE_SIZE};
    static const clp_pool_config whole = {.whole_buffers = true};
    static team teams[4];
    const bench_contender contenders[] = {{"kept", time_team, &teams[0]},
                                          {"clpool, loose sizes", time_team, &teams[1]},
                                          {"clpool, whole_buffers", time_team, &teams[2]},
                                          {"the driver", time_team, &teams[3]}};
    const clp_pool_config *const configs[] = {NULL, &loose, &whole, NULL};
    if (bench_wanted(title)) {
        for (size_t i = 0; i < CLP_COUNT(teams); i++)
            team_open(&teams[i], program, configs[i], bench_quick() ? 0.002 : 0.15);
        teams[0].keeps = true;
        bench_compare(title, "us/step", contenders, CLP_COUNT(contenders));
        for (size_t i = 0; i < CLP_COUNT(teams); i++)
            team_close(&teams[i], "Most memory held by 16 threads", contenders[i].name);
    }
    if (bench_wanted(endurance) && bench_open_device()->is_gpu && !bench_quick()) {
        team_open(teams, program, &loose, INFINITY);
        bench_figure(endurance, contenders[1].name, time_team(teams), "us/step");
        team_close(teams, "Most memory held in 3 million steps of 16 threads", contenders[1].name);
    }
}
