#include "layout/element.h"

#include <string.h>

/* One of the bytes that an integer lies in. */
typedef struct part {
    uint64_t offset;
    uint32_t up, down; /* the shifts that take it to its place in the number; one of them is 0 */
} part;

static uint32_t count_parts(const clp_leaf *leaf, uint64_t bit)
{
    return (uint32_t)(bit % 8 + leaf->member->width + 7) / 8;
}

static part part_of(const clp_leaf *leaf, uint64_t bit, uint32_t k)
{
    const int done = 8 * (int)k - (int)(bit % 8);
    const int lowest = leaf->member->big_endian ? (int)leaf->member->width - 8 - done : done;
    return (part){clp_layout_byte(leaf, bit / 8 + k), lowest > 0 ? (uint32_t)lowest : 0,
                  lowest < 0 ? (uint32_t)-lowest : 0};
}

void clp_numbers_get(const clp_leaf *leaf, const uint8_t *record, size_t stride, uint64_t bit,
                     uint64_t *restrict numbers, size_t count)
{
    memset(numbers, 0, count * sizeof *numbers);
    for (uint32_t k = 0; k < count_parts(leaf, bit); k++) {
        const part p = part_of(leaf, bit, k);
        for (size_t i = 0; i < count; i++)
            numbers[i] |= (uint64_t)record[p.offset + i * stride] << p.up >> p.down;
    }
    const uint64_t top = UINT64_C(1) << (leaf->member->width - 1);
    const uint64_t sign = leaf->member->type.scalar[0] == 'u' ? 0 : top;
    for (size_t i = 0; i < count; i++)
        numbers[i] = ((numbers[i] & (2 * top - 1)) ^ sign) - sign;
}

void clp_numbers_set(const clp_leaf *leaf, uint8_t *record, size_t stride, uint64_t bit,
                     const uint64_t *restrict numbers, size_t count)
{
    for (uint32_t k = 0; k < count_parts(leaf, bit); k++) {
        const part p = part_of(leaf, bit, k);
        const uint64_t mask = UINT64_MAX >> (64 - leaf->member->width) >> p.up << p.down;
        for (size_t i = 0; i < count; i++) {
            uint8_t *const byte = &record[p.offset + i * stride];
            *byte = (uint8_t)((*byte & ~mask) | (numbers[i] >> p.up << p.down & mask));
        }
    }
}

/* What turns a byte's index in the record's order into its index in the host's. */
static uint32_t mirror_of(const clp_member *member)
{
    return member->big_endian ? member->type.lane - 1 : 0;
}

void clp_element_get(const clp_leaf *leaf, const uint8_t *record, uint64_t bit, uint8_t *value)
{
    const clp_member *const member = leaf->member;
    if (member->row.bits) {
        uint64_t number = 0;
        clp_numbers_get(leaf, record, 0, bit, &number, 1);
        memcpy(value, &number, member->type.lane);
        return;
    }
    for (uint32_t k = 0; k < clp_type_bytes(member->type); k++)
        value[k ^ mirror_of(member)] = record[clp_layout_byte(leaf, bit / 8 + k)];
}

void clp_element_set(const clp_leaf *leaf, uint8_t *record, uint64_t bit, const uint8_t *value)
{
    const clp_member *const member = leaf->member;
    if (member->row.bits) {
        uint64_t number = 0;
        memcpy(&number, value, member->type.lane);
        clp_numbers_set(leaf, record, 0, bit, &number, 1);
        return;
    }
    for (uint32_t k = 0; k < clp_type_bytes(member->type); k++)
        record[clp_layout_byte(leaf, bit / 8 + k)] = value[k ^ mirror_of(member)];
}
