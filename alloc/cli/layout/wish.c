#include "wish.h"

#include "base/arith.h"
#include "layout/types.h"
#include "memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

member *wish_find(const wish *w, record *r)
{
    const char *const own = text("%s.", r->name);
    char *const path =
        text("%s", w->value + (strncmp(w->value, own, strlen(own)) ? 0 : strlen(own)));
    if (!strcmp(w->option, "type"))
        path[strcspn(path, "=")] = '\0';
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '_';
    member *m = r->root.next;
    while (m && (!*m->name || strcmp(m->path, path) != 0))
        m = m->next;
    return m;
}

const member *record_last_array(const member *root)
{
    const member *m = root;
    while (m && m->kind == MEMBER_STRUCT && !*m->name)
        for (m = m->children; m && m->sibling;)
            m = m->sibling;
    return m && m->num_dimensions ? m : NULL;
}

/* The new type covers the member's bytes. An array may be cut up in another way. */
static const char *retype(member *m, const char *value)
{
    const char *const equals = strchr(value, '=');
    if (!equals)
        return "give FIELD=TYPE, such as scale=half";
    const char *const name = text("%.*s", (int)strcspn(equals + 1, ":"), equals + 1);
    const char *const colon = strchr(equals, ':');
    clp_type type;
    if (!clp_type_parse(name, &type))
        return clp_type_advice(name);
    const uint64_t bits =
        colon && matches(colon, ":[1-9]?([0-9])") ? strtoul(colon + 1, NULL, 10) : 0;
    if (colon && (bits == 0 || m->kind == MEMBER_BITS))
        return "a width is from 1 to 64, and cuts whole bytes into an array of bit-fields";
    m->wish.type = name;
    m->wish.bits = (uint16_t)(bits + m->bits);
    if (m->kind == MEMBER_BITS)
        return NULL;

    const uint64_t width = bits ? bits : UINT64_C(8) * clp_type_size(type),
                   room = 8 * member_size(m);
    if (m->num_dimensions || bits ? room % width != 0 : room != width)
        return text("'%s' has %" PRIu64 " bytes, and a %s has %" PRIu64 " %s", m->declaration,
                    room / 8, equals + 1, bits ? bits : width / 8, bits ? "bits" : "bytes");
    const bool is_array = room != width || (m->num_dimensions && width == 8 * m->element_size);
    m->wish.count = is_array ? (uint32_t)clp_min(room / width, UINT32_MAX) : 0;
    m->wish.align = m->align > clp_type_align(type) ? (uint32_t)m->align : 0;
    m->asked_align = clp_max(m->asked_align, bits > 0); /* so that it starts a byte */
    for (member *inner = m; inner; inner = member_next_within(inner, m))
        inner->hazard = HAZARD_NONE;
    return NULL;
}

const char *wish_grant(const wish *w, member *m)
{
    const member *root = m;
    while (root->parent)
        root = root->parent;
    if (!strcmp(w->option, "type"))
        return retype(m, w->value);
    if (!strcmp(w->option, "tail")) {
        m->wish.tail = true;
        return m == record_last_array(root) ? NULL
                                            : "only an array that ends the struct can be a tail";
    }
    if (!strcmp(w->option, "big-endian")) {
        m->wish.big_endian = true;
        for (const member *inner = m; inner; inner = member_next_within(inner, m))
            if (inner->kind == MEMBER_BITS)
                return text("'%s' is a bit-field, and the struct has already placed its bits; a "
                            "table for clp_layout_create can describe big-endian bits",
                            inner->path);
        return NULL;
    }
    m->wish.keep_aligned |= !strcmp(w->option, "keep-aligned");
    if (!strcmp(w->option, "leading"))
        for (member *outer = m; outer && (outer == m || !*outer->name); outer = outer->parent)
            outer->wish.leading = outer->parent != NULL;
    return NULL;
}
