/* Two structs agree if they have one size, no field has moved, and each side's bytes mean on the
 * other what they mean on its own. Signs are not compared. */
#include "compare.h"

#include "base/arith.h"
#include "memory.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Namesakes and padding ---- */

#define PADDING "@(pad|padding|paddings|reserved|rsvd|unused|dummy|spare|filler|align)"

bool may_be_padding(const member *m)
{
    return fnmatch("*" PADDING "*", m->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool is_named_padding(const member *m)
{
    return fnmatch("?(m)*(_)+(" PADDING "*([0-9_]))?(bytes)", m->name,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(const member *const *)a)->path, (*(const member *const *)b)->path);
}

/* A plain `a_b` is the namesake of `b` within `a`, but only for want of a closer one. */
static void find_twins(record *side, const record *other)
{
    size_t count = 0;
    for (const member *o = other->root.next; o; o = o->next)
        count++;
    const member **const sorted = lasting(count, sizeof *sorted), **end = sorted;
    for (const member *o = other->root.next; o; o = o->next)
        if (*o->name)
            *end++ = o;
    qsort(sorted, (size_t)(end - sorted), sizeof *sorted, by_path);
    for (member *m = side->root.next; m; m = m->next) {
        const member **o = bsearch(&m, sorted, (size_t)(end - sorted), sizeof *sorted, by_path);
        while (o && o > sorted && !by_path(o - 1, &m))
            o--;
        for (m->twin = NULL; *m->name && o && o < end && !by_path(o, &m); o++)
            if (!m->twin || !strcmp((*o)->name, m->name))
                m->twin = *o;
    }
}

/* A nested struct may have another name on the other side, or be spelled out there. Its fields then
 * look for their names in its bytes. */
static void find_twins_in_place(record *side, record *other)
{
    for (member *m = side->root.next; m; m = m->next) {
        const member *const outer = m->parent;
        if (m->twin || !*m->name || !*outer->name || outer->twin || outer->count != 1)
            continue;
        member *found = NULL;
        for (member *o = other->root.next; o; o = o->next)
            if (!o->twin && o->offset >= outer->offset && o->offset < member_end(outer) &&
                (!found || o->offset == m->offset) && !strcmp(o->name, m->name))
                found = o;
        if (found) {
            m->twin = found;
            found->twin = m;
        }
    }
}

/* A field is no padding, whatever its name, if the code of either side reads it. */
static void classify(record *side, bool waive)
{
    for (member *m = &side->root; m; m = m->next) {
        const member *const twin = m->twin ? m->twin : m;
        m->remark = NULL;
        m->is_waived =
            waive && (m->accepted || twin->accepted || (m->parent && m->parent->is_waived));
        m->is_padding = (m->parent && m->parent->is_padding) ||
                        (is_named_padding(m) && !m->is_read && !twin->is_read);
    }
}

/* ---- A field and its namesake ---- */

/* The host has no half, and keeps one in a 16-bit integer. */
static bool same_numbers(const member *a, const member *b)
{
    return a->lane_size == b->lane_size && (a->kind == b->kind || a->lane_size == 2);
}

/* Bytes may stop short of the end of the last word. */
static bool is_bytes_of(const member *bytes, const member *words)
{
    return bytes->lane_size == 1 && bytes->count > 1 &&
           clp_align_up(member_size(bytes), words->lane_size) == member_size(words);
}

bool leaves_agree(const member *a, const member *b)
{
    if (a->kind == MEMBER_BITS && b->kind == MEMBER_BITS)
        return a->bits == b->bits && a->first_bit == b->first_bit;
    if (a->kind == MEMBER_BITS || b->kind == MEMBER_BITS)
        return a->kind != MEMBER_FLOAT && b->kind != MEMBER_FLOAT;
    if (member_is_endless(a) || member_is_endless(b))
        return a->num_dimensions && b->num_dimensions && same_numbers(a, b) &&
               a->element_size == b->element_size;
    if (a->kind == MEMBER_INTEGER && b->kind == MEMBER_INTEGER &&
        (member_size(a) == member_size(b) || is_bytes_of(a, b) || is_bytes_of(b, a)))
        return true;
    return same_numbers(a, b) && (member_size(a) == member_size(b) ||
                                  (a->lanes * a->count == 3 && b->lanes * b->count == 3));
}

/* Whether `m` has rows of that many bytes. A vector is a row. */
static bool has_rows(const member *m, uint64_t bytes)
{
    uint64_t row = m->element_size;
    for (unsigned i = m->num_dimensions; i > 0 && row < bytes; i--)
        row *= m->dimensions[i - 1];
    return row == bytes;
}

/* Whether `m` is `other` with some of its dimensions, or none, run together. */
static bool is_flattening(const member *m, const member *other)
{
    uint64_t row = m->element_size;
    if (m->lanes > 1 && m->lane_size == other->lane_size && other->num_dimensions > 1 &&
        !has_rows(other, row))
        return false;
    for (unsigned i = m->num_dimensions; i > 1; i--)
        if (!has_rows(other, row *= m->dimensions[i - 1]))
            return false;
    return true;
}

bool shapes_agree(const member *a, const member *b)
{
    return is_flattening(a, b) || is_flattening(b, a);
}

static bool lies_in_word(const member *m, const member *word)
{
    return m->kind == MEMBER_BITS && word->kind != MEMBER_BITS && m->offset >= word->offset &&
           member_end(m) <= member_end(word);
}

static const char *array_note(const member *m)
{
    return text("%" PRIu64 " of %" PRIu64 " bytes", m->count, m->element_size);
}

static const char *how_twins_differ(member *d, const member *h)
{
    const bool leaves = member_is_leaf(d) && member_is_leaf(h);
    const bool structs = !member_is_leaf(d) && !member_is_leaf(h);
    const bool endless = member_is_endless(d) || member_is_endless(h);
    if (d->offset != h->offset && !lies_in_word(d, h) && !lies_in_word(h, d))
        return text("is at offset %" PRIu64 " on the device and %" PRIu64 " on the host", d->offset,
                    h->offset);
    if (leaves && !leaves_agree(d, h))
        return text("is '%s' in %" PRIu64 " byte%s on the device and '%s' in %" PRIu64
                    " on the host",
                    d->declaration, member_size(d), member_size(d) == 1 ? "" : "s", h->declaration,
                    member_size(h));
    if (structs && (d->count != 1 || h->count != 1) &&
        ((d->count != h->count && !endless) || d->element_size != h->element_size))
        return text("has %s on the device and %s on the host", array_note(d), array_note(h));
    if ((leaves || structs) && !shapes_agree(d, h))
        return text("has another shape: it is '%s' on the device and '%s' on the host",
                    d->declaration, h->declaration);
    if (leaves && d->num_dimensions && h->num_dimensions && d->lane_size != h->lane_size &&
        d->lane_size > 1 && h->lane_size > 1)
        d->remark = text("field '%s' is '%s' on the device and '%s' on the host, so an index means "
                         "other bytes on each side",
                         d->path, d->declaration, h->declaration);
    return NULL;
}

/* ---- The first difference ---- */

static difference one_sided(misfit found, bool on_device)
{
    const member *const m = found.field;
    return (difference){
        .device = on_device ? m : NULL,
        .host = on_device ? NULL : m,
        .field = m->path,
        .what = text("is '%s' at offset %" PRIu64 " on the %s, and the %s has %s there",
                     m->declaration, m->offset, on_device ? "device" : "host",
                     on_device ? "host" : "device", found.across ? found.across : "no such field"),
        .vector = found.vector};
}

/* A field that the other side lacks, and that has pushed `m` on from `offset`; or NULL. */
static const member *intruder(const member *m, uint64_t offset)
{
    for (const member *before = m->parent->children; before != m; before = before->sibling)
        if (before->offset >= offset && *before->name && !before->is_padding &&
            !before->is_waived && !before->twin)
            return before;
    return NULL;
}

static difference first_by_name(record *device)
{
    for (member *d = device->root.next; d; d = d->next) {
        const member *const h = d->twin;
        const bool counts = h && !d->is_padding && !h->is_padding && !d->is_waived && !h->is_waived;
        if (h && d->is_padding && !d->is_unused && !d->is_waived && d->count == 1 &&
            (d->kind == MEMBER_FLOAT) != (h->kind == MEMBER_FLOAT))
            d->remark = text("field '%s' is '%s' on the device and '%s' on the host; if it holds "
                             "data, give it one type",
                             d->path, d->declaration, h->declaration);
        const char *const what = counts ? how_twins_differ(d, h) : NULL;
        if (!what)
            continue;
        const member *const extra = d->offset > h->offset   ? intruder(d, h->offset)
                                    : h->offset > d->offset ? intruder(h, d->offset)
                                                            : NULL;
        return extra ? one_sided((misfit){.field = extra}, d->offset > h->offset)
                     : (difference){.device = d, .host = h, .field = d->path, .what = what};
    }
    return (difference){0};
}

/* Replaces `first` if a field of `side` that lies earlier does not fit the other's bytes. */
static void consider_bytes(difference *first, record *side, const record *other, bool is_device)
{
    const misfit found = view_first_misfit(side, other, is_device);
    const member *const m = found.field;
    if (m && !(first->what && m->twin) && (!first->device || m->offset < first->device->offset) &&
        (!first->host || m->offset < first->host->offset))
        *first = one_sided(found, is_device);
}

/* There can be no array of a struct that has a tail, so its size means nothing. */
static bool has_tail(const record *r)
{
    const member *m = r->root.children;
    while (m && !member_is_endless(m))
        m = m->sibling;
    return m != NULL;
}

const difference *records_compare(record *device, record *host, bool waive)
{
    find_twins(device, host);
    find_twins(host, device);
    find_twins_in_place(device, host);
    find_twins_in_place(host, device);
    classify(device, waive);
    classify(host, waive);
    if (device->root.is_waived || host->root.is_waived)
        return NULL;

    difference *const first = lasting(1, sizeof *first);
    *first = first_by_name(device);
    consider_bytes(first, device, host, true);
    consider_bytes(first, host, device, false);
    if (first->what)
        first->what = text("field '%s' %s", first->field, first->what);
    else if (device->root.element_size != host->root.element_size && !has_tail(device) &&
             !has_tail(host))
        *first =
            (difference){.device = &device->root,
                         .host = &host->root,
                         .what = text("the size is %" PRIu64 " bytes on the device and %" PRIu64
                                      " on the host, so arrays of it differ",
                                      device->root.element_size, host->root.element_size)};
    else
        return NULL;
    first->fix = fix_for(first, device, host);
    return first;
}
