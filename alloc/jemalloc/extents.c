#include "jemalloc/extents.h"

#include "base/arith.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* Small extents share blocks, whose size follows what is held so that the lists stay short. */
enum { USUAL_BLOCK_BYTES = 256 * 1024, HELD_PER_BLOCK = 64 };

/* With its withheld pages, a block is then too large to lie in one of jemalloc's slabs, of which it
 * records every page. */
enum { MIN_BLOCK_PAGES = 2 };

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

/* Makes room for two more. */
static bool list_reserve(clp_span_list *list)
{
    if (list->count + 2 <= list->capacity)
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

/* Whether `span` has room for `size` bytes at a multiple of `align`. */
static bool span_fits(clp_span span, size_t size, size_t align)
{
    const size_t length = span.end - span.start, skipped = -span.start & (align - 1);
    return length >= size && length - size >= skipped;
}

/* Takes those bytes from an unlisted span, and lists the rest as holes. */
static void *span_carve(clp_span span, size_t size, size_t align, clp_span_list *holes)
{
    const uintptr_t start = (uintptr_t)clp_align_up(span.start, align);
    list_add(holes, (clp_span){span.start, start});
    list_add(holes, (clp_span){start + size, span.end});
    return (void *)start;
}

static void block_free(const clp_extents *extents, clp_span block)
{
    clp_svm_free(extents->pool, NULL, (void *)(block.start - extents->page));
}

/* The lowest hole that fits, which lets the other blocks drain. */
static void *take_from_hole(clp_extents *extents, size_t size, size_t align)
{
    clp_span_list *const holes = &extents->holes;
    void *taken = NULL;
    pthread_mutex_lock(&extents->lock);
    size_t index = 0;
    while (index < holes->count && !span_fits(holes->spans[index], size, align))
        index++;
    if (index < holes->count && list_reserve(holes))
        taken = span_carve(list_remove(holes, index), size, align, holes);
    pthread_mutex_unlock(&extents->lock);
    return taken;
}

static void *take_from_new_block(clp_extents *extents, size_t block_size, size_t size, size_t align)
{
    const size_t page = extents->page;
    const void *const memory =
        clp_svm_alloc(extents->pool, NULL, block_size + 2 * page, page, NULL);
    if (!memory)
        return NULL;
    const clp_span block = {(uintptr_t)memory + page, (uintptr_t)memory + page + block_size};
    void *taken = NULL;
    pthread_mutex_lock(&extents->lock);
    if (list_reserve(&extents->blocks) && list_reserve(&extents->holes)) {
        list_add(&extents->blocks, block);
        extents->held += block_size;
        taken = span_carve(block, size, align, &extents->holes);
    }
    pthread_mutex_unlock(&extents->lock);
    if (!taken) {
        block_free(extents, block);
        clp_set_last_error("out of host memory for a jemalloc arena's list of blocks");
    }
    return taken;
}

static size_t usual_block_size(clp_extents *extents)
{
    pthread_mutex_lock(&extents->lock);
    const size_t share = extents->held / HELD_PER_BLOCK;
    pthread_mutex_unlock(&extents->lock);
    return (size_t)clp_align_up(share + 1, USUAL_BLOCK_BYTES) - 2 * extents->page;
}

/* The sums cannot overflow: jemalloc keeps sizes and alignments below half the address space. */
void *clp_extents_take(clp_extents *extents, size_t size, size_t align)
{
    void *taken = take_from_hole(extents, size, align);
    if (taken)
        return taken;
    const size_t least =
        (size_t)clp_max(size + (align - extents->page), MIN_BLOCK_PAGES * extents->page);
    const size_t usual = usual_block_size(extents);
    if (least <= usual / 2)
        taken = take_from_new_block(extents, usual, size, align);
    return taken ? taken : take_from_new_block(extents, least, size, align);
}

/* Removes the holes that touch `span`, and returns the span that they all make. */
static clp_span absorb_neighbours(clp_span_list *holes, clp_span span)
{
    const size_t next = list_find(holes, span.start);
    if (next < holes->count && holes->spans[next].start == span.end)
        span.end = list_remove(holes, next).end;
    if (next > 0 && holes->spans[next - 1].end == span.start)
        span.start = list_remove(holes, next - 1).start;
    return span;
}

bool clp_extents_give(clp_extents *extents, void *address, size_t size)
{
    clp_span hole = {(uintptr_t)address, (uintptr_t)address + size};
    bool emptied = false;
    pthread_mutex_lock(&extents->lock);
    const bool accepted = list_reserve(&extents->holes);
    if (accepted) {
        const size_t index = list_find(&extents->blocks, hole.start);
        assert(index < extents->blocks.count);
        const clp_span block = extents->blocks.spans[index];
        assert(block.start <= hole.start && hole.end <= block.end);
        hole = absorb_neighbours(&extents->holes, hole);
        emptied = hole.start == block.start && hole.end == block.end;
        if (emptied) {
            list_remove(&extents->blocks, index);
            extents->held -= block.end - block.start;
        } else {
            list_add(&extents->holes, hole);
        }
    }
    pthread_mutex_unlock(&extents->lock);
    if (emptied)
        block_free(extents, hole);
    return accepted;
}

void clp_extents_init(clp_extents *extents, clp_pool *pool, size_t page)
{
    *extents = (clp_extents){.pool = pool, .lock = PTHREAD_MUTEX_INITIALIZER, .page = page};
}

void clp_extents_destroy(clp_extents *extents)
{
    for (size_t i = 0; i < extents->blocks.count; i++)
        block_free(extents, extents->blocks.spans[i]);
    free(extents->blocks.spans);
    free(extents->holes.spans);
    pthread_mutex_destroy(&extents->lock);
}
