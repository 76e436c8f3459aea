/* Writes where a field lies, in the macros of <clpool/access/field.h> and bits.h. */
#include "layout/generate.h"

#include <string.h>

/* Whether a step leads to the same place in another column. */
static bool changes_column(const clp_leaf *leaf, const clp_step *step)
{
    return leaf->column && step->stride % (8 * leaf->column) == 0;
}

/* Whether some element is no run of whole bytes, at a place that the steps simply add up to. */
static bool needs_spot(const clp_leaf *leaf)
{
    if (leaf->member->row.bits || !leaf->column)
        return leaf->member->row.bits != 0;
    uint64_t end = (leaf->bit / 8 - leaf->first) % leaf->column + leaf->member->width / 8;
    for (const clp_step *step = leaf->steps; step < leaf->steps + leaf->num_steps; step++)
        end += changes_column(leaf, step) ? 0 : (uint64_t)(step->count - 1) * step->stride / 8;
    return end > leaf->column;
}

bool clp_generate_needs_spots(const clp_layout *layout)
{
    for (size_t k = 0; k < layout->info.num_fields; k++) {
        if (needs_spot(&layout->leaves[k]))
            return true;
    }
    return false;
}

bool clp_generate_is_plain(const clp_layout *layout, const clp_field_info *field)
{
    return !field->big_endian && !needs_spot(clp_layout_leaf(layout, field));
}

static void write_record_offset(const clp_layout *layout, const clp_leaf *leaf, clp_text *text)
{
    const uint32_t tile = clp_layout_tile(layout);
    if (tile > 1)
        clp_text_printf(text, "i_ / %u * %uU + i_ %% %u * %u", tile, tile * layout->info.size, tile,
                        leaf->column);
    else
        clp_text_printf(text, "i_ * %u", layout->info.size);
}

/* The first `count` steps, in bits or in bytes. The outermost never wraps. */
static void write_steps(const clp_leaf *leaf, uint32_t count, bool in_bits, clp_text *text)
{
    uint32_t inner = 1;
    for (uint32_t k = 0; k < count; k++) {
        const clp_step *const step = &leaf->steps[k];
        clp_text_printf(text, in_bits && leaf->member->in_tail ? " + (CLP_ULONG_)j_" : " + j_");
        if (inner > 1)
            clp_text_printf(text, " / %u", inner);
        if (k + 1 < count)
            clp_text_printf(text, " %% %u", step->count);
        const uint32_t bytes =
            step->stride / 8 * (changes_column(leaf, step) ? CLP_TILE_RECORDS : 1);
        clp_text_printf(text, " * %u", in_bits ? step->stride : bytes);
        inner *= step->count;
    }
}

static void write_spot(const clp_layout *layout, const clp_field_info *field, clp_text *text)
{
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    const uint32_t align = clp_common_align(layout->info.align, clp_layout_stride(layout, leaf));

    /* An array starts at the unit that holds its first bit. Only then does a compiler see that
     * elements j and j + 1 may share a load. */
    const uint32_t unit = clp_common_align(align, 4);
    const uint32_t start = leaf->column     ? leaf->first
                           : leaf->is_array ? leaf->bit / 8 / unit * unit
                                            : 0;
    const uint32_t offset = start * clp_layout_tile(layout);
    clp_text_printf(text, "%u, ", clp_common_align(align, offset));
    write_record_offset(layout, leaf, text);
    if (offset)
        clp_text_printf(text, " + %uU", offset);
    clp_text_printf(text, ", %u", leaf->bit - 8 * start);
    write_steps(leaf, leaf->num_steps, true, text);
    clp_text_printf(text, ", %u, %u, %s",
                    field->bits ? field->bits : 8 * clp_type_bytes(leaf->member->type),
                    leaf->column, field->big_endian ? "CLP_BIG_" : "CLP_LITTLE_");
}

static void write_offset(const clp_layout *layout, const clp_field_info *field, bool as_released,
                         clp_text *text)
{
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    clp_text_printf(text, "%u, ", field->align);
    write_record_offset(layout, leaf, text);
    clp_text_printf(text, " + %u", field->offset);
    uint32_t steps = leaf->num_steps;
    if (as_released && steps > 0 && leaf->steps[steps - 1].count == 1 && --steps == 0)
        clp_text_printf(text, " + j_ * 0");
    write_steps(leaf, steps, false, text);
}

void clp_generate_field(const clp_layout *layout, const clp_field_info *field,
                        clp_field_style style, clp_text *text)
{
    const clp_leaf *const leaf = clp_layout_leaf(layout, field);
    const bool spot = needs_spot(leaf);
    const bool swapped = field->big_endian && !style.unswapped;
    clp_type stored = leaf->member->type;
    if (style.as_integer && (clp_type_is_pointer(stored) || strcmp(stored.scalar, "half") == 0))
        stored.scalar = clp_type_unsigned(stored.lane).scalar;
    char type[CLP_TYPE_NAME_BYTES];
    clp_type_name(stored, type);
    clp_text_printf(text, "%s(%s, %s, %s, ",
                    field->bits      ? "CLP_BITS_"
                    : spot           ? "CLP_SPREAD_"
                    : swapped        ? "CLP_SWAPPED_"
                    : leaf->is_array ? "CLP_ARRAY_"
                                     : "CLP_FIELD_",
                    style.record, field->name, type);
    if (spot || swapped)
        clp_text_printf(text, leaf->is_array ? "CLP_MANY_, " : "CLP_ONE_, ");
    if (spot || swapped || leaf->is_array)
        clp_text_printf(text, "%u, ", field->count);
    if (spot)
        write_spot(layout, field, text);
    else
        write_offset(layout, field, style.as_released, text);
    clp_text_printf(text, ")\n");
}
