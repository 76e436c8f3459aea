/* Part of <clpool/access.h>: CLP_CONVERT_RECORD. It never spells a member's name, since a field may
 * have the name of a macro. */
#ifndef CLPOOL_ACCESS_CONVERT_H
#define CLPOOL_ACCESS_CONVERT_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */

/* A generated header says this of each member of CLP_RECORD. `index` is [j_] for an array. Two
 * fields hold the same values if they have the same `hash`. It also defines clp_members_TAG(EACH,
 * From), as a list of EACH(To, From, _CLP_field, "field"). */
#define CLP_CARRIES_(R, field, index, hash)                         \
    enum { CLP_OF_(signature, CLP_FIELD_TAG_(R, field)) = (hash) }; \
    CLP_DEFINE_MEMBER_(CLP_RECORD(R), CLP_FIELD_TAG_(R, field), field, index)

#define CLP_EACH_MEMBER_(To, From, EACH) CLP_OF_(members, CLP_RECORD_TAG_(To))(EACH, From)
#define CLP_MEMBER_OF_(R, suffix) CLP_OF_(member, CLP_JOIN_(R, suffix))
#define CLP_COUNT_OF_(R, suffix) CLP_OF_(count, CLP_JOIN_(R, suffix))
#define CLP_SIGNATURE_(R, suffix) (int)CLP_OF_(signature, CLP_JOIN_(R, suffix))

/* `use`, if the source has a member that suits the target's. */
#define CLP_IF_SUITED_(To, From, suffix, name, use)                                                \
    CLP_IF_FIELD_(                                                                                 \
        From, CLP_JOIN_(From, suffix), #From "." name,                                             \
        ((void)CLP_REQUIRE_(CLP_SAME_, CLP_SIGNATURE_(To, suffix) == CLP_SIGNATURE_(From, suffix), \
                            #To "." name),                                                         \
         use))

#if defined(CLP_ON_DEVICE_) || defined(__cplusplus)

/* A member is a function that points to one of its elements. rusticl gets a copy of its bytes
 * wrong. It also crashes on a double, which is a struct there, if such a pointer is indexed. */
#define CLP_DEFINE_MEMBER_(Record, tag, field, index)                         \
    CLP_INLINE_ CLP_OF_(value, tag)                                           \
    CLP_PRIVATE_ *CLP_OF_(member, tag)(CLP_PRIVATE_ Record * record_, int j_) \
    {                                                                         \
        (void)j_;                                                             \
        return &record_->field index;                                         \
    }
#define CLP_COPY_MEMBER_(To, From, suffix, name)                        \
    for (int clp_j_ = 0; clp_j_ < CLP_COUNT_OF_(To, suffix); clp_j_++)  \
        *CLP_MEMBER_OF_(To, suffix)(&clp_to_, clp_j_) = CLP_IF_SUITED_( \
            To, From, suffix, name, *CLP_MEMBER_OF_(From, suffix)(&clp_from_, clp_j_));

#ifdef CLP_ON_DEVICE_
#define CLP_CONVERT_RECORD_(To, From, record)        \
    ({                                               \
        CLP_RECORD(From) clp_from_ = record;         \
        CLP_RECORD(To) clp_to_;                      \
        CLP_EACH_MEMBER_(To, From, CLP_COPY_MEMBER_) \
        clp_to_;                                     \
    })
#else
#define CLP_CONVERT_RECORD_(To, From, record)           \
    ([](CLP_RECORD(From) clp_from_) -> CLP_RECORD(To) { \
        CLP_RECORD(To) clp_to_ = {};                    \
        CLP_EACH_MEMBER_(To, From, CLP_COPY_MEMBER_)    \
        return clp_to_;                                 \
    }(record))
#endif

#else

/* Standard C has no statements in an expression. So a member is an offset, and the copies are rows
 * of a table. */
#define CLP_DEFINE_MEMBER_(Record, tag, field, index) \
    enum { CLP_OF_(member, tag) = offsetof(Record, field) };

typedef struct {
    size_t to_, from_, bytes_;
} clp_member_copy_;

CLP_INLINE_ void *clp_copy_members_(void *to_, const void *from_, const clp_member_copy_ *copies_,
                                    size_t count_)
{
    CLP_UNROLL_
    for (size_t k_ = 0; k_ < count_; k_++)
        memcpy((char *)to_ + copies_[k_].to_, (const char *)from_ + copies_[k_].from_,
               copies_[k_].bytes_);
    return to_;
}

#define CLP_COUNT_MEMBER_(To, From, suffix, name) +1
#define CLP_LIST_MEMBER_(To, From, suffix, name)                           \
    {CLP_MEMBER_OF_(To, suffix),                                           \
     CLP_IF_SUITED_(To, From, suffix, name, CLP_MEMBER_OF_(From, suffix)), \
     sizeof(CLP_OF_(value, CLP_JOIN_(To, suffix))) * CLP_COUNT_OF_(To, suffix)},
#define CLP_CONVERT_RECORD_(To, From, record)                                     \
    (*(const CLP_RECORD(To) *)clp_copy_members_(                                  \
        &(CLP_RECORD(To)){0}, (const CLP_RECORD(From)[]){record},                 \
        (const clp_member_copy_[]){CLP_EACH_MEMBER_(To, From, CLP_LIST_MEMBER_)}, \
        CLP_EACH_MEMBER_(To, From, CLP_COUNT_MEMBER_)))

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
