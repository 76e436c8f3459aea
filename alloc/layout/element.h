/* One element of a field in host memory, whatever its kind and layout. */
#ifndef CLP_LAYOUT_ELEMENT_H
#define CLP_LAYOUT_ELEMENT_H

#include "layout/layout.h"

enum { CLP_LARGEST_VALUE = 128 };

/* `record` is the base, plus the record's index times clp_layout_stride within a tile, and `bit`
 * comes from clp_leaf_bit. `value` has the bytes of the leaf's type, in the host's order. */
void clp_element_get(const clp_leaf *leaf, const uint8_t *record, uint64_t bit, uint8_t *value);
void clp_element_set(const clp_leaf *leaf, uint8_t *record, uint64_t bit, const uint8_t *value);

/* The same for an integer, bit-field or not, in `count` records that are `stride` bytes apart. */
void clp_numbers_get(const clp_leaf *leaf, const uint8_t *record, size_t stride, uint64_t bit,
                     uint64_t *restrict numbers, size_t count);
void clp_numbers_set(const clp_leaf *leaf, uint8_t *record, size_t stride, uint64_t bit,
                     const uint64_t *restrict numbers, size_t count);

#endif
