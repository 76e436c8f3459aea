/* Part of <clpool/access.h>: what a generated header says of a whole record, and moving one. */
#ifndef CLPOOL_ACCESS_RECORD_H
#define CLPOOL_ACCESS_RECORD_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */

/* Records of `bytes` each. The first is at a multiple of `base`, and each at a multiple of `start`.
 * A tile holds `records` of them. A tail follows `before` bytes, and has elements of `bits`. */
#define CLP_LAYOUT_(R, bytes, base, start, records) \
    CLP_TAILED_LAYOUT_(R, bytes, base, start, records, bytes, 0)
#define CLP_TAILED_LAYOUT_(R, bytes, base, start, records, before, bits) \
    enum {                                                               \
        CLP_OF_(size, CLP_RECORD_TAG_(R)) = (bytes),                     \
        CLP_OF_(promise, CLP_RECORD_TAG_(R)) = (base),                   \
        CLP_OF_(align, CLP_RECORD_TAG_(R)) = (start),                    \
        CLP_OF_(tile, CLP_RECORD_TAG_(R)) = (records),                   \
        CLP_OF_(body, CLP_RECORD_TAG_(R)) = (before),                    \
        CLP_OF_(tail, CLP_RECORD_TAG_(R)) = (bits)                       \
    };

/* Whole records. `DECLARED(FIELD, ARRAY)` is a list of FIELD(R, name) and ARRAY(R, name, count).
 * STORED is the same by rising offset, the order in which a CPU writes quickest. */
#define CLP_TILED_RECORD_(R, DECLARED, STORED) \
    CLP_DEFINE_STRUCT_(CLP_RECORD_TAG_(R), DECLARED) CLP_BY_FIELDS_(CLP_RECORD_TAG_(R), STORED)
#if CLP_BY_ROWS_
#define CLP_ROW_RECORD_(R, DECLARED, STORED) \
    CLP_DEFINE_STRUCT_(CLP_RECORD_TAG_(R), DECLARED) CLP_BY_WORDS_(CLP_RECORD_TAG_(R), STORED)
#else
#define CLP_ROW_RECORD_ CLP_TILED_RECORD_
#endif

/* ---- Sizes ---- */

#define CLP_WHOLE_WORDS_(bytes) (((bytes) + 3) / 4 * 4)
#define CLP_BYTES_(size, tile, n) CLP_WHOLE_WORDS_(((n) + ((tile)-1)) / (tile) * (tile) * (size))

#define CLP_TAIL_END_(before, bits, n) \
    ((before) + (n) * ((bits) / 8) + ((n) * ((bits) % 8) + 7) / 8)
#define CLP_TAILED_(least, before, bits, n)                                                    \
    CLP_WHOLE_WORDS_(CLP_TAIL_END_(before, bits, n) > (least) ? CLP_TAIL_END_(before, bits, n) \
                                                              : (least))
#ifdef __cplusplus
constexpr
#endif
    CLP_INLINE_ size_t
    clp_tailed_(size_t least_, size_t before_, size_t bits_, size_t n_)
{
    return CLP_TAILED_(least_, before_, bits_, n_);
}

/* A constant if `n` is one, where the language can tell, and yet `n` is evaluated once. */
#if (defined(__GNUC__) || defined(CLP_ON_DEVICE_)) && !defined(__cplusplus)
#define CLP_BYTES_WITH_TAIL_(least, before, bits, n)               \
    (__builtin_constant_p(n) ? CLP_TAILED_(least, before, bits, n) \
                             : clp_tailed_(least, before, bits, n))
#else
#define CLP_BYTES_WITH_TAIL_ clp_tailed_
#endif

/* ---- The struct, and a function for each address space that loads or stores one ---- */

#ifdef CLP_RENAMES_
#define CLP_MEMBER_(Type, name, dimension) \
    union {                                \
        Type name dimension;               \
        Type _cl_##name dimension;         \
    };
#else
#define CLP_MEMBER_(Type, name, dimension) Type name dimension;
#endif

/* rusticl 22.3 shifts the bytes of a private struct that it copies, unless that is aligned to 4. No
 * other compiler has the first of these macros without the second. */
#if defined(__SPIR64__) && !defined(__SPIR__)
#define CLP_STRUCT_ struct __attribute__((__aligned__(4)))
#else
#define CLP_STRUCT_ struct
#endif

#define CLP_DEFINE_STRUCT_(tag, MEMBERS) \
    typedef CLP_STRUCT_{MEMBERS(CLP_DECLARE_FIELD_, CLP_DECLARE_ARRAY_)} CLP_OF_(value, tag);
#define CLP_DECLARE_FIELD_(R, name) CLP_MEMBER_(CLP_OF_(value, CLP_FIELD_TAG_(R, name)), name, )
#define CLP_DECLARE_ARRAY_(R, name, count) \
    CLP_MEMBER_(CLP_OF_(value, CLP_FIELD_TAG_(R, name)), name, [count])

#define CLP_GETTER_(space, tag)                                                      \
    CLP_OVERLOAD_ void CLP_OF_(get, tag)(CLP_PRIVATE_ CLP_OF_(value, tag) * record_, \
                                         const volatile space void *base_,           \
                                         size_t i_ CLP_SITE_PARAMETER_)
#define CLP_SETTER_(space, tag)                                                 \
    CLP_OVERLOAD_ void CLP_OF_(set, tag)(volatile space void *base_, size_t i_, \
                                         CLP_OF_(value, tag) record_ CLP_SITE_PARAMETER_)

/* ---- Field by field ---- */

#define CLP_BY_FIELDS_(tag, MEMBERS)                     \
    CLP_EACH_SPACE_(CLP_GATHER_, tag, MEMBERS)           \
    CLP_EACH_WRITABLE_SPACE_(CLP_SCATTER_, tag, MEMBERS) \
    CLP_DEFINE_RETURN_(tag)

#define CLP_GATHER_(space, tag, MEMBERS)              \
    CLP_GETTER_(space, tag)                           \
    {                                                 \
        MEMBERS(CLP_GATHER_FIELD_, CLP_GATHER_ARRAY_) \
    }
#define CLP_GATHER_FIELD_(R, name) \
    record_->name = CLP_GET_(CLP_FIELD_TAG_(R, name), base_, (i_), CLP_CALLER_);
#define CLP_GATHER_ARRAY_(R, name, count)   \
    for (size_t j_ = 0; j_ < (count); j_++) \
        record_->name[j_] = CLP_GET_(CLP_FIELD_TAG_(R, name), base_, (i_, j_), CLP_CALLER_);

#define CLP_SCATTER_(space, tag, MEMBERS)               \
    CLP_SETTER_(space, tag)                             \
    {                                                   \
        MEMBERS(CLP_SCATTER_FIELD_, CLP_SCATTER_ARRAY_) \
    }
#define CLP_SCATTER_FIELD_(R, name) \
    CLP_SET_(CLP_FIELD_TAG_(R, name), base_, (i_), record_.name, CLP_CALLER_);
#define CLP_SCATTER_ARRAY_(R, name, count)  \
    for (size_t j_ = 0; j_ < (count); j_++) \
        CLP_SET_(CLP_FIELD_TAG_(R, name), base_, (i_, j_), record_.name[j_], CLP_CALLER_);

/* ---- As a row: one run of words, taken apart and put together in registers ---- */

#define CLP_BY_WORDS_(tag, MEMBERS)                                                           \
    CLP_INLINE_ void CLP_OF_(unpack, tag)(__private CLP_OF_(value, tag) * record_,            \
                                          const __private uint *row_){                        \
        MEMBERS(CLP_UNPACK_FIELD_, CLP_UNPACK_ARRAY_)} CLP_INLINE_ void                       \
    CLP_OF_(pack, tag)(const __private CLP_OF_(value, tag) * record_, __private uint * row_){ \
        MEMBERS(CLP_PACK_FIELD_, CLP_PACK_ARRAY_)} CLP_EACH_SPACE_(CLP_GET_ROW_, tag, )       \
        CLP_EACH_WRITABLE_SPACE_(CLP_SET_ROW_, tag, )

#define CLP_GET_ROW_(space, tag, unused)     \
    CLP_GETTER_(space, tag)                  \
    {                                        \
        CLP_ROW_(tag);                       \
        CLP_MOVE_ROW_(clp_read_row_, tag);   \
        CLP_OF_(unpack, tag)(record_, row_); \
    }
#define CLP_SET_ROW_(space, tag, unused)    \
    CLP_SETTER_(space, tag)                 \
    {                                       \
        CLP_ROW_(tag);                      \
        CLP_OF_(pack, tag)(&record_, row_); \
        CLP_MOVE_ROW_(clp_write_row_, tag); \
    }

/* A row is whole blocks of four words, and one more, so that every word has a next. */
#define CLP_ROW_(tag) uint row_[(CLP_OF_(size, tag) + 15) / 16 * 4 + 1] = {0}
#define CLP_IN_ROW_(tag, indices) row_, clp_in_row_(CLP_OF_(place, tag) indices), CLP_OF_(size, tag)
#define CLP_MOVE_ROW_(move, tag)                                                        \
    move(row_, base_, CLP_PLACE_(CLP_OF_(size, tag) * i_, 0, 1, CLP_OF_(promise, tag)), \
         CLP_OF_(body, tag), CLP_OF_(align, tag) CLP_CALLER_())

#define CLP_UNPACK_FIELD_(R, name) record_->name = CLP_UNPACKED_(CLP_FIELD_TAG_(R, name), (0));
#define CLP_UNPACK_ARRAY_(R, name, count)                                   \
    CLP_UNROLL_ for (size_t j_ = 0; j_ < (count); j_++) record_->name[j_] = \
        CLP_UNPACKED_(CLP_FIELD_TAG_(R, name), (0, j_));
#define CLP_UNPACKED_(tag, indices) \
    CLP_OF_(decode, tag)(clp_extract_((CLP_OF_(words, tag))0, CLP_IN_ROW_(tag, indices)))

#define CLP_PACK_FIELD_(R, name) CLP_PACK_ONE_(CLP_FIELD_TAG_(R, name), record_->name, (0))
#define CLP_PACK_ARRAY_(R, name, count)                 \
    CLP_UNROLL_ for (size_t j_ = 0; j_ < (count); j_++) \
        CLP_PACK_ONE_(CLP_FIELD_TAG_(R, name), record_->name[j_], (0, j_))
#define CLP_PACK_ONE_(tag, member, indices) \
    clp_insert_(CLP_OF_(encode, tag)(member), CLP_IN_ROW_(tag, indices));

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
