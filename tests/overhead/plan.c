/* `clpool plan`, and the plan in `clpool overhead`. */
#include "helpers.h"

#define PLAN(...) RUN(required_env("CLPOOL"), "plan", __VA_ARGS__)

/* In order of time, c does not fit where a was, so a range needs 18 MiB for 10. */
#define HOLES "id,lower,upper,size\na,0,1,8M\nb,0,3,1M\nc,2,3,9M\n"

Test(plan, the_trace_comes_back_with_offsets_and_the_total_on_standard_error)
{
    const char *const trace = trace_of_text(
        "t.csv", "id,lower,upper,size,alignment\na,0,2,3,2\nb,1,3,8,8\nc,2,4,2,4\nnone,1,1,5,1\n");
    const test_output result = PLAN(trace);
    cr_assert_eq(result.status, 0);
    cr_assert_str_eq(result.out, "id,lower,upper,size,alignment,offset\n"
                                 "a,0,2,3,2,8\nb,1,3,8,8,0\nc,2,4,2,4,8\nnone,1,1,5,1,0\n");
    cr_assert_str_eq(result.err, "total 11 bytes, 1.000 times the peak of 11 live bytes\n");
    CONTAINS(PLAN(trace, "--align", "64", "--effort", "9").err, "total 67 bytes");
}

Test(plan, other_columns_stay_text_and_its_own_output_plans_the_same)
{
    const char *const trace = trace_of_text("t.csv", "note;size;id;upper;lower;kind;;\n"
                                                     "\"x, \"\"y\"\"\";4 KiB;=1+1;2;0;f16;;\n"
                                                     ";8;b;4;2\n");
    const char *const planned = PLAN(trace).out;
    cr_assert_str_eq(planned, "id,lower,upper,size,note,kind,offset\n"
                              "\"'=1+1\",0,2,4096,\"x, \"\"y\"\"\",f16,0\nb,2,4,8,,,0\n");
    cr_assert_str_eq(PLAN(trace_of_text("again.csv", planned)).out,
                     "id,lower,upper,size,note,kind,offset\n"
                     "'=1+1,0,2,4096,\"x, \"\"y\"\"\",f16,0\nb,2,4,8,,,0\n");
}

Test(plan, a_log_of_events_is_planned_and_its_stray_frees_are_counted)
{
    const test_output result =
        PLAN(trace_of_text("log.csv", "Thread,Time,Action,Pointer,Size,Stream\n"
                                      "7,10:00:00.1,free,0x900,64,0x0\n"
                                      "7,10:00:00.2,allocate,0x100,16,0x0\n"
                                      "7,10:00:00.3,free,0x100,16,0x0\n"
                                      "7,10:00:00.4,allocate,0x100,32,0x2\n"));
    cr_assert_str_eq(result.out,
                     "id,lower,upper,size,Thread,Time,Stream,offset\n"
                     "0x100,0,1,16,7,10:00:00.2,0x0,0\n0x100,2,3,32,7,10:00:00.4,0x2,0\n");
    CONTAINS(result.err, "does not allocate their blocks: 1\ntotal 32 bytes");
}

Test(plan, times_may_be_negative)
{
    const char *const trace =
        trace_of_text("t.csv", "id,lower,upper,size\na,0,2,8\nb,-1,1,4\nc,-3,-1,12\n");
    const test_output result = PLAN(trace);
    CONTAINS(result.out, "\na,0,2,8,");
    CONTAINS(result.out, "\nc,-3,-1,12,0\n");
    CONTAINS(result.err, "total 12 bytes, 1.000 times");
    STUDY(trace, "--align=1", "--html", scratch_path("p.html"));
    CONTAINS(read_file(scratch_path("p.html"), NULL), "c: 12 bytes at 0, from -3 to -1");
}

Test(plan, an_empty_trace_needs_no_bytes)
{
    const test_output result = PLAN(trace_of_text("t.csv", "id,lower,upper,size\n"));
    cr_assert_str_eq(result.out, "id,lower,upper,size,offset\n");
    CONTAINS(result.err, "total 0 bytes");
}

Test(plan, mistakes_are_named_with_status_2_and_print_no_rows)
{
    const char *const good = trace_of_text("good.csv", HOLES);
    const char *const mistakes[][3] = {
        {"give one trace"},
        {"give one trace", good, good},
        {"bad.csv:5: upper (1) is before lower (2)", trace_of_text("bad.csv", HOLES "d,2,1,4\n")},
        {"a Python pickle", trace_of_text("snapshot.pickle", "\x80\4\x95")},
        {"--align 24 is not a power of two", good, "--align=24"},
        {"--effort 10 is not from 0 to 9", good, "--effort=10"},
        {"--effort '-1' is negative", good, "--effort=-1"},
    };
    for (size_t i = 0; i < CLP_COUNT(mistakes); i++) {
        const test_output result = PLAN(mistakes[i][1], mistakes[i][2]);
        cr_assert_eq(result.status, 2, "%s", mistakes[i][0]);
        cr_assert_str_empty(result.out);
        CONTAINS(result.err, mistakes[i][0]);
    }
}

Test(plan, overhead_shows_and_draws_it_beside_the_others_when_asked)
{
    const char *const trace = trace_of_text("t.csv", HOLES), *const page = scratch_path("p.html");
    const json_t *const study = STUDY(trace, "--plan", "--align=512", "--repeat=2", "--html", page);
    cr_assert_eq(member(result_of(study, "range", 512), "peak_reserved"), 18 * CLP_MIB);
    cr_assert_eq(member(result_of(study, "plan", 512), "peak_reserved"), 10 * CLP_MIB);
    CONTAINS(read_file(page, NULL), "<h3>range at alignment 512: 1.800 times");
    CONTAINS(read_file(page, NULL), "<h3>plan at alignment 512: 1.000 times");
    cr_assert_null(strstr(OVERHEAD(trace, "--csv").out, ",plan,"));
}
