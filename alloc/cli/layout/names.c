/* The structs and unions that a file declares, by every name that they have. */
#include "memory.h"
#include "source.h"

#include <string.h>

enum { MAX_NAMES_LISTED = 20 };

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct_name ***const end = data;
    const bool is_tag = cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
                        cursor.kind == CXCursor_ClassDecl;
    const bool is_alias =
        cursor.kind == CXCursor_TypedefDecl || cursor.kind == CXCursor_TypeAliasDecl;
    if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)))
        return CXChildVisit_Continue;

    /* Older libclang does not expose extern "C". */
    if (cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
        cursor.kind == CXCursor_UnexposedDecl)
        return CXChildVisit_Recurse;
    if (!is_alias && !(is_tag && clang_isCursorDefinition(cursor)))
        return CXChildVisit_Continue;

    const CXType type = clang_getCanonicalType(clang_getCursorType(cursor));
    const CXCursor declared = is_tag ? cursor : clang_getTypeDeclaration(type);
    const bool is_template = clang_Type_getNumTemplateArguments(type) > 0; /* perhaps never used */
    const CXCursor definition = is_template ? declared : clang_getCursorDefinition(declared);
    const char *const name = take_string(clang_getCursorSpelling(cursor));

    /* A struct without a tag is spelled "" or, in newer libclang, "struct (unnamed at ...)". */
    const bool is_named = *name && !strchr(name, '(') && strncmp(name, "clp_", 4) != 0;
    if (is_named && (is_tag || type.kind == CXType_Record) && !clang_Cursor_isNull(definition)) {
        **end = lasting(1, sizeof(struct_name));
        ***end =
            (struct_name){name, take_string(clang_getTypeSpelling(clang_getCursorType(cursor))),
                          cursor, definition, NULL};
        *end = &(**end)->next;
    }
    return is_tag ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

const struct_name *names_collect(const source *s)
{
    struct_name *first = NULL, **end = &first;
    clang_visitChildren(clang_getTranslationUnitCursor(s->unit), visit, &end);
    return first;
}

const struct_name *names_find(const source *s, const char *name)
{
    const struct_name *found = NULL;
    bool ambiguous = false;
    for (const struct_name *n = s->names; n; n = n->next) {
        if (!strcmp(n->qualified, name))
            return n;
        if (strcmp(n->name, name) != 0)
            continue;
        ambiguous |= found && !clang_equalCursors(n->definition, found->definition);
        found = n;
    }
    return ambiguous ? NULL : found;
}

const char *names_list(const source *s)
{
    const char *list = NULL;
    unsigned count = 0;
    for (const struct_name *n = s->names; n; n = n->next) {
        const struct_name *const found = names_find(s, n->name);
        if (found && found != n && clang_equalCursors(n->definition, found->definition))
            continue;
        if (count++ == MAX_NAMES_LISTED)
            return text("%s and more", list);
        const char *const name = found == n ? n->name : n->qualified;
        list = list ? text("%s, %s", list, name) : name;
    }
    return list ? list : "none";
}
