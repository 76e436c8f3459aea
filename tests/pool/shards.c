/* Shards. They must change how long a call takes, and nothing that a program can see. */
#include "fixture.h"

#include "base/mix.h"
#include "support/inside.h"

#include <clpool/malloc.h>

#include <pthread.h>
#include <unistd.h>

static void shards_open(void)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){0});
}

TestSuite(shards, .init = shards_open, .fini = pool_close, .timeout = 300);

#define FOR_SLICES_AND_SVM(kind) \
    for (clp_kind kind = CLP_KIND_SLICE; (kind) <= CLP_KIND_SVM; (kind)++)

enum { COUNT = 2000 };

static block blocks[COUNT];

static uint64_t blocks_in_own_shard(void)
{
    return clp_own_shard(&pool->shards) ? clp_own_shard(&pool->shards)->blocks.live : 0;
}

/* Returns the bytes requested. */
static uint64_t take_all(clp_kind kind)
{
    uint64_t requested = 0;
    act_contended(pool);
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = take(kind, NULL, 1001 + i);
        requested += 1001 + i;
    }
    cr_assert_gt(blocks_in_own_shard(), COUNT / 2);
    return requested;
}

static void *give_all(void *unused)
{
    for (size_t i = 0; i < COUNT; i++)
        give(NULL, blocks[i]);
    return unused;
}

static void run_on_thread(void *(*body)(void *))
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, body, NULL), 0);
    pthread_join(thread, NULL);
}

static void *take_one(void *in_shard)
{
    const block one = take(CLP_KIND_SVM, NULL, 1000);
    *(bool *)in_shard = blocks_in_own_shard();
    give(NULL, one);
    return NULL;
}

Test(shards, threads_get_them_only_after_they_have_often_had_to_wait)
{
    bool in_shard = false;
    size_t waits = 0;
    for (size_t i = 0; i < 100; i++)
        take_one(&in_shard);
    for (; !in_shard && waits < 10000; waits++) {
        pthread_t thread;
        clp_lock(&pool->store);
        cr_assert_eq(pthread_create(&thread, NULL, take_one, &in_shard), 0);
        usleep(1000);
        clp_unlock(&pool->store);
        pthread_join(thread, NULL);
    }
    cr_assert(in_shard && waits >= CLP_CONTENDED);
}

static bool add_size(void *sum, const clp_walk_entry *entry)
{
    *(uint64_t *)sum += entry->is_chunk ? 0 : entry->size;
    return true;
}

Test(shards, the_counters_and_the_walk_see_their_blocks)
{
    FOR_SLICES_AND_SVM(kind)
    {
        shards_open();
        const uint64_t requested = take_all(kind);
        uint64_t walked = 0;
        for (int walks = 0; walks < 2; walks++) {
            const clp_stats now = stats();
            cr_assert(now.blocks == COUNT && now.allocations == COUNT);
            cr_assert(now.requested == requested && now.padding == COUNT / 4 * (3 + 2 + 1));
            OK(clp_pool_walk(pool, add_size, &walked));
        }
        cr_assert_eq(walked, 2 * requested);
        give_all(NULL);
        assert_drains();
    }
}

Test(shards, another_thread_may_free_their_blocks_and_that_ends_leasing)
{
    FOR_SLICES_AND_SVM(kind)
    {
        take_all(kind);
        run_on_thread(give_all);
        cr_assert(stats().blocks == 0 && stats().padding == 0);
        cr_assert_lt(pool->shards.contention, CLP_CONTENDED);
        assert_drains();
    }
}

Test(shards, mistakes_are_named_and_change_nothing)
{
    take_all(CLP_KIND_SVM);
    char *const live = (char *)blocks[COUNT - 1].at.offset;
    FAILS(clp_svm_free(pool, NULL, live + 4), CL_INVALID_VALUE, "4 bytes past the start");
    give_all(NULL);
    take_all(CLP_KIND_SVM);
    give(NULL, blocks[COUNT - 1]);
    FAILS(try_free(NULL, blocks[COUNT - 1]), CL_INVALID_VALUE, "double free");
    cr_assert_eq(stats().blocks, COUNT - 1);
}

Test(shards, their_blocks_are_aligned)
{
    take_all(CLP_KIND_SVM);
    const uint64_t before = blocks_in_own_shard();
    for (size_t i = 0; i < 100; i++) {
        const size_t align = (size_t)1 << i % 13;
        const uintptr_t address = (uintptr_t)clp_svm_alloc(pool, NULL, 301, align, NULL);
        cr_assert(address && address % align == 0);
    }
    cr_assert_gt(blocks_in_own_shard(), before);
}

Test(shards, a_large_block_stays_out_of_the_chunks_of_small_ones)
{
    act_contended(pool);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = take(CLP_KIND_SVM, NULL, 50 * KIB);
    give_all(NULL);
    take(CLP_KIND_SVM, NULL, 257 * KIB);
    cr_assert_eq(blocks_in_own_shard(), 0);
}

Test(shards, slices_and_svm_in_turn_keep_a_lease_each)
{
    FOR_SLICES_AND_SVM(kind)
    give(NULL, take(kind, NULL, 1000));
    act_contended(pool);
    FOR_SLICES_AND_SVM(kind)
    give(NULL, take(kind, NULL, 1000));
    cr_assert_eq(stats().idle, 0);
}

Test(shards, leasing_stops_where_it_keeps_failing)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.chunk_size = 16 * KIB});
    act_contended(pool);
    for (size_t i = 0; i < 100; i++)
        give(NULL, take(CLP_KIND_SVM, NULL, 1000));
    cr_assert_lt(pool->shards.contention, CLP_CONTENDED);
}

Test(shards, one_that_is_mostly_free_is_recalled_before_the_pool_grows)
{
    act_contended(pool);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = take(CLP_KIND_SVM, NULL, 32 * KIB);
    for (size_t i = 0; i < COUNT; i++)
        if (i % 25)
            give(NULL, blocks[i]);
    const uint64_t before = stats().reserved;
    clp_arena *const outside = clp_arena_create(pool, CLP_KIND_SVM, 32 * KIB, NULL);
    for (size_t i = 0; i < COUNT * 3 / 4; i++) {
        give(NULL, take(CLP_KIND_SVM, NULL, 1000)); /* the shard is never idle */
        cr_assert(clp_arena_alloc_svm(outside, NULL, 32 * KIB, 4, NULL));
    }
    cr_assert_eq(stats().reserved, before);
    OK(clp_arena_destroy(outside, NULL));
}

Test(shards, their_blocks_can_be_measured)
{
    take_all(CLP_KIND_SVM);
    cr_assert_eq(clp_usable_size(pool, (void *)blocks[COUNT - 1].at.offset), 1000 + COUNT);
}

Test(shards, they_give_back_most_of_what_they_no_longer_use)
{
    act_contended(pool);
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = take(CLP_KIND_SVM, NULL, 50 * KIB);
    cr_assert_gt(clp_own_shard(&pool->shards)->leased, 50 * MIB);
    give_all(NULL);
    cr_assert_leq(clp_own_shard(&pool->shards)->leased, CLP_LEASE_BYTES);
    cr_assert_gt(stats().idle, stats().reserved * 3 / 4);
}

Test(shards, what_they_hold_is_given_back_rather_than_fail)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = 16 * MIB});
    take_all(CLP_KIND_SVM);
    give_all(NULL);
    cr_assert_gt(clp_own_shard(&pool->shards)->leased, 0);
    take(CLP_KIND_BUFFER, NULL, 16 * MIB);
}

static void *expect_none(void *unused)
{
    act_contended(pool);
    cr_assert_null(clp_own_shard(&pool->shards));
    return unused;
}

Test(shards, a_limit_allows_one_for_every_16_mib)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = 15 * MIB});
    expect_none(NULL);
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = 16 * MIB});
    act_contended(pool);
    cr_assert(clp_own_shard(&pool->shards));
    run_on_thread(expect_none);
}

static void *take_all_and_keep_few(void *unused)
{
    take_all(CLP_KIND_SVM);
    for (size_t i = 0; i < COUNT; i++)
        if (i % 100)
            give(NULL, blocks[i]);
    return unused;
}

Test(shards, the_holes_that_an_exited_thread_left_serve_the_others)
{
    run_on_thread(take_all_and_keep_few);
    const uint64_t before = stats().reserved;
    for (size_t i = 0; i < COUNT; i++)
        take(CLP_KIND_SVM, NULL, 1001 + i);
    cr_assert_lt(stats().reserved, before * 3 / 2);
}

/* ---- All at once ---------------------------------------------------------------------------- */

enum { WORKERS = 4, OWN = 256, STEPS = 60000 };

static _Atomic(void *) passed;
static atomic_int working;

/* Two blocks at one address would make one of the two frees fail. */
static void *churn(void *number)
{
    uint64_t seed = (uintptr_t)number;
    void *own[OWN] = {0};
    cl_int status = CL_SUCCESS;
    for (size_t step = 0; step < STEPS + OWN; step++) {
        void **const slot = &own[step < STEPS ? clp_random_below(&seed, OWN) : step - STEPS];
        if (step % 500 == 0) {
            act_contended(pool);
            *slot = atomic_exchange(&passed, *slot);
        }
        status |= clp_svm_free(pool, NULL, *slot);
        *slot = step < STEPS ? clp_svm_alloc(pool, NULL, clp_wide_mix_size(&seed), 4, NULL) : NULL;
        status |= step < STEPS && !*slot;
    }
    clp_shard *const shard = clp_own_shard(&pool->shards);
    clp_brief_acquire(&shard->blocks.lock);
    const uint64_t in_shard = shard->blocks.allocations;
    clp_brief_release(&shard->blocks.lock);
    working--;
    return status == CL_SUCCESS && in_shard > 0 ? NULL : &working;
}

Test(shards, they_survive_trims_checks_and_blocks_that_change_hands)
{
    pthread_t workers[WORKERS];
    working = WORKERS;
    for (uintptr_t i = 0; i < WORKERS; i++)
        cr_assert_eq(pthread_create(&workers[i], NULL, churn, (void *)(i + 1)), 0);
    while (working) {
        cr_assert_leq(stats().blocks, WORKERS * OWN + 1);
        clp_pool_trim(pool, 0);
        usleep(1000);
        OK(clp_pool_check(pool));
        usleep(1000);
    }
    for (size_t i = 0; i < WORKERS; i++) {
        void *failed = NULL;
        pthread_join(workers[i], &failed);
        cr_assert_null(failed);
    }
    cr_assert_eq(stats().allocations, WORKERS * STEPS);
    OK(clp_svm_free(pool, NULL, passed));
    assert_drains();
}
