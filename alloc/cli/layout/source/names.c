/* The structs and unions that a file declares, by every name that they have. */
#include "cli/cli.h"
#include "cli/layout/memory.h"
#include "source.h"

#include <string.h>

enum { MAX_NAMES_LISTED = 20 };

typedef struct namesakes {
    struct_name *first, *last;
} namesakes;

typedef struct collector {
    source *source;
    struct_name *last;
} collector;

static void add_name(collector *c, const char *name, CXCursor cursor, CXCursor definition)
{
    struct_name *const n = lasting(1, sizeof *n);
    struct_name **const latest = &facts_of(c->source, definition)->latest_name;
    namesakes *const alike = map_name(&c->source->by_name, name, sizeof *alike);
    *n = (struct_name){.name = name,
                       .qualified = take_string(clang_getTypeSpelling(clang_getCursorType(cursor))),
                       .cursor = cursor,
                       .definition = definition,
                       .first = *latest ? (*latest)->first : n};

    /* libclang visits a tagged struct again, within its typedef. */
    for (const struct_name *seen = n->first; seen != n && seen; seen = seen->alias)
        if (clang_equalCursors(seen->cursor, cursor))
            return;
    if (*latest)
        (*latest)->alias = n;
    if (c->last)
        c->last->next = n;
    else
        c->source->names = n;
    *(alike->last ? &alike->last->namesake : &alike->first) = n;
    c->last = alike->last = *latest = n;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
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
    if (is_named && (is_tag || type.kind == CXType_Record) && !clang_Cursor_isNull(definition))
        add_name(data, name, cursor, definition);
    return is_tag ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

void names_collect(source *s)
{
    clang_visitChildren(clang_getTranslationUnitCursor(s->unit), visit, &(collector){s, NULL});
}

const struct_name *names_spelled(source *s, const char *name)
{
    const char *plain = name + strlen(name);
    while (plain > name && !strchr(": ", plain[-1]))
        plain--;
    return ((const namesakes *)map_name(&s->by_name, plain, sizeof(namesakes)))->first;
}

const struct_name *names_find(source *s, const char *name)
{
    const struct_name *found = NULL;
    bool ambiguous = false;
    for (const struct_name *n = names_spelled(s, name); n; n = n->namesake) {
        const char *const part = strstr(n->qualified, text("::%s", name));
        if (!strcmp(n->qualified, name + strspn(name, ":")))
            return n;
        if (strcmp(n->name, name) != 0 && !(part && !part[2 + strlen(name)]))
            continue;
        ambiguous |= found && n->first != found->first;
        found = n;
    }
    return ambiguous ? NULL : found;
}

int names_explain(source *s, const char *name)
{
    const char *alike = NULL;
    for (const struct_name *n = names_spelled(s, name); n; n = n->namesake)
        alike = alike ? text("%s, %s", alike, n->qualified) : n->qualified;
    return cli_error("%s has no %sstruct %s; it has %s", s->files[0].Filename,
                     alike ? "single " : "", name, alike ? alike : names_list(s));
}

const char *names_list(source *s)
{
    const char *list = NULL;
    unsigned count = 0;
    for (const struct_name *n = s->names; n; n = n->next) {
        const struct_name *const found = names_find(s, n->name);
        if (found && found != n && n->first == found->first)
            continue;
        if (count++ == MAX_NAMES_LISTED)
            return text("%s and more", list);
        const char *const name = found == n ? n->name : n->qualified;
        list = list ? text("%s, %s", list, name) : name;
    }
    return list ? list : "none";
}
