/* One element of a field in host memory, whatever its kind and layout. */
#ifndef CLP_LAYOUT_ELEMENT_H
#define CLP_LAYOUT_ELEMENT_H

#include "layout/layout.h"

enum { CLP_LARGEST_VALUE = 128 };

/* `record` is the base, plus the record's index times clp_layout_stride within a tile, and `bit`
 * comes from clp_leaf_bit. `value` has the bytes of the leaf's type, which are reversed in each
 * lane if it is to `swap`. A bit-field is always a number in the host's order. */
void clp_element_get(const clp_leaf *leaf, const uint8_t *record, uint64_t bit, bool swap,
                     void *value);
void clp_element_set(const clp_leaf *leaf, uint8_t *record, uint64_t bit, bool swap,
                     const void *value);

#endif
