/* What the thread caches need from each system. */
#include "pool/backend/simulated.h"
#include "pool/private.h"
#include "pool/state.h"
#include "support/opencl.h"

#include <pthread.h>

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

/* A call that wanted the lock would wait for ever. */
Test(os, small_blocks_come_and_go_while_the_pools_lock_is_held)
{
    clp_pool *const pool = clp_pool_create_simulated(&(clp_simulated_device){0}, 1, NULL, NULL);
    OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, 24, 8, NULL)));
    cr_assert(clp_barrier());
    clp_lock(&pool->store);
    for (int i = 0; i < 1000; i++)
        OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, 24, 8, NULL)));
    clp_unlock(&pool->store);
    clp_pool_destroy(pool);
}
