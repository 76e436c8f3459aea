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
    bool svm;
    bool waits;    /* for each launch, else only for the last */
    size_t size;   /* in bytes */
    size_t spread; /* up to this many more, at random */
} job;

static const job jobs[] = {
    {"Temporary buffer of 256 B", false, true, 256, 0},
    {"Temporary buffer of 1 MiB", false, true, CLP_MIB, 0},
    {"Temporary buffer of 128 MiB", false, true, 128 * CLP_MIB, 0},
    {"Temporary buffer of 256 B to 1 MiB", false, true, 256, CLP_MIB - 256},
    {"Temporary buffer of 1 MiB, released in flight", false, false, CLP_MIB, 0},
    {"Temporary SVM of 256 B", true, true, 256, 0},
    {"Temporary SVM of 1 MiB", true, true, CLP_MIB, 0},
    {"Temporary SVM of 128 MiB", true, true, 128 * CLP_MIB, 0},
};

/* ---- A worker ------------------------------------------------------------------------------- */

typedef struct program {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernels[2]; /* NVIDIA's refuse a buffer where they have had SVM */
    cl_mem total;         /* of all the launches */
    cl_uint launches;
    uint64_t random;
} program;

static program open_program(void)
{
    const char *source = "kernel void touch(volatile global uint *scratch, global uint *total)\n"
                         "{ *scratch = 1; *total += *scratch; }";
    const bench_device *const device = bench_open_device();
    cl_int status = CL_SUCCESS;
    program self = {.context = device->context};
    self.queue = clCreateCommandQueue(self.context, device->id, 0, &status);
    bench_check(status, "clCreateCommandQueue");
    self.total = clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint), &self.launches,
                                &status);
    bench_check(status, "clCreateBuffer");
    cl_program built = clCreateProgramWithSource(self.context, 1, &source, NULL, NULL);
    bench_check(clBuildProgram(built, 0, NULL, "", NULL, NULL), "clBuildProgram");
    for (size_t i = 0; i < CLP_COUNT(self.kernels); i++) {
        self.kernels[i] = clCreateKernel(built, "touch", NULL);
        bench_check(clSetKernelArg(self.kernels[i], 1, sizeof(cl_mem), &self.total), "an argument");
    }
    return self;
}

static void cycle(program *self, const job *work)
{
    const size_t size = work->size + clp_random_below(&self->random, work->spread + 1), one = 1;
    cl_kernel kernel = self->kernels[work->svm];
    void *const memory = work->svm
                             ? clSVMAlloc(self->context, CL_MEM_READ_WRITE, size, 0)
                             : clCreateBuffer(self->context, CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!memory)
        bench_fail("cannot allocate %zu bytes", size);
    bench_check(work->svm ? clSetKernelArgSVMPointer(kernel, 0, memory)
                          : clSetKernelArg(kernel, 0, sizeof memory, &memory),
                "an argument");
    bench_check(clEnqueueNDRangeKernel(self->queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL),
                "a launch");
    self->launches++;
    if (work->waits)
        bench_check(clFinish(self->queue), "clFinish");
    if (work->svm)
        clSVMFree(self->context, memory);
    else
        clReleaseMemObject(memory);
}

/* Microseconds a cycle. Cycles differ 5,000-fold, so a round is bounded by time too. */
static double measure(program *self, const job *work)
{
    const double began = bench_seconds(), budget = bench_quick() ? 0.001 : 0.02;
    const cl_uint before = self->launches;
    do
        cycle(self, work);
    while (self->launches - before < 1000 && bench_seconds() - began < budget);
    bench_check(clFinish(self->queue), "clFinish");
    const double seconds = bench_seconds() - began;
    cl_uint total = 0;
    clEnqueueReadBuffer(self->queue, self->total, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL);
    if (total != self->launches)
        bench_fail("%s: %u launches added up to %u", work->title, self->launches, total);
    return seconds * 1e6 / (total - before);
}

/* Answers each job with its cost. */
static void serve(int channel, const char *layer)
{
    if (!freopen("/dev/null", "w", stdout))
        bench_fail("cannot silence a worker");
    setenv("OPENCL_LAYERS", layer, 1);
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    program self = open_program();
    if (*layer && !dlopen(layer, RTLD_NOW | RTLD_NOLOAD))
        bench_fail("the loader did not load %s", layer);
    for (job work; recv(channel, &work, sizeof work, 0) == sizeof work;) {
        const double cost = measure(&self, &work);
        send(channel, &cost, sizeof cost, MSG_NOSIGNAL);
    }
}

/* ---- The comparison ------------------------------------------------------------------------- */

typedef struct worker {
    int channel;
    const job *work;
} worker;

/* Before this process makes any OpenCL call. */
static worker start_worker(const char *layer)
{
    int ends[2];
    const pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        bench_fail("cannot start a worker");
    close(ends[child != 0]);
    if (child == 0) {
        serve(ends[1], layer);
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
    const char *const layer = getenv("BENCH_LAYER");
    worker plain = start_worker(""), pooled = start_worker(layer ? layer : BENCH_LAYER);
    cl_device_svm_capabilities svm = 0;
    cl_ulong largest = 0;
    cl_device_id device = bench_open_device()->id;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);

    const bench_contender sides[] = {{"driver", ask, &plain}, {"clpool layer", ask, &pooled}};
    for (const job *work = jobs; work < jobs + CLP_COUNT(jobs); work++) {
        plain.work = pooled.work = work;
        if ((svm || !work->svm) && work->size <= largest)
            bench_compare(work->title, "us/cycle", sides, CLP_COUNT(sides));
    }
    close(plain.channel);
    close(pooled.channel);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
