/* The five layouts. Users store these bytes, so no result here may ever change:
 * docs/layout-algorithms.md specifies each algorithm, and the tests pin its offsets. */
#include "base/arith.h"
#include "layout/nest.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_LOAD = 16, /* that a GPU has */
    TILE_ALIGN = 128  /* the largest type, and a GPU's cache line */
};

/* Adds an outer dimension, as part of the last if it just carries that on. */
static void add_step(clp_leaf *leaf, uint32_t count, uint32_t stride)
{
    clp_step *last = leaf->num_steps ? &leaf->steps[leaf->num_steps - 1] : NULL;
    if (last && last->count == 1) /* it mattered only while it was the outermost */
        last = --leaf->num_steps ? last - 1 : NULL;
    if (last && last->count * last->stride == stride)
        last->count *= count;
    else
        leaf->steps[leaf->num_steps++] = (clp_step){count, stride};
}

/* Takes a leaf through the records around it that are in one piece, up to and with `outermost`. */
static void follow_nesting(const clp_layout *layout, clp_leaf *leaf, const clp_member *outermost)
{
    for (const clp_member *m = leaf->member;; m = &layout->members[m->parent]) {
        leaf->bit += m->bit;
        if (m->row.count || m->row.tail)
            add_step(leaf, m->row.count, m->width);
        if (m == outermost)
            return;
    }
}

/* natural and packed. */
static clp_status place_in_order(clp_layout *layout)
{
    if (clp_nest_place(layout, layout->members) != CLP_SUCCESS)
        return CLP_INVALID_VALUE;
    for (size_t k = 0; k < layout->info.num_fields; k++)
        follow_nesting(layout, &layout->leaves[k], layout->members);
    layout->info.size = layout->members->width / 8;
    layout->info.align = layout->members->align;
    return CLP_SUCCESS;
}

/* ---- Runs: what the other layouts move about ---- */

/* A field, a union, a tail or consecutive bit-fields, with its copies from enclosing arrays. */
typedef struct run {
    clp_leaf *leaves, *end;
    clp_member *member; /* the first */
    uint32_t column;    /* the bytes of its type */
    uint32_t rank, align;
    uint64_t bytes; /* of one copy */
    uint32_t copies;
} run;

/* The union or the tail that a leaf is in, or else its own member. */
static clp_member *piece_of(const clp_layout *layout, const clp_leaf *leaf)
{
    clp_member *m = &layout->members[leaf->member - layout->members];
    while (m->in_union || (m->in_tail && !m->row.tail))
        m = &layout->members[m->parent];
    return m;
}

/* Whether a bit-field joins the run of the one before it. Padding between them is dropped. */
static bool joins(const clp_member *previous, const clp_member *next)
{
    return next->row.bits && next->parent == previous->parent && !next->row.align &&
           !next->row.tail;
}

static void gather_bits(clp_layout *layout, run *r)
{
    uint64_t end = 0;
    const clp_member *previous = r->member;
    r->end = r->leaves;
    do {
        clp_member *const member = piece_of(layout, r->end++);
        end = member->big_endian == previous->big_endian ? end : clp_align_up(end, 8);
        member->bit = (uint32_t)end;
        end += (uint64_t)member->width * clp_member_count(member);
        previous = member;
    } while (r->end < layout->leaves + layout->info.num_fields && joins(previous, r->end->member));
    r->bytes = (end + 7) / 8;
    r->column = 1;
    r->rank = r->align = clp_member_raised(r->member);
}

static run gather_run(clp_layout *layout, clp_leaf *leaf)
{
    clp_member *const member = piece_of(layout, leaf);
    run r = {.leaves = leaf, .end = leaf, .member = member, .copies = 1};
    for (uint32_t k = member->parent; k != 0; k = layout->members[k].parent)
        r.copies *= clp_member_count(&layout->members[k]);
    if (member->row.bits) {
        gather_bits(layout, &r);
        return r;
    }
    while (r.end < layout->leaves + layout->info.num_fields && piece_of(layout, r.end) == member) {
        if (r.end->member == member || r.end->member->carries)
            r.column = r.end->member->width / 8;
        r.end++;
    }
    r.bytes = (uint64_t)member->width / 8 * clp_member_count(member);
    r.rank = (uint32_t)clp_max(clp_member_raised(member), member->align);
    r.align = clp_nest_needed_align(layout, member);
    return r;
}

static uint64_t run_size(const run *r)
{
    return r->bytes + (r->copies - 1) * clp_align_up(r->bytes, r->align);
}

static void put_run(const clp_layout *layout, const run *r, uint32_t offset)
{
    bool in_array = false;
    for (uint32_t k = r->member->parent; k != 0; k = layout->members[k].parent)
        in_array |= layout->members[k].row.count != 0;
    for (clp_leaf *leaf = r->leaves; leaf < r->end; leaf++) {
        leaf->bit = 8 * offset;
        follow_nesting(layout, leaf, piece_of(layout, leaf));
        if (in_array)
            add_step(leaf, r->copies, 8 * (uint32_t)clp_align_up(r->bytes, r->align));
    }
}

/* ---- reordered and tight: by falling alignment, each run at the lowest offset where it fits ----
 */

typedef struct span {
    uint32_t start, end;
} span;

typedef struct spans {
    span *taken; /* sorted */
    size_t count;
} spans;

static clp_status fit_run(clp_layout *layout, spans *all, const run *r, bool at_end)
{
    if (r->bytes > CLP_LAYOUT_MAX_SIZE || run_size(r) > CLP_LAYOUT_MAX_SIZE)
        return clp_fail_too_large();
    const uint32_t size = (uint32_t)run_size(r);
    span *const taken = all->taken;
    uint32_t start = 0;
    size_t k = 0;
    for (; k < all->count && (at_end || start + size > taken[k].start); k++)
        start = (uint32_t)clp_align_up(taken[k].end, r->align);
    memmove(&taken[k + 1], &taken[k], (all->count++ - k) * sizeof *taken);
    taken[k] = (span){start, start + size};

    put_run(layout, r, start);
    if (r->member->row.tail)
        r->member->bit = 8 * start;
    layout->info.align = (uint32_t)clp_max(layout->info.align, r->align);
    layout->info.size = (uint32_t)clp_align_up(taken[all->count - 1].end, layout->info.align);
    return layout->info.size > CLP_LAYOUT_MAX_SIZE ? clp_fail_too_large() : CLP_SUCCESS;
}

static clp_status place_sorted(clp_layout *layout, spans *all)
{
    enum { LEADING = 2 * CLP_LAYOUT_MAX_ALIGN, TAIL = 0 };
    const clp_leaf *const end = layout->leaves + layout->info.num_fields;
    for (uint32_t turn = LEADING;; turn /= 2) {
        for (clp_leaf *leaf = layout->leaves; leaf < end;) {
            const run r = gather_run(layout, leaf);
            const uint32_t rank = r.member->leading ? LEADING : r.member->row.tail ? TAIL : r.rank;
            if (rank == turn &&
                fit_run(layout, all, &r, rank == LEADING || rank == TAIL) != CLP_SUCCESS)
                return CLP_INVALID_VALUE;
            leaf = r.end;
        }
        if (turn == TAIL)
            return CLP_SUCCESS;
    }
}

static clp_status place_reordered(clp_layout *layout)
{
    if (layout->tail && clp_nest_place(layout, layout->members + (layout->tail - layout->members)))
        return CLP_INVALID_VALUE;
    spans all = {malloc(layout->info.num_fields * sizeof *all.taken), 0};
    if (!all.taken)
        return clp_fail_host_memory("a layout");
    const clp_status status = place_sorted(layout, &all);
    free(all.taken);
    if (layout->info.kind == CLP_LAYOUT_TIGHT)
        layout->info.align =
            (uint32_t)clp_max(layout->info.align, clp_common_align(WIDEST_LOAD, layout->info.size));
    return status;
}

/* ---- tiled: a column for each element, in declared order. Every column is whole cache lines ----
 */

static clp_status place_in_columns(clp_layout *layout)
{
    for (clp_leaf *leaf = layout->leaves; leaf < layout->leaves + layout->info.num_fields;) {
        run r = gather_run(layout, leaf);
        r.align = 1;
        if (r.bytes > CLP_LAYOUT_MAX_SIZE || layout->info.size + run_size(&r) > CLP_LAYOUT_MAX_SIZE)
            return clp_fail_too_large();
        put_run(layout, &r, layout->info.size);
        for (; leaf < r.end; leaf++) {
            leaf->first = layout->info.size;
            leaf->column = r.column;
        }
        layout->info.size += (uint32_t)run_size(&r);
    }
    layout->info.align = TILE_ALIGN;
    return CLP_SUCCESS;
}

/* What the base, the record's stride, the position and the array's strides have in common. */
static uint32_t known_align(const clp_layout *layout, const clp_leaf *leaf)
{
    uint32_t bits = leaf->bit - 8 * leaf->first;
    for (const clp_step *step = leaf->steps; step < leaf->steps + leaf->num_steps; step++)
        bits |= step->count == 1 ? 0 : step->stride;
    if (leaf->member->row.bits)
        return 1;
    return clp_common_align(layout->info.align, clp_layout_stride(layout, leaf) | bits / 8);
}

clp_status clp_layout_place(clp_layout *layout, uint32_t base_align)
{
    const clp_status status = clp_layout_keeps_nesting(layout) ? place_in_order(layout)
                              : clp_layout_tile(layout) > 1    ? place_in_columns(layout)
                                                               : place_reordered(layout);
    if (status != CLP_SUCCESS)
        return status;
    layout->base_align = base_align;
    layout->info.align = (uint32_t)clp_max(layout->info.align, base_align);
    for (size_t k = 0; k < layout->info.num_fields; k++) {
        const clp_leaf *const leaf = &layout->leaves[k];
        layout->fields[k].offset = (uint32_t)clp_layout_byte(leaf, leaf->bit / 8);
        layout->fields[k].first_bit = (uint8_t)(leaf->bit % 8);
        layout->fields[k].align = known_align(layout, leaf);
    }
    return CLP_SUCCESS;
}
