/* The types that a field can have. Sizes are OpenCL C's own, on every host and device. */
#ifndef CLP_LAYOUT_TYPES_H
#define CLP_LAYOUT_TYPES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct clp_type {
    const char *scalar; /* "float", for float, float4 and packed_float3; "pointer"; or "ref" */
    uint32_t lane;      /* bytes */
    uint32_t lanes;
    bool packed; /* a three-vector with no room for a fourth lane */
} clp_type;

enum { CLP_TYPE_NAME_BYTES = sizeof "packed_ushort3" };

/* Returns false if `name` is no such type. */
bool clp_type_parse(const char *name, clp_type *type);

void clp_type_name(clp_type type, char name[CLP_TYPE_NAME_BYTES]);

/* For a name that is no such type: why not, and what to use in its place. */
const char *clp_type_advice(const char *name);

/* The bytes that hold a value. */
static inline uint32_t clp_type_bytes(clp_type type)
{
    return type.lane * type.lanes;
}

/* The bytes that it takes in a record. */
static inline uint32_t clp_type_size(clp_type type)
{
    return type.lane * (type.lanes == 3 && !type.packed ? 4 : type.lanes);
}

static inline uint32_t clp_type_align(clp_type type)
{
    return type.packed ? type.lane : clp_type_size(type);
}

bool clp_type_is_pointer(clp_type type);

/* Whether OpenCL C itself has a type of this name. */
bool clp_type_is_keyword(clp_type type);

/* From char to ulong, and no vector. */
bool clp_type_is_integer(clp_type type);

/* The unsigned integer of so many bytes, a power of two; above 8, a vector of ulong. */
clp_type clp_type_unsigned(uint32_t bytes);

#endif
