/* Whichever host allocation fails, the command prints all that it should, or says why not. */
#include "helpers.h"

#include <stdio.h>
#include <stdlib.h>

#define SWEEP_COMMAND(...) sweep((const char *const[]){required_env("CLPOOL"), __VA_ARGS__, NULL})
#define SWEEP(...) SWEEP_COMMAND("overhead", __VA_ARGS__)

static void sweep(const char *const *argv)
{
    unsetenv("FAIL_ALLOCATION");
    const test_output expected = run_program(argv);
    cr_assert_eq(expected.status, 0, "%s", expected.err);
    size_t refusals = 0;
    for (int nth = 1;; nth++) {
        char number[16];
        snprintf(number, sizeof number, "%d", nth);
        setenv("FAIL_ALLOCATION", number, 1);
        const test_output result = run_program(argv);
        if (!strstr(result.err, "injected"))
            break;
        if (result.status == 0) {
            cr_assert_str_eq(result.out, expected.out, "fault %d changed the output", nth);
            continue;
        }
        cr_assert_eq(result.status, 2, "fault %d gave status %d", nth, result.status);
        cr_assert_not_null(strstr(result.err, "memory"), "fault %d: %s", nth, result.err);
        refusals++;
    }
    cr_assert_gt(refusals, 0);
}

Test(faults, in_a_trace_and_every_allocator)
{
    SWEEP(trace_of_text("t.csv", "id,lower,upper,size\na,0,2,100\nb,1,3,5000\nc,2,4,64\n"),
          "--align", "64", "--plan", "--csv");
}

Test(faults, in_a_trace_of_another_encoding)
{
    const char text[] = "id,lower,upper,size\na,0,2,100\n";
    char wide[2 * sizeof text] = {'\xFF', '\xFE'};
    for (size_t i = 0; text[i]; i++)
        wide[2 + 2 * i] = text[i];
    SWEEP(scratch_file("t.csv", wide, sizeof wide), "--align", "64", "--allocator", "driver");
}

Test(faults, in_planning_a_log)
{
    SWEEP_COMMAND(
        "plan", "--align=8",
        trace_of_text("t.csv", "Action,Pointer,Size\nallocate,0x10,3\nallocate,0x20,8\n"));
}

Test(faults, in_a_page)
{
    SWEEP("--count", "5", "--align", "64", "--allocator", "range", "--html",
          scratch_path("p.html"));
}

Test(faults, in_json)
{
    SWEEP("--sizes", "100x2", "--align", "64", "--allocator", "driver", "--json");
}
