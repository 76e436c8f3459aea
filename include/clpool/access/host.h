/* Part of <clpool/access.h>: the host's side. Every access is a memcpy of its exact bytes. */
#ifndef CLPOOL_ACCESS_HOST_H
#define CLPOOL_ACCESS_HOST_H

#include <clpool/device.h>

#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "clpool's records are little-endian, and this host is not"
#endif

#ifdef __GNUC__
#define CLP_UNUSED_ __attribute__((__unused__))
#define CLP_INLINE_ static inline __attribute__((__always_inline__, __unused__))
#else
#define CLP_UNUSED_
#define CLP_INLINE_ static inline
#endif

#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define CLP_UNROLL_ _Pragma("GCC unroll 16")
#else
#define CLP_UNROLL_
#endif

/* One address space, and no checks. */
#define CLP_GLOBAL_
#define CLP_PRIVATE_
#define CLP_OVERLOAD_ CLP_INLINE_
#define CLP_EACH_WRITABLE_SPACE_(define, a, b) define(, a, b)
#define CLP_EACH_SPACE_(define, a, b) define(, a, b)
#define CLP_CAST_(T, p) (T *)p /* NOLINT: T is a type */
#define CLP_HERE_()
#define CLP_CALLER_()
#define CLP_SITE_PARAMETER_
#define CLP_PLACE_(offset, element, count, promise) (offset)
#define CLP_BY_ROWS_ 0

typedef size_t clp_place_;

/* A cl_mem is a pointer too, but to the driver's own data. The compiler quotes these names. */
#if defined(__cplusplus)
extern "C++" {
CLP_INLINE_ volatile void *clp_base_(volatile void *p_)
{
    return p_;
}
CLP_INLINE_ const volatile void *clp_base_(const volatile void *p_)
{
    return p_;
}
void *clp_base_(cl_mem a_cl_mem_is_no_address_) = delete;
}
#define CLP_BASE_(p) clp_base_(p)
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
struct clp_a_cl_mem_is_no_address_ {
    char unused_;
};
#define CLP_BASE_(p) _Generic(p, cl_mem : (struct clp_a_cl_mem_is_no_address_){0}, default : (p))
#else
#define CLP_BASE_(p) p
#endif

/* Gives up the qualifiers, which are there only to let any pointer in. */
CLP_INLINE_ void *clp_address_(const volatile void *base_, clp_place_ place_, unsigned align_)
{
    (void)align_;
    union {
        const volatile void *qualified_;
        unsigned char *bytes_;
    } pointer_;
    pointer_.qualified_ = base_;
    return pointer_.bytes_ + place_;
}

/* Copies lanes, and reverses the bytes of each if it is to `swap`. */
CLP_INLINE_ void clp_copy_(void *to_, const void *from_, size_t size_, size_t lane_, int swap_)
{
    if (!swap_)
        memcpy(to_, from_, size_);
    for (size_t at_ = 0; swap_ && at_ < size_; at_++)
        ((unsigned char *)to_)[at_] = ((const unsigned char *)from_)[at_ ^ (lane_ - 1)];
}

/* Khronos's cl_half.h has these two, but shifts into the sign bit, which UBSan reports. */
CLP_INLINE_ cl_float clp_widen_(cl_uint half_)
{
    const cl_uint exponent_ = half_ >> 10 & 31, fraction_ = half_ & 0x3FF;
    const cl_uint bits_ = (exponent_ == 31 ? 255 : exponent_ + 112) << 23 | fraction_ << 13;
    cl_float magnitude_ = (cl_float)fraction_ / (1 << 24);
    if (exponent_ != 0)
        memcpy(&magnitude_, &bits_, sizeof magnitude_);
    return half_ & 0x8000 ? -magnitude_ : magnitude_;
}

/* Rounds to the nearest, and ties to even, as vstore_half does. */
CLP_INLINE_ cl_half clp_narrow_(cl_float value_)
{
    cl_uint bits_;
    memcpy(&bits_, &value_, sizeof bits_);
    const cl_uint sign_ = bits_ >> 16 & 0x8000, exponent_ = bits_ >> 23 & 255,
                  fraction_ = bits_ & 0x7FFFFF;
    if (exponent_ > 142)
        return (cl_half)(sign_ | (exponent_ == 255 && fraction_ ? 0x7E00 : 0x7C00));
    if (exponent_ < 102)
        return (cl_half)sign_;
    const cl_uint shift_ = exponent_ > 112 ? 13 : 126 - exponent_;
    const cl_uint exact_ = (exponent_ > 112 ? exponent_ - 112 : 1) << 23 | fraction_;
    return (cl_half)(sign_ |
                     (exact_ + (1U << (shift_ - 1)) - 1 + (exact_ >> shift_ & 1)) >> shift_);
}

/* How each kind of type gets `value_` from the bytes at `from_`, and puts it at `to_`. */
#define CLP_MOVE_(tag, to, from) clp_copy_(to, from, clp_size_##tag, clp_lane_##tag, swap_)

#define CLP_PLAIN_LOAD_(tag, lanes) CLP_MOVE_(tag, &value_, from_)
#define CLP_PLAIN_STORE_(tag, lanes) CLP_MOVE_(tag, to_, &value_)

#define CLP_HALF_LOAD_(tag, lanes)             \
    cl_half halves_[lanes];                    \
    cl_float floats_[lanes];                   \
    CLP_MOVE_(tag, halves_, from_);            \
    for (int k_ = 0; k_ < (lanes); k_++)       \
        floats_[k_] = clp_widen_(halves_[k_]); \
    memcpy(&value_, floats_, sizeof floats_)
#define CLP_HALF_STORE_(tag, lanes)             \
    cl_half halves_[lanes];                     \
    cl_float floats_[lanes];                    \
    memcpy(floats_, &value_, sizeof floats_);   \
    for (int k_ = 0; k_ < (lanes); k_++)        \
        halves_[k_] = clp_narrow_(floats_[k_]); \
    CLP_MOVE_(tag, to_, halves_)

#define CLP_POINTER_LOAD_(tag, lanes) value_ = (void *)(uintptr_t)clp_load_ulong_(from_, 0, swap_)
#define CLP_POINTER_STORE_(tag, lanes) clp_store_ulong_(to_, 0, swap_, (uintptr_t)value_)

#define CLP_LOADER_(tag, Place)     \
    CLP_INLINE_ CLP_OF_(value, tag) \
        CLP_OF_(load, tag)(const volatile void *base_, Place place_, int swap_)
#define CLP_STORER_(tag, Place, Input)                                                  \
    CLP_INLINE_ void CLP_OF_(store, tag)(volatile void *base_, Place place_, int swap_, \
                                         Input value_)

#define CLP_CONVERT_(kind, tag, Value, lanes, whole)              \
    CLP_LOADER_(tag, clp_place_)                                  \
    {                                                             \
        const void *const from_ = clp_address_(base_, place_, 1); \
        clp_value_##tag value_;                                   \
        memset(&value_, 0, sizeof value_);                        \
        kind##LOAD_(tag, lanes);                                  \
        return value_;                                            \
    }                                                             \
    CLP_STORER_(tag, clp_place_, clp_input_##tag)                 \
    {                                                             \
        void *const to_ = clp_address_(base_, place_, 1);         \
        kind##STORE_(tag, lanes);                                 \
    }

/* A field converts as its type does. */
#define CLP_CONVERT_AS_(tag, type, multiple, order)                     \
    CLP_LOADER_(tag, clp_place_)                                        \
    {                                                                   \
        return clp_load_##type(base_, place_, swap_ ^ order##SWAPS_);   \
    }                                                                   \
    CLP_STORER_(tag, clp_place_, clp_input_##type)                      \
    {                                                                   \
        clp_store_##type(base_, place_, swap_ ^ order##SWAPS_, value_); \
    }

/* In parentheses, a misspelt name is an error. Without them C would take it for a declaration. */
#define CLP_FUNCTION_(role, tag) (CLP_JOIN_(clp_##role##_, tag))

#define CLP_READ_(tag, order, base, place, bytes, align, site) \
    CLP_FUNCTION_(load, tag)(CLP_BASE_(base), place, order##SWAPS_)
#define CLP_WRITE_(tag, order, base, place, align, v, site) \
    CLP_FUNCTION_(store, tag)(CLP_BASE_(base), place, order##SWAPS_, v)

#define CLP_GET_RECORD_(tag, base, i) CLP_FUNCTION_(copy, tag)(CLP_BASE_(base), i)
#define CLP_SET_RECORD_(tag, base, i, record) CLP_FUNCTION_(set, tag)(CLP_BASE_(base), i, record)
#define CLP_DEFINE_RETURN_(tag)                                                               \
    CLP_INLINE_ CLP_OF_(value, tag) CLP_OF_(copy, tag)(const volatile void *base_, size_t i_) \
    {                                                                                         \
        CLP_OF_(value, tag) record_;                                                          \
        CLP_OF_(get, tag)(&record_, base_, i_);                                               \
        return record_;                                                                       \
    }

/* The rows of a table, which last as long as the expression, and what ends each. */
#ifdef __cplusplus
extern "C++" {
template <class Row_, size_t count_> const Row_ *clp_rows_(const Row_ (&rows_)[count_])
{
    return rows_;
}
}
#define CLP_ROWS_ clp_rows_<clp_field>(
#define CLP_END_ROWS_ )
#else
#define CLP_ROWS_ (const clp_field[])
#define CLP_END_ROWS_
#endif
#define CLP_END_ROW_(bits, big_endian, is_union, is_packed, leading, tail) \
    {0, 0}, bits, big_endian, is_union, is_packed, leading, tail

#define CLP_NAME_(T) cl_##T
#define CLP_HAVE_DOUBLE_

#include <clpool/access/types.h>

#endif
