/* Part of <clpool/access.h>: the list of types. host.h and device.h say what defining one means.
 *
 * A type, a field or a record has a tag (ulong_, Node_CLP_key, Node_CLP), and what belongs to it is
 * named clp_ROLE_TAG. Variables end in an underscore, to be safe from a program's own macros. */
#ifndef CLPOOL_ACCESS_TYPES_H
#define CLPOOL_ACCESS_TYPES_H

#define CLP_PASTE_(a, b) a##b
#define CLP_JOIN_(a, b) CLP_PASTE_(a, b)
#define CLP_TAG_(T) CLP_JOIN_(T, _)

/* A role is a bare word, so no macro that uses one may have a parameter of that name. */
#define CLP_OF_(role, tag) CLP_JOIN_(clp_##role##_, tag)

/* A load yields a Value, and a store takes an Input. They move `lanes` of `lane` bytes. A field has
 * `room` for that many lanes, and its address points to a Pointee. */
#define CLP_DESCRIBE_(tag, Value, Input, Pointee, lane, lanes, room) \
    typedef Value clp_value_##tag;                                   \
    typedef Input clp_input_##tag;                                   \
    typedef Pointee clp_pointee_##tag;                               \
    enum {                                                           \
        clp_lane_##tag = (lane),                                     \
        clp_size_##tag = (lanes) * (lane),                           \
        clp_slot_##tag = (room) * (lane)                             \
    };

/* `kind` says how a Value and its bytes convert. `whole` is the bytes that such a vector takes. */
#define CLP_DEFINE_(kind, tag, Value, Pointee, lane, lanes, room, whole)                          \
    CLP_DESCRIBE_(tag, CLP_NAME_(Value), CLP_NAME_(Value), CLP_NAME_(Pointee), lane, lanes, room) \
    CLP_CONVERT_(kind, tag, Value, lanes, whole)

/* The scalar T and its vectors. b1 to b16 are the bytes of 1 to 16 lanes. */
#define CLP_DEFINE_FAMILY_(kind, T, Value, Pointee, b1, b2, b4, b8, b16) \
    CLP_DEFINE_(kind, T##_, Value, Pointee, b1, 1, 1, b1)                \
    CLP_DEFINE_(kind, T##2_, Value##2, Pointee##2, b1, 2, 2, b2)         \
    CLP_DEFINE_(kind, T##3_, Value##3, Pointee##3, b1, 3, 4, b4)         \
    CLP_DEFINE_(kind, packed_##T##3_, Value##3, Pointee, b1, 3, 3, b4)   \
    CLP_DEFINE_(kind, T##4_, Value##4, Pointee##4, b1, 4, 4, b4)         \
    CLP_DEFINE_(kind, T##8_, Value##8, Pointee##8, b1, 8, 8, b8)         \
    CLP_DEFINE_(kind, T##16_, Value##16, Pointee##16, b1, 16, 16, b16)

CLP_DEFINE_FAMILY_(CLP_PLAIN_, char, char, char, 1, 2, 4, 8, 16)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, uchar, uchar, uchar, 1, 2, 4, 8, 16)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, short, short, short, 2, 4, 8, 16, 32)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, ushort, ushort, ushort, 2, 4, 8, 16, 32)
CLP_DEFINE_FAMILY_(CLP_HALF_, half, float, ushort, 2, 4, 8, 16, 32)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, int, int, int, 4, 8, 16, 32, 64)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, uint, uint, uint, 4, 8, 16, 32, 64)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, float, float, float, 4, 8, 16, 32, 64)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, long, long, long, 8, 16, 32, 64, 128)
CLP_DEFINE_FAMILY_(CLP_PLAIN_, ulong, ulong, ulong, 8, 16, 32, 64, 128)
#ifdef CLP_HAVE_DOUBLE_
CLP_DEFINE_FAMILY_(CLP_PLAIN_, double, double, double, 8, 16, 32, 64, 128)
#else
CLP_DEFINE_FAMILY_(CLP_OPAQUE_, double, clp_unsupported_double_, ulong, 8, 16, 32, 64, 128)
#endif

CLP_DEFINE_(CLP_PLAIN_, ref_, uint, uint, 4, 1, 1, 4)

/* Zero-extended where addresses are narrower. */
CLP_DESCRIBE_(pointer_, CLP_GLOBAL_ void *, const volatile CLP_GLOBAL_ void *, CLP_NAME_(ulong), 8,
              1, 1)
CLP_CONVERT_(CLP_POINTER_, pointer_, , 1, 8)

/* The largest power of two that divides a promised alignment. */
CLP_INLINE_ unsigned clp_power_(size_t align_)
{
    return align_ == 0 ? 1U : (unsigned)(align_ & (~align_ + 1));
}

/* An access that is no part of a record. `order` is CLP_LITTLE_ or CLP_BIG_. */
#define CLP_LOAD_(tag, order, p, align)                                                        \
    CLP_IF_DECLARED_(tag, CLP_READ_(tag, order, p, CLP_PLACE_(0, 0, 1, 1), CLP_OF_(size, tag), \
                                    clp_power_(align), CLP_HERE_))
#define CLP_STORE_(tag, order, p, align, v) \
    CLP_IF_DECLARED_(                       \
        tag, CLP_WRITE_(tag, order, p, CLP_PLACE_(0, 0, 1, 1), clp_power_(align), v, CLP_HERE_))
#define CLP_LITTLE_SWAPS_ 0
#define CLP_BIG_SWAPS_ 1

#endif
