/* The sentence that ends the table. */
#include "helpers.h"

#include <stdio.h>
#include <stdlib.h>

#define HOLES "id,lower,upper,size\na,0,1,8M\nb,0,3,1M\nc,2,3,9M\n"

Test(advice, it_names_the_largest_overhead)
{
    const char *const aligned =
        trace_of_text("aligned.csv", "id,lower,upper,size,align\na,0,1,1,1M\nb,0,1,1,1M\n");
    CONTAINS(OVERHEAD("--sizes", "12x100000").out, "svm at alignment 4 needs");
    CONTAINS(OVERHEAD("--sizes", "12x100000", "--align", "512").out, "svm at alignment 4 needs");
    CONTAINS(OVERHEAD(aligned, "--allocator", "range").out, "--ignore-alignment");
    CONTAINS(OVERHEAD(trace_of_text("t.csv", HOLES), "--allocator", "range").out,
             "holes between blocks; if you know the lifetimes in advance, a plan needs 1.000 "
             "times, which saves 8.00 MiB.");
    CONTAINS(OVERHEAD("--sizes", "1M", "--chunk-size", "64M").out, "is idle space");
    CONTAINS(OVERHEAD("--sizes", "4x100000", "--align", "4", "--allocator", "range").out,
             "bookkeeping");
    CONTAINS(OVERHEAD("--sizes", "1G").out, "little to gain");
}

Test(advice, following_it_gives_the_gain_that_it_promises)
{
    const char *const advice = OVERHEAD("--sizes=64Kx100", "--align=512", "--chunk-size=64M").out;
    CONTAINS(advice, "; with ");
    char size[16] = "0";
    sscanf(strstr(advice, "; with "), "; with --chunk-size %15s", size);
    const json_t *const study = STUDY("--sizes=64Kx100", "--align=512", "--chunk-size", size);
    const double held = (double)member(result_of(study, "buffer", 512), "peak_reserved") / CLP_MIB;
    cr_assert_lt(held, 10);
    char promise[80];
    snprintf(promise, sizeof promise, "it needs %.3f times, which saves %.2f MiB.", held / 6.25,
             64 - held);
    CONTAINS(advice, promise);
}

Test(advice, one_replay_of_a_large_workload_does_not_become_many)
{
    CONTAINS(OVERHEAD("--sizes=12x300000", "--align=512", "--allocator=driver").out,
             "so pack small objects together; leave out --allocator to have changes tried.");
}

Test(advice, a_tiny_workload_gets_no_remedy_and_an_empty_one_no_table)
{
    CONTAINS(OVERHEAD("--sizes", "12,100", "--allocator", "driver").out,
             "\nAt alignment 512, driver (model) needs only 1024 B, so there is little to gain.\n");
    CONTAINS(OVERHEAD("--sizes", "12").out, "buffer needs only");
    const test_output empty = OVERHEAD(trace_of_text("empty.csv", "id,lower,upper,size\n"));
    cr_assert_eq(empty.status, 0);
    cr_assert_str_eq(empty.out, "The trace has no allocations.\n");
}
