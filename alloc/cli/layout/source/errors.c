/* Real files are seldom free of errors outside their own build. An error is harmful if it may hide
 * a struct, or change one in a way that cannot be traced. Any other spoils only the structs that
 * depend on it, and those are refused when they are read. */
#include "base/arith.h"
#include "cli/layout/memory.h"
#include "source.h"

#include <string.h>

enum { MAX_QUOTED_LINE = 200 };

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

/* ---- Judging ---- */

static enum CXChildVisitResult locate_errors(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const source *const s = data;
    const bool is_function =
        cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_FunctionTemplate ||
        cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor ||
        cursor.kind == CXCursor_Destructor || cursor.kind == CXCursor_ConversionFunction;
    if (!is_function && cursor.kind != CXCursor_EnumDecl)
        return CXChildVisit_Recurse;
    for (source_error *e = s->errors; (e = next_error_in(s, cursor, e)); e++) {
        e->in_function = is_function;
        e->in_enum = !is_function;
    }
    return CXChildVisit_Continue;
}

/* An unknown word in front of a struct may be a macro that packs or aligns it. */
static bool precedes_struct(const source *s, const source_error *e)
{
    size_t size = 0;
    const char *const bytes = e->file ? clang_getFileContents(s->unit, e->file, &size) : NULL;
    return bytes && e->offset < size &&
           has_match(
               text("%.*s", (int)clp_min(size - e->offset, MAX_QUOTED_LINE), bytes + e->offset),
               "^[^;{}]*\\<(struct|union|class)\\>[^;{}()]*\\{");
}

static bool is_harmless(const source *s, const source_error *e, bool explained)
{
    if (e->stage == STAGE_PREPROCESSOR)
        return false;
    if (explained)
        return true;
    if (e->in_function) /* one that is not closed swallows what follows */
        return !strstr(e->text, "error: expected '}'");
    return (e->stage == STAGE_MEANING || strstr(e->text, "error: expected expression")) &&
           !precedes_struct(s, e);
}

void errors_collect(source *s)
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
    if (s->num_errors > 0)
        clang_visitChildren(clang_getTranslationUnitCursor(s->unit), locate_errors, s);

    /* Without its headers, a file has unknown names, and those upset the parser in turn. */
    bool explained = false;
    for (source_error *e = s->errors; e < s->errors + s->num_errors; e++) {
        explained |= s->lacks_headers && e->stage == STAGE_MEANING;
        e->harmless = is_harmless(s, e, explained);
        s->num_harmful += !e->harmless;
    }
}

/* ---- Tracing ---- */

typedef struct trace {
    const source *source;
    CXCursorSet seen;
    bool computes; /* within an expression, or within what one refers to */
    const source_error *found;
} trace;

static enum CXChildVisitResult trace_part(CXCursor cursor, CXCursor parent, CXClientData data)
{
    trace *const t = data;
    const source *const s = t->source;

    /* libclang does not show what an attribute refers to. */
    for (unsigned i = 0; cursor.kind == CXCursor_AlignedAttr && i < s->num_errors; i++)
        if (s->errors[i].in_enum)
            t->found = &s->errors[i];
    if (!t->computes && (cursor.kind == CXCursor_CompoundStmt || cursor.kind == CXCursor_VarDecl ||
                         cursor.kind == CXCursor_ParmDecl))
        return CXChildVisit_Continue;
    if (cursor.kind == CXCursor_DeclRefExpr ||
        (cursor.kind == CXCursor_TypeRef && (t->computes || clang_isExpression(parent.kind)))) {
        CXCursor used = clang_getCursorReferenced(cursor);
        if (used.kind == CXCursor_EnumConstantDecl) /* it may count on from a wrong one */
            used = clang_getCursorSemanticParent(used);
        trace deeper = {s, t->seen, true, source_error_in(s, used)};
        if (!deeper.found && clang_CXCursorSet_insert(t->seen, used))
            clang_visitChildren(used, trace_part, &deeper);
        t->found = deeper.found;
    }
    return t->found ? CXChildVisit_Break : CXChildVisit_Recurse;
}

const source_error *source_error_behind(const source *s, CXCursor declaration)
{
    if (s->num_errors == 0)
        return NULL;
    trace t = {s, clang_createCXCursorSet(), false, source_error_in(s, declaration)};
    if (!t.found)
        clang_visitChildren(declaration, trace_part, &t);
    clang_disposeCXCursorSet(t.seen);
    return t.found;
}
