/* The command's figures, against sums by hand, brute force and the library called directly. */
#include "helpers.h"

#include "base/random.h"
#include "pool/private.h"

#include <clpool/range.h>

enum { ROWS = 400, TIMES = 60 };

/* Times that differ in high and in low bytes, with many ties. */
static uint64_t nth_time(uint64_t n)
{
    return n / 8 << 56 | n % 8 * 100;
}

static const char *random_trace(row rows[ROWS], uint64_t seed, bool mixed_alignments)
{
    for (size_t i = 0; i < ROWS; i++) {
        const uint64_t start = clp_random_below(&seed, TIMES - 1);
        rows[i].lower = nth_time(start);
        rows[i].upper = nth_time(start + 1 + clp_random_below(&seed, TIMES - 1 - start));
        const uint64_t bound = UINT64_C(1) << clp_random_below(&seed, 22);
        rows[i].size = 1 + clp_random_below(&seed, bound);
        rows[i].alignment = mixed_alignments ? UINT64_C(1) << clp_random_below(&seed, 15) : 1;
    }
    return trace_of_rows(rows, ROWS);
}

static uint64_t round_up(uint64_t size, uint64_t align)
{
    return (size + align - 1) / align * align;
}

/* The first of the classes that jemalloc's manual lists which holds the size and keeps the
 * alignment. Large classes, from 16 KiB, are placed at any alignment. */
static uint64_t jemalloc_class(uint64_t size, uint64_t align)
{
    for (uint64_t class = 8, spacing = 8;; class += spacing) {
        if (class >= size && (class >= 16384 || (class % align == 0 && align <= 4096)))
            return class;
        if (class == 16 || class == 8 * spacing)
            spacing *= 2;
    }
}

static uint64_t peak(const row *rows, uint64_t (*rounded)(uint64_t, uint64_t), uint64_t align)
{
    uint64_t most = 0;
    for (uint64_t n = 0; n < TIMES; n++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < ROWS; i++)
            if (rows[i].lower <= nth_time(n) && nth_time(n) < rows[i].upper)
                sum += rounded(rows[i].size, clp_max(align, rows[i].alignment));
        most = clp_max(most, sum);
    }
    return most;
}

Test(replay, live_bytes_and_the_rounding_models_match_brute_force)
{
    row rows[ROWS];
    for (int mixed = 0; mixed < 2; mixed++) {
        const json_t *const study = STUDY(random_trace(rows, 1, mixed));
        for (uint64_t align = 1; align <= 4096; align *= 2) {
            const json_t *const driver = result_of(study, "driver", align);
            cr_assert_eq(member(driver, "peak_reserved"), peak(rows, round_up, align));
            cr_assert_eq(member(driver, "driver_allocations"), ROWS);
            cr_assert_eq(member(result_of(study, "jemalloc", align), "peak_reserved"),
                         peak(rows, jemalloc_class, align));
        }
        if (!mixed)
            cr_assert_eq(member(study, "peak_live"), peak(rows, round_up, 1));
    }
}

Test(replay, the_bins_keep_whole_buffers_of_the_sizes_that_pyopencl_uses)
{
    /* PyOpenCL's alloc_size(bin_number(n)) is 1023 for 1000 and 1010, and 1087 for 1024. */
    const row rows[] = {{0, 1, 1000, 1}, {1, 2, 1010, 1}, {2, 3, 1024, 1}, {2, 3, 12, 1}};
    const json_t *const study = STUDY(trace_of_rows(rows, 4), "--align", "1,512");
    const json_t *const bins = result_of(study, "bins", 1);
    cr_assert_eq(member(bins, "peak_reserved"), 1023 + 1087 + 12);
    cr_assert_eq(member(bins, "driver_allocations"), 3);
    cr_assert_eq(member(bins, "padding"), 1087 - 1024);
    cr_assert_eq(member(bins, "idle"), 1023);
    cr_assert_eq(member(result_of(study, "bins", 512), "peak_reserved"), 1024 + 1536 + 512);
}

Test(replay, a_repeat_frees_everything_and_runs_again_on_the_same_allocator)
{
    const row rows[] = {{0, 1, 1000, 1}, {1, 3, 1010, 1}, {2, 3, 1024, 1}, {2, 4, 12, 1}};
    const char *const path = trace_of_rows(rows, 4);
    const struct {
        const char *name, *repeat;
        uint64_t reserved, calls;
        double share;
    } cases[] = {{"bins", "1", 1023 + 1087 + 12, 3, 0.75},
                 {"bins", "5", 1023 + 1087 + 12, 3, 0},
                 {"driver", "5", 1010 + 1024 + 12, 20, 1}};
    for (size_t i = 0; i < CLP_COUNT(cases); i++) {
        const json_t *const result =
            result_of(STUDY(path, "--align", "1", "--repeat", cases[i].repeat), cases[i].name, 1);
        cr_assert_eq(member(result, "peak_reserved"), cases[i].reserved);
        cr_assert_eq(member(result, "driver_allocations"), cases[i].calls);
        cr_assert_eq(json_real_value(json_object_get(result, "last_run_driver_share")),
                     cases[i].share);
    }
    CONTAINS(OVERHEAD(path, "--allocator", "driver", "--repeat", "5").out, " 20   100.00%\n");
}

Test(replay, range_buffer_and_svm_are_the_library_itself)
{
    row rows[ROWS];
    const json_t *const study = STUDY(random_trace(rows, 2, false), "--align", "256");
    const clp_simulated_device device = {.base_alignment_bits = 2048};
    clp_pool *const buffers = clp_pool_create_simulated(&device, 1, NULL, NULL);
    clp_pool *const svm = clp_pool_create_simulated(&device, 1, NULL, NULL);
    clp_range *const range = clp_range_create(CLP_RANGE_MAX_CAPACITY);
    struct {
        clp_range_block block;
        cl_mem buffer;
        void *pointer;
    } held[ROWS] = {0};
    uint64_t highest = 0;
    for (uint64_t n = 0; n < TIMES; n++) {
        for (size_t i = 0; i < ROWS; i++)
            if (rows[i].upper == nth_time(n))
                cr_assert(!clp_range_free(range, held[i].block) &&
                          !clp_buffer_free(buffers, NULL, held[i].buffer) &&
                          !clp_svm_free(svm, NULL, held[i].pointer));
        for (size_t i = 0; i < ROWS; i++) {
            if (rows[i].lower != nth_time(n))
                continue;
            cr_assert_eq(clp_range_alloc(range, rows[i].size, 256, &held[i].block), 0);
            highest = clp_max(highest, held[i].block.offset + rows[i].size);
            held[i].buffer = clp_buffer_alloc(buffers, NULL, rows[i].size, NULL);
            held[i].pointer = clp_svm_alloc(svm, NULL, rows[i].size, 256, NULL);
        }
    }
    cr_assert_eq(member(result_of(study, "range", 256), "peak_reserved"), highest);
    clp_range_destroy(range);
    for (int i = 0; i < 2; i++) {
        clp_stats stats;
        clp_pool_get_stats(i ? svm : buffers, &stats);
        const json_t *const result = result_of(study, i ? "svm" : "buffer", 256);
        cr_assert_eq(member(result, "peak_reserved"), stats.peak_reserved);
        cr_assert_eq(member(result, "driver_allocations"), stats.driver_allocations);
        clp_pool_destroy(i ? svm : buffers);
    }
}

Test(replay, the_parts_add_up_for_six_allocators_at_thirteen_alignments)
{
    row rows[ROWS];
    const json_t *const study = STUDY(random_trace(rows, 3, true));
    const json_t *const results = json_object_get(study, "results");
    cr_assert_eq(json_array_size(results), 6 * 13);
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *const result = json_array_get(results, i);
        cr_assert_eq(member(study, "peak_live") + member(result, "padding") +
                         member(result, "fragmentation") + member(result, "idle"),
                     member(result, "peak_reserved"));
        const bool model = json_is_true(json_object_get(result, "model"));
        cr_assert_eq(model, i % 6 >= 3);
        cr_assert_eq(member(result, "metadata") == 0, model);
    }
}

Test(replay, a_hole_is_fragmentation_and_the_end_of_a_chunk_is_idle)
{
    /* The second block leaves a hole that the fourth does not fit. */
    const uint64_t mib = CLP_MIB;
    const row rows[] = {
        {0, 9, mib - 12, 1}, {0, 1, mib, 1}, {0, 9, mib - 100, 1}, {2, 9, 2 * mib, 1}};
    const json_t *const study =
        STUDY(trace_of_rows(rows, 4), "--align", "512", "--chunk-size", "64MiB");
    const char *const names[] = {"range", "buffer", "svm"};
    for (size_t i = 0; i < 3; i++) {
        const json_t *const result = result_of(study, names[i], 512);
        cr_assert_eq(member(result, "padding"), 112, "%s", names[i]);
        cr_assert_eq(member(result, "fragmentation"), mib, "%s", names[i]);
        cr_assert_eq(member(result, "idle"), i ? 59 * mib : 0, "%s", names[i]);
    }
}

Test(replay, padding_is_taken_when_the_rounded_blocks_are_most)
{
    const row rows[] = {{0, 1, 1024, 1}, {1, 2, 1, 1}, {1, 2, 1, 1}, {1, 2, 1, 1}};
    const json_t *const driver = result_of(STUDY(trace_of_rows(rows, 4)), "driver", 512);
    cr_assert_eq(member(driver, "padding"), 3 * 512 - 1024);
    cr_assert_eq(member(driver, "idle"), 0);
}

Test(replay, a_block_keeps_its_own_alignment_unless_that_is_ignored)
{
    const row rows[] = {{0, 1, 100, 256}, {0, 1, 100, 256}};
    const char *const path = trace_of_rows(rows, 2);
    const json_t *study = STUDY(path);
    cr_assert_eq(member(result_of(study, "range", 4), "peak_reserved"), 356);
    cr_assert_eq(member(result_of(study, "range", 512), "peak_reserved"), 612);
    cr_assert_eq(member(result_of(study, "buffer", 4), "padding"), 312);
    cr_assert_eq(member(result_of(study, "svm", 4), "padding"), 312);
    study = STUDY(path, "--ignore-alignment");
    cr_assert_eq(member(result_of(study, "range", 4), "peak_reserved"), 200);
}

Test(replay, typed_sizes_are_all_live_at_once)
{
    const json_t *const study = STUDY("--sizes", "100x1000, 4KiB,0x100,0x10x2", "--align", "128");
    cr_assert_eq(member(study, "peak_live"), 100000 + 4096 + 256 + 32);
    cr_assert_eq(member(result_of(study, "driver", 128), "peak_reserved"),
                 128000 + 4096 + 256 + 256);
}

Test(replay, the_default_is_the_small_mix)
{
    /* 8,640 blocks of 4 to 44 bytes, whose mean is 176/9, and 208/9 when rounded up to 8. */
    const json_t *const study = STUDY("--align", "8,512");
    cr_assert_eq(member(result_of(study, "driver", 512), "peak_reserved"), 8640 * 512);
    cr_assert_float_eq(member(study, "peak_live") / 8640.0, 176 / 9.0, 0.6);
    cr_assert_float_eq(member(result_of(study, "driver", 8), "peak_reserved") / 8640.0, 208 / 9.0,
                       0.6);
}

Test(replay, terabytes_need_neither_memory_nor_a_device)
{
    const json_t *const study = STUDY("--sizes", "1GiBx500,256TiB,12", "--align", "1,4096");
    const uint64_t live = 500 * CLP_GIB + (UINT64_C(1) << 48) + 12;
    cr_assert_eq(member(study, "peak_live"), live);
    cr_assert_eq(member(result_of(study, "range", 4096), "peak_reserved"), live);
    cr_assert_geq(member(result_of(study, "buffer", 4096), "peak_reserved"), live);
    cr_assert_geq(member(result_of(study, "svm", 1), "peak_reserved"), live);
}
