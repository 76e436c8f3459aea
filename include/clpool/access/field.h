/* Part of <clpool/access.h>: what a generated header says of each field. A field becomes a type of
 * its own, which also knows its place.
 *
 * Users keep generated headers, so a macro that they contain must keep its parameters in every
 * release. In this file, in bits.h and in record.h, those macros come first. */
#ifndef CLPOOL_ACCESS_FIELD_H
#define CLPOOL_ACCESS_FIELD_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */

/* A field that is always at a multiple of `align`. `offset` is in terms of the record's index, i_,
 * and an array's element, j_. A tail has the `count` 0. */
#define CLP_FIELD_(R, field, T, align, offset)                                                     \
    CLP_EACH_NAME_(CLP_DEFINE_PLAIN_, R, _CLP_##field, _CLP__cl_##field, T##_, CLP_ONE_, 1, align, \
                   offset, CLP_LITTLE_)
#define CLP_ARRAY_(R, field, T, count, align, offset)                                            \
    CLP_EACH_NAME_(CLP_DEFINE_PLAIN_, R, _CLP_##field, _CLP__cl_##field, T##_, CLP_MANY_, count, \
                   align, offset, CLP_LITTLE_)

/* The same, but big-endian. `shape` is CLP_ONE_, or CLP_MANY_ for an array. */
#define CLP_SWAPPED_(R, field, T, shape, count, align, offset)                               \
    CLP_EACH_NAME_(CLP_DEFINE_BYTES_, R, _CLP_##field, _CLP__cl_##field, T##_, shape, count, \
                   align, offset, CLP_BIG_)

/* For CLP_OFFSETOF. */
#define CLP_LIES_AT_(R, field, at) \
    CLP_EACH_NAME_(CLP_DEFINE_OFFSET_, R, _CLP_##field, _CLP__cl_##field, , , , , at, )

/* ---- Definitions ---- */

#define CLP_RECORD_TAG_(R) CLP_JOIN_(R, _CLP)
#define CLP_FIELD_TAG_(R, field) CLP_JOIN_(R, _CLP_##field)

/* A shape gives the parameters that find an element, or the element's index. */
#define CLP_ONE_(part) CLP_ONE_##part
#define CLP_ONE_INDICES_ size_t i_
#define CLP_ONE_ELEMENT_ 0
#define CLP_MANY_(part) CLP_MANY_##part
#define CLP_MANY_INDICES_ size_t i_, size_t j_
#define CLP_MANY_ELEMENT_ j_

/* Where the compiler may rename a field, it answers to both names. */
#ifdef CLP_RENAMES_
#define CLP_EACH_NAME_(define, R, name, renamed, type, shape, length, multiple, where, how) \
    define(R, CLP_JOIN_(R, name), type, shape, length, multiple, where, how)                \
        define(R, CLP_JOIN_(R, renamed), type, shape, length, multiple, where, how)
#else
#define CLP_EACH_NAME_(define, R, name, renamed, type, shape, length, multiple, where, how) \
    define(R, CLP_JOIN_(R, name), type, shape, length, multiple, where, how)
#endif

/* What every kind of field has. */
#define CLP_DESCRIBE_FIELD_(tag, type, length, multiple)                 \
    typedef clp_value_##type CLP_OF_(value, tag);                        \
    enum {                                                               \
        CLP_OF_(count, tag) = (length),                                  \
        CLP_OF_(align, tag) = (multiple),                                \
        CLP_OF_(size, tag) = clp_size_##type,                            \
        CLP_OF_(aligned, tag) = (multiple) >= sizeof(clp_pointee_##type) \
    };

#define CLP_DEFINE_BYTES_(R, tag, type, shape, length, multiple, where, order)                   \
    CLP_DESCRIBE_FIELD_(tag, type, length, multiple)                                             \
    CLP_INLINE_ clp_place_ CLP_OF_(place, tag)(shape(INDICES_))                                  \
    {                                                                                            \
        return CLP_PLACE_(where, shape(ELEMENT_), length, CLP_OF_(promise, CLP_RECORD_TAG_(R))); \
    }                                                                                            \
    CLP_CONVERT_AS_(tag, type, multiple, order)

/* Only a plain field has an address. */
#define CLP_DEFINE_PLAIN_(R, tag, type, shape, length, multiple, where, order) \
    CLP_DEFINE_BYTES_(R, tag, type, shape, length, multiple, where, order)     \
    typedef clp_pointee_##type CLP_OF_(pointee, tag);

#define CLP_DEFINE_OFFSET_(R, tag, type, shape, length, multiple, where, how) \
    enum { CLP_OF_(offset, tag) = (where) };

/* ---- Uses. `indices` is (i) or (i, j). ---- */

#define CLP_GET_(tag, base, indices, site)                                              \
    CLP_READ_(tag, CLP_LITTLE_, base, CLP_OF_(place, tag) indices, CLP_OF_(fetch, tag), \
              CLP_OF_(align, tag), site)
#define CLP_SET_(tag, base, indices, v, site) \
    CLP_WRITE_(tag, CLP_LITTLE_, base, CLP_OF_(place, tag) indices, CLP_OF_(align, tag), v, site)
#define CLP_ADDRESS_(tag, name, base, indices)                                                   \
    ((void)CLP_REQUIRE_(CLP_ALIGNED_, CLP_OF_(aligned, tag) != 0, name),                         \
     CLP_CAST_(CLP_OF_(pointee, tag), clp_address_(CLP_BASE_(base), CLP_OF_(place, tag) indices, \
                                                   CLP_OF_(align, tag) CLP_HERE_())))

/* The same for a user, who may have made a mistake. `name` is "Record.field". */
#define CLP_GET_FIELD_(R, tag, name, base, indices) \
    CLP_IF_FIELD_(R, tag, name, CLP_GET_(tag, base, indices, CLP_HERE_))
#define CLP_SET_FIELD_(R, tag, name, base, indices, v) \
    CLP_IF_FIELD_(R, tag, name, CLP_SET_(tag, base, indices, v, CLP_HERE_))
#define CLP_FIELD_ADDRESS_(R, tag, name, base, indices) \
    CLP_IF_PLAIN_(R, tag, name, CLP_ADDRESS_(tag, name, base, indices))

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
