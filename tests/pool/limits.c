#include "fixture.h"

TestSuite(limits, .init = pool_open, .fini = pool_close);

Test(limits, idle_and_pending_chunks_make_way_for_a_larger_request)
{
    FOR_EACH_KIND(kind)
    {
        use_config((clp_pool_config){.limit = 16 * MIB});
        give(NULL, take(kind, NULL, 8 * MIB));
        const block second = take(kind, cl_env.queue, 12 * MIB);
        fill(cl_env.queue, second, 1, NULL);
        give(cl_env.queue, second);
        take(kind, cl_env.queue, 16 * MIB);
        cr_assert_eq(stats().peak_reserved, 16 * MIB);
    }
}

Test(limits, one_kinds_caches_make_way_for_another_kind)
{
    use_config((clp_pool_config){.limit = 4 * MIB});
    FOR_EACH_KIND(kind)
    {
        give(NULL, take(kind, NULL, 12));
        give(cl_env.queue, take(kind, NULL, 24));
    }
    take(CLP_KIND_BUFFER, NULL, 4 * MIB);
    cr_assert_eq(stats().chunks, 1);
}

Test(limits, the_message_states_the_request_what_is_live_and_held_and_the_largest_hole)
{
    use_config((clp_pool_config){.limit = MIB, .chunk_size = MIB});
    const block kept = take(CLP_KIND_SLICE, NULL, 1000000);
    block none;
    FAILS(try_alloc(CLP_KIND_SLICE, NULL, 50000, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "50000 bytes at alignment 4: the limit is 1048576 bytes; 1000000 bytes are live, 0 "
          "pending and 1048576 held, and the largest hole is 48576");
    give(NULL, kept);
    take(CLP_KIND_SLICE, NULL, 50000);
}

Test(limits, trim_stops_at_what_it_is_told_to_keep)
{
    block all[4];
    for (size_t i = 0; i < CLP_COUNT(all); i++)
        all[i] = take(CLP_KIND_BUFFER, NULL, 2 * MIB);
    for (size_t i = 1; i < CLP_COUNT(all); i++)
        give(NULL, all[i]);
    cr_assert_eq(stats().idle, 6 * MIB);
    cr_assert_eq(clp_pool_trim(pool, SIZE_MAX), 0);
    cr_assert_eq(clp_pool_trim(pool, 5 * MIB), 4 * MIB);
    cr_assert_eq(clp_pool_trim(pool, 0), 2 * MIB);
    cr_assert_eq(stats().reserved, 2 * MIB);
}
