#include "checks.h"

#include <stdlib.h>

Test(host, set_writes_little_endian_bytes_and_no_others)
{
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_PACKED, TABLE(thirteen));
    unsigned char bytes[27], expected[27];
    memset(bytes, 0xEE, sizeof bytes);
    memset(expected, 0xEE, sizeof expected);
    for (int k = 0; k < 8; k++)
        expected[1 + 13 + 1 + k] = k + 1;
    uint64_t value = UINT64_C(0x0807060504030201), back = 0;
    cr_assert(clp_layout_set(layout, "v", bytes + 1, 1, 0, &value, 8) == CLP_SUCCESS);
    cr_assert(memcmp(bytes, expected, sizeof bytes) == 0);
    cr_assert(clp_layout_get(layout, "v", bytes + 1, 1, 0, &back, 8) == CLP_SUCCESS);
    cr_assert(back == value);
    clp_layout_destroy(layout);
}

Test(host, a_three_vector_may_have_three_lanes_or_four)
{
    const clp_field fields[] = {{.name = "p", .type = "float3"}, {.name = "w", .type = "float"}};
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_TIGHT, TABLE(fields));
    float record[4] = {0, 0, 0, 7}, four[4] = {1, 2, 3, 4}, three[3];
    cr_assert(clp_layout_set(layout, "p", record, 0, 0, four, sizeof four) == CLP_SUCCESS);
    cr_assert(record[2] == 3 && record[3] == 7);
    cr_assert(clp_layout_get(layout, "p", record, 0, 0, three, sizeof three) == CLP_SUCCESS);
    cr_assert(clp_layout_get(layout, "p", record, 0, 0, four, sizeof four) == CLP_SUCCESS);
    cr_assert(three[2] == 3 && four[2] == 3 && four[3] == 0);
    assert_refused(clp_layout_get(layout, "p", record, 0, 0, four, 8), "float3 of 12 bytes, not 8");
    clp_layout_destroy(layout);
}

Test(host, a_wrong_field_element_or_size_is_refused)
{
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_TILED, TABLE(mixed));
    size_t offset = 0;
    uint64_t value = 0;
    assert_refused(clp_layout_offset(layout, "points", 0, 0, &offset), "no field named \"points\"");
    assert_refused(clp_layout_offset(layout, "weights", 0, 3, &offset), "no element 3");
    assert_refused(clp_layout_offset(layout, "key", SIZE_MAX, 0, &offset), "overflows");
    assert_refused(clp_layout_offset(layout, "key", SIZE_MAX / 64, 0, &offset), "overflows");
    assert_refused(clp_layout_offset(layout, NULL, 0, 0, &offset), "NULL");
    assert_refused(clp_layout_offset(layout, "key", 0, 0, NULL), "NULL");
    assert_refused(clp_layout_offset(NULL, "key", 0, 0, &offset), "NULL");
    assert_refused(clp_layout_set(layout, "tag", &value, 0, 0, &value, 2), "not 2");
    assert_refused(clp_layout_set(layout, "nothing", &value, 0, 0, &value, 1), "no field");
    assert_refused(clp_layout_set(layout, "tag", NULL, 0, 0, &value, 1), "NULL");
    assert_refused(clp_layout_set(layout, "tag", &value, 0, 0, NULL, 1), "NULL");
    assert_refused(clp_layout_get(layout, "tag", NULL, 0, 0, &value, 1), "NULL");
    assert_refused(clp_layout_get(layout, "tag", &value, 0, 0, NULL, 1), "NULL");
    clp_layout_destroy(layout);
}

Test(host, bytes_are_whole_words_and_never_wrap)
{
    const clp_field one[] = {{.name = "b", .type = "uchar"}};
    clp_layout *const packed = new_layout("R", CLP_LAYOUT_PACKED, TABLE(thirteen));
    clp_layout *const tiled = new_layout("R", CLP_LAYOUT_TILED, TABLE(one));
    clp_layout *const bytes = new_layout("R", CLP_LAYOUT_PACKED, TABLE(one));
    cr_assert(clp_layout_bytes(packed, 1) == 16 && clp_layout_bytes(packed, 4) == 52);
    cr_assert(clp_layout_bytes(packed, SIZE_MAX / 12) == SIZE_MAX);
    cr_assert(clp_layout_bytes(tiled, SIZE_MAX - 5) == SIZE_MAX);
    cr_assert(clp_layout_bytes(bytes, SIZE_MAX - 1) == SIZE_MAX);
    cr_assert(clp_layout_bytes(NULL, 1) == SIZE_MAX);
    clp_layout_destroy(packed);
    clp_layout_destroy(tiled);
    clp_layout_destroy(bytes);
}

/* Gives each element a value that depends on nothing but where it is in the table. */
static unsigned char *numbered(const clp_layout *layout, const clp_layout *tight, size_t count,
                               int padding)
{
    unsigned char *const bytes = malloc(clp_layout_bytes(layout, count));
    memset(bytes, padding, clp_layout_bytes(layout, count));
    const clp_layout_info *const info = clp_layout_describe(tight);
    unsigned next = 0;
    for (const clp_field_info *f = info->fields; f < info->fields + info->num_fields; f++) {
        for (size_t n = 0; n < count * f->count; n++) {
            unsigned char value[128];
            for (size_t b = 0; b < f->size; b++)
                value[b] = 1 + next++ % 251;
            if (clp_layout_set(layout, f->name, bytes, n / f->count, n % f->count, value, f->size))
                cr_assert(false, "%s", clp_last_error());
        }
    }
    return bytes;
}

Test(host, records_convert_between_any_two_layouts_with_zero_padding)
{
    const size_t count = 260; /* into a third tile, and a whole number of words */
    for (uint64_t seed = 0; seed < 12; seed++) {
        random_table table;
        random_table_fill(&table, seed, false);
        clp_layout *layouts[5];
        EACH_KIND(kind) layouts[kind] = new_layout("R", kind, table.rows, table.count);
        EACH_KIND(to)
        {
            const size_t size = clp_layout_bytes(layouts[to], count);
            unsigned char *const expected =
                numbered(layouts[to], layouts[CLP_LAYOUT_TIGHT], count, 0);
            unsigned char *const result = malloc(size);
            EACH_KIND(from)
            {
                unsigned char *const source =
                    numbered(layouts[from], layouts[CLP_LAYOUT_TIGHT], count, 0xEE);
                memset(result, 0xDD, size);
                cr_assert(!clp_layout_convert(layouts[to], result, layouts[from], source, count));
                cr_assert(memcmp(result, expected, size) == 0, "from %d to %d", from, to);
                free(source);
            }
            free(result);
            free(expected);
        }
        EACH_KIND(kind) clp_layout_destroy(layouts[kind]);
    }
}

Test(host, conversion_pairs_fields_by_name_and_takes_a_plain_c_struct)
{
    const struct {
        float mass, vel[3];
        int32_t id;
    } host[2] = {{5, {1, 2, 3}, 7}, {6, {4, 5, 6}, 8}};
    const clp_field on_host[] = {{.name = "mass", .type = "float"},
                                 {.name = "vel", .type = "packed_float3"},
                                 {.name = "id", .type = "int"}};
    const clp_field on_device[] = {{.name = "id", .type = "int"},
                                   {.name = "vel", .type = "float3"},
                                   {.name = "mass", .type = "float"}};
    clp_layout *const from = new_layout("Host", CLP_LAYOUT_NATURAL, TABLE(on_host));
    clp_layout *const to = new_layout("Device", CLP_LAYOUT_NATURAL, TABLE(on_device));
    union {
        float f[24];
        int32_t i[24];
    } out;
    cr_assert(clp_layout_convert(to, &out, from, host, 2) == CLP_SUCCESS);
    cr_assert(out.i[12] == 8 && out.f[16] == 4 && out.f[18] == 6 && out.f[20] == 6);
    clp_layout_destroy(from);
    clp_layout_destroy(to);
}

Test(host, a_conversion_that_would_lose_or_damage_data_is_refused)
{
    clp_layout *const whole = new_layout("R", CLP_LAYOUT_PACKED, TABLE(thirteen));
    clp_layout *const part = new_layout("R", CLP_LAYOUT_PACKED, thirteen, 2);
    char a[64] = "untouched", b[64] = "";
    assert_refused(clp_layout_convert(whole, a, part, b, 1), "has the field a");
    assert_refused(clp_layout_convert(whole, a, whole, a + 25, 2), "overlap");
    assert_refused(clp_layout_convert(whole, a + 25, whole, a, 2), "overlap");
    assert_refused(clp_layout_convert(whole, a, whole, b, SIZE_MAX / 2), "overflows");
    assert_refused(clp_layout_convert(whole, NULL, whole, b, 1), "NULL");
    assert_refused(clp_layout_convert(whole, a, whole, NULL, 1), "NULL");
    assert_refused(clp_layout_convert(whole, a, NULL, b, 1), "NULL");
    const clp_field others[] = {{.name = "v", .type = "long"},
                                {.name = "v", .type = "ulong2"},
                                {.name = "v", .type = "ulong", .count = 2}};
    for (size_t k = 0; k < CLP_COUNT(others); k++) {
        const clp_field fields[] = {thirteen[0], others[k]};
        clp_layout *const other = new_layout("R", CLP_LAYOUT_PACKED, TABLE(fields));
        assert_refused(clp_layout_convert(other, a, part, b, 1), "field v is 1 of ulong");
        clp_layout_destroy(other);
    }
    cr_assert(strcmp(a, "untouched") == 0);
    cr_assert(clp_layout_convert(whole, a + 26, whole, a, 2) == CLP_SUCCESS);
    cr_assert(clp_layout_convert(whole, NULL, whole, NULL, 0) == CLP_SUCCESS);
    clp_layout_destroy(whole);
    clp_layout_destroy(part);
}
