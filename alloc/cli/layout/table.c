/* A table has no unions and no anonymous members. A union becomes its first member that fills it,
 * or else plain words. The fields of an anonymous member join its parent's. */
#include "table.h"

#include "base/arith.h"
#include "memory.h"

#include <string.h>

typedef struct builder {
    const table_request *request;
    table_row *rows;
    size_t num_rows;
    const char *problem;
} builder;

/* The fields of one struct. */
typedef struct level {
    clp_field *fields;
    size_t count;
    const char *path;
    uint64_t end;   /* of the last field, from the root */
    uint64_t align; /* that the next field owes to an anonymous member */
    unsigned holes;
} level;

static clp_field nested(builder *b, const member *m);

/* At most how many fields `m` needs, holes included. */
static size_t room_for(const member *m)
{
    size_t count = 2;
    for (const member *inner = m->next; inner && inner->depth > m->depth; inner = inner->next)
        count += 3;
    return count;
}

static uint32_t narrow(uint64_t n)
{
    return (uint32_t)clp_min(n, UINT32_MAX); /* which the library refuses as too large */
}

static const char *joined(const char *outer, const char *inner)
{
    return text("%s%s%s", outer, *outer && *inner ? "_" : "", inner);
}

static void append(builder *b, level *l, clp_field field, const member *m)
{
    if (field.type)
        b->rows[b->num_rows++] = (table_row){m, joined(l->path, field.name)};
    if (!b->request->name)
        field.name = text("f%zu", l->count);
    field.align = b->request->keep_holes ? 0 : narrow(clp_max(field.align, l->align));
    l->align = 0;
    l->fields[l->count++] = field;
}

static void skip_to(builder *b, level *l, uint64_t offset)
{
    if (b->request->keep_holes && offset > l->end)
        append(b, l,
               (clp_field){.name = text("hole%u_", l->holes++),
                           .type = "uchar",
                           .count = narrow(offset - l->end)},
               NULL);
    l->end = offset;
}

static bool is_kept_aligned(const builder *b, const member *m)
{
    for (size_t i = 0; i < b->request->num_keep_aligned; i++)
        if (!strcmp(b->request->keep_aligned[i], m->path))
            return true;
    return m->is_atomic;
}

/* The loads of a half or of three lanes would not keep every bit of the other members. */
static bool fills(const member *m, const member *whole)
{
    return m->type && member_size(m) == whole->element_size && m->lanes != 3 &&
           strncmp(m->type, "half", 4) != 0 && m->element_size == whole->align;
}

static void add_union(builder *b, level *l, const member *m)
{
    static const char *const words[] = {"uchar",  "ushort", "uint",   "ulong",
                                        "ulong2", "ulong4", "ulong8", "ulong16"};
    const member *chosen = m->children;
    while (chosen && !fills(chosen, m))
        chosen = chosen->sibling;
    const uint32_t word =
        (uint32_t)clp_min(clp_lowest_bit(m->align | m->element_size), CLP_COUNT(words) - 1);
    const uint64_t count = member_size(m) / (chosen ? chosen->element_size : 1U << word);
    const member *first = m;
    while (!*first->name && first->children)
        first = first->children;
    append(
        b, l,
        (clp_field){
            .name = chosen ? joined(m->name, chosen->name) : joined(first->name, "words"),
            .type = chosen ? chosen->type : words[word],
            .count = count > 1 || m->is_array || (chosen && chosen->is_array) ? narrow(count) : 0,
            .align = narrow(m->asked_align),
            .keep_aligned = is_kept_aligned(b, m) || (chosen && is_kept_aligned(b, chosen))},
        m);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which is bounded */
static void add(builder *b, level *l, const member *m)
{
    if (member_is_leaf(m) ? !m->type || m->count == 0 : m->unshareable) {
        b->problem = b->problem ? b->problem : m->warning;
        return;
    }
    if (!member_is_leaf(m) && !m->children)
        return;
    if (m->kind == MEMBER_STRUCT && !*m->name) {
        const uint64_t padded = b->request->kind == CLP_LAYOUT_NATURAL && m->parent ? m->align : 0;
        l->align = clp_max(l->align, clp_max(padded, m->asked_align));
        for (const member *child = m->children; child; child = child->sibling)
            add(b, l, child);
        l->align = padded;
        return;
    }
    skip_to(b, l, m->offset);
    l->end = member_end(m);
    if (m->kind == MEMBER_UNION) {
        add_union(b, l, m);
        return;
    }
    clp_field field = member_is_leaf(m) ? (clp_field){.type = m->type} : nested(b, m);
    field.name = m->name;
    field.count = m->is_array ? narrow(m->count) : 0;
    field.align = narrow(m->asked_align);
    field.keep_aligned = is_kept_aligned(b, m);
    append(b, l, field, m);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static clp_field nested(builder *b, const member *m)
{
    level l = {
        .fields = lasting(room_for(m), sizeof(clp_field)), .path = m->path, .end = m->offset};
    if (!m->parent)
        add(b, &l, m);
    else
        for (const member *child = m->children; child; child = child->sibling)
            add(b, &l, child);
    skip_to(b, &l, m->offset + m->element_size);
    return (clp_field){.fields = l.fields, .num_fields = l.count};
}

table table_create(const record *r, const table_request *request)
{
    builder b = {.request = request, .rows = lasting(room_for(&r->root), sizeof(table_row))};
    const clp_field all = nested(&b, &r->root);
    if (b.problem || all.num_fields == 0)
        return (table){.problem = b.problem ? b.problem : "it has no fields"};
    clp_layout *const layout =
        clp_layout_create(request->name ? request->name : "Record", request->kind, all.fields,
                          all.num_fields, request->base_align, NULL);
    if (layout)
        return (table){.layout = layout, .rows = b.rows};

    /* The message begins by naming the record or a field, and our numbers would mean nothing. */
    const char *const cause = request->name ? NULL : strstr(clp_last_error(), ": ");
    return (table){.problem = text("%s", cause ? cause + 2 : clp_last_error())};
}

/* Where the last element of a field lies, in the last element of every enclosing array. */
static uint64_t last_offset(const member *m, uint64_t element_size)
{
    uint64_t offset = member_end(m) - element_size;
    for (const member *outer = m->parent; outer; outer = outer->parent)
        offset += member_size(outer) - outer->element_size;
    return offset;
}

bool table_matches(const table *t, const record *r)
{
    const clp_layout_info *const info = clp_layout_describe(t->layout);
    if (!info || info->size != r->root.element_size || info->kind == CLP_LAYOUT_TILED)
        return false;
    for (size_t i = 0; i < info->num_fields; i++) {
        const clp_field_info *const field = &info->fields[i];
        const member *const m = t->rows[i].member;
        size_t last = 0;
        if (m &&
            (field->offset != m->offset ||
             clp_layout_offset(t->layout, field->name, 0, field->count - 1, &last) != CLP_SUCCESS ||
             last != last_offset(m, field->size)))
            return false;
    }
    return true;
}
