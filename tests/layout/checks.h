/* What the tests of layouts share. They use little of Criterion, so that they also run as 32-bit.
 */
#ifndef TESTS_LAYOUT_CHECKS_H
#define TESTS_LAYOUT_CHECKS_H

#include "tables.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

static inline clp_layout *new_layout(const char *name, clp_layout_kind kind,
                                     const clp_field *fields, size_t count)
{
    clp_status status = CLP_INVALID_VALUE;
    clp_layout *const layout = clp_layout_create(name, kind, fields, count, 0, &status);
    cr_assert(layout && status == CLP_SUCCESS, "%s", clp_last_error());
    return layout;
}

static inline size_t offset_at(const clp_layout *layout, const char *field, size_t record,
                               size_t element)
{
    size_t offset = 0;
    const clp_status status = clp_layout_offset(layout, field, record, element, &offset);
    cr_assert(status == CLP_SUCCESS, "%s", clp_last_error());
    return offset;
}

/* `expected` is "size/align: offset offset.bit ...". */
static inline void assert_layout(clp_layout_kind kind, const clp_field *fields, size_t count,
                                 const char *expected)
{
    clp_layout *const layout = new_layout("R", kind, fields, count);
    const clp_layout_info *const info = clp_layout_describe(layout);
    char text[256];
    int length = snprintf(text, sizeof text, "%u/%u:", info->size, info->align);
    for (size_t k = 0; k < info->num_fields; k++) {
        length += snprintf(text + length, sizeof text - length, " %u", info->fields[k].offset);
        if (info->fields[k].first_bit)
            length +=
                snprintf(text + length, sizeof text - length, ".%u", info->fields[k].first_bit);
    }
    cr_assert(strcmp(text, expected) == 0, "kind %d gave %s, not %s", kind, text, expected);
    clp_layout_destroy(layout);
}

static inline void assert_refused(clp_status status, const char *words)
{
    cr_assert(status == CLP_INVALID_VALUE && strstr(clp_last_error(), words),
              "got %d \"%s\", expected \"%s\"", (int)status, clp_last_error(), words);
}

#endif
