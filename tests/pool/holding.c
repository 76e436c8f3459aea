/* How much memory a pool holds, and how often it calls the driver, over phases, loops and limits.
 */
#include "fixture.h"

#include "base/mix.h"
#include "base/random.h"

static void holding_open(void)
{
    use_config((clp_pool_config){0});
}

TestSuite(holding, .init = holding_open, .fini = pool_close, .timeout = 120);

static void use_limit(size_t limit)
{
    use_simulated((clp_simulated_device){.base_alignment_bits = 4096},
                  (clp_pool_config){.limit = limit});
}

Test(holding, phases_of_different_sizes_and_kinds_reuse_each_others_memory)
{
    static const size_t sizes[] = {64 * KIB, MIB, 16 * MIB, 256 * KIB, 64 * MIB, 32 * KIB};
    static block all[4096];
    FOR_EACH_KIND(kind) for (size_t mixed = 0; mixed < 2; mixed++)
    {
        holding_open();
        for (size_t phase = 0; phase < CLP_COUNT(sizes); phase++) {
            const size_t count = 128 * MIB / sizes[phase];
            for (size_t i = 0; i < count; i++)
                all[i] = take((kind + mixed * phase) % 4, NULL, sizes[phase]);
            for (size_t i = 0; i < count; i++)
                give(NULL, all[i]);
        }
        cr_assert_leq(stats().peak_reserved, 128 * MIB / 100 * 115, "kind %d", kind);
    }
}

/* A chunk has only so many sub-buffers, so the tiny ones cannot fill those of the large. */
Test(holding, phases_of_tiny_buffers_do_not_strand_the_chunks_of_larger_ones)
{
    enum { PHASE = 64 * MIB };
    static block all[PHASE / 512];
    for (size_t tiny = 512; tiny <= 2 * KIB; tiny *= 2) {
        use_limit(0);
        for (size_t phase = 0; phase < 4; phase++) {
            const size_t size = phase % 2 ? tiny : 32 * KIB;
            for (size_t i = 0; i < PHASE / size; i++)
                all[i] = take(CLP_KIND_BUFFER, NULL, size);
            for (size_t i = 0; i < PHASE / size; i++)
                give(NULL, all[i]);
        }
        cr_assert_leq(stats().peak_reserved, PHASE / 100 * 115, "size %zu", tiny);
    }
}

Test(holding, a_temporary_freed_on_a_queue_is_not_split_while_an_idle_hole_fits_better)
{
    FOR_EACH_DEVICE_KIND(kind)
    {
        holding_open();
        cl_command_queue queue = open_queue(true);
        const block idle = take(kind, NULL, 16 * MIB), temporary = take(kind, queue, 64 * MIB);
        give(NULL, idle);
        cl_event gate = close_gate(queue);
        give(queue, temporary);
        take(kind, queue, 12 * MIB);
        take(kind, queue, 64 * MIB);
        open_gate(gate);
        cr_assert_eq(stats().driver_allocations, 2, "kind %d", kind);
    }
}

Test(holding, a_closer_idle_hole_does_not_draw_a_block_from_a_small_chunk_into_a_large_one)
{
    FOR_EACH_DEVICE_KIND(kind)
    {
        holding_open();
        cl_command_queue queue = open_queue(true);
        const block temporary = take(kind, NULL, 4 * MIB);
        give(NULL, take(kind, NULL, 32 * MIB));
        const block large = take(kind, NULL, 30 * MIB);
        give(queue, temporary);
        take(kind, queue, MIB);
        give(NULL, large);
        take(kind, NULL, 32 * MIB);
        cr_assert_eq(stats().driver_allocations, 2, "kind %d", kind);
    }
}

/* Returns the most that the pool has held. */
static uint64_t play_wide_mix(clp_kind kind, cl_command_queue queue)
{
    static block all[CLP_WIDE_MIX_LIVE];
    uint64_t seed = 1;
    memset(all, 0, sizeof all);
    for (size_t step = 0; step < 20 * CLP_COUNT(all); step++) {
        const size_t i = clp_random_below(&seed, CLP_COUNT(all));
        if (all[i].at.size)
            give(queue, all[i]);
        all[i] = take(kind, queue, clp_wide_mix_size(&seed));
    }
    return stats().peak_reserved;
}

Test(holding, blocks_of_all_sizes_need_at_most_a_quarter_more_on_a_queue_than_with_none)
{
    FOR_EACH_DEVICE_KIND(kind)
    {
        holding_open();
        const uint64_t bound = play_wide_mix(kind, NULL) / 4 * 5;
        for (size_t limited = 0; limited < 2; limited++) {
            use_config((clp_pool_config){.limit = limited * bound});
            cr_assert_leq(play_wide_mix(kind, open_queue(true)), bound, "kind %d", kind);
        }
    }
}

Test(holding, large_blocks_of_unlike_sizes_fill_a_limit)
{
    FOR_EACH_KIND(kind) for (uint64_t number = 0; number < 20; number++)
    {
        use_limit(512 * MIB);
        uint64_t seed = number;
        for (size_t live = 0; live < 505 * MIB;)
            live += take(kind, NULL, 2 * MIB + 512 * (1 + clp_random_below(&seed, 2048))).at.size;
    }
}

Test(holding, blocks_that_fit_a_limit_exactly_get_it_in_any_order)
{
    FOR_EACH_KIND(kind) for (int small_at = 0; small_at < 4; small_at++)
    {
        use_limit(20480);
        for (int i = 0; i < 4; i++)
            take(kind, NULL, i == small_at ? 2048 : 6144);
    }
}

Test(holding, lasting_blocks_among_passing_ones_leave_room_under_a_limit)
{
    FOR_EACH_KIND(kind) for (size_t size = 16 * KIB; size <= MIB; size *= 4)
    {
        use_limit(8 * MIB);
        for (size_t live = 0; live < 3 * MIB; live += size) {
            const block passing = take(kind, NULL, 4 * MIB - live);
            give(NULL, passing);
            take(kind, NULL, size);
        }
        take(kind, NULL, 4 * MIB);
    }
}

/* ---- A language model's temporaries --------------------------------------------------------- */

typedef struct model {
    size_t tokens, width, hidden, heads, shared_heads, vocabulary;
} model;

static clp_kind tensor_kind;
static size_t live_bytes, peak_bytes;

static block tensor(size_t size)
{
    block result;
    const cl_int status = try_alloc(tensor_kind, NULL, size, 512, &result);
    if (status != CL_SUCCESS)
        cr_assert_fail("kind %d: %s", tensor_kind, clp_last_error());
    peak_bytes = clp_max(peak_bytes, live_bytes += size);
    return result;
}

static void drop(block used)
{
    live_bytes -= used.at.size;
    try_free(NULL, used);
}

/* An operation that is the last to read its input. */
static block from(block input, size_t size)
{
    const block output = tensor(size);
    drop(input);
    return output;
}

static block from_both(block left, block right, size_t size)
{
    const block output = from(left, size);
    drop(right);
    return output;
}

static void infer(model m)
{
    const size_t row = 4 * m.tokens, wide = row * m.width, hidden = row * m.hidden;
    const size_t narrow = wide / m.heads * m.shared_heads, scores = row * m.tokens * m.heads;
    block state = tensor(wide);
    const block mask = tensor(row * m.tokens), positions = tensor(row);
    for (int layer = 0; layer < 12; layer++) {
        block normed = tensor(wide), queries = tensor(wide), keys = tensor(narrow);
        const block values = from(normed, narrow);
        queries = from(queries, wide);
        keys = from(keys, narrow);
        const block weights = from(from_both(queries, keys, scores), scores);
        state = from_both(state, from(from_both(weights, values, wide), wide), wide);
        normed = tensor(wide);
        const block gate = tensor(hidden), up = from(normed, hidden);
        state = from_both(state, from(from_both(gate, up, hidden), wide), wide);
    }
    drop(mask);
    drop(positions);
    drop(from(from(state, wide), row * m.vocabulary));
}

Test(holding, a_language_model_runs_at_every_limit_from_a_tenth_above_its_live_bytes)
{
    static const model models[] = {{512, 4096, 11008, 32, 8, 32000},
                                   {384, 2048, 8192, 16, 16, 50304},
                                   {1024, 768, 3072, 12, 4, 8000},
                                   {128, 5120, 13824, 40, 8, 32000}};
    FOR_EACH_KIND(kind) for (size_t i = 0; i < CLP_COUNT(models); i++)
    {
        tensor_kind = kind;
        peak_bytes = 0;
        use_limit(0);
        infer(models[i]);
        for (size_t percent = 110; percent <= 300; percent++) {
            use_limit(peak_bytes / 100 * percent);
            for (int run = 0; run < 3; run++)
                infer(models[i]);
        }
    }
}

/* ---- Loops ---------------------------------------------------------------------------------- */

/* Each round takes a few sizes, one at a time or all at once. Returns the most that was live. */
static size_t loop(clp_kind kind, uint64_t seed, bool together, int rounds)
{
    size_t sizes[4], most = 0;
    const size_t count = 2 + clp_random_below(&seed, 3);
    for (size_t i = 0; i < count; i++) {
        sizes[i] = (512 + clp_random_below(&seed, 512)) << clp_random_below(&seed, 18);
        most = together ? most + sizes[i] : clp_max(most, sizes[i]);
    }
    while (rounds-- > 0) {
        block live[CLP_COUNT(sizes)];
        for (size_t i = 0; i < count; i++) {
            live[i] = take(kind, NULL, sizes[i]);
            if (!together)
                give(NULL, live[i]);
        }
        for (size_t i = 0; together && i < count; i++)
            give(NULL, live[i]);
    }
    return most;
}

Test(holding, a_steady_loop_over_a_few_sizes_stops_calling_the_driver)
{
    static const size_t limits[] = {0, 110, 150, 250}; /* in percent of the live bytes */
    FOR_EACH_KIND(kind) for (uint64_t seed = 0; seed < 100; seed++)
    {
        const bool together = seed % 2;
        for (size_t i = 0; i < CLP_COUNT(limits); i++) {
            use_limit((loop(kind, seed, together, 0) + 2048) * limits[i] / 100);
            loop(kind, seed, together, 20);
            const uint64_t before = stats().driver_allocations;
            loop(kind, seed, together, 5);
            cr_assert_eq(stats().driver_allocations, before, "kind %d, seed %d, limit %zu", kind,
                         (int)seed, limits[i]);
        }
    }
}

/* Each block lives beside the next one or two, so none may lie in a chunk that a larger needs. */
Test(holding, a_loop_whose_blocks_overlap_in_time_keeps_running_under_a_limit)
{
    for (uint64_t number = 0; number < 200; number++) {
        uint64_t seed = number;
        size_t sizes[8], most = 0;
        const size_t count = 2 + clp_random_below(&seed, 7), beside = 2 + number % 2;
        for (size_t i = 0; i < count; i++)
            sizes[i] = (512 + clp_random_below(&seed, 512)) << (9 + clp_random_below(&seed, 9));
        for (size_t i = 0; i < count; i++)
            most = clp_max(most, sizes[i] + sizes[(i + 1) % count] +
                                     (beside == 3 ? sizes[(i + 2) % count] : 0));
        use_limit(most / 10 * 11);
        block live[3] = {0};
        for (size_t step = 0; step < 20 * count; step++) {
            give(NULL, live[step % beside]);
            live[step % beside] = take(number / 2 % 4, NULL, sizes[step % count]);
        }
    }
}

/* ---- Loose sizes ---------------------------------------------------------------------------- */

Test(holding, loose_buffers_of_changing_sizes_seldom_reach_the_driver_and_hold_little_more)
{
    static block live[4096];
    use_config((clp_pool_config){.flags = CLP_MEM_LOOSE_SIZE});
    uint64_t seed = 1, before = 0;
    for (int step = 0; step < 100000; step++) {
        block *const one = &live[clp_random_below(&seed, CLP_COUNT(live))];
        const size_t size = (256 + clp_random_below(&seed, 256)) << clp_random_below(&seed, 12);
        if (try_free(NULL, *one) || try_alloc(CLP_KIND_BUFFER, NULL, size, 0, one))
            cr_assert_fail("%s", clp_last_error());
        before = step == 80000 ? stats().driver_allocations : before;
    }
    cr_assert_leq(stats().driver_allocations - before, 20000 / 50);
    cr_assert_leq(stats().reserved, stats().requested / 2 * 3);
    cr_assert_eq(stats().sub_buffers, 0);
}
