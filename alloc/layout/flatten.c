/* Checks a user's table, and copies it into members, leaves and fields. */
#include "base/arith.h"
#include "layout/layout.h"
#include "layout/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Refuses a table that is too deep or too long before anything is allocated for it. The limits also
 * end the walk of one that contains itself. */
// NOLINTNEXTLINE(misc-no-recursion): at most CLP_LAYOUT_MAX_DEPTH deep
static clp_status count_rows(const clp_field *fields, size_t num_fields, uint32_t depth,
                             size_t *total)
{
    if (depth > CLP_LAYOUT_MAX_DEPTH)
        return clp_fail(CLP_INVALID_VALUE, "records are nested more than %d deep",
                        CLP_LAYOUT_MAX_DEPTH);
    if (num_fields > CLP_LAYOUT_MAX_FIELDS - *total)
        return clp_fail(CLP_INVALID_VALUE, "it has more than %d fields", CLP_LAYOUT_MAX_FIELDS);
    *total += num_fields;
    clp_status status = CLP_SUCCESS;
    for (size_t i = 0; i < num_fields && status == CLP_SUCCESS; i++) {
        if (fields[i].fields)
            status = count_rows(fields[i].fields, fields[i].num_fields, depth + 1, total);
    }
    return status;
}

static clp_status name_member(clp_member *member, const char *prefix, const char *own)
{
    char name[2 * CLP_LAYOUT_MAX_NAME + 2];
    own = own ? own : "";
    const char *shown = own;
    const char *problem = clp_field_name_problem(own);
    if (!problem) {
        snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "_" : "", own);
        shown = name;
        problem = clp_field_name_problem(name); /* read and only make read_only */
    }
    if (problem)
        return clp_fail(CLP_INVALID_VALUE, "the field name \"%.64s\" %s", shown, problem);
    member->name = strdup(name);
    if (!member->name)
        return clp_fail_host_memory("a layout");
    member->own = member->name + strlen(name) - strlen(own);
    return CLP_SUCCESS;
}

static clp_status type_member(clp_member *member, const clp_field *field)
{
    if (field->align > CLP_LAYOUT_MAX_ALIGN || !clp_is_power_of_two(member->raised))
        return clp_fail(CLP_INVALID_VALUE, "field %s: the alignment %u is no power of two up to %d",
                        member->name, field->align, CLP_LAYOUT_MAX_ALIGN);
    if (field->spare[0] || field->spare[1])
        return clp_fail(CLP_INVALID_VALUE, "field %s: `spare` must be zero", member->name);
    if (field->type ? field->fields || field->num_fields : !field->fields || !field->num_fields)
        return clp_fail(CLP_INVALID_VALUE, "field %s needs either a type or nested fields",
                        member->name);
    if (!field->type)
        return CLP_SUCCESS;
    if (!clp_type_parse(field->type, &member->type))
        return clp_fail(CLP_INVALID_VALUE, "field %s cannot have the type \"%.64s\": %s",
                        member->name, field->type, clp_type_advice(field->type));
    clp_type_name(member->type, member->type_name);
    return CLP_SUCCESS;
}

static clp_status add_leaf(clp_layout *layout, clp_member *member)
{
    const clp_layout_kind kind = layout->info.kind;
    if (member->type.lanes == 3 && (kind == CLP_LAYOUT_TIGHT || kind == CLP_LAYOUT_TILED))
        member->type.packed = true;

    clp_leaf leaf = {.member = member};
    uint64_t count = 1;
    for (const clp_member *m = member; m != layout->members; m = &layout->members[m->parent]) {
        leaf.is_array |= m->count != 0;
        count *= clp_member_count(m);
        if (count > CLP_LAYOUT_MAX_SIZE)
            return clp_fail(CLP_INVALID_VALUE, "field %s takes more than %d bytes", member->name,
                            CLP_LAYOUT_MAX_SIZE);
    }
    const size_t k = layout->info.num_fields++;
    layout->leaves[k] = leaf;
    layout->fields[k] = (clp_field_info){.name = member->name,
                                         .type = member->type_name,
                                         .size = clp_type_size(member->type),
                                         .count = (uint32_t)count};
    layout->by_name[k] = &layout->fields[k];
    return CLP_SUCCESS;
}

// NOLINTNEXTLINE(misc-no-recursion): count_rows has bounded the depth
static clp_status add_rows(clp_layout *layout, uint32_t parent, const clp_field *fields,
                           size_t num_fields)
{
    clp_member *const outer = &layout->members[parent];
    for (const clp_field *field = fields; field < fields + num_fields; field++) {
        const uint32_t index = layout->num_members++;
        clp_member *const member = &layout->members[index];
        *member = (clp_member){.parent = parent,
                               .end = index + 1,
                               .count = field->count,
                               .raised = field->align ? field->align : 1,
                               .keep_aligned = field->keep_aligned || outer->keep_aligned};
        clp_status status = name_member(member, parent ? outer->name : "", field->name);
        if (status == CLP_SUCCESS)
            status = type_member(member, field);
        if (status == CLP_SUCCESS)
            status = field->type ? add_leaf(layout, member)
                                 : add_rows(layout, index, field->fields, field->num_fields);
        if (status != CLP_SUCCESS)
            return status;
    }
    outer->end = layout->num_members;
    return CLP_SUCCESS;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const clp_field_info *const *)a)->name,
                  (*(const clp_field_info *const *)b)->name);
}

static clp_status index_names(clp_layout *layout)
{
    const clp_field_info **const sorted = layout->by_name;
    qsort(sorted, layout->info.num_fields, sizeof *sorted, compare_names);
    for (size_t k = 1; k < layout->info.num_fields; k++) {
        if (compare_names(&sorted[k - 1], &sorted[k]) == 0)
            return clp_fail(CLP_INVALID_VALUE, "two fields are named %s", sorted[k]->name);
    }
    return CLP_SUCCESS;
}

const clp_field_info *clp_layout_find(const clp_layout *layout, const char *name)
{
    const clp_field_info wanted = {.name = name}, *const key = &wanted;
    const clp_field_info *const *const found =
        bsearch(&key, layout->by_name, layout->info.num_fields, sizeof key, compare_names);
    return found ? *found : NULL;
}

clp_status clp_layout_flatten(clp_layout *layout, const char *name, const clp_field *fields,
                              size_t num_fields)
{
    if (!fields || num_fields == 0)
        return clp_fail(CLP_INVALID_VALUE, "it has no fields");
    size_t rows = 0;
    clp_status status = count_rows(fields, num_fields, 1, &rows);
    if (status != CLP_SUCCESS)
        return status;

    layout->members = calloc(rows + 1, sizeof *layout->members);
    layout->leaves = calloc(rows, sizeof *layout->leaves);
    layout->fields = calloc(rows, sizeof *layout->fields);
    layout->by_name = calloc(rows, sizeof *layout->by_name);
    if (!layout->members || !layout->leaves || !layout->fields || !layout->by_name)
        return clp_fail_host_memory("a layout");
    layout->info.fields = layout->fields;

    clp_member *const record = &layout->members[layout->num_members++];
    record->raised = 1;
    status = name_member(record, "", name);
    layout->info.name = record->name;
    if (status == CLP_SUCCESS)
        status = add_rows(layout, 0, fields, num_fields);
    return status == CLP_SUCCESS ? index_names(layout) : status;
}
