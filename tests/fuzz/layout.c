/* Any table of fields, in two kinds of layout. A bad table is refused. In a good one every element
 * has bytes of its own at the alignment promised, the generated code agrees on where those are, and
 * values survive conversion. */
#include "table.h"

#include "base/random.h"

enum { MAX_BYTES = 1 << 17, MAX_ELEMENTS = 256, RECORDS = CLP_TILE_RECORDS + 2 };

/* Where the stride changes, in tiles. */
static const size_t records[] = {0, 1, CLP_TILE_RECORDS - 1, CLP_TILE_RECORDS, RECORDS - 1};

static table given;

static size_t offset_of(const clp_layout *layout, const char *name, size_t record, size_t element)
{
    size_t offset = 0;
    REQUIRE(clp_layout_offset(layout, name, record, element, &offset) == CLP_SUCCESS);
    return offset;
}

static void check_field(const clp_layout *layout, const clp_field_info *field,
                        const table_leaf *leaf)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    const bool tiled = info->kind == CLP_LAYOUT_TILED;
    const bool packed = leaf->lanes == 3 && (tiled || info->kind == CLP_LAYOUT_TIGHT ||
                                             strstr(leaf->row->type, "packed_"));
    const uint32_t size = leaf->lane * (leaf->lanes == 3 && !packed ? 4 : leaf->lanes);
    REQUIRE(!strcmp(field->name, leaf->name) && !strcmp(field->type, leaf->row->type));
    REQUIRE(field->size == size && field->count == leaf->count);
    REQUIRE(clp_is_power_of_two(field->align) && info->align % field->align == 0);
    if (leaf->keep_aligned || (info->kind != CLP_LAYOUT_PACKED && info->kind != CLP_LAYOUT_TIGHT))
        REQUIRE(field->align >= (packed ? leaf->lane : size));

    const size_t last_array = field->count - clp_max(leaf->row->count, 1);
    const size_t raised = tiled ? 1 : clp_max(leaf->row->align, 1);
    REQUIRE(info->align % raised == 0);
    REQUIRE(offset_of(layout, field->name, 1, last_array) % raised == 0);
    REQUIRE(offset_of(layout, field->name, 0, 0) == field->offset);
    REQUIRE(offset_of(layout, field->name, 0, field->count - 1) + size <=
            clp_layout_bytes(layout, 1));
}

static clp_layout *take_layout(choices *in)
{
    const clp_layout_kind kind = (clp_layout_kind)take_below(in, CLP_LAYOUT_TILED + 1);
    const size_t base_align = take_rarely(in, 4) ? (size_t)1 << take_below(in, 13) : 0;
    clp_status status = 1;
    clp_layout *const layout =
        clp_layout_create(given.name, kind, given.rows, given.num_outermost, base_align, &status);
    REQUIRE(status == (layout ? CLP_SUCCESS : CLP_INVALID_VALUE));
    REQUIRE(layout ? !given.invalid : given.invalid || given.doubtful);
    if (!layout)
        return NULL;

    const clp_layout_info *const info = clp_layout_describe(layout);
    REQUIRE(info->num_fields == given.num_leaves && info->align >= base_align);
    uint64_t used = 0;
    for (size_t k = 0; k < info->num_fields; k++) {
        check_field(layout, &info->fields[k], &given.leaves[k]);
        used += (uint64_t)info->fields[k].size * info->fields[k].count;
    }
    REQUIRE(used <= info->size && info->size <= CLP_LAYOUT_MAX_SIZE);
    if (kind == CLP_LAYOUT_TILED || (kind >= CLP_LAYOUT_PACKED && !given.asks_to_pad))
        REQUIRE(used == info->size);
    return layout;
}

/* ---- The generated code --------------------------------------------------------------------- */

/* The value of an offset as the generator writes it: no brackets, and spaces around operators. */
static uint64_t evaluate(const char *text, uint64_t record, uint64_t element)
{
    uint64_t sum = 0, term = 0;
    for (char sign = '+';; sign = text[1], text += 3) {
        const uint64_t value = *text == 'i'   ? record
                               : *text == 'j' ? element
                                              : strtoull(text, NULL, 10);
        REQUIRE(sign == '+' || sign == '*' || value);
        sum += sign == '+' ? term : 0;
        term = sign == '+'   ? value
               : sign == '*' ? term * value
               : sign == '/' ? term / value
                             : term % value;
        text += strcspn(text, " )");
        if (*text != ' ')
            return sum + term;
    }
}

static void check_generated(const clp_layout *layout)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    char *const header = clp_layout_generate(layout, NULL);
    const char *at = header ? strstr(header, "\nCLP_LAYOUT_(") : NULL;
    REQUIRE(at);
    for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++) {
        at = strstr(at, ", i_ ");
        REQUIRE(at);
        at += 2;
        const size_t elements[] = {0, f->count / 2, f->count - 1};
        for (size_t j = 0; j < CLP_COUNT(elements); j++)
            REQUIRE(evaluate(at, RECORDS - j, elements[j]) ==
                    offset_of(layout, f->name, RECORDS - j, elements[j]));
        at = strchr(at, '\n');
    }
    free(header);
}

/* ---- The bytes ------------------------------------------------------------------------------ */

typedef struct record_array {
    const clp_layout *layout;
    size_t size;
    uint8_t *bytes;
} record_array;

static record_array array_create(const clp_layout *layout)
{
    const size_t size = clp_layout_bytes(layout, RECORDS);
    const record_array array = {layout, size, calloc(size, 1)};
    REQUIRE(array.bytes);
    return array;
}

/* No byte of a value is 0, so a byte that is not 0 has an owner already. */
static void write_element(record_array array, size_t k, size_t record, size_t element,
                          const uint8_t *value, size_t size)
{
    const clp_field_info *const field = &clp_layout_describe(array.layout)->fields[k];
    const size_t offset = offset_of(array.layout, field->name, record, element);
    static const uint8_t zeros[128];
    REQUIRE(offset % field->align == 0 && offset + field->size <= array.size);
    REQUIRE(memcmp(array.bytes + offset, zeros, field->size) == 0);
    REQUIRE(clp_layout_set(array.layout, field->name, array.bytes, record, element, value, size) ==
            CLP_SUCCESS);
    uint8_t read[128];
    REQUIRE(clp_layout_get(array.layout, field->name, array.bytes, record, element, read, size) ==
            CLP_SUCCESS);
    REQUIRE(!memcmp(read, value, size) && !memcmp(array.bytes + offset, value, size));
}

static record_array array_of_values(const clp_layout *layout)
{
    const record_array array = array_create(layout);
    uint64_t seed = 1, value[16];
    for (size_t k = 0; k < given.num_leaves; k++) {
        const size_t size = (size_t)given.leaves[k].lane * given.leaves[k].lanes;
        for (size_t n = 0; n < given.leaves[k].count * CLP_COUNT(records); n++) {
            for (size_t word = 0; word * 8 < size; word++)
                value[word] = clp_random(&seed) | UINT64_C(0x0101010101010101);
            write_element(array, k, records[n % CLP_COUNT(records)], n / CLP_COUNT(records),
                          (const uint8_t *)value, size);
        }
    }
    return array;
}

static void check_conversion(record_array expected, record_array from)
{
    const record_array to = array_create(expected.layout);
    const clp_layout_info *const info = clp_layout_describe(to.layout);
    memset(to.bytes, 0xEE, (size_t)info->size * RECORDS);
    REQUIRE(clp_layout_convert(to.layout, to.bytes, from.layout, from.bytes, RECORDS) ==
            CLP_SUCCESS);
    REQUIRE(memcmp(to.bytes, expected.bytes, to.size) == 0);
    free(to.bytes);
}

static bool is_small(const clp_layout *layout)
{
    uint64_t elements = 0;
    for (size_t k = 0; k < given.num_leaves; k++)
        elements += given.leaves[k].count;
    return layout && elements <= MAX_ELEMENTS && clp_layout_bytes(layout, RECORDS) <= MAX_BYTES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    choices in = {data, data + size};
    table_take(&given, &in);
    clp_layout *const first = take_layout(&in), *const second = take_layout(&in);
    if (first)
        check_generated(first);
    if (is_small(first) && is_small(second)) {
        const record_array a = array_of_values(first), b = array_of_values(second);
        check_conversion(a, b);
        check_conversion(b, a);
        free(a.bytes);
        free(b.bytes);
    }
    clp_layout_destroy(first);
    clp_layout_destroy(second);
    table_check_features(&given, &in);
    return 0;
}
