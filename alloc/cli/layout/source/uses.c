/* What a file's functions do with its structs. */
#include "cli/layout/memory.h"
#include "source.h"

/* libclang does not expose this attribute, but prints it. */
bool is_kernel(CXCursor function)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(function);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
    const char *const printed = take_string(clang_getCursorPrettyPrinted(function, policy));
    clang_PrintingPolicy_dispose(policy);
    return has_match(printed, "(^| )(__)?kernel( |$)");
}

bool is_in_buffer(CXType type)
{
    enum { GLOBAL = 1, CONSTANT = 3 }; /* in clang's LangAS */
    const unsigned space = type.kind == CXType_Invalid ? 0 : clang_getAddressSpace(type);
    return space == GLOBAL || space == CONSTANT;
}

CXType target_of(CXType type)
{
    const CXType canonical = clang_getCanonicalType(type);
    if (canonical.kind != CXType_Pointer)
        return clang_getArrayElementType(canonical);

    /* The canonical type has lost any alignment that a typedef gave its target. */
    while (type.kind == CXType_Typedef || type.kind == CXType_Elaborated)
        type = type.kind == CXType_Elaborated
                   ? clang_Type_getNamedType(type)
                   : clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    return clang_getPointeeType(type.kind == CXType_Pointer ? type : canonical);
}

/* ---- From a type to the structs that it reaches ---- */

typedef struct reach {
    source *source;
    unsigned mark;
    CXCursor assigned; /* the cursor visited last, if an assignment writes to it */
} reach;

static enum CXVisitorResult mark_field(CXCursor field, CXClientData data);

/* Only MARK_CROSSES passes through pointers. */
static void mark_type(reach *r, CXType type, bool stands_alone)
{
    for (CXType inner; (inner = target_of(type)).kind != CXType_Invalid; type = inner) {
        const bool is_pointer = clang_getCanonicalType(type).kind == CXType_Pointer;
        if (is_pointer && r->mark != MARK_CROSSES)
            return;
        stands_alone |= is_pointer;
    }
    type = clang_getCanonicalType(type);
    if (type.kind != CXType_Record)
        return;
    unsigned *const marks = &facts_of(r->source, clang_getTypeDeclaration(type))->marks;
    const bool is_new = !(*marks & r->mark);
    *marks |= r->mark | (stands_alone ? MARK_STANDS_ALONE : 0);
    if (is_new)
        clang_Type_visitFields(type, mark_field, r);
}

static enum CXVisitorResult mark_field(CXCursor field, CXClientData data)
{
    mark_type(data, clang_getCursorType(field), false);
    return CXVisit_Continue;
}

void uses_mark_parts(source *s, CXCursor definition, unsigned mark)
{
    clang_Type_visitFields(clang_getCursorType(definition), mark_field,
                           &(reach){.source = s, .mark = mark});
}

/* ---- Functions ---- */

/* Its type is taken from what it refers to, since libclang does not give a pipe's. */
static enum CXChildVisitResult mark_named(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    if (cursor.kind == CXCursor_TypeRef)
        mark_type(data, clang_getCursorType(cursor), true);
    return CXChildVisit_Continue;
}

/* Whether `outer` turns a pointer to something else into a pointer to a struct in a buffer. */
static bool reinterprets(CXCursor outer, CXCursor inner)
{
    const CXType to = clang_getCanonicalType(target_of(clang_getCursorType(outer)));
    const CXType from = clang_getCanonicalType(target_of(clang_getCursorType(inner)));
    return to.kind == CXType_Record && clang_isExpression(inner.kind) &&
           (is_in_buffer(to) || is_in_buffer(from)) &&
           !clang_equalCursors(clang_getTypeDeclaration(to), clang_getTypeDeclaration(from));
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    reach *const r = data;
    if (clang_isDeclaration(cursor.kind) &&
        clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;

    /* An operand that is read is converted first, and one that is assigned to is not. What is
     * written then goes on in each first child, but not in an index. */
    const bool is_converted = parent.kind == CXCursor_UnexposedExpr;
    const bool is_field = cursor.kind == CXCursor_MemberRefExpr;
    const bool is_assigned = parent.kind == CXCursor_BinaryOperator
                                 ? is_field || cursor.kind == CXCursor_ArraySubscriptExpr
                                 : clang_equalCursors(parent, r->assigned);
    r->assigned = is_assigned ? cursor : clang_getNullCursor();
    if (is_field)
        facts_of(r->source, clang_getCursorReferenced(cursor))->marks |=
            is_assigned ? MARK_WRITTEN : MARK_READ;
    if (!r->source->is_device)
        return CXChildVisit_Recurse;

    if ((is_converted || parent.kind == CXCursor_CStyleCastExpr) && reinterprets(parent, cursor))
        mark_type(r, clang_getCursorType(parent), true);
    if (cursor.kind == CXCursor_FunctionDecl) {
        const bool is_sure = is_kernel(cursor); /* a broken declaration may be meant as one */
        const int count = clang_Cursor_getNumArguments(cursor);
        r->source->has_kernels |= is_sure;
        for (int i = 0; i < count && (is_sure || clang_isInvalidDeclaration(cursor)); i++) {
            const CXCursor parameter = clang_Cursor_getArgument(cursor, (unsigned)i);
            mark_type(r, clang_getCursorType(parameter), true);
            clang_visitChildren(parameter, mark_named, r);
        }
    }
    return CXChildVisit_Recurse;
}

void uses_collect(source *s)
{
    clang_visitChildren(clang_getTranslationUnitCursor(s->unit), visit,
                        &(reach){s, MARK_CROSSES, clang_getNullCursor()});
}
