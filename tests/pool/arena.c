#include "fixture.h"

static clp_arena *arena;

static void arena_open(void)
{
    pool_open();
    arena = clp_arena_create(pool, CLP_KIND_SLICE, 4096, NULL);
    cr_assert_not_null(arena);
}

static void arena_close(void)
{
    OK(clp_arena_destroy(arena, cl_env.queue));
    assert_drains();
    pool_close();
}

TestSuite(arena, .init = arena_open, .fini = arena_close);

static clp_slice bump(cl_command_queue queue, size_t size, size_t align)
{
    clp_slice slice;
    OK(clp_arena_alloc_slice(arena, queue, size, align, &slice));
    return slice;
}

Test(arena, each_slice_follows_the_last_at_its_own_alignment)
{
    const size_t start = bump(NULL, 3, 0).offset;
    cr_assert_eq(bump(NULL, 1, 1).offset, start + 3);
    cr_assert_eq(bump(NULL, 8, 8).offset, start + 8);
    cr_assert_eq(bump(NULL, 8, 0).offset, start + 128);
    cr_assert_eq(bump(NULL, 100000, 8192).offset % 8192, 0);
}

Test(arena, a_reset_frees_what_came_after_the_mark_and_nothing_before)
{
    const block lasting = {CLP_KIND_SLICE, bump(cl_env.queue, 100, 4)};
    fill(cl_env.queue, lasting, 7, NULL);
    const clp_arena_mark mark = clp_arena_get_mark(arena);
    cr_assert_eq(stats().requested, 100);
    for (int frame = 0; frame < 50; frame++) {
        for (int i = 0; i < 20; i++)
            fill(cl_env.queue, (block){CLP_KIND_SLICE, bump(cl_env.queue, 1000, 4)}, 9, NULL);
        OK(clp_arena_reset(arena, cl_env.queue, mark));
        cr_assert_eq(stats().requested, 100);
    }
    cr_assert(holds(cl_env.queue, lasting, 7));
    cr_assert_eq(stats().driver_allocations, 1);
}

Test(arena, a_block_that_serves_one_queue_is_not_shared_with_the_host)
{
    const clp_slice earlier = bump(cl_env.queue, 4096, 4);
    OK(clp_arena_reset(arena, cl_env.queue, 0));
    cr_assert(overlap(bump(cl_env.queue, 10, 4), earlier));
    cr_assert_not(overlap(bump(NULL, 10, 4), earlier));
}

Test(arena, near_the_limit_it_takes_only_what_is_asked)
{
    OK(clp_arena_destroy(arena, NULL));
    use_config((clp_pool_config){.limit = 1000});
    arena = clp_arena_create(pool, CLP_KIND_SLICE, 0, NULL);
    cr_assert_eq(bump(NULL, 900, 4).size, 900);
    clp_slice none;
    FAILS(clp_arena_alloc_slice(arena, NULL, 900, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "limit");
}

Test(arena, mistakes_are_named)
{
    cl_int status = CL_SUCCESS;
    clp_slice slice;
    cr_assert_null(clp_arena_create(pool, CLP_KIND_BUFFER, 0, &status));
    FAILS(status, CL_INVALID_VALUE, "slices or SVM");
    cr_assert_null(clp_arena_alloc_svm(arena, NULL, 4, 4, &status));
    FAILS(status, CL_INVALID_VALUE, "other kind");
    FAILS(clp_arena_alloc_slice(arena, NULL, 0, 4, &slice), CL_INVALID_BUFFER_SIZE, "0 bytes");
    FAILS(clp_arena_alloc_slice(arena, NULL, SIZE_MAX, 4, &slice), CL_INVALID_BUFFER_SIZE,
          "overflow");
    FAILS(clp_arena_alloc_slice(arena, NULL, 4, 4, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(clp_arena_alloc_slice(NULL, NULL, 4, 4, &slice), CL_INVALID_VALUE, "NULL");
    FAILS(clp_arena_reset(NULL, NULL, 0), CL_INVALID_VALUE, "NULL");
    OK(clp_arena_destroy(NULL, NULL));

    slice = bump(NULL, 4, 4);
    FAILS(clp_slice_free(pool, NULL, slice), CL_INVALID_VALUE, "arena");
    const clp_arena_mark mark = clp_arena_get_mark(arena);
    OK(clp_arena_reset(arena, NULL, 0));
    FAILS(clp_arena_reset(arena, NULL, mark), CL_INVALID_VALUE, "void");
    bump(NULL, 4, 4);
    bump(NULL, 5000, 4);
    FAILS(clp_arena_reset(arena, NULL, mark), CL_INVALID_VALUE, "void");
}
