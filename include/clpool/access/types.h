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

/* Describes a type. `load` sets `value_` from `in_->stored_`, and `store` does the reverse. An
 * access moves `size` bytes, in lanes of `lane`. In a record the type takes `slot` bytes, and the
 * address of such a field points to a Pointee. */
#define CLP_DEFINE_(tag, Value, Input, Stored, Pointee, lane, size, slot, load, store)          \
    typedef Value clp_value_##tag;                                                              \
    typedef Input clp_input_##tag;                                                              \
    typedef Pointee clp_pointee_##tag;                                                          \
    typedef union {                                                                             \
        clp_word_ words_[(sizeof(Stored) + 3) / 4];                                             \
        Stored stored_;                                                                         \
    } clp_scratch_##tag;                                                                        \
    enum { clp_lane_##tag = (lane), clp_size_##tag = (size), clp_slot_##tag = (slot) };         \
    CLP_INLINE_ clp_value_##tag clp_decode_##tag(CLP_PRIVATE_ void *scratch_)                   \
    {                                                                                           \
        CLP_PRIVATE_ clp_scratch_##tag *const in_ = (CLP_PRIVATE_ clp_scratch_##tag *)scratch_; \
        clp_value_##tag value_;                                                                 \
        load;                                                                                   \
        return value_;                                                                          \
    }                                                                                           \
    CLP_INLINE_ CLP_PRIVATE_ clp_word_ *clp_encode_##tag(CLP_PRIVATE_ void *scratch_,           \
                                                         clp_input_##tag value_)                \
    {                                                                                           \
        CLP_PRIVATE_ clp_scratch_##tag *const in_ = (CLP_PRIVATE_ clp_scratch_##tag *)scratch_; \
        store;                                                                                  \
        return in_->words_;                                                                     \
    }

/* A type that is stored as it is. */
#define CLP_DEFINE_PLAIN_(tag, Type, lane)                                     \
    CLP_DEFINE_(tag, Type, Type, Type, Type, lane, sizeof(Type), sizeof(Type), \
                value_ = in_->stored_, in_->stored_ = value_)

/* A three-vector, with and without room for a fourth lane. */
#define CLP_DEFINE_TRIPLE_(tag, Value, Stored, Lane, load, store)                         \
    CLP_DEFINE_(tag, Value, Value, Stored, Value, sizeof(Lane), 3 * sizeof(Lane),         \
                4 * sizeof(Lane), load, store)                                            \
    CLP_DEFINE_(packed_##tag, Value, Value, Stored, Lane, sizeof(Lane), 3 * sizeof(Lane), \
                3 * sizeof(Lane), load, store)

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
