/* Allocating on the host, and the heap as a client of its pool. */
#include "fixture.h"

#include "device/device.h"

#include <pthread.h>

TestSuite(heap_host, .init = heap_open, .fini = heap_close);

Test(heap_host, a_block_takes_its_size_rounded_to_its_alignment)
{
    static const size_t cases[][3] = {{1, 1, 1},     {12, 4, 12}, {13, 1, 13},     {13, 8, 16},
                                      {300, 4, 300}, {1, 0, 128}, {1, 4096, 4096}, {1023, 1, 1023}};
    new_heap(MIB);
    cr_assert_eq((uintptr_t)map(CL_MAP_WRITE) % 4096, 0);
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const clp_ref first = clp_heap_alloc(heap, cases[k][0], cases[k][1], NULL);
        const clp_ref second = clp_heap_alloc(heap, cases[k][0], cases[k][1], NULL);
        cr_assert(first && second - first == cases[k][2], "%u and %u", first, second);
    }
}

Test(heap_host, one_block_may_fill_the_heap_once_the_small_ones_are_gone)
{
    enum { COUNT = 40000 };
    block *const blocks = blocks_of(COUNT, 28, 4);
    new_heap(MIB);
    cr_assert_gt((COUNT - replace_on_host(blocks, COUNT)) * 28, MIB * 97 / 100);
    assert_holds(blocks, COUNT);
    mark_to_free(blocks, COUNT, 1);
    replace_on_host(blocks, COUNT);

    block *const whole = blocks_of(1, MIB - 2 * KIB, 1);
    cr_assert_eq(replace_on_host(whole, 1), 0);
    assert_holds(whole, 1);
    mark_to_free(whole, 1, 1);
    replace_in_kernel(whole, 1);
    assert_holds(whole, 1);
}

Test(heap_host, a_million_small_blocks_hold_at_most_6_percent_more_than_their_bytes)
{
    new_heap(32 * MIB);
    map(CL_MAP_WRITE);
    uint64_t bytes = 0;
    for (size_t i = 0; i < MIB; i++) {
        bytes += 12 + i % 9 * 4;
        if (!clp_heap_alloc(heap, 12 + i % 9 * 4, 4, NULL))
            cr_assert_fail("%s", clp_last_error());
    }
    cr_assert(stats().used == bytes && stats().held > bytes && stats().held < bytes * 106 / 100);
}

static bool free_three(void *user, clp_ref ref, size_t size)
{
    (void)size;
    OK(clp_heap_free(heap, ref));
    return ++*(int *)user < 3;
}

static bool add_size(void *user, clp_ref ref, size_t size)
{
    (void)ref;
    *(size_t *)user += size;
    return true;
}

Test(heap_host, a_walk_may_free_and_stop_and_needs_no_mapping)
{
    new_heap(MIB);
    map(CL_MAP_WRITE);
    for (size_t size = 10; size <= 100000; size *= 10)
        clp_heap_alloc(heap, size, 1, NULL);
    OK(clp_heap_walk(heap, NULL, free_three, &(int){0}));
    unmap();
    size_t left = 0;
    OK(clp_heap_walk(heap, cl_env.queue, add_size, &left));
    cr_assert_eq(left, 110000);
    OK(clp_heap_check(heap, cl_env.queue));
    FAILS(clp_heap_unmap(heap, cl_env.queue), CL_INVALID_OPERATION, "not mapped");
}

static void *churn(void *base)
{
    for (size_t k = 0; k < 5000; k++) {
        const clp_ref ref =
            clp_heap_alloc(heap, sizeof(void *) * (1 + k % 3), sizeof(void *), NULL);
        void *volatile *const mine = CLP_DEREF(base, ref);
        *mine = &k;
        if (*mine != &k || (k % 2 && clp_heap_free(heap, ref) != CL_SUCCESS))
            return base;
    }
    return NULL;
}

Test(heap_host, threads_may_share_a_mapping)
{
    new_heap(MIB);
    void *const base = map(CL_MAP_WRITE);
    pthread_t threads[4];
    for (size_t k = 0; k < 4; k++)
        pthread_create(&threads[k], NULL, churn, base);
    for (size_t k = 0; k < 4; k++) {
        void *failed = NULL;
        pthread_join(threads[k], &failed);
        cr_assert_null(failed);
    }
    cr_assert_eq(stats().blocks, 10000);
    OK(clp_heap_check(heap, NULL));
}

Test(heap_host, its_memory_counts_towards_the_pool_and_its_limit)
{
    clp_pool_destroy(pool);
    pool = clp_pool_create(cl_env.context, &(clp_pool_config){.limit = 8 * MIB}, NULL);
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_heap_create(pool, 9 * MIB, &status));
    FAILS(status, CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");

    new_heap(4 * MIB);
    clp_stats used;
    clp_pool_get_stats(pool, &used);
    cr_assert(used.requested > 4 * MIB && used.requested < 4 * MIB * 103 / 100 + 20 * KIB);
    block *const blocks = blocks_of(100, 50, 2);
    replace_in_kernel(blocks, 100);
    FAILS(clp_heap_grow(heap, cl_env.queue, 6 * MIB), CL_MEM_OBJECT_ALLOCATION_FAILURE, "limit");
    OK(clp_heap_grow(heap, cl_env.queue, MIB));
    cr_assert_eq(stats().capacity, 4 * MIB);
    assert_holds(blocks, 100);

    OK(clp_heap_destroy(heap, cl_env.queue));
    heap = NULL;
    clp_pool_get_stats(pool, &used);
    cr_assert_eq(used.requested, 0);
}

Test(heap_host, the_capacity_may_be_the_largest_allocation_or_4_gib)
{
    clp_device_info device;
    OK(clp_device_query(cl_env.device, &device));
    const uint64_t most = device.max_allocation < 4ULL << 30 ? device.max_allocation : 4ULL << 30;
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_heap_create(pool, most + 1, &status));
    cr_assert_eq(status, CL_INVALID_BUFFER_SIZE);

    new_heap(most);
    const uint64_t capacity = stats().capacity;
    cr_assert(capacity <= most && capacity > most / 100 * 98);
    if (device.type != CL_DEVICE_TYPE_GPU)
        return; /* the rest would take gigabytes of the host's memory twice over */
    map(CL_MAP_WRITE);
    const clp_ref bulk = clp_heap_alloc(heap, capacity - 64 * KIB - 2 * KIB, 1, NULL);
    cr_assert_neq(bulk, 0);
    unmap();
    block *const blocks = blocks_of(1024, 64, 64);
    cr_assert_eq(replace_in_kernel(blocks, 1024), 0);
    map(CL_MAP_WRITE);
    OK(clp_heap_free(heap, bulk));
    unmap();
    assert_holds(blocks, 1024);
}
