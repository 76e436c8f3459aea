/* The five layouts. Users store these bytes, so no result here may ever change: docs/layouts.md
 * specifies each algorithm, and the tests pin its offsets. */
#include "base/arith.h"
#include "layout/layout.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_LOAD = 16, /* that a GPU has */
    TILE_ALIGN = 128  /* the largest type, and a GPU's cache line */
};

static clp_status fail_too_large(void)
{
    return clp_fail(CLP_INVALID_VALUE, "it takes more than %d bytes", CLP_LAYOUT_MAX_SIZE);
}

uint32_t clp_layout_needed_align(const clp_layout *layout, const clp_member *leaf)
{
    const clp_layout_kind kind = layout->info.kind;
    const bool for_type =
        leaf->keep_aligned || kind == CLP_LAYOUT_NATURAL || kind == CLP_LAYOUT_REORDERED;
    return (uint32_t)clp_max(leaf->raised, for_type ? clp_type_align(leaf->type) : 1);
}

/* Adds an outer dimension, as part of the last if it just carries that on. */
static void add_step(clp_leaf *leaf, uint32_t count, uint32_t stride)
{
    if (count == 1)
        return;
    clp_step *const last = leaf->num_steps ? &leaf->steps[leaf->num_steps - 1] : NULL;
    if (last && last->count * last->stride == stride)
        last->count *= count;
    else
        leaf->steps[leaf->num_steps++] = (clp_step){count, stride};
}

/* natural and packed: C's rule for a struct. They differ only in the alignment that is needed. */

static clp_status place_children(clp_layout *layout, uint32_t index)
{
    clp_member *const members = layout->members, *const record = &members[index];
    uint64_t end = 0;
    for (uint32_t k = index + 1; k < record->end; k = members[k].end) {
        clp_member *const child = &members[k];
        const uint32_t align = (uint32_t)clp_max(child->align, child->raised);
        child->offset = (uint32_t)clp_align_up(end, align);
        end = child->offset + (uint64_t)child->size * clp_member_count(child);
        if (end > CLP_LAYOUT_MAX_SIZE)
            return fail_too_large();
        record->align = (uint32_t)clp_max(record->align, align);
    }
    record->size = (uint32_t)clp_align_up(end, record->align);
    return CLP_SUCCESS;
}

static clp_status place_in_order(clp_layout *layout)
{
    clp_member *const members = layout->members;
    for (uint32_t k = layout->num_members; k-- > 0;) { /* children before their parents */
        if (members[k].type.scalar) {
            members[k].size = clp_type_size(members[k].type);
            members[k].align = clp_layout_needed_align(layout, &members[k]);
        } else if (place_children(layout, k) != CLP_SUCCESS) {
            return CLP_INVALID_VALUE;
        }
    }
    for (size_t k = 0; k < layout->info.num_fields; k++) {
        clp_leaf *const leaf = &layout->leaves[k];
        for (const clp_member *m = leaf->member; m != members; m = &members[m->parent]) {
            layout->fields[k].offset += m->offset;
            add_step(leaf, clp_member_count(m), m->size);
        }
    }
    layout->info.size = members->size;
    layout->info.align = members->align;
    return CLP_SUCCESS;
}

/* reordered and tight: by falling alignment, each field at the lowest offset where it fits. */

typedef struct span {
    uint32_t start, end;
} span;

/* `taken` is sorted, and gains an entry. */
static uint32_t take_first_fit(span *taken, size_t count, uint32_t size, uint32_t align)
{
    uint32_t start = 0;
    size_t k = 0;
    for (; k < count && start + size > taken[k].start; k++)
        start = (uint32_t)clp_align_up(taken[k].end, align);
    memmove(&taken[k + 1], &taken[k], (count - k) * sizeof *taken);
    taken[k] = (span){start, start + size};
    return start;
}

/* Gathers a field's elements from all enclosing arrays into one run. Returns its length. */
static uint64_t gather_elements(clp_leaf *leaf, const clp_field_info *field, uint32_t align)
{
    const uint32_t inner = clp_member_count(leaf->member), outer = field->count / inner;
    const uint64_t bytes = (uint64_t)inner * field->size, stride = clp_align_up(bytes, align);
    add_step(leaf, inner, field->size);
    add_step(leaf, outer, (uint32_t)stride);
    return (outer - 1) * stride + bytes;
}

static clp_status place_sorted(clp_layout *layout, span *taken)
{
    size_t count = 0;
    for (uint32_t rank = CLP_LAYOUT_MAX_ALIGN; rank > 0; rank /= 2) {
        for (size_t k = 0; k < layout->info.num_fields; k++) {
            clp_leaf *const leaf = &layout->leaves[k];
            if (clp_max(leaf->member->raised, clp_type_align(leaf->member->type)) != rank)
                continue;
            const uint32_t align = clp_layout_needed_align(layout, leaf->member);
            const uint64_t size = gather_elements(leaf, &layout->fields[k], align);
            if (size > CLP_LAYOUT_MAX_SIZE)
                return fail_too_large();
            layout->fields[k].offset = take_first_fit(taken, count++, (uint32_t)size, align);
            layout->info.align = (uint32_t)clp_max(layout->info.align, align);
            layout->info.size = (uint32_t)clp_align_up(taken[count - 1].end, layout->info.align);
            if (layout->info.size > CLP_LAYOUT_MAX_SIZE)
                return fail_too_large();
        }
    }
    if (layout->info.kind == CLP_LAYOUT_TIGHT)
        layout->info.align =
            (uint32_t)clp_max(layout->info.align, clp_common_align(WIDEST_LOAD, layout->info.size));
    return CLP_SUCCESS;
}

static clp_status place_reordered(clp_layout *layout)
{
    span *const taken = malloc(layout->info.num_fields * sizeof *taken);
    if (!taken)
        return clp_fail_host_memory("a layout");
    const clp_status status = place_sorted(layout, taken);
    free(taken);
    return status;
}

/* tiled: a column for each element, in declared order. Every column is whole cache lines. */
static clp_status place_in_columns(clp_layout *layout)
{
    uint64_t size = 0;
    for (size_t k = 0; k < layout->info.num_fields; k++) {
        clp_field_info *const field = &layout->fields[k];
        field->offset = (uint32_t)size * CLP_TILE_RECORDS;
        add_step(&layout->leaves[k], field->count, field->size * CLP_TILE_RECORDS);
        size += (uint64_t)field->size * field->count;
        if (size > CLP_LAYOUT_MAX_SIZE)
            return fail_too_large();
    }
    layout->info.size = (uint32_t)size;
    layout->info.align = TILE_ALIGN;
    return CLP_SUCCESS;
}

/* What the base, the record's stride, the offset and the array's strides have in common. */
static uint32_t known_align(const clp_layout *layout, const clp_field_info *field)
{
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    const uint32_t stride = clp_layout_stride(layout, field);
    uint32_t align = clp_common_align(layout->info.align, stride | field->offset);
    for (uint32_t k = 0; k < leaf->num_steps; k++)
        align = clp_common_align(align, leaf->steps[k].stride);
    return align;
}

clp_status clp_layout_place(clp_layout *layout, uint32_t base_align)
{
    const clp_status status = clp_layout_keeps_nesting(layout) ? place_in_order(layout)
                              : clp_layout_tile(layout) > 1    ? place_in_columns(layout)
                                                               : place_reordered(layout);
    if (status != CLP_SUCCESS)
        return status;
    layout->info.align = (uint32_t)clp_max(layout->info.align, base_align);
    for (size_t k = 0; k < layout->info.num_fields; k++)
        layout->fields[k].align = known_align(layout, &layout->fields[k]);
    return CLP_SUCCESS;
}
