#include "live.h"

#include "base/arith.h"
#include "harness/harness.h"

#include <stdlib.h>

typedef struct block {
    heap_place place;
    uint32_t size;
} block;

static void *zeroed(size_t count, size_t size)
{
    void *const memory = calloc(count, size);
    if (!memory)
        bench_fail("out of memory for %zu blocks", count);
    return memory;
}

static void *slot_at(const live_set *set, size_t index)
{
    return set->slots + index * set->heap->calls->slot_bytes;
}

static void expect_success(const live_set *set, bool succeeded)
{
    if (!succeeded)
        bench_fail("%s failed to allocate or free. %s", set->heap->name, clp_last_error());
}

script script_create(bench_mix mix, size_t live, size_t steps)
{
    if (bench_quick()) {
        live = (size_t)clp_max(live / 50, 1);
        steps /= 500;
    }
    return (script){live, steps, bench_workload(mix, live, steps, 1)};
}

live_set live_fill(const heap *from, const script *plan)
{
    const live_set set = {from, plan, zeroed(plan->live, from->calls->slot_bytes)};
    for (size_t i = 0; i < plan->live; i++)
        expect_success(&set, from->calls->take(from, slot_at(&set, i), plan->all[i].size));
    return set;
}

void live_play(const live_set *set)
{
    const script *const plan = set->script;
    expect_success(
        set, set->heap->calls->replace(set->heap, set->slots, plan->all + plan->live, plan->steps));
}

static int by_place(const void *a, const void *b)
{
    const heap_place x = ((const block *)a)->place, y = ((const block *)b)->place;
    if (x.space != y.space)
        return x.space < y.space ? -1 : 1;
    return (x.offset > y.offset) - (x.offset < y.offset);
}

void live_check(const live_set *set)
{
    const script *const plan = set->script;
    block *const blocks = zeroed(plan->live, sizeof *blocks);
    for (size_t i = 0; i < plan->live + plan->steps; i++)
        blocks[plan->all[i].slot].size = plan->all[i].size;
    for (size_t i = 0; i < plan->live; i++)
        blocks[i].place = set->heap->calls->locate(set->heap, slot_at(set, i));
    qsort(blocks, plan->live, sizeof *blocks, by_place);

    for (size_t i = 0; i < plan->live; i++) {
        const heap_place place = blocks[i].place;
        if (place.offset % set->heap->align != 0)
            bench_fail("%s gave a block that is not aligned to %zu", set->heap->name,
                       set->heap->align);
        if (i + 1 < plan->live && place.space == blocks[i + 1].place.space &&
            place.offset + blocks[i].size > blocks[i + 1].place.offset)
            bench_fail("%s gave blocks that overlap", set->heap->name);
    }
    free(blocks);
}

void live_drain(const live_set *set)
{
    for (size_t i = 0; i < set->script->live; i++)
        expect_success(set, set->heap->calls->give(set->heap, slot_at(set, i)));
    free(set->slots);
}
