#include "layout/types.h"

#include "base/arith.h"

#include <stdio.h>
#include <string.h>

static const clp_type pointer = {"pointer", 8, 1, false}, ref = {"ref", 4, 1, false};

enum { INTEGERS = 8 }; /* the first of these, signed and unsigned in turn */
static const struct {
    const char *name;
    uint32_t size;
} scalars[] = {
    {"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"int", 4},    {"uint", 4},
    {"long", 8}, {"ulong", 8}, {"half", 2},  {"float", 4},  {"double", 8},
};

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* 0 if `suffix` is no vector's. */
static uint32_t lanes_of(const char *suffix)
{
    static const char *const suffixes[] = {[1] = "", "2", "3", "4", [8] = "8", [16] = "16"};
    for (uint32_t lanes = 1; lanes < CLP_COUNT(suffixes); lanes++) {
        if (suffixes[lanes] && strcmp(suffix, suffixes[lanes]) == 0)
            return lanes;
    }
    return 0;
}

bool clp_type_parse(const char *name, clp_type *type)
{
    if (strcmp(name, pointer.scalar) == 0 || strcmp(name, ref.scalar) == 0) {
        *type = strcmp(name, ref.scalar) == 0 ? ref : pointer;
        return true;
    }
    const char *const unpacked = after(name, "packed_");
    for (size_t i = 0; i < CLP_COUNT(scalars); i++) {
        const char *const suffix = after(unpacked ? unpacked : name, scalars[i].name);
        if (suffix) {
            *type =
                (clp_type){scalars[i].name, scalars[i].size, lanes_of(suffix), unpacked != NULL};
            return unpacked ? type->lanes == 3 : type->lanes != 0;
        }
    }
    return false;
}

void clp_type_name(clp_type type, char name[CLP_TYPE_NAME_BYTES])
{
    if (type.lanes == 1)
        snprintf(name, CLP_TYPE_NAME_BYTES, "%s", type.scalar);
    else
        snprintf(name, CLP_TYPE_NAME_BYTES, "%s%s%u", type.packed ? "packed_" : "", type.scalar,
                 type.lanes);
}

const char *clp_type_advice(const char *name)
{
    static const struct {
        const char *prefix, *advice;
    } unsafe[] = {
        {"bool", "its size is up to each compiler; use uchar"},
        {"_Bool", "its size is up to each compiler; use uchar"},
        {"cl_bool", "it takes 4 bytes, and a device's bool need not; use uint or uchar"},
        {"size_t", "its size follows the address width; use ulong"},
        {"uintptr_t", "its size follows the address width; use ulong or pointer"},
        {"intptr_t", "its size follows the address width; use long or pointer"},
        {"ptrdiff_t", "its size follows the address width; use long"},
        {"enum", "its size is up to each compiler; use int"},
        {"cl_", "types have their OpenCL C names here; use uint for cl_uint, and so on"},
    };
    if (strchr(name, '*'))
        return "its size follows the address width; use pointer";
    for (size_t i = 0; i < CLP_COUNT(unsafe); i++) {
        if (after(name, unsafe[i].prefix))
            return unsafe[i].advice;
    }
    return "use a one-word type of OpenCL C, such as uint or float4, or packed_float3, pointer or "
           "ref";
}

bool clp_type_is_pointer(clp_type type)
{
    return type.scalar == pointer.scalar;
}

bool clp_type_is_keyword(clp_type type)
{
    return !type.packed && type.scalar != pointer.scalar && type.scalar != ref.scalar;
}

bool clp_type_is_integer(clp_type type)
{
    for (size_t i = 0; i < INTEGERS; i++) {
        if (type.scalar == scalars[i].name)
            return type.lanes == 1;
    }
    return false;
}

clp_type clp_type_unsigned(uint32_t bytes)
{
    const uint32_t lane = (uint32_t)clp_min(bytes, 8);
    return (clp_type){scalars[2 * clp_lowest_bit(lane) + 1].name, lane, bytes / lane, false};
}
