/* Part of <clpool/access.h>: the device's side.
 *
 *   load    memory --clp_read_--> words --decode--> value
 *   store   value --encode--> words --clp_write_--> memory
 *
 * Words are a uint, or a vector of them. So moving bytes knows nothing of types, and types know
 * nothing of alignment or address spaces. Sizes and alignments are constants once all is inlined,
 * and the branches on them go. The way to a single value has no loops and no private arrays, so it
 * asks little of an optimizer. */
#ifndef CLPOOL_ACCESS_DEVICE_H
#define CLPOOL_ACCESS_DEVICE_H

#ifndef __ENDIAN_LITTLE__
#error "clpool's records are little-endian, and this device is not"
#endif

#define CLP_ON_DEVICE_

#define CLP_SPLIT_WORDS 1
#define CLP_SPLIT_COMPILER 2
#define CLP_SPLIT_PIECES 3

/* clp_program_build knows the kind of device. Without it, the compiler's target has to tell. */
#ifndef CLP_SPLIT
#if defined(CLP_DEVICE_SPLIT_)
#define CLP_SPLIT CLP_DEVICE_SPLIT_
#elif defined(__NV_CL_C_VERSION) || defined(__NVPTX__)
#define CLP_SPLIT CLP_SPLIT_WORDS
#elif defined(__x86_64__) || defined(__i386__) || defined(__aarch64__) || defined(__AMDGPU__)
#define CLP_SPLIT CLP_SPLIT_COMPILER
#else
#define CLP_SPLIT CLP_SPLIT_PIECES
#endif
#endif

#if CLP_SPLIT < CLP_SPLIT_WORDS || CLP_SPLIT > CLP_SPLIT_PIECES
#error "CLP_SPLIT must be CLP_SPLIT_WORDS, CLP_SPLIT_COMPILER or CLP_SPLIT_PIECES"
#endif

#define CLP_UNUSED_ __attribute__((__unused__))
#define CLP_INLINE_ static inline __attribute__((__always_inline__, __unused__))
#define CLP_OVERLOAD_ CLP_INLINE_ __attribute__((__overloadable__))

/* Oclgrind warns of each long loop that it is asked to unroll, and cannot run the funnel shift that
 * its optimizer makes of two shifts, unless a call hides them. It compiles to SPIR without
 * __OPTIMIZE__, and is no one kind of device. */
#if defined(__SPIR__) && !defined(__OPTIMIZE__) && !defined(CLP_DEVICE_SPLIT_)
#define CLP_UNROLL_
#define CLP_SHIFTED_(bits) max(bits, 0UL)
#else
#define CLP_UNROLL_ _Pragma("unroll")
#define CLP_SHIFTED_(bits) (bits)
#endif

#define CLP_GLOBAL_ __global
#define CLP_PRIVATE_ __private
#define CLP_BASE_(p) p

#if defined(__opencl_c_generic_address_space) || \
    (defined(__OPENCL_C_VERSION__) && __OPENCL_C_VERSION__ == 200)
#define CLP_GENERIC_(define, a, b) define(__generic, a, b)
#define CLP_HAVE_GENERIC_
#else
#define CLP_GENERIC_(define, a, b)
#endif
#define CLP_EACH_WRITABLE_SPACE_(define, a, b) \
    define(__global, a, b) define(__local, a, b) define(__private, a, b) CLP_GENERIC_(define, a, b)
#define CLP_EACH_SPACE_(define, a, b) \
    CLP_EACH_WRITABLE_SPACE_(define, a, b) define(__constant, a, b)

/* `p` as a pointer to T, in the same address space. _Generic cannot tell them apart in clang 8,
 * nor in NVIDIA's compiler. */
#define CLP_CAST_(T, p)                    \
    (__typeof__(CLP_IF_IN_(__global, T, p, \
                           CLP_IF_IN_(__local, T, p, CLP_IF_IN_(__private, T, p, (T *)0)))))p
#define CLP_IF_IN_(space, T, p, otherwise) \
    __builtin_choose_expr(CLP_SAME_TYPE_(__typeof__(p), space void *), (space T *)0, otherwise)
#ifdef __cplusplus
#define CLP_SAME_TYPE_ __is_same
#else
#define CLP_SAME_TYPE_ __builtin_types_compatible_p
#endif

/* No function returns a struct: inlining one leaves an intrinsic that Oclgrind cannot run. */
#define CLP_DEFINE_RETURN_(tag)
#define CLP_GET_RECORD_(tag, base, i)                         \
    ({                                                        \
        CLP_OF_(value, tag) clp_record_;                      \
        CLP_OF_(get, tag)(&clp_record_, base, i CLP_HERE_()); \
        clp_record_;                                          \
    })
#define CLP_SET_RECORD_(tag, base, i, record) CLP_OF_(set, tag)(base, i, record CLP_HERE_())

/* Whether a whole record is moved as one run of words. A CPU does better field by field. */
#if CLP_SPLIT != CLP_SPLIT_COMPILER || defined(__AMDGPU__)
#define CLP_BY_ROWS_ 1
#else
#define CLP_BY_ROWS_ 0
#endif

/* PoCL renames built-in functions with macros, so a field `length` may turn into `_cl_length`. */
#ifdef vload4
#define CLP_RENAMES_
#endif

#include <clpool/access/check.h>
#include <clpool/access/words.h>

#define CLP_SPACE_ __global
#include <clpool/access/move.h>
#define CLP_SPACE_ __local
#include <clpool/access/move.h>
#define CLP_SPACE_ __private
#include <clpool/access/move.h>
#define CLP_SPACE_ __constant
#define CLP_READ_ONLY_
#include <clpool/access/move.h>
#ifdef CLP_HAVE_GENERIC_
#define CLP_SPACE_ __generic
#include <clpool/access/move.h>
#endif

#if defined(cl_khr_fp64) || defined(__opencl_c_fp64)
#define CLP_HAVE_DOUBLE_
#else
/* Doubles can still be copied, and the rest of their record used. Arithmetic does not compile. */
#define CLP_DEFINE_OPAQUE_(n) \
    typedef struct {          \
        ulong##n bits_;       \
    } clp_unsupported_double_##n;
CLP_DEFINE_OPAQUE_()
CLP_DEFINE_OPAQUE_(2)
CLP_DEFINE_OPAQUE_(3)
CLP_DEFINE_OPAQUE_(4)
CLP_DEFINE_OPAQUE_(8)
CLP_DEFINE_OPAQUE_(16)
#endif

/* By the number of lanes: a function's suffix, and a swizzle that leaves no lane undefined. */
#define CLP_LANES_1_(name) name
#define CLP_LANES_2_(name) name##2
#define CLP_LANES_3_(name) name##3
#define CLP_LANES_4_(name) name##4
#define CLP_LANES_8_(name) name##8
#define CLP_LANES_16_(name) name##16
#define CLP_FULL_1_
#define CLP_FULL_2_
#define CLP_FULL_3_ .s0120
#define CLP_FULL_4_
#define CLP_FULL_8_
#define CLP_FULL_16_

/* How each kind of type gets `value_` from `bits_`, and back. Bits have the size of the value. */
#define CLP_PLAIN_LOAD_(Value, lanes) value_ = as_##Value(bits_)
#define CLP_PLAIN_STORE_(As, lanes) bits_ = As(value_ CLP_FULL_##lanes##_)
#define CLP_OPAQUE_LOAD_(Value, lanes) value_.bits_ = CLP_LANES_##lanes##_(as_ulong)(bits_)
#define CLP_OPAQUE_STORE_(As, lanes) bits_ = As(value_.bits_)
#define CLP_HALF_LOAD_(Value, lanes) \
    value_ = CLP_LANES_##lanes##_(vload_half)(0, (const __private half *)&bits_)
#define CLP_HALF_STORE_(As, lanes) \
    CLP_LANES_##lanes##_(vstore_half)(value_, 0, (__private half *)&bits_)
#define CLP_POINTER_LOAD_(Value, lanes) value_ = (__global void *)(size_t)as_ulong(bits_)
#define CLP_POINTER_STORE_(As, lanes) bits_ = As((ulong)(size_t)value_)

#define CLP_CONVERT_(kind, tag, Value, lanes, whole)                     \
    typedef clp_words##whole##_ clp_words_##tag;                         \
    CLP_INLINE_ clp_value_##tag clp_decode_##tag(clp_words_##tag words_) \
    {                                                                    \
        const clp_bits##whole##_ bits_ = (clp_bits##whole##_)words_;     \
        clp_value_##tag value_;                                          \
        kind##LOAD_(Value, lanes);                                       \
        return value_;                                                   \
    }                                                                    \
    CLP_INLINE_ clp_words_##tag clp_encode_##tag(clp_input_##tag value_) \
    {                                                                    \
        clp_bits##whole##_ bits_ = 0;                                    \
        kind##STORE_(CLP_AS_##whole##_, lanes);                          \
        return bits_;                                                    \
    }

/* What turns a field's Words into its value, and back. A load takes `bytes`. */
#define CLP_DECODER_(tag, type, Words, bytes) \
    typedef Words CLP_OF_(words, tag);        \
    enum { CLP_OF_(fetch, tag) = (bytes) };   \
    CLP_INLINE_ clp_value_##type CLP_OF_(decode, tag)(Words words_)
#define CLP_ENCODER_(tag, type) \
    CLP_INLINE_ CLP_OF_(words, tag) CLP_OF_(encode, tag)(clp_input_##type value_)

/* A field converts as its type does. An aligned three-vector loads quicker with its padding. */
#define CLP_CONVERT_AS_(tag, type, multiple, order)                                 \
    CLP_DECODER_(tag, type, clp_words_##type,                                       \
                 (multiple) >= clp_slot_##type ? clp_slot_##type : clp_size_##type) \
    {                                                                               \
        return clp_decode_##type(order(type, words_));                              \
    }                                                                               \
    CLP_ENCODER_(tag, type)                                                         \
    {                                                                               \
        return order(type, clp_encode_##type(value_));                              \
    }

/* The first argument of clp_read_ only selects the overload. `site` is CLP_HERE_ or CLP_CALLER_. */
#define CLP_LITTLE_(tag, words) words
#define CLP_BIG_(tag, words) clp_swap_(words, CLP_OF_(lane, tag))
#define CLP_READ_(tag, order, base, place, bytes, align, site) \
    CLP_OF_(decode, tag)                                       \
    (order(tag, clp_read_((CLP_OF_(words, tag))0, base, place, bytes, align site())))
#define CLP_WRITE_(tag, order, base, place, align, v, site) \
    clp_write_(order(tag, CLP_OF_(encode, tag)(v)), base, place, CLP_OF_(size, tag), align site())

#define CLP_NAME_(T) T

#include <clpool/access/types.h>

#endif
