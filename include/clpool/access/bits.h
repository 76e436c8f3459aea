/* Part of <clpool/access.h>: fields that are no run of whole bytes. Those are bit-fields, and the
 * members of a union that tiles have spread over several columns.
 *
 * Such a field lies in a few units of 1, 2 or 4 bytes. Its value is the OR of the units, each
 * shifted to where it belongs. All but an array's index is constant once everything is inlined. */
#ifndef CLPOOL_ACCESS_BITS_H
#define CLPOOL_ACCESS_BITS_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */

/* A field of `width` bits, which lies `bit` bits after the byte at `start`. That byte is at a
 * multiple of `align`. In tiles, what follows it is cut into columns of `column` bytes; in rows,
 * `column` is 0. `order` is CLP_LITTLE_ or CLP_BIG_. The rest is as for CLP_SWAPPED_. */
#define CLP_BITS_(R, field, T, shape, count, align, start, bit, width, column, order)              \
    CLP_EACH_NAME_(CLP_DEFINE_BITS_, R, _CLP_##field, _CLP__cl_##field, T##_, shape, count, align, \
                   CLP_LOCATE_(R, shape, count, start, bit, width, column, order), order)
#define CLP_SPREAD_(R, field, T, shape, count, align, start, bit, width, column, order)       \
    CLP_EACH_NAME_(CLP_DEFINE_SPREAD_, R, _CLP_##field, _CLP__cl_##field, T##_, shape, count, \
                   align, CLP_LOCATE_(R, shape, count, start, bit, width, column, order), order)

/* The first header that has such a field defines these, so that other programs need not parse them.
 */
#define CLP_DEFINE_SPOTS_                         \
    CLP_QUIET_ABI_                                \
    CLP_DEFINE_UNITS_                             \
    CLP_EACH_SPACE_(CLP_DEFINE_TAKE_, , )         \
    CLP_EACH_WRITABLE_SPACE_(CLP_DEFINE_PUT_, , ) \
    CLP_DEFINE_SIDE_

/* ---- A spot is the place of one element. It is a vector on a device; see CLP_DEFINE_RETURN_. ----
 */

#define CLP_LOCATE_(R, shape, length, start, bit, width, column, order)                           \
    clp_locate_(start, shape(ELEMENT_), length, CLP_OF_(promise, CLP_RECORD_TAG_(R)), bit, width, \
                column, order##SWAPS_)

#define CLP_START_(spot) ((size_t)(spot).s0)
#define CLP_BIT_(spot) ((spot).s4)
#define CLP_WIDTH_(spot) ((unsigned)(spot).s5)
#define CLP_COLUMN_(spot) ((size_t)(spot).s6)
#define CLP_IS_BIG_(spot) ((spot).s7 != 0)

#define CLP_ULONG_ CLP_NAME_(ulong)
#define CLP_BYTE_ unsigned char

/* `unit` is the bytes in one. */
#define CLP_DEFINE_UNITS_                                                                          \
    CLP_INLINE_ clp_spot_ clp_locate_(size_t start_, size_t element_, size_t count_,               \
                                      size_t promise_, CLP_ULONG_ bit_, size_t width_,             \
                                      size_t column_, size_t big_)                                 \
    {                                                                                              \
        const clp_spot_ spot_ = {start_, element_, count_, promise_, bit_, width_, column_, big_}; \
        return spot_;                                                                              \
    }                                                                                              \
    CLP_INLINE_ unsigned clp_bits_before_(clp_spot_ spot_, unsigned unit_)                         \
    {                                                                                              \
        return (unsigned)CLP_BIT_(spot_) & (8 * unit_ - 1);                                        \
    }                                                                                              \
    CLP_INLINE_ int clp_has_unit_(clp_spot_ spot_, unsigned unit_, unsigned k_)                    \
    {                                                                                              \
        return k_ == 0 || 8 * unit_ * k_ < clp_bits_before_(spot_, unit_) + CLP_WIDTH_(spot_);     \
    }                                                                                              \
    CLP_INLINE_ size_t clp_unit_offset_(clp_spot_ spot_, unsigned unit_, unsigned k_)              \
    {                                                                                              \
        const CLP_ULONG_ end_ = CLP_BIT_(spot_) + (8 * unit_ - clp_bits_before_(spot_, unit_));    \
        const size_t byte_ = (size_t)(end_ / 8) - unit_ + unit_ * k_;                              \
        const size_t within_ = byte_ & (CLP_COLUMN_(spot_) - 1); /* all of it, in a row */         \
        return CLP_START_(spot_) + (byte_ - within_) * 128 + within_;                              \
    }                                                                                              \
    /* Which bit of the value is the lowest of unit k. */                                          \
    CLP_INLINE_ int clp_unit_shift_(clp_spot_ spot_, unsigned unit_, unsigned k_)                  \
    {                                                                                              \
        const int done_ = (int)(8 * unit_ * k_) - (int)clp_bits_before_(spot_, unit_);             \
        return CLP_IS_BIG_(spot_) ? (int)CLP_WIDTH_(spot_) - (int)(8 * unit_) - done_ : done_;     \
    }                                                                                              \
    CLP_INLINE_ CLP_ULONG_ clp_shift_(CLP_ULONG_ bits_, int left_)                                 \
    {                                                                                              \
        return CLP_SHIFTED_(left_ < 0 ? bits_ >> -left_ : bits_ << left_);                         \
    }                                                                                              \
    /* The low `width` bits, extended with their sign or with zeros. */                            \
    CLP_INLINE_ CLP_ULONG_ clp_extend_(CLP_ULONG_ bits_, unsigned width_, int signed_)             \
    {                                                                                              \
        const CLP_ULONG_ top_ = bits_ << (64 - width_);                                            \
        return signed_ ? (CLP_ULONG_)((CLP_NAME_(long))top_ >> (64 - width_))                      \
                       : top_ >> (64 - width_);                                                    \
    }

/* A spread field is gathered in words, since rusticl fails if private memory has two types. */
#define CLP_SPREAD_ROW_ unsigned row_[128 / 4 + 1] = {0}

#define CLP_EACH_UNIT_(first, spot, unit) \
    CLP_UNROLL_ for (unsigned k_ = first; k_ < 9; k_++) if (clp_has_unit_(spot, unit, k_))
#define CLP_SHIFTED_UNIT_(k)                                                       \
    clp_shift_(CLP_UNIT_(base_ + clp_unit_offset_(spot_, unit_, k), unit_, spot_), \
               clp_unit_shift_(spot_, unit_, k))

/* clp_take_bits_ leaves the bits above the field's width for clp_extend_ to clear. NVIDIA's
 * compiler lets neighbouring elements share a load only if the first is outside the loop, and its
 * offset is found from its end and not by masking. */
#define CLP_DEFINE_TAKE_(space, a, b)                                                              \
    CLP_OVERLOAD_ CLP_ULONG_ clp_take_bits_(const space CLP_BYTE_ *base_, clp_spot_ spot_,         \
                                            unsigned unit_)                                        \
    {                                                                                              \
        CLP_ULONG_ bits_ = CLP_SHIFTED_UNIT_(0);                                                   \
        CLP_EACH_UNIT_(1, spot_, unit_) bits_ |= CLP_SHIFTED_UNIT_(k_);                            \
        return bits_;                                                                              \
    }                                                                                              \
    CLP_OVERLOAD_ void clp_take_spread_(CLP_PRIVATE_ unsigned *row_, const space CLP_BYTE_ *base_, \
                                        clp_spot_ spot_)                                           \
    {                                                                                              \
        for (unsigned k_ = 0; k_ < CLP_WIDTH_(spot_) / 8; k_++)                                    \
            row_[k_ / 4] |= (unsigned)base_[clp_unit_offset_(spot_, 1, k_)] << k_ % 4 * 8;         \
    }

/* A store goes by bytes, since the others of a wider unit may have another writer. */
#define CLP_DEFINE_PUT_(space, a, b)                                                              \
    CLP_OVERLOAD_ void clp_put_bits_(CLP_ULONG_ bits_, space CLP_BYTE_ *base_, clp_spot_ spot_)   \
    {                                                                                             \
        const CLP_ULONG_ ones_ = clp_extend_(~(CLP_ULONG_)0, CLP_WIDTH_(spot_), 0);               \
        CLP_EACH_UNIT_(0, spot_, 1)                                                               \
        {                                                                                         \
            space CLP_BYTE_ *const byte_ = base_ + clp_unit_offset_(spot_, 1, k_);                \
            const int left_ = -clp_unit_shift_(spot_, 1, k_);                                     \
            const CLP_BYTE_ mask_ = (CLP_BYTE_)clp_shift_(ones_, left_);                          \
            *byte_ =                                                                              \
                (CLP_BYTE_)((CLP_BYTE_)(*byte_ & ~mask_) | (clp_shift_(bits_, left_) & mask_));   \
        }                                                                                         \
    }                                                                                             \
    CLP_OVERLOAD_ void clp_put_spread_(const CLP_PRIVATE_ unsigned *row_, space CLP_BYTE_ *base_, \
                                       clp_spot_ spot_)                                           \
    {                                                                                             \
        for (unsigned k_ = 0; k_ < CLP_WIDTH_(spot_) / 8; k_++)                                   \
            base_[clp_unit_offset_(spot_, 1, k_)] = (CLP_BYTE_)(row_[k_ / 4] >> k_ % 4 * 8);      \
    }

#define CLP_DESCRIBE_SPOT_(tag, type, shape, length, multiple, where) \
    CLP_DESCRIBE_FIELD_(tag, type, length, multiple)                  \
    CLP_INLINE_ clp_spot_ CLP_OF_(place, tag)(shape(INDICES_))        \
    {                                                                 \
        return where;                                                 \
    }

/* A bit-field's value, from what clp_take_bits_ gave. */
#define CLP_BITS_VALUE_(tag, shape, bits)                                                  \
    (CLP_OF_(value, tag)) clp_extend_(bits, CLP_WIDTH_(CLP_OF_(place, tag) shape(FIRST_)), \
                                      (CLP_OF_(value, tag)) - 1 < 1)
#define CLP_ONE_FIRST_ (0)
#define CLP_MANY_FIRST_ (0, 0)

/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef CLP_ON_DEVICE_
#include <clpool/access/bits_device.h>
#else

/* ---- The host reads bytes. ---- */

typedef struct {
    cl_ulong s0, s1, s2, s3, s4, s5, s6, s7;
} clp_spot_;

#define CLP_DEFINE_SIDE_
#define CLP_QUIET_ABI_
#define CLP_SHIFTED_(bits) (bits)
#define CLP_UNIT_(p, unit, spot) *(p)
#define CLP_BYTES_AT_(base) ((CLP_BYTE_ *)clp_address_(base, 0, 1))

#define CLP_DEFINE_BITS_(R, tag, type, shape, length, multiple, where, order)                \
    CLP_DESCRIBE_SPOT_(tag, type, shape, length, multiple, where)                            \
    CLP_LOADER_(tag, clp_spot_)                                                              \
    {                                                                                        \
        (void)swap_;                                                                         \
        return CLP_BITS_VALUE_(tag, shape, clp_take_bits_(CLP_BYTES_AT_(base_), place_, 1)); \
    }                                                                                        \
    CLP_STORER_(tag, clp_spot_, clp_input_##type)                                            \
    {                                                                                        \
        (void)swap_;                                                                         \
        clp_put_bits_((cl_ulong)value_, CLP_BYTES_AT_(base_), place_);                       \
    }

#define CLP_DEFINE_SPREAD_(R, tag, type, shape, length, multiple, where, order) \
    CLP_DESCRIBE_SPOT_(tag, type, shape, length, multiple, where)               \
    CLP_LOADER_(tag, clp_spot_)                                                 \
    {                                                                           \
        CLP_SPREAD_ROW_;                                                        \
        clp_take_spread_(row_, CLP_BYTES_AT_(base_), place_);                   \
        return clp_load_##type(row_, 0, swap_ ^ order##SWAPS_);                 \
    }                                                                           \
    CLP_STORER_(tag, clp_spot_, clp_input_##type)                               \
    {                                                                           \
        CLP_SPREAD_ROW_;                                                        \
        clp_store_##type(row_, 0, swap_ ^ order##SWAPS_, value_);               \
        clp_put_spread_(row_, CLP_BYTES_AT_(base_), place_);                    \
    }

#endif
#endif
