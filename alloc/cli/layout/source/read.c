/* From the compiler's types to a record. Every size and offset is the compiler's own. */
#include "base/arith.h"
#include "cli/layout/memory.h"
#include "leaf.h"
#include "source.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_MEMBERS = 16384, MAX_DEPTH = 64 };

typedef struct reader {
    source *source;
    member *parent, *last; /* where the next member goes: in the tree, and in the list */
    unsigned count;
    spacer *spacers; /* since the last member */
    const char *problem;
} reader;

static void read_type(reader *r, member *m, CXType type);

static void fail(reader *r, const char *problem)
{
    if (!r->problem)
        r->problem = problem;
}

/* A compiler that recovers from an error makes a layout up. */
static void check_declaration(reader *r, CXCursor declaration)
{
    if (!clang_isDeclaration(declaration.kind))
        return;
    const source_error *const error = source_error_behind(r->source, declaration);
    if (error)
        fail(r, text("it depends on an error; %s\n%s", source_advice(r->source), error->text));
    else if (clang_isInvalidDeclaration(declaration))
        fail(r, "it depends on a declaration that has errors");
}

/* ---- Typedefs and arrays ---- */

static bool is_array(CXType type)
{
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray;
}

static void add_dimension(member *m, long long length)
{
    if (m->num_dimensions < MAX_DIMENSIONS)
        m->dimensions[m->num_dimensions++] = 1;
    m->dimensions[m->num_dimensions - 1] *= (uint64_t)length;
    m->count *= (uint64_t)length;
}

/* Follows typedefs and arrays down to one element, and returns its canonical type. */
static CXType unwrap(reader *r, member *m, CXType type, type_names *names)
{
    for (;;) {
        const CXType canonical = clang_getCanonicalType(type);
        if (type.kind == CXType_Elaborated) {
            type = clang_Type_getNamedType(type);
        } else if (type.kind == CXType_Typedef) {
            const CXCursor declaration = clang_getTypeDeclaration(type);
            check_declaration(r, declaration);
            type_names_add(names, take_string(clang_getCursorSpelling(declaration)));
            type = clang_getTypedefDeclUnderlyingType(declaration);
        } else if (is_array(type)) {
            add_dimension(m, type.kind == CXType_ConstantArray ? clang_getArraySize(type) : 0);
            type = clang_getArrayElementType(type);
        } else if (type.kind == CXType_Atomic) {
            m->is_atomic = true;
            type = clang_Type_getValueType(type);
        } else if (is_array(canonical) || canonical.kind == CXType_Atomic) {
            type = canonical;
        } else if (canonical.kind == CXType_Complex && !r->source->is_device) {
            add_dimension(m, 2);
            type = clang_getElementType(canonical);
        } else if (matches(take_string(clang_getTypeSpelling(canonical)),
                           "std::@(array|complex)<*")) {
            const CXType element = clang_Type_getTemplateArgumentAsType(type, 0);
            if (clang_Type_getSizeOf(canonical) <= 0 || clang_Type_getSizeOf(element) <= 0)
                return canonical;
            add_dimension(m, clang_Type_getSizeOf(canonical) / clang_Type_getSizeOf(element));
            type = element;
        } else {
            return canonical;
        }
    }
}

/* ---- Structs ---- */

static member *member_add(reader *r, const char *name, uint64_t offset)
{
    member *const parent = r->parent, *const m = lasting(1, sizeof *m);
    *m = (member){.name = name,
                  .path = path_join(parent->path, name),
                  .offset = parent->offset + offset,
                  .spacers = r->spacers,
                  .parent = parent,
                  .depth = parent->depth + 1};
    r->spacers = NULL;
    member *older = r->last;
    while (older != parent && older->parent != parent)
        older = older->parent;
    *(older == parent ? &parent->children : &older->sibling) = m;
    r->last = r->last->next = m;
    if (++r->count > MAX_MEMBERS || m->depth > MAX_DEPTH)
        fail(r,
             text("it has more than %d members, or more than %d levels", MAX_MEMBERS, MAX_DEPTH));
    return m;
}

static const char *declaration_of(const member *m, CXType type)
{
    const char *spelling = take_string(clang_getTypeSpelling(type));
    if (strstr(spelling, "(unnamed") || strstr(spelling, "(anonymous"))
        spelling = text("%s%s",
                        m->kind == MEMBER_UNION    ? "union"
                        : m->kind == MEMBER_STRUCT ? "struct"
                                                   : "enum",
                        m->num_dimensions ? text("[%llu]", (unsigned long long)m->count) : "");
    const char *const function = strstr(spelling, "(*");
    const int split = function ? (int)(function - spelling) + 2 : (int)strcspn(spelling, "[");
    const bool spaced = *m->name && !strchr("* ", spelling[split - 1]);
    return text("%.*s%s%s%s", split, spelling, spaced ? " " : "", m->name, spelling + split);
}

static enum CXChildVisitResult find_aligned(CXCursor cursor, CXCursor parent, CXClientData found)
{
    (void)parent;
    *(bool *)found |= cursor.kind == CXCursor_AlignedAttr;
    return CXChildVisit_Continue;
}

/* libclang does not evaluate a field's alignment attribute, but prints it with macros expanded.
 * Where that is no plain number, the answer is `most`. */
uint64_t asked_alignment(CXCursor declaration, uint64_t most)
{
    bool found = false;
    clang_visitChildren(declaration, find_aligned, &found);
    if (!found)
        return 0;
    const char *argument = NULL;
    for (const char *at = take_string(clang_getCursorPrettyPrinted(declaration, NULL));
         (at = strcasestr(at, "align")); at++)
        if (!strncmp(at + 5, "ed(", 3) || !strncmp(at + 5, "as(", 3))
            argument = at + 7;
    char *end = NULL;
    const uint64_t number = argument ? strtoull(argument + 1, &end, 0) : 0;
    const bool is_plain = clp_is_power_of_two(number) && !end[strspn(end, "uUlL)")];
    return is_plain ? clp_min(number, most) : most;
}

static void add_spacer(reader *r, CXCursor field)
{
    const CXType type = clang_getCanonicalType(clang_getCursorType(field));
    spacer **end = &r->spacers;
    while (*end)
        end = &(*end)->next;
    *end = lasting(1, sizeof **end);
    **end = (spacer){leaf_type_name(type), (uint64_t)clang_Type_getSizeOf(type),
                     (uint64_t)clang_getFieldDeclBitWidth(field), NULL};
}

static enum CXVisitorResult visit_field(CXCursor field, CXClientData data)
{
    reader *const r = data;
    const CXType type = clang_getCursorType(field);
    const char *name = take_string(clang_getCursorSpelling(field));
    const long long bit = clang_Cursor_getOffsetOfField(field);
    name = strchr(name, '(') ? "" : name;
    if (clang_Cursor_isBitField(field) && !*name) {
        add_spacer(r, field);
        return CXVisit_Continue;
    }
    if (bit < 0)
        fail(r, text("field '%s' has no known offset", name));
    member *const m = member_add(r, name, (uint64_t)bit / 8);
    read_type(r, m, type);
    if (r->problem)
        return CXVisit_Break;
    m->declaration = declaration_of(m, type);
    const uint64_t allowed = UINT64_C(1) << clp_lowest_bit((uint64_t)bit / 8 | m->parent->align);
    m->asked_align = clp_max(m->asked_align, asked_alignment(field, allowed));
    CXFile file = NULL;
    clang_getExpansionLocation(clang_getCursorLocation(field), &file, NULL, NULL, &m->position);
    m->file = take_string(clang_getFileName(file));
    const unsigned marks = facts_of(r->source, field)->marks;
    m->is_read = marks & MARK_READ;
    m->is_unused = r->source->has_kernels && !(marks & (MARK_READ | MARK_WRITTEN));
    m->accepted |= has_ignore_comment(field);
    if (clang_Cursor_isBitField(field)) {
        m->kind = MEMBER_BITS;
        m->type = clang_getCanonicalType(type).kind == CXType_Char_U ? "uchar" : m->type;
        m->first_bit = (uint64_t)bit % 8;
        m->bits = (uint64_t)clang_getFieldDeclBitWidth(field);
        m->lane_size = m->element_size = (m->first_bit + m->bits + 7) / 8;
        m->declaration = text("%s : %d", m->declaration, (int)m->bits);
        member_warn(m, HAZARD_HOST_ONLY, "is a bit-field, which OpenCL C does not have",
                    "read its bytes as a uint, with masks and shifts, or use 'clpool generate'");
    }
    return CXVisit_Continue;
}

typedef struct class_parts {
    CXType base;
    unsigned bases;
    bool is_virtual;
} class_parts;

static enum CXChildVisitResult find_class_parts(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    class_parts *const parts = data;
    parts->is_virtual |= clang_CXXMethod_isVirtual(cursor) || clang_isVirtualBase(cursor);
    if (cursor.kind == CXCursor_CXXBaseSpecifier) {
        parts->base = clang_getCursorType(cursor);
        parts->bases++;
    }
    return CXChildVisit_Continue;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static void read_struct(reader *r, member *m, CXType type)
{
    const CXCursor declaration = clang_getTypeDeclaration(type);
    member *const outer = r->parent;
    class_parts parts = {0};
    m->kind = declaration.kind == CXCursor_UnionDecl ? MEMBER_UNION : MEMBER_STRUCT;
    r->parent = m;
    clang_visitChildren(declaration, find_class_parts, &parts);

    /* libclang gives no offsets of base classes, but a sole plain one comes first. Of a template's
     * instance, it shows no bases at all. */
    class_parts hidden = {0};
    if (parts.bases == 0 && clang_Type_getNumTemplateArguments(type) > 0)
        clang_visitChildren(clang_getSpecializedCursorTemplate(declaration), find_class_parts,
                            &hidden);
    if (parts.is_virtual || parts.bases > 1 || hidden.is_virtual || hidden.bases > 0) {
        member_warn(m, HAZARD_UNSHAREABLE,
                    "is a class with virtual members or with bases that cannot be shown",
                    "use a plain struct");
    } else if (parts.bases == 1) {
        member *const base = member_add(r, "", 0);
        base->declaration = take_string(clang_getTypeSpelling(parts.base));
        read_type(r, base, parts.base);
    }
    clang_Type_visitFields(type, visit_field, r);
    m->last_spacers = r->spacers;
    r->spacers = NULL;
    accept_members(r->source, declaration, m);
    r->parent = outer;
}

/* The alignment that `m` would have if its type had no attribute. */
static uint64_t plain_alignment(const member *m)
{
    uint64_t align = member_is_leaf(m) ? m->element_size : 1;
    for (const member *child = m->children; child; child = child->sibling)
        align = clp_max(align, clp_max(child->align, child->asked_align));
    return align;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void read_type(reader *r, member *m, CXType type)
{
    type_names names = {0};
    m->count = 1;
    const CXType element = unwrap(r, m, type, &names);
    const long long size = clang_Type_getSizeOf(element), align = clang_Type_getAlignOf(type);
    check_declaration(r, clang_getTypeDeclaration(element));
    if (size < 0 || align <= 0)
        fail(r, clang_Type_getNumTemplateArguments(element) > 0
                    ? "the file never instantiates this template; a static_assert on its size would"
                    : "its type is incomplete");
    if (element.kind == CXType_LValueReference || element.kind == CXType_RValueReference)
        fail(r, text("field '%s' is a reference; use an index in a cl_uint", m->path));
    if (r->problem)
        return;
    m->element_size = (uint64_t)size;
    m->align = (uint64_t)align;
    if (m->count == 0)
        member_warn(m, HAZARD_HOST_ONLY,
                    "is an array without a length, which OpenCL C does not have",
                    "give it one, pass it as an argument of its own, or use 'clpool generate'");
    if (!leaf_read(m, element, &names, r->source->is_device))
        read_struct(r, m, element);
    m->asked_align = m->align > plain_alignment(m) ? m->align : 0;
}

static record *read_named(source *s, const struct_name *name, const char **problem)
{
    record *const result = lasting(1, sizeof *result);
    CXFile file = NULL;
    unsigned line = 0, position = 0;
    clang_getExpansionLocation(clang_getCursorLocation(name->definition), &file, &line, NULL,
                               &position);
    *result = (record){.name = name->name,
                       .place = text("%s:%u", take_string(clang_getFileName(file)), line),
                       .root = {.name = "", .path = ""}};
    result->root.file = take_string(clang_getFileName(file));
    result->root.position = position;
    reader r = {.source = s, .last = &result->root};
    read_type(&r, &result->root, clang_getCursorType(name->cursor));
    *problem = r.problem;
    return r.problem ? NULL : result;
}

record *record_read(source *s, const struct_name *name, const char **problem)
{
    record *const result = read_named(s, name, problem);
    const struct_name *const twin =
        result && s->ignoring_pragma ? names_find(s->ignoring_pragma, name->qualified) : NULL;
    const char *ignored = NULL;
    const record *const unpacked = twin ? read_named(s->ignoring_pragma, twin, &ignored) : NULL;
    if (!unpacked)
        return result;
    for (const member *a = &result->root, *b = &unpacked->root; a && b; a = a->next, b = b->next)
        if (a->offset != b->offset || a->element_size != b->element_size)
            result->ignoring_pragma = unpacked;
    return result;
}
