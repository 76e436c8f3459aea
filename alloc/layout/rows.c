#include "layout/rows.h"

#include "base/arith.h"

/* The limits also end the walk of a table that contains itself. */
// NOLINTNEXTLINE(misc-no-recursion): at most CLP_LAYOUT_MAX_DEPTH deep
static clp_status count_rows(const clp_field *fields, size_t num_fields, uint32_t depth,
                             size_t *rows, size_t *unions)
{
    if (depth > CLP_LAYOUT_MAX_DEPTH)
        return clp_fail(CLP_INVALID_VALUE, "records are nested more than %d deep",
                        CLP_LAYOUT_MAX_DEPTH);
    if (num_fields > CLP_LAYOUT_MAX_FIELDS - *rows)
        return clp_fail(CLP_INVALID_VALUE, "it has more than %d fields", CLP_LAYOUT_MAX_FIELDS);
    *rows += num_fields;
    clp_status status = CLP_SUCCESS;
    for (size_t i = 0; i < num_fields && status == CLP_SUCCESS; i++) {
        *unions += fields[i].is_union;
        if (fields[i].fields)
            status = count_rows(fields[i].fields, fields[i].num_fields, depth + 1, rows, unions);
    }
    return status;
}

clp_status clp_rows_count(const clp_field *fields, size_t num_fields, size_t *rows, size_t *unions)
{
    if (!fields || num_fields == 0)
        return clp_fail(CLP_INVALID_VALUE, "it has no fields");
    return count_rows(fields, num_fields, 1, rows, unions);
}

/* These return NULL, or the rest of a sentence that starts with the field. */

static const char *shape_problem(const clp_field *row)
{
    if (row->spare[0] || row->spare[1])
        return ": `spare` must be zero";
    if (row->type ? row->fields || row->num_fields : !row->fields || !row->num_fields)
        return " needs either a type or nested fields";
    if (row->is_union && row->type)
        return " is a union, so it needs nested fields in place of a type";
    if (row->is_packed && !row->is_union)
        return ": `is_packed` is for unions; choose the layout `packed` to pack a record";
    if (row->bits && row->keep_aligned)
        return " is a bit-field, which has no address to keep aligned";
    return NULL;
}

static const char *tail_problem(const clp_layout *layout, const clp_member *member, size_t k,
                                size_t count)
{
    if (member->parent != 0)
        return " is a tail, and a record with a tail cannot be nested in another";
    if (k + 1 < count)
        return " is a tail, so it must be the last field";
    if (member->row.count)
        return " is a tail, which has any length, so it takes no `count`";
    if (member->row.leading)
        return " is a tail, so it cannot be leading";
    if (member->row.bits && !*member->row.name)
        return " is a tail, so it needs a name";
    if (layout->info.num_fields == 0)
        return " is a tail, so it needs a field before it";
    return clp_layout_tile(layout) > 1 ? " is a tail, which cannot be cut into tiles" : NULL;
}

static const char *leading_problem(const clp_layout *layout, const clp_member *member,
                                   const clp_field *siblings, size_t k)
{
    if (member->parent != 0)
        return layout->members[member->parent].leading
                   ? NULL
                   : " cannot be leading, since the record or union around it is not";
    while (k > 0 && siblings[k - 1].bits && !(siblings[k - 1].name && *siblings[k - 1].name))
        k--; /* past padding */
    return k == 0 || siblings[k - 1].leading
               ? NULL
               : " is leading, so it must be declared before every field that is not";
}

static clp_status check_type(clp_member *member, const char *name, const clp_field *row)
{
    if (row->type && !clp_type_parse(row->type, &member->type))
        return clp_fail(CLP_INVALID_VALUE, "field %s cannot have the type \"%.64s\": %s", name,
                        row->type, clp_type_advice(row->type));
    if (row->bits && !clp_type_is_integer(member->type))
        return clp_fail(
            CLP_INVALID_VALUE,
            "field %s is a bit-field, so its type must be an integer, from char to ulong", name);
    if (row->bits > 8 * member->type.lane)
        return clp_fail(CLP_INVALID_VALUE, "field %s has %u bits, but a %s holds only %u", name,
                        row->bits, row->type, 8 * member->type.lane);
    return CLP_SUCCESS;
}

clp_status clp_row_check(const clp_layout *layout, clp_member *member, const clp_field *siblings,
                         size_t k, size_t count)
{
    const clp_field *const row = &siblings[k];
    const char *const name = *member->row.name ? member->name : "(unnamed)";
    if (row->align > CLP_LAYOUT_MAX_ALIGN || !clp_is_power_of_two(clp_member_raised(member)))
        return clp_fail(CLP_INVALID_VALUE, "field %s: the alignment %u is no power of two up to %d",
                        name, row->align, CLP_LAYOUT_MAX_ALIGN);
    const char *problem = shape_problem(row);
    if (!problem && row->tail)
        problem = tail_problem(layout, member, k, count);
    if (!problem && row->leading)
        problem = leading_problem(layout, member, siblings, k);
    return problem ? clp_fail(CLP_INVALID_VALUE, "field %s%s", name, problem)
                   : check_type(member, name, row);
}
