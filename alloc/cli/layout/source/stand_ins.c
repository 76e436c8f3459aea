/* Headers that exist only in memory, in these folders under STAND_INS:
 *
 *   apple   Apple's names for the OpenCL headers
 *   libc    empty C, POSIX and C++ headers, for a target whose own are missing
 *   device  clpool's own; and the host's type names, for a header that is read as OpenCL C
 *
 * This machine's C library would give another target wrong sizes. The compiler's freestanding
 * <stdint.h> and the like give right ones. */
#include "base/arith.h"
#include "cli/layout/memory.h"
#include "program/source.h"
#include "source.h"

#include <string.h>

static const char libc_headers[] =
    "assert.h complex.h ctype.h dirent.h dlfcn.h errno.h fcntl.h fenv.h intrin.h inttypes.h "
    "locale.h malloc.h math.h memory.h pthread.h semaphore.h setjmp.h signal.h stdio.h stdlib.h "
    "string.h strings.h sys/mman.h sys/stat.h sys/time.h sys/types.h threads.h time.h unistd.h "
    "wchar.h wctype.h windows.h "
    "algorithm array atomic bitset cassert cctype cerrno cfloat chrono cinttypes climits cmath "
    "complex condition_variable cstdarg cstddef cstdint cstdio cstdlib cstring ctime deque "
    "exception filesystem fstream functional future initializer_list iomanip ios iosfwd iostream "
    "istream iterator limits list map memory mutex new numeric optional ostream queue random set "
    "span sstream stack stdexcept string string_view thread tuple type_traits unordered_map "
    "unordered_set utility variant vector ";

/* What is the same in every C library. */
static const char libc[] =
    "#pragma once\n"
    "#include <stdint.h>\n"
    "#ifndef __OPENCL_VERSION__\n"
    "#include <float.h>\n"
    "#include <limits.h>\n"
    "#include <stddef.h>\n"
    "#endif\n"
    "typedef struct clp_file FILE;\n"
    "#ifdef __cplusplus\n"
    "namespace std {\n"
    "using ::size_t; using ::ptrdiff_t; using ::intptr_t; using ::uintptr_t;\n"
    "using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t;\n"
    "using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;\n"
    "template <class T, size_t N> struct array { T _M_elems[N]; };\n"
    "}\n"
    "#else\n"
    "#define static_assert _Static_assert\n"
    "#endif\n";

/* Admits what OpenCL C forbids, so that the field can be named and explained. */
static const char permissive[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable\n"
    "#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable\n"
    "#pragma OPENCL EXTENSION __cl_clang_non_portable_kernel_param_types : enable\n";

static const char cl_types_for_device[] =
    "#pragma once\n"
    "#include <stdint.h>\n"
    "#define CLP_EACH_(T) typedef T cl_##T; typedef T##2 cl_##T##2; typedef T##3 cl_##T##3; "
    "typedef T##4 cl_##T##4; typedef T##8 cl_##T##8; typedef T##16 cl_##T##16;\n"
    "CLP_EACH_(char) CLP_EACH_(uchar) CLP_EACH_(short) CLP_EACH_(ushort) CLP_EACH_(int)\n"
    "CLP_EACH_(uint) CLP_EACH_(long) CLP_EACH_(ulong) CLP_EACH_(half) CLP_EACH_(float)\n"
    "CLP_EACH_(double)\n"
    "#undef CLP_EACH_\n"
    "typedef uint cl_bool;\n";

static const char cl_types_for_host[] = "#include <CL/cl.h>\n"
                                        "#include <stdbool.h>\n";

static const char kernel_types_for_host[] =
    "#include <CL/cl.h>\n"
    "#include <stdbool.h>\n"
    "#define CLP_EACH_(T) typedef cl_##T##2 T##2; typedef cl_##T##3 T##3; "
    "typedef cl_##T##4 T##4; typedef cl_##T##8 T##8; typedef cl_##T##16 T##16;\n"
    "CLP_EACH_(char) CLP_EACH_(uchar) CLP_EACH_(short) CLP_EACH_(ushort) CLP_EACH_(int)\n"
    "CLP_EACH_(uint) CLP_EACH_(long) CLP_EACH_(ulong) CLP_EACH_(float) CLP_EACH_(double)\n"
    "#undef CLP_EACH_\n"
    "#define uchar cl_uchar\n"
    "#define ushort cl_ushort\n"
    "#define uint cl_uint\n"
    "#define ulong cl_ulong\n"
    "#define half cl_half\n";

static const char *const fixed[][2] = {
    {"libc.h", libc},
    {"permissive.h", permissive},
    {"cl_types.h", cl_types_for_host},
    {"kernel_types.h", kernel_types_for_host},
    {"device/CL/cl_platform.h", cl_types_for_device},
    {"device/CL/cl.h", "#include <CL/cl_platform.h>\n"},
    {"device/CL/opencl.h", "#include <CL/cl_platform.h>\n"},
    {"device/clpool/heap/tables.h", "#include <clpool/heap.h>\n"},
    {"apple/OpenCL/cl.h", "#include <CL/cl.h>\n"},
    {"apple/OpenCL/opencl.h", "#include <CL/opencl.h>\n"},
};

static struct CXUnsavedFile header(const char *name, const char *contents)
{
    return (struct CXUnsavedFile){text(STAND_INS "/%s", name), contents, strlen(contents)};
}

struct CXUnsavedFile *stand_ins_after(const struct CXUnsavedFile *file, unsigned *count)
{
    struct CXUnsavedFile *const files =
        lasting(3 + CLP_COUNT(fixed) + sizeof libc_headers / 2, sizeof *files);
    unsigned n = 0;
    files[n++] = *file;
    files[n++] = header("device/clpool/access.h", clp_access_header);
    files[n++] =
        header("device/clpool/heap.h", text("#include <clpool/access.h>\n%s", clp_heap_header));
    for (size_t i = 0; i < CLP_COUNT(fixed); i++)
        files[n++] = header(fixed[i][0], fixed[i][1]);
    for (const char *name = libc_headers; *name; name = strchr(name, ' ') + 1)
        files[n++] = header(text("libc/%.*s", (int)strcspn(name, " "), name),
                            "#include \"" STAND_INS "/libc.h\"\n");
    *count = n;
    return files;
}
