#include "layout/convert.h"

#include "base/arith.h"
#include "layout/text.h"

size_t clp_convert_extent(const clp_layout *layout, size_t count)
{
    return (size_t)clp_align_up(count, clp_layout_tile(layout)) * layout->info.size;
}

bool clp_convert_has_padding(const clp_layout *layout)
{
    uint64_t bits = 0;
    for (size_t k = 0; k < layout->info.num_fields; k++) {
        const clp_field_info *const f = &layout->fields[k];
        const uint32_t each =
            f->bits ? f->bits : 8 * clp_type_bytes(layout->leaves[k].member->type);
        bits += f->is_view ? 0 : (uint64_t)each * f->count;
    }
    return bits != UINT64_C(8) * layout->info.size;
}

uint32_t clp_convert_union_order(const clp_layout *layout, const clp_leaf *leaf)
{
    if (!leaf->member->carries)
        return 0;
    const clp_member *const whole = &layout->members[leaf->member->parent];
    uint32_t order = 0;
    for (const clp_member *m = whole + 1; m < layout->members + whole->end; m++) {
        if (m->big_endian && *m->row.name && (m->row.bits || m->type.lane > 1))
            order += clp_text_hash(m->name) | 1;
    }
    return order;
}

static clp_status check_field(const clp_layout *to, const clp_field_info *target,
                              const clp_layout *from)
{
    const char *const name = target->name;
    const clp_field_info *const source = clp_layout_find(from, name);
    if (!source)
        return clp_fail(CLP_INVALID_VALUE, "only the target, %s, has the field %s", to->info.name,
                        name);
    const clp_leaf *const x = clp_layout_leaf(to, target), *const y = clp_layout_leaf(from, source);
    if (x->member->type.scalar != y->member->type.scalar ||
        x->member->type.lanes != y->member->type.lanes || target->count != source->count)
        return clp_fail(CLP_INVALID_VALUE,
                        "field %s is %u of %s in the source, %u of %s in the target", name,
                        source->count, source->type, target->count, target->type);
    if (target->bits && target->bits < y->member->width)
        return clp_fail(CLP_INVALID_VALUE,
                        "field %s has %u bits in the source, but only %u in the target", name,
                        y->member->width, target->bits);
    if (source->is_view)
        return clp_fail(
            CLP_INVALID_VALUE,
            "field %s of the source is a view of a union, which is converted only whole", name);
    if (clp_convert_union_order(to, x) != clp_convert_union_order(from, y) ||
        (x->member->carries != y->member->carries && target->big_endian != source->big_endian))
        return clp_fail(CLP_INVALID_VALUE,
                        "field %s holds a union whose members differ in byte order between the "
                        "layouts, and nothing says which member to swap",
                        name);
    return CLP_SUCCESS;
}

clp_status clp_convert_check(const clp_layout *to, const clp_layout *from, size_t count)
{
    if (clp_layout_bytes(to, count) == SIZE_MAX || clp_layout_bytes(from, count) == SIZE_MAX)
        return CLP_INVALID_VALUE;
    if (to->tail || from->tail)
        return clp_fail(CLP_INVALID_VALUE, "%s has a tail, so there is no array of it to convert",
                        (to->tail ? to : from)->info.name);
    clp_status status = CLP_SUCCESS;
    for (size_t k = 0; k < to->info.num_fields && status == CLP_SUCCESS; k++)
        status = to->fields[k].is_view ? CLP_SUCCESS : check_field(to, &to->fields[k], from);
    return status;
}
