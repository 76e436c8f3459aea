/* Part of <clpool/access.h>: bits.h on a device. Its fields take the same way as any other, through
 * overloads of clp_read_, clp_write_, clp_extract_ and clp_insert_ for a spot. The words of a
 * bit-field are one ulong, and those of a spread field are the widest that there are. */
#ifndef CLPOOL_ACCESS_BITS_DEVICE_H
#define CLPOOL_ACCESS_BITS_DEVICE_H

/* Its first half is the place of a checked build. */
typedef ulong8 clp_spot_;

/* On x86, clang warns of how each call would pass so wide a vector, though none is left. */
#if defined(__x86_64__) && __clang_major__ >= 11
#define CLP_QUIET_ABI_ _Pragma("clang diagnostic ignored \"-Wpsabi\"")
#else
#define CLP_QUIET_ABI_
#endif

#define CLP_UNIT_(p, unit, spot) \
    clp_swap_(clp_take_((uint)0, p, 0, unit, unit), CLP_IS_BIG_(spot) ? (unit) : 1)

/* Wide units save loads, but pieces never touch a byte that is not the field's. */
#define CLP_WIDEST_UNIT_(align) (CLP_SPLIT == CLP_SPLIT_PIECES ? 1 : (align) < 4 ? (align) : 4)
#define CLP_IN_BOUNDS_ (CLP_CHECK_(base_, spot_.lo, align_) != CLP_OUT_OF_BOUNDS_)

#define CLP_DEFINE_SPOT_READS_(space, a, b)                                                       \
    CLP_OVERLOAD_ ulong clp_read_(ulong zero_, const volatile space void *base_, clp_spot_ spot_, \
                                  uint size_ CLP_UNUSED_, uint align_ CLP_SITE_PARAMETER_)        \
    {                                                                                             \
        const uint unit_ = CLP_WIDEST_UNIT_(CLP_TRUSTED_(align_));                                \
        return CLP_IN_BOUNDS_ ? clp_take_bits_((const space uchar *)base_, spot_, unit_) : zero_; \
    }                                                                                             \
    CLP_OVERLOAD_ ulong16 clp_read_(ulong16 words_, const volatile space void *base_,             \
                                    clp_spot_ spot_, uint size_ CLP_UNUSED_,                      \
                                    uint align_ CLP_UNUSED_ CLP_SITE_PARAMETER_)                  \
    {                                                                                             \
        CLP_SPREAD_ROW_;                                                                          \
        if (CLP_IN_BOUNDS_)                                                                       \
            clp_take_spread_(row_, (const space uchar *)base_, spot_);                            \
        return clp_extract_(words_, row_, 0, (int)CLP_WIDTH_(spot_) / 8);                         \
    }

#define CLP_DEFINE_SPOT_WRITES_(space, a, b)                                                   \
    CLP_OVERLOAD_ void clp_write_(ulong bits_, volatile space void *base_, clp_spot_ spot_,    \
                                  uint size_ CLP_UNUSED_,                                      \
                                  uint align_ CLP_UNUSED_ CLP_SITE_PARAMETER_)                 \
    {                                                                                          \
        if (CLP_IN_BOUNDS_)                                                                    \
            clp_put_bits_(bits_, (space uchar *)base_, spot_);                                 \
    }                                                                                          \
    CLP_OVERLOAD_ void clp_write_(ulong16 words_, volatile space void *base_, clp_spot_ spot_, \
                                  uint size_ CLP_UNUSED_,                                      \
                                  uint align_ CLP_UNUSED_ CLP_SITE_PARAMETER_)                 \
    {                                                                                          \
        CLP_SPREAD_ROW_;                                                                       \
        clp_insert_(words_, row_, 0, (int)CLP_WIDTH_(spot_) / 8);                              \
        if (CLP_IN_BOUNDS_)                                                                    \
            clp_put_spread_(row_, (space uchar *)base_, spot_);                                \
    }

/* In the words of a whole record. Only tiles spread a field, and they have no such row. */
#define CLP_DEFINE_SPOT_IN_ROW_                                                                   \
    CLP_OVERLOAD_ clp_spot_ clp_in_row_(clp_spot_ spot_)                                          \
    {                                                                                             \
        CLP_BIT_(spot_) += 8 * spot_.s0;                                                          \
        spot_.s0 = 0;                                                                             \
        return spot_;                                                                             \
    }                                                                                             \
    CLP_OVERLOAD_ ulong clp_extract_(ulong like_ CLP_UNUSED_, const __private uint *row_,         \
                                     clp_spot_ spot_, int size_ CLP_UNUSED_)                      \
    {                                                                                             \
        return clp_take_bits_((const __private uchar *)row_, spot_, 4);                           \
    }                                                                                             \
    CLP_OVERLOAD_ void clp_insert_(ulong bits_, __private uint *row_, clp_spot_ spot_,            \
                                   int size_ CLP_UNUSED_)                                         \
    {                                                                                             \
        bits_ = clp_extend_(bits_, CLP_WIDTH_(spot_), 0);                                         \
        CLP_EACH_UNIT_(0, spot_, 4)                                                               \
        row_[clp_unit_offset_(spot_, 4, k_) / 4] |= clp_swap_(                                    \
            (uint)clp_shift_(bits_, -clp_unit_shift_(spot_, 4, k_)), CLP_IS_BIG_(spot_) ? 4 : 1); \
    }

#define CLP_DEFINE_SIDE_                                  \
    CLP_EACH_SPACE_(CLP_DEFINE_SPOT_READS_, , )           \
    CLP_EACH_WRITABLE_SPACE_(CLP_DEFINE_SPOT_WRITES_, , ) \
    CLP_DEFINE_SPOT_IN_ROW_

#define CLP_DEFINE_BITS_(R, tag, type, shape, length, multiple, where, order) \
    CLP_DESCRIBE_SPOT_(tag, type, shape, length, multiple, where)             \
    CLP_DECODER_(tag, type, ulong, 0)                                         \
    {                                                                         \
        return CLP_BITS_VALUE_(tag, shape, words_);                           \
    }                                                                         \
    CLP_ENCODER_(tag, type)                                                   \
    {                                                                         \
        return (ulong)value_;                                                 \
    }

#define CLP_DEFINE_SPREAD_(R, tag, type, shape, length, multiple, where, order)        \
    CLP_DESCRIBE_SPOT_(tag, type, shape, length, multiple, where)                      \
    CLP_DECODER_(tag, type, ulong16, 0)                                                \
    {                                                                                  \
        CLP_SPREAD_ROW_;                                                               \
        clp_insert_(words_, row_, 0, clp_size_##type);                                 \
        return clp_decode_##type(                                                      \
            order(type, clp_extract_((clp_words_##type)0, row_, 0, clp_size_##type))); \
    }                                                                                  \
    CLP_ENCODER_(tag, type)                                                            \
    {                                                                                  \
        CLP_SPREAD_ROW_;                                                               \
        clp_insert_(order(type, clp_encode_##type(value_)), row_, 0, clp_size_##type); \
        return clp_extract_((ulong16)0, row_, 0, clp_size_##type);                     \
    }

#endif
