/* Copies a user's table into members, leaves and fields. */
#include "base/arith.h"
#include "layout/names.h"
#include "layout/nest.h"
#include "layout/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 2 * CLP_LAYOUT_MAX_NAME + 16 };

/* A member with no name of its own passes the prefix on. */
static clp_status name_member(clp_member *member, const char *prefix, const char *own)
{
    char name[NAME_BYTES];
    own = own ? own : "";
    const bool unnamed = !*own && (member->row.bits || member->row.num_fields);
    const char *shown = own;
    const char *problem = unnamed ? NULL : clp_field_name_problem(own);
    if (!problem) {
        snprintf(name, sizeof name, "%s%s%s", prefix, *prefix && *own ? "_" : "", own);
        shown = name;
        problem = unnamed ? NULL : clp_field_name_problem(name); /* read and only make read_only */
    }
    if (problem)
        return clp_fail(CLP_INVALID_VALUE, "the field name \"%.64s\" %s", shown, problem);
    member->name = strdup(name);
    if (!member->name)
        return clp_fail_host_memory("a layout");
    member->row.name = member->name + strlen(name) - strlen(own);
    return CLP_SUCCESS;
}

static clp_member *add_member(clp_layout *layout, clp_member *outer, const clp_field *row)
{
    clp_member *const member = &layout->members[layout->num_members++];
    const bool in_union = outer->in_union || outer->row.is_union;
    *member = (clp_member){
        .row = *row,
        .parent = (uint32_t)(outer - layout->members),
        .end = layout->num_members,
        .keep_aligned = row->keep_aligned || (outer->keep_aligned && !outer->row.is_union),
        .big_endian = row->big_endian || outer->big_endian,
        .leading = row->leading || outer->leading,
        .in_tail = row->tail || outer->in_tail,
        .in_union = in_union,
        .padded = !row->is_packed && (outer->padded || (row->is_union && !in_union)),
    };
    member->row.fields = NULL;
    outer->end = layout->num_members;
    return member;
}

static void size_type(const clp_layout *layout, clp_member *member)
{
    clp_type_name(member->type, member->type_name);
    member->row.type = member->type_name;
    const clp_layout_kind kind = layout->info.kind;
    if (member->type.lanes == 3 && !member->in_union &&
        (kind == CLP_LAYOUT_TIGHT || kind == CLP_LAYOUT_TILED))
        member->type.packed = true;
    member->width = member->row.bits ? member->row.bits : 8 * clp_type_size(member->type);
    member->align = clp_type_align(member->type);
}

static clp_status add_leaf(clp_layout *layout, const clp_member *member)
{
    clp_leaf leaf = {.member = member, .is_array = member->in_tail};
    uint64_t count = 1;
    for (const clp_member *m = member; m != layout->members; m = &layout->members[m->parent]) {
        leaf.is_array |= m->row.count != 0;
        count *= clp_max(m->row.count, 1);
        if (count * member->width > UINT64_C(8) * CLP_LAYOUT_MAX_SIZE)
            return clp_fail(CLP_INVALID_VALUE, "field %s takes more than %d bytes", member->name,
                            CLP_LAYOUT_MAX_SIZE);
    }
    const size_t k = layout->info.num_fields++;
    layout->leaves[k] = leaf;
    layout->fields[k] = (clp_field_info){
        .name = member->name,
        .type = member->type_name,
        .size = clp_type_size(member->type),
        .count = member->in_tail ? 0 : (uint32_t)count,
        .bits = member->row.bits,
        .big_endian = member->big_endian && (member->row.bits || member->type.lane > 1),
        .tail = member->in_tail,
        .is_view = member->in_union && !member->carries,
    };
    layout->by_name[k] = &layout->fields[k];
    return CLP_SUCCESS;
}

/* Adds the unsigned words that stand for a union which no member fills. */
static clp_status add_words(clp_layout *layout, clp_member *whole)
{
    const clp_member *named = whole;
    while (!*named->row.name && !named->type.scalar)
        named++;
    char own[NAME_BYTES];
    snprintf(own, sizeof own, "%s%swords", named->row.name, *named->row.name ? "_" : "");

    const clp_type type = clp_type_unsigned((uint32_t)clp_min(whole->align, 128));
    const uint32_t count = whole->width / 8 / clp_type_size(type);
    clp_member *const words =
        add_member(layout, whole, &(clp_field){.count = count > 1 ? count : 0});
    words->type = type;
    words->carries = words->made_up = true;
    words->big_endian = false;
    size_type(layout, words);
    const clp_status status =
        name_member(words, whole->parent ? layout->members[whole->parent].name : "", own);
    return status == CLP_SUCCESS ? add_leaf(layout, words) : status;
}

/* A union's inside is the same in every layout, so it is placed as soon as it is known. */
static clp_status close_union(clp_layout *layout, clp_member *whole)
{
    for (const clp_member *m = whole + 1; m < layout->members + whole->end; m++)
        whole->keep_aligned |= m->row.keep_aligned;
    if (clp_nest_place(layout, whole) != CLP_SUCCESS)
        return CLP_INVALID_VALUE;
    clp_member *const carrier = clp_nest_find_carrier(layout, whole);
    if (!carrier)
        return add_words(layout, whole);
    carrier->carries = true;
    for (size_t k = 0; k < layout->info.num_fields; k++)
        layout->fields[k].is_view &= layout->leaves[k].member != carrier;
    return CLP_SUCCESS;
}

// NOLINTNEXTLINE(misc-no-recursion): clp_rows_count has bounded the depth
static clp_status add_rows(clp_layout *layout, clp_member *outer, const clp_field *rows,
                           size_t count)
{
    clp_status status = CLP_SUCCESS;
    for (size_t k = 0; k < count && status == CLP_SUCCESS; k++) {
        clp_member *const member = add_member(layout, outer, &rows[k]);
        status = name_member(member, outer == layout->members ? "" : outer->name, rows[k].name);
        if (status == CLP_SUCCESS)
            status = clp_row_check(layout, member, rows, k, count);
        if (status != CLP_SUCCESS)
            return status;
        if (rows[k].tail)
            layout->tail = member;
        if (rows[k].type) {
            size_type(layout, member);
            status = *member->row.name ? add_leaf(layout, member) : CLP_SUCCESS;
            continue;
        }
        status = add_rows(layout, member, rows[k].fields, rows[k].num_fields);
        if (status == CLP_SUCCESS && rows[k].is_union && !member->in_union)
            status = close_union(layout, member);
    }
    outer->end = layout->num_members;
    return status;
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
    size_t rows = 0, unions = 0;
    clp_status status = clp_rows_count(fields, num_fields, &rows, &unions);
    if (status != CLP_SUCCESS)
        return status;

    const size_t most = rows + unions + 1;
    layout->members = calloc(most, sizeof *layout->members);
    layout->leaves = calloc(most, sizeof *layout->leaves);
    layout->fields = calloc(most, sizeof *layout->fields);
    layout->by_name = calloc(most, sizeof *layout->by_name);
    if (!layout->members || !layout->leaves || !layout->fields || !layout->by_name)
        return clp_fail_host_memory("a layout");
    layout->info.fields = layout->fields;

    clp_member *const record = &layout->members[layout->num_members++];
    record->padded =
        layout->info.kind == CLP_LAYOUT_NATURAL || layout->info.kind == CLP_LAYOUT_REORDERED;
    status = name_member(record, "", name);
    layout->info.name = record->name;
    if (status == CLP_SUCCESS)
        status = add_rows(layout, record, fields, num_fields);
    if (status != CLP_SUCCESS)
        return status;
    if (layout->info.num_fields == 0)
        return clp_fail(CLP_INVALID_VALUE, "it has no fields, but only padding");
    return index_names(layout);
}
