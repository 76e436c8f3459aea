/* What no real device here can show: other alignments, a full device, and very many blocks. */
#include "fixture.h"

#include "base/mix.h"
#include "support/inside.h"

#include <stdlib.h>

static void simulated_open(void)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){0});
}

TestSuite(simulated, .init = simulated_open, .fini = pool_close);

typedef struct survey {
    size_t offset_bits, largest_chunk, in_chunk, most_in_chunk;
} survey;

static bool add_to_survey(void *user, const clp_walk_entry *entry)
{
    survey *const result = user;
    result->offset_bits |= entry->offset;
    result->largest_chunk = clp_max(result->largest_chunk, entry->is_chunk ? entry->size : 0);
    result->in_chunk = entry->is_chunk ? 0 : result->in_chunk + 1;
    result->most_in_chunk = clp_max(result->most_in_chunk, result->in_chunk);
    return true;
}

static survey take_survey(void)
{
    survey result = {0};
    OK(clp_pool_walk(pool, add_to_survey, &result));
    return result;
}

/* The largest power of two that all the origins are multiples of. */
static size_t alignment_with(const cl_device_id *users, cl_uint count)
{
    const clp_simulated_device devices[] = {{.base_alignment_bits = 1024},
                                            {.base_alignment_bits = 2048}};
    clp_pool_destroy(pool);
    pool = clp_pool_create_simulated(
        devices, 2, &(clp_pool_config){.devices = users, .num_devices = count}, NULL);
    const size_t sizes[] = {676, 676, 100, 100, 100};
    for (size_t i = 0; i < CLP_COUNT(sizes); i++)
        take(CLP_KIND_BUFFER, NULL, sizes[i]);
    return (size_t)1 << clp_lowest_bit(take_survey().offset_bits);
}

Test(simulated, buffers_suit_every_device_unless_the_config_names_some)
{
    cl_device_id lenient = clp_simulated_device_id(0), strict = clp_simulated_device_id(1);
    cr_assert_eq(alignment_with(NULL, 0), 256);
    cr_assert_eq(alignment_with(&strict, 1), 256);
    cr_assert_eq(alignment_with(&lenient, 1), 128);
}

Test(simulated, a_device_that_reports_1024_aligns_to_128_bytes)
{
    for (int i = 0; i < 1000; i++)
        take(CLP_KIND_BUFFER, NULL, 100);
    cr_assert_eq(stats().requested + stats().padding, 128000);
}

Test(simulated, no_chunk_exceeds_the_maximum_allocation)
{
    enum { MOST = 100001 };
    FOR_EACH_DEVICE_KIND(kind)
    {
        use_simulated((clp_simulated_device){.max_allocation = MOST}, (clp_pool_config){0});
        for (int i = 0; i < 200; i++)
            take(kind, NULL, 40000);
        take(kind, NULL, MOST);
        block none;
        FAILS(try_alloc(kind, NULL, MOST + 1, 4, &none), CL_INVALID_BUFFER_SIZE, "100001");
        cr_assert_eq(take_survey().largest_chunk, MOST);
    }
    block none;
    FAILS(try_alloc(CLP_KIND_SVM, NULL, MOST, 4096, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "aligning");
}

Test(simulated, chunks_start_small_and_grow_with_what_is_held)
{
    take(CLP_KIND_SLICE, NULL, 1000);
    cr_assert_leq(stats().reserved, 256 * KIB);
    for (int i = 0; i < 1000; i++)
        take(CLP_KIND_SLICE, NULL, 100 * KIB);
    cr_assert_lt(stats().driver_allocations, 70);
    cr_assert_lt(stats().reserved, 1.1 * (double)stats().requested);
}

Test(simulated, a_full_device_is_used_to_the_last_block_and_then_explained)
{
    FOR_EACH_KIND(kind)
    {
        use_simulated((clp_simulated_device){.memory = 10 * MIB}, (clp_pool_config){0});
        give(NULL, take((kind + 1) % 3, NULL, 9 * MIB));
        block last = {0}, none;
        for (int i = 0; i < 160; i++)
            last = take(kind, NULL, i < 150 ? 64 * KIB : KIB);
        while (try_alloc(kind, NULL, 64 * KIB, 4, &none) == CL_SUCCESS)
            last = none;
        FAILS(try_alloc(kind, NULL, 64 * KIB, 4, &none), CL_MEM_OBJECT_ALLOCATION_FAILURE,
              "out of memory");
        cr_assert_gt(stats().reserved, 10 * MIB - 64 * KIB);
        give(NULL, last);
        take(kind, NULL, last.at.size);
    }
}

Test(simulated, a_small_lasting_block_does_not_pin_a_huge_chunk)
{
    FOR_EACH_KIND(kind) for (size_t size = 16; size <= 64 * MIB; size *= 4)
    {
        simulated_open();
        give(NULL, take(kind, NULL, 8000 * (size_t)MIB));
        take(kind, NULL, size);
        clp_pool_trim(pool, 0);
        cr_assert_leq(stats().reserved, clp_max(64 * size, 8 * MIB), "%zu bytes", size);
    }
}

Test(simulated, under_a_limit_a_small_block_takes_any_hole_rather_than_fail)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = 16 * MIB});
    give(NULL, take(CLP_KIND_SVM, NULL, 16 * MIB));
    take(CLP_KIND_SVM, NULL, 16 * MIB - 128 * KIB);
    take(CLP_KIND_SVM, NULL, 12);
    cr_assert_eq(stats().reserved, 16 * MIB);
}

Test(simulated, under_a_limit_many_size_classes_do_not_crowd_out_the_rest)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = MIB});
    block any;
    for (size_t size = 1; size <= 256; size++)
        OK(try_alloc(CLP_KIND_SVM, NULL, size, 1, &any));
    take(CLP_KIND_SVM, NULL, MIB / 2);
}

Test(simulated, sub_buffers_to_a_chunk_are_bounded_and_their_space_comes_back)
{
    enum { COUNT = 20000 };
    static block all[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        all[i] = take(CLP_KIND_BUFFER, NULL, i % 300 ? 100 : 200 * KIB);
    cr_assert_eq(take_survey().most_in_chunk, 256);
    cr_assert_lt(stats().reserved, 3 * stats().requested);
    OK(clp_pool_check(pool));
    for (size_t i = 0; i < COUNT; i++)
        give(NULL, all[i]);
    cr_assert_eq(stats().idle, stats().reserved);
    assert_drains();
}

Test(simulated, tiny_buffers_do_not_get_chunks_sized_for_earlier_large_ones)
{
    for (int i = 0; i < 1000; i++)
        take(CLP_KIND_BUFFER, NULL, 256 * KIB);
    const uint64_t before = stats().reserved;
    for (int i = 0; i < 50000; i++)
        take(CLP_KIND_BUFFER, NULL, 128);
    cr_assert_lt(stats().reserved - before, 16 * MIB);
}

Test(simulated, the_bound_on_sub_buffers_gives_way_before_an_allocation_fails)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.limit = MIB});
    give(NULL, take(CLP_KIND_BUFFER, NULL, MIB));
    take(CLP_KIND_BUFFER, NULL, MIB / 2);
    for (int i = 0; i < MIB / 2 / 128; i++)
        take(CLP_KIND_BUFFER, NULL, 128);
    cr_assert_eq(stats().requested, MIB);
}

Test(simulated, a_block_stays_out_of_a_huge_chunk_that_another_has_split)
{
    give(NULL, take(CLP_KIND_SLICE, NULL, 4096 * (size_t)MIB));
    const block passing = take(CLP_KIND_SLICE, NULL, 100 * MIB);
    take(CLP_KIND_SLICE, NULL, 9 * MIB);
    give(NULL, passing);
    clp_pool_trim(pool, 0);
    cr_assert_leq(stats().reserved, 64 * 9 * MIB);
}

Test(simulated, odd_chunk_sizes_work)
{
    block any;
    use_simulated((clp_simulated_device){0},
                  (clp_pool_config){.single_chunk = true, .chunk_size = 1001});
    OK(try_alloc(CLP_KIND_SLICE, NULL, 1001, 0, &any));
    cr_assert_eq(stats().reserved, 1004);

    use_simulated((clp_simulated_device){.max_allocation = MIB},
                  (clp_pool_config){.chunk_size = SIZE_MAX});
    take(CLP_KIND_SLICE, NULL, 1000);
    cr_assert_eq(stats().reserved, MIB);

    use_simulated((clp_simulated_device){0}, (clp_pool_config){.single_chunk = true, .limit = MIB});
    take(CLP_KIND_BUFFER, NULL, 16);
    FAILS(try_alloc(CLP_KIND_SLICE, NULL, 16, 4, &any), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "the limit is");
}

Test(simulated, a_frames_handles_are_used_again_but_not_without_bound)
{
    static block all[10000];
    const size_t counts[] = {500, CLP_COUNT(all)};
    for (size_t c = 0; c < CLP_COUNT(counts); c++) {
        simulated_open();
        uint64_t before = 0;
        for (int frame = 0; frame < 6; frame++) {
            before = stats().sub_buffers;
            for (size_t i = 0; i < counts[c]; i++)
                all[i] = take(CLP_KIND_BUFFER, NULL, 1000);
            for (size_t i = 0; i < counts[c]; i++)
                give(NULL, all[i]);
        }
        const uint64_t created = stats().sub_buffers - before;
        cr_assert(c == 0 ? created == 0 : created >= counts[c] - 4096, "%d created", (int)created);
    }
}

Test(simulated, whole_buffers_of_ever_new_sizes_do_not_pile_up)
{
    for (size_t i = 0; i < 1000; i++)
        OK(clp_buffer_free(pool, NULL,
                           clp_buffer_alloc_whole(pool, NULL, (i < 500 ? 1 : 10 * MIB) + i, NULL)));
    cr_assert_lt(stats().peak_reserved, 80 * MIB);
    cr_assert_leq(stats().chunks, 66);
}

Test(simulated, a_million_small_objects_cost_little_beyond_their_bytes)
{
    uint64_t seed = 1, requested = 0;
    for (int i = 0; i < 1000000; i++) {
        const size_t size = clp_small_mix_size(&seed);
        requested += clp_svm_alloc(pool, NULL, size, 4, NULL) ? size : 0;
    }
    const clp_stats now = stats();
    cr_assert(now.requested == requested && now.blocks == 1000000);
    cr_assert_leq(now.padding + now.metadata, requested * 3 / 100);
    cr_assert_leq(now.reserved + now.metadata, requested * 112 / 100);
}

Test(simulated, slabs_that_empty_serve_other_sizes_without_a_trim)
{
    static void *all[100000];
    for (size_t size = 20; size <= 36; size += 4) {
        for (size_t i = 0; i < 2000000 / size; i++)
            all[i] = clp_svm_alloc(pool, NULL, size, 4, NULL);
        for (size_t i = 0; i < 2000000 / size; i++)
            if (clp_svm_free(pool, NULL, all[i]) != CL_SUCCESS)
                cr_assert_fail("%s", clp_last_error());
    }
    cr_assert_lt(stats().peak_reserved, 3000000);
}

static int by_place(const void *left, const void *right)
{
    const clp_slice *const a = &((const block *)left)->at, *const b = &((const block *)right)->at;
    if (a->buffer != b->buffer)
        return (uintptr_t)a->buffer < (uintptr_t)b->buffer ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

Test(simulated, random_blocks_are_aligned_disjoint_and_counted)
{
    enum { LIVE = 3000 };
    static block all[LIVE];
    uint64_t seed = 7, requested = 0;
    for (int step = 0; step < 200000; step++) {
        block *const one = &all[step < LIVE ? step : (int)clp_random_below(&seed, LIVE)];
        const size_t size = 1 + clp_random_below(&seed, UINT64_C(4) << clp_random_below(&seed, 20));
        const size_t align = (size_t)1 << clp_random_below(&seed, 11);
        requested += size - one->at.size;
        if (one->kind == CLP_KIND_SVM && step % 3 == 0 &&
            resize_in_place(pool, (void *)one->at.offset, size))
            one->at.size = size;
        else if (try_free(NULL, *one) ||
                 try_alloc(clp_random_below(&seed, 3), NULL, size, align, one) ||
                 one->at.offset % align)
            cr_assert_fail("step %d: %s", step, clp_last_error());
        if (step % 10000 != 9999)
            continue;
        OK(clp_pool_check(pool));
        cr_assert_eq(stats().requested, requested);
        qsort(all, LIVE, sizeof *all, by_place);
        for (size_t i = 1; i < LIVE; i++)
            if (overlap(all[i - 1].at, all[i].at))
                cr_assert_fail("step %d: two blocks overlap", step);
    }
}

Test(simulated, a_rest_too_small_for_any_block_costs_no_node_and_is_not_padding)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){0});
    enum { PAIRS = 1000 };
    static block gaps[PAIRS];
    for (size_t i = 0; i < PAIRS; i++) {
        gaps[i] = take(CLP_KIND_SVM, NULL, 1100);
        take(CLP_KIND_SVM, NULL, 1100);
    }
    const uint64_t metadata = stats().metadata;
    for (size_t i = 0; i < PAIRS; i++) {
        give(NULL, gaps[i]);
        gaps[i] = take(CLP_KIND_SVM, NULL, 1001);
    }
    cr_assert_eq(stats().metadata, metadata);
    cr_assert_eq(stats().padding, 3 * PAIRS);
    for (size_t i = 0; i < PAIRS; i += 2)
        cr_assert(resize_in_place(pool, (void *)gaps[i].at.offset, 998));
    cr_assert_eq(stats().padding, 3 * PAIRS / 2 + 2 * PAIRS / 2);
    for (size_t i = 0; i < PAIRS; i++)
        give(NULL, gaps[i]);
    cr_assert_eq(stats().padding, 0);
}

Test(simulated, bounded_memory_can_be_used_to_its_last_bytes)
{
    const clp_pool_config configs[] = {{.single_chunk = true, .chunk_size = 4000},
                                       {.limit = 4000, .chunk_size = 4000}};
    for (size_t i = 0; i < CLP_COUNT(configs); i++) {
        use_simulated((clp_simulated_device){0}, configs[i]);
        take(CLP_KIND_SLICE, NULL, 1000);
        take(CLP_KIND_SLICE, NULL, 2900);
        take(CLP_KIND_SLICE, NULL, 100);
    }
}

Test(simulated, whole_buffers_are_found_again_among_many_of_a_similar_size)
{
    use_simulated((clp_simulated_device){0}, (clp_pool_config){.whole_buffers = true});
    block frame[600];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < CLP_COUNT(frame); i++)
            frame[i] = take(CLP_KIND_BUFFER, NULL, i < 300 ? 1000000 : 1000004);
        for (size_t i = 0; i < CLP_COUNT(frame); i++)
            give(NULL, frame[i]);
    }
    cr_assert_eq(stats().driver_allocations, CLP_COUNT(frame));
}
