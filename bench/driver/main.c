/* bench-driver: what a temporary costs from the pool and from the driver, beside one that is kept.
 */
#include "threads.h"

#include "base/arith.h"
#include "base/mix.h"
#include "harness/harness.h"

#include <clpool/pool.h>

#include <stdio.h>
#include <stdlib.h>

static const char kernel_source[] =
    "kernel void touch(global uint *p, global uint *launches) { p[0] = ++*launches; }";

typedef enum source { KEPT, POOL, OWNED, SUB_BUFFER, DRIVER } source;

typedef struct cycle {
    source from;
    bool svm;
    size_t size; /* 0 for sizes from the wide mix */
    clp_pool *pool;
    void *kept;
} cycle;

static const bench_device *device;
static cl_program program;
static cl_kernel kernels[2]; /* NVIDIA refuses a cl_mem where an argument has held an SVM pointer */
static cl_mem launch_counter;
static cl_uint launches;

static clp_pool *new_pool(bool whole_buffers)
{
    cl_int status = CL_SUCCESS;
    clp_pool *const pool = clp_pool_create(
        device->context, &(clp_pool_config){.whole_buffers = whole_buffers}, &status);
    bench_check(status, "clp_pool_create");
    return pool;
}

static void set_up(void)
{
    cl_int status = CL_SUCCESS;
    const char *text = kernel_source;
    device = bench_open_device();
    program = clCreateProgramWithSource(device->context, 1, &text, NULL, &status);
    bench_check(status, "clCreateProgramWithSource");
    bench_check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "clBuildProgram");
    launch_counter =
        clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, sizeof launches, &launches, &status);
    bench_check(status, "clCreateBuffer");
    for (size_t i = 0; i < CLP_COUNT(kernels); i++) {
        kernels[i] = clCreateKernel(program, "touch", &status);
        bench_check(status, "clCreateKernel");
        bench_check(clSetKernelArg(kernels[i], 1, sizeof launch_counter, &launch_counter),
                    "clSetKernelArg");
    }
}

static void CL_CALLBACK do_nothing(cl_mem buffer, void *user)
{
    (void)buffer, (void)user;
}

/* The least that the driver must do for an owned buffer. */
static cl_mem watched_sub_buffer(cl_mem parent, size_t size)
{
    cl_mem buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){0, size}, NULL);
    bench_check(clSetMemObjectDestructorCallback(buffer, do_nothing, NULL), "a sub-buffer");
    return buffer;
}

static void *acquire(const cycle *plan, source from, size_t size)
{
    void *memory = plan->kept;
    if (from == POOL)
        memory = plan->svm ? clp_svm_alloc(plan->pool, device->queue, size, 0, NULL)
                           : clp_buffer_alloc(plan->pool, device->queue, size, NULL);
    else if (from == OWNED)
        memory = clp_buffer_alloc_owned(plan->pool, device->queue, size, NULL);
    else if (from == SUB_BUFFER)
        memory = watched_sub_buffer(plan->kept, size);
    else if (from == DRIVER)
        memory = plan->svm ? clSVMAlloc(device->context, CL_MEM_READ_WRITE, size, 0)
                           : clCreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, NULL);
    if (!memory)
        bench_fail("cannot allocate %zu bytes. %s", size, clp_last_error());
    return memory;
}

static void dispose(const cycle *plan, source from, void *memory)
{
    if (from == POOL)
        bench_check(plan->svm ? clp_svm_free(plan->pool, device->queue, memory)
                              : clp_buffer_free(plan->pool, device->queue, memory),
                    "freeing");
    else if (from == DRIVER && plan->svm)
        clSVMFree(device->context, memory);
    else if (from != KEPT)
        clReleaseMemObject(memory);
}

static void launch_and_finish(bool svm, void *memory)
{
    const size_t one = 1;
    bench_check(svm ? clSetKernelArgSVMPointer(kernels[svm], 0, memory)
                    : clSetKernelArg(kernels[svm], 0, sizeof memory, &memory),
                "setting the argument");
    bench_check(
        clEnqueueNDRangeKernel(device->queue, kernels[svm], 1, NULL, &one, NULL, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
    bench_check(clFinish(device->queue), "clFinish");
    launches++;
}

static void check_launches(void)
{
    cl_uint counted = 0;
    bench_check(clEnqueueReadBuffer(device->queue, launch_counter, CL_TRUE, 0, sizeof counted,
                                    &counted, 0, NULL, NULL),
                "clEnqueueReadBuffer");
    if (counted != launches)
        bench_fail("%u kernels ran, not %u", counted, launches);
}

/* For a fixed time, since the driver's cycle may be thousands of times the others'. */
static double time_cycles(void *state)
{
    const cycle *const plan = state;
    uint64_t seed = 1, count = 0;
    const double start = bench_seconds();
    double seconds = 0;
    while (seconds < (bench_quick() ? 0.002 : 0.03)) {
        void *const memory =
            acquire(plan, plan->from, plan->size ? plan->size : clp_wide_mix_size(&seed));
        launch_and_finish(plan->svm, memory);
        dispose(plan, plan->from, memory);
        count++;
        seconds = bench_seconds() - start;
    }
    check_launches();
    return seconds * 1e6 / (double)count;
}

static void compare_cycles(bool svm, size_t size, const char *size_name)
{
    char title[100];
    snprintf(title, sizeof title, "Allocate, launch, finish, free: %s, %s", svm ? "SVM" : "buffers",
             size_name);
    if (!bench_wanted(title))
        return;
    cycle kept = {KEPT, svm, size, new_pool(false), NULL};
    if (svm && clp_svm_get_grain(kept.pool) == CLP_SVM_NONE) {
        printf("\n%s: left out, since the device has no SVM\n", title);
    } else {
        kept.kept = acquire(&kept, DRIVER, size ? size : 256 * CLP_KIB);
        cycle pooled = kept, raw = kept, whole = kept, owned = kept, sub = kept;
        pooled.from = whole.from = POOL;
        whole.pool = new_pool(true);
        owned.from = OWNED;
        owned.pool = new_pool(false);
        sub.from = SUB_BUFFER;
        raw.from = DRIVER;
        const bench_contender contenders[] = {
            {"kept", time_cycles, &kept},
            {"clpool", time_cycles, &pooled},
            {"the driver", time_cycles, &raw},
            {"clpool, whole_buffers", time_cycles, &whole},
            {"clpool, owned", time_cycles, &owned},
            {"a sub-buffer with a destructor", time_cycles, &sub}};
        bench_compare(title, "us/cycle", contenders, svm ? 3 : CLP_COUNT(contenders));
        clp_pool_destroy(owned.pool);
        clp_pool_destroy(whole.pool);
        dispose(&kept, DRIVER, kept.kept);
    }
    clp_pool_destroy(kept.pool);
}

/* From a new pool, so that taking chunks and making them resident is counted. */
static double time_many_live(void *state)
{
    const size_t count = *(const size_t *)state;
    const cycle plan = {POOL, false, 256, new_pool(false), NULL};
    void *last = NULL;
    const double start = bench_seconds();
    for (size_t i = 0; i < count; i++)
        last = acquire(&plan, POOL, plan.size);
    const double seconds = bench_seconds() - start;
    launch_and_finish(false, last);
    check_launches();
    clp_pool_destroy(plan.pool);
    return seconds * 1e6 / (double)count;
}

/* ---- Changing one word of coarse SVM -------------------------------------------------------- */

typedef enum map_way { BY_DRIVER, BY_BLOCK, BY_POOL } map_way;

typedef struct mapping {
    map_way way;
    clp_pool *pool;
    cl_uint *word; /* the start of a block */
} mapping;

enum { MAPPED_BYTES = 64 };

static void map_word(const mapping *plan, cl_map_flags flags)
{
    cl_command_queue queue = device->queue;
    if (plan->way == BY_DRIVER)
        bench_check(clEnqueueSVMMap(queue, CL_TRUE, flags, plan->word, MAPPED_BYTES, 0, NULL, NULL),
                    "clEnqueueSVMMap");
    else
        bench_check(plan->way == BY_BLOCK ? clp_svm_map_block(plan->pool, queue, plan->word, flags)
                                          : clp_svm_map(plan->pool, queue, flags),
                    "mapping");
}

static void unmap_word(const mapping *plan)
{
    cl_command_queue queue = device->queue;
    bench_check(plan->way == BY_DRIVER  ? clEnqueueSVMUnmap(queue, plan->word, 0, NULL, NULL)
                : plan->way == BY_BLOCK ? clp_svm_unmap_block(plan->pool, queue, plan->word)
                                        : clp_svm_unmap(plan->pool, queue),
                "unmapping");
    if (plan->way == BY_DRIVER)
        bench_check(clFinish(queue), "clFinish");
}

static double time_mapping(void *state)
{
    const mapping *const plan = state;
    cl_uint count = 0, seen = 0;
    const double start = bench_seconds();
    double seconds = 0;
    while (seconds < (bench_quick() ? 0.002 : 0.03)) {
        map_word(plan, CL_MAP_READ | CL_MAP_WRITE);
        *plan->word = ++count;
        unmap_word(plan);
        seconds = bench_seconds() - start;
    }
    bench_check(
        clEnqueueSVMMemcpy(device->queue, CL_TRUE, &seen, plan->word, sizeof seen, 0, NULL, NULL),
        "clEnqueueSVMMemcpy");
    if (seen != count)
        bench_fail("the device has %u, not %u", seen, count);
    return seconds * 1e6 / count;
}

static void compare_mappings(void)
{
    static const char title[] = "Change one word in 256 MiB of coarse SVM";
    clp_pool *const pool =
        bench_wanted(title) ? clp_pool_create(device->context,
                                              &(clp_pool_config){.svm_grain = CLP_SVM_COARSE}, NULL)
                            : NULL;
    if (!pool)
        return;
    const cycle blocks = {POOL, true, CLP_MIB, pool, NULL};
    for (size_t i = 0; i < (bench_quick() ? 4 : 256); i++)
        acquire(&blocks, POOL, blocks.size);
    cl_uint *const word = acquire(&blocks, POOL, MAPPED_BYTES);
    mapping plans[] = {{BY_DRIVER, pool, word}, {BY_BLOCK, pool, word}, {BY_POOL, pool, word}};
    const bench_contender contenders[] = {{"the driver", time_mapping, &plans[0]},
                                          {"clp_svm_map_block", time_mapping, &plans[1]},
                                          {"clp_svm_map", time_mapping, &plans[2]}};
    bench_compare(title, "us", contenders, CLP_COUNT(contenders));
    clp_pool_destroy(pool);
}

int main(int argc, char **argv)
{
    bench_start("driver", argc, argv);
    set_up();
    for (int svm = 0; svm < 2; svm++) {
        compare_cycles(svm, 256, "256 B");
        compare_cycles(svm, CLP_MIB, "1 MiB");
        if (!bench_quick())
            compare_cycles(svm, 128 * CLP_MIB, "128 MiB");
        compare_cycles(svm, 0, "wide mix");
    }
    size_t counts[] = {bench_quick() ? 100 : 10000, bench_quick() ? 1000 : 100000};
    char names[2][32];
    bench_contender contenders[2];
    for (size_t i = 0; i < CLP_COUNT(counts); i++) {
        snprintf(names[i], sizeof names[i], "%zu live", counts[i]);
        contenders[i] = (bench_contender){names[i], time_many_live, &counts[i]};
    }
    bench_compare("Many live buffers of 256 B", "us/buffer", contenders, CLP_COUNT(contenders));
    compare_mappings();
    compare_threads(program);
    clReleaseProgram(program);
    return 0;
}
