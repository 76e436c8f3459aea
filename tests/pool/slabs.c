/* The fast paths for small objects, which must be as strict as the general one. */
#include "fixture.h"

#include "base/random.h"
#include "support/inside.h"

#include <pthread.h>

static void slabs_open(void)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){0});
}

TestSuite(slabs, .init = slabs_open, .fini = pool_close);

enum { OBJECTS = 100000 };

static char *objects[OBJECTS];

static void *free_first(void *unused)
{
    OK(clp_svm_free(pool, NULL, objects[0]));
    return unused;
}

static void allocate(size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        objects[i] = clp_svm_alloc(pool, NULL, size, 4, NULL);
}

Test(slabs, a_warm_class_refuses_an_alignment_that_is_no_power_of_two)
{
    for (size_t size = 1; size <= 16; size++) {
        OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, size, 1, NULL)));
        OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, size, 4, NULL)));
    }
    for (size_t size = 1; size <= 16; size++) {
        cl_int status = CL_SUCCESS;
        cr_assert_null(clp_svm_alloc(pool, NULL, size, 3, &status));
        FAILS(status, CL_INVALID_VALUE, "power of two");
    }
}

Test(slabs, a_slice_is_not_taken_for_one_at_its_offset_in_another_buffer)
{
    const block live = take(CLP_KIND_SLICE, NULL, 8);
    for (uintptr_t other = 1; other < 5000; other++) {
        clp_slice foreign = live.at;
        foreign.buffer = (cl_mem)((uintptr_t)foreign.buffer + 16 * other);
        FAILS(clp_slice_free(pool, NULL, foreign), CL_INVALID_VALUE, "not from this pool");
    }
    give(NULL, live);
}

/* A thread has shortcuts for 4 MiB of slabs, and addresses 64 MiB apart have the same. */
Test(slabs, small_objects_whose_slabs_share_a_shortcut_are_told_apart)
{
    objects[0] = clp_svm_alloc(pool, NULL, 200, 4, NULL);
    FAILS(clp_svm_free(pool, NULL, objects[0] + 64 * MIB), CL_INVALID_VALUE, "not from this pool");
    FAILS(clp_svm_free(pool, NULL, (void *)200), CL_INVALID_VALUE, "not from this pool");
    for (size_t i = 1; i < OBJECTS; i++)
        objects[i] = clp_svm_alloc(pool, NULL, i % 2 ? 120 : 200, 4, NULL);
    for (size_t i = 0; i < OBJECTS; i++)
        OK(clp_svm_free(pool, NULL, objects[i]));
    assert_drains();
    for (size_t i = 0; i < OBJECTS; i += 50)
        FAILS(clp_svm_free(pool, NULL, objects[i]), CL_INVALID_VALUE, "not from this pool");
}

Test(slabs, a_slab_that_has_gone_leaves_no_shortcut)
{
    allocate(1, 24);
    OK(clp_svm_free(pool, NULL, objects[0]));
    assert_drains();
    clp_shortcut *const shortcut = clp_directory_shortcut(
        &clp_cache_find(&pool->caches)->slabs.directory, (uintptr_t)objects[0]);
    cr_assert_geq((uintptr_t)objects[0] - shortcut->address, CLP_SLAB_BYTES);
}

Test(slabs, the_owner_cannot_free_again_what_another_thread_has_freed)
{
    allocate(100, 24);
    on_another_thread(free_first, NULL);
    FAILS(clp_svm_free(pool, NULL, objects[0]), CL_INVALID_VALUE, "double free");
    cr_assert_eq(stats().blocks, 99);
}

Test(slabs, an_object_that_has_a_node_keeps_its_slab_off_the_fast_path)
{
    allocate(100, 24);
    cr_assert(resize_in_place(pool, objects[1], 20)); /* which gives it one */
    on_another_thread(free_first, NULL);
    clp_pool_trim(pool, 0);
    OK(clp_svm_free(pool, NULL, objects[1]));
    cr_assert_eq(stats().requested, 98 * 24);
}

static void *allocate_some(void *unused)
{
    allocate(100, 24);
    return unused;
}

Test(slabs, an_object_that_has_a_node_keeps_an_inherited_slab_off_it_too)
{
    take(CLP_KIND_SVM, NULL, 4); /* this thread has a cache of its own */
    on_another_thread(allocate_some, NULL);
    cr_assert(resize_in_place(pool, objects[1], 20));
    take(CLP_KIND_SVM, NULL, 24);
    OK(clp_svm_free(pool, NULL, objects[1]));
    cr_assert_eq(stats().requested, 4 + 100 * 24);
}

Test(slabs, one_free_by_another_thread_does_not_slow_its_slab_for_good)
{
    allocate(100, 24);
    on_another_thread(free_first, NULL);
    for (size_t i = 0; i < 1000; i++)
        OK(clp_svm_free(pool, NULL, clp_svm_alloc(pool, NULL, 24, 4, NULL)));
    cr_assert_null(clp_cache_find(&pool->caches)->slabs.inbox);
}

Test(slabs, what_the_last_freed_objects_pin_is_used_before_the_pool_grows)
{
    uint64_t seed = 1;
    allocate(OBJECTS, 64);
    for (size_t left = OBJECTS; left > 0; left--) {
        char **const one = &objects[clp_random_below(&seed, left)];
        OK(clp_svm_free(pool, NULL, *one));
        *one = objects[left - 1];
    }
    const uint64_t before = stats().reserved;
    for (uint64_t taken = 0; taken < before * 3 / 4; taken += 64 * KIB)
        take(CLP_KIND_SVM, NULL, 64 * KIB);
    cr_assert_eq(stats().reserved, before);
}
