/* The benchmark command works. Nothing here depends on how long anything takes. */
#include "support/process.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BENCH_IN(build, ...)                                              \
    RUN(required_env("BENCH_RUN"), "--quick", "--build", build, "--json", \
        scratch_path("out.json"), __VA_ARGS__)
#define BENCH(...) BENCH_IN(required_env("BENCH_BUILD"), __VA_ARGS__)

static json_t *written_document(test_output run, int status)
{
    cr_assert_eq(run.status, status, "%s", run.err);
    json_t *const document = json_load_file(scratch_path("out.json"), 0, NULL);
    cr_assert_not_null(document);
    return document;
}

static const char *text(const json_t *object, const char *key)
{
    const char *const value = json_string_value(json_object_get(object, key));
    cr_assert_not_null(value, "no %s", key);
    return value;
}

static size_t rows_with(const json_t *document, const char *key, const char *words)
{
    const json_t *const results = json_object_get(document, "results");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        count += strstr(text(json_array_get(results, i), key), words) != NULL;
    return count;
}

static bool has_measured(const json_t *document, const char *peer)
{
    char model[64];
    snprintf(model, sizeof model, "%s (model)", peer);
    return rows_with(document, "name", peer) > rows_with(document, "name", model);
}

static bool lists(const json_t *document, const char *key, const char *name)
{
    const json_t *const list = json_object_get(document, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!strcmp(json_string_value(json_array_get(list, i)), name))
            return true;
    return false;
}

Test(bench, a_quick_run_measures_every_suite_and_accounts_for_every_peer)
{
    const test_output run = BENCH(NULL);
    json_t *const document = written_document(run, 0);
    const json_t *const hardware = json_object_get(document, "hardware");
    cr_assert_not_null(strstr(run.out, text(json_object_get(hardware, "device"), "name")));
    cr_assert_str_not_empty(text(hardware, "cpu"));

    char *const programs = strdup(required_env("BENCH_PROGRAMS"));
    for (const char *name = strtok(programs, " "); name; name = strtok(NULL, " "))
        cr_assert_gt(rows_with(document, "suite", name + strlen("bench-")), 0, "%s", name);
    free(programs);
    cr_assert_gt(rows_with(document, "suite", "replay"), 0);

    const char *const peers[] = {"glibc", "jemalloc", "mimalloc", "VMA", "PyOpenCL"};
    for (size_t i = 0; i < sizeof peers / sizeof *peers; i++) {
        const bool missing = lists(document, "missing_peers", peers[i]);
        cr_assert(missing || has_measured(document, peers[i]), "%s", peers[i]);
    }

    const json_t *const results = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *const row = json_array_get(results, i);
        double median = 0, spread = 0, speed = 0;
        if (!json_is_number(json_object_get(row, "value")))
            cr_assert(json_unpack(row, "{sF sF sF}", "median", &median, "spread", &spread, "speed",
                                  &speed) == 0 &&
                          median > 0 && spread >= 0 && speed > 0,
                      "%s", text(row, "title"));
        cr_assert_not_null(strstr(run.out, text(row, "title")));
    }
    json_decref(document);
}

Test(bench, only_picks_a_suite_by_its_name)
{
    json_t *const document = written_document(BENCH("--only", "replay"), 0);
    cr_assert_gt(rows_with(document, "suite", "replay"), 0);
    cr_assert_eq(rows_with(document, "suite", "replay"), rows_with(document, "suite", ""));
    json_decref(document);
}

Test(bench, only_picks_comparisons_by_their_title)
{
    json_t *const document = written_document(BENCH("--only", "a trace file"), 0);
    cr_assert_eq(rows_with(document, "title", "a trace file"), 2);
    cr_assert_eq(rows_with(document, "title", ""), 2);
    json_decref(document);
}

Test(bench, a_peer_that_is_not_installed_is_named)
{
    static const char module[] = "raise ImportError\n";
    scratch_file("pyopencl.py", module, strlen(module));
    setenv("PYTHONPATH", scratch_path(""), 1);
    const test_output run = BENCH("--only", "pyopencl");
    json_t *const document = written_document(run, 0);
    cr_assert(lists(document, "missing_peers", "PyOpenCL"));
    cr_assert_not_null(strstr(run.out, "not installed: PyOpenCL"), "%s", run.out);
    json_decref(document);
}

Test(bench, a_suite_that_fails_fails_the_run_and_the_others_still_report)
{
    static const char script[] = "cd \"$1\" && mkdir -p bench/broken && "
                                 "ln -s \"$0/alloc\" \"$0/meson-info\" . && "
                                 "ln -s /bin/false bench/broken/bench-broken";
    cr_assert_eq(RUN("sh", "-c", script, required_env("BENCH_BUILD"), scratch_path("")).status, 0);
    json_t *const document =
        written_document(BENCH_IN(scratch_path(""), "--only", "a trace file"), 1);
    cr_assert(lists(document, "failed_suites", "broken"));
    cr_assert_gt(rows_with(document, "suite", "replay"), 0);
    json_decref(document);
}

Test(bench, mistakes_are_named_with_status_2)
{
    const char *const mistakes[][2] = {
        {"--device=abacus", "no OpenCL device matches"}, {"--colour", "--colour"},
        {"--build=/", "not a meson build folder"},       {"--json=/", "cannot write"},
        {"--only=no such title", "nothing matches"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const test_output run = BENCH(mistakes[i][0]);
        cr_assert_eq(run.status, 2, "%s", mistakes[i][0]);
        cr_assert_not_null(strstr(run.err, mistakes[i][1]), "%s", run.err);
    }
}
