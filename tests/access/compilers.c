/* The headers under other compilers, languages and versions than the build's own. */
#include "base/arith.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

/* `flags` is NULL-terminated. */
static test_output compile(const char *compiler, const char *source, const char *const *flags)
{
    const char *argv[40] = {compiler,
                            "-fsyntax-only",
                            "-Wall",
                            "-Wextra",
                            "-Werror",
                            "-I",
                            required_env("CLPOOL_INCLUDE"),
                            "-I",
                            required_env("ACCESS_DATA"),
                            "-I",
                            required_env("ACCESS_RECORDS")};
    size_t count = 11;
    while (*flags)
        argv[count++] = *flags++;
    argv[count] = scratch_file("source", source, strlen(source));
    return run_program(argv);
}

#define COMPILE(compiler, source, ...) \
    compile(compiler, source, (const char *const[]){__VA_ARGS__, NULL})
#define STRICT \
    "-Wpedantic", "-Wconversion", "-Wsign-conversion", "-Wshadow", "-Wcast-qual", "-Wundef"
#define AS_C "-xc", "-std=c11", STRICT
#define AS_CPP "-xc++", "-std=c++17", STRICT
#define AS_OPENCL "-xcl", "--target=spir64"

static void assert_compiled(test_output output)
{
    cr_assert_eq(output.status, 0, "%.3000s", output.err);
}

#define USE_ALL                                                            \
    "#include \"known.h\"\n#include \"awkward.h\"\n#include \"chain.h\"\n" \
    "int use(CLP_GLOBAL unsigned char *p, CLP_FAULTS) {\n"                 \
    "    to_reordered(p, p, 0); to_packed(p, p, 0); to_tight(p, p, 0);\n"  \
    "    to_tiled(p, p, 0); to_natural(p, p, 0); return awkward(p) + check_all(p);\n}\n"

Test(compilers, take_the_headers_as_strict_c_and_cpp)
{
    static const char source[] = "#include <errno.h>\n#include <math.h>\n" USE_ALL;
    assert_compiled(COMPILE("gcc", source, AS_C));
    assert_compiled(COMPILE("clang", source, AS_C));
    assert_compiled(COMPILE("g++", source, AS_CPP));
    assert_compiled(COMPILE("clang++", source, AS_CPP));
}

Test(compilers, take_the_headers_beside_opencl_hpp_from_version_120_to_300)
{
    static const char before[] =
        "#include <clpool/program.h>\n#include \"records.h\"\n#include <CL/opencl.hpp>\n";
    static const char after[] = "#include <CL/opencl.hpp>\n#include <clpool/program.h>\n" USE_ALL;
    assert_compiled(COMPILE("g++", before, AS_CPP, "-DCL_HPP_TARGET_OPENCL_VERSION=300"));
    assert_compiled(COMPILE("g++", after, AS_CPP, "-DCL_HPP_TARGET_OPENCL_VERSION=120",
                            "-DCL_HPP_MINIMUM_OPENCL_VERSION=120"));
}

Test(compilers, take_the_header_as_each_opencl_c_with_every_address_space)
{
    static const char source[] =
        USE_ALL "uint any(uchar *unqualified, local int *l, constant char *c) {\n"
                "    CLP_SET_RECORD(Tiled, unqualified, 0, CLP_GET_RECORD(Tiled, c, 0));\n"
                "    return CLP_LOAD(uint, unqualified) + *CLP_ADDRESS(Natural, key, l, 0);\n}\n";
    static const char *const versions[] = {"-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0"};
    for (size_t k = 0; k < CLP_COUNT(versions); k++)
        assert_compiled(COMPILE("clang", source, AS_OPENCL, versions[k],
                                k < 2 ? "-DCLP_CHECKED" : "-UCLP_CHECKED"));
    assert_compiled(
        COMPILE("clang", source, AS_OPENCL, "-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64"));
}

#define USE_GROUP                                                              \
    "kernel void write(global uchar *p) {\n    CLP_STAGE(Tight, stage, 64);\n" \
    "    CLP_GROUP_SET_RECORD(Tight, p, 0, 64, stage, CLP_GET_RECORD(Tight, p, 99));\n}\n"

Test(compilers, take_the_header_as_cpp_for_opencl)
{
    assert_compiled(COMPILE("clang", USE_ALL USE_GROUP, AS_OPENCL, "-cl-std=CLC++"));
}

/* The system's headers come first, since they need the extensions. */
Test(compilers, take_the_headers_with_no_gnu_extension_as_visual_studio_must)
{
    static const char source[] =
        "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl.h>\n#include <string.h>\n"
        "#undef __GNUC__\n#undef __clang__\n#undef _Pragma\n#define _MSC_VER 1930\n"
        "#pragma GCC poison __attribute__ __extension__ __typeof__ __builtin_constant_p\n"
        "#pragma GCC poison __builtin_memcpy __builtin_offsetof _Pragma\n"
        "#include <clpool/program.h>\n#include \"known.h\"\n#include \"awkward.h\"\n"
        "int use(unsigned char *p) { return awkward(p) + check_all(p); }\n"
        "clp_layout *make(void) { return CLP_CREATE_LAYOUT(Tree, NULL); }\n";
    assert_compiled(COMPILE("clang", source, AS_C, "-Wgnu", "-Wno-builtin-macro-redefined"));
    assert_compiled(COMPILE("clang++", source, AS_CPP, "-Wgnu", "-Wno-builtin-macro-redefined"));
}

static size_t stores_on_amd(const char *processor, const char *split)
{
    static const char source[] =
        "#include <clpool/access.h>\n"
        "kernel void run(global uchar *p, ulong v) { CLP_STORE(ulong, p, v); }\n";
    const test_output output =
        RUN("clang", "-xcl", "--target=amdgcn-amd-amdhsa", processor, split, "-nogpulib", "-O2",
            "-S", "-o-", "-I", required_env("CLPOOL_INCLUDE"),
            scratch_file("source", source, strlen(source)));
    assert_compiled(output);
    size_t count = 0;
    for (const char *at = output.out; (at = strstr(at, "_store_")) != NULL; at++)
        count++;
    return count;
}

Test(compilers, store_a_misaligned_ulong_at_once_on_amds_gpus)
{
    cr_assert_eq(stores_on_amd("-mcpu=gfx803", "-UCLP_SPLIT"), 1);
    cr_assert_eq(stores_on_amd("-mcpu=gfx1030", "-UCLP_SPLIT"), 1);
    cr_assert_gt(stores_on_amd("-mcpu=gfx1030", "-DCLP_SPLIT=CLP_SPLIT_WORDS"), 1);
}

static void assert_refused(test_output output, const char *words)
{
    cr_assert(output.status != 0 && strstr(output.err, words), "%.3000s", output.err);
}

Test(compilers, refuse_the_address_of_a_field_that_may_be_misaligned)
{
    static const char source[] =
        "#include \"records.h\"\nvoid *f(void *p) { return CLP_ADDRESS(Thirteen, a, p, 0); }\n";
#define REMEDY "aligned: set its keep_aligned, or give clpool generate --keep-aligned"
    assert_refused(COMPILE("gcc", source, AS_C), "does not keep Thirteen.a " REMEDY);
    assert_refused(COMPILE("g++", source, AS_CPP), REMEDY);
    assert_refused(COMPILE("clang", source, AS_OPENCL), "does not keep Thirteen.a " REMEDY);
}

/* Warnings are off, so only an error stops these. */
static test_output compile_use(const char *compiler, const char *parameter, const char *use)
{
    char source[512];
    snprintf(source, sizeof source,
             "#include \"records.h\"\nvoid f(%s, CLP_RECORD(Tight) r) { (void)%s; }\n", parameter,
             use);
    return COMPILE(compiler, source, "-w", strchr(compiler, '+') ? "-xc++" : "-xc");
}

static const char *const host_compilers[] = {"gcc", "clang", "g++", "clang++"};

Test(compilers, refuse_a_cl_mem_for_an_address)
{
    static const char *const uses[] = {
        "CLP_LOAD(uint, p)",
        "CLP_SET(Tight, key, p, 0, 1)",
        "CLP_ADDRESS(Natural, key, p, 0)",
        "CLP_GET_RECORD(Tight, p, 0)",
        "CLP_SET_RECORD(Tight, p, 0, r)",
    };
    for (size_t k = 0; k < CLP_COUNT(uses); k++)
        for (size_t c = 0; c < CLP_COUNT(host_compilers); c++)
            assert_refused(compile_use(host_compilers[c], "const cl_mem p", uses[k]),
                           "a_cl_mem_is_no_address");
}

Test(compilers, refuse_a_misspelt_type_record_or_field)
{
    static const char *const uses[][2] = {
        {"CLP_LOAD(unit, p)", "unit"},
        {"CLP_GET(Tight, kye, p, 0)", "Tight.kye: the record has no such field"},
        {"CLP_SET(Tihgt, key, p, 0, 1)", "Tihgt_CLP_key"},
        {"CLP_GET_RECORD(Tihgt, p, 0)", "Tihgt"},
        {"CLP_SET_RECORD(Tihgt, p, 0, r)", "Tihgt"},
    };
    for (size_t k = 0; k < CLP_COUNT(uses); k++) {
        assert_refused(compile_use("gcc", "void *p", uses[k][0]), uses[k][1]);
        assert_refused(compile_use("clang", "void *p", uses[k][0]), uses[k][1]);
    }
}

Test(compilers, refuse_what_a_field_or_a_record_cannot_do)
{
    static const char *const uses[][2] = {
        {"(void)CLP_ADDRESS(Ip, length, p, 0)", "Ip.length has no address"},
        {"(void)CLP_BYTES_WITH_TAIL(Ip, 1)", "Ip has no tail"},
        {"(void)CLP_CONVERT_RECORD(Ip, Brief, CLP_GET_RECORD(Brief, p, 0))",
         "Brief.version: the record has no such field"},
        {"CLP_STAGE(Entry, s, 1); CLP_GROUP_SET_RECORD(Entry, p, 0, 1, s, CLP_GET_RECORD(Entry, p, "
         "0))",
         "Entry has a tail"},
    };
    for (size_t k = 0; k < CLP_COUNT(uses); k++) {
        char source[256];
        snprintf(source, sizeof source,
                 "#include \"formats.h\"\nkernel void f(global char *p) { %s; }\n", uses[k][0]);
        assert_refused(COMPILE("clang", source, AS_OPENCL), uses[k][1]);
    }
}

Test(compilers, take_any_expression_for_an_address)
{
    static const char source[] =
        "#include \"records.h\"\n"
        "cl_ulong f(const char *p, volatile int *v, void *any) {\n"
        "    char array[64] = {0};\n"
        "    CLP_STORE(int, v++, 1);\n"
        "#ifndef __cplusplus\n"
        "    CLP_STORE(int, v, CLP_LOAD(int, &(int){*p}));\n"
        "#endif\n"
        "    CLP_SET(Tight, key, CLP_LOAD(pointer, any), 0, CLP_LOAD(uint, p += 4));\n"
        "    return CLP_GET(Tight, key, array, 0) + CLP_LOAD(uchar, &array) +\n"
        "           CLP_LOAD(uint, \"text\");\n}\n";
    for (size_t c = 0; c < CLP_COUNT(host_compilers); c++)
        assert_compiled(strchr(host_compilers[c], '+') ? COMPILE(host_compilers[c], source, AS_CPP)
                                                       : COMPILE(host_compilers[c], source, AS_C));
}

Test(compilers, refuse_an_array_without_an_index)
{
    static const char source[] =
        "#include \"records.h\"\nfloat f(void *p) { return CLP_GET(Tight, weights, p, 0); }\n";
    assert_refused(COMPILE("gcc", source, AS_C), "too few arguments");
}

Test(compilers, refuse_a_big_endian_device_and_an_unknown_split)
{
    static const char source[] = "#include <clpool/access.h>\n";
    assert_refused(COMPILE("clang", source, "-xcl", "--target=powerpc64"), "little-endian");
    assert_refused(COMPILE("clang", source, AS_OPENCL, "-DCLP_SPLIT=words"), "CLP_SPLIT must be");
}
