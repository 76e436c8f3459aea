#include "arena.h"

#include "base/arith.h"
#include "base/random.h"

#include <pthread.h>
#include <stdatomic.h>

static clp_jemalloc *arena;

static void open_arena(void)
{
    pool_open(CLP_SVM_DEFAULT, 0);
    arena = new_arena();
}

static void close_arena(void)
{
    clp_jemalloc_destroy(arena);
    pool_close();
}

TestSuite(threads, .init = open_arena, .fini = close_arena, .timeout = 300);

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run, argument), 0);
    return thread;
}

/* Threads return NULL, or what went wrong. */
static void finish(pthread_t thread)
{
    void *complaint = NULL;
    cr_assert_eq(pthread_join(thread, &complaint), 0);
    cr_assert_null(complaint, "%s", (const char *)complaint);
}

/* A block starts with its size, and the rest is stamped. */
static _Atomic(size_t *) mailboxes[256];

static bool is_intact(const size_t *block)
{
    return is_stamped(block + 1, *block - sizeof *block, (unsigned)*block);
}

static void *churn(void *argument)
{
    uint64_t seed = (uintptr_t)argument;
    const int flags[] = {clp_jemalloc_flags(arena), clp_jemalloc_thread_flags(arena)};
    for (int step = 0; step < 10000; step++) {
        const size_t size = 8 + clp_random_below(&seed, 8 << clp_random_below(&seed, 14));
        const uint64_t in = clp_random_below(&seed, 3), out = clp_random_below(&seed, 3);
        size_t *const block = in < 2 ? mallocx(size, flags[in]) : clp_jemalloc_malloc(arena, size);
        if (!block || !in_arena(arena, block))
            return "a block is missing, or not the arena's";
        *block = size;
        stamp(block + 1, size - sizeof *block, (unsigned)size);

        size_t *const old =
            atomic_exchange(&mailboxes[clp_random_below(&seed, CLP_COUNT(mailboxes))], block);
        if (old && !is_intact(old))
            return "a block was overwritten";
        if (old && out < 2)
            dallocx(old, flags[out]);
        else
            clp_jemalloc_free(arena, old, old && step % 2 ? *old : 0);

        if (step % 250 == 0) {
            clp_jemalloc_purge(arena);
            clp_pool_trim(pool, 0);
        }
    }
    return NULL;
}

Test(threads, blocks_pass_between_threads_intact_and_exits_strand_nothing)
{
    pthread_t threads[6];
    for (size_t i = 0; i < CLP_COUNT(threads); i++)
        threads[i] = start(churn, (void *)(i + 1));
    for (size_t i = 0; i < CLP_COUNT(threads); i++)
        finish(threads[i]);

    for (size_t i = 0; i < CLP_COUNT(mailboxes); i++) {
        size_t *const block = mailboxes[i];
        cr_assert(is_intact(block) && in_pool(block, *block));
        dallocx(block, clp_jemalloc_flags(arena));
    }
    clp_jemalloc_purge(arena);
    cr_assert_eq(pool_stats().requested, 0);
}

static void *use_a_cache(void *in)
{
    clp_jemalloc_free(in, clp_jemalloc_malloc(in, 16), 0);
    clp_jemalloc_free(in, clp_jemalloc_malloc(in, 1000), 0);
    return clp_jemalloc_thread_flags(in) == clp_jemalloc_flags(in) ? "it got no cache" : NULL;
}

Test(threads, more_come_and_go_than_jemalloc_has_caches)
{
    for (int i = 0; i < 4200; i++)
        finish(start(use_a_cache, arena));
    clp_jemalloc_purge(arena);
    cr_assert_eq(pool_stats().requested, 0);
}

static pthread_barrier_t meeting;

static void *outlive_the_arena(void *unused)
{
    (void)unused;
    void *const complaint = use_a_cache(arena);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    void *const block = clp_jemalloc_malloc(arena, 16);
    return in_arena(arena, block) ? complaint : "a block of the dead arena came back";
}

Test(threads, one_that_outlives_an_arena_starts_afresh_with_the_next)
{
    pthread_barrier_init(&meeting, NULL, 2);
    const pthread_t thread = start(outlive_the_arena, NULL);
    pthread_barrier_wait(&meeting);
    clp_jemalloc_destroy(arena);
    cr_assert_eq(pool_stats().requested, 0);
    arena = new_arena();
    pthread_barrier_wait(&meeting);
    finish(thread);
    cr_assert_gt(pool_stats().requested, 0);
}

static void *exit_at_the_meeting(void *in)
{
    void *const complaint = use_a_cache(in);
    pthread_barrier_wait(&meeting);
    return complaint;
}

Test(threads, may_exit_while_their_arena_is_destroyed)
{
    pthread_barrier_init(&meeting, NULL, 2);
    for (int round = 0; round < 300; round++) {
        clp_jemalloc *const brief = new_arena();
        const pthread_t thread = start(exit_at_the_meeting, brief);
        pthread_barrier_wait(&meeting);
        clp_jemalloc_destroy(brief);
        finish(thread);
        cr_assert_eq(pool_stats().requested, 0);
    }
}

Test(threads, do_without_a_cache_when_jemalloc_has_none_left)
{
    unsigned index = 0;
    while (mallctl("tcache.create", &index, &(size_t){sizeof index}, NULL, 0) == 0)
        continue;
    cr_assert_eq(clp_jemalloc_thread_flags(arena), clp_jemalloc_flags(arena));
    void *const block = clp_jemalloc_malloc(arena, 1000);
    cr_assert(in_pool(block, 1000));
    clp_jemalloc_free(arena, block, 0);
    clp_jemalloc_purge(arena);
    cr_assert_eq(pool_stats().requested, 0);
}

Test(threads, running_out_of_arenas_is_an_error_that_passes)
{
    clp_jemalloc *last = new_arena();
    unsigned index = 0;
    while (mallctl("arenas.create", &index, &(size_t){sizeof index}, NULL, 0) == 0)
        continue;
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_jemalloc_create_coarse(pool, &status));
    FAILS(status, CL_OUT_OF_RESOURCES, "no more arenas");

    /* The highest index of all sets the sign bit of the flags. */
    cr_assert_eq(mallctl("arena.4094.destroy", NULL, NULL, NULL, 0), 0);
    clp_jemalloc *const highest = new_arena();
    cr_assert_eq(clp_jemalloc_index(highest), 4094);
    cr_assert(in_pool(clp_jemalloc_malloc(highest, 8), 8));
    clp_jemalloc_destroy(highest);
    clp_jemalloc_destroy(last);
}

/* ---- A thread whose plain malloc uses the arena, as docs/allocators.md sets it up -------------
 */

static unsigned switch_malloc_to(unsigned index, bool cached)
{
    unsigned previous = 0;
    mallctl("thread.tcache.enabled", NULL, NULL, &cached, sizeof cached);
    mallctl("thread.arena", &previous, &(size_t){sizeof previous}, &index, sizeof index);
    return previous;
}

/* mallocx with no flags is jemalloc's malloc, also where a sanitizer has taken that name. */
static void *build_with_plain_malloc(void *result)
{
    cl_uint **const blocks = result;
    void *const older = mallocx(64, 0);
    const unsigned heap = switch_malloc_to(clp_jemalloc_index(arena), false);
    dallocx(older, 0);
    for (size_t i = 0; i < 20; i++) /* so the pool and the driver allocate from inside the hooks */
        blocks[i] = mallocx((size_t)64 << i, MALLOCX_ZERO);
    dallocx(mallocx(64, 0), 0);
    switch_malloc_to(heap, true);

    void *const newer = mallocx(64, 0);
    const bool mixed = in_arena(arena, newer);
    dallocx(newer, 0);
    return mixed ? "the heap gave out SVM" : NULL;
}

TestSuite(plain_malloc_fine, .init = open_arena, .fini = close_arena, .timeout = 300);

Test(plain_malloc_fine, gives_svm_for_a_while_and_the_pool_keeps_nothing_in_it)
{
    cl_uint *blocks[20];
    finish(start(build_with_plain_malloc, blocks));
    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        cr_assert(in_pool(blocks[i], (size_t)64 << i));
    kernel_increments(blocks[0], 16);
    cr_assert_eq(blocks[0][15], 1);

    for (size_t i = 0; i < CLP_COUNT(blocks); i++)
        dallocx(blocks[i], clp_jemalloc_flags(arena));
    clp_jemalloc_purge(arena);
    cr_assert_eq(pool_stats().requested, 0);
}

Test(plain_malloc_fine, returns_to_the_heap_when_its_thread_destroys_the_arena)
{
    clp_jemalloc *const brief = new_arena();
    switch_malloc_to(clp_jemalloc_index(brief), false);
    void *const inside = mallocx(100, 0);
    const bool was_svm = in_arena(brief, inside);
    clp_jemalloc_destroy(brief);
    cr_assert(was_svm);
    void *const after = mallocx(100, 0);
    cr_assert_eq(pool_stats().requested, 0);
    dallocx(after, 0);
}

static void *stay_in_the_arena(void *unused)
{
    (void)unused;
    const unsigned heap = switch_malloc_to(clp_jemalloc_index(arena), false);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    switch_malloc_to(heap, true);
    return NULL;
}

Test(plain_malloc_fine, keeps_its_arena_from_being_destroyed_by_another_thread)
{
    void *const block = clp_jemalloc_malloc(arena, 100);
    stamp(block, 100, 1);
    pthread_barrier_init(&meeting, NULL, 2);
    const pthread_t thread = start(stay_in_the_arena, NULL);
    pthread_barrier_wait(&meeting);
    clp_jemalloc_destroy(arena);
    pthread_barrier_wait(&meeting);
    finish(thread);
    cr_assert(strstr(clp_last_error(), "thread.arena"), "%s", clp_last_error());
    cr_assert(in_pool(block, 100) && is_stamped(block, 100, 1));
}
