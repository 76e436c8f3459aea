/* The library places the fields anew, except where they must stay as the compiler put them: within
 * a union, and if holes are kept. There every gap is spelled out. */
#include "base/arith.h"
#include "layout/layout.h"

#include "memory.h"
#include "table.h"

#include <string.h>

typedef struct builder {
    const table_request *request;
    table_row *rows;
    size_t num_rows;
    const char *problem;
} builder;

/* The fields of one struct or union. */
typedef struct level {
    clp_field *fields;
    size_t count;
    const char *path;
    bool in_union, is_exact;
    bool is_anonymous; /* so a hole could have no name of its own */
    uint64_t end;      /* of the last field, in bits from the root */
    uint64_t align;    /* that the next field owes to an anonymous member */
    unsigned holes;
} level;

static clp_field nested(builder *b, const member *m, bool in_union);

static uint32_t narrow(uint64_t n)
{
    return (uint32_t)clp_min(n, UINT32_MAX); /* which the library refuses as too large */
}

static void append(builder *b, level *l, clp_field field, const member *m)
{
    if (field.type && field.name)
        b->rows[b->num_rows++] = (table_row){m, path_join(l->path, field.name)};
    if (!b->request->name && field.name)
        field.name = text("f%zu", l->count);
    field.align = l->is_exact ? 0 : narrow(clp_max(field.align, l->align));
    l->align = 0;
    l->fields = with_room(l->fields, l->count, sizeof field);
    l->fields[l->count++] = field;
}

/* ---- Gaps ---- */

static void add_padding(builder *b, level *l, uint64_t bits)
{
    if (bits > 0)
        append(b, l, (clp_field){.type = "uchar", .bits = 1, .count = narrow(bits)}, NULL);
}

/* `next` is NULL at the end. A record's holes have names, so that conversions carry them. */
static void skip_to(builder *b, level *l, uint64_t bit, const member *next)
{
    const uint64_t byte = (l->end + 7) / 8;
    if (!l->is_exact || bit <= l->end)
        return;
    if (l->in_union || l->is_anonymous || (next && next->kind == MEMBER_BITS))
        add_padding(b, l, bit - l->end);
    else if (bit / 8 > byte)
        append(b, l,
               (clp_field){.name = text("hole%u_", l->holes++),
                           .type = "uchar",
                           .count = narrow(bit / 8 - byte),
                           .leading = next && next->wish.leading},
               NULL);
}

/* Where the library would put the next bit. */
static uint64_t next_bit(const builder *b, level *l)
{
    l->fields = with_room(l->fields, l->count, sizeof *l->fields);
    l->fields[l->count] = (clp_field){.name = "next_bit_", .type = "uchar", .bits = 1};
    clp_layout *const probe =
        clp_layout_create("Probe", b->request->kind, l->fields, l->count + 1, 0, NULL);
    const uint64_t bit = probe ? probe->leaves[probe->info.num_fields - 1].bit : 0;
    clp_layout_destroy(probe);
    return bit;
}

/* One of no width moves on to a multiple of its type's size, even in a packed struct. */
static void add_spacers(builder *b, level *l, const spacer *s)
{
    if (l->is_exact ||
        (b->request->kind != CLP_LAYOUT_NATURAL && b->request->kind != CLP_LAYOUT_PACKED))
        return;
    for (; s; s = s->next)
        if (s->bits > 0)
            append(b, l, (clp_field){.type = s->type, .bits = (uint16_t)s->bits}, NULL);
        else
            add_padding(b, l, -next_bit(b, l) % (8 * s->size));
}

/* ---- Members ---- */

/* The loads of a half or of three lanes would not keep every bit of the other members. */
static bool fills(const member *m, const member *whole)
{
    return m->type && m->kind != MEMBER_BITS && member_size(m) == whole->element_size &&
           m->lanes != 3 && strncmp(m->type, "half", 4) != 0 && m->element_size == whole->align;
}

/* A union as one field: its first member that fills it, or else plain words. */
static clp_field whole_union(const member *m)
{
    static const char *const words[] = {"uchar",  "ushort", "uint",   "ulong",
                                        "ulong2", "ulong4", "ulong8", "ulong16"};
    const member *chosen = m->children;
    while (chosen && !fills(chosen, m))
        chosen = chosen->sibling;
    const uint32_t word =
        (uint32_t)clp_min(clp_lowest_bit(m->align | m->element_size), CLP_COUNT(words) - 1);
    const uint64_t count = member_size(m) / (chosen ? chosen->element_size : 1U << word);
    const bool is_array = count > 1 || m->num_dimensions || (chosen && chosen->num_dimensions);
    const member *first = m;
    while (!*first->name && first->children)
        first = first->children;
    return (clp_field){.name = chosen ? path_join(m->name, chosen->name)
                                      : path_join(first->name, "words"),
                       .type = chosen ? chosen->type : words[word],
                       .count = is_array ? narrow(count) : 0,
                       .keep_aligned = chosen && (chosen->is_atomic || chosen->wish.keep_aligned)};
}

static bool has_bit_fields(const member *m)
{
    for (const member *inner = m; (inner = member_next_within(inner, m));)
        if (inner->kind == MEMBER_BITS || inner->spacers || inner->parent->last_spacers)
            return true;
    return false;
}

/* Whether it ends the name of a union's single field, as `__x` does in `u___x`. */
static bool ends_union_name(const member *m)
{
    const member *const u = m->parent;
    return u && u->kind == MEMBER_UNION && *u->name && strncmp(u->name, "__", 2) != 0 &&
           !strcmp(whole_union(u).name, path_join(u->name, m->name));
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the tree, which is bounded */

static clp_field field_for(builder *b, const level *l, const member *m)
{
    const clp_field *const wish = &m->wish;
    clp_field field = {.name = m->name, .count = m->num_dimensions ? narrow(m->count) : 0};
    if (wish->type) {
        field.type = wish->type;
        field.bits = wish->bits;
        field.count = wish->count;
        field.align = b->request->kind == CLP_LAYOUT_NATURAL ? wish->align : 0;
    } else if (member_is_leaf(m)) {
        field.type = m->type;
        field.bits = (uint16_t)m->bits;
    } else if (m->kind == MEMBER_UNION && !l->in_union &&
               (!b->request->with_views || m->element_size % m->align != 0)) {
        field = whole_union(m);
    } else {
        const clp_field inner = nested(b, m, l->in_union);
        field.fields = inner.fields;
        field.num_fields = inner.num_fields;
        field.is_union = field.is_packed = m->kind == MEMBER_UNION;
        field.keep_aligned = field.is_union && !l->in_union && whole_union(m).keep_aligned;
    }
    if (b->request->name && !strncmp(field.name, "__", 2) && !ends_union_name(m))
        field.name += strspn(field.name, "_"); /* as in system headers, which users cannot edit */
    field.align = narrow(clp_max(field.align, m->asked_align));
    field.keep_aligned |= wish->keep_aligned || (m->is_atomic && !l->in_union);
    field.big_endian = wish->big_endian;
    field.leading = wish->leading;
    field.tail = wish->tail || m->count == 0;
    field.count = field.tail ? 0 : field.count;
    return field;
}

static void add(builder *b, level *l, const member *m)
{
    if (!m->wish.type && (member_is_leaf(m) ? !m->type : m->hazard == HAZARD_UNSHAREABLE)) {
        b->problem = b->problem ? b->problem : m->warning;
        return;
    }
    add_spacers(b, l, m->spacers);
    if (!member_is_leaf(m) && !m->children && !m->wish.type)
        return;

    /* The fields of an anonymous struct join its parent's, where no bits could run together. */
    if (m->kind == MEMBER_STRUCT && !*m->name &&
        (!m->parent || (!l->in_union && !has_bit_fields(m)))) {
        const uint64_t padded = b->request->kind == CLP_LAYOUT_NATURAL && m->parent ? m->align : 0;
        l->align = clp_max(l->align, clp_max(padded, m->asked_align));
        for (const member *child = m->children; child; child = child->sibling)
            add(b, l, child);
        l->align = padded;
        return;
    }
    skip_to(b, l, member_first_bit(m), m);
    append(b, l, field_for(b, l, m), m);
    if (m->parent && m->parent->kind != MEMBER_UNION)
        l->end = member_end_bit(m);
}

static clp_field nested(builder *b, const member *m, bool in_union)
{
    const bool is_union = m->kind == MEMBER_UNION;
    level l = {.path = m->path, .in_union = in_union || is_union, .end = 8 * m->offset};
    l.is_exact = l.in_union || b->request->keep_holes;
    l.is_anonymous = !*m->name;
    for (const member *child = m->children; child; child = child->sibling)
        add(b, &l, child);
    add_spacers(b, &l, m->last_spacers);
    skip_to(b, &l, 8 * (m->offset + m->element_size), NULL);

    /* A union ends with padding of its own size, which also gives it its alignment. */
    if (is_union && !in_union && l.count > 0)
        l.fields[l.count - 1].align = narrow(m->align);
    return (clp_field){.fields = l.fields, .num_fields = l.count};
}

/* NOLINTEND(misc-no-recursion) */

table table_create(const record *r, const table_request *request)
{
    size_t most = 4;
    for (const member *m = r->root.next; m; m = m->next)
        most += 3; /* itself, and a hole before it and at its end */
    builder b = {.request = request, .rows = lasting(most, sizeof(table_row))};
    level all = {.path = "", .is_exact = request->keep_holes};
    add(&b, &all, &r->root);
    if (all.count > 0 && !all.fields[all.count - 1].tail && r->root.kind == MEMBER_STRUCT) {
        add_spacers(&b, &all, r->root.last_spacers);
        skip_to(&b, &all, 8 * r->root.element_size, NULL);
    }
    if (b.problem || all.count == 0)
        return (table){.problem = b.problem ? b.problem : "it has no fields"};
    clp_layout *const layout =
        clp_layout_create(request->name ? request->name : "Record", request->kind, all.fields,
                          all.count, request->base_align, NULL);
    if (layout)
        return (table){.layout = layout, .rows = b.rows};

    /* The message begins by naming the record or a field, and our numbers would mean nothing. */
    const char *const cause = request->name ? NULL : strstr(clp_last_error(), ": ");
    return (table){.problem = text("%s", cause ? cause + 2 : clp_last_error())};
}

/* Whether a field begins where its member does, and so too in the last element of each array. */
static bool lies_like(const clp_layout *layout, const clp_field_info *field, const member *m)
{
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    uint64_t end = member_end_bit(m);
    for (const member *outer = m->parent; outer; outer = outer->parent) {
        if (layout->tail && (outer->count == 0 || outer->wish.tail) &&
            layout->tail->width != 8 * outer->element_size)
            return false;
        end += 8 * (member_size(outer) - outer->element_size);
    }
    return leaf->bit == member_first_bit(m) &&
           (field->tail ? m->wish.type || !member_is_leaf(m) || field->bits ||
                              field->size == m->element_size
                        : clp_leaf_bit(leaf, field->count - 1) + leaf->member->width == end);
}

bool table_matches(const table *t, const record *r)
{
    const clp_layout *const layout = t->layout;
    if (!layout || layout->info.kind == CLP_LAYOUT_TILED ||
        (!layout->tail && layout->info.size != r->root.element_size))
        return false;
    const table_row *row = t->rows;
    for (size_t i = 0; i < layout->info.num_fields; i++) {
        const member *const m = layout->leaves[i].member->made_up ? NULL : (row++)->member;
        if (m && !lies_like(layout, &layout->fields[i], m))
            return false;
    }
    return true;
}
