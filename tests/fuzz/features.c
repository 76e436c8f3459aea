/* The same table with bit-fields, byte orders, unions, leading fields and tails, wherever the input
 * puts them. If it is accepted, no store changes another field, and a conversion changes none. */
#include "table.h"

#include "base/random.h"

enum { MAX_BYTES = 1 << 16, MAX_ELEMENTS = 256, TAIL_ELEMENTS = 5, RECORDS = 3 };

static void decorate(clp_field *row, choices *in)
{
    static const char *const integers[] = {"uchar", "char", "ushort", "int", "ulong", "long"};
    if (row->type && take_rarely(in, 2)) {
        const size_t k = take_below(in, CLP_COUNT(integers));
        row->type = integers[k];
        row->bits = (uint16_t)take_below(in, k < 2 ? 10 : k < 4 ? 17 : 65);
    }
    if ((row->bits || !row->type) && take_rarely(in, 8))
        row->name = NULL;
    row->big_endian = take_rarely(in, 4);
    row->is_union = take_rarely(in, row->type ? 128 : 2);
    row->is_packed = row->is_union && take_rarely(in, 2);
    row->leading = take_rarely(in, 32);
    row->tail = take_rarely(in, 32);
}

/* The same for a field in any layout. A signed bit-field's is extended, as a load extends it. */
static void value_of(const clp_field_info *f, size_t record, size_t element, uint64_t value[16])
{
    uint64_t seed = record * 1000 + element;
    for (const char *c = f->name; *c; c++)
        seed = seed * 131 + (uint8_t)*c;
    for (size_t k = 0; k < 16; k++)
        value[k] = clp_random(&seed);
    const uint64_t top = f->bits ? UINT64_C(1) << (f->bits - 1) : 0,
                   sign = *f->type == 'u' ? 0 : top;
    value[0] = ((value[0] & (2 * top - 1)) ^ sign) - sign;
}

/* Stores every element but the views of unions, or requires that each still has its value. */
static void visit(const clp_layout *layout, uint8_t *bytes, size_t records, bool store)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++) {
        const size_t count = f->tail ? TAIL_ELEMENTS : f->count;
        const size_t size = strchr(f->type, '3') && f->size % 3 ? f->size / 4 * 3 : f->size;
        for (size_t n = 0; n < count * records && !f->is_view; n++) {
            uint64_t value[16], seen[16];
            value_of(f, n % records, n / records, value);
            REQUIRE((store ? clp_layout_set(layout, f->name, bytes, n % records, n / records, value,
                                            size)
                           : clp_layout_get(layout, f->name, bytes, n % records, n / records, seen,
                                            size)) == CLP_SUCCESS);
            REQUIRE(store || memcmp(seen, value, size) == 0);
        }
    }
}

/* The bytes that `visit` reaches, or 0 if there are too many. */
static size_t bytes_needed(const clp_layout *layout, bool *tailed)
{
    const clp_layout_info *const info = clp_layout_describe(layout);
    size_t bytes = clp_layout_bytes(layout, RECORDS), elements = 0, offset = 0;
    for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++) {
        elements += f->count;
        *tailed |= f->tail;
        if (f->tail && clp_layout_offset(layout, f->name, 0, TAIL_ELEMENTS, &offset) == CLP_SUCCESS)
            bytes = clp_max(bytes, offset + f->size);
    }
    return bytes <= MAX_BYTES && elements <= MAX_ELEMENTS ? bytes : 0;
}

void table_check_features(table *made, choices *in)
{
    for (size_t k = 0; k < made->num_rows; k++)
        decorate(&made->rows[k], in);
    clp_layout *layouts[2];
    uint8_t *bytes[2] = {NULL, NULL};
    bool tailed = false;
    for (size_t k = 0; k < 2; k++) {
        const clp_layout_kind kind = (clp_layout_kind)take_below(in, CLP_LAYOUT_TILED + 1);
        layouts[k] = clp_layout_create("R", kind, made->rows, made->num_outermost, 0, NULL);
        const size_t size = layouts[k] ? bytes_needed(layouts[k], &tailed) : 0;
        if (size == 0)
            continue;
        char *const header = clp_layout_generate(layouts[k], NULL);
        bytes[k] = calloc(size, 1);
        REQUIRE(header && bytes[k]);
        free(header);
        visit(layouts[k], bytes[k], tailed ? 1 : RECORDS, true);
        visit(layouts[k], bytes[k], tailed ? 1 : RECORDS, false);
    }
    if (bytes[0] && bytes[1] && !tailed) {
        memset(bytes[0], 0xEE, clp_layout_bytes(layouts[0], RECORDS));
        REQUIRE(clp_layout_convert(layouts[0], bytes[0], layouts[1], bytes[1], RECORDS) ==
                CLP_SUCCESS);
        visit(layouts[0], bytes[0], RECORDS, false);
    }
    for (size_t k = 0; k < 2; k++) {
        free(bytes[k]);
        clp_layout_destroy(layouts[k]);
    }
}
