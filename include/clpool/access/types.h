/* Part of <clpool/access.h>: how a type is described, and how an access is put together.
 *
 * Every access goes through scratch words, which the compiler turns into registers:
 *
 *   load    memory --clp_read_--> scratch --decode--> value
 *   store   value --encode--> scratch --clp_write_--> memory
 *
 * So moving bytes knows nothing of types, and types know nothing of alignment or address spaces.
 * A type, a field or a record has a tag (ulong_, Node_CLP_key, Node_CLP), and what belongs to it
 * is named clp_ROLE_TAG. Variables end in an underscore, to be safe from a user's macros. */
#ifndef CLPOOL_ACCESS_TYPES_H
#define CLPOOL_ACCESS_TYPES_H

#define CLP_PASTE_(a, b) a##b
#define CLP_JOIN_(a, b) CLP_PASTE_(a, b)
#define CLP_TAG_(T) CLP_JOIN_(T, _)
/* A role is a bare word, so no macro that uses one may have a parameter of that name. */
#define CLP_OF_(role, tag) CLP_JOIN_(clp_##role##_, tag)

/* Describes a type. `load` sets `value_` from `words_`, and `store` does the reverse. An access
 * moves `size` bytes, in lanes of `lane`. In a record the type takes `slot` bytes, and the address
 * of such a field points to a Pointee. */
#define CLP_DEFINE_(tag, Value, Input, Pointee, lane, size, slot, load, store) \
    typedef Value clp_value_##tag; \
    typedef Input clp_input_##tag; \
    typedef Pointee clp_pointee_##tag; \
    typedef union { \
        clp_word_ words_[((slot) + 7) / 8 * 2]; \
        clp_long_ aligned_; \
    } clp_scratch_##tag; \
    enum { clp_lane_##tag = (lane), clp_size_##tag = (size), clp_slot_##tag = (slot) }; \
    CLP_INLINE_ clp_value_##tag clp_decode_##tag(const CLP_PRIVATE_ clp_word_ *words_) \
    { \
        clp_value_##tag value_; \
        load; \
        return value_; \
    } \
    CLP_INLINE_ CLP_PRIVATE_ clp_word_ *clp_encode_##tag(CLP_PRIVATE_ clp_word_ *words_, clp_input_##tag value_) \
    { \
        store; \
        return words_; \
    }

/* A type whose lanes are stored as they are: `lanes` of them, with room for `room`. */
#define CLP_DEFINE_LANES_(tag, Type, Pointee, lane, lanes, room) \
    CLP_DEFINE_(tag, Type, Type, Pointee, lane, (lanes) * (lane), (room) * (lane), \
                clp_copy_(&value_, sizeof value_, words_, lane, lanes), \
                clp_copy_(words_, (lanes) * (lane), &value_, lane, lanes))

/* The scalar T and its vectors, whose values have the type Like and its vectors. */
#define CLP_DEFINE_VECTOR_(tag, Type, lane, lanes, room) CLP_DEFINE_LANES_(tag, Type, Type, lane, lanes, room)
#define CLP_DEFINE_FAMILY_(T, Like, lane) \
    CLP_DEFINE_VECTOR_(T##_, CLP_NAME_(Like), lane, 1, 1) \
    CLP_DEFINE_VECTOR_(T##2_, CLP_NAME_(Like##2), lane, 2, 2) \
    CLP_DEFINE_VECTOR_(T##3_, CLP_NAME_(Like##3), lane, 3, 4) \
    CLP_DEFINE_VECTOR_(T##4_, CLP_NAME_(Like##4), lane, 4, 4) \
    CLP_DEFINE_VECTOR_(T##8_, CLP_NAME_(Like##8), lane, 8, 8) \
    CLP_DEFINE_VECTOR_(T##16_, CLP_NAME_(Like##16), lane, 16, 16) \
    CLP_DEFINE_LANES_(packed_##T##3_, CLP_NAME_(Like##3), CLP_NAME_(Like), lane, 3, 3)

/* Halves are floats outside memory, and their address points to their bits. */
#define CLP_DEFINE_HALVES_(tag, n, lanes, room, Pointee) \
    CLP_DEFINE_(tag, CLP_NAME_(float##n), CLP_NAME_(float##n), CLP_NAME_(Pointee), 2, 2 * (lanes), 2 * (room), \
                CLP_LOAD_HALVES_(n, lanes), CLP_STORE_HALVES_(n, lanes))

CLP_DEFINE_FAMILY_(char, char, 1)
CLP_DEFINE_FAMILY_(uchar, uchar, 1)
CLP_DEFINE_FAMILY_(short, short, 2)
CLP_DEFINE_FAMILY_(ushort, ushort, 2)
CLP_DEFINE_FAMILY_(int, int, 4)
CLP_DEFINE_FAMILY_(uint, uint, 4)
CLP_DEFINE_FAMILY_(long, long, 8)
CLP_DEFINE_FAMILY_(ulong, ulong, 8)
CLP_DEFINE_FAMILY_(float, float, 4)
#ifdef CLP_HAVE_DOUBLE_
CLP_DEFINE_FAMILY_(double, double, 8)
#else
CLP_DEFINE_FAMILY_(double, clp_unsupported_double_, 8)
#endif

CLP_DEFINE_HALVES_(half_, , 1, 1, ushort)
CLP_DEFINE_HALVES_(half2_, 2, 2, 2, ushort2)
CLP_DEFINE_HALVES_(half3_, 3, 3, 4, ushort3)
CLP_DEFINE_HALVES_(packed_half3_, 3, 3, 3, ushort)
CLP_DEFINE_HALVES_(half4_, 4, 4, 4, ushort4)
CLP_DEFINE_HALVES_(half8_, 8, 8, 8, ushort8)
CLP_DEFINE_HALVES_(half16_, 16, 16, 16, ushort16)

/* Zero-extended where addresses are narrower. */
CLP_DEFINE_(pointer_, CLP_GLOBAL_ void *, const volatile CLP_GLOBAL_ void *, CLP_NAME_(ulong), 8, 8, 8,
            value_ = (CLP_GLOBAL_ void *)(size_t)clp_decode_ulong_(words_),
            clp_encode_ulong_(words_, (size_t)value_))

/* The largest power of two that divides a promised alignment. */
CLP_INLINE_ unsigned clp_power_(size_t align_)
{
    return align_ == 0 ? 1U : (unsigned)(align_ & (~align_ + 1));
}

#ifndef __cplusplus
#define CLP_REQUIRE_ALIGNED_(aligned, name)                                                 \
    (void)sizeof(struct {                                                                   \
        _Static_assert(aligned,                                                             \
                       "this layout does not keep " name " aligned: set its keep_aligned"); \
        char unused_;                                                                       \
    })
#endif

/* The place of an access that is no part of a record. */
#define CLP_DIRECT_ CLP_PLACE_(0, 0, 1, 1)

/* `order` is applied to the scratch words. `site` is CLP_HERE_ or CLP_CALLER_. */
#define CLP_IN_ORDER_(tag, words) words
#define CLP_SWAPPED_(tag, words) clp_swap_(words, CLP_OF_(size, tag), CLP_OF_(lane, tag))

#define CLP_READ_(tag, order, base, place, bytes, align, site) \
    CLP_WITH_SCRATCH_(                                         \
        tag, CLP_OF_(decode, tag)(                             \
                 order(tag, clp_read_(CLP_SCRATCH_(tag), base, place, bytes, align site()))))
#define CLP_WRITE_(tag, order, base, place, align, v, site)                                   \
    CLP_WITH_SCRATCH_(tag, clp_write_(order(tag, CLP_OF_(encode, tag)(CLP_SCRATCH_(tag), v)), \
                                      base, place, CLP_OF_(size, tag), align site()))

#define CLP_LOAD_(tag, order, p, align) \
    CLP_READ_(tag, order, p, CLP_DIRECT_, CLP_OF_(size, tag), clp_power_(align), CLP_HERE_)
#define CLP_STORE_(tag, order, p, align, v) \
    CLP_WRITE_(tag, order, p, CLP_DIRECT_, clp_power_(align), v, CLP_HERE_)

#endif
