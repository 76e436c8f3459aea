/* From a pool on a real device, through its trace, to the command. */
#include "helpers.h"

#include "base/random.h"
#include "support/opencl.h"

#include <clpool/pool.h>

#include <stdlib.h>

TestSuite(recording, .init = opencl_open, .fini = opencl_close);

Test(recording, the_replay_of_a_recording_needs_what_the_pool_needed)
{
    enum { SLOTS = 50, ALLOCATIONS = 600 };
    const clp_pool_config config = {.record = scratch_path("trace.csv")};
    clp_pool *const pool = clp_pool_create(cl_env.context, &config, NULL);
    cr_assert_not_null(pool, "%s", clp_last_error());
    cl_mem buffers[SLOTS] = {0};
    uint64_t sizes[SLOTS] = {0}, seed = 1, live = 0, peak_live = 0;
    for (int i = 0; i < ALLOCATIONS; i++) {
        const size_t slot = clp_random_below(&seed, SLOTS);
        OK(clp_buffer_free(pool, NULL, buffers[slot]));
        live -= sizes[slot];
        sizes[slot] = 1 + clp_random_below(&seed, 300000);
        buffers[slot] = clp_buffer_alloc(pool, NULL, sizes[slot], NULL);
        cr_assert_not_null(buffers[slot], "%s", clp_last_error());
        live += sizes[slot];
        peak_live = clp_max(peak_live, live);
    }
    clp_stats stats;
    clp_pool_get_stats(pool, &stats);
    clp_pool_destroy(pool); /* with blocks still live */

    cl_uint bits = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    const json_t *const study = STUDY(config.record);
    cr_assert_eq(member(study, "allocations"), ALLOCATIONS);
    cr_assert_eq(member(study, "peak_live"), peak_live);
    const json_t *const replayed = result_of(study, "buffer", bits / 8);
    cr_assert_eq(member(replayed, "peak_reserved"), stats.peak_reserved);
    cr_assert_eq(member(replayed, "driver_allocations"), stats.driver_allocations);
}

Test(recording, the_environment_records_a_pool_but_never_the_replay)
{
    const char *const path = scratch_path("trace.csv");
    setenv("CLPOOL_RECORD", path, 1);
    clp_pool *const pool = clp_pool_create(cl_env.context, NULL, NULL);
    clp_slice slices[2];
    OK(clp_slice_alloc(pool, NULL, 12, 4, &slices[0]));
    OK(clp_slice_alloc(pool, NULL, 100, 64, &slices[1]));
    OK(clp_slice_free(pool, cl_env.queue, slices[1]));
    clp_pool_destroy(pool);

    const char *const before = read_file(path, NULL);
    cr_assert_eq(member(result_of(STUDY(path), "range", 1), "peak_reserved"), 64 + 100);
    cr_assert_str_eq(read_file(path, NULL), before);
}

Test(recording, a_pool_that_allocates_nothing_leaves_a_trace_that_reads)
{
    const clp_pool_config config = {.record = scratch_path("trace.csv")};
    clp_pool_destroy(clp_pool_create(cl_env.context, &config, NULL));
    cr_assert_eq(member(STUDY(config.record), "allocations"), 0);
}
