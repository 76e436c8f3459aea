/* `clpool run`, and what the layer tells its user. */
#include "layer/tally.h"
#include "support/process.h"

#include <CL/cl_layer.h>
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLPOOL_RUN(...) RUN(required_env("CLPOOL"), "run", __VA_ARGS__)
#define SAMPLE required_env("SAMPLE")
#define HAS(text, words) cr_assert_not_null(strstr(text, words), "no '%s' in: %s", words, text)
#define LACKS(text, words) cr_assert_null(strstr(text, words), "'%s' in: %s", words, text)

#define HEADER "id,lower,upper,size,alignment\n"

Test(summary, counts_allocations_the_peak_and_leaks)
{
    const test_output result = CLPOOL_RUN("--no-carve", "--", SAMPLE, "loop", "leak", "leak");
    cr_assert_eq(result.status, 0);
    cr_assert_str_eq(result.out, "done\n");
    HAS(result.err,
        "102 allocations, 99 (97.0%) served from the pool, 3 grew it, 0 passed through\n");
    HAS(result.err, "peak 1048576 bytes (1.0 MiB) in use, ");
    HAS(result.err, "never released: 2 buffers of 2000 bytes (2.0 KiB)\n");
    HAS(CLPOOL_RUN(SAMPLE, "leak-image").err, "never released: 1 image of ");
    HAS(CLPOOL_RUN(SAMPLE, "loop", "leak-image").err,
        "101 allocations, 99 (98.0%) served from the pool, 1 grew it, 1 passed through\n");
}

Test(summary, comes_without_the_command_too_and_after_exit_handlers)
{
    setenv("OPENCL_LAYERS", required_env("LAYER"), 1);
    const test_output result = RUN(SAMPLE, "loop", "keep");
    HAS(result.err, "101 allocations");
    HAS(result.err, "never released: nothing");
    setenv("CLPOOL_LAYER_LIMIT", "plenty", 1);
    HAS(RUN(SAMPLE, "loop").err, "CLPOOL_LAYER_LIMIT needs a whole number of bytes");
    unsetenv("CLPOOL_LAYER_LIMIT");
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    cr_assert_str_empty(RUN(SAMPLE, "loop").err);
}

Test(summary, is_dropped_by_quiet)
{
    cr_assert_str_empty(CLPOOL_RUN("--quiet", SAMPLE, "loop", "leak", "aligned").err);
}

Test(summary, survives_a_program_that_is_killed)
{
    const test_output result = CLPOOL_RUN(SAMPLE, "loop", "die");
    cr_assert_eq(result.status, 128 + SIGKILL);
    HAS(result.err, "100 allocations");
}

Test(summary, says_why_pooling_stopped)
{
    HAS(CLPOOL_RUN(SAMPLE, "fail-event", "loop").err, "pooling stopped early: a user event failed");
}

Test(summary, says_why_allocations_passed_through)
{
    const test_output result =
        CLPOOL_RUN("--limit", "64K", SAMPLE, "unusual", "loop", "fail-event", "leak", "leak");
    HAS(result.err, "110 passed through\n"
                    "clpool:   1 passed through: made from a host pointer\n"
                    "clpool:   1 passed through: images are never pooled\n"
                    "clpool:   100 passed through: larger than the limit\n"
                    "clpool:   6 passed through: a new size, after many different ones\n"
                    "clpool:   2 passed through: pooling had stopped\n"
                    "clpool: peak ");
}

Test(zero, options_outrank_the_variable)
{
    setenv("CLPOOL_LAYER_ZERO", "0", 1);
    cr_assert_str_eq(CLPOOL_RUN(SAMPLE, "peek").out, "7 done\n");
    cr_assert_str_eq(CLPOOL_RUN("--zero", SAMPLE, "peek").out, "0 done\n");
    setenv("CLPOOL_LAYER_ZERO", "1", 1);
    cr_assert_str_eq(CLPOOL_RUN("--no-zero", SAMPLE, "peek").out, "7 done\n");
}

Test(summary, reports_misaligned_origins_whatever_the_driver_does)
{
    const test_output result = CLPOOL_RUN(SAMPLE, "aligned", "misaligned");
    HAS(result.err, "sub-buffer origin 4 is misaligned");
    HAS(result.err, "1 misaligned sub-buffer origin\n");
    LACKS(result.err, "origin 4096");
}

/* Only PoCL heeds the variable. */
Test(summary, comes_from_a_device_that_runs_commands_in_the_callers_thread, .timeout = 60)
{
    setenv("POCL_DEVICES", "basic", 1);
    HAS(CLPOOL_RUN(SAMPLE, "loop").err, "99 (99.0%) served");
}

Test(limit, takes_units)
{
    const char *const too_small[] = {"0", "1048575", "1023k", "1023KiB", "1000B"};
    const char *const enough[] = {"1048576", "1024K", "1M", "1mb", "1G", "18446744073709551615"};
    for (size_t i = 0; i < sizeof too_small / sizeof *too_small; i++)
        HAS(CLPOOL_RUN("--limit", too_small[i], SAMPLE, "loop").err, "100 passed through");
    for (size_t i = 0; i < sizeof enough / sizeof *enough; i++)
        HAS(CLPOOL_RUN("--limit", enough[i], SAMPLE, "loop").err, "99 (99.0%) served");
}

Test(record, writes_a_row_for_each_allocation)
{
    const char *const path = scratch_file("trace.csv", "old", 3);
    cr_assert_eq(CLPOOL_RUN("--record", path, SAMPLE, "leak", "aligned", "keep").status, 0);
    cr_assert_str_eq(read_file(path, NULL), HEADER "1,1,2,8192,1\n2,3,4,500,1\n0,0,5,1000,1\n");
}

Test(record, follows_the_variable_without_the_command)
{
    setenv("OPENCL_LAYERS", required_env("LAYER"), 1);
    setenv("CLPOOL_RECORD", scratch_path("trace.csv"), 1);
    cr_assert_eq(RUN(SAMPLE, "aligned").status, 0);
    cr_assert_str_eq(read_file(scratch_path("trace.csv"), NULL), HEADER "0,0,1,8192,1\n");
}

Test(record, gives_each_process_a_file_wherever_it_goes)
{
    cr_assert_eq(chdir(scratch_path("")), 0);
    const test_output result =
        CLPOOL_RUN("--record", "t.csv", "sh", "-c", "cd / && \"$0\" leak && \"$0\" keep", SAMPLE);
    HAS(result.err, "in 2 processes");
    cr_assert_str_eq(read_file("t.csv", NULL), HEADER "0,0,1,1000,1\n");
    cr_assert_str_eq(read_file("t.2.csv", NULL), HEADER "0,0,1,500,1\n");
}

Test(record, counts_nothing_twice_after_a_fork)
{
    const test_output result = CLPOOL_RUN("--record", scratch_path("t"), SAMPLE, "keep", "fork");
    HAS(result.err, "2 allocations");
    HAS(result.err, "never released: nothing");
    cr_assert_str_eq(read_file(scratch_path("t"), NULL), HEADER "0,0,1,500,1\n");
    cr_assert_str_eq(read_file(scratch_path("t.2"), NULL), HEADER "0,0,1,777,1\n");
}

Test(run, passes_arguments_and_the_exit_status)
{
    const test_output result =
        CLPOOL_RUN("sh", "-c", "printf '[%s]' \"$@\"; exit 7", "sh", "a b", "", "--quiet", "$X");
    cr_assert_eq(result.status, 7);
    cr_assert_str_eq(result.out, "[a b][][--quiet][$X]");
}

Test(run, says_so_if_the_layer_was_never_loaded)
{
    const test_output result = CLPOOL_RUN("--quiet", "true");
    cr_assert_eq(result.status, 0);
    HAS(result.err, "never loaded the layer");
}

Test(run, keeps_other_layers_above_its_own)
{
    char expected[8192];
    snprintf(expected, sizeof expected, "%s:/a.so:b.so\n",
             realpath(required_env("LAYER"), (char[4096]){0}));
    setenv("OPENCL_LAYERS", "/a.so::/old/libclpool-layer.so:b.so", 1);
    cr_assert_str_eq(CLPOOL_RUN("printenv", "OPENCL_LAYERS").out, expected);
}

Test(run, finds_the_layer_in_an_installation_that_was_moved)
{
    const char *const script =
        "mkdir -p \"$0/$BINDIR\" \"$0/$LIBDIR\" && cp \"$CLPOOL\" \"$0/$BINDIR\" "
        "&& cp \"$LAYER\" \"$0/$LIBDIR\" && "
        "\"$0/$BINDIR/clpool\" run printenv OPENCL_LAYERS";
    HAS(RUN("sh", "-c", script, scratch_path("a prefix")).out, "/a prefix/");
}

/* Starts the command on a shell script, and returns when that has printed something. */
static pid_t start(const char *script, int *output)
{
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    const char *const clpool = required_env("CLPOOL");
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[1]);
        close(STDERR_FILENO);
        execl(clpool, clpool, "run", "sh", "-c", script, NULL);
        _exit(127);
    }
    close(ends[1]);
    cr_assert_eq(read(*output = ends[0], (char[1]){0}, 1), 1);
    return child;
}

Test(run, passes_signals_to_the_program, .timeout = 60)
{
    int output = 0, status = 0;
    const pid_t child = start("trap 'exit 42' USR1; echo; while :; do sleep 0.05; done", &output);
    kill(child, SIGUSR1);
    waitpid(child, &status, 0);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 42);
}

Test(run, dies_as_the_program_does_and_leaves_nothing_running, .timeout = 60)
{
    const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < 2; i++) {
        int output = 0, status = 0;
        const pid_t child = start("echo; exec sleep 100", &output);
        kill(child, signals[i]);
        waitpid(child, &status, 0);
        cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == signals[i]);
        cr_assert_eq(read(output, (char[1]){0}, 1), 0); /* returns when the program has ended */
    }
}

Test(run, names_mistakes_and_runs_nothing)
{
    const char *const mistakes[][4] = {
        {"--", NULL, NULL, "no program to run"},
        {"--limit", NULL, NULL, "--limit needs a value"},
        {"--limit", "-1", "echo", "not '-1'"},
        {"--limit", "", "echo", "not ''"},
        {"--limit", "1.5G", "echo", "not '1.5G'"},
        {"--limit", "16777216T", "echo", "below 2^64"},
        {"--limit", "99999999999999999999", "echo", "below 2^64"},
        {"--colour", "echo", NULL, "unknown option --colour"},
        {"--record", "/nowhere/t.csv", "echo", "cannot write the trace '/nowhere/t.csv'"},
        {"--record", "/dev/full", "echo", "No space left"},
        {"--save-kernels", "", "echo", "folder '': No such file"},
        {"--save-kernels", "/dev/null", "echo", "folder '/dev/null': Not a directory"},
        {"no-such-program", NULL, NULL, "cannot run 'no-such-program': No such file"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const test_output result = CLPOOL_RUN(mistakes[i][0], mistakes[i][1], mistakes[i][2]);
        cr_assert_eq(result.status, 2);
        cr_assert_str_empty(result.out);
        HAS(result.err, mistakes[i][3]);
    }
}

Test(run, names_a_bad_limit_in_the_environment)
{
    setenv("CLPOOL_LAYER_LIMIT", "plenty", 1);
    const test_output result = CLPOOL_RUN("echo");
    cr_assert_eq(result.status, 2);
    cr_assert_str_empty(result.out);
    HAS(result.err, "not 'plenty'");
}

Test(run, refuses_a_layer_whose_path_the_loader_would_split)
{
    const char *const script = "mkdir -p \"$0/cli\" \"$0/layer\" && cp \"$CLPOOL\" \"$0/cli\" && "
                               "cp \"$LAYER\" \"$0/layer\" && \"$0/cli/clpool\" run echo";
    const test_output result = RUN("sh", "-c", script, scratch_path("a:b"));
    cr_assert_eq(result.status, 2);
    HAS(result.err, "a colon in its path");
}

Test(summary, takes_empty_and_zero_variables_as_unset)
{
    setenv("CLPOOL_LAYER_LIMIT", "", 1);
    setenv("CLPOOL_LAYER_QUIET", "0", 1);
    setenv("CLPOOL_LAYER_NO_CARVE", "", 1);
    const test_output result = CLPOOL_RUN(SAMPLE, "loop", "leak", "leak-image");
    HAS(result.err, "102 allocations");
    HAS(result.err, "1 buffer of 1000 bytes, 1 image of ");
    HAS(CLPOOL_RUN(SAMPLE).err, "0 allocations, 0 (0.0%) served");
}

/* As when a process outlives the command, and the path comes to name something else. */
Test(summary, comes_from_the_process_if_the_shared_tally_is_not_one)
{
    static const char zeros[sizeof(tally)];
    const char *const impostor = scratch_file("zeros", zeros, sizeof zeros);
    const char *const paths[] = {scratch_path("gone"), scratch_path(""),
                                 scratch_file("short", "x", 1), impostor};
    setenv("OPENCL_LAYERS", required_env("LAYER"), 1);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        setenv(TALLY_VARIABLE, paths[i], 1);
        HAS(RUN(SAMPLE, "loop").err, "100 allocations");
    }
    cr_assert_eq(memcmp(read_file(impostor, NULL), zeros, sizeof zeros), 0);
}

Test(record, that_cannot_be_written_is_reported_and_stops_nothing)
{
    const char *const paths[] = {scratch_path("nowhere/t.csv"), "/dev/full"};
    setenv("OPENCL_LAYERS", required_env("LAYER"), 1);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        setenv("CLPOOL_RECORD", paths[i], 1);
        const test_output result = RUN(SAMPLE, "loop");
        cr_assert_eq(result.status, 0);
        HAS(result.err, paths[i]);
        HAS(result.err, "the trace is incomplete");
        HAS(result.err, "100 allocations");
    }
}

/* The only row is written as the process ends, and only its start fits. */
Test(record, on_a_full_disk_keeps_whole_rows_and_is_reported_in_the_summary)
{
    const char *const path = scratch_path("t.csv");
    HAS(CLPOOL_RUN("--record", path, SAMPLE, "leak", "fill-disk").err, "the trace is incomplete");
    cr_assert_str_eq(read_file(path, NULL), HEADER);
    HAS(CLPOOL_RUN("--quiet", "--record", path, SAMPLE, "leak", "fill-disk").err,
        "the trace is incomplete");
    LACKS(CLPOOL_RUN("--record", path, SAMPLE, "leak").err, "incomplete");
}

Test(record, of_a_program_that_is_killed_comes_with_a_warning)
{
    HAS(CLPOOL_RUN("--record", scratch_path(".trace"), SAMPLE, "loop", "die").err,
        "the trace may lack its end");
}

Test(library, answers_a_loader_and_refuses_a_second_or_an_old_one)
{
    enum { LAYER_NAME = 0x4241, ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void *) };
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    void *const layer = dlopen(required_env("LAYER"), RTLD_NOW);
    __typeof__(clGetLayerInfo) *const info = dlsym(layer, "clGetLayerInfo");
    __typeof__(clInitLayer) *const init = dlsym(layer, "clInitLayer");

    char name[16] = "";
    size_t size = 0;
    cr_assert_eq(info(LAYER_NAME, 0, NULL, &size), CL_SUCCESS);
    cr_assert_eq(info(LAYER_NAME, size - 1, name, NULL), CL_INVALID_VALUE);
    cr_assert_eq(info(LAYER_NAME, size, name, NULL), CL_SUCCESS);
    cr_assert_str_eq(name, "clpool");
    cr_assert_eq(info(0, sizeof name, name, NULL), CL_INVALID_VALUE);

    static const cl_icd_dispatch driver;
    const cl_icd_dispatch *hooks = NULL;
    cl_uint count = 0;
    cr_assert_eq(init(10, &driver, &count, &hooks), CL_INVALID_VALUE);
    cr_assert_eq(init(ENTRIES, NULL, &count, &hooks), CL_INVALID_VALUE);
    cr_assert_eq(init(ENTRIES, &driver, NULL, &hooks), CL_INVALID_VALUE);
    cr_assert_eq(init(ENTRIES, &driver, &count, NULL), CL_INVALID_VALUE);
    cr_assert_eq(init(ENTRIES, &driver, &count, &hooks), CL_SUCCESS);
    cr_assert(count <= ENTRIES && hooks->clCreateBuffer);
    cr_assert_eq(init(ENTRIES, &driver, &count, &hooks), CL_INVALID_OPERATION);
}

/* Since 2026 the Khronos loader calls only these two. */
Test(library, starts_with_properties_and_ends_on_request)
{
    enum { ENTRIES = sizeof(cl_icd_dispatch) / sizeof(void *) };
    setenv("CLPOOL_LAYER_QUIET", "1", 1);
    void *const layer = dlopen(required_env("LAYER"), RTLD_NOW);
    cl_int (*const init)(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **,
                         const cl_ulong *) = dlsym(layer, "clInitLayerWithProperties");
    cl_int (*const deinit)(void) = dlsym(layer, "clDeinitLayer");
    static const cl_icd_dispatch driver;
    const cl_icd_dispatch *hooks = NULL;
    cl_uint count = 0;
    cr_assert_eq(init(ENTRIES, &driver, &count, &hooks, (cl_ulong[]){1, 1, 0}),
                 CL_INVALID_PROPERTY);
    cr_assert_eq(init(ENTRIES, &driver, &count, &hooks, (cl_ulong[]){0}), CL_SUCCESS);
    cr_assert(count <= ENTRIES && hooks->clCreateBuffer);
    cr_assert_eq(init(ENTRIES, &driver, &count, &hooks, NULL), CL_INVALID_OPERATION);
    cr_assert_eq(deinit(), CL_SUCCESS);
    cr_assert_eq(init(ENTRIES, &driver, &count, &hooks, NULL), CL_SUCCESS);
}

Test(library, exports_its_entry_points_and_calls_no_loader)
{
    const char *const layer = required_env("LAYER");
    cr_assert_str_eq(RUN("nm", "-Dj", "--defined-only", layer).out,
                     "clDeinitLayer\nclGetLayerInfo\nclInitLayer\nclInitLayerWithProperties\n");
    const char *const imports = RUN("nm", "-Dj", "--undefined-only", layer).out;
    HAS(imports, "pthread_mutex_lock");
    LACKS(imports, "OPENCL");
}
