/* One run of the compiler. Real kernels are seldom free of errors outside their own build, so
 * errors that cannot change a struct are told from those that can. */
#include "memory.h"
#include "source.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OWN_FLAGS = 32, MAX_QUOTED_LINE = 200 };

const char *take_string(CXString string)
{
    const char *const bytes = clang_getCString(string);
    const char *const copy = text("%s", bytes ? bytes : "");
    clang_disposeString(string);
    return copy;
}

/* ---- The command line ---- */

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

static const char **add_device_flags(const char **end, unsigned ways)
{
    end = ADD(end, "-xcl", "--target=spir64", "-nostdlibinc", "-D__IMAGE_SUPPORT__=1",
              "-include" STAND_INS "/permissive.h", "-isystem" STAND_INS "/device");
    end = ways & AS_OPENCL_2 ? ADD(end, "-cl-std=CL2.0", "-D__OPENCL_VERSION__=200")
                             : ADD(end, "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120");
    return ways & WITH_CL_TYPES ? ADD(end, "-include" STAND_INS "/device/CL/cl.h") : end;
}

static const char **add_host_flags(const char **end, unsigned ways, const char *target)
{
    end = ways & AS_CPP ? ADD(end, "-xc++", "-std=gnu++17") : ADD(end, "-xc", "-std=gnu17");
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
    end = s->is_device ? add_device_flags(end, s->ways)
                       : add_host_flags(end, s->ways, s->options->host_target);
    if (s->ways & WITH_STAND_INS)
        end = ADD(end, "-ffreestanding", "-isystem" STAND_INS "/libc");
    for (size_t i = 0; i < s->options->num_flags; i++)
        *end++ = s->options->flags[i];
    return (int)(end - flags);
}

/* ---- Errors ---- */

/* The compiler's message, with the line that it speaks of. */
static const char *error_text(const source *s, CXDiagnostic diagnostic, const source_error *e)
{
    const char *const message = take_string(clang_formatDiagnostic(
        diagnostic, CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn));
    size_t size = 0;
    const char *const bytes = e->file ? clang_getFileContents(s->unit, e->file, &size) : NULL;
    if (!bytes || e->offset > size)
        return message;
    size_t begin = e->offset, end = e->offset;
    while (begin > 0 && ((unsigned char)bytes[begin - 1] >= ' ' || bytes[begin - 1] == '\t'))
        begin--;
    while (end < size && ((unsigned char)bytes[end] >= ' ' || bytes[end] == '\t'))
        end++;
    if (begin == end || end - begin > MAX_QUOTED_LINE)
        return message;
    return text("%s\n  | %.*s", message, (int)(end - begin), bytes + begin);
}

static error_stage stage_of(CXDiagnostic diagnostic, const char *message)
{
    const char *const category = take_string(clang_getDiagnosticCategoryText(diagnostic));
    if (clang_getDiagnosticSeverity(diagnostic) == CXDiagnostic_Fatal ||
        strstr(category, "Preprocessor") || strstr(category, "User-Defined"))
        return STAGE_PREPROCESSOR;

    /* The parser reports an unknown base class as if it were bad syntax. */
    return strstr(category, "Parse") && !strstr(message, "expected class name") ? STAGE_SYNTAX
                                                                                : STAGE_MEANING;
}

static void errors_collect(source *s)
{
    const unsigned count = clang_getNumDiagnostics(s->unit);
    s->errors = lasting(count, sizeof *s->errors);
    for (unsigned i = 0; i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(s->unit, i);
        const enum CXDiagnosticSeverity severity = clang_getDiagnosticSeverity(diagnostic);
        if (severity >= CXDiagnostic_Error) {
            source_error *const e = &s->errors[s->num_errors++];
            clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), &e->file, NULL,
                                       NULL, &e->offset);
            e->text = error_text(s, diagnostic, e);
            e->stage = stage_of(diagnostic, e->text);
            s->stopped |= severity == CXDiagnostic_Fatal;
        }
        clang_disposeDiagnostic(diagnostic);
    }
}

/* The first error from `from` on that lies within a declaration, or NULL. */
static source_error *next_error_in(const source *s, CXCursor declaration, source_error *from)
{
    const CXSourceRange extent = clang_getCursorExtent(declaration);
    CXFile file = NULL;
    unsigned begin = 0, end = 0;
    clang_getExpansionLocation(clang_getRangeStart(extent), &file, NULL, NULL, &begin);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    for (source_error *e = from; e < s->errors + s->num_errors; e++)
        if (e->offset >= begin && e->offset <= end && clang_File_isEqual(e->file, file))
            return e;
    return NULL;
}

const source_error *source_error_in(const source *s, CXCursor declaration)
{
    source_error *e = next_error_in(s, declaration, s->errors);
    while (e && e->in_function)
        e = next_error_in(s, declaration, e + 1);
    return e;
}

/* What a function means is nothing to a struct. A wrong enumerator may size any array. */
static enum CXChildVisitResult judge_errors_in(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const source *const s = data;
    const bool is_function = cursor.kind == CXCursor_FunctionDecl ||
                             cursor.kind == CXCursor_CXXMethod ||
                             cursor.kind == CXCursor_Constructor;
    if (!is_function && (cursor.kind != CXCursor_EnumDecl ||
                         clang_Location_isInSystemHeader(clang_getCursorLocation(cursor))))
        return CXChildVisit_Recurse;
    for (source_error *e = s->errors; (e = next_error_in(s, cursor, e)); e++) {
        e->in_function = is_function;
        e->harmless = is_function && (e->harmless || e->stage == STAGE_MEANING);
    }
    return CXChildVisit_Continue;
}

/* Without its headers, a file has unknown names, and those upset the parser in turn. A struct that
 * depends on one is refused when it is read. */
static void errors_judge(source *s)
{
    bool explained = false;
    for (unsigned i = 0; i < s->num_errors; i++) {
        explained |= s->lacks_headers && s->errors[i].stage == STAGE_MEANING;
        s->errors[i].harmless = explained && s->errors[i].stage != STAGE_PREPROCESSOR;
    }
    clang_visitChildren(clang_getTranslationUnitCursor(s->unit), judge_errors_in, s);
    for (unsigned i = 0; i < s->num_errors; i++)
        s->num_harmful += !s->errors[i].harmless;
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
    const char **const flags = lasting(MAX_OWN_FLAGS + s->options->num_flags, sizeof *flags);
    const int count = command_line(s, flags);
    s->index = clang_createIndex(0, 0);
    s->unit = clang_parseTranslationUnit(s->index, s->files[0].Filename, flags, count, s->files,
                                         s->num_files, CXTranslationUnit_None);
    if (!s->unit)
        return;
    clang_getInclusions(s->unit, note_inclusion, s);
    errors_collect(s);
    if (s->num_errors > 0)
        errors_judge(s);
}
