/* Part of <clpool/access.h>: a device's words, in registers. Whatever works on a vector of them is
 * defined for one word, and then for two halves. */
#ifndef CLPOOL_ACCESS_WORDS_H
#define CLPOOL_ACCESS_WORDS_H

/* For a value of so many bytes: its bits, how to get them, and the words that hold them. */
#define CLP_DEFINE_SIZE_(n, Bits, Words)                                                       \
    typedef Bits __attribute__((__may_alias__)) clp_bits##n##_;                                \
    typedef Bits __attribute__((__may_alias__, __aligned__(CLP_ASSUMED_(n)))) clp_piece##n##_; \
    typedef Words clp_words##n##_;

/* A piece is such bits in memory. Without may_alias, pieces of two widths do not see each other.
 * CLP_FITS_ says whether one may lie at a multiple of `align`; a GPU moves at most 16 bytes.
 * Two compilers are left no unaligned access: rusticl gets local and private ones wrong, and
 * Oclgrind forgets that a vector store was one. Both compile to SPIR, and optimize only later. */
#if CLP_SPLIT == CLP_SPLIT_COMPILER && \
    (defined(__OPTIMIZE__) ||          \
     !(defined(__SPIR32__) || defined(__SPIR64__) || defined(__SPIRV64__)))
#define CLP_ASSUMED_(n) 1
#define CLP_FITS_(n, align) 1
#else
#define CLP_ASSUMED_(n) n
#define CLP_FITS_(n, align) ((n) <= 16 && (align) >= (n))
#endif

CLP_DEFINE_SIZE_(1, uchar, uint)
CLP_DEFINE_SIZE_(2, ushort, uint)
CLP_DEFINE_SIZE_(4, uint, uint)
CLP_DEFINE_SIZE_(8, uint2, uint2)
CLP_DEFINE_SIZE_(16, uint4, uint4)
CLP_DEFINE_SIZE_(32, uint8, uint8)
CLP_DEFINE_SIZE_(64, uint16, uint16)
CLP_DEFINE_SIZE_(128, ulong16, ulong16)

#define CLP_AS_1_ as_uchar
#define CLP_AS_2_ as_ushort
#define CLP_AS_4_ as_uint
#define CLP_AS_8_ as_uint2
#define CLP_AS_16_ as_uint4
#define CLP_AS_32_ as_uint8
#define CLP_AS_64_ as_uint16
#define CLP_AS_128_ as_ulong16

/* define(bytes, bytes of a half, the cast that makes a half fit into the whole). No vector has 32
 * words, so the widest holds them in pairs. */
#define CLP_EACH_WIDTH_(define)                                            \
    define(8, 4, as_uint) define(16, 8, as_uint2) define(32, 16, as_uint4) \
        define(64, 32, as_uint8) define(128, 64, as_ulong8)
#define CLP_LOW_(part, words) CLP_AS_##part##_((words).lo)
#define CLP_HIGH_(part, words) CLP_AS_##part##_((words).hi)

/* The four bytes that start `skip` bytes into two words. It is one instruction on a GPU. Oclgrind
 * cannot run the same thing written as two shifts. */
CLP_INLINE_ uint clp_funnel_(uint low_, uint high_, uint skip_)
{
    return (uint)(upsample(high_, low_) >> (8 * skip_));
}

/* Whether words and shifts take fewer accesses than pieces do. */
#define CLP_BY_SHIFTS_(size, align) \
    (CLP_SPLIT == CLP_SPLIT_WORDS && (align) < 4 && (size) >= 4 && (size) > 2 * (align))

CLP_OVERLOAD_ uint clp_first_(uint word_)
{
    return word_;
}

/* Reverses the bytes of each lane. */
CLP_OVERLOAD_ uint clp_swap_(uint word_, uint lane_)
{
    const uchar4 bytes_ = as_uchar4(word_);
    return as_uint(lane_ == 1 ? bytes_ : lane_ == 2 ? bytes_.s1032 : bytes_.s3210);
}

/* Where a field of the first record lies in the words of that record. */
CLP_OVERLOAD_ uint clp_in_row_(clp_place_ place_)
{
    return (uint)CLP_OFFSET_(place_);
}

/* These take a field of `size` bytes out of the words of a record, and put it into zeroed ones. */
CLP_OVERLOAD_ uint clp_extract_(uint like_ CLP_UNUSED_, const __private uint *row_, uint at_,
                                int size_)
{
    return size_ > 0 ? clp_funnel_(row_[at_ / 4], row_[at_ / 4 + 1], at_ % 4) : 0;
}

CLP_OVERLOAD_ void clp_insert_(uint word_, __private uint *row_, uint at_, int size_)
{
    if (size_ <= 0)
        return;
    if (size_ < 4)
        word_ &= (1U << 8 * size_) - 1;
    row_[at_ / 4] |= clp_funnel_(0, word_, 4 - at_ % 4);
    row_[at_ / 4 + 1] |= clp_funnel_(word_, 0, 4 - at_ % 4);
}

#define CLP_BY_HALVES_(n, part, fit)                                                              \
    CLP_OVERLOAD_ uint clp_first_(clp_words##n##_ words_)                                         \
    {                                                                                             \
        return clp_first_(CLP_LOW_(part, words_));                                                \
    }                                                                                             \
    CLP_OVERLOAD_ clp_words##n##_ clp_swap_(clp_words##n##_ words_, uint lane_)                   \
    {                                                                                             \
        const clp_words##part##_ low_ = clp_swap_(CLP_LOW_(part, words_), lane_);                 \
        const clp_words##part##_ high_ = clp_swap_(CLP_HIGH_(part, words_), lane_);               \
        return lane_ == (n) ? (clp_words##n##_)(fit(high_), fit(low_))                            \
                            : (clp_words##n##_)(fit(low_), fit(high_));                           \
    }                                                                                             \
    CLP_OVERLOAD_ clp_words##n##_ clp_extract_(clp_words##n##_ like_, const __private uint *row_, \
                                               uint at_, int size_)                               \
    {                                                                                             \
        return (clp_words##n##_)(                                                                 \
            fit(clp_extract_(CLP_LOW_(part, like_), row_, at_, size_)),                           \
            fit(clp_extract_(CLP_LOW_(part, like_), row_, at_ + (part), size_ - (part))));        \
    }                                                                                             \
    CLP_OVERLOAD_ void clp_insert_(clp_words##n##_ words_, __private uint *row_, uint at_,        \
                                   int size_)                                                     \
    {                                                                                             \
        clp_insert_(CLP_LOW_(part, words_), row_, at_, size_);                                    \
        clp_insert_(CLP_HIGH_(part, words_), row_, at_ + (part), size_ - (part));                 \
    }
CLP_EACH_WIDTH_(CLP_BY_HALVES_)

#endif
