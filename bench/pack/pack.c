/* The packer on a million objects, beside sorting them by alignment: time, and padding left. */
#include "base/arith.h"
#include "base/random.h"
#include "harness/harness.h"

#include <clpool/pack.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct job {
    const clp_pack_object *given;
    clp_pack_object *objects;
    size_t count;
    clp_status (*place)(clp_pack_object *objects, size_t count, uint64_t *size);
    uint64_t size; /* of the last result; 0 before the first */
} job;

static int by_falling_alignment(const void *a, const void *b)
{
    const clp_pack_object *const x = a, *const y = b;
    return (x->align < y->align) - (x->align > y->align);
}

static int by_offset(const void *a, const void *b)
{
    const clp_pack_object *const x = a, *const y = b;
    return (x->offset > y->offset) - (x->offset < y->offset);
}

static clp_status place_sorted(clp_pack_object *objects, size_t count, uint64_t *size)
{
    qsort(objects, count, sizeof *objects, by_falling_alignment);
    *size = 0;
    for (size_t i = 0; i < count; i++) {
        objects[i].offset = clp_align_up(*size, objects[i].align);
        *size = objects[i].offset + objects[i].size;
    }
    return CLP_SUCCESS;
}

static void verify(clp_pack_object *objects, size_t count, uint64_t size)
{
    qsort(objects, count, sizeof *objects, by_offset);
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        if (objects[i].offset < end || objects[i].offset % objects[i].align != 0)
            bench_fail("an object is misaligned, or overlaps another");
        end = objects[i].offset + objects[i].size;
    }
    if (end != size)
        bench_fail("the size is not the end of the last object");
}

static double run(void *state)
{
    job *const j = state;
    uint64_t size = 0;
    memcpy(j->objects, j->given, j->count * sizeof *j->objects);
    const double start = bench_seconds();
    bench_check(j->place(j->objects, j->count, &size), "packing");
    const double seconds = bench_seconds() - start;
    if (size != j->size)
        verify(j->objects, j->count, size);
    j->size = size;
    return seconds * 1e3;
}

static void compare(uint64_t largest_size, uint32_t largest_align)
{
    const size_t count = bench_quick() ? 10000 : 1000000;
    char title[128];
    snprintf(title, sizeof title, "Pack %zu objects of up to %llu bytes, aligned to up to %lu",
             count, (unsigned long long)largest_size, (unsigned long)largest_align);
    if (!bench_wanted(title))
        return;
    clp_pack_object *const given = calloc(2 * count, sizeof *given);
    if (!given)
        bench_fail("out of memory");
    uint64_t seed = 1, payload = 0;
    for (size_t i = 0; i < count; i++) {
        given[i].size = 1 + clp_random_below(&seed, largest_size);
        given[i].align = UINT64_C(1) << clp_random_below(&seed, clp_lowest_bit(largest_align) + 1);
        payload += given[i].size;
    }
    job jobs[] = {{given, given + count, count, place_sorted, 0},
                  {given, given + count, count, clp_pack, 0}};
    const bench_contender contenders[] = {{"qsort by alignment", run, &jobs[0]},
                                          {"clp_pack", run, &jobs[1]}};
    bench_compare(title, "ms", contenders, CLP_COUNT(contenders));
    strncat(title, ": padding", sizeof title - strlen(title) - 1);
    for (size_t i = 0; i < CLP_COUNT(jobs); i++)
        bench_figure(title, contenders[i].name, (double)(jobs[i].size - payload) / (double)count,
                     "bytes per object");
    free(given);
}

int main(int argc, char **argv)
{
    bench_start("pack", argc, argv);
    compare(64, 16);
    compare(4096, 128);
    compare(CLP_MIB, 65536);
    return 0;
}
