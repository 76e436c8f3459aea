/* Part of <clpool/access.h>: the host's side. Every access is a memcpy of its exact bytes. */
#ifndef CLPOOL_ACCESS_HOST_H
#define CLPOOL_ACCESS_HOST_H

#include <clpool/device.h>

#include <CL/cl_half.h>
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

/* One address space, and no checks. */
#define CLP_GLOBAL_
#define CLP_PRIVATE_
#define CLP_OVERLOAD_ CLP_INLINE_
#define CLP_EACH_WRITABLE_SPACE_(define, a, b) define(, a, b)
#define CLP_EACH_SPACE_(define, a, b) define(, a, b)
#define CLP_HERE_()
#define CLP_SITE_PARAMETER_
#define CLP_CALLER_()
#define CLP_PLACE_(offset, element, count, promise) (offset)
#define CLP_STAGE_RECORDS_ 0
#define CLP_FETCH_(size, slot, align) (size)
#define CLP_MEMBER_(Type, name, dimension) Type name dimension;

typedef size_t clp_place_;
typedef cl_uint clp_word_;

#ifdef __cplusplus
extern "C++" {
/* The temporary lasts to the end of the full expression. */
template <class Scratch> CLP_INLINE_ clp_word_ *clp_words_of_(Scratch &&scratch_)
{
    return scratch_.words_;
}
template <bool aligned_> struct clp_require_aligned_ {
    static_assert(aligned_, "this layout does not keep the field aligned: set its keep_aligned");
};
}
#define CLP_SCRATCH_(tag) clp_words_of_(CLP_OF_(scratch, tag)())
#define CLP_REQUIRE_ALIGNED_(aligned, name) (void)sizeof(clp_require_aligned_<(aligned)>)
#else
#define CLP_SCRATCH_(tag) ((CLP_OF_(scratch, tag)){{0}}.words_)
#endif
#define CLP_WITH_SCRATCH_(tag, expression) expression

#include <clpool/access/types.h>

/* Gives up the qualifiers, which are there only to let any pointer in. */
CLP_INLINE_ void *clp_address_(const volatile void *base_, clp_place_ place_, unsigned align_)
{
    union {
        const volatile void *qualified_;
        unsigned char *bytes_;
    } pointer_;
    pointer_.qualified_ = base_;
    (void)align_;
    return pointer_.bytes_ + place_;
}

CLP_INLINE_ clp_word_ *clp_read_(clp_word_ *words_, const volatile void *base_, clp_place_ place_,
                                 unsigned size_, unsigned align_)
{
    memcpy(words_, clp_address_(base_, place_, align_), size_);
    return words_;
}

CLP_INLINE_ void clp_write_(const clp_word_ *words_, volatile void *base_, clp_place_ place_,
                            unsigned size_, unsigned align_)
{
    memcpy(clp_address_(base_, place_, align_), words_, size_);
}

CLP_INLINE_ clp_word_ *clp_swap_(clp_word_ *words_, unsigned size_, unsigned lane_)
{
    unsigned char *const bytes_ = (unsigned char *)words_;
    for (unsigned at_ = 0; at_ < size_; at_++) {
        const unsigned mirror_ = at_ ^ (lane_ - 1);
        if (at_ < mirror_) {
            const unsigned char byte_ = bytes_[at_];
            bytes_[at_] = bytes_[mirror_];
            bytes_[mirror_] = byte_;
        }
    }
    return words_;
}

CLP_INLINE_ void clp_widen_(cl_float *floats_, const cl_half *halves_, unsigned count_)
{
    for (unsigned k_ = 0; k_ < count_; k_++)
        floats_[k_] = cl_half_to_float(halves_[k_]);
}

CLP_INLINE_ void clp_narrow_(cl_half *halves_, const cl_float *floats_, unsigned count_)
{
    for (unsigned k_ = 0; k_ < count_; k_++)
        halves_[k_] = cl_half_from_float(floats_[k_], CL_HALF_RTE);
}

#define CLP_DEFINE_FAMILY_(T)                                                      \
    CLP_DEFINE_PLAIN_(T##_, cl_##T, sizeof(cl_##T))                                \
    CLP_DEFINE_PLAIN_(T##2_, cl_##T##2, sizeof(cl_##T))                            \
    CLP_DEFINE_TRIPLE_(T##3_, cl_##T##3, cl_##T##3, cl_##T, value_ = in_->stored_, \
                       in_->stored_ = value_)                                      \
    CLP_DEFINE_PLAIN_(T##4_, cl_##T##4, sizeof(cl_##T))                            \
    CLP_DEFINE_PLAIN_(T##8_, cl_##T##8, sizeof(cl_##T))                            \
    CLP_DEFINE_PLAIN_(T##16_, cl_##T##16, sizeof(cl_##T))

CLP_DEFINE_FAMILY_(char)
CLP_DEFINE_FAMILY_(uchar)
CLP_DEFINE_FAMILY_(short)
CLP_DEFINE_FAMILY_(ushort)
CLP_DEFINE_FAMILY_(int)
CLP_DEFINE_FAMILY_(uint)
CLP_DEFINE_FAMILY_(long)
CLP_DEFINE_FAMILY_(ulong)
CLP_DEFINE_FAMILY_(float)
CLP_DEFINE_FAMILY_(double)

#define CLP_DEFINE_HALVES_(tag, n, lanes, room, Pointee)                                          \
    CLP_DEFINE_(tag, cl_float##n, cl_float##n, cl_ushort##n, Pointee, 2, 2 * (lanes), 2 * (room), \
                clp_widen_(value_.s, in_->stored_.s, n), clp_narrow_(in_->stored_.s, value_.s, n))

CLP_DEFINE_(half_, cl_float, cl_float, cl_half, cl_half, 2, 2, 2,
            clp_widen_(&value_, &in_->stored_, 1), clp_narrow_(&in_->stored_, &value_, 1))
CLP_DEFINE_HALVES_(half2_, 2, 2, 2, cl_ushort2)
CLP_DEFINE_HALVES_(half3_, 4, 3, 4, cl_ushort3)
CLP_DEFINE_HALVES_(packed_half3_, 4, 3, 3, cl_half)
CLP_DEFINE_HALVES_(half4_, 4, 4, 4, cl_ushort4)
CLP_DEFINE_HALVES_(half8_, 8, 8, 8, cl_ushort8)
CLP_DEFINE_HALVES_(half16_, 16, 16, 16, cl_ushort16)

CLP_DEFINE_(pointer_, void *, const volatile void *, cl_ulong, cl_ulong, 8, 8, 8,
            value_ = (void *)(uintptr_t)in_->stored_, in_->stored_ = (uintptr_t)value_)

#endif
