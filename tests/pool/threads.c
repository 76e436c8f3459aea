/* Thread caches. The simulated device keeps a driver's own threads out of ThreadSanitizer's way. */
#include "fixture.h"

#include "base/mix.h"
#include "support/inside.h"

#include <pthread.h>
#include <stdatomic.h>

static void threads_open(void)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){0});
}

TestSuite(threads, .init = threads_open, .fini = pool_close, .timeout = 300);

enum { OBJECTS = 20000 };

static void *objects[OBJECTS];
static pthread_barrier_t barrier;

static void *allocate_all(void *linger)
{
    for (size_t i = 0; i < OBJECTS; i++)
        objects[i] = clp_svm_alloc(pool, NULL, 24, 4, NULL);
    if (linger) {
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void free_every(size_t step)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < OBJECTS; i += step) {
        status |= clp_svm_free(pool, NULL, objects[i]);
        objects[i] = NULL;
    }
    OK(status);
}

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, body, argument), 0);
    return thread;
}

static pthread_t start_lingering(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    const pthread_t thread = start(allocate_all, &barrier);
    pthread_barrier_wait(&barrier);
    return thread;
}

static void end_lingering(pthread_t thread)
{
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

Test(threads, an_exited_threads_half_empty_slabs_serve_the_others)
{
    give(NULL, take(CLP_KIND_SVM, NULL, 4)); /* this thread has a cache of its own */
    pthread_join(start(allocate_all, NULL), NULL);
    free_every(2);
    const uint64_t before = stats().reserved;
    for (size_t i = 0; i < OBJECTS; i += 2)
        objects[i] = clp_svm_alloc(pool, NULL, 24, 4, NULL);
    cr_assert_eq(stats().reserved, before);
    cr_assert_eq(stats().requested, 24 * OBJECTS);
    free_every(1);
    assert_drains();
}

Test(threads, a_sleeping_threads_cache_is_given_back_rather_than_fail)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = MIB});
    const pthread_t sleeper = start_lingering();
    void *const one = objects[1];
    free_every(1);
    FAILS(clp_svm_free(pool, NULL, one), CL_INVALID_VALUE, "double free");
    take(CLP_KIND_BUFFER, NULL, MIB);
    end_lingering(sleeper);
}

Test(threads, a_pool_may_be_destroyed_before_the_threads_that_used_it)
{
    const pthread_t sleeper = start_lingering();
    threads_open();
    end_lingering(sleeper);
    cr_assert_eq(stats().allocations, 0);
}

static void *leak_one(void *unused)
{
    (void)unused;
    return clp_svm_alloc(pool, NULL, 24, 4, NULL);
}

Test(threads, threads_that_come_and_go_do_not_pile_up_slabs)
{
    for (int i = 0; i < 300; i++)
        pthread_join(start(leak_one, NULL), NULL);
    cr_assert_eq(stats().blocks, 300);
    cr_assert_eq(stats().chunks, 1);
    cr_assert_lt(stats().metadata, 64 * KIB);
}

Test(threads, one_thread_may_use_many_pools_in_turn)
{
    clp_pool *pools[2000];
    for (size_t i = 0; i < CLP_COUNT(pools); i++)
        pools[i] = clp_pool_create_simulated(&(clp_simulated_device){0}, 1, NULL, NULL);
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < 3 * CLP_COUNT(pools); i++) {
        clp_pool *const one = pools[i % CLP_COUNT(pools)];
        objects[i] = clp_svm_alloc(one, NULL, 12, 4, NULL);
    }
    for (size_t i = 0; i < 3 * CLP_COUNT(pools); i++)
        status |= clp_svm_free(pools[i % CLP_COUNT(pools)], NULL, objects[i]);
    for (size_t i = 0; i < CLP_COUNT(pools); i++) {
        status |= clp_pool_trim(pools[i], 0) == 0;
        clp_pool_destroy(pools[i]);
    }
    OK(status);
}

/* ---- All at once ---------------------------------------------------------------------------- */

enum { WORKERS = 4, SHARED = 512, STEPS = 150000 };

static _Atomic(void *) shared[SHARED];
static atomic_int working;

/* Two blocks at one address would make one of the two frees fail. */
static void *churn(void *number)
{
    uint64_t seed = (uintptr_t)number;
    void *own[1024] = {0};
    cl_int status = CL_SUCCESS;
    for (size_t step = 0; step < STEPS + CLP_COUNT(own); step++) {
        void **const slot =
            &own[step < STEPS ? clp_random_below(&seed, CLP_COUNT(own)) : step - STEPS];
        if (step % 8 == 0)
            *slot = atomic_exchange(&shared[clp_random_below(&seed, SHARED)], *slot);
        status |= clp_svm_free(pool, NULL, *slot);
        const size_t size = step % 16 ? clp_small_mix_size(&seed) : clp_wide_mix_size(&seed);
        *slot = step < STEPS ? clp_svm_alloc(pool, NULL, size, step % 5 ? 4 : 8, NULL) : NULL;
        status |= step < STEPS && !*slot;
    }
    working--;
    return status == CL_SUCCESS ? NULL : &working;
}

static void churn_beside_trims_and_checks(void)
{
    pthread_t workers[WORKERS];
    const uint64_t before = stats().allocations;
    working = WORKERS;
    for (uintptr_t i = 0; i < WORKERS; i++)
        workers[i] = start(churn, (void *)(i + 1));
    while (working) {
        clp_pool_trim(pool, 0);
        OK(clp_pool_check(pool));
        clp_nap(5); /* half a millisecond, which mingw's nanosleep would round to none */
    }
    for (size_t i = 0; i < WORKERS; i++) {
        void *failed = NULL;
        pthread_join(workers[i], &failed);
        cr_assert_null(failed);
    }
    cr_assert_eq(stats().allocations - before, WORKERS * STEPS);
    for (size_t i = 0; i < SHARED; i++)
        OK(clp_svm_free(pool, NULL, shared[i]));
    assert_drains();
}

Test(threads, allocating_and_freeing_across_threads_survives_trims_and_checks)
{
    churn_beside_trims_and_checks();
}

/* ---- With no barrier ------------------------------------------------------------------------ */

#ifndef CROSS_BUILT /* neither Wine nor qemu has seccomp */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* As a sandbox may. It lasts for this test's process. */
static void forbid_barriers(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {CLP_COUNT(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        cr_skip_test("this system has no seccomp filters");
    cr_assert_not(clp_barrier());
}

static bool takes_no_lock(void)
{
    give(NULL, take(CLP_KIND_SVM, NULL, 24));
    return clp_last_cache->armed_for == pool;
}

static void *must_take_the_lock(void *unused)
{
    cr_assert_not(takes_no_lock());
    return unused;
}

Test(threads, a_pool_that_is_made_where_barriers_fail_uses_its_lock)
{
    forbid_barriers();
    threads_open();
    must_take_the_lock(NULL);
}

Test(threads, so_does_one_whose_barrier_fails_while_threads_use_it)
{
    cr_assert_eq(takes_no_lock(), clp_barrier_exists());
    const pthread_t sleeper = start_lingering();
    forbid_barriers();
    cr_assert_eq(stats().blocks, OBJECTS);
    end_lingering(sleeper);
    free_every(1);
    on_another_thread(must_take_the_lock, NULL);
    churn_beside_trims_and_checks();
}
#endif
