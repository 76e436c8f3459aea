#include "fixture.h"
#include "support/process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER "id,lower,upper,size,alignment\n"

TestSuite(record, .init = opencl_open, .fini = pool_close);

Test(record, a_trace_has_each_blocks_life_size_and_alignment)
{
    const char *const path = scratch_file("trace.csv", "stale", 5);
    use_config((clp_pool_config){.record = path});
    const block first = take(CLP_KIND_SLICE, NULL, 12);
    give(cl_env.queue, take(CLP_KIND_SLICE, NULL, 5000));
    take(CLP_KIND_SLICE, NULL, 12);
    give(NULL, first);
    use_config((clp_pool_config){0});
    cr_assert_str_eq(read_file(path, NULL), HEADER "1,1,2,5000,4\n0,0,4,12,4\n2,3,5,12,4\n");
}

Test(record, pools_that_the_environment_sends_to_one_file_share_it)
{
    const char *const path = scratch_path("trace.csv");
    setenv("CLPOOL_RECORD", path, 1);
    use_config((clp_pool_config){0});
    take(CLP_KIND_SLICE, NULL, 1);
    clp_pool *const other = clp_pool_create(cl_env.context, NULL, NULL);
    clp_slice slice;
    OK(clp_slice_alloc(other, NULL, 2, 2, &slice));
    clp_pool_destroy(other);
    use_config((clp_pool_config){0});
    give(NULL, take(CLP_KIND_SLICE, NULL, 3));
    OK(clp_pool_check(pool));
    cr_assert_str_eq(read_file(path, NULL), HEADER "1,1,2,2,2\n0,0,2,1,4\n2,2,3,3,4\n");
}

#ifndef _WIN32 /* which has no limit on the size of files */
#include <sys/resource.h>

/* The disk fills at each byte of a row in turn. */
Test(record, rows_that_cannot_be_written_are_reported_and_none_is_left_in_part)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    const char whole[] = HEADER "0,0,1,12,4\n1,2,3,12,4\n";
    for (rlim_t room = strlen(whole); room < strlen(whole) + strlen("2,4,5,12,4\n"); room++) {
        char name[32];
        snprintf(name, sizeof name, "%d.csv", (int)room);
        use_config((clp_pool_config){.record = scratch_path(name)});
        cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, limit.rlim_max}), 0);
        for (int i = 0; i < 5000; i++)
            give(NULL, take(CLP_KIND_SLICE, NULL, 12));
        const cl_int status = clp_pool_check(pool);
        setrlimit(RLIMIT_FSIZE, &limit);
        FAILS(status, CL_INVALID_VALUE, "cannot record");
        cr_assert_str_eq(read_file(scratch_path(name), NULL), whole);
        clp_pool_destroy(pool);
        pool = NULL;
    }
}

/* The row of a block that is still live is written as the pool ends, when no call can fail. */
Test(record, a_loss_that_no_check_has_reported_is_told_on_standard_error)
{
    int ends[2];
    struct rlimit limit;
    cr_assert_eq(pipe(ends), 0);
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    use_config((clp_pool_config){.record = scratch_path("late.csv")});
    take(CLP_KIND_SLICE, NULL, 12);
    const int real = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen(HEADER) + 3, limit.rlim_max});
    clp_pool_destroy(pool);
    pool = NULL;
    setrlimit(RLIMIT_FSIZE, &limit);
    dup2(real, STDERR_FILENO);
    close(ends[1]);

    char said[4096] = "";
    cr_assert_gt(read(ends[0], said, sizeof said - 1), 0);
    cr_assert_not_null(strstr(said, "late.csv is incomplete: File too large"), "%s", said);
    cr_assert_str_eq(read_file(scratch_path("late.csv"), NULL), HEADER);
}
#endif
