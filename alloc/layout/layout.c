/* Making, describing and destroying a layout. */
#include "layout/layout.h"

#include "base/arith.h"
#include "layout/names.h"

#include <stdatomic.h>
#include <stdlib.h>

const char *clp_layout_kind_name(clp_layout_kind kind)
{
    static const char *const names[] = {"natural", "reordered", "packed", "tight", "tiled"};
    return (size_t)kind < CLP_COUNT(names) ? names[kind] : NULL;
}

static clp_status layout_init(clp_layout *layout, const char *name, clp_layout_kind kind,
                              const clp_field *fields, size_t num_fields, size_t base_align)
{
    if (!layout)
        return clp_fail_host_memory("a layout");
    if (!clp_layout_kind_name(kind))
        return clp_fail(CLP_INVALID_VALUE, "%d is no kind of layout", (int)kind);
    if (base_align > CLP_LAYOUT_MAX_ALIGN || (base_align && !clp_is_power_of_two(base_align)))
        return clp_fail(CLP_INVALID_VALUE, "the base alignment %zu is no power of two up to %d",
                        base_align, CLP_LAYOUT_MAX_ALIGN);
    static atomic_size_t layouts_made;
    layout->serial = ++layouts_made;
    layout->info.kind = kind;
    const clp_status status = clp_layout_flatten(layout, name, fields, num_fields);
    return status == CLP_SUCCESS ? clp_layout_place(layout, (uint32_t)base_align) : status;
}

clp_layout *clp_layout_create(const char *name, clp_layout_kind kind, const clp_field *fields,
                              size_t num_fields, size_t base_align, clp_status *err)
{
    const char *const problem = clp_record_name_problem(name);
    if (problem) {
        clp_report(err, clp_fail(CLP_INVALID_VALUE, "the record name \"%.64s\" %s",
                                 name ? name : "", problem));
        return NULL;
    }
    clp_layout *const layout = calloc(1, sizeof *layout);
    const clp_status status = layout_init(layout, name, kind, fields, num_fields, base_align);
    clp_report(err, status);
    if (status == CLP_SUCCESS)
        return layout;
    clp_set_error("record %s: %s", name, clp_last_error());
    clp_layout_destroy(layout);
    return NULL;
}

void clp_layout_destroy(clp_layout *layout)
{
    if (!layout)
        return;
    if (layout->programs)
        layout->release_programs(layout->programs);
    for (uint32_t k = 0; k < layout->num_members; k++)
        free(layout->members[k].name);
    free(layout->members);
    free(layout->leaves);
    free(layout->fields);
    free(layout->by_name);
    free(layout);
}

const clp_layout_info *clp_layout_describe(const clp_layout *layout)
{
    return layout ? &layout->info : NULL;
}

static bool lies_before(const clp_field_info *a, const clp_field_info *b)
{
    return a->offset != b->offset ? a->offset < b->offset : a->first_bit < b->first_bit;
}

const clp_field_info *clp_layout_next(const clp_layout *layout, const clp_field_info *field)
{
    const clp_field_info *next = NULL;
    for (const clp_field_info *f = layout->fields; f < layout->fields + layout->info.num_fields;
         f++) {
        if (!f->is_view && !f->tail && (!field || lies_before(field, f)) &&
            (!next || lies_before(f, next)))
            next = f;
    }
    return next;
}

size_t clp_layout_bytes(const clp_layout *layout, size_t count)
{
    if (!layout)
        return clp_fail(SIZE_MAX, "the layout is NULL");
    uint64_t bytes = 0;
    if (!clp_checked_align_up(count, clp_layout_tile(layout), &bytes) ||
        !clp_checked_mul(bytes, layout->info.size, &bytes) ||
        !clp_checked_align_up(bytes, 4, &bytes) || bytes >= SIZE_MAX)
        return clp_fail(SIZE_MAX, "the size of %zu records of %s overflows", count,
                        layout->info.name);
    return (size_t)bytes;
}
