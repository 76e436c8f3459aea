#include "jemalloc/extents.h"

#include "base/arith.h"
#include "jemalloc/message.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Small extents share blocks, whose size follows what is held so that the lists stay short. */
enum { MIN_BLOCK_BYTES = 64 * 1024, HELD_PER_BLOCK = 64 };

/* The index of the first span that ends after `address`. */
static size_t list_find(const clp_span_list *list, uintptr_t address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (list->spans[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Makes room for one more. */
static bool list_reserve(clp_span_list *list)
{
    if (list->count < list->capacity)
        return true;
    const size_t capacity = list->capacity ? 2 * list->capacity : 16;
    clp_span *const spans = realloc(list->spans, capacity * sizeof *spans);
    if (!spans)
        return false;
    list->spans = spans;
    list->capacity = capacity;
    return true;
}

/* Needs room. An empty span is left out. */
static void list_add(clp_span_list *list, clp_span span)
{
    if (span.start == span.end)
        return;
    assert(list->count < list->capacity);
    const size_t index = list_find(list, span.start);
    memmove(list->spans + index + 1, list->spans + index, (list->count - index) * sizeof span);
    list->spans[index] = span;
    list->count++;
}

static clp_span list_remove(clp_span_list *list, size_t index)
{
    const clp_span span = list->spans[index];
    list->count--;
    memmove(list->spans + index, list->spans + index + 1, (list->count - index) * sizeof span);
    return span;
}

/* The lowest hole that fits, which lets the other blocks drain. */
static void *take_from_hole(clp_extents *extents, size_t size, size_t align)
{
    clp_span_list *const holes = &extents->holes;
    void *taken = NULL;
    pthread_mutex_lock(&extents->lock);
    for (size_t i = 0; i < holes->count && !taken; i++) {
        const clp_span hole = holes->spans[i];
        const uint64_t start = clp_align_up(hole.start, align);
        if (start < hole.start || start >= hole.end || hole.end - start < size ||
            !list_reserve(holes))
            continue;
        list_remove(holes, i);
        list_add(holes, (clp_span){hole.start, (uintptr_t)start});
        list_add(holes, (clp_span){(uintptr_t)start + size, hole.end});
        taken = (void *)(uintptr_t)start;
    }
    pthread_mutex_unlock(&extents->lock);
    return taken;
}

/* The first `size` bytes of a new block. */
static void *take_from_pool(clp_extents *extents, size_t block_size, size_t size, size_t align)
{
    void *const block = clp_svm_alloc(extents->pool, NULL, block_size, align, NULL);
    if (!block)
        return NULL;
    const uintptr_t start = (uintptr_t)block;
    pthread_mutex_lock(&extents->lock);
    const bool listed = list_reserve(&extents->blocks) && list_reserve(&extents->holes);
    if (listed) {
        list_add(&extents->blocks, (clp_span){start, start + block_size});
        list_add(&extents->holes, (clp_span){start + size, start + block_size});
        extents->held += block_size;
    }
    pthread_mutex_unlock(&extents->lock);
    if (listed)
        return block;
    clp_svm_free(extents->pool, NULL, block);
    clp_internal_set_error("out of host memory for a jemalloc arena's list of blocks");
    return NULL;
}

static size_t usual_block_size(clp_extents *extents)
{
    pthread_mutex_lock(&extents->lock);
    const size_t share = extents->held / HELD_PER_BLOCK;
    pthread_mutex_unlock(&extents->lock);
    return (size_t)clp_align_up(share + 1, MIN_BLOCK_BYTES);
}

void *clp_extents_take(clp_extents *extents, size_t size, size_t align)
{
    void *taken = take_from_hole(extents, size, align);
    if (taken)
        return taken;
    const size_t usual = usual_block_size(extents);
    if (size <= usual / 2)
        taken = take_from_pool(extents, usual, size, align);
    return taken ? taken : take_from_pool(extents, size, size, align);
}

/* Removes the holes that touch `span` within `block`, and returns the span that they all make. */
static clp_span absorb_neighbours(clp_span_list *holes, clp_span block, clp_span span)
{
    const size_t next = list_find(holes, span.start);
    if (span.end < block.end && next < holes->count && holes->spans[next].start == span.end)
        span.end = list_remove(holes, next).end;
    if (span.start > block.start && next > 0 && holes->spans[next - 1].end == span.start)
        span.start = list_remove(holes, next - 1).start;
    return span;
}

bool clp_extents_give(clp_extents *extents, void *address, size_t size)
{
    clp_span hole = {(uintptr_t)address, (uintptr_t)address + size};
    void *emptied = NULL;
    pthread_mutex_lock(&extents->lock);
    const bool accepted = list_reserve(&extents->holes);
    if (accepted) {
        const size_t index = list_find(&extents->blocks, hole.start);
        assert(index < extents->blocks.count);
        const clp_span block = extents->blocks.spans[index];
        assert(block.start <= hole.start && hole.end <= block.end);
        hole = absorb_neighbours(&extents->holes, block, hole);
        if (hole.start == block.start && hole.end == block.end) {
            list_remove(&extents->blocks, index);
            extents->held -= block.end - block.start;
            emptied = (void *)block.start;
        } else {
            list_add(&extents->holes, hole);
        }
    }
    pthread_mutex_unlock(&extents->lock);
    clp_svm_free(extents->pool, NULL, emptied);
    return accepted;
}

bool clp_extents_is_boundary(clp_extents *extents, const void *address)
{
    pthread_mutex_lock(&extents->lock);
    const size_t index = list_find(&extents->blocks, (uintptr_t)address);
    assert(index < extents->blocks.count);
    const bool boundary = extents->blocks.spans[index].start == (uintptr_t)address;
    pthread_mutex_unlock(&extents->lock);
    return boundary;
}

void clp_extents_init(clp_extents *extents, clp_pool *pool)
{
    *extents = (clp_extents){.pool = pool, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void clp_extents_destroy(clp_extents *extents)
{
    for (size_t i = 0; i < extents->blocks.count; i++)
        clp_svm_free(extents->pool, NULL, (void *)extents->blocks.spans[i].start);
    free(extents->blocks.spans);
    free(extents->holes.spans);
    pthread_mutex_destroy(&extents->lock);
}
