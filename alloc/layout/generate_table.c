/* Writes a layout's own table, as a call that makes the layout again. It is a macro, so a header
 * needs neither <clpool/layout.h> nor the library until that is used. */
#include "layout/generate.h"

// NOLINTNEXTLINE(misc-no-recursion): at most CLP_LAYOUT_MAX_DEPTH deep
static void write_rows(const clp_layout *layout, const clp_member *outer, int indent,
                       clp_text *text)
{
    size_t count = 0;
    clp_text_printf(text, "CLP_ROWS_ {");
    for (const clp_member *m = outer + 1; m < layout->members + outer->end && !m->made_up;
         m = layout->members + m->end, count++) {
        const clp_field *const row = &m->row;
        clp_text_printf(text, " \\\n%*s{\"%s\", ", indent, "", row->name);
        if (row->type) {
            clp_text_printf(text, "\"%s\", %u, %u, %d, NULL, 0", row->type, row->count, row->align,
                            row->keep_aligned);
        } else {
            clp_text_printf(text, "NULL, %u, %u, %d, ", row->count, row->align, row->keep_aligned);
            write_rows(layout, m, indent + 4, text);
        }
        clp_text_printf(text, ", CLP_END_ROW_(%u, %d, %d, %d, %d, %d)},", row->bits,
                        row->big_endian, row->is_union, row->is_packed, row->leading, row->tail);
    }
    clp_text_printf(text, " \\\n%*s} CLP_END_ROWS_, %zu", indent - 4, "", count);
}

void clp_generate_table(const clp_layout *layout, clp_text *text)
{
    clp_text_printf(
        text, "#define clp_create_%s_CLP(err_) clp_layout_create(\"%s\", (clp_layout_kind)%d, ",
        layout->info.name, layout->info.name, (int)layout->info.kind);
    write_rows(layout, layout->members, 4, text);
    clp_text_printf(text, ", %u, err_)\n", layout->base_align);
}
