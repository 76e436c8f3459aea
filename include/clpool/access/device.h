/* Part of <clpool/access.h>: the device's side. Chooses the split, and defines the types. */
#ifndef CLPOOL_ACCESS_DEVICE_H
#define CLPOOL_ACCESS_DEVICE_H

#ifndef __ENDIAN_LITTLE__
#error "clpool's records are little-endian, and this device is not"
#endif

#define CLP_SPLIT_WORDS 1
#define CLP_SPLIT_COMPILER 2
#define CLP_SPLIT_PIECES 3

/* clp_program_build knows the kind of device. Without it, the compiler's target has to tell. */
#ifndef CLP_SPLIT
#if defined(CLP_DEVICE_SPLIT_)
#define CLP_SPLIT CLP_DEVICE_SPLIT_
#elif defined(__NV_CL_C_VERSION) || defined(__NVPTX__) || defined(__AMDGPU__)
#define CLP_SPLIT CLP_SPLIT_WORDS
#elif defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define CLP_SPLIT CLP_SPLIT_COMPILER
#else
#define CLP_SPLIT CLP_SPLIT_PIECES
#endif
#endif

#if CLP_SPLIT < CLP_SPLIT_WORDS || CLP_SPLIT > CLP_SPLIT_PIECES
#error "CLP_SPLIT must be CLP_SPLIT_WORDS, CLP_SPLIT_COMPILER or CLP_SPLIT_PIECES"
#endif

/* Sizes and alignments are constants once all this is inlined: loops unroll, and branches go. */
#define CLP_UNUSED_ __attribute__((__unused__))
#define CLP_INLINE_ static inline __attribute__((__always_inline__, __unused__))
#define CLP_OVERLOAD_ CLP_INLINE_ __attribute__((__overloadable__))
#define CLP_UNROLL_ _Pragma("unroll")

#define CLP_GLOBAL_ __global
#define CLP_PRIVATE_ __private

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define CLP_GENERIC_(define, a, b) define(__generic, a, b)
#define CLP_HAVE_GENERIC_
#else
#define CLP_GENERIC_(define, a, b)
#endif
#define CLP_EACH_WRITABLE_SPACE_(define, a, b) \
    define(__global, a, b) define(__local, a, b) define(__private, a, b) CLP_GENERIC_(define, a, b)
#define CLP_EACH_SPACE_(define, a, b) \
    CLP_EACH_WRITABLE_SPACE_(define, a, b) define(__constant, a, b)

/* A compound literal would do, but clang leaves it without an address space. */
#define CLP_SCRATCH_(tag) clp_scratch_.words_
#define CLP_WITH_SCRATCH_(tag, expression)          \
    ({                                              \
        CLP_OF_(scratch, tag) clp_scratch_ = {{0}}; \
        expression;                                 \
    })

/* No function returns a struct: inlining one leaves an intrinsic that Oclgrind cannot run. */
#define CLP_DEFINE_RETURN_(tag)
#define CLP_GET_RECORD_(tag, base, i) \
    ({ \
        CLP_OF_(value, tag) clp_record_; \
        CLP_OF_(get, tag)(&clp_record_, base, i CLP_HERE_()); \
        clp_record_; \
    })

/* Whether a whole record is moved as one run of words. A CPU does better field by field. */
#define CLP_STAGE_RECORDS_ (CLP_SPLIT != CLP_SPLIT_COMPILER)

/* An aligned three-vector field is quicker to load with its padding than without. */
#define CLP_FETCH_(size, slot, align) ((align) >= (slot) ? (slot) : (size))

/* PoCL renames built-in functions with macros, so there `record.length` says `_cl_length`. */
#ifdef vload4
#define CLP_MEMBER_(Type, name, dimension) \
    union {                                \
        Type name dimension;               \
        Type _cl_##name dimension;         \
    };
#else
#define CLP_MEMBER_(Type, name, dimension) Type name dimension;
#endif

/* Without may_alias, accesses of different widths to one address do not see each other. */
typedef ushort __attribute__((__may_alias__)) clp_short_;
typedef uint __attribute__((__may_alias__)) clp_word_;
typedef ulong __attribute__((__may_alias__)) clp_long_;
typedef uint2 __attribute__((__may_alias__)) clp_word2_;
typedef uint4 __attribute__((__may_alias__)) clp_word4_;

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
#if __OPENCL_C_VERSION__ < 120
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#else
/* Doubles can still be copied, and the rest of their record used. Arithmetic does not compile. */
#define CLP_DEFINE_OPAQUE_(n) \
    typedef struct { \
        ulong##n bits_; \
    } clp_unsupported_double_##n;
CLP_DEFINE_OPAQUE_()
CLP_DEFINE_OPAQUE_(2)
CLP_DEFINE_OPAQUE_(3)
CLP_DEFINE_OPAQUE_(4)
CLP_DEFINE_OPAQUE_(8)
CLP_DEFINE_OPAQUE_(16)
#endif

#define CLP_NAME_(T) T
#define CLP_LOAD_HALVES_(n, lanes) value_ = vload_half##n(0, (const __private half *)words_)
#define CLP_STORE_HALVES_(n, lanes) vstore_half##n(value_, 0, (__private half *)words_)

#include <clpool/access/types.h>

#endif
