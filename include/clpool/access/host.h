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

#define CLP_GET_RECORD_(tag, base, i) CLP_OF_(copy, tag)(base, i)
#define CLP_DEFINE_RETURN_(tag) \
    CLP_INLINE_ CLP_OF_(value, tag) CLP_OF_(copy, tag)(const volatile void *base_, size_t i_) \
    { \
        CLP_OF_(value, tag) record_; \
        CLP_OF_(get, tag)(&record_, base_, i_); \
        return record_; \
    }

typedef size_t clp_place_;
typedef cl_uint clp_word_;
typedef cl_ulong clp_long_;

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

/* Fills `room` bytes from lanes, and zeros. */
CLP_INLINE_ void clp_copy_(void *to_, size_t room_, const void *from_, size_t lane_, size_t lanes_)
{
    memset(to_, 0, room_);
    memcpy(to_, from_, lane_ * lanes_);
}

CLP_INLINE_ void clp_widen_(void *value_, size_t room_, const clp_word_ *words_, size_t lanes_)
{
    cl_half halves_[16];
    cl_float floats_[16];
    memcpy(halves_, words_, lanes_ * sizeof *halves_);
    for (size_t k_ = 0; k_ < lanes_; k_++)
        floats_[k_] = cl_half_to_float(halves_[k_]);
    clp_copy_(value_, room_, floats_, sizeof *floats_, lanes_);
}

CLP_INLINE_ void clp_narrow_(clp_word_ *words_, const void *value_, size_t lanes_)
{
    cl_half halves_[16];
    cl_float floats_[16];
    memcpy(floats_, value_, lanes_ * sizeof *floats_);
    for (size_t k_ = 0; k_ < lanes_; k_++)
        halves_[k_] = cl_half_from_float(floats_[k_], CL_HALF_RTE);
    memcpy(words_, halves_, lanes_ * sizeof *halves_);
}

#define CLP_NAME_(T) cl_##T
#define CLP_HAVE_DOUBLE_
#define CLP_LOAD_HALVES_(n, lanes) clp_widen_(&value_, sizeof value_, words_, lanes)
#define CLP_STORE_HALVES_(n, lanes) clp_narrow_(words_, &value_, lanes)

#include <clpool/access/types.h>

#endif
