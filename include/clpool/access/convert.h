/* Part of <clpool/access.h>: CLP_CONVERT_RECORD. Members are copied by their offsets in the two
 * structs, since a field may have the name of a macro. */
#ifndef CLPOOL_ACCESS_CONVERT_H
#define CLPOOL_ACCESS_CONVERT_H

/* NOLINTBEGIN(bugprone-macro-parentheses): these make declarations */

/* A generated header says this of each member of CLP_RECORD. Two fields hold the same values if
 * they have the same `hash`. It also defines clp_members_TAG(EACH, From), as a list of
 * EACH(To, From, _CLP_field, "field"). */
#define CLP_CARRIES_(R, field, hash)                                                          \
    enum {                                                                                    \
        CLP_OF_(member, CLP_FIELD_TAG_(R, field)) = CLP_MEMBER_OFFSET_(CLP_RECORD(R), field), \
        CLP_OF_(signature, CLP_FIELD_TAG_(R, field)) = (hash)                                 \
    };

#define CLP_EACH_MEMBER_(To, From, EACH) CLP_OF_(members, CLP_RECORD_TAG_(To))(EACH, From)
#define CLP_MEMBER_BYTES_(tag) (sizeof(CLP_OF_(value, tag)) * CLP_OF_(count, tag))

/* The offset of the source's member, if there is one that suits the target's. */
#define CLP_SOURCE_(To, From, suffix, name)                                                  \
    CLP_IF_FIELD_(                                                                           \
        From, CLP_JOIN_(From, suffix), #From "." name,                                       \
        (CLP_REQUIRE_(CLP_SAME_, CLP_SIGNATURE_(To, suffix) == CLP_SIGNATURE_(From, suffix), \
                      #To "." name) +                                                        \
         CLP_OF_(member, CLP_JOIN_(From, suffix))))
#define CLP_SIGNATURE_(R, suffix) (int)CLP_OF_(signature, CLP_JOIN_(R, suffix))

#define CLP_COPY_MEMBER_(To, From, suffix, name)                                             \
    CLP_MEMCPY_((CLP_PRIVATE_ char *)&clp_to_ + CLP_OF_(member, CLP_JOIN_(To, suffix)),      \
                (const CLP_PRIVATE_ char *)&clp_from_ + CLP_SOURCE_(To, From, suffix, name), \
                CLP_MEMBER_BYTES_(CLP_JOIN_(To, suffix)));

#if defined(CLP_ON_DEVICE_)

#define CLP_MEMBER_OFFSET_ __builtin_offsetof
#define CLP_MEMCPY_ __builtin_memcpy
#define CLP_CONVERT_RECORD_(To, From, record)        \
    ({                                               \
        const CLP_RECORD(From) clp_from_ = record;   \
        CLP_RECORD(To) clp_to_;                      \
        CLP_EACH_MEMBER_(To, From, CLP_COPY_MEMBER_) \
        clp_to_;                                     \
    })

#elif defined(__cplusplus)

#define CLP_MEMBER_OFFSET_ offsetof
#define CLP_MEMCPY_ memcpy
#define CLP_CONVERT_RECORD_(To, From, record)                   \
    ([](const CLP_RECORD(From) & clp_from_) -> CLP_RECORD(To) { \
        CLP_RECORD(To) clp_to_ = {};                            \
        CLP_EACH_MEMBER_(To, From, CLP_COPY_MEMBER_)            \
        return clp_to_;                                         \
    }(record))

#else

/* Standard C has no statements in an expression, so the copies are rows of a table. */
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

#define CLP_MEMBER_OFFSET_ offsetof
#define CLP_COUNT_MEMBER_(To, From, suffix, name) +1
#define CLP_LIST_MEMBER_(To, From, suffix, name)                                  \
    {CLP_OF_(member, CLP_JOIN_(To, suffix)), CLP_SOURCE_(To, From, suffix, name), \
     CLP_MEMBER_BYTES_(CLP_JOIN_(To, suffix))},
#define CLP_CONVERT_RECORD_(To, From, record)                                     \
    (*(const CLP_RECORD(To) *)clp_copy_members_(                                  \
        &(CLP_RECORD(To)){0}, (const CLP_RECORD(From)[]){record},                 \
        (const clp_member_copy_[]){CLP_EACH_MEMBER_(To, From, CLP_LIST_MEMBER_)}, \
        CLP_EACH_MEMBER_(To, From, CLP_COUNT_MEMBER_)))

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
