/* Before release 17, libclang does not tell which operator an expression has, and the source does
 * not show it within a macro. But libclang prints a function with its macros expanded and a space
 * on each side of every binary operator. So the tree is built in step with that text: each name and
 * number moves a mark along it, and an operator is the first one after its left operand. */
#include "syntax.h"

#include "cli/layout/memory.h"

#include <ctype.h>

typedef struct builder {
    program *program;
    function *function;
    node *parent;
    const char *mark;
} builder;

/* ---- The printed function ---- */

static const char *token_end(const char *token)
{
    const char *end = token + 1;
    if (*token == '"' || *token == '\'') {
        while (*end && *end != *token)
            end += *end == '\\' && end[1] ? 2 : 1;
        return end + (*end != '\0');
    }
    while ((isalnum((unsigned char)end[-1]) || end[-1] == '_') &&
           (isalnum((unsigned char)*end) || *end == '_' || (*end == '.' && isdigit(*token))))
        end++;
    return end;
}

/* Moves the mark past the next such word, or for NULL past the next literal. */
static void pass(builder *b, const char *word)
{
    for (const char *token = b->mark; *token; token = token_end(token)) {
        const size_t length = (size_t)(token_end(token) - token);
        if (word ? length == strlen(word) && !strncmp(token, word, length)
                 : strchr("0123456789'\"", *token) != NULL ||
                       (*token == '_' && matches(text("%.*s", (int)length, token),
                                                 "__@(func|?(PRETTY_)FUNCTION)__"))) {
            b->mark = token + length;
            return;
        }
    }
}

/* Passes the operand of sizeof and its kin, which is not evaluated. */
static void pass_operand(builder *b)
{
    int depth = 0;
    for (b->mark += strcspn(b->mark, "( ;"); *b->mark == '(' || (depth > 0 && *b->mark);
         b->mark = token_end(b->mark))
        depth += (*b->mark == '(') - (*b->mark == ')');
}

static const char *next_operator(const builder *b)
{
    for (const char *at = b->mark; *at && *at != ';'; at++) {
        const size_t length = strspn(at + 1, "+-*/%&|^<>=!");
        if (*at == ' ' && length > 0 && at[1 + length] == ' ')
            return text("%.*s", (int)length, at + 1);

        /* as_int(x) is printed as a call whose last argument is a type. */
        if (*at == ',' && at[1] && at[2] && *token_end(at + 2) != ')')
            break;
    }
    return ",";
}

/* ---- Nodes ---- */

bool node_is_cast(const node *n)
{
    const enum CXCursorKind kind = n->cursor.kind;
    return kind == CXCursor_CStyleCastExpr || kind == CXCursor_CXXAddrspaceCastExpr ||
           (kind >= CXCursor_CXXStaticCastExpr && kind <= CXCursor_CXXFunctionalCastExpr);
}

bool node_is_conversion(const node *n)
{
    return n->first && n->first == n->last &&
           (node_is_cast(n) || n->cursor.kind == CXCursor_ParenExpr ||
            n->cursor.kind == CXCursor_UnexposedExpr);
}

const node *node_as_written(const node *n)
{
    while (node_is_conversion(n) && !node_is_cast(n))
        n = n->first;
    return n;
}

static bool same_type(CXType a, CXType b)
{
    return clang_equalTypes(clang_getCanonicalType(a), clang_getCanonicalType(b));
}

/* The compiler converts any operand that is read, so one that is still an lvalue has its address
 * taken, or is stepped. Any other has its operator in front. */
static const char *unary_operator(const node *n)
{
    if (n->first->is_lvalue)
        return same_type(target_of(n->type), n->first->type) ? "&" : "++";
    if (same_type(target_of(n->first->type), n->type))
        return "*";
    CXTranslationUnit unit = clang_Cursor_getTranslationUnit(n->cursor);
    CXToken first;
    const char *const op =
        first_token(n->cursor, &first) ? take_string(clang_getTokenSpelling(unit, first)) : "";
    return matches(op, "[-~!]") ? op : "";
}

static bool is_lvalue(const node *n)
{
    switch (n->cursor.kind) {
    case CXCursor_DeclRefExpr: {
        const enum CXCursorKind kind = clang_getCursorReferenced(n->cursor).kind;
        return kind == CXCursor_VarDecl || kind == CXCursor_ParmDecl;
    }
    case CXCursor_MemberRefExpr:
    case CXCursor_ArraySubscriptExpr:
        return n->first != NULL;
    case CXCursor_ParenExpr:
        return n->first && n->first->is_lvalue;
    default:
        return n->cursor.kind == CXCursor_UnaryOperator && node_is(n, "*");
    }
}

static void evaluate(node *n)
{
    for (const node *child = n->first; child; child = child->sibling)
        if (!child->is_constant && !child->is_lvalue)
            return;
    CXEvalResult result = clang_Cursor_Evaluate(n->cursor);
    if (!result)
        return;
    n->is_constant = clang_EvalResult_getKind(result) == CXEval_Int;
    n->constant = n->is_constant ? (uint64_t)clang_EvalResult_getAsLongLong(result) : 0;
    clang_EvalResult_dispose(result);
}

static node *build(builder *b, CXCursor cursor);

static void adopt(node *parent, node *child)
{
    *(parent->last ? &parent->last->sibling : &parent->first) = child;
    parent->last = child;
    child->parent = parent;
}

static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor parent, CXClientData data)
{
    builder *const b = data;
    node *const outer = b->parent;
    if (!clang_isExpression(cursor.kind) && !clang_isStatement(cursor.kind) &&
        cursor.kind != CXCursor_VarDecl)
        return CXChildVisit_Continue;

    /* libclang shows the `a` of `a ?: b` three times. */
    if (outer->first && parent.kind == CXCursor_UnexposedExpr &&
        clang_equalRanges(clang_getCursorExtent(cursor),
                          clang_getCursorExtent(outer->first->cursor)))
        return CXChildVisit_Continue;
    if (outer->first &&
        (parent.kind == CXCursor_BinaryOperator || parent.kind == CXCursor_CompoundAssignOperator))
        outer->op = next_operator(b);
    adopt(outer, build(b, cursor));
    return CXChildVisit_Continue;
}

static enum CXChildVisitResult keep_last(CXCursor cursor, CXCursor parent, CXClientData last)
{
    (void)parent;
    *(CXCursor *)last = cursor;
    return CXChildVisit_Continue;
}

/* Of a declaration or a cast, only the value: the lengths in its type are not printed as written.
 */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the compiler's own tree */
static void build_children(builder *b, node *n)
{
    CXCursor value = clang_getNullCursor();
    if (n->cursor.kind == CXCursor_VarDecl) {
        value = clang_Cursor_getVarDeclInitializer(n->cursor);
    } else if (node_is_cast(n) || n->cursor.kind == CXCursor_CompoundLiteralExpr) {
        clang_visitChildren(n->cursor, keep_last, &value);
    } else {
        node *const outer = b->parent;
        b->parent = n;
        clang_visitChildren(n->cursor, add_child, b);
        b->parent = outer;
    }
    if (clang_isExpression(value.kind))
        adopt(n, build(b, value));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static node *build(builder *b, CXCursor cursor)
{
    node *const n = lasting(1, sizeof *n);
    const enum CXCursorKind kind = cursor.kind;
    *n = (node){.cursor = cursor, .type = clang_getCursorType(cursor), .op = ""};
    if (kind == CXCursor_DeclRefExpr || kind == CXCursor_VarDecl) {
        CXString name = clang_getCursorSpelling(cursor);
        pass(b, clang_getCString(name));
        clang_disposeString(name);
    } else if (kind >= CXCursor_IntegerLiteral && kind <= CXCursor_CharacterLiteral) {
        pass(b, NULL);
    } else if (kind == CXCursor_ForStmt) {
        pass(b, "for");
        n->has_start = strncmp(b->mark, " (;", 3) != 0;
    }
    if (kind == CXCursor_UnaryExpr) {
        const char *const start = b->mark;
        while (*b->mark && !strstr(" sizeof __alignof _Alignof alignof vec_step ",
                                   text(" %.*s ", (int)(token_end(b->mark) - b->mark), b->mark)))
            b->mark = token_end(b->mark);
        b->mark = *b->mark ? b->mark : start;
        pass_operand(b);
    } else {
        build_children(b, n);
    }

    if (kind == CXCursor_UnaryOperator && n->first)
        n->op = unary_operator(n);
    n->is_lvalue = is_lvalue(n);
    if (clang_isExpression(kind) && !n->is_lvalue)
        evaluate(n);
    if (kind == CXCursor_CallExpr)
        function_of(b->program, clang_getCursorReferenced(cursor))->is_called = true;
    b->function->has_goto |= kind == CXCursor_GotoStmt;
    return n;
}

static enum CXChildVisitResult add_function(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    program *const p = data;

    /* Of clpool's own functions, only those that compute where a heap's tables lie are followed. */
    const char *const name = take_string(clang_getCursorSpelling(cursor));
    if (!matches(name, "clp_*_at_") &&
        (matches(name, "clp_*_*") ||
         clang_Location_isInSystemHeader(clang_getCursorLocation(cursor))))
        return CXChildVisit_Continue;
    if (cursor.kind != CXCursor_FunctionDecl && cursor.kind != CXCursor_CXXMethod)
        return CXChildVisit_Recurse;
    CXCursor body = clang_getNullCursor();
    clang_visitChildren(cursor, keep_last, &body);
    function *const f = function_of(p, cursor);
    if (body.kind != CXCursor_CompoundStmt || f->body)
        return CXChildVisit_Continue;
    const char *const printed = take_string(clang_getCursorPrettyPrinted(cursor, NULL));
    f->cursor = cursor;
    f->body = build(&(builder){p, f, NULL, printed + strcspn(printed, "{")}, body);
    f->earlier = p->last;
    *(p->last ? &p->last->later : &p->first) = f;
    p->last = f;
    return CXChildVisit_Continue;
}

void syntax_read(program *p, const source *s)
{
    clang_visitChildren(clang_getTranslationUnitCursor(s->unit), add_function, p);
}
