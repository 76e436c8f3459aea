/* Random numbers, and the queues. */
#include "play.h"

#include "base/arith.h"
#include "base/random.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

stage play;

size_t below(size_t bound)
{
    return bound ? clp_random_below(&play.random, bound) : 0;
}

bool one_in(size_t odds)
{
    return below(odds) == 0;
}

/* Mostly from a few, so that whole allocations can be recycled too. */
size_t some_size(void)
{
    static const size_t usual[] = {1, 100, 100, 100, 4096, 5000, 5000, 5000, 5000, 65536};
    return one_in(5) ? 1 + below(MOST_BYTES) : usual[below(CLP_COUNT(usual))];
}

uint64_t hash(const void *bytes, size_t size)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 1000003 + ((const uint8_t *)bytes)[i];
    return sum;
}

void must(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "step %d: %s failed with %d\n", play.step, what, status);
    exit(1);
}

transfer *new_transfer(lane *in, size_t size)
{
    transfer *const made = malloc(sizeof *made + size + 1);
    *made = (transfer){.next = in->transfers, .step = play.step};
    const size_t salt = below(256);
    for (size_t i = 0; i < size; i++)
        made->bytes[i] = (uint8_t)(salt + i * 7 + i / 256);
    return in->transfers = made;
}

void finish(lane *in)
{
    if (in->gate) {
        must(clSetUserEventStatus(in->gate, CL_COMPLETE), "opening a gate");
        clReleaseEvent(in->gate);
        in->gate = NULL;
    }
    must(clFinish(in->queue), "clFinish");
    while (in->transfers) {
        transfer *const done = in->transfers;
        in->transfers = done->next;
        if (done->shown)
            SAY("step %d read %016llx", done->step,
                (unsigned long long)hash(done->bytes, done->shown));
        free(done);
    }
    for (family *f = play.families; f < play.families + MOST_STEPS; f++)
        if (f->busy_in == in)
            f->busy_in = NULL;
}

lane *lane_for(family *a, family *b, bool will_block)
{
    family *const both[] = {a, b ? b : a};
    lane *const in = a->busy_in && !one_in(4) ? a->busy_in : &play.lanes[below(QUEUES)];
    if (will_block && in->gate)
        return NULL;
    for (size_t i = 0; i < 2; i++) {
        lane *const busy = both[i]->busy_in;
        const bool must_wait = busy && (busy != in || !in->in_order);
        if (both[i]->mapped || (must_wait && busy->gate))
            return NULL;
        if (must_wait)
            finish(busy);
    }
    return both[0]->busy_in = both[1]->busy_in = in;
}

static void open_lane(lane *in)
{
    cl_command_queue_properties offered = 0;
    clGetDeviceInfo(play.device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL);
    const cl_command_queue_properties wanted =
        one_in(4) ? offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
    cl_int status = CL_SUCCESS;
    *in = (lane){.queue = clCreateCommandQueue(play.context, play.device, wanted, &status),
                 .in_order = !wanted};
    must(status, "clCreateCommandQueue");
}

static void close_gate(lane *in)
{
    cl_int status = CL_SUCCESS;
    finish(in);
    in->gate = clCreateUserEvent(play.context, &status);
    must(status, "clCreateUserEvent");
    must(clEnqueueBarrierWithWaitList(in->queue, 1, &in->gate, NULL), "closing a gate");
}

void play_queues(void)
{
    for (lane *in = play.lanes; in < play.lanes + QUEUES; in++)
        if (!in->queue)
            open_lane(in);
    lane *const in = &play.lanes[below(QUEUES)];
    if (in != play.lanes && !in->gate && one_in(2)) {
        close_gate(in);
        return;
    }
    finish(in);
    if (one_in(6)) {
        SAY("release a queue: %d", clReleaseCommandQueue(in->queue));
        open_lane(in);
    }
}

static int running_threads(void)
{
    glob_t threads;
    int running = 0;
    if (glob("/proc/self/task/*/stat", 0, NULL, &threads) != 0)
        return 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char line[128] = "";
        FILE *const file = fopen(threads.gl_pathv[i], "r");
        const char *const state = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : "";
        running += state && *state && state[2] != 'S';
        if (file)
            fclose(file);
    }
    globfree(&threads);
    return running;
}

void settle(void)
{
    for (int calm = 0, tries = 0; calm < 3 && tries < 5000; tries++) {
        calm = running_threads() <= 1 ? calm + 1 : 0;
        usleep(100);
    }
}
