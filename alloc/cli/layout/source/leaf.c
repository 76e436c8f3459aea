#include "leaf.h"

#include "base/arith.h"
#include "cli/layout/memory.h"
#include "source.h"

#include <stdlib.h>
#include <string.h>

void member_warn(member *m, member_hazard hazard, const char *what, const char *advice)
{
    if (m->hazard >= hazard)
        return;
    m->warning = text("%s %s; %s", *m->name ? text("field '%s'", m->path) : "it", what, advice);
    m->hazard = hazard;
}

typedef struct scalar {
    const char *name;
    uint64_t size;
    member_kind kind;
} scalar;

static const scalar scalars[] = {
    {"char", 1, MEMBER_INTEGER},   {"uchar", 1, MEMBER_INTEGER}, {"short", 2, MEMBER_INTEGER},
    {"ushort", 2, MEMBER_INTEGER}, {"int", 4, MEMBER_INTEGER},   {"uint", 4, MEMBER_INTEGER},
    {"long", 8, MEMBER_INTEGER},   {"ulong", 8, MEMBER_INTEGER}, {"half", 2, MEMBER_FLOAT},
    {"float", 4, MEMBER_FLOAT},    {"double", 8, MEMBER_FLOAT},
};

/* The lane of an OpenCL type such as "float4", or NULL if it is none. */
static const scalar *find_scalar(const char *type)
{
    const size_t letters = strcspn(type, "0123456789");
    if (type[letters + strspn(type + letters, "0123456789")] != '\0')
        return NULL;
    for (size_t i = 0; i < CLP_COUNT(scalars); i++)
        if (strlen(scalars[i].name) == letters && !strncmp(scalars[i].name, type, letters))
            return &scalars[i];
    return NULL;
}

/* Makes `m` that OpenCL type, if it has the right size. */
static bool become(member *m, const char *type)
{
    const scalar *const lane = find_scalar(type);
    const uint64_t lanes = lane ? clp_max(strtoul(type + strlen(lane->name), NULL, 10), 1) : 0;
    if (!lane || lanes > 16 || lane->size * (lanes == 3 ? 4 : lanes) != m->element_size)
        return false;
    m->type = type;
    m->kind = lane->kind;
    m->lane_size = lane->size;
    m->lanes = lanes;
    return true;
}

/* The OpenCL scalar with the same bytes, or "". */
static const char *scalar_name(CXType type)
{
    const bool is_float = type.kind == CXType_Float || type.kind == CXType_Double ||
                          type.kind == CXType_Half || type.kind == CXType_Float16;
    const bool is_unsigned = type.kind >= CXType_Bool && type.kind <= CXType_UInt128;
    if (!is_float && !(type.kind >= CXType_Bool && type.kind <= CXType_Int128))
        return "";
    for (size_t i = 0; i < CLP_COUNT(scalars); i++)
        if ((long long)scalars[i].size == clang_Type_getSizeOf(type) &&
            (scalars[i].kind == MEMBER_FLOAT) == is_float &&
            (*scalars[i].name == 'u') == (is_unsigned && type.kind != CXType_Char_U))
            return scalars[i].name;
    return "";
}

static void read_pointer(member *m, CXType type)
{
    const enum CXTypeKind target = clang_getPointeeType(type).kind;
    become(m, m->element_size == 8 ? "ulong" : "uint");
    m->type = m->element_size == 8 ? "pointer" : m->type;
    if (target == CXType_FunctionProto || target == CXType_FunctionNoProto)
        member_warn(m, HAZARD_UNSHAREABLE, "is a function pointer, which OpenCL C does not have",
                    "use a uint (cl_uint on the host) that selects the function");
    else
        member_warn(m, HAZARD_RISKY, "is a pointer, which the other side can follow only into SVM",
                    "elsewhere use an index or offset in a ulong (cl_ulong on the host)");
}

static void warn_of_width(member *m, CXType type, const type_names *names, bool is_device)
{
    const char *const safe = text("use %s (cl_%s on the host)", m->type, m->type);
    if (type.kind == CXType_Bool)
        member_warn(m, is_device ? HAZARD_UNSHAREABLE : HAZARD_HOST_ONLY,
                    "is a bool, whose size is up to each compiler",
                    "use uchar (cl_uchar on the host), or uint to match a 4-byte cl_bool");
    else if (names->varying)
        member_warn(m, HAZARD_UNSHAREABLE,
                    text("is a %s, whose size follows each side's address width", names->varying),
                    *m->type == 'u' ? "use ulong or uint (cl_ulong or cl_uint on the host)"
                                    : "use long or int (cl_long or cl_int on the host)");
    else if (!is_device && !names->fixed_width &&
             (type.kind == CXType_Long || type.kind == CXType_ULong))
        member_warn(m, HAZARD_RISKY, "is a long, which has 4 bytes on Windows and on 32-bit hosts",
                    type.kind == CXType_Long ? "use cl_long" : "use cl_ulong");
    else if (type.kind == CXType_Enum && is_device)
        member_warn(m, HAZARD_RISKY, "is an enum, whose size is up to each compiler", safe);
}

const char *leaf_type_name(CXType type)
{
    if (type.kind == CXType_Enum)
        return scalar_name(
            clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type))));
    if (type.kind == CXType_Vector || type.kind == CXType_ExtVector)
        return text("%s%lld", scalar_name(clang_getCanonicalType(clang_getElementType(type))),
                    clang_getNumElements(type));
    return scalar_name(type);
}

static void read_number(member *m, CXType type, const type_names *names, bool is_device)
{
    if (become(m, leaf_type_name(type))) {
        warn_of_width(m, type, names, is_device);
        return;
    }
    m->lane_size = m->element_size;
    m->lanes = 1;
    member_warn(
        m, HAZARD_UNSHAREABLE,
        text("is a %s, which OpenCL C cannot share", take_string(clang_getTypeSpelling(type))),
        type.kind == CXType_LongDouble ? "use double (cl_double on the host)"
        : type.kind == CXType_Complex
            ? "use float2 or double2 (cl_float2 or cl_double2 on the host)"
            : "use long or ulong (cl_long or cl_ulong on the host)");
}

void type_names_add(type_names *names, const char *name)
{
    static const char *const varying[] = {"size_t",   "ssize_t",   "ptrdiff_t",
                                          "intptr_t", "uintptr_t", "wchar_t"};
    /* The outermost counts, since cl_float3 is a cl_float4. */
    if (!names->opencl && !strncmp(name, "cl_", 3) && find_scalar(name + 3))
        names->opencl = name + 3;
    names->fixed_width |= names->opencl || strstr(name, "int64_t");
    for (size_t i = 0; i < CLP_COUNT(varying); i++)
        if (!names->varying && !strcmp(name, varying[i]))
            names->varying = varying[i];
}

bool leaf_read(member *m, CXType type, const type_names *names, bool is_device)
{
    if (m->parent && names->opencl && !names->varying && become(m, names->opencl))
        return true;
    if (type.kind == CXType_Pointer)
        read_pointer(m, type);
    else if (type.kind != CXType_Record)
        read_number(m, type, names, is_device);
    return type.kind != CXType_Record;
}
