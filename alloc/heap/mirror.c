#include "heap/mirror.h"

#include "base/arith.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

clp_mirror *clp_mirror_create(uint32_t pages)
{
    const size_t taken_at = sizeof(clp_mirror) + pages * sizeof(clp_mirror_page);
    const size_t base_at = taken_at + clp_segment_count_(pages) * sizeof(uint32_t);
    const uint64_t size = (uint64_t)base_at + CLP_MAX_ALIGN_ + clp_segments_at_(pages);
    clp_mirror *const mirror = size == (size_t)size ? calloc(1, (size_t)size) : NULL;
    if (!mirror)
        return NULL;
    unsigned char *const bytes = (unsigned char *)mirror;
    mirror->taken = (void *)(bytes + taken_at);
    mirror->base = bytes + base_at + -((uintptr_t)bytes + base_at) % CLP_MAX_ALIGN_;
    mirror->header = (void *)mirror->base;
    mirror->table = (void *)(mirror->base + clp_table_at_(pages));
    mirror->pages = pages;
    return mirror;
}

/* ---- Pages ---------------------------------------------------------------------------------- */

static uint32_t stride_of(const clp_mirror *mirror, uint32_t page)
{
    return mirror->table[page].state_ & CLP_RUN_;
}

static uint32_t run_state(uint32_t first)
{
    return first << CLP_STATE_BITS_ | CLP_RUN_;
}

static uint32_t pages_for(uint32_t size)
{
    return (size - 1) / CLP_PAGE_BYTES_ + 1;
}

static clp_slot_bits_ *bits_of(const clp_mirror *mirror, uint32_t page, uint32_t slot)
{
    return clp_bits_of_(mirror->base, &mirror->table[page], page, slot);
}

bool clp_mirror_is_free(const clp_mirror *mirror, uint32_t page)
{
    const uint32_t state = mirror->table[page].state_, first = state >> CLP_STATE_BITS_;
    return stride_of(mirror, page) == CLP_RUN_ ? first <= page && !mirror->table[first].bits_.live_
                                               : page && !state;
}

static void pages_take(clp_mirror *mirror, uint32_t first, uint32_t length)
{
    for (uint32_t page = first; page < first + length; page++)
        mirror->taken[page / 32] |= 1U << page % 32;
    mirror->census.pages += length;
    mirror->top = (uint32_t)clp_max(mirror->top, first + length);
}

static void pages_give(clp_mirror *mirror, uint32_t first, uint32_t length)
{
    for (uint32_t page = first; page < first + length; page++) {
        mirror->taken[page / 32] &= ~(1U << page % 32);
        mirror->table[page] = (clp_page_){0};
    }
    mirror->census.pages -= length;
    for (uint32_t k = 1; k <= CLP_SEGMENT_PAGES_; k++)
        mirror->lowest[k] = (uint32_t)clp_min(mirror->lowest[k], first > k ? first - k : 0);
}

/* The first page from `page` on that is taken, or that is not; `end` if there is none before it. */
static uint32_t pages_skip(const clp_mirror *mirror, uint32_t page, uint32_t end, bool until_taken)
{
    for (; page < end; page = (page | 31) + 1) {
        const uint32_t word = mirror->taken[page / 32];
        const uint32_t ahead = (until_taken ? word : ~word) >> page % 32;
        if (ahead)
            return (uint32_t)clp_min(page + clp_lowest_bit(ahead), end);
    }
    return end;
}

/* The lowest free run, or 0. As in a kernel, one of even length starts on an even page. */
static uint32_t pages_find(clp_mirror *mirror, uint32_t length)
{
    const bool has_hint = length <= CLP_SEGMENT_PAGES_;
    uint32_t page = mirror->lowest[has_hint ? length : CLP_SEGMENT_PAGES_ - 1];
    for (;;) {
        page = pages_skip(mirror, page, mirror->pages, false);
        page += length % 2 ? 0 : page % 2;
        if (has_hint)
            mirror->lowest[length] = page;
        if (page + length > mirror->pages)
            return 0;
        const uint32_t end = pages_skip(mirror, page, page + length, true);
        if (end == page + length)
            return page;
        page = end;
    }
}

/* ---- Blocks --------------------------------------------------------------------------------- */

static clp_ref run_alloc(clp_mirror *mirror, uint32_t size)
{
    const uint32_t length = pages_for(size), first = pages_find(mirror, length);
    if (!first)
        return 0;
    pages_take(mirror, first, length);
    for (uint32_t page = first; page < first + length; page++)
        mirror->table[page] = (clp_page_){.state_ = run_state(first)};
    mirror->table[first].issued_ = size;
    mirror->table[first].bits_.live_ = 1;
    return first * CLP_PAGE_BYTES_;
}

static clp_ref slot_alloc(clp_mirror *mirror, uint32_t stride)
{
    clp_link *const roomy = &mirror->roomy[stride];
    if (clp_list_is_empty(roomy)) {
        const uint32_t page = pages_find(mirror, 1);
        if (!page)
            return 0;
        pages_take(mirror, page, 1);
        mirror->table[page] = (clp_page_){.state_ = stride};
        mirror->slotted[page].live = clp_settle_(mirror->base, &mirror->table[page], page);
        clp_list_append(roomy, &mirror->slotted[page].link);
    }
    clp_mirror_page *const known = CLP_OWNER(roomy->next, clp_mirror_page, link);
    const uint32_t page = (uint32_t)(known - mirror->slotted), slots = clp_slot_count_(stride);
    for (uint32_t slot = 0; slot < slots; slot += 32) {
        clp_slot_bits_ *const bits = bits_of(mirror, page, slot);
        const uint32_t room = ~bits->live_ & clp_low_bits_(slots - slot);
        if (!room)
            continue;
        bits->live_ |= room & -room;
        bits->busy_ |= room & -room;
        if (++known->live == slots)
            clp_list_remove(&known->link);
        return page * CLP_PAGE_BYTES_ + (slot + clp_lowest_bit(room)) * stride;
    }
    return 0; /* a store past the page's last slot has set its bits */
}

clp_ref clp_mirror_alloc(clp_mirror *mirror, uint32_t size)
{
    const clp_ref ref = size > CLP_MAX_STRIDE_ ? run_alloc(mirror, size) : slot_alloc(mirror, size);
    mirror->census.blocks += ref != 0;
    mirror->census.bytes += ref ? size : 0;
    return ref;
}

/* Returns the slot's size, or 0 if it is not live. */
static uint32_t slot_free(clp_mirror *mirror, uint32_t page, uint32_t offset)
{
    const uint32_t stride = stride_of(mirror, page), slots = clp_slot_count_(stride);
    const uint32_t slot = offset / stride, bit = 1U << slot % 32;
    if (offset % stride || slot >= slots || !(bits_of(mirror, page, slot)->live_ & bit))
        return 0;
    bits_of(mirror, page, slot)->live_ &= ~bit;
    bits_of(mirror, page, slot)->busy_ &= ~bit;
    clp_mirror_page *const known = &mirror->slotted[page];
    if (known->live-- == slots)
        clp_list_append(&mirror->roomy[stride], &known->link);
    if (known->live == 0) {
        clp_list_remove(&known->link);
        pages_give(mirror, page, 1);
    }
    return stride;
}

bool clp_mirror_free(clp_mirror *mirror, clp_ref ref)
{
    const uint32_t page = ref / CLP_PAGE_BYTES_, offset = ref % CLP_PAGE_BYTES_;
    if (page >= mirror->top || !stride_of(mirror, page))
        return false;
    uint32_t size = 0;
    if (stride_of(mirror, page) != CLP_RUN_) {
        size = slot_free(mirror, page, offset);
    } else if (offset == 0 && mirror->table[page].state_ == run_state(page)) {
        size = mirror->table[page].issued_;
        pages_give(mirror, page, pages_for(size));
    }
    mirror->census.blocks -= size != 0;
    mirror->census.bytes -= size;
    return size != 0;
}

clp_ref clp_mirror_next(const clp_mirror *mirror, clp_ref ref, size_t *size)
{
    for (uint32_t page = ref / CLP_PAGE_BYTES_; page < mirror->top; page++) {
        const uint32_t stride = stride_of(mirror, page), start = page * CLP_PAGE_BYTES_;
        if (start > ref && mirror->table[page].state_ == run_state(page)) {
            *size = mirror->table[page].issued_;
            return start;
        }
        if (!stride || stride == CLP_RUN_)
            continue;
        *size = stride;
        const uint32_t slots = clp_slot_count_(stride);
        for (uint32_t slot = start > ref ? 0 : (ref - start) / stride + 1; slot < slots; slot++) {
            if (bits_of(mirror, page, slot)->live_ >> slot % 32 & 1)
                return start + slot * stride;
        }
    }
    return 0;
}

/* ---- The whole heap ------------------------------------------------------------------------- */

static cl_int fail_page(uint32_t page)
{
    return clp_fail(CL_INVALID_OPERATION,
                    "the heap is damaged: the bookkeeping of the page at ref %u was overwritten",
                    page * CLP_PAGE_BYTES_);
}

/* These two return how many pages they dealt with, or 0 for damage. */
static uint32_t index_run(clp_mirror *mirror, uint32_t first, uint32_t top)
{
    const uint32_t size = mirror->table[first].issued_, length = pages_for(size);
    if (size <= CLP_MAX_STRIDE_ || length > top - first)
        return 0;
    for (uint32_t page = first; page < first + length; page++) {
        if (mirror->table[page].state_ != run_state(first))
            return 0;
    }
    pages_take(mirror, first, length);
    mirror->census.blocks++;
    mirror->census.bytes += size;
    return length;
}

static uint32_t index_slots(clp_mirror *mirror, uint32_t page)
{
    const uint32_t stride = stride_of(mirror, page);
    if (stride == 0 || stride > CLP_MAX_STRIDE_)
        return 0;
    const uint32_t live = clp_settle_(mirror->base, &mirror->table[page], page);
    mirror->slotted[page].live = live;
    mirror->census.blocks += live;
    mirror->census.bytes += live * stride;
    if (live)
        pages_take(mirror, page, 1);
    else
        mirror->table[page] = (clp_page_){0};
    if (live && live < clp_slot_count_(stride))
        clp_list_append(&mirror->roomy[stride], &mirror->slotted[page].link);
    return 1;
}

cl_int clp_mirror_index(clp_mirror *mirror, uint32_t top)
{
    if (mirror->top > top)
        memset(mirror->table + top, 0, (mirror->top - top) * sizeof *mirror->table);
    memset(mirror->taken, 0, clp_segment_count_(mirror->top) * sizeof *mirror->taken);
    memset(mirror->lowest, 0, sizeof mirror->lowest);
    for (size_t stride = 0; stride < CLP_COUNT(mirror->roomy); stride++)
        clp_list_init(&mirror->roomy[stride]);
    mirror->census = (clp_census){0};
    mirror->top = top;
    pages_take(mirror, 0, 1);

    for (uint32_t page = 1, length = 0; page < top; page += length) {
        length = 1;
        if (clp_mirror_is_free(mirror, page))
            mirror->table[page] = (clp_page_){0};
        else if (stride_of(mirror, page) == CLP_RUN_)
            length = index_run(mirror, page, top);
        else
            length = index_slots(mirror, page);
        if (!length)
            return fail_page(page);
    }
    return CL_SUCCESS;
}

cl_int clp_mirror_check(const clp_mirror *mirror)
{
    for (size_t k = 0; k < CLP_COUNT(mirror->header->unused_); k++) {
        if (mirror->header->unused_[k])
            return clp_fail(CL_INVALID_OPERATION,
                            "something was stored through a null ref, near offset %zu", 4 * k);
    }
    for (uint32_t page = 1; page < mirror->top; page++) {
        const uint32_t stride = stride_of(mirror, page);
        if (!stride || stride == CLP_RUN_)
            continue;
        uint32_t live = 0, differences = 0;
        for (uint32_t slot = 0; slot < clp_slot_count_(stride); slot += 32) {
            const clp_slot_bits_ *const bits = bits_of(mirror, page, slot);
            live += CLP_POPCOUNT_(bits->live_);
            differences |= bits->live_ ^ bits->busy_;
        }
        if (differences || live != mirror->slotted[page].live)
            return fail_page(page);
    }
    return CL_SUCCESS;
}
