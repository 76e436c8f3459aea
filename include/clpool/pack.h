/* Placing objects that are all known at once, with little or no padding between them. Needs no
 * OpenCL header or call, and keeps no state, so any thread may call it.
 *
 * Offsets count from a base that must be a multiple of the largest alignment. The same input gives
 * the same offsets on every machine, but a later release may find better ones: store them with
 * bytes that you keep. */
#ifndef CLPOOL_PACK_H
#define CLPOOL_PACK_H

#include <clpool/base.h>

typedef struct clp_pack_object {
    uint64_t size;   /* need not be a multiple of `align`; may be 0 */
    uint64_t align;  /* a power of two; 0 means 1 */
    uint64_t offset; /* the result */
    uint64_t spare;  /* for later releases; must be zero */
} clp_pack_object;

/* Gives each object an aligned offset at which it overlaps no other, and stores the end of the last
 * in `*size`. For up to 12 objects no smaller size is possible. For more, it is never larger than
 * sorting by falling alignment gives, however ties are broken. The time is linear in `count`.
 *
 * Fails, changing nothing, with CLP_OUT_OF_HOST_MEMORY, or with CLP_INVALID_VALUE for a bad
 * alignment, a size beyond 64 bits, or more than 2^31 objects. */
CLP_API clp_status clp_pack(clp_pack_object *objects, size_t count, uint64_t *size);

typedef struct clp_pack_array {
    const void *data;    /* NULL gives zeros, as room for results */
    size_t count;        /* of elements; may be 0 */
    size_t element_size; /* such as sizeof(cl_float4) */

    /* A power of two. 0 means the largest, up to 128, that divides `element_size`: that suits every
     * OpenCL type, whatever the host's compiler makes of it. To make a sub-buffer of the array, ask
     * for the device's base alignment. */
    size_t align;

    size_t offset;     /* the result, in bytes */
    uint64_t spare[2]; /* for later releases; must be zero */
} clp_pack_array;

/* Places the arrays as clp_pack does and copies them into one block of `*size` bytes, ready for one
 * upload. Padding is zero. The block is yours to free().
 *
 * Returns NULL, changing nothing, where clp_pack fails or the size is beyond size_t. */
CLP_API void *clp_pack_arrays(clp_pack_array *arrays, size_t count, size_t *size, clp_status *err);

#endif
