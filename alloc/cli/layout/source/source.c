/* A header does not say whether it is C or C++, nor what is included before it. So it is compiled
 * plainly first, and while errors remain, other ways are tried and kept if they leave fewer. */
#include "source.h"

#include "base/arith.h"
#include "cli/cli.h"
#include "cli/layout/memory.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_MIB = 64, MAX_ERRORS_SHOWN = 10 };

/* The file is read once, here, so that it may be a pipe. */
const struct CXUnsavedFile *source_load(const char *path)
{
    const size_t limit = MAX_FILE_MIB * CLP_MIB;
    FILE *const stream = fopen(path, "rb");
    char *const bytes = lasting(limit + 1, 1); /* untouched pages cost nothing */
    const size_t length = stream ? fread(bytes, 1, limit + 1, stream) : 0;
    const char *problem = !stream || ferror(stream) ? strerror(errno) : NULL;
    if (length > limit)
        problem = text("it is larger than %d MiB", MAX_FILE_MIB);
    else if (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2))
        problem = "it is in UTF-16, which OpenCL compilers do not read; save it as UTF-8";
    if (stream)
        fclose(stream);
    if (problem) {
        cli_error("cannot read %s: %s", path, problem);
        return NULL;
    }
    struct CXUnsavedFile *const file = lasting(1, sizeof *file);
    *file = (struct CXUnsavedFile){text("%s%s", *path == '-' ? "./" : "", path), bytes, length};
    return file;
}

static source *parsed_like(const source *model, unsigned ways)
{
    source *const s = lasting(1, sizeof *s);
    *s = (source){.options = model->options,
                  .build = model->build,
                  .is_device = model->is_device,
                  .ways = ways,
                  .files = model->files,
                  .num_files = model->num_files};
    source_parse(s);
    if (source_is_sound(s))
        names_collect(s);
    return s;
}

void source_close(source *s)
{
    for (; s; s = s->ignoring_pragma) {
        clang_disposeTranslationUnit(s->unit);
        clang_disposeIndex(s->index);
    }
}

/* ---- Finding a way ---- */

static unsigned count_intact(const source *s)
{
    unsigned count = 0;
    for (const struct_name *n = s->names; n; n = n->next)
        count += !source_error_in(s, n->definition);
    return count;
}

static bool is_better(const source *a, const source *b)
{
    if (!a->unit || a->stopped != b->stopped)
        return a->unit && !a->stopped;
    if (a->stopped) /* then the one that got further, unless only by what we put in front */
        return (a->ways ^ b->ways) & (AS_CPP | WITH_STAND_INS) && a->num_included > b->num_included;
    if (a->num_harmful != b->num_harmful)
        return a->num_harmful < b->num_harmful;

    /* C skips a whole namespace with one error, so few errors do not prove a good reading. */
    const unsigned in_a = count_intact(a), in_b = count_intact(b);
    return in_a != in_b ? in_a > in_b : a->num_errors < b->num_errors;
}

static bool lacks_accessors(const source *s)
{
    unsigned i = 0;
    while (i < s->num_errors && !strstr(s->errors[i].text, "'CLP_"))
        i++;
    return i < s->num_errors;
}

static bool is_worth_trying(const source *s, unsigned way)
{
    const char *const path = s->files[0].Filename;
    const bool is_kernel = s->is_device && matches(path, "*.cl");
    switch (way) {
    case AS_CPP:
        return !s->is_device && !s->build.standard && !s->build.language && !matches(path, "*.c");
    case AS_OPENCL_2:
        return s->is_device && !s->build.standard;
    case WITH_ACCESSORS:
        return s->is_device && lacks_accessors(s);
    case WITH_STAND_INS:
        return s->stopped && (s->is_device ? !is_kernel : s->options->host_target != NULL);
    case WITH_CL_TYPES:
        return !is_kernel;
    default: /* elsewhere, float4 may be anyone's */
        return !s->is_device && s->options->one_file;
    }
}

static bool is_cpp(const source *s)
{
    const char *const said = s->build.standard ? s->build.standard : s->build.language;
    return !s->is_device && (said ? matches(said, "*++*")
                                  : matches(s->files[0].Filename, "*.@(hpp|hxx|hh|cpp|cxx|cc)"));
}

/* An error in the command line has no place in a file. */
static bool refuses_options(const source *s)
{
    return !s->unit || (s->num_errors > 0 && matches(s->errors[0].text, "?(fatal )error: *"));
}

/* Some of gcc's -m options, and its newest processors, are unknown to libclang. */
static word_list known_flags(const source *s)
{
    source probe = *s;
    probe.build = (build_flags){0};
    probe.files = stand_ins_after(&(struct CXUnsavedFile){"probe.c", "", 0}, &probe.num_files);
    word_list known = {0};
    for (size_t i = 0; i < s->build.flags.count; i++) {
        const char *const flag = s->build.flags.words[i];
        probe.build.flags = known;
        word_list_add(&probe.build.flags, flag);
        source *const tried = matches(flag, "-m*") ? parsed_like(&probe, s->ways) : NULL;
        if (tried && refuses_options(tried))
            cli_error("note: the compiler option '%s' is left out", flag);
        else
            known = probe.build.flags;
        source_close(tried);
    }
    return known;
}

static source *find_way(source *start)
{
    /* Some ways help only after another has: cl_float4 for a foreign target needs stand-ins. */
    static const unsigned ways[] = {
        AS_CPP,        WITH_STAND_INS,    AS_CPP, WITH_ACCESSORS, AS_OPENCL_2,
        WITH_CL_TYPES, WITH_KERNEL_TYPES, AS_CPP};
    source *best = parsed_like(start, is_cpp(start) ? AS_CPP : 0);
    if (refuses_options(best)) {
        start->build.flags = known_flags(best);
        source_close(best);
        best = parsed_like(start, best->ways);
    }
    for (size_t i = 0; i < CLP_COUNT(ways) && best->num_errors > 0; i++) {
        if (best->ways & ways[i] || !is_worth_trying(best, ways[i]))
            continue;
        const bool needs_libc =
            ways[i] >= WITH_CL_TYPES && !best->is_device && best->options->host_target;
        source *const other =
            parsed_like(best, best->ways | ways[i] | (needs_libc ? WITH_STAND_INS : 0));
        const bool improved = ways[i] == WITH_ACCESSORS || is_better(other, best);
        source_close(improved ? best : other);
        best = improved ? other : best;
    }
    return best;
}

/* ---- The view of a compiler that ignores #pragma pack ---- */

typedef struct unpacker {
    const source *original;
    source copy; /* its files are the original's, and then those that had the pragma */
    regex_t pragma;
} unpacker;

/* Renames each `pack` pragma to one that no compiler knows. A later file replaces its namesake. */
static void unpack_file(CXFile file, CXSourceLocation *stack, unsigned depth, CXClientData data)
{
    (void)stack, (void)depth;
    unpacker *const u = data;
    size_t size = 0;
    const char *const bytes = clang_getFileContents(u->original->unit, file, &size);
    if (!bytes || !memmem(bytes, size, "pack", 4))
        return;
    char *const copy = memcpy(lasting(size + 1, 1), bytes, size);
    char *rest = copy;
    for (regmatch_t match; regexec(&u->pragma, rest, 1, &match, 0) == 0; rest += match.rm_eo)
        rest[match.rm_eo - 1] = '_';
    if (rest != copy)
        u->copy.files[u->copy.num_files++] =
            (struct CXUnsavedFile){take_string(clang_getFileName(file)), copy, size};
}

static source *without_pragma_pack(const source *s)
{
    unpacker u = {.original = s, .copy = *s};
    if (regcomp(&u.pragma, "[pP]ragma[ \t(\"]+pack", REG_EXTENDED) != 0)
        exit(cli_error("out of memory"));
    u.copy.files = lasting(s->num_files + s->num_included, sizeof *s->files);
    memcpy(u.copy.files, s->files, s->num_files * sizeof *s->files);
    clang_getInclusions(s->unit, unpack_file, &u);
    regfree(&u.pragma);
    return u.copy.num_files == s->num_files ? NULL : parsed_like(&u.copy, s->ways);
}

source *source_open(const struct CXUnsavedFile *file, bool is_device, const source_options *options)
{
    source start = {.options = options, .is_device = is_device};
    start.build = is_device ? options_for_kernel(options, file->Filename, file->Contents)
                            : options_for_host(options, file->Filename);
    start.files = stand_ins_after(file, &start.num_files);
    source *const s = find_way(&start);
    if (s->unit)
        uses_collect(s);
    s->ignoring_pragma = source_is_sound(s) ? without_pragma_pack(s) : NULL;
    return s;
}

/* ---- Telling the user ---- */

bool source_is_sound(const source *s)
{
    return s->unit && s->num_harmful == 0;
}

static const char *side_of(const source *s)
{
    const char *const target = s->options->host_target;
    return s->is_device ? "as OpenCL C" : text("for %s", target ? target : "the host");
}

const char *source_advice(const source *s)
{
    return s->is_device ? "if its build passes -I or -D, give them in --kernel-options"
                        : "if its build passes -I, -D or -std, give them in --host-options, or use "
                          "--compile-commands";
}

void source_note_errors(const source *s, const char *consequence)
{
    if (s->num_errors > 0)
        cli_error("note: %s has %u error%s %s%s, %s; the first is\n%s", s->files[0].Filename,
                  s->num_errors, s->num_errors == 1 ? "" : "s", side_of(s),
                  s->lacks_headers ? " (that target's own headers are not installed)" : "",
                  consequence, s->errors[0].text);
}

/* In a string literal, a raw string, or the argument of a macro that makes a string of it. */
static bool keeps_kernels_in_strings(const source *s)
{
    const char *const contents = s->files[0].Contents;
    if (!s->is_device || (source_is_sound(s) && (s->has_kernels || (s->names && !s->num_errors))))
        return false;
    return has_match(contents, "\"([^\"\n]|\\\\\r?\n)*(__kernel|kernel[ \t]+void)") ||
           (has_match(contents, "\\<R\"[[:alnum:]_]*\\(|\"\"\"|STRINGI[FZ]") &&
            has_match(contents, "kernel[[:space:]]+void"));
}

bool source_report(const source *s)
{
    const char *const path = s->files[0].Filename;
    if (keeps_kernels_in_strings(s)) {
        cli_error("%s seems to keep its kernels in strings, which are not read. 'clpool run "
                  "--save-kernels FOLDER -- PROGRAM' saves each as a file, with its options",
                  path);
        return false;
    }
    if (source_is_sound(s)) {
        if (s->ways & (WITH_CL_TYPES | WITH_KERNEL_TYPES))
            cli_error("note: %s uses types that it does not declare; %s they are taken from "
                      "<CL/cl.h>",
                      path, side_of(s));
        return true;
    }
    if (!s->unit) {
        cli_error("libclang cannot compile %s %s%s%s", path, side_of(s),
                  s->build.standard ? text("; does it know the standard '%s'?", s->build.standard)
                                    : "",
                  !s->is_device && s->options->host_target
                      ? "; --host-target takes a triple such as i386-linux-gnu or "
                        "x86_64-pc-windows-msvc"
                      : "");
        return false;
    }
    for (unsigned i = 0, shown = 0; i < s->num_errors && shown < MAX_ERRORS_SHOWN; i++)
        if (!s->errors[i].harmless || i == 0) { /* the first may be the cause of the others */
            fprintf(stderr, "%s\n", s->errors[i].text);
            shown++;
        }
    cli_error("%s has %u error%s %s; %s", path, s->num_errors, s->num_errors == 1 ? "" : "s",
              side_of(s), source_advice(s));
    return false;
}
