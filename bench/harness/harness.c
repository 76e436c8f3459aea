#include "harness.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 11, QUICK_ROUNDS = 2, MAX_CONTENDERS = 16 };

static struct {
    const char *suite;
    const char *selector;
    const char *only;
    FILE *json;
    bool quick;
    char device_name[256];
} run;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "bench-%s: ", run.suite);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void bench_check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS)
        bench_fail("%s failed with %d. %s", what, status, clp_last_error());
}

void bench_start(const char *suite, int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},
        {"only", required_argument, NULL, 'o'},
        {"json", required_argument, NULL, 'j'},
        {"quick", no_argument, NULL, 'q'},
        {0},
    };
    run.suite = suite;
    setvbuf(stdout, NULL, _IOLBF, 0);
    int option = 0;
    while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 && option != '?') {
        if (option == 'd')
            run.selector = optarg;
        else if (option == 'o')
            run.only = optarg;
        else if (option == 'q')
            run.quick = true;
        else if (!(run.json = fopen(optarg, "a")))
            bench_fail("cannot write %s: %s", optarg, strerror(errno));
    }
    if (option == '?' || optind < argc)
        bench_fail("the options are --device DEVICE, --quick, --only TEXT and --json FILE");
}

bool bench_quick(void)
{
    return run.quick;
}

bool bench_wanted(const char *title)
{
    return !run.only || strstr(title, run.only);
}

static cl_command_queue_properties queue_properties;

void bench_profile_queue(void)
{
    queue_properties = CL_QUEUE_PROFILING_ENABLE;
}

const bench_device *bench_open_device(void)
{
    static bench_device device;
    if (device.id)
        return &device;
    cl_int status = CL_SUCCESS;
    device.id = clp_device_select(run.selector, &status);
    bench_check(status, "choosing a device");
    device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, &status);
    bench_check(status, "clCreateContext");
    device.queue = clCreateCommandQueue(device.context, device.id, queue_properties, &status);
    bench_check(status, "clCreateCommandQueue");

    cl_device_type type = 0;
    bench_check(clGetDeviceInfo(device.id, CL_DEVICE_TYPE, sizeof type, &type, NULL),
                "clGetDeviceInfo");
    device.is_gpu = type & CL_DEVICE_TYPE_GPU;
    bench_check(
        clGetDeviceInfo(device.id, CL_DEVICE_NAME, sizeof run.device_name, run.device_name, NULL),
        "clGetDeviceInfo");
    printf("bench-%s on %s\n", run.suite, run.device_name);
    return &device;
}

double bench_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_event_seconds(cl_event event)
{
    cl_ulong start = 0, end = 0;
    bench_check(clWaitForEvents(1, &event), "clWaitForEvents");
    bench_check(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL),
        "clGetEventProfilingInfo");
    bench_check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
                "clGetEventProfilingInfo");
    clReleaseEvent(event);
    return (double)(end - start) * 1e-9;
}

static void json_member(const char *key, const char *text)
{
    fprintf(run.json, "\"%s\": \"", key);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == '"' || *c == '\\')
            fprintf(run.json, "\\u%04x", *c);
        else
            fputc(*c, run.json);
    }
    fputs("\", ", run.json);
}

/* One JSON object to a line, so that several programs can add to one file. */
static void json_row(const char *title, const char *name, const char *unit, const char *figures)
{
    if (!run.json)
        return;
    fputc('{', run.json);
    json_member("suite", run.suite);
    json_member("device", run.device_name);
    json_member("title", title);
    json_member("name", name);
    json_member("unit", unit);
    if (fprintf(run.json, "%s}\n", figures) < 0 || fflush(run.json) != 0)
        bench_fail("cannot write the JSON file: %s", strerror(errno));
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void bench_compare(const char *title, const char *unit, const bench_contender *contenders,
                   size_t count)
{
    if (!bench_wanted(title))
        return;
    if (count > MAX_CONTENDERS)
        bench_fail("%s has more than %d contenders", title, MAX_CONTENDERS);
    const size_t rounds = run.quick ? QUICK_ROUNDS : ROUNDS;
    double costs[MAX_CONTENDERS][ROUNDS];
    for (size_t i = 0; i < count; i++)
        contenders[i].run(contenders[i].state);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            const size_t i = (round + turn) % count; /* nobody always goes first */
            costs[i][round] = contenders[i].run(contenders[i].state);
        }
    }

    printf("\n%s\n  %-36s %12s %8s %8s\n", title, "", unit, "spread", "speed");
    for (size_t i = 0; i < count; i++) {
        qsort(costs[i], rounds, sizeof **costs, by_value);
        const double median = costs[i][rounds / 2];
        if (!(median > 0))
            bench_fail("%s: the clock is too coarse for %s", title, contenders[i].name);
        /* The range of the middle half, over the median. */
        const double spread = (costs[i][rounds * 3 / 4] - costs[i][rounds / 4]) / median;
        const double speed = costs[0][rounds / 2] / median;
        printf("  %-36s %12.4g %7.1f%% %7.3fx\n", contenders[i].name, median, 100 * spread, speed);
        char figures[128];
        snprintf(figures, sizeof figures, "\"median\": %.6g, \"spread\": %.4g, \"speed\": %.5g",
                 median, spread, speed);
        json_row(title, contenders[i].name, unit, figures);
    }
}

void bench_figure(const char *title, const char *name, double value, const char *unit)
{
    static char last_title[256];
    if (!bench_wanted(title))
        return;
    if (strcmp(title, last_title) != 0)
        printf("\n%s\n", title);
    snprintf(last_title, sizeof last_title, "%s", title);
    printf("  %-36s %12.6g %s\n", name, value, unit);
    char figures[64];
    snprintf(figures, sizeof figures, "\"value\": %.9g", value);
    json_row(title, name, unit, figures);
}
