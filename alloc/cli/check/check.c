/* clpool check */
#include "cli/cli.h"
#include "cli/layout/memory.h"
#include "cli/layout/source/leaf.h"
#include "syntax.h"

#include <inttypes.h>
#include <stdio.h>

static const char usage[] =
    "Usage: clpool check [OPTION]... KERNEL.cl...\n"
    "Lists each cast, and each address of a packed member, that promises more alignment than is\n"
    "known, with the accessor to write instead. Also lists an accessor's false alignment, and its\n"
    "constant index past the end. A comment 'clpool: ignore' accepts a line. Needs no "
    "device.\n\n" SHARED_USAGE "  --json                    print JSON\n\n"
    "Exit status: 0 nothing was found, 1 something was, 2 an error.\n";

enum { MAX_QUOTED = 60 };

typedef struct checker {
    json_t *rows; /* NULL for text */
    map said;     /* a header may be met many times */
    unsigned found;
    map constants; /* of the current file */
} checker;

static void report(checker *c, const node *n, const char *kind, const char *reason, const char *fix)
{
    CXFile file = NULL;
    unsigned line = 0, column = 0;
    clang_getFileLocation(clang_getRangeStart(clang_getCursorExtent(n->cursor)), &file, &line,
                          &column, NULL);
    const char *const path = take_string(clang_getFileName(file));
    const char *const message = text("%s:%u:%u: warning: %s; %s", path, line, column, reason, fix);
    bool *const said = map_name(&c->said, message, sizeof *said);
    if (*said || has_ignore_comment(n->cursor))
        return;
    *said = true;
    c->found++;
    if (c->rows)
        json_array_append_new(c->rows,
                              json_pack("{so si si ss so so}", "file", cli_json_text(path), "line",
                                        (int)line, "column", (int)column, "kind", kind, "message",
                                        cli_json_text(reason), "fix", cli_json_text(fix)));
    else
        puts(message);
}

static const char *name_of(const node *n)
{
    return take_string(clang_getCursorSpelling(n->cursor));
}

/* ---- Casts and addresses ---- */

static const char *what_is_known(residue address, uint64_t align)
{
    const uint64_t modulus = clp_min(UINT64_C(1) << address.bits, align);
    if (address.low % modulus != 0)
        return text("the address is %" PRIu64 " past a multiple of %" PRIu64, address.low % modulus,
                    modulus);
    return modulus > 1 ? text("the address is only known to be a multiple of %" PRIu64, modulus)
                       : "the address may be any byte's";
}

/* The text of `part` as it stands in the file, or "p" if it is long or lies within a macro. */
static const char *quoted(const node *part)
{
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(part->cursor);
    const CXSourceRange extent = clang_getCursorExtent(part->cursor);
    CXFile file = NULL;
    unsigned begin = 0, end = 0, statement = 0;
    size_t size = 0;
    clang_getExpansionLocation(clang_getRangeStart(extent), &file, NULL, NULL, &begin);
    clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
    const node *outer = part->parent;
    while (outer->parent && outer->cursor.kind == CXCursor_UnexposedExpr)
        outer = outer->parent;
    clang_getExpansionLocation(clang_getRangeStart(clang_getCursorExtent(outer->cursor)), NULL,
                               NULL, NULL, &statement);
    const char *const bytes = file ? clang_getFileContents(unit, file, &size) : NULL;
    const bool is_plain = bytes && statement < begin && begin < end && end <= size &&
                          end - begin <= MAX_QUOTED && !memchr(bytes + begin, '\n', end - begin);
    return is_plain ? text("%.*s", (int)(end - begin), bytes + begin) : "p";
}

static const char *accessor_for(const node *n, const node *operand)
{
    const CXType target = clang_getCanonicalType(target_of(n->type));
    const char *const type = target.kind == CXType_Pointer ? "pointer" : leaf_type_name(target);
    const node *const use = n->parent;
    if (target.kind == CXType_Atomic ||
        (use->cursor.kind == CXCursor_CallExpr && matches(name_of(use), "atom?(ic)_*")))
        return "an atomic cannot be split, so align the field: use CLP_ADDRESS, with 'clpool "
               "generate --keep-aligned'";
    if (!*type)
        return "use CLP_LOAD and CLP_STORE on each of its parts, or CLP_GET and CLP_SET from "
               "'clpool generate --layout packed'";
    if (use->cursor.kind != CXCursor_UnaryOperator || !node_is(use, "*"))
        return text("use CLP_LOAD(%s, p) or CLP_STORE(%s, p, value) at each address p", type, type);
    return use->parent->first == use && node_is(use->parent, "=")
               ? text("use CLP_STORE(%s, %s, value)", type, quoted(operand))
               : text("use CLP_LOAD(%s, %s)", type, quoted(operand));
}

static void check_pointer(checker *c, const node *n)
{
    const uint64_t align = node_promise(n);
    if (residue_keeps(n->address, align))
        return;
    const node *const written = node_as_written(n);
    const node *place = node_is(written, "&") ? node_as_written(written->first) : written;
    while (place->is_lvalue && place->cursor.kind == CXCursor_ArraySubscriptExpr)
        place = node_as_written(place->first);
    const bool is_member = place->cursor.kind == CXCursor_MemberRefExpr &&
                           clang_Type_getAlignOf(target_of(written->type)) >= (long long)align;
    const char *const subject = node_is_cast(written) ? "this cast"
                                : is_member
                                    ? text("a pointer to the packed member '%s'", name_of(place))
                                    : "this conversion";
    const CXType target = target_of(n->type);
    const char *const type = leaf_type_name(clang_getCanonicalType(target));
    report(c, written, is_member ? "packed-member" : "cast",
           text("%s promises the %" PRIu64 "-byte alignment of '%s', but %s", subject, align,
                *type ? type : take_string(clang_getTypeSpelling(target)),
                what_is_known(n->address, align)),
           accessor_for(n, node_is_cast(written) ? node_as_written(written->first) : written));
}

/* ---- Accessors, by the private names that they expand to ---- */

static const node *argument(const node *call, unsigned index)
{
    const node *n = call->first->sibling;
    for (; n && index > 0; index--)
        n = n->sibling;
    return n;
}

static void check_alignment(checker *c, const node *n)
{
    const node *const promise = argument(n, 0), *access = n->parent;
    if (!promise || !promise->is_constant)
        return;
    const uint64_t align = promise->constant;
    if (!clp_is_power_of_two(align)) {
        report(c, n, "alignment",
               text("the promised alignment %" PRId64 " is not a power of two", (int64_t)align),
               text("promise %" PRIu64 ", or use CLP_LOAD or CLP_STORE, which promise nothing",
                    align ? UINT64_C(1) << clp_lowest_bit(align) : 1));
        return;
    }

    /* This promise is made on purpose, so it is doubted only where it is known to be false. */
    while (node_is_conversion(access))
        access = access->parent;
    const node *const base = access->cursor.kind == CXCursor_CallExpr ? argument(access, 1) : NULL;
    if (base && base->address.low % align != 0)
        report(c, n, "alignment",
               text("this accessor promises %" PRIu64 "-byte alignment, but %s", align,
                    what_is_known(base->address, align)),
               "use CLP_LOAD or CLP_STORE, which promise nothing");
}

/* clp_place_R_CLP_field(i_, j_), and its kin, have their bound in clp_count_R_CLP_field. */
static void check_index(checker *c, const node *n, const char *callee)
{
    const char *const tag = strchr(callee + strlen("clp_"), '_') + 1;
    const char *const field = strstr(tag, "_CLP_");
    const CXCursor declaration = clang_getCursorReferenced(n->cursor);
    const node *index = NULL;
    for (unsigned i = 0; field && argument(n, i); i++)
        if (!strcmp(take_string(clang_getCursorSpelling(clang_Cursor_getArgument(declaration, i))),
                    "j_"))
            index = argument(n, i);
    const uint64_t count =
        *(uint64_t *)map_name(&c->constants, text("clp_count_%s", tag), sizeof count);
    if (index && index->is_constant && count > 0 && index->constant >= count)
        report(c, n, "index",
               text("index %" PRId64 " is past the end of %.*s.%s, which has %" PRIu64 " element%s",
                    (int64_t)index->constant, (int)(field - tag), tag, field + strlen("_CLP_"),
                    count, count == 1 ? "" : "s"),
               text("give CLP_GET_AT or CLP_SET_AT an index from 0 to %" PRIu64, count - 1));
}

static enum CXChildVisitResult note_constant(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    if (cursor.kind == CXCursor_EnumConstantDecl)
        *(uint64_t *)map_name(data, take_string(clang_getCursorSpelling(cursor)),
                              sizeof(uint64_t)) = clang_getEnumConstantDeclUnsignedValue(cursor);
    return cursor.kind == CXCursor_EnumDecl ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* ---- Files ---- */

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the compiler's own tree */
static void check_tree(checker *c, const node *n)
{
    const char *const callee = n->cursor.kind == CXCursor_CallExpr && n->first ? name_of(n) : "";
    if (n->address.reached)
        check_pointer(c, n);
    if (!strcmp(callee, "clp_power_"))
        check_alignment(c, n);
    else if (*callee && matches(callee, "clp_*_*"))
        check_index(c, n, callee);
    for (const node *child = n->first; child; child = child->sibling)
        check_tree(c, child);
}

/* The compiler drops code that has an error, so such a file cannot be called clean. But
 * clp_program_build declares records that no file shows, and those are no fault of the kernel. */
static bool is_all_there(const source *s)
{
    const source_error *lost = NULL;
    for (const source_error *e = s->errors; e < s->errors + s->num_errors; e++) {
        if (has_match(e->text, "'clp_[a-z]+_[[:alnum:]_]+_CLP")) {
            cli_error("note: %s uses a record that it does not declare, so its accessors are not "
                      "checked; clpool run --save-kernels gives the whole source",
                      s->files[0].Filename);
            return true;
        }
        lost = !lost && e->in_function ? e : lost;
    }
    if (lost)
        cli_error("%s cannot be checked in full, since a function has an error; %s\n%s",
                  s->files[0].Filename, source_advice(s), lost->text);
    else
        source_note_errors(s, "but none in a function");
    return !lost;
}

static bool check_file(checker *c, const char *path, const source_options *options)
{
    const struct CXUnsavedFile *const file = source_load(path);
    source *const s = file ? source_open(file, true, options) : NULL;
    bool ok = s && source_report(s);
    if (ok) {
        program p = {0};
        syntax_read(&p, s);
        flow_run(&p);
        c->constants = (map){0};
        clang_visitChildren(clang_getTranslationUnitCursor(s->unit), note_constant, &c->constants);
        for (const function *f = p.first; f; f = f->later)
            check_tree(c, f->body);
        ok = is_all_there(s);
        if (ok && !p.first)
            cli_error("note: %s has no function, so there is nothing to check in it", path);
    }
    source_close(s);
    return ok;
}

int cli_check(int argc, char **argv)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, SHARED_OPTIONS, {0}};
    source_options compiler = {0};
    bool json = false, ok = true;
    for (int option; (option = getopt_long(argc, argv, SHORT_OPTIONS, options, NULL)) != -1;)
        if (option == 'j')
            json = true;
        else
            options_take(&compiler, option, argv, usage);
    if (optind == argc)
        return cli_error("give a kernel file; see 'clpool check --help'");
    checker c = {.rows = json ? json_array() : NULL};
    for (int i = optind; i < argc; i++)
        ok &= check_file(&c, argv[i], &compiler);
    if (json && (ok || c.found > 0))
        ok &= cli_print_json(json_pack("{sO}", "findings", c.rows)) == CLI_OK;
    json_decref(c.rows);
    return c.found > 0 ? CLI_FINDING : ok ? CLI_OK : CLI_ERROR;
}
