/* Usage: layer-play FIRST_SEED SEEDS STEPS */
#include "play.h"

#include "base/arith.h"
#include "device/device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* It changes the first and last bytes, and no others, so it is quick on a simulator too. */
static const char *source = "kernel void stir(global uchar *bytes, ulong size) {\n"
                            "    ulong i = get_global_id(0);\n"
                            "    if (i < size) bytes[i] = bytes[i] * 3 + 1;\n"
                            "    if (i + 4 < size && size >= 8) bytes[size - 1 - i] += 7;\n"
                            "}\n";

static _Atomic int contexts_destroyed;

static void CL_CALLBACK on_destruction(cl_context context, void *unused)
{
    (void)context, (void)unused;
    contexts_destroyed++;
}

static bool finish_free_lanes(void)
{
    bool all = true;
    for (lane *in = play.lanes; in < play.lanes + QUEUES; in++) {
        if (in->gate)
            all = false;
        else
            finish(in);
    }
    return all;
}

/* A query makes the layer give up its idle memory. PoCL 7 destroys that a moment later if it has a
 * destructor callback, as it does under the spy. */
static void catch_up(void)
{
    cl_uint count = 0;
    if (!play.counts_lag)
        return;
    clGetContextInfo(play.context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    settle();
}

static void show_context(void)
{
    catch_up();
    cl_uint count = 0;
    clGetContextInfo(play.context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    SAY("the context has %u references", count);
}

static void play_census(void)
{
    const bool idle = finish_free_lanes();
    settle();
    show_objects();
    if (!one_in(8)) /* asking for these makes the layer give up its idle memory */
        return;
    /* On PoCL 7 SVM keeps its last event, which shows while its free waits for a gated queue. */
    if (play.counts_lag && !idle)
        return;
    catch_up();
    for (const lane *in = play.lanes; in < play.lanes + QUEUES; in++) {
        cl_uint count = 0;
        clGetCommandQueueInfo(in->queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
        SAY("queue %d has %u references", (int)(in - play.lanes), count);
    }
    if (idle)
        show_context();
}

static void open_stage(const clp_device_info *device, uint64_t seed)
{
    cl_platform_id platform = NULL;
    char version[1024] = "";
    clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL);
    play = (stage){.random = seed,
                   .device = device->id,
                   .alignment = device->base_alignment,
                   .svm = device->svm,
                   .has_version_3 = strcmp(device->version, "OpenCL 3") > 0,
                   .copies_sub_buffers = !strstr(version, "PoCL"),
                   .revives_parents = !strstr(device->platform, "Intel"),
                   .forgets_maps = !strstr(version, "Oclgrind"),
                   .counts_lag = strstr(version, "PoCL 7") != NULL};
    cl_bool has_images = CL_FALSE;
    clGetDeviceInfo(play.device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL);
    play.has_images = has_images;
    cl_int status = CL_SUCCESS;
    play.context = clCreateContext(NULL, 1, &play.device, NULL, NULL, &status);
    must(status, "clCreateContext");
    show_context();
    if (play.has_version_3)
        SAY("watch: %d", clSetContextDestructorCallback(play.context, on_destruction, NULL));
    cl_program program = clCreateProgramWithSource(play.context, 1, &source, NULL, NULL);
    must(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
    play.kernel = clCreateKernel(program, "stir", NULL);
    play.svm_kernel = clCreateKernel(program, "stir", NULL);
    clReleaseProgram(program);
    play_queues();
}

/* The context goes first, last or in between. */
static void close_stage(void)
{
    const size_t turn = below(3);
    release_svm();
    if (turn == 0)
        clReleaseContext(play.context);
    for (lane *in = play.lanes; in < play.lanes + QUEUES; in++) {
        finish(in);
        settle();
        clReleaseCommandQueue(in->queue);
    }
    if (turn == 1)
        clReleaseContext(play.context);
    release_objects();
    clReleaseKernel(play.kernel);
    clReleaseKernel(play.svm_kernel);
    settle();
    if (turn == 2) {
        show_context();
        clReleaseContext(play.context);
        settle();
    }
    show_objects();
    SAY("%d contexts were destroyed", contexts_destroyed);
    for (family *old = play.families; old < play.families + MOST_STEPS; old++)
        free(old->host);
}

static void play_step(void)
{
    static const struct {
        void (*run)(void);
        size_t weight;
    } moves[] = {
        {play_buffer, 16}, {play_sub_buffer, 8}, {play_image, 3},     {play_references, 8},
        {play_query, 4},   {play_destructor, 2}, {play_transfer, 16}, {play_fill, 6},
        {play_copy, 8},    {play_map, 4},        {play_launch, 8},    {play_svm, 12},
        {play_queues, 4},  {play_census, 1},
    };
    size_t total = 0;
    for (size_t i = 0; i < CLP_COUNT(moves); i++)
        total += moves[i].weight;
    size_t i = 0;
    for (size_t draw = below(total); draw >= moves[i].weight; i++)
        draw -= moves[i].weight;
    moves[i].run();
}

int main(int argc, char **argv)
{
    const long steps = argc == 4 ? strtol(argv[3], NULL, 10) : -1;
    if (steps < 0 || steps >= MOST_STEPS) {
        fprintf(stderr, "Usage: layer-play FIRST_SEED SEEDS STEPS, below %d\n", MOST_STEPS);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0); /* to show how far a driver got */
    clp_device_info device;
    must(clp_device_query(clp_device_select(NULL, NULL), &device), "finding a device");
    const uint64_t first = strtoull(argv[1], NULL, 10), seeds = strtoull(argv[2], NULL, 10);
    for (uint64_t seed = first; seed < first + seeds; seed++) {
        printf("seed %llu on %s\n", (unsigned long long)seed, device.name);
        open_stage(&device, seed);
        for (play.step = 0; play.step < steps; play.step++)
            play_step();
        close_stage();
    }
    return 0;
}
