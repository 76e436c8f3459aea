/* A report as JSON. docs/structs.md describes the keys. */
#include "cli/cli.h"
#include "layout/layout.h"
#include "report.h"

static json_t *text_or_null(const char *string)
{
    return string ? cli_json_text(string) : json_null();
}

/* The rest comes from `f`, whose own numbers are too narrow for a struct. */
static json_t *field_json(const char *name, uint64_t offset, uint64_t size, uint64_t count,
                          const clp_field_info *f)
{
    json_t *const field = json_pack("{so sI sI so sI}", "name", cli_json_text(name), "offset",
                                    (json_int_t)offset, "size", (json_int_t)size, "type",
                                    text_or_null(f->type), "count", (json_int_t)count);
    if (f->bits) {
        json_object_set_new(field, "bits", json_integer(f->bits));
        json_object_set_new(field, "first_bit", json_integer(f->first_bit));
    }
    if (f->big_endian)
        json_object_set_new(field, "big_endian", json_true());
    if (f->is_view)
        json_object_set_new(field, "view", json_true());
    return field;
}

static json_t *shape_json(uint64_t size, uint64_t align, json_t *fields)
{
    return json_pack("{sI sI so}", "size", (json_int_t)size, "align", (json_int_t)align, "fields",
                     fields);
}

static json_t *record_json(const record *r)
{
    if (!r)
        return json_null();
    json_t *const fields = json_array();
    for (const member *m = r->root.next; m; m = m->next) {
        const clp_field_info f = {
            .type = m->type, .bits = (uint16_t)m->bits, .first_bit = (uint8_t)m->first_bit};
        uint64_t count = 1;
        for (const member *outer = m; outer; outer = outer->parent)
            count *= outer->count;
        if (member_is_leaf(m))
            json_array_append_new(
                fields, field_json(m->path, m->offset, count * m->element_size, count, &f));
    }
    return shape_json(r->root.element_size, r->root.align, fields);
}

json_t *layout_json(const clp_layout *layout, const table_row *rows)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    if (!info)
        return json_null();
    json_t *const fields = json_array();
    for (size_t i = 0; i < info->num_fields; i++) {
        const clp_field_info *const f = &info->fields[i];
        const uint64_t size = f->bits ? (f->first_bit + (uint64_t)f->bits * f->count + 7) / 8
                                      : (uint64_t)f->size * f->count;
        json_array_append_new(
            fields, field_json(rows ? rows[i].path : f->name, f->offset, size, f->count, f));
    }
    return shape_json(info->size, info->align, fields);
}

static json_t *difference_json(const difference *d)
{
    return d ? json_pack("{so so so}", "field", text_or_null(d->field), "message",
                         cli_json_text(d->what), "fix", cli_json_text(d->fix))
             : json_null();
}

json_t *report_json(const report *r)
{
    json_t *const warnings = json_array();
    for (const warning *w = r->warnings; w; w = w->next)
        json_array_append_new(warnings,
                              json_pack("{ss so so}", "side", w->side, "field",
                                        text_or_null(w->field), "message", cli_json_text(w->text)));
    json_t *const result =
        json_pack("{so sb so so so so so}", "name", cli_json_text(r->device->name), "mismatch",
                  r->difference != NULL, "difference", difference_json(r->difference), "warnings",
                  warnings, "device", record_json(r->device), "device_ignoring_pragma",
                  record_json(r->device->ignoring_pragma), "host", record_json(r->host));
    json_object_set_new(result, "host_name", text_or_null(r->host_name));
    json_object_set_new(result, "crosses", json_boolean(r->crosses));
    json_object_set_new(result, "note", text_or_null(r->note));
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        json_object_set_new(result, clp_layout_kind_name((clp_layout_kind)kind),
                            layout_json(r->layouts[kind].layout, r->layouts[kind].rows));
    return result;
}
