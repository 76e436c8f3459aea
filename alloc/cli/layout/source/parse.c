/* One run of the compiler. */
#include "cli/layout/memory.h"
#include "source.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OWN_FLAGS = 32 };

const char *take_string(CXString string)
{
    const char *const bytes = clang_getCString(string);
    const char *const copy = text("%s", bytes ? bytes : "");
    clang_disposeString(string);
    return copy;
}

bool first_token(CXCursor cursor, CXToken *token)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
    const CXSourceLocation start = clang_getRangeStart(clang_getCursorExtent(cursor));
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit, clang_getRange(start, start), &tokens, &count);
    if (count > 0)
        *token = *tokens;
    clang_disposeTokens(unit, tokens, count);
    return count > 0;
}

static const char **add(const char **end, const char *const *flags)
{
    while (*flags)
        *end++ = *flags++;
    return end;
}
#define ADD(end, ...) add(end, (const char *const[]){__VA_ARGS__, NULL})

/* libclang looks for <stddef.h> and the OpenCL built-ins beside its own file, which fails where a
 * distribution has moved that. */
static const char **add_resource_folder(const char **end)
{
    const char *const version = strstr(take_string(clang_getClangVersion()), "version ");
    const char *const pattern =
        text(CLI_LLVM_PREFIX "/lib*/clang/%d*", version ? atoi(version + strlen("version ")) : 0);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return end;
    end = ADD(end, text("-resource-dir=%s", found.gl_pathv[0]),
              text("-idirafter%s/include", found.gl_pathv[0]));
    globfree(&found);
    return end;
}

static const char **add_device_flags(const char **end, unsigned ways, const char *standard)
{
    standard = standard ? standard : ways & AS_OPENCL_2 ? "CL2.0" : "CL1.2";
    const int version = matches(standard, "??1.?")          ? 120
                        : matches(standard, "*@(3.0|2021)") ? 300
                                                            : 200;
    end = ADD(end, "-xcl", "--target=spir64", "-nostdlibinc", "-fasm", "-D__IMAGE_SUPPORT__=1",
              text("-cl-std=%s", standard), text("-D__OPENCL_VERSION__=%d", version));
    end = ADD(end, "-include" STAND_INS "/permissive.h", "-isystem" STAND_INS "/device");
    if (ways & WITH_ACCESSORS)
        end = ADD(end, "-include" STAND_INS "/device/clpool/access.h");
    return ways & WITH_CL_TYPES ? ADD(end, "-include" STAND_INS "/device/CL/cl.h") : end;
}

static const char **add_host_flags(const char **end, unsigned ways, const char *standard,
                                   const char *target)
{
    standard = standard ? standard : ways & AS_CPP ? "gnu++17" : "gnu17";
    end = ADD(end, ways & AS_CPP ? "-xc++" : "-xc", text("-std=%s", standard));
    if (target)
        end = ADD(end, text("--target=%s", target));

    /* Microsoft's compiler lacks these macros, which would give cl_float4 an aligned member. */
    if (target && (strstr(target, "windows") || strstr(target, "win32")) && !strstr(target, "gnu"))
        end = ADD(end, "-U__MMX__", "-U__SSE__", "-U__SSE2__");
    if (ways & WITH_STAND_INS)
        end = ADD(end, "-nostdlibinc", "-idirafter/usr/local/include", "-idirafter/usr/include");
    end = ADD(end, "-idirafter" STAND_INS "/apple", "-idirafter" CLI_INSTALLED_HEADERS,
              "-idirafter" CLI_SOURCE_HEADERS);
    if (ways & WITH_CL_TYPES)
        end = ADD(end, "-include" STAND_INS "/cl_types.h");
    return ways & WITH_KERNEL_TYPES ? ADD(end, "-include" STAND_INS "/kernel_types.h") : end;
}

static int command_line(const source *s, const char **flags)
{
    const char **end = ADD(flags, "-w", "-ferror-limit=0", "-fno-spell-checking");
    end = add_resource_folder(end);
    end = s->is_device ? add_device_flags(end, s->ways, s->build.standard)
                       : add_host_flags(end, s->ways, s->build.standard, s->options->host_target);
    if (s->ways & WITH_STAND_INS)
        end = ADD(end, "-ffreestanding", "-isystem" STAND_INS "/libc");
    for (size_t i = 0; i < s->build.flags.count; i++)
        *end++ = s->build.flags.words[i];
    return (int)(end - flags);
}

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data)
{
    (void)stack, (void)depth;
    source *const s = data;
    s->num_included++;
    s->lacks_headers |= !strcmp(take_string(clang_getFileName(file)), STAND_INS "/libc.h");
}

void source_parse(source *s)
{
    const char **const flags = lasting(MAX_OWN_FLAGS + s->build.flags.count, sizeof *flags);
    const int count = command_line(s, flags);
    s->index = clang_createIndex(0, 0);
    s->unit = clang_parseTranslationUnit(s->index, s->files[0].Filename, flags, count, s->files,
                                         s->num_files, CXTranslationUnit_None);
    if (!s->unit)
        return;
    clang_getInclusions(s->unit, note_inclusion, s);
    errors_collect(s);
}
