/* What every benchmark shares: its options, the device, and one way to compare contenders. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <clpool/device.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_contender {
    const char *name;
    /* Does the work once, checks the result, and returns the cost in the comparison's unit. */
    double (*run)(void *state);
    void *state;
} bench_contender;

/* Reads --device DEVICE, --quick, --only TEXT and --json FILE; exits on anything else. */
void bench_start(const char *suite, int argc, char **argv);

/* Whether to use tiny inputs and few rounds, which proves that the benchmark works and no more. */
bool bench_quick(void);

/* Whether --only admits this title. Ask before an expensive set-up. */
bool bench_wanted(const char *title);

/* For a suite that reads the times of events, before it opens the device. The others do without,
 * since on NVIDIA profiling adds microseconds to every command. */
void bench_profile_queue(void);

/* The chosen device, with a context and an in-order queue. Opened at the first call. */
typedef struct bench_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    bool is_gpu;
} bench_device;
const bench_device *bench_open_device(void);

/* Warms each contender up, runs them in turn for several rounds, and reports each one's median
 * cost, its spread, and its speed relative to the first contender. Lower costs are better. */
void bench_compare(const char *title, const char *unit, const bench_contender *contenders,
                   size_t count);

/* Reports a figure that is counted, not timed. */
void bench_figure(const char *title, const char *name, double value, const char *unit);

double bench_seconds(void);

/* How long a finished command ran on the device. Releases the event. */
double bench_event_seconds(cl_event event);

/* These exit with status 1: on a wrong result, and on a failed OpenCL or clpool call. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);
void bench_check(cl_int status, const char *what);

#ifdef __cplusplus
}
#endif

#endif
