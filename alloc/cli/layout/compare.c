/* Two structs agree if they have one size and the same numbers in the same bytes. A field with a
 * namesake is held against that. One without is held against whatever lies at its offset, so that
 * `float4 v` agrees with `float x, y, z, w`, and a hole with a field named `pad`. Signs are not
 * compared. */
#include "compare.h"

#include "base/arith.h"
#include "memory.h"

#include <inttypes.h>
#include <string.h>

/* Of an array without a namesake, this many elements are looked up, and then the last. */
enum { ELEMENTS_TRIED = 16 };

/* A plain `a_b` is the namesake of `b` within `a`, but only for want of a closer one. */
static const member *namesake(const member *m, const record *other)
{
    const member *found = NULL;
    for (const member *o = other->root.next; o && *m->name; o = o->next) {
        if (!*o->name || strcmp(o->path, m->path) != 0)
            continue;
        if (!strcmp(o->name, m->name))
            return o;
        found = o;
    }
    return found;
}

static bool is_padding(const member *m)
{
    static const char *const words[] = {"pad",   "reserved", "unused", "dummy",
                                        "spare", "filler",   "align"};
    for (size_t i = 0; i < CLP_COUNT(words); i++)
        if (strcasestr(m->name, words[i]))
            return true;
    return false;
}

/* The host has no half, and keeps one in a 16-bit integer. */
static bool same_numbers(const member *a, const member *b)
{
    return a->lane_size == b->lane_size && a->bits == b->bits && a->first_bit == b->first_bit &&
           (a->kind == b->kind || a->lane_size == 2);
}

static bool is_one_vector_of_three(const member *m)
{
    return m->lanes == 3 && m->count == 1;
}

static bool same_leaves(const member *a, const member *b)
{
    if (member_size(a) == member_size(b))
        return same_numbers(a, b) || (is_padding(a) && (a->is_array || b->is_array));
    return same_numbers(a, b) && a->lanes * a->count == 3 && b->lanes * b->count == 3 &&
           (is_one_vector_of_three(a) || is_one_vector_of_three(b));
}

/* ---- By offset ---- */

/* Whether `m` has a number like a lane of `leaf` at `offset`, or a spare fourth lane. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tree, which is bounded */
static bool holds(const member *m, const member *leaf, uint64_t offset)
{
    if (offset < m->offset || offset >= member_end(m))
        return false;
    const uint64_t within = (offset - m->offset) % m->element_size;
    if (member_is_leaf(m))
        return within >= m->lanes * m->lane_size ||
               (within % m->lane_size == 0 && same_numbers(m, leaf));
    for (const member *child = m->children; child; child = child->sibling)
        if (holds(child, leaf, m->offset + within))
            return true;
    return false;
}

/* The first leaf of `m`, moved by `shift`, that `other` does not hold. A union needs one member
 * that it does. Leaves with a namesake are left to that. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const member *first_unheld(const member *m, uint64_t shift, const record *other)
{
    const member *const twin = namesake(m, other);
    if (member_is_leaf(m) && (twin ? member_is_leaf(twin) && shift == 0 : is_padding(m)))
        return NULL;
    for (uint64_t i = 0; i < m->count;
         i = i < ELEMENTS_TRIED || i + 1 == m->count ? i + 1 : m->count - 1) {
        const uint64_t moved = shift + i * m->element_size;
        const member *found = NULL;
        for (uint64_t lane = 0; lane < m->lanes; lane++)
            if (!holds(&other->root, m, m->offset + moved + lane * m->lane_size))
                return m;
        for (const member *child = m->children; child; child = child->sibling) {
            found = first_unheld(child, moved, other);
            if ((found != NULL) != (m->kind == MEMBER_UNION))
                break;
        }
        if (found)
            return found;
    }
    return NULL;
}

/* ---- By name ---- */

static const char *array_note(const member *m)
{
    return text("%" PRIu64 " of %" PRIu64 " bytes", m->count, m->element_size);
}

static const char *how_namesakes_differ(const member *d, const member *h)
{
    if (d->offset != h->offset)
        return text("is at offset %" PRIu64 " on the device and %" PRIu64 " on the host", d->offset,
                    h->offset);
    if (member_is_leaf(d) && member_is_leaf(h) && !same_leaves(d, h))
        return text("is '%s' in %" PRIu64 " byte%s on the device and '%s' in %" PRIu64
                    " on the host",
                    d->declaration, member_size(d), member_size(d) == 1 ? "" : "s", h->declaration,
                    member_size(h));
    if (!member_is_leaf(d) && !member_is_leaf(h) && (d->count > 1 || h->count > 1) &&
        (d->count != h->count || d->element_size != h->element_size))
        return text("has %s on the device and %s on the host", array_note(d), array_note(h));
    return NULL;
}

/* ---- The remedy ---- */

static const char *fix_vector_of_three(const record *device, const record *host, const member *last)
{
    for (const member *d = device->root.next; d; d = d == last ? NULL : d->next) {
        const member *const h = d->lanes == 3 ? namesake(d, host) : NULL;
        if (h && member_size(h) < member_size(d))
            return text("a %s takes the room and alignment of four lanes: declare '%s' as cl_%s on "
                        "the host, or as a plain array on both sides",
                        d->type, d->path, d->type);
    }
    return NULL;
}

static bool order_differs(const member *d, const member *h, const record *host)
{
    for (const member *later = d->sibling; later; later = later->sibling) {
        const member *const twin = namesake(later, host);
        if (twin && twin->offset < h->offset)
            return true;
    }
    return false;
}

static const char *fix_for(const member *d, const member *h, const record *device,
                           const record *host)
{
    if (!d || !h)
        return "declare the same fields, in the same order, on both sides";
    if (d->unshareable || h->unshareable)
        return (d->unshareable ? d : h)->warning;
    if (order_differs(d, h, host))
        return "declare the fields in the same order on both sides";
    const char *const vector = fix_vector_of_three(device, host, d);
    if (vector)
        return vector;
    if (d->type && member_is_leaf(h) && !same_leaves(d, h))
        return !strcmp(d->type, "pointer")
                   ? "use an index or offset in a ulong (cl_ulong on the host)"
                   : text("declare it on the host as cl_%s %s%s", d->type, d->name,
                          d->is_array ? text("[%" PRIu64 "]", d->count) : "");
    if (record_has_packing(device) != record_has_packing(host))
        return text("only the %s's struct is packed: pack neither, or keep the packed bytes and "
                    "read them with 'clpool generate --layout packed'",
                    record_has_packing(host) ? "host" : "device");
    const bool device_later = d->offset != h->offset ? d->offset > h->offset : d->align > h->align;
    const member *const model = device_later ? d : h, *const other = device_later ? h : d;
    const uint64_t align = model->asked_align > model->align ? model->asked_align : model->align;
    if (align <= other->align || align <= other->asked_align)
        return "declare the same fields, with the same lengths and packing, on both sides";
    const member *const field = *other->name || !other->children ? other : other->children;
    return device_later
               ? text("put alignas(%" PRIu64 ") before '%s' on the host", align, field->declaration)
               : text("put __attribute__((aligned(%" PRIu64 "))) after '%s' on the device", align,
                      field->declaration);
}

/* ---- The first difference ---- */

static difference one_sided(const member *m, bool on_device)
{
    return (difference){on_device ? m : NULL, on_device ? NULL : m, m->path,
                        text("is '%s' at offset %" PRIu64
                             " on the %s, and the %s has no such field there",
                             m->declaration, m->offset, on_device ? "device" : "host",
                             on_device ? "host" : "device"),
                        NULL};
}

/* A field that the other side lacks, and that has pushed `m` on from `offset`; or NULL. */
static const member *intruder(const member *m, uint64_t offset, const record *other)
{
    for (const member *before = m->parent->children; before != m; before = before->sibling)
        if (before->offset >= offset && *before->name && !is_padding(before) &&
            !namesake(before, other))
            return before;
    return NULL;
}

static difference first_by_name(const record *device, const record *host)
{
    for (const member *d = device->root.next; d; d = d->next) {
        const member *const h = namesake(d, host);
        const char *const what = h ? how_namesakes_differ(d, h) : NULL;
        if (!what)
            continue;
        const member *const extra = d->offset > h->offset   ? intruder(d, h->offset, host)
                                    : h->offset > d->offset ? intruder(h, d->offset, device)
                                                            : NULL;
        return extra ? one_sided(extra, d->offset > h->offset)
                     : (difference){d, h, d->path, what, NULL};
    }
    return (difference){0};
}

/* Replaces `first` if a field of `side` that lies earlier has no counterpart. */
static void consider_unheld(difference *first, const record *side, const record *other,
                            bool is_device)
{
    const member *const m = first_unheld(&side->root, 0, other);
    if (m && (!first->device || m->offset < first->device->offset) &&
        (!first->host || m->offset < first->host->offset))
        *first = one_sided(m, is_device);
}

const difference *records_compare(const record *device, const record *host)
{
    difference *const first = lasting(1, sizeof *first);
    *first = first_by_name(device, host);
    consider_unheld(first, device, host, true);
    consider_unheld(first, host, device, false);
    if (first->what)
        first->what = text("field '%s' %s", first->field, first->what);
    else if (device->root.element_size != host->root.element_size)
        *first = (difference){&device->root, &host->root, NULL,
                              text("the size is %" PRIu64 " bytes on the device and %" PRIu64
                                   " on the host, so arrays of it differ",
                                   device->root.element_size, host->root.element_size),
                              NULL};
    else
        return NULL;
    first->fix = fix_for(first->device, first->host, device, host);
    return first;
}
