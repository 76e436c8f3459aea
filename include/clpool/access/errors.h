/* Part of <clpool/access.h>: making a mistake give one error, in the user's own words. */
#ifndef CLPOOL_ACCESS_ERRORS_H
#define CLPOOL_ACCESS_ERRORS_H

/* ---- Rules that the compiler tests. Each words its message around a name. ---- */

#define CLP_ALIGNED_(name)            \
    "this layout does not keep " name \
    " aligned: set its keep_aligned, or give clpool generate --keep-aligned"
#define CLP_HAS_TAIL_(name) name " has no tail"
#define CLP_NO_TAIL_(name) name " has a tail, so it has no neighbours to be written with"
#define CLP_SAME_(name) \
    name " differs between the two records: in its type, its length or a union's byte order"

/* CLP_REQUIRE_ is the constant 0, or does not compile. CLP_REFUSE_ never compiles. */
#ifdef __cplusplus
#define CLP_DEFINE_RULE_(rule, name)              \
    template <bool holds_> struct rule##broken_ { \
        static_assert(holds_, rule(name));        \
    };
extern "C++" {
CLP_DEFINE_RULE_(CLP_ALIGNED_, "the field")
CLP_DEFINE_RULE_(CLP_HAS_TAIL_, "the record")
CLP_DEFINE_RULE_(CLP_NO_TAIL_, "the record")
CLP_DEFINE_RULE_(CLP_SAME_, "a field")
}
#define CLP_REQUIRE_(rule, holds, name) (0 * sizeof(rule##broken_<(holds)>))
#define CLP_REFUSE_(message) ([] { static_assert(false, message); }, 0)
#else
#define CLP_REQUIRE_(rule, holds, name)     \
    (0 * sizeof(struct {                    \
         _Static_assert(holds, rule(name)); \
         char unused_;                      \
     }))
#define CLP_REFUSE_(message)        \
    sizeof(struct {                 \
        _Static_assert(0, message); \
        char unused_;               \
    })
#endif

/* ---- Names that do not exist ----
 *
 * A generated header defines the macro clp_mark_TAG as CLP_MARK_(KNOWN_) for its record, and as
 * CLP_MARK_(PLAIN_) or CLP_MARK_(CODED_) for each field. CLP_MARK_OF_ yields that word, or nothing
 * if there is no such macro: a mark closes the call that would have dropped it. Visual Studio's
 * old preprocessor is not trusted with that. */
#define CLP_NOTHING_
#define CLP_DROP_(tokens)
#define CLP_MARK_(word) ) word CLP_DROP_ CLP_NOTHING_ (
#define CLP_EXPAND_AND_DROP_(mark) CLP_DROP_(mark)
#if defined(_MSC_VER) && !defined(__clang__) && (!defined(_MSVC_TRADITIONAL) || _MSVC_TRADITIONAL)
#define CLP_MARKS_(R, tag) CLP_NOTHING_
#else
#define CLP_MARK_OF_(tag) CLP_EXPAND_AND_DROP_(CLP_OF_(mark, tag))
#define CLP_MARKS_(R, tag) CLP_JOIN_(CLP_MARK_OF_(CLP_RECORD_TAG_(R)), CLP_MARK_OF_(tag))
#endif

/* `use`, if the field exists. `name` is "Record.field". A record with no mark is misspelt, or else
 * its header is from release 0.1.0. */
#define CLP_IF_FIELD_(R, tag, name, use) \
    CLP_JOIN_(CLP_FIELD_IS_, CLP_MARKS_(R, tag))(tag, name, use)
#define CLP_FIELD_IS_(tag, name, use) CLP_IF_DECLARED_(tag, use)
#define CLP_FIELD_IS_KNOWN_(tag, name, use) CLP_REFUSE_(name ": the record has no such field")
#define CLP_FIELD_IS_KNOWN_PLAIN_(tag, name, use) use
#define CLP_FIELD_IS_KNOWN_CODED_(tag, name, use) use

/* `use`, if the field also has an address. */
#define CLP_IF_PLAIN_(R, tag, name, use) \
    CLP_JOIN_(CLP_PLAIN_IS_, CLP_MARKS_(R, tag))(tag, name, use)
#define CLP_PLAIN_IS_(tag, name, use) CLP_FIELD_IS_(tag, name, use)
#define CLP_PLAIN_IS_KNOWN_(tag, name, use) CLP_FIELD_IS_KNOWN_(tag, name, use)
#define CLP_PLAIN_IS_KNOWN_PLAIN_(tag, name, use) use
#define CLP_PLAIN_IS_KNOWN_CODED_(tag, name, use) \
    CLP_REFUSE_(name " has no address: it is a bit-field, big-endian, or spread over columns")

/* `use`, for any tag. If that is unknown, clang reports so once and skips the rest. */
#if defined(CLP_ON_DEVICE_) && !defined(__cplusplus)
#define CLP_IF_DECLARED_(tag, use) _Generic(0, CLP_OF_(value, tag) * : 0, default : use)
#else
#define CLP_IF_DECLARED_(tag, use) use
#endif

#endif
