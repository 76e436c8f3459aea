/* Threads and queues take and free blocks of every kind at random. A kernel stamps each block when
 * it is allocated, and another verifies it just before it is freed, with no waiting in between. So
 * an overlap, or a block that is reused early, shows as a wrong stamp. */
#include "fixture.h"

#include "base/random.h"
#include "support/inside.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, QUEUES = 4, SLOTS = 96, STEPS = 1500 };

static const char source[] = "kernel void touch(global uint *p, ulong at, uint words, uint stamp, "
                             "uint verify, global uint *tally) {\n"
                             "    volatile global uint *w = p + at / 4;\n"
                             "    for (uint i = 0; i < words; i++) {\n"
                             "        if (verify && w[i] != stamp + i) atomic_inc(tally);\n"
                             "        w[i] = verify ? 0 : stamp + i;\n"
                             "    }\n"
                             "    if (verify) atomic_inc(tally + 1);\n"
                             "}\n";

/* Any thread may take any slot, so most blocks are freed by another thread than allocated them. */
static struct slot {
    pthread_mutex_t lock;
    block live;
    cl_uint stamp, queue;
} slots[SLOTS];

static cl_command_queue queues[QUEUES];
static cl_mem tallies[QUEUES];
static atomic_uint frees;

typedef struct worker {
    uint64_t seed;
    cl_kernel kernels[2]; /* NVIDIA refuses a cl_mem where an argument has held an SVM pointer */
} worker;

static void touch(const worker *self, const struct slot *slot, cl_uint verify, cl_event *done)
{
    const clp_slice at = slot->live.at;
    const cl_ulong offset = at.buffer ? at.offset : 0;
    const cl_uint words = (cl_uint)(at.size / 4);
    const size_t one = 1;
    cl_kernel kernel = self->kernels[!at.buffer];
    OK(at.buffer ? clSetKernelArg(kernel, 0, sizeof at.buffer, &at.buffer)
                 : clSetKernelArgSVMPointer(kernel, 0, (void *)at.offset));
    OK(clSetKernelArg(kernel, 1, sizeof offset, &offset) |
       clSetKernelArg(kernel, 2, sizeof words, &words) |
       clSetKernelArg(kernel, 3, sizeof slot->stamp, &slot->stamp) |
       clSetKernelArg(kernel, 4, sizeof verify, &verify) |
       clSetKernelArg(kernel, 5, sizeof(cl_mem), &tallies[slot->queue]));
    OK(clEnqueueNDRangeKernel(queues[slot->queue], kernel, 1, NULL, &one, &one, 0, NULL, done));
}

static void allocate(worker *self, struct slot *slot)
{
    const clp_kind kind =
        clp_random_below(&self->seed, clp_svm_get_grain(pool) == CLP_SVM_NONE ? 2 : 3);
    const size_t words =
        clp_random_below(&self->seed, 2) ? 3 : UINT64_C(1) << clp_random_below(&self->seed, 13);
    slot->queue = clp_random_below(&self->seed, QUEUES);
    slot->stamp = (cl_uint)clp_random(&self->seed);
    slot->live = take(kind, clp_random_below(&self->seed, 3) ? queues[slot->queue] : NULL,
                      4 * (1 + clp_random_below(&self->seed, words)));
    touch(self, slot, false, NULL);
}

static void verify_and_free(worker *self, struct slot *slot)
{
    cl_event done = NULL;
    touch(self, slot, true, &done);
    const uint64_t way = clp_random_below(&self->seed, 40);
    if (way == 0) {
        OK(clFlush(queues[slot->queue]));
        OK(clWaitForEvents(1, &done));
    }
    OK(way == 0   ? try_free(NULL, slot->live)
       : way < 12 ? try_free_after(slot->live, 1, &done)
                  : try_free(queues[slot->queue], slot->live));
    clReleaseEvent(done);
    slot->live.at.size = 0;
    frees++;
}

static void *work(void *argument)
{
    worker *const self = argument;
    for (int step = 1; step <= STEPS; step++) {
        struct slot *const slot = &slots[clp_random_below(&self->seed, SLOTS)];
        pthread_mutex_lock(&slot->lock);
        (slot->live.at.size ? verify_and_free : allocate)(self, slot);
        pthread_mutex_unlock(&slot->lock);
        if (step % 20 == 0)
            act_contended(pool);
        if (step % 100 == 0)
            clp_pool_trim(pool, step % 300 ? SIZE_MAX : 0);
        if (step % 250 == 0)
            OK(clp_pool_check(pool));
    }
    return NULL;
}

static void stress(clp_pool_config config, size_t thread_count)
{
    use_config(config);
    cl_uint tally[2] = {0}, wrong = 0, verified = 0;
    for (size_t i = 0; i < QUEUES; i++) {
        queues[i] = new_queue(0);
        tallies[i] =
            clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, sizeof tally, tally, NULL);
    }
    for (size_t i = 0; i < SLOTS; i++)
        pthread_mutex_init(&slots[i].lock, NULL);
    worker workers[THREADS];
    pthread_t threads[THREADS];
    cl_program program =
        clCreateProgramWithSource(cl_env.context, 1, (const char *[]){source}, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (size_t i = 0; i < THREADS; i++)
        workers[i] = (worker){
            i + 1,
            {clCreateKernel(program, "touch", NULL), clCreateKernel(program, "touch", NULL)}};
    for (size_t i = 0; i < thread_count; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SLOTS; i++)
        if (slots[i].live.at.size)
            verify_and_free(&workers[0], &slots[i]);

    for (size_t i = 0; i < QUEUES; i++) {
        OK(clEnqueueReadBuffer(queues[i], tallies[i], CL_TRUE, 0, sizeof tally, tally, 0, NULL,
                               NULL));
        wrong += tally[0];
        verified += tally[1];
        clReleaseMemObject(tallies[i]);
        clReleaseCommandQueue(queues[i]);
    }
    cr_assert_eq(wrong, 0);
    cr_assert(verified == frees && verified >= thread_count * STEPS / 2);
    assert_drains();
    for (size_t i = 0; i < THREADS * 2; i++)
        clReleaseKernel(workers[i / 2].kernels[i % 2]);
    clReleaseProgram(program);
}

TestSuite(stress, .init = opencl_open, .fini = pool_close, .timeout = 400);

Test(stress, no_block_overlaps_another_or_is_reused_early)
{
    stress((clp_pool_config){0}, THREADS);
}

Test(stress, nor_under_a_limit_that_makes_allocations_wait)
{
    stress((clp_pool_config){.limit = 768 * KIB}, THREADS);
}

/* On NVIDIA, only one thread is given sub-buffers. */
Test(stress, nor_from_one_thread)
{
    stress((clp_pool_config){0}, 1);
}

Test(stress, nor_with_whole_buffers)
{
    stress((clp_pool_config){.whole_buffers = true}, THREADS);
}
