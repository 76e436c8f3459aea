#include "model.h"

static inline bool share_memory(const block *a, const block *b)
{
    return a->kind == b->kind && a->buffer == b->buffer;
}

block *model_find(model *expected, block place)
{
    for (block *b = expected->blocks; b < expected->blocks + expected->count; b++)
        if (b->address == place.address && share_memory(b, &place))
            return b;
    return NULL;
}

void model_add(model *expected, block added)
{
    REQUIRE(added.kind >= CLP_KIND_SVM ? added.address != 0 : added.buffer != NULL);
    REQUIRE(added.address % added.align == 0);
    for (const block *b = expected->blocks; b < expected->blocks + expected->count; b++)
        REQUIRE(!share_memory(b, &added) || b->address + b->size <= added.address ||
                added.address + added.size <= b->address);
    expected->blocks[expected->count++] = added;
}

void model_remove(model *expected, block *removed)
{
    *removed = expected->blocks[--expected->count];
}

typedef struct survey {
    const model *expected;
    clp_walk_entry chunk;
    uint64_t end; /* of the chunk's last block so far */
    uint64_t chunks, reserved, blocks, requested, matched;
} survey;

static int compare_places(const void *left, const void *right)
{
    const block *const a = left, *const b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->buffer != b->buffer)
        return (uintptr_t)a->buffer < (uintptr_t)b->buffer ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

/* The walk shows an arena's blocks, and the model, which is sorted, what was carved from them. */
static size_t count_matches(const model *expected, block seen)
{
    const block *const end = expected->blocks + expected->count;
    const block *const first =
        bsearch(&seen, expected->blocks, expected->count, sizeof seen, compare_places);
    REQUIRE(first && (first->in_arena || first->size == seen.size));
    const block *b = first;
    for (; b < end && share_memory(b, &seen) && b->address < seen.address + seen.size; b++)
        REQUIRE(!b->in_arena == !first->in_arena &&
                b->address + b->size <= seen.address + seen.size);
    return (size_t)(b - first);
}

static bool visit(void *user, const clp_walk_entry *entry)
{
    survey *const seen = user;
    const model *const expected = seen->expected;
    if (entry->is_chunk) {
        REQUIRE(entry->size <= (entry->kind == CLP_KIND_SVM ? expected->max_svm_allocation
                                                            : expected->max_allocation));
        seen->chunk = *entry;
        seen->end = 0;
        seen->chunks++;
        seen->reserved += entry->size;
        return true;
    }
    REQUIRE(entry->kind == seen->chunk.kind && entry->offset >= seen->end);
    seen->end = entry->offset + entry->size;
    REQUIRE(seen->end <= seen->chunk.size);
    block place = {.kind = entry->kind, .buffer = entry->buffer, .size = entry->size};
    if (entry->kind == CLP_KIND_BUFFER) {
        REQUIRE(entry->offset % expected->base_alignment == 0);
    } else {
        place.address = (uintptr_t)seen->chunk.pointer + entry->offset;
        REQUIRE(entry->buffer == seen->chunk.buffer);
        REQUIRE(entry->kind == CLP_KIND_SLICE || (uintptr_t)entry->pointer == place.address);
    }
    seen->matched += count_matches(expected, place);
    seen->blocks++;
    seen->requested += entry->size;
    return true;
}

void model_compare(model *expected, clp_pool *pool)
{
    REQUIRE(clp_pool_check(pool) == CL_SUCCESS);
    qsort(expected->blocks, expected->count, sizeof *expected->blocks, compare_places);
    survey seen = {.expected = expected};
    REQUIRE(clp_pool_walk(pool, visit, &seen) == CL_SUCCESS);
    REQUIRE(seen.matched == expected->count);

    clp_stats stats;
    clp_pool_get_stats(pool, &stats);
    REQUIRE(stats.blocks == seen.blocks && stats.requested == seen.requested);
    REQUIRE(stats.chunks == seen.chunks && stats.reserved == seen.reserved);
    REQUIRE(stats.reserved <= stats.peak_reserved && stats.peak_reserved <= expected->capacity);
    REQUIRE(stats.pending <= stats.reserved && stats.padding <= stats.reserved);
    REQUIRE(stats.largest_hole <= stats.reserved - stats.requested);
}
