/* What the thread caches need from each system. */
#include "pool/backend/simulated.h"
#include "pool/private.h"
#include "pool/state.h"
#include "support/opencl.h"

#include <pthread.h>
#include <stdatomic.h>

TestSuite(os, .timeout = 60);

static void run_in_a_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, function, argument), 0);
    cr_assert_eq(pthread_join(thread, NULL), 0);
}

CLP_THREAD_LOCAL int count_ = 7;
#define count CLP_OWN(count_)

static void tell_count(void *told)
{
    *(int *)told += count;
}

static void *count_and_exit(void *told)
{
    static clp_exit_hook hook = {.handler = tell_count};
    int replaced = 0;
    count += 100;
    cr_assert(clp_at_thread_exit(&hook, &replaced) && clp_at_thread_exit(&hook, told));
    return NULL;
}

Test(os, an_exit_hook_runs_once_and_still_sees_its_threads_own_variables)
{
    int told = 0;
    count = 1;
    run_in_a_thread(count_and_exit, &told);
    cr_assert_eq(told, 107);
    run_in_a_thread(count_and_exit, &told);
    cr_assert_eq(told, 214);
    cr_assert_eq(count, 1);
}

static void *fail_elsewhere(void *unused)
{
    cr_assert_str_eq(clp_last_error(), "");
    clp_set_last_error("theirs");
    cr_assert_str_eq(clp_last_error(), "theirs");
    return unused;
}

Test(os, each_thread_has_its_own_last_error)
{
    clp_set_last_error("mine");
    run_in_a_thread(fail_elsewhere, NULL);
    cr_assert_str_eq(clp_last_error(), "mine");
}

static void need_barrier(void)
{
    if (!clp_barrier_exists())
        cr_skip_test("this system has no barrier");
}

/* A call that wanted the lock would wait for ever. */
Test(os, small_blocks_come_and_go_while_the_pools_lock_is_held, .init = need_barrier)
{
    clp_pool *const pool = clp_pool_create_simulated(&(clp_simulated_device){0}, 1, NULL, NULL);
    OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, 24, 8, NULL)));
    clp_lock(&pool->store);
    for (int i = 0; i < 1000; i++)
        OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, 24, 8, NULL)));
    clp_unlock(&pool->store);
    clp_pool_destroy(pool);
}

enum { ROUNDS = 20000 };
static _Alignas(128) atomic_int started, finished, fast_flag, slow_flag, fast_saw;

static void await(const atomic_int *counter, int round)
{
    for (uint32_t spins = 0; *counter != round; spins++)
        if (spins > 1000)
            clp_yield();
}

static void *store_and_load(void *unused)
{
    for (int round = 1; round <= ROUNDS; round++) {
        await(&started, round);
        atomic_store_explicit(&fast_flag, round, memory_order_relaxed);
        atomic_signal_fence(memory_order_seq_cst);
        fast_saw = atomic_load_explicit(&slow_flag, memory_order_relaxed);
        finished = round;
    }
    return unused;
}

/* The handshake of a cache and its pauser. Without a barrier, even x86 lets both miss. */
Test(os, across_a_barrier_at_least_one_thread_sees_the_others_store, .init = need_barrier)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, store_and_load, NULL), 0);
    int missed = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        started = round;
        for (volatile int delay = 0; delay < round % 200;)
            delay++;
        slow_flag = round;
        missed += !clp_barrier();
        const int slow_saw = fast_flag;
        await(&finished, round);
        missed += slow_saw != round && fast_saw != round;
    }
    pthread_join(thread, NULL);
    cr_assert_eq(missed, 0);
}
