/* A report as JSON. docs/structs.md describes the keys. */
#include "cli/cli.h"
#include "layout/layout.h"
#include "report.h"

static json_t *text_or_null(const char *string)
{
    return string ? cli_json_text(string) : json_null();
}

static json_t *field_json(const char *name, uint64_t offset, uint64_t size)
{
    return json_pack("{so sI sI}", "name", cli_json_text(name), "offset", (json_int_t)offset,
                     "size", (json_int_t)size);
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
        uint64_t size = member_size(m);
        for (const member *outer = m->parent; outer; outer = outer->parent)
            size *= outer->count;
        if (member_is_leaf(m))
            json_array_append_new(fields, field_json(m->path, m->offset, size));
    }
    return shape_json(r->root.element_size, r->root.align, fields);
}

static json_t *table_json(const table *t)
{
    const clp_layout_info *const info = clp_layout_describe(t->layout);
    if (!info)
        return json_null();
    json_t *const fields = json_array();
    for (size_t i = 0; i < info->num_fields; i++)
        json_array_append_new(fields,
                              field_json(t->rows[i].path, info->fields[i].offset,
                                         (uint64_t)info->fields[i].size * info->fields[i].count));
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
    for (int kind = 0; kind < LAYOUT_KINDS; kind++)
        json_object_set_new(result, clp_layout_kind_name((clp_layout_kind)kind),
                            table_json(&r->layouts[kind]));
    return result;
}
