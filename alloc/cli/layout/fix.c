/* What to do about a difference. The advice must compile where it is put: a kernel has no alignas,
 * cl_float3, bit-field or bool to share, and a line that both sides read must suit them both. */
#include "compare.h"

#include "base/arith.h"
#include "cli/cli.h"
#include "memory.h"

#include <inttypes.h>
#include <string.h>

static const char cover_bit_fields[] =
    "give the device's struct an unsigned integer that covers the host's bit-fields";

static bool is_one_declaration(const member *d, const member *h)
{
    return d->file && h->file && d->position == h->position && cli_same_file(d->file, h->file);
}

static bool suits_a_kernel(const member *m)
{
    for (const member *inner = m; inner; inner = member_next_within(inner, m))
        if (inner->hazard > HAZARD_RISKY || (inner->type && !strcmp(inner->type, "pointer")))
            return false;
    return true;
}

static const char *dimensions_of(const member *m)
{
    const char *all = "";
    for (unsigned i = 0; i < m->num_dimensions; i++)
        all = text("%s[%" PRIu64 "]", all, m->dimensions[i]);
    return all;
}

static const char *fix_missing_field(const difference *d, const record *device, const record *host)
{
    if (is_one_declaration(&device->root, &host->root))
        return "both sides read this struct from the same lines, so their macros differ: give both "
               "builds the same definitions";
    if (d->vector)
        return text(
            "a store of a %s may overwrite its fourth lane: declare '%s' with four lanes, or "
            "as a plain array of three with '%s' after it, on both sides",
            d->vector->type, d->vector->path, d->field);
    if (d->host && d->host->kind == MEMBER_BITS)
        return cover_bit_fields;
    if (d->host && !suits_a_kernel(d->host))
        return text("keep its place on the device with 'uchar %s[%" PRIu64 "]' at offset %" PRIu64,
                    d->host->name, member_size(d->host), d->host->offset);
    return suits_a_kernel(&host->root)
               ? "declare the same fields, in the same order, on both sides"
               : text("give the %s's struct a field of that size and kind at that offset",
                      d->host ? "device" : "host");
}

static bool order_differs(const member *d, const member *h)
{
    for (const member *o = d->parent ? d->parent->children : NULL; o; o = o->sibling)
        if (o->twin &&
            (o->offset > d->offset ? o->twin->offset < h->offset
                                   : o->offset < d->offset && o->twin->offset > h->offset))
            return true;
    return false;
}

static const char *fix_vector_of_three(const record *device, const member *last)
{
    for (const member *d = device->root.next; d; d = d == last ? NULL : d->next)
        if (d->lanes == 3 && d->twin && member_size(d->twin) < member_size(d))
            return text(
                "a %s takes the room and alignment of four lanes: declare '%s' as %sa plain "
                "array on both sides",
                d->type, d->path,
                is_one_declaration(d, d->twin) ? "" : text("cl_%s on the host, or as ", d->type));
    return NULL;
}

static const char *fix_type(const member *d, const member *h)
{
    if (!strcmp(d->type, "pointer"))
        return "use an index or offset in a ulong (cl_ulong on the host)";
    if (is_one_declaration(d, h))
        return "both sides read this line, and it means something else to each: give both builds "
               "the same definitions, and use types of a fixed width";
    if (h->hazard == HAZARD_RISKY && h->type && !suits_a_kernel(h))
        return text("keep its place on the device with 'uchar %s[%" PRIu64 "]'", d->name,
                    member_size(h));
    return text("declare it on the host as cl_%s %s%s", d->type, h->name, dimensions_of(d));
}

/* The field, or the end of the struct, comes earlier on one side: move it to where the other has
 * it. Padding does that in any language, and an alignment where it is known to. */
static const char *fix_place(const member *d, const member *h)
{
    const bool moved = d->offset != h->offset;
    const uint64_t on_device = moved ? d->offset : d->element_size;
    const uint64_t on_host = moved ? h->offset : h->element_size;
    const bool device_later = on_device > on_host;
    const member *const model = device_later ? d : h, *const other = device_later ? h : d;
    const member *const field = *other->name || !other->children ? other : other->children;
    const uint64_t early = clp_min(on_device, on_host), late = clp_max(on_device, on_host);
    const uint64_t align = clp_max(model->asked_align, model->align);
    const bool is_aligned_so = clp_align_up(early, align) == late && early != late;
    if (is_aligned_so && !is_one_declaration(d, h) && field->declaration &&
        field->kind != MEMBER_BITS && !member_is_packed(field))
        return device_later
                   ? text("put alignas(%" PRIu64 ") before '%s' on the host", align,
                          field->declaration)
                   : text("put __attribute__((aligned(%" PRIu64 "))) after '%s' on the device",
                          align, field->declaration);
    if (early == late || (!moved && member_is_leaf(other)))
        return "give it the same lengths on both sides";
    if (is_one_declaration(d, h) && !is_aligned_so)
        return "both sides read these lines, and they mean something else to each: give both "
               "builds "
               "the same definitions";

    /* Padding starts where the fields before it end, which may be short of `early`. */
    uint64_t end = moved ? other->parent->offset : other->offset;
    for (const member *m = moved ? other->parent->children : other->children; m && m != other;
         m = m->sibling)
        end = clp_max(end, member_end(m));
    return text("put 'char padding[%" PRIu64 "]' %s%s", late + (moved ? 0 : other->offset) - end,
                moved ? text("before '%s'", other->declaration) : "at the end of the struct",
                is_one_declaration(d, h) ? ", in the lines that both sides read"
                : device_later           ? " on the host"
                                         : " on the device");
}

const char *fix_for(const difference *found, const record *device, const record *host)
{
    const member *const d = found->device, *const h = found->host;
    if (!d || !h)
        return fix_missing_field(found, device, host);
    if (h->kind == MEMBER_BITS && d->kind != MEMBER_BITS)
        return cover_bit_fields;
    if (order_differs(d, h))
        return "declare the fields in the same order on both sides";
    const bool type_differs = member_is_leaf(d) && member_is_leaf(h) && !leaves_agree(d, h);
    const bool is_in_place = d->offset == h->offset;
    if ((type_differs || is_in_place) && (d->hazard > HAZARD_RISKY || h->hazard > HAZARD_RISKY))
        return (d->hazard > HAZARD_RISKY ? d : h)->warning;
    const char *const vector = fix_vector_of_three(device, d);
    if (vector)
        return vector;
    if (d->type && member_is_leaf(h) && (type_differs || is_in_place))
        return fix_type(d, h);
    if (is_in_place && d->num_dimensions && h->num_dimensions && d->count != h->count)
        return "give it the same lengths on both sides";
    if (record_has_packing(device) != record_has_packing(host))
        return text("only the %s's struct is packed: pack neither, or keep the packed bytes and "
                    "read them with 'clpool generate --layout packed'",
                    record_has_packing(host) ? "host" : "device");
    return fix_place(d, h);
}
