#include "layout/names.h"

#include "layout/types.h"

#include <clpool/layout.h>

#include <string.h>

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* Each has a space on either side. Those that start with an underscore, and OpenCL C's scalar and
 * vector types, are found by rule. */
static const char keywords[] =
    /* C, to C23, and its preprocessor */
    " alignas alignof asm auto bool break case const constexpr continue default defined do else"
    " enum extern false for goto if inline nullptr register restrict return signed sizeof static"
    " static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned"
    " void volatile while"
    /* C++, to C++20 */
    " and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield"
    " compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export"
    " friend mutable namespace new noexcept not not_eq operator or or_eq private protected public"
    " reinterpret_cast requires static_cast template this throw try typeid typename using virtual"
    " wchar_t xor xor_eq"
    /* OpenCL C, to 3.0 */
    " addrspace_cast constant event_t generic global image1d_array_t image1d_buffer_t image1d_t"
    " image2d_array_depth_t image2d_array_msaa_depth_t image2d_array_msaa_t image2d_array_t"
    " image2d_depth_t image2d_msaa_depth_t image2d_msaa_t image2d_t image3d_t intptr_t kernel local"
    " pipe ptrdiff_t read_only read_write sampler_t size_t uintptr_t vec_step write_only ";

static bool is_keyword(const char *name)
{
    clp_type type;
    if (clp_type_parse(name, &type))
        return clp_type_is_keyword(type);
    const size_t length = strlen(name);
    for (const char *at = keywords; (at = strstr(at, name)) != NULL; at++) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

const char *clp_field_name_problem(const char *name)
{
    if (!name || !*name)
        return "is empty";
    if (strnlen(name, CLP_LAYOUT_MAX_NAME + 1) > CLP_LAYOUT_MAX_NAME)
        return "is longer than 255 characters";
    if (strchr(DIGITS, *name) || name[strspn(name, "_abcdefghijklmnopqrstuvwxyz" UPPER DIGITS)])
        return "is not an identifier";
    if (is_keyword(name))
        return "is a keyword of C, C++ or OpenCL C";
    if ((name[0] == '_' && name[1] && strchr("_" UPPER, name[1])) || starts_with(name, "_cl_"))
        return "is reserved for compilers and their keywords";
    if (starts_with(name, "clp_") || starts_with(name, "CLP_"))
        return "is reserved for clpool";
    return NULL;
}

const char *clp_record_name_problem(const char *name)
{
    const char *const problem = clp_field_name_problem(name);
    if (problem)
        return problem;
    /* It parts a record's name from a field's, so that no two pairs make one name. */
    return strstr(name, "_CLP") ? "contains _CLP, which is reserved for clpool" : NULL;
}
