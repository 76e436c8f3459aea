#include "layout/element.h"

#include <string.h>

/* Which bit of a bit-field's value is the lowest of its byte `k`; from -7 to 63. */
static int lowest_bit(const clp_member *member, uint64_t bit, uint32_t k)
{
    const int before = (int)(bit % 8);
    return member->big_endian ? before + member->row.bits - 8 - 8 * (int)k : 8 * (int)k - before;
}

static uint32_t bytes_touched(const clp_member *member, uint64_t bit)
{
    return (uint32_t)(bit % 8 + member->row.bits + 7) / 8;
}

static uint64_t shift_left(uint64_t n, int by)
{
    return by < 0 ? n >> -by : n << by;
}

void clp_element_get(const clp_leaf *leaf, const uint8_t *record, uint64_t bit, bool swap,
                     void *value)
{
    const clp_member *const member = leaf->member;
    if (!member->row.bits) {
        const uint32_t mirror = swap ? member->type.lane - 1 : 0;
        for (uint32_t k = 0; k < clp_type_bytes(member->type); k++)
            ((uint8_t *)value)[k ^ mirror] = record[clp_layout_byte(leaf, bit / 8 + k)];
        return;
    }
    uint64_t number = 0;
    for (uint32_t k = 0; k < bytes_touched(member, bit); k++)
        number |=
            shift_left(record[clp_layout_byte(leaf, bit / 8 + k)], lowest_bit(member, bit, k));
    const uint64_t top = UINT64_C(1) << (member->row.bits - 1);
    const uint64_t sign = member->type.scalar[0] == 'u' ? 0 : top;
    number = ((number & (2 * top - 1)) ^ sign) - sign;
    memcpy(value, &number, member->type.lane);
}

void clp_element_set(const clp_leaf *leaf, uint8_t *record, uint64_t bit, bool swap,
                     const void *value)
{
    const clp_member *const member = leaf->member;
    if (!member->row.bits) {
        const uint32_t mirror = swap ? member->type.lane - 1 : 0;
        for (uint32_t k = 0; k < clp_type_bytes(member->type); k++)
            record[clp_layout_byte(leaf, bit / 8 + k)] = ((const uint8_t *)value)[k ^ mirror];
        return;
    }
    uint64_t number = 0;
    memcpy(&number, value, member->type.lane);
    for (uint32_t k = 0; k < bytes_touched(member, bit); k++) {
        const int lowest = lowest_bit(member, bit, k);
        const uint64_t mask = shift_left(UINT64_MAX >> (64 - member->row.bits), -lowest);
        uint8_t *const byte = &record[clp_layout_byte(leaf, bit / 8 + k)];
        *byte = (uint8_t)((*byte & ~mask) | (shift_left(number, -lowest) & mask));
    }
}
