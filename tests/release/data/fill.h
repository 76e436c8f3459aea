/* FILL gives known values to the record whose index is in the variable `i`, on the host or in a
 * kernel. */
#include "natural.h"
#include "packed.h"
#include "reordered.h"
#include "tight.h"
#include "tiled.h"

#define RECORDS 130 /* into a second tile */

#define FILL(R, base)                                                   \
    do {                                                                \
        union { CLP_TYPE(uint2) both; unsigned lane[2]; } range;        \
        range.lane[0] = 0x11223300u + i;                                \
        range.lane[1] = 0x55667700u + i;                                \
        CLP_SET(R, tag, base, i, i);                                    \
        CLP_SET(R, key, base, i, 0x0102030405060708u * (i + 1));        \
        CLP_SET_AT(R, pair, base, i, 0, -i);                            \
        CLP_SET_AT(R, pair, base, i, 1, 200 * i);                       \
        CLP_SET(R, inner_mass, base, i, 0.5f * i);                      \
        CLP_SET(R, inner_flag, base, i, 255 - i);                       \
        CLP_SET(R, range, base, i, range.both);                         \
    } while (0)
