/* Small records are converted whole, and written by the group. Large ones would
 * not fit in registers, so the group's work-items share out the elements of each field. */
#include "base/arith.h"
#include "layout/convert.h"
#include "layout/generate.h"
#include "program/converter.h"

enum {
    LARGEST_WHOLE = 128, /* bytes in a record */
    WHOLE_RECORDS = 256, /* for a group */
    LARGE_BYTES = 32768  /* for a group */
};

static const char head[] =
    "#define ITEM (uint)get_local_id(0)\n"
    "#define ITEMS (uint)get_local_size(0)\n"
    "#define EACH(n, count) for (size_t n = ITEM; n < (count); n += ITEMS)\n"
    "kernel void clp_convert(global uchar *restrict to, ulong to_offset,\n"
    "                        global const uchar *restrict from, ulong from_offset, ulong count)\n"
    "{\n"
    "    const size_t first = get_group_id(0) * RECORDS;\n"
    "    const uint records = min(count - first, (ulong)RECORDS);\n"
    "    to += to_offset + first * CLP_SIZEOF(To);\n"
    "    from += from_offset + first / FROM_TILE * FROM_TILE * CLP_SIZEOF(From);\n"
    "    const uint skip = first % FROM_TILE;\n"
    /* Storing a row writes zeros to its padding. */
    "    const bool pads = PADDED && !(WHOLE && CLP_BY_ROWS_ && TO_TILE == 1);\n"
    "    if (pads || records % TO_TILE != 0) {\n"
    "        const size_t bytes = (records + TO_TILE - 1) / TO_TILE * TO_TILE * CLP_SIZEOF(To);\n"
    "        EACH(n, bytes / sizeof(UNIT)) ((global UNIT *)to)[n] = 0;\n"
    "        barrier(CLK_GLOBAL_MEM_FENCE);\n"
    "    }\n";

/* A work-item loads two records before it waits for either. */
static const char whole_records[] =
    "#define LOAD(at) CLP_GET_RECORD(From, from, min(at + ITEM, records - 1))\n"
    "#define STORE(at, record) CLP_GROUP_SET_RECORD(To, to, at, min(records - at, ITEMS), \\\n"
    "                                               stage, CLP_CONVERT_RECORD(To, From, record))\n"
    "    CLP_STAGE(To, stage, RECORDS / 2);\n"
    "    for (uint done = 0; done < records; done += 2 * ITEMS) {\n"
    "        const uint middle = min(done + ITEMS, records);\n"
    "        const CLP_RECORD(From) one = LOAD(done), other = LOAD(middle);\n"
    "        STORE(done, one);\n"
    "        STORE(middle, other);\n"
    "    }\n";

static bool goes_whole(const clp_layout *to, const clp_layout *from)
{
    return clp_max(to->info.size, from->info.size) <= LARGEST_WHOLE;
}

size_t clp_converter_records(const clp_layout *to, const clp_layout *from)
{
    if (goes_whole(to, from))
        return WHOLE_RECORDS;
    const uint64_t fit = LARGE_BYTES / clp_max(to->info.size, from->info.size);
    return (size_t)1 << clp_highest_bit(clp_max(fit, clp_layout_tile(to)));
}

static void write_copy(const clp_layout *to, const clp_layout *from, const clp_field_info *field,
                       clp_text *text)
{
    /* Bit-fields share bytes, so all of one record's are written by one work-item. Otherwise,
     * neighbouring work-items take what is adjacent in the target. */
    if (field->bits)
        clp_text_printf(text, "    EACH(i, records) for (size_t j = 0; j < %u; j++) {\n",
                        field->count);
    else if (clp_layout_tile(to) > 1)
        clp_text_printf(text,
                        "    EACH(n, records * %uUL) {\n        const size_t i = n %% records, j = "
                        "n / records;\n",
                        field->count);
    else
        clp_text_printf(
            text, "    EACH(n, records * %uUL) {\n        const size_t i = n / %u, j = n %% %u;\n",
            field->count, field->count, field->count);
    const bool to_array = clp_layout_leaf(to, field)->is_array;
    const bool from_array = clp_layout_leaf(from, clp_layout_find(from, field->name))->is_array;
    clp_text_printf(
        text, "        CLP_SET%s(To, %s, to, i%s, CLP_GET%s(From, %s, from, skip + i%s));\n    }\n",
        to_array ? "_AT" : "", field->name, to_array ? ", j" : "", from_array ? "_AT" : "",
        field->name, from_array ? ", j" : "");
}

clp_status clp_converter_source(const clp_layout *to, const clp_layout *from, char **source)
{
    clp_text text = {0};
    clp_generate_copier(to, "To", &text);
    clp_generate_copier(from, "From", &text);

    char unit[CLP_TYPE_NAME_BYTES];
    const uint32_t align = (uint32_t)clp_min(to->info.align, 16);
    clp_type_name(clp_type_unsigned(clp_common_align(align, to->info.size * clp_layout_tile(to))),
                  unit);
    clp_text_printf(&text,
                    "#define RECORDS %zu\n#define WHOLE %d\n#define PADDED %d\n#define UNIT %s\n"
                    "#define TO_TILE %u\n#define FROM_TILE %u\n%s",
                    clp_converter_records(to, from), goes_whole(to, from),
                    clp_convert_has_padding(to), unit, clp_layout_tile(to), clp_layout_tile(from),
                    head);
    if (goes_whole(to, from))
        clp_text_printf(&text, "%s", whole_records);
    for (const clp_field_info *f = NULL;
         !goes_whole(to, from) && (f = clp_layout_next(to, f)) != NULL;)
        write_copy(to, from, f, &text);
    clp_text_printf(&text, "}\n");
    return clp_text_finish(&text, source);
}
