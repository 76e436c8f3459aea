#include "layout/nest.h"

#include "base/arith.h"

#include <string.h>

uint32_t clp_nest_needed_align(const clp_layout *layout, const clp_member *member)
{
    const clp_member *const parent = &layout->members[member->parent];
    const bool is_struct = !member->type.scalar && !member->row.is_union;
    const bool for_type = member->row.bits ? parent->padded && *member->row.name
                                           : parent->padded || member->keep_aligned || is_struct;
    return (uint32_t)clp_max(clp_member_raised(member), for_type ? member->align : 1);
}

/* Where a bit-field goes that follows `end` bits. With padding, it crosses no multiple of its
 * type's size. */
static uint64_t place_bits(const clp_member *member, uint64_t end, bool padded, bool order_changes)
{
    if (member->row.align || member->row.tail || order_changes)
        end = clp_align_up(end, UINT64_C(8) * clp_member_raised(member));
    const uint64_t unit = UINT64_C(8) * member->align;
    return padded && end % unit + member->width > unit ? clp_align_up(end, unit) : end;
}

static clp_status place_children(clp_layout *layout, clp_member *record)
{
    clp_member *const members = layout->members;
    uint64_t end = 0;
    bool big_endian = false;
    record->align = 1;
    for (clp_member *child = record + 1; child < members + record->end;
         child = members + child->end) {
        const uint32_t align = clp_nest_needed_align(layout, child);
        const bool turns = *child->row.name && child->big_endian != big_endian;
        const uint64_t after = record->row.is_union ? 0 : end;
        const uint64_t bit = child->row.bits ? place_bits(child, after, record->padded, turns)
                                             : clp_align_up(after, UINT64_C(8) * align);
        end = clp_max(end, bit + (uint64_t)child->width * clp_member_count(child));
        if (end > UINT64_C(8) * CLP_LAYOUT_MAX_SIZE)
            return clp_fail_too_large();
        child->bit = (uint32_t)bit;
        big_endian ^= turns;
        record->align = (uint32_t)clp_max(record->align, align);
    }
    record->width = (uint32_t)clp_align_up(end, UINT64_C(8) * record->align);
    return CLP_SUCCESS;
}

clp_status clp_nest_place(clp_layout *layout, clp_member *record)
{
    /* Children come before their parents. */
    for (clp_member *m = layout->members + record->end; m-- > record;) {
        if (!m->type.scalar && place_children(layout, m) != CLP_SUCCESS)
            return CLP_INVALID_VALUE;
    }
    return CLP_SUCCESS;
}

/* A load of a half or of three lanes would not keep every bit of the other members. */
clp_member *clp_nest_find_carrier(clp_layout *layout, const clp_member *whole)
{
    clp_member *const members = layout->members;
    for (clp_member *m = members + (whole - members) + 1; m < members + whole->end;
         m = members + m->end) {
        if (m->type.scalar && !m->row.bits && m->type.lanes != 3 &&
            strcmp(m->type.scalar, "half") != 0 && m->width == 8 * whole->align &&
            m->width * clp_member_count(m) == whole->width)
            return m;
    }
    return NULL;
}
