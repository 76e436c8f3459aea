/* What the user accepts, with --ignore or with a comment. */
#include "base/arith.h"
#include "cli/layout/memory.h"
#include "source.h"

#include <string.h>

enum { WINDOW = 400 }; /* characters that are looked at, on either side */

#define COMMENT "(//|/\\*)([^*\n]|\\*+[^*/\n])*clpool[-: ]+ignore"

static bool is_ignored(CXTranslationUnit unit, CXSourceRange extent)
{
    CXFile file = NULL;
    unsigned begin = 0, end = 0;
    size_t size = 0;
    clang_getExpansionLocation(clang_getRangeStart(extent), &file, NULL, NULL, &begin);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    const char *const bytes = file ? clang_getFileContents(unit, file, &size) : NULL;
    if (!bytes || begin > end || end > size)
        return false;
    const size_t before = clp_min(begin, WINDOW), after = clp_min(size - end, WINDOW);
    return (memmem(bytes + end, after, "clpool", 6) &&
            has_match(text("%.*s", (int)after, bytes + end), "^[^;\n]*;?[ \t]*" COMMENT)) ||
           (memmem(bytes + begin - before, before, "clpool", 6) &&
            has_match(text("\n%.*s", (int)before, bytes + begin - before),
                      "\n[ \t]*" COMMENT "[^\n;{]*\n?[^\n;{]*$"));
}

bool has_ignore_comment(CXCursor cursor)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(cursor);
    CXToken first;
    const bool in_macro = clang_isExpression(cursor.kind) && first_token(cursor, &first) &&
                          is_ignored(unit, clang_getTokenExtent(unit, first));
    return in_macro || is_ignored(unit, clang_getCursorExtent(cursor));
}

bool accept_option(source *s, const char *option)
{
    const char *const name = text("%.*s", (int)strcspn(option, "."), option);
    char *const path = option[strlen(name)] ? text("%s", option + strlen(name) + 1) : NULL;
    for (char *dot = path; dot && (dot = strchr(dot, '.'));)
        *dot = '_';
    bool found = false;
    for (const struct_name *n = names_spelled(s, name); n; n = n->namesake) {
        if (strcmp(n->name, name) != 0 && n != names_find(s, name))
            continue;
        declaration_facts *const facts = facts_of(s, n->definition);
        if (!path) {
            facts->marks |= MARK_ACCEPTED;
            found = true;
            continue;
        }
        accepted_field *const field = lasting(1, sizeof *field);
        *field = (accepted_field){path, false, facts->accepted};
        facts->accepted = field;
        const char *problem = NULL;
        found |= !record_read(s, n, &problem) || field->found;
    }
    return found;
}

void accept_members(source *s, CXCursor definition, member *m)
{
    const declaration_facts *const facts = facts_of(s, definition);
    m->accepted |= facts->marks & MARK_ACCEPTED || has_ignore_comment(definition);
    for (accepted_field *field = facts->accepted; field; field = field->next) {
        const char *const path = path_join(m->path, field->path);
        for (member *inner = m->next; inner; inner = inner->next)
            if (*inner->name && !strcmp(inner->path, path))
                inner->accepted = field->found = true;
    }
}
