/* An unmodified loop of create, launch, finish and release, with and without the layer. A process
 * loads its layers once, so each side runs in a worker of its own. BENCH_LAYER in the environment
 * names a layer other than the one that was built. */
#include "base/arith.h"
#include "base/random.h"
#include "harness/harness.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct job {
    const char *title;
    size_t size;
    size_t spread; /* up to this many bytes more, at random */
    bool svm;
    bool in_bulk;       /* it only times releases, of twice as much as SMALL_LIMIT holds */
    bool in_flight;     /* it finishes only after the last launch */
    bool has_neighbour; /* another small buffer is alive, so NVIDIA keeps a block of its own */
} job;

#define SMALL_LIMIT "32M"

static const job bulk = {
    .title = "Release of 4 KiB, half of them over the limit", .size = 4 * CLP_KIB, .in_bulk = true};

static const job jobs[] = {
    {.title = "Temporary buffer of 256 B", .size = 256},
    {.title = "Temporary buffer of 1 MiB", .size = CLP_MIB},
    {.title = "Temporary buffer of 128 MiB", .size = 128 * CLP_MIB},
    {.title = "Temporary buffer of 256 B to 1 MiB", .size = 256, .spread = CLP_MIB - 256},
    {.title = "Temporary buffer of 1 MiB, released in flight", .size = CLP_MIB, .in_flight = true},
    {.title = "Temporary buffer of 256 B, beside a live one", .size = 256, .has_neighbour = true},
    {.title = "Temporary buffer of 4 MiB, beside a live one",
     .size = 4 * CLP_MIB,
     .has_neighbour = true},
    {.title = "Temporary SVM of 256 B", .size = 256, .svm = true},
    {.title = "Temporary SVM of 1 MiB", .size = CLP_MIB, .svm = true},
    {.title = "Temporary SVM of 128 MiB", .size = 128 * CLP_MIB, .svm = true},
};

/* ---- A worker ------------------------------------------------------------------------------- */

typedef struct program {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernels[2]; /* NVIDIA's refuse a buffer where they have had SVM */
    cl_uint launches;
    uint64_t random;
} program;

static program open_program(void)
{
    const char *source = "kernel void touch(global uint *to, uint value) { *to = value; }";
    const bench_device *const device = bench_open_device();
    cl_int status = CL_SUCCESS;
    program self = {.context = device->context};
    self.queue = clCreateCommandQueue(self.context, device->id, 0, &status);
    bench_check(status, "clCreateCommandQueue");
    cl_program built = clCreateProgramWithSource(self.context, 1, &source, NULL, NULL);
    bench_check(clBuildProgram(built, 0, NULL, "", NULL, NULL), "clBuildProgram");
    for (size_t i = 0; i < CLP_COUNT(self.kernels); i++)
        self.kernels[i] = clCreateKernel(built, "touch", NULL);
    return self;
}

static void *create_and_launch(program *self, const job *work)
{
    const size_t size = work->size + clp_random_below(&self->random, work->spread + 1), one = 1;
    cl_kernel kernel = self->kernels[work->svm];
    void *const memory = work->svm
                             ? clSVMAlloc(self->context, CL_MEM_READ_WRITE, size, 0)
                             : clCreateBuffer(self->context, CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!memory)
        bench_fail("cannot allocate %zu bytes", size);
    self->launches++;
    bench_check(work->svm ? clSetKernelArgSVMPointer(kernel, 0, memory)
                          : clSetKernelArg(kernel, 0, sizeof memory, &memory),
                "an argument");
    bench_check(clSetKernelArg(kernel, 1, sizeof self->launches, &self->launches), "an argument");
    bench_check(clEnqueueNDRangeKernel(self->queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL),
                "a launch");
    return memory;
}

static void release(const program *self, const job *work, void *memory)
{
    if (work->svm)
        clSVMFree(self->context, memory);
    else
        clReleaseMemObject(memory);
}

static void check_one_cycle(program *self, const job *work)
{
    void *const memory = create_and_launch(self, work);
    cl_uint value = 0;
    if (work->svm)
        clEnqueueSVMMemcpy(self->queue, CL_TRUE, &value, memory, sizeof value, 0, NULL, NULL);
    else
        clEnqueueReadBuffer(self->queue, memory, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL);
    if (value != self->launches)
        bench_fail("%s: launch %u wrote %u", work->title, self->launches, value);
    bench_check(clFinish(self->queue), "clFinish");
    release(self, work, memory);
}

/* Microseconds a cycle. Cycles differ 5,000-fold, so a round is bounded by time too. */
static double measure(program *self, const job *work)
{
    void *const neighbour = work->has_neighbour ? create_and_launch(self, &jobs[0]) : NULL;
    check_one_cycle(self, work);
    const double began = bench_seconds(), budget = bench_quick() ? 0.001 : 0.02;
    unsigned cycles = 0;
    do {
        void *const memory = create_and_launch(self, work);
        if (!work->in_flight)
            bench_check(clFinish(self->queue), "clFinish");
        release(self, work, memory);
    } while (++cycles < 1000 && bench_seconds() - began < budget);
    bench_check(clFinish(self->queue), "clFinish");
    const double seconds = bench_seconds() - began;
    if (neighbour)
        clReleaseMemObject(neighbour);
    return seconds * 1e6 / cycles;
}

static double measure_bulk(const program *self, const job *work)
{
    enum { COUNT = 16384 };
    static cl_mem buffers[COUNT];
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < COUNT; i++) {
        buffers[i] = clCreateBuffer(self->context, CL_MEM_READ_WRITE, work->size, NULL, &status);
        bench_check(status, "clCreateBuffer");
    }
    const double began = bench_seconds();
    for (size_t i = 0; i < COUNT; i++)
        clReleaseMemObject(buffers[i]);
    return (bench_seconds() - began) * 1e6 / COUNT;
}

/* Answers each job with its cost. */
static void serve(int channel, const char *layer, const char *zero, const char *limit)
{
    if (!freopen("/dev/null", "w", stdout))
        bench_fail("cannot silence a worker");
    setenv("OPENCL_LAYERS", layer, 1);
    setenv("CLPOOL_LAYER_ZERO", zero, 1);
    setenv("CLPOOL_LAYER_LIMIT", limit, 1);
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    program self = open_program();
    if (*layer && !dlopen(layer, RTLD_NOW | RTLD_NOLOAD))
        bench_fail("the loader did not load %s", layer);
    for (job work; recv(channel, &work, sizeof work, 0) == sizeof work;) {
        const double cost = work.in_bulk ? measure_bulk(&self, &work) : measure(&self, &work);
        send(channel, &cost, sizeof cost, MSG_NOSIGNAL);
    }
}

/* ---- The comparison ------------------------------------------------------------------------- */

typedef struct worker {
    int channel;
    const job *work;
} worker;

/* Before this process makes any OpenCL call. */
static worker start_worker(const char *layer, const char *zero, const char *limit)
{
    int ends[2];
    const pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        bench_fail("cannot start a worker");
    close(ends[child != 0]);
    if (child == 0) {
        serve(ends[1], layer, zero, limit);
        _exit(0);
    }
    return (worker){.channel = ends[0]};
}

static double ask(void *state)
{
    const worker *const side = state;
    double cost = 0;
    if (send(side->channel, side->work, sizeof *side->work, MSG_NOSIGNAL) < 0 ||
        recv(side->channel, &cost, sizeof cost, 0) != sizeof cost)
        bench_fail("a worker has failed");
    return cost;
}

int main(int argc, char **argv)
{
    bench_start("layer", argc, argv);
    const char *const chosen = getenv("BENCH_LAYER"), *const layer = chosen ? chosen : BENCH_LAYER;
    worker plain = start_worker("", "", ""), pooled = start_worker(layer, "0", "");
    worker zeroing = start_worker(layer, "1", ""), limited = start_worker(layer, "0", SMALL_LIMIT);
    cl_device_svm_capabilities svm = 0;
    cl_ulong largest = 0;
    cl_device_id device = bench_open_device()->id;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);

    const bench_contender sides[] = {{"driver", ask, &plain},
                                     {"clpool layer", ask, &pooled},
                                     {"clpool layer, zeroing", ask, &zeroing}};
    for (const job *work = jobs; work < jobs + CLP_COUNT(jobs); work++) {
        plain.work = pooled.work = zeroing.work = work;
        if ((svm || !work->svm) && work->size <= largest)
            bench_compare(work->title, "us/cycle", sides, CLP_COUNT(sides));
    }
    const bench_contender bulk_sides[] = {sides[0], {"clpool layer", ask, &limited}};
    plain.work = limited.work = &bulk;
    bench_compare(bulk.title, "us/release", bulk_sides, CLP_COUNT(bulk_sides));

    close(plain.channel);
    close(pooled.channel);
    close(zeroing.channel);
    close(limited.channel);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
