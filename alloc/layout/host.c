/* Reaching the fields of a layout that is known only at run time, in host memory. */
#include "base/arith.h"
#include "layout/layout.h"

#include <string.h>

static size_t offset_of(const clp_layout *layout, const clp_field_info *field, size_t record,
                        size_t element)
{
    const size_t in_tile = record & (clp_layout_tile(layout) - 1);
    size_t offset = (record - in_tile) * layout->info.size + in_tile * field->size + field->offset;
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    for (const clp_step *step = leaf->steps; step < leaf->steps + leaf->num_steps; step++) {
        offset += element % step->count * step->stride;
        element /= step->count;
    }
    return offset;
}

static clp_status locate(const clp_layout *layout, const char *name, size_t record, size_t element,
                         const clp_field_info **field, size_t *offset)
{
    if (!layout || !name || !offset)
        return clp_fail(CLP_INVALID_VALUE, "the layout, the field's name or the result is NULL");
    *field = clp_layout_find(layout, name);
    if (!*field)
        return clp_fail(CLP_INVALID_VALUE, "%s has no field named \"%.64s\"", layout->info.name,
                        name);
    if (element >= (*field)->count)
        return clp_fail(CLP_INVALID_VALUE, "%s.%s has no element %zu, but only %u",
                        layout->info.name, name, element, (*field)->count);
    if (record == SIZE_MAX || clp_layout_bytes(layout, record + 1) == SIZE_MAX)
        return clp_fail(CLP_INVALID_VALUE, "the offset of record %zu overflows", record);
    *offset = offset_of(layout, *field, record, element);
    return CLP_SUCCESS;
}

clp_status clp_layout_offset(const clp_layout *layout, const char *field, size_t record,
                             size_t element, size_t *offset)
{
    const clp_field_info *found = NULL;
    return locate(layout, field, record, element, &found, offset);
}

/* Finds the `*bytes` that a value of `size` stands for. */
static clp_status locate_value(const clp_layout *layout, const char *name, size_t record,
                               size_t element, size_t size, size_t *offset, size_t *bytes)
{
    const clp_field_info *field = NULL;
    const clp_status status = locate(layout, name, record, element, &field, offset);
    if (status != CLP_SUCCESS)
        return status;
    const clp_type type = clp_layout_leaf(layout, field)->member->type;
    *bytes = clp_type_bytes(type);
    if (size != *bytes && !(type.lanes == 3 && size == *bytes + type.lane))
        return clp_fail(CLP_INVALID_VALUE, "%s.%s is a %s of %zu bytes, not %zu", layout->info.name,
                        name, field->type, *bytes, size);
    return CLP_SUCCESS;
}

clp_status clp_layout_get(const clp_layout *layout, const char *field, const void *base,
                          size_t record, size_t element, void *value, size_t size)
{
    if (!base || !value)
        return clp_fail(CLP_INVALID_VALUE, "the base or the value is NULL");
    size_t offset = 0, bytes = 0;
    const clp_status status = locate_value(layout, field, record, element, size, &offset, &bytes);
    if (status == CLP_SUCCESS) {
        memmove(value, (const char *)base + offset, bytes);
        memset((char *)value + bytes, 0, size - bytes);
    }
    return status;
}

clp_status clp_layout_set(const clp_layout *layout, const char *field, void *base, size_t record,
                          size_t element, const void *value, size_t size)
{
    if (!base || !value)
        return clp_fail(CLP_INVALID_VALUE, "the base or the value is NULL");
    size_t offset = 0, bytes = 0;
    const clp_status status = locate_value(layout, field, record, element, size, &offset, &bytes);
    if (status == CLP_SUCCESS)
        memmove((char *)base + offset, value, bytes);
    return status;
}

/* Whether each field of `a` is in `b`. A float3 and a packed_float3 hold the same values. */
static clp_status check_fields_in(const clp_layout *a, const clp_layout *b)
{
    for (size_t k = 0; k < a->info.num_fields; k++) {
        const clp_field_info *const mine = &a->fields[k];
        const clp_field_info *const theirs = clp_layout_find(b, mine->name);
        if (!theirs)
            return clp_fail(CLP_INVALID_VALUE, "only one of the layouts has the field %s",
                            mine->name);
        const clp_type x = a->leaves[k].member->type, y = clp_layout_leaf(b, theirs)->member->type;
        if (x.scalar != y.scalar || x.lanes != y.lanes || mine->count != theirs->count)
            return clp_fail(CLP_INVALID_VALUE,
                            "field %s is %u of %s in one layout, %u of %s in the other", mine->name,
                            mine->count, mine->type, theirs->count, theirs->type);
    }
    return CLP_SUCCESS;
}

/* The bytes that `count` records really cover; clp_layout_bytes has ruled out an overflow. */
static size_t extent(const clp_layout *layout, size_t count)
{
    return (size_t)clp_align_up(count, clp_layout_tile(layout)) * layout->info.size;
}

static clp_status check_conversion(const clp_layout *to_layout, const void *to,
                                   const clp_layout *from_layout, const void *from, size_t count)
{
    if (clp_layout_bytes(to_layout, count) == SIZE_MAX ||
        clp_layout_bytes(from_layout, count) == SIZE_MAX)
        return CLP_INVALID_VALUE;
    if (count > 0 && (!to || !from))
        return clp_fail(CLP_INVALID_VALUE, "the source or the destination is NULL");
    if ((uintptr_t)from - (uintptr_t)to < extent(to_layout, count) ||
        (uintptr_t)to - (uintptr_t)from < extent(from_layout, count))
        return clp_fail(CLP_INVALID_VALUE, "the source and the destination overlap");
    const clp_status status = check_fields_in(from_layout, to_layout);
    return status == CLP_SUCCESS ? check_fields_in(to_layout, from_layout) : status;
}

static inline void copy_each(char *to, size_t to_stride, const char *from, size_t from_stride,
                             size_t bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

/* With a constant size, memcpy is a single move. */
static void copy_column(char *to, size_t to_stride, const char *from, size_t from_stride,
                        size_t bytes, size_t count)
{
    if (bytes == 1)
        copy_each(to, to_stride, from, from_stride, 1, count);
    else if (bytes == 4)
        copy_each(to, to_stride, from, from_stride, 4, count);
    else if (bytes == 8)
        copy_each(to, to_stride, from, from_stride, 8, count);
    else
        copy_each(to, to_stride, from, from_stride, bytes, count);
}

/* Up to a tile's worth: within one, every field has a constant stride, and the cache holds it. */
static void convert_tile(const clp_layout *to_layout, char *to, const clp_layout *from_layout,
                         const char *from, size_t count)
{
    memset(to, 0, extent(to_layout, count));
    for (size_t k = 0; k < to_layout->info.num_fields; k++) {
        const clp_field_info *const target = &to_layout->fields[k];
        const clp_field_info *const source = clp_layout_find(from_layout, target->name);
        for (size_t j = 0; j < target->count; j++)
            copy_column(
                to + offset_of(to_layout, target, 0, j), clp_layout_stride(to_layout, target),
                from + offset_of(from_layout, source, 0, j), clp_layout_stride(from_layout, source),
                clp_type_bytes(to_layout->leaves[k].member->type), count);
    }
}

clp_status clp_layout_convert(const clp_layout *to_layout, void *to, const clp_layout *from_layout,
                              const void *from, size_t count)
{
    const clp_status status = check_conversion(to_layout, to, from_layout, from, count);
    for (size_t done = 0; done < count && status == CLP_SUCCESS;) {
        const size_t now = (size_t)clp_min(count - done, CLP_TILE_RECORDS);
        convert_tile(to_layout, (char *)to + done * to_layout->info.size, from_layout,
                     (const char *)from + done * from_layout->info.size, now);
        done += now;
    }
    return status;
}
