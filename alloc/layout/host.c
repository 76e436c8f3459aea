/* Reaching the fields of a layout that is known only at run time, in host memory. */
#include "base/arith.h"
#include "layout/element.h"

#include <string.h>

typedef struct location {
    const clp_field_info *field;
    const clp_leaf *leaf;
    size_t record; /* in bytes from the base */
    uint64_t bit;
} location;

static clp_status check_indices(const clp_layout *layout, const clp_field_info *field,
                                size_t record, size_t element)
{
    const char *const name = layout->info.name;
    if (!field->tail && element >= field->count)
        return clp_fail(CLP_INVALID_VALUE, "%s.%s has no element %zu, but only %u", name,
                        field->name, element, field->count);
    if (layout->tail && record != 0)
        return clp_fail(CLP_INVALID_VALUE, "%s has a tail, so it has no record %zu, but only 0",
                        name, record);
    if (layout->tail &&
        element > clp_min(SIZE_MAX / 2, UINT64_MAX / 16) / (layout->tail->width / 8 + 1))
        return clp_fail(CLP_INVALID_VALUE, "the offset of element %zu overflows", element);
    if (record == SIZE_MAX || clp_layout_bytes(layout, record + 1) == SIZE_MAX)
        return clp_fail(CLP_INVALID_VALUE, "the offset of record %zu overflows", record);
    return CLP_SUCCESS;
}

static clp_status locate(const clp_layout *layout, const char *name, size_t record, size_t element,
                         location *at)
{
    if (!layout || !name)
        return clp_fail(CLP_INVALID_VALUE, "the layout or the field's name is NULL");
    const clp_field_info *const field = clp_layout_find(layout, name);
    if (!field)
        return clp_fail(CLP_INVALID_VALUE, "%s has no field named \"%.64s\"", layout->info.name,
                        name);
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    const size_t in_tile = record & (clp_layout_tile(layout) - 1);
    *at = (location){field, leaf, (record - in_tile) * layout->info.size + in_tile * leaf->column,
                     clp_leaf_bit(leaf, element)};
    return check_indices(layout, field, record, element);
}

clp_status clp_layout_offset(const clp_layout *layout, const char *field, size_t record,
                             size_t element, size_t *offset)
{
    if (!offset)
        return clp_fail(CLP_INVALID_VALUE, "the result is NULL");
    location at;
    const clp_status status = locate(layout, field, record, element, &at);
    if (status == CLP_SUCCESS)
        *offset = at.record + (size_t)clp_layout_byte(at.leaf, at.bit / 8);
    return status;
}

/* As locate, for a value of `size` bytes. */
static clp_status locate_value(const clp_layout *layout, const char *name, size_t record,
                               size_t element, size_t size, location *at)
{
    const clp_status status = locate(layout, name, record, element, at);
    if (status != CLP_SUCCESS)
        return status;
    const clp_type type = at->leaf->member->type;
    const size_t bytes = clp_type_bytes(type);
    if (size != bytes && !(type.lanes == 3 && size == bytes + type.lane))
        return clp_fail(CLP_INVALID_VALUE, "%s.%s is a %s of %zu bytes, not %zu", layout->info.name,
                        name, at->field->type, bytes, size);
    return CLP_SUCCESS;
}

/* These two go through a copy, since `value` may lie in the record. */

clp_status clp_layout_get(const clp_layout *layout, const char *field, const void *base,
                          size_t record, size_t element, void *value, size_t size)
{
    if (!base || !value)
        return clp_fail(CLP_INVALID_VALUE, "the base or the value is NULL");
    location at;
    const clp_status status = locate_value(layout, field, record, element, size, &at);
    if (status == CLP_SUCCESS) {
        uint8_t copy[CLP_LARGEST_VALUE] = {0};
        clp_element_get(at.leaf, (const uint8_t *)base + at.record, at.bit, copy);
        memcpy(value, copy, size);
    }
    return status;
}

clp_status clp_layout_set(const clp_layout *layout, const char *field, void *base, size_t record,
                          size_t element, const void *value, size_t size)
{
    if (!base || !value)
        return clp_fail(CLP_INVALID_VALUE, "the base or the value is NULL");
    location at;
    const clp_status status = locate_value(layout, field, record, element, size, &at);
    if (status == CLP_SUCCESS) {
        uint8_t copy[CLP_LARGEST_VALUE];
        memcpy(copy, value, size);
        clp_element_set(at.leaf, (uint8_t *)base + at.record, at.bit, copy);
    }
    return status;
}
