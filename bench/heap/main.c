/* Allocation in kernels. Each work-item takes one block of 12 to 44 bytes and writes to it, and
 * another kernel checks and frees it. A time covers the launch and what clp_heap_bind enqueues. */
#include "base/arith.h"
#include "base/random.h"
#include "harness/harness.h"

#include <clpool/heap.h>
#include <clpool/program.h>

#include <dlfcn.h>

enum { MOST_ITEMS = 1 << 20, GROUP = 256, MEAN_SIZE = 28 };

/* A work-item whose size is 0 sits the launch out. */
static const char source[] =
    "#include <clpool/heap.h>\n"
    "#define I get_global_id(0)\n"
    "kernel void start(void) {}\n"
    "kernel void take(global void *heap, global uint *refs, global const uchar *sizes) {\n"
    "    if (!sizes[I]) return;\n"
    "    const clp_ref ref = refs[I] = CLP_ALLOC(heap, sizes[I], 4);\n"
    "    if (ref) *(global uint *)CLP_DEREF(heap, ref) = I;\n"
    "}\n"
    "kernel void give(global void *heap, global uint *refs, global const uchar *sizes) {\n"
    "    if (sizes[I] && *(global uint *)CLP_DEREF(heap, refs[I]) == I) CLP_FREE(heap, refs[I]);\n"
    "}\n";

static cl_command_queue queue;
static cl_kernel start, take, give;
static clp_pool *pool;
static size_t items;
static cl_mem device_sizes;
static uint64_t seed;

/* A heap, and the blocks that the work-items have in it. */
typedef struct trial {
    clp_heap *heap;
    cl_mem refs;
} trial;

static cl_mem new_buffer(size_t size)
{
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clp_buffer_alloc(pool, NULL, size, &status);
    bench_check(status, "allocating a buffer");
    return buffer;
}

/* With room for the work-items' blocks to fill it to `percent`. */
static trial new_trial(size_t percent)
{
    cl_int status = CL_SUCCESS;
    clp_heap *const heap = clp_heap_create(pool, items * MEAN_SIZE * 100 / percent, &status);
    bench_check(status, "creating a heap");
    return (trial){heap, new_buffer(items * sizeof(clp_ref))};
}

static clp_heap_stats stats_of(const trial *t)
{
    clp_heap_stats stats;
    bench_check(clp_heap_get_stats(t->heap, queue, &stats), "reading the statistics");
    return stats;
}

static void expect(const trial *t, uint64_t blocks)
{
    const clp_heap_stats stats = stats_of(t);
    if (stats.blocks != blocks || stats.refused || stats.bad_frees)
        bench_fail("%zu blocks are live, not %zu; %zu were refused", (size_t)stats.blocks,
                   (size_t)blocks, (size_t)stats.refused);
}

/* New sizes, for all work-items or a random half. */
static const uint8_t *draw_sizes(bool half)
{
    static uint8_t sizes[MOST_ITEMS];
    for (size_t i = 0; i < items; i++) {
        const uint64_t r = clp_random(&seed);
        sizes[i] = half && r >> 63 ? 0 : (uint8_t)(12 + r % 9 * 4);
    }
    bench_check(clEnqueueWriteBuffer(queue, device_sizes, CL_TRUE, 0, items, sizes, 0, NULL, NULL),
                "clEnqueueWriteBuffer");
    return sizes;
}

static cl_ulong end_of(cl_event event)
{
    cl_ulong end = 0;
    bench_check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
                "clGetEventProfilingInfo");
    clReleaseEvent(event);
    return end;
}

/* Returns nanoseconds for each work-item, from the end of an empty kernel before the bind. */
static double launch(const trial *t, cl_kernel kernel)
{
    const size_t one = 1, group = bench_open_device()->is_gpu ? GROUP : 64;
    cl_event first = NULL, last = NULL;
    bench_check(clSetKernelArg(kernel, 1, sizeof t->refs, &t->refs), "clSetKernelArg");
    bench_check(clSetKernelArg(kernel, 2, sizeof device_sizes, &device_sizes), "clSetKernelArg");
    bench_check(clEnqueueNDRangeKernel(queue, start, 1, NULL, &one, NULL, 0, NULL, &first),
                "clEnqueueNDRangeKernel");
    bench_check(clp_heap_bind(t->heap, queue, kernel, 0), "binding");
    bench_check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, &last),
                "clEnqueueNDRangeKernel");
    bench_check(clFinish(queue), "clFinish");
    return (double)(end_of(last) - end_of(first)) / (double)items;
}

/* ---- The contenders ------------------------------------------------------------------------- */

static double fill_and_empty(const trial *t, cl_kernel timed)
{
    draw_sizes(false);
    const double taking = launch(t, take), giving = launch(t, give);
    expect(t, 0);
    return timed == take ? taking : giving;
}

static double time_take(void *t)
{
    return fill_and_empty(t, take);
}

static double time_give(void *t)
{
    return fill_and_empty(t, give);
}

static double time_replace(void *t)
{
    draw_sizes(true);
    launch(t, give);
    const double taking = 2 * launch(t, take);
    expect(t, items);
    return taking;
}

static double time_refuse(void *t)
{
    const uint64_t before = stats_of(t).refused;
    const double taking = launch(t, take);
    if (stats_of(t).refused - before != items)
        bench_fail("the heap was not full");
    return taking;
}

#ifdef HAVE_CUDA
bool cuda_round(const uint8_t *sizes, unsigned count, double *take_seconds, double *give_seconds);

static double time_cuda(void *timed)
{
    double taking = 0, giving = 0;
    if (!cuda_round(draw_sizes(false), (unsigned)items, &taking, &giving))
        bench_fail("CUDA failed");
    return (timed == take ? taking : giving) * 1e9 / (double)items;
}
#endif

/* `ours[0]` is left for CUDA. */
static void compare(const char *title, cl_kernel timed, bench_contender *ours, size_t count)
{
#ifdef HAVE_CUDA
    if (timed && bench_open_device()->is_gpu)
        ours[0] = (bench_contender){"CUDA's malloc", time_cuda, timed};
#endif
    (void)timed;
    bench_compare(title, "ns a block", ours + !ours->run, count - !ours->run);
}

static void measure_speed(void)
{
    trial half = new_trial(50), tight = new_trial(90), worn = new_trial(90), full = new_trial(110);
    draw_sizes(false);
    launch(&worn, take);
    for (int round = 0; round < (bench_quick() ? 2 : 100); round++)
        time_replace(&worn);
    compare("Allocating in a kernel", take,
            (bench_contender[]){{0},
                                {"clpool, to 50% full", time_take, &half},
                                {"clpool, to 90% full", time_take, &tight},
                                {"clpool, to 90% after 100 rounds", time_replace, &worn}},
            4);
    compare("Freeing in a kernel", give, (bench_contender[]){{0}, {"clpool", time_give, &half}}, 2);

    draw_sizes(false);
    for (int round = 0; round < 3; round++)
        launch(&full, take);
    compare("Refusing in a kernel", NULL, &(bench_contender){"clpool", time_refuse, &full}, 1);

    clp_heap_destroy(half.heap, queue);
    clp_heap_destroy(tight.heap, queue);
    clp_heap_destroy(worn.heap, queue);
    clp_heap_destroy(full.heap, queue);
}

static void report_memory(const char *title, const char *name, const trial *t)
{
    const clp_heap_stats stats = stats_of(t);
    expect(t, items);
    bench_figure(title, name, (double)stats.held / (double)stats.used, "times their bytes");
    clp_heap_destroy(t->heap, queue);
}

static bool note_end(void *end, clp_ref ref, size_t size)
{
    *(size_t *)end = ref + size;
    return true;
}

static void measure_memory(const char *title)
{
    const uint8_t *const sizes = draw_sizes(false);
    const trial host = new_trial(50), device = new_trial(50);
    cl_int status = CL_SUCCESS;
    clp_heap_map(host.heap, queue, CL_MAP_WRITE, &status);
    for (size_t i = 0; i < items && status == CL_SUCCESS; i++)
        clp_heap_alloc(host.heap, sizes[i], 4, &status);
    bench_check(status, "allocating on the host");
    report_memory(title, "built by the host", &host);

    size_t end = 0;
    launch(&device, take);
    bench_check(clp_heap_walk(device.heap, queue, note_end, &end), "walking");
    bench_figure(title, "built by a kernel, to the highest ref",
                 (double)end / (double)stats_of(&device).used, "times their bytes");
    report_memory(title, "built by a kernel", &device);
}

/* Stands between the library and the driver, to count what is sent. */
static size_t bytes_sent;
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
cl_int clEnqueueWriteBuffer(cl_command_queue to, cl_mem buffer, cl_bool blocks, size_t at,
                            size_t size, const void *host, cl_uint count, const cl_event *list,
                            cl_event *event)
{
    __typeof__(clEnqueueWriteBuffer) *const real =
        __extension__(__typeof__(clEnqueueWriteBuffer) *) dlsym(RTLD_NEXT, "clEnqueueWriteBuffer");
    bytes_sent += size;
    return real(to, buffer, blocks, at, size, host, count, list, event);
}

static void measure_upload(const char *title)
{
    const trial t = new_trial(50);
    cl_int status = CL_SUCCESS;
    size_t bytes = 0;
    clp_heap_map(t.heap, queue, CL_MAP_WRITE, &status);
    while (bytes < 200000 && status == CL_SUCCESS) {
        const size_t size = 8 + clp_random(&seed) % 20 * 4;
        clp_heap_alloc(t.heap, size, 4, &status);
        bytes += size;
    }
    bench_check(status, "allocating on the host");
    bytes_sent = 0;
    bench_check(clp_heap_unmap(t.heap, queue), "unmapping");
    if (bytes_sent < bytes)
        bench_fail("only %zu of %zu bytes were seen to cross", bytes_sent, bytes);
    bench_figure(title, "200 KB in 20 sizes", (double)bytes_sent / (double)bytes,
                 "times their bytes");
    clp_heap_destroy(t.heap, queue);
}

int main(int argc, char **argv)
{
    bench_start("heap", argc, argv);
    bench_profile_queue();
    const bench_device *const device = bench_open_device();
    queue = device->queue;
    items = bench_quick() ? MOST_ITEMS / 32 : MOST_ITEMS;

    cl_int status = CL_SUCCESS;
    pool = clp_pool_create(device->context, NULL, &status);
    bench_check(status, "creating a pool");
    cl_program program = clp_program_build(device->context, source, NULL, NULL, &status);
    bench_check(status, "building");
    start = clCreateKernel(program, "start", NULL);
    take = clCreateKernel(program, "take", NULL);
    give = clCreateKernel(program, "give", NULL);
    device_sizes = new_buffer(items);

    if (bench_wanted("Allocating in a kernel") || bench_wanted("Freeing in a kernel") ||
        bench_wanted("Refusing in a kernel"))
        measure_speed();
    if (bench_wanted("Memory that small blocks hold"))
        measure_memory("Memory that small blocks hold");
    if (bench_wanted("What crosses to the device"))
        measure_upload("What crosses to the device");

    clReleaseKernel(start);
    clReleaseKernel(take);
    clReleaseKernel(give);
    clReleaseProgram(program);
    clp_pool_destroy(pool);
    return 0;
}
