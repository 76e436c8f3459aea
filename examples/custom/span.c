/* Your own backing memory, with no OpenCL. Lists of records come and go in a static array: first as
 * C structs from a typical allocator, then as packed records from range.h. */
#include <clpool/layout.h>
#include <clpool/range.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LISTS = 1000, STEPS = 20000, MAX_RECORDS = 32 };

static _Alignas(8) unsigned char memory[4 << 20];

static void check(bool succeeded, const char *reason)
{
    if (succeeded)
        return;
    fprintf(stderr, "error: %s\n", reason ? reason : clp_last_error());
    exit(2);
}

/* Step s replaces list s % LISTS with one of this many records, whose keys are all s. */
static size_t records_at(uint32_t step)
{
    return 1 + (step * UINT32_C(2654435761) >> 16) % MAX_RECORDS;
}

/* ---- Before: 8-byte alignment, a bump pointer and a free list for each size ------------------ */

typedef struct record {
    uint8_t tag;
    uint64_t key;
    uint32_t count;
} record;

static size_t bump;
static void *free_lists[MAX_RECORDS * sizeof(record) / 8 + 1];

static void *old_alloc(size_t size)
{
    const size_t words = (size + 7) / 8;
    void **const reused = free_lists[words];
    if (reused) {
        free_lists[words] = *reused;
        return reused;
    }
    bump += 8 * words;
    check(bump <= sizeof memory, "the array is full");
    return memory + bump - 8 * words;
}

static void old_free(void *block, size_t size)
{
    *(void **)block = free_lists[(size + 7) / 8];
    free_lists[(size + 7) / 8] = block;
}

static uint64_t run_before(void)
{
    record *lists[LISTS];
    for (uint32_t step = 0; step < STEPS; step++) {
        record **const list = &lists[step % LISTS];
        if (step >= LISTS)
            old_free(*list, records_at(step - LISTS) * sizeof **list);
        *list = old_alloc(records_at(step) * sizeof **list);
        for (size_t i = 0; i < records_at(step); i++)
            (*list)[i].key = step;
    }
    return bump;
}

/* ---- After: no alignment, no padding --------------------------------------------------------- */

static void check_keys(const clp_layout *layout, clp_range_block list, uint32_t step)
{
    for (size_t i = 0; i < records_at(step); i++) {
        uint64_t key = 0;
        check(!clp_layout_get(layout, "key", memory + list.offset, i, 0, &key, sizeof key), NULL);
        check(key == step, "a record was overwritten");
    }
}

static clp_range_stats run_after(const clp_layout *layout)
{
    clp_range *const range = clp_range_create(sizeof memory);
    check(range, NULL);
    const size_t record_size = clp_layout_describe(layout)->size;
    clp_range_block lists[LISTS];
    for (uint32_t step = 0; step < STEPS; step++) {
        clp_range_block *const list = &lists[step % LISTS];
        if (step >= LISTS) {
            check_keys(layout, *list, step - LISTS);
            check(!clp_range_free(range, *list), NULL);
        }
        check(!clp_range_alloc(range, records_at(step) * record_size, 1, list), NULL);
        const uint64_t key = step;
        for (size_t i = 0; i < records_at(step); i++)
            check(!clp_layout_set(layout, "key", memory + list->offset, i, 0, &key, sizeof key),
                  NULL);
    }
    clp_range_stats stats;
    clp_range_get_stats(range, &stats);
    clp_range_destroy(range);
    return stats;
}

int main(void)
{
    static const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                       {.name = "key", .type = "ulong"},
                                       {.name = "count", .type = "uint"}};
    clp_layout *const layout = clp_layout_create("Record", CLP_LAYOUT_PACKED, fields, 3, 0, NULL);
    check(layout, NULL);
    const uint64_t before = run_before();
    const clp_range_stats after = run_after(layout);

    printf("before: %" PRIu64 " bytes, in records of %zu\n", before, sizeof(record));
    printf("after:  %" PRIu64 " bytes, in records of %" PRIu32 "\n", after.high_water,
           clp_layout_describe(layout)->size);
    printf("saved:  %" PRIu64 " bytes of the array, for %" PRIu64 " of bookkeeping outside it\n",
           before - after.high_water, after.metadata);
    clp_layout_destroy(layout);
    return 0;
}
