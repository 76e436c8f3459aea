/* What conversions on the host, on the device and in generated code agree on. */
#ifndef CLP_LAYOUT_CONVERT_H
#define CLP_LAYOUT_CONVERT_H

#include "layout/layout.h"

/* Whether `count` records can be converted from one layout to the other, with nothing lost. */
clp_status clp_convert_check(const clp_layout *to, const clp_layout *from, size_t count);

/* The bytes that `count` records really cover. clp_convert_check has ruled out an overflow. */
size_t clp_convert_extent(const clp_layout *layout, size_t count);

/* Whether some bits of a record belong to no field. */
bool clp_convert_has_padding(const clp_layout *layout);

/* Equal for two fields whose carried bytes have the same byte order within a union. It is 0 for
 * any field but one that carries a union with big-endian members. */
uint32_t clp_convert_union_order(const clp_layout *layout, const clp_leaf *leaf);

#endif
