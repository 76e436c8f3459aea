/* Part of <clpool/access.h>: what a generated header is written in. Users keep those headers, so
 * the first group of macros must keep its parameters in every release. */
#ifndef CLPOOL_ACCESS_RECORD_H
#define CLPOOL_ACCESS_RECORD_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */

/* Records of `bytes` each. The first is at a multiple of `base`, and each at a multiple of `start`.
 * A tile holds `records` of them. */
#define CLP_LAYOUT_(R, bytes, base, start, records)    \
    enum {                                             \
        CLP_OF_(size, CLP_RECORD_TAG_(R)) = (bytes),   \
        CLP_OF_(promise, CLP_RECORD_TAG_(R)) = (base), \
        CLP_OF_(align, CLP_RECORD_TAG_(R)) = (start),  \
        CLP_OF_(tile, CLP_RECORD_TAG_(R)) = (records)  \
    };

/* A field that is always at a multiple of `align`. `offset` is in terms of the record's index, i_,
 * and an array's element, j_. */
#define CLP_FIELD_(R, field, T, align, offset)                                   \
    CLP_NAME_FIELD_(R, _CLP_##field, _CLP__cl_##field, T##_, align, (size_t i_), \
                    CLP_PLACE_(offset, 0, 1, CLP_OF_(promise, CLP_RECORD_TAG_(R))))
#define CLP_ARRAY_(R, field, T, count, align, offset)                                       \
    CLP_NAME_FIELD_(R, _CLP_##field, _CLP__cl_##field, T##_, align, (size_t i_, size_t j_), \
                    CLP_PLACE_(offset, j_, count, CLP_OF_(promise, CLP_RECORD_TAG_(R))))

/* Whole records. `DECLARED(FIELD, ARRAY)` is a list of FIELD(R, name) and ARRAY(R, name, count).
 * STORED is the same by rising offset, the order in which a CPU writes quickest. */
#define CLP_TILED_RECORD_(R, DECLARED, STORED) \
    CLP_DEFINE_STRUCT_(CLP_RECORD_TAG_(R), DECLARED) CLP_BY_FIELDS_(CLP_RECORD_TAG_(R), STORED)
#if CLP_STAGE_RECORDS_
#define CLP_ROW_RECORD_(R, DECLARED, STORED) \
    CLP_DEFINE_STRUCT_(CLP_RECORD_TAG_(R), DECLARED) CLP_BY_WORDS_(CLP_RECORD_TAG_(R), STORED)
#else
#define CLP_ROW_RECORD_ CLP_TILED_RECORD_
#endif

/* Fields. Each becomes a type of its own, which also knows where it is. */

#define CLP_RECORD_TAG_(R) CLP_JOIN_(R, _CLP)
#define CLP_FIELD_TAG_(R, field) CLP_JOIN_(R, _CLP_##field)
#define CLP_BYTES_(size, tile, n) ((((n) + ((tile)-1)) / (tile) * (tile) * (size) + 3) / 4 * 4)

/* Where the compiler may rename a field, it answers to both names. */
#ifdef CLP_RENAMES_
#define CLP_NAME_FIELD_(R, name, renamed, type, multiple, indices, where) \
    CLP_DEFINE_FIELD_(CLP_JOIN_(R, name), type, multiple, indices, where) \
    CLP_DEFINE_FIELD_(CLP_JOIN_(R, renamed), type, multiple, indices, where)
#define CLP_MEMBER_(Type, name, dimension) \
    union {                                \
        Type name dimension;               \
        Type _cl_##name dimension;         \
    };
#else
#define CLP_NAME_FIELD_(R, name, renamed, type, multiple, indices, where) \
    CLP_DEFINE_FIELD_(CLP_JOIN_(R, name), type, multiple, indices, where)
#define CLP_MEMBER_(Type, name, dimension) Type name dimension;
#endif

#define CLP_DEFINE_FIELD_(tag, type, multiple, indices, where)           \
    typedef clp_value_##type CLP_OF_(value, tag);                        \
    enum {                                                               \
        CLP_OF_(align, tag) = (multiple),                                \
        CLP_OF_(size, tag) = clp_size_##type,                            \
        CLP_OF_(aligned, tag) = (multiple) >= sizeof(clp_pointee_##type) \
    };                                                                   \
    CLP_INLINE_ clp_place_ CLP_OF_(place, tag) indices                   \
    {                                                                    \
        return where;                                                    \
    }                                                                    \
    CLP_CONVERT_AS_(tag, type, multiple)                                 \
    CLP_EACH_WRITABLE_SPACE_(CLP_DEFINE_CAST_, tag, type)

#define CLP_DEFINE_CAST_(space, tag, type)                                     \
    CLP_OVERLOAD_ space clp_pointee_##type *CLP_OF_(cast, tag)(space void *p_) \
    {                                                                          \
        return (space clp_pointee_##type *)p_;                                 \
    }

/* `indices` is (i) or (i, j). */
#define CLP_GET_(tag, base, indices, site)                                              \
    CLP_READ_(tag, CLP_LITTLE_, base, CLP_OF_(place, tag) indices, CLP_OF_(fetch, tag), \
              CLP_OF_(align, tag), site)
#define CLP_SET_(tag, base, indices, v, site) \
    CLP_WRITE_(tag, CLP_LITTLE_, base, CLP_OF_(place, tag) indices, CLP_OF_(align, tag), v, site)
#define CLP_ADDRESS_(tag, name, base, indices)                                     \
    (CLP_REQUIRE_ALIGNED_(CLP_OF_(aligned, tag) != 0, name),                       \
     CLP_OF_(cast, tag)(clp_address_(CLP_BASE_(base), CLP_OF_(place, tag) indices, \
                                     CLP_OF_(align, tag) CLP_HERE_())))

/* Whole records: the struct, and a function for each address space that loads or stores one. */

#define CLP_DEFINE_STRUCT_(tag, MEMBERS)                \
    typedef struct {                                    \
        MEMBERS(CLP_DECLARE_FIELD_, CLP_DECLARE_ARRAY_) \
    } CLP_OF_(value, tag);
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

/* Field by field. */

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

/* As one run of words, taken apart and put together in registers. */

#define CLP_BY_WORDS_(tag, MEMBERS)            \
    CLP_EACH_SPACE_(CLP_UNPACK_, tag, MEMBERS) \
    CLP_EACH_WRITABLE_SPACE_(CLP_PACK_, tag, MEMBERS)

/* A row is whole blocks of four words, and one more, so that every word has a next. */
#define CLP_ROW_(tag) uint row_[(CLP_OF_(size, tag) + 15) / 16 * 4 + 1] = {0}
#define CLP_IN_ROW_(tag, indices) \
    row_, (uint)CLP_OFFSET_(CLP_OF_(place, tag) indices), CLP_OF_(size, tag)
#define CLP_MOVE_ROW_(move, tag)                                                        \
    move(row_, base_, CLP_PLACE_(CLP_OF_(size, tag) * i_, 0, 1, CLP_OF_(promise, tag)), \
         CLP_OF_(size, tag), CLP_OF_(align, tag) CLP_CALLER_())

#define CLP_UNPACK_(space, tag, MEMBERS)              \
    CLP_GETTER_(space, tag)                           \
    {                                                 \
        CLP_ROW_(tag);                                \
        CLP_MOVE_ROW_(clp_read_row_, tag);            \
        MEMBERS(CLP_UNPACK_FIELD_, CLP_UNPACK_ARRAY_) \
    }
#define CLP_UNPACK_FIELD_(R, name) record_->name = CLP_UNPACKED_(CLP_FIELD_TAG_(R, name), (0));
#define CLP_UNPACK_ARRAY_(R, name, count)                                   \
    CLP_UNROLL_ for (size_t j_ = 0; j_ < (count); j_++) record_->name[j_] = \
        CLP_UNPACKED_(CLP_FIELD_TAG_(R, name), (0, j_));
#define CLP_UNPACKED_(tag, indices) \
    CLP_OF_(decode, tag)(clp_extract_((CLP_OF_(words, tag))0, CLP_IN_ROW_(tag, indices)))

#define CLP_PACK_(space, tag, MEMBERS)            \
    CLP_SETTER_(space, tag)                       \
    {                                             \
        CLP_ROW_(tag);                            \
        MEMBERS(CLP_PACK_FIELD_, CLP_PACK_ARRAY_) \
        CLP_MOVE_ROW_(clp_write_row_, tag);       \
    }
#define CLP_PACK_FIELD_(R, name) CLP_PACK_ONE_(CLP_FIELD_TAG_(R, name), record_.name, (0))
#define CLP_PACK_ARRAY_(R, name, count)                 \
    CLP_UNROLL_ for (size_t j_ = 0; j_ < (count); j_++) \
        CLP_PACK_ONE_(CLP_FIELD_TAG_(R, name), record_.name[j_], (0, j_))
#define CLP_PACK_ONE_(tag, member, indices) \
    clp_insert_(CLP_OF_(encode, tag)(member), CLP_IN_ROW_(tag, indices));

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
