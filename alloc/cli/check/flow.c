/* Runs a program on residues in place of numbers, until nothing changes. An lvalue yields its
 * address. A parameter has what holds for all the calls. An assignment replaces a variable's value,
 * but within a branch or a loop that the variable outlives, it only widens it. Where a test has
 * told more of a variable, the code that the test guards works on a copy of it.
 *
 * A pointer's type is trusted once it has been checked, so a mistake is reported where it is made,
 * and not at each later use. */
#include "cli/layout/memory.h"
#include "syntax.h"

#include <limits.h>

/* The least CL_DEVICE_MEM_BASE_ADDR_ALIGN of a full profile, in bytes. */
enum { BUFFER_ALIGN = 128 };

typedef struct variable {
    residue value, passed;
    residue stored; /* all that was assigned to this copy */
    unsigned depth; /* of its declaration, in branches and loops; 0 outside functions */
    bool escapes;   /* its address is taken */
} variable;

/* A variable as it was before a copy took its place. */
typedef struct original {
    variable *place, saved;
    struct original *earlier;
} original;

typedef struct flow {
    program *program;
    function *function;
    original *originals;
    unsigned depth;
    unsigned widened; /* the least depth of a variable that was */
    bool unsettled;   /* the whole program needs another pass */
} flow;

/* NOLINTBEGIN(misc-no-recursion): as deep as the compiler's own tree */

static residue run(flow *f, node *n);

static uint64_t at_least_1(long long n)
{
    return n > 0 ? (uint64_t)n : 1;
}

static residue trusted(residue r, const node *n)
{
    return residue_keeps(r, node_promise(n)) ? r : residue_multiple(node_promise(n));
}

static residue scaled(residue count, CXType element)
{
    return residue_apply('*', count, residue_of(at_least_1(clang_Type_getSizeOf(element)), 64));
}

/* ---- Variables ---- */

static variable *variable_of(flow *f, CXCursor declaration)
{
    return map_cursor(&f->program->variables, declaration, sizeof(variable));
}

/* The variable that an lvalue is, or NULL. */
static variable *named_by(flow *f, const node *lvalue)
{
    const node *const n = lvalue->is_lvalue ? node_as_written(lvalue) : lvalue;
    return n->is_lvalue && n->cursor.kind == CXCursor_DeclRefExpr
               ? variable_of(f, clang_getCursorReferenced(n->cursor))
               : NULL;
}

static residue load(flow *f, const node *lvalue)
{
    const variable *const v = named_by(f, lvalue);
    return trusted(v && v->depth > 0 && !v->escapes ? v->value : RESIDUE_UNKNOWN, lvalue);
}

static residue store(flow *f, variable *v, residue value)
{
    if (!v)
        return value;
    residue_widen(&v->stored, value);
    if (v->depth == f->depth && !f->function->has_goto) {
        v->value = value;
    } else if (residue_widen(&v->value, value)) {
        f->widened = (unsigned)clp_min(f->widened, v->depth);
        f->unsettled |= f->function->has_goto;
    }
    return value;
}

/* ---- Tests of low bits ---- */

static bool is_binary(const node *n, const char *op)
{
    return n->cursor.kind == CXCursor_BinaryOperator && node_is(n, op);
}

static const node *without_conversions(const node *n)
{
    while (node_is_conversion(n))
        n = n->first;
    return n;
}

/* The 8 of `x % 8` or `x & 7`, and 1 for anything else. */
static uint64_t modulus_of(const node *n)
{
    if (!(is_binary(n, "%") || is_binary(n, "&")) || !n->last->is_constant)
        return 1;
    const uint64_t modulus = n->last->constant + node_is(n, "&");
    return clp_is_power_of_two(modulus) ? modulus : 1;
}

static bool has_assignment(const node *n)
{
    const node *child = n->first;
    while (child && !has_assignment(child))
        child = child->sibling;
    return child || node_is(n, "=") || node_is(n, "++") ||
           n->cursor.kind == CXCursor_CompoundAssignOperator;
}

static void assume_value(flow *f, const node *n, residue known)
{
    n = without_conversions(n);
    if (is_binary(n, "|") && known.low == 0) {
        assume_value(f, n->first, known);
        assume_value(f, n->last, known);
    }
    variable *const v = named_by(f, n);
    if (!v || v->depth == 0 || !v->value.reached || known.bits <= v->value.bits)
        return;
    original *const o = lasting(1, sizeof *o);
    *o = (original){v, *v, f->originals};
    f->originals = o;
    *v = (variable){.value = known, .passed = v->passed, .depth = f->depth, .escapes = v->escapes};
}

static void assume_test(flow *f, const node *test, bool holds)
{
    test = node_as_written(test);
    if (node_is(test, "!")) {
        assume_test(f, test->first, !holds);
    } else if (node_is(test, holds ? "&&" : "||")) {
        assume_test(f, test->first, holds);
        assume_test(f, test->last, holds);
    } else if (node_is(test, holds ? "==" : "!=")) {
        const node *const number = test->first->is_constant ? test->first : test->last;
        const node *const low = node_as_written(number == test->last ? test->first : test->last);
        if (number->is_constant && modulus_of(low) > 1)
            assume_value(f, low->first,
                         residue_of(number->constant, clp_lowest_bit(modulus_of(low))));
    } else if (!holds && modulus_of(test) > 1) {
        assume_value(f, test->first, residue_multiple(modulus_of(test)));
    }
}

/* Takes it that `test` has come out so, until the next end_assumptions. */
static void assume(flow *f, const node *test, bool holds)
{
    if (!f->function->has_goto && !has_assignment(test))
        assume_test(f, test, holds);
}

static void end_assumptions(flow *f, const original *until)
{
    for (; f->originals != until; f->originals = f->originals->earlier) {
        variable *const v = f->originals->place;
        const variable copy = *v;
        *v = f->originals->saved;
        v->escapes = copy.escapes;
        v->passed = copy.passed;
        if (copy.stored.reached)
            store(f, v, residue_join(v->value, copy.stored));
    }
}

/* ---- Expressions ---- */

static residue address_of(flow *f, node *n)
{
    if (n->cursor.kind == CXCursor_DeclRefExpr) {
        const CXCursor declaration = clang_getCursorReferenced(n->cursor);
        return residue_multiple(clp_max(at_least_1(clang_Type_getAlignOf(n->type)),
                                        asked_alignment(declaration, 1U << RESIDUE_BITS)));
    }
    const residue first = run(f, n->first);
    if (n->cursor.kind == CXCursor_ArraySubscriptExpr) {
        const residue last = run(f, n->last);
        const bool is_reversed = node_is_pointer(n->last);
        return residue_apply('+', is_reversed ? last : first,
                             scaled(is_reversed ? first : last, n->type));
    }
    if (n->cursor.kind != CXCursor_MemberRefExpr)
        return first;
    const bool has_address = n->first->is_lvalue || node_is_pointer(n->first);
    const CXType whole = node_is_pointer(n->first) ? target_of(n->first->type) : n->first->type;
    CXString name = clang_getCursorSpelling(n->cursor);
    const long long bit =
        clang_Type_getOffsetOf(clang_getCanonicalType(whole), clang_getCString(name));
    clang_disposeString(name);
    return has_address && bit >= 0 ? residue_apply('+', first, residue_of((uint64_t)bit / 8, 64))
                                   : residue_multiple(at_least_1(clang_Type_getAlignOf(n->type)));
}

/* libclang shows a parameter `T a[4]` as an array, though it is a pointer. */
static bool is_array(const node *n)
{
    return n->is_lvalue && node_is_pointer(n) &&
           clang_getCanonicalType(n->type).kind != CXType_Pointer &&
           (node_as_written(n)->cursor.kind != CXCursor_DeclRefExpr ||
            clang_getCursorReferenced(node_as_written(n)->cursor).kind != CXCursor_ParmDecl);
}

static residue converted(flow *f, node *n)
{
    const residue value = run(f, n->first);
    if (n->first->is_lvalue && !is_array(n->first))
        return load(f, n->first);

    /* Such as p->x, of a vector. */
    const bool is_lane = node_is_pointer(n->first) && !node_is_pointer(n) && !node_is_cast(n);
    return is_lane ? RESIDUE_UNKNOWN : value;
}

static residue arithmetic(const node *n, residue a, residue b)
{
    const char op = *n->op;
    const uint64_t amount = n->last->is_constant ? n->last->constant : UINT64_MAX;
    if (!a.reached || !b.reached)
        return (residue){0};
    const enum CXTypeKind right = clang_getCanonicalType(n->last->type).kind;
    if ((node_is_pointer(n->first) && node_is_pointer(n->last)) || right == CXType_Float ||
        right == CXType_Double)
        return RESIDUE_UNKNOWN;
    if (node_is_pointer(n))
        return node_is_pointer(n->first) ? residue_apply(op, a, scaled(b, target_of(n->type)))
                                         : residue_apply(op, scaled(a, target_of(n->type)), b);
    if (!strncmp(n->op, "<<", 2))
        return residue_apply('*', a,
                             amount < 64 ? residue_of(UINT64_C(1) << amount, 64) : RESIDUE_UNKNOWN);
    if (!strncmp(n->op, ">>", 2) && amount < a.bits)
        return residue_of(a.low >> amount, a.bits - amount);
    if (op == '/' && clp_is_power_of_two(amount) && residue_keeps(a, amount) &&
        amount <= 1U << a.bits)
        return residue_of(a.low / amount, a.bits - clp_lowest_bit(amount));
    if (op == '%')
        return residue_of(a.low, clp_min(a.bits, residue_zeros(b)));
    return op && strchr("+-*&|^", op) ? residue_apply(op, a, b) : RESIDUE_UNKNOWN;
}

static residue run_in_branch(flow *f, node *n)
{
    f->depth++;
    const residue value = run(f, n);
    f->depth--;
    return value;
}

/* Runs a branch that is taken only if `test` comes out so. */
static residue run_guarded(flow *f, const node *test, bool holds, node *branch)
{
    const original *const outer = f->originals;
    f->depth++;
    assume(f, test, holds);
    const residue value = run(f, branch);
    end_assumptions(f, outer);
    f->depth--;
    return value;
}

/* `x - x % 8` is a multiple of 8, whatever x is. */
static residue calculated(flow *f, const node *n, residue a, residue b)
{
    const node *const rest = node_as_written(n->last);
    const variable *const v = *n->op == '-' && modulus_of(rest) > 1 && !node_is_pointer(n)
                                  ? named_by(f, without_conversions(n->first))
                                  : NULL;
    return v && a.reached && v == named_by(f, without_conversions(rest->first))
               ? residue_multiple(clp_max(modulus_of(rest), 1U << residue_zeros(a)))
               : arithmetic(n, a, b);
}

static residue binary(flow *f, node *n)
{
    const bool is_logical = node_is(n, "&&") || node_is(n, "||");
    const residue a = run(f, n->first);
    const residue b =
        is_logical ? run_guarded(f, n->first, node_is(n, "&&"), n->last) : run(f, n->last);
    if (n->cursor.kind == CXCursor_CompoundAssignOperator)
        return store(f, named_by(f, n->first), calculated(f, n, load(f, n->first), b));
    if (n->first->is_lvalue && !node_is(n, ","))
        return store(f, named_by(f, n->first), b);
    return is_logical ? RESIDUE_UNKNOWN : node_is(n, ",") ? b : calculated(f, n, a, b);
}

static residue unary(flow *f, node *n)
{
    const residue operand = run(f, n->first);
    variable *const v = named_by(f, n->first);
    if (node_is(n, "&")) {
        f->unsettled |= v && !v->escapes;
        if (v)
            v->escapes = true;
        return operand;
    }
    if (node_is(n, "-") || node_is(n, "~"))
        return residue_apply('-', residue_of(node_is(n, "~") ? UINT64_MAX : 0, 64), operand);
    if (!node_is(n, "++"))
        return trusted(RESIDUE_UNKNOWN, n);
    const residue step = scaled(RESIDUE_UNKNOWN, target_of(n->type));
    return store(f, v, residue_apply('+', load(f, n->first), step));
}

static residue built_in(const char *name, const residue arguments[3])
{
    const residue product = residue_apply('*', arguments[0], arguments[1]);
    if (matches(name, "m@(ul|ad)24"))
        return name[1] == 'u' ? product : residue_apply('+', product, arguments[2]);
    if (!strcmp(name, "clp_deref_")) /* an object is as aligned as its maker asked */
        return residue_multiple(BUFFER_ALIGN);
    if (matches(name, "@(min|max|clamp|convert_?(u)@(int|long))"))
        return residue_join(residue_join(arguments[0], arguments[1]), arguments[2]);
    return RESIDUE_UNKNOWN;
}

static residue call(flow *f, node *n)
{
    const function *const callee = function_of(f->program, clang_getCursorReferenced(n->cursor));
    residue arguments[3] = {0};
    unsigned i = 0;
    for (node *argument = n->first->sibling; argument; argument = argument->sibling, i++) {
        const residue value = run(f, argument);
        if (i < CLP_COUNT(arguments))
            arguments[i] = value;
        if (callee->body)
            f->unsettled |= residue_widen(
                &variable_of(f, clang_Cursor_getArgument(callee->cursor, i))->passed, value);
    }
    return trusted(callee->body
                       ? callee->result
                       : built_in(take_string(clang_getCursorSpelling(n->cursor)), arguments),
                   n);
}

/* ---- Statements ---- */

static void loop(flow *f, node *n)
{
    if (n->has_start)
        run(f, n->first);
    unsigned widened = f->widened;
    do {
        f->widened = UINT_MAX;
        for (node *part = n->has_start ? n->first->sibling : n->first; part; part = part->sibling)
            run_in_branch(f, part);
        widened = (unsigned)clp_min(widened, f->widened);
    } while (f->widened <= f->depth);
    f->widened = widened;
}

static bool always_leaves(const node *n)
{
    const enum CXCursorKind kind = n->cursor.kind;
    return kind == CXCursor_ReturnStmt || kind == CXCursor_BreakStmt ||
           kind == CXCursor_ContinueStmt ||
           (kind == CXCursor_CompoundStmt && n->last && always_leaves(n->last));
}

/* After `if (test) return;` the test is false, as far as the next case of a switch. */
static void block(flow *f, node *n)
{
    const original *const outer = f->originals;
    for (node *s = n->first; s; s = s->sibling) {
        if (s->cursor.kind == CXCursor_CaseStmt || s->cursor.kind == CXCursor_DefaultStmt)
            end_assumptions(f, outer);
        run(f, s);
        if (s->cursor.kind == CXCursor_IfStmt && s->first->sibling == s->last &&
            always_leaves(s->last))
            assume(f, s->first, false);
    }
    end_assumptions(f, outer);
}

static residue value_of(flow *f, node *n)
{
    const enum CXCursorKind kind = n->cursor.kind;
    residue value = {0};
    if (kind == CXCursor_VarDecl) {
        variable *const v = variable_of(f, n->cursor);
        v->depth = f->depth;
        return store(f, v, n->first ? run(f, n->first) : value);
    }
    if (!n->first)
        return trusted(RESIDUE_UNKNOWN, n);
    if (node_is_conversion(n))
        return converted(f, n);
    switch (kind) {
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return trusted(binary(f, n), n);
    case CXCursor_UnaryOperator:
        return unary(f, n);
    case CXCursor_CallExpr:
        return call(f, n);
    case CXCursor_ConditionalOperator:
    case CXCursor_IfStmt:
        run(f, n->first);
        for (node *branch = n->first->sibling; branch; branch = branch->sibling)
            value =
                residue_join(value, run_guarded(f, n->first, branch == n->first->sibling, branch));
        return value;
    case CXCursor_SwitchStmt:
        run(f, n->first);
        return run_in_branch(f, n->last);
    case CXCursor_CompoundStmt:
        block(f, n);
        return value;
    case CXCursor_ForStmt:
    case CXCursor_WhileStmt:
    case CXCursor_DoStmt:
        loop(f, n);
        return value;
    case CXCursor_ReturnStmt:
        f->unsettled |= residue_widen(&f->function->result, run(f, n->first));
        return value;
    default:
        for (node *child = n->first; child; child = child->sibling) {
            run(f, child);
            if (kind == CXCursor_GCCAsmStmt)
                store(f, named_by(f, child), RESIDUE_UNKNOWN);
        }
        return trusted(RESIDUE_UNKNOWN, n);
    }
}

static residue run(flow *f, node *n)
{
    if (n->is_constant)
        return residue_of(n->constant, 64);
    if (n->is_lvalue)
        return address_of(f, n);
    const residue value = value_of(f, n);
    if (!clang_isExpression(n->cursor.kind) || !value.reached)
        return value;
    if (!node_is_pointer(n)) {
        const enum CXTypeKind kind = clang_getCanonicalType(n->type).kind;
        const bool is_integer =
            (kind > CXType_Bool && kind <= CXType_Int128) || kind == CXType_Enum;
        const uint64_t width = is_integer ? 8 * at_least_1(clang_Type_getSizeOf(n->type)) : 0;
        return residue_of(value.low, clp_min(value.bits, width));
    }

    /* Only the last of several casts is a promise. Nor is indexing an array one: the compiler
     * knows that it is packed. */
    const node *const user = n->parent;
    if ((node_is_conversion(user) && (node_is_pointer(user) || node_is_cast(user))) ||
        (user->cursor.kind == CXCursor_ArraySubscriptExpr && is_array(node_as_written(n))))
        return value;
    residue_widen(&n->address, value);
    return trusted(value, n);
}

/* NOLINTEND(misc-no-recursion) */

static void run_function(flow *f)
{
    const CXCursor cursor = f->function->cursor;
    const bool takes_buffers = is_kernel(cursor);
    for (int i = 0; i < clang_Cursor_getNumArguments(cursor); i++) {
        const CXCursor parameter = clang_Cursor_getArgument(cursor, (unsigned)i);
        variable *const v = variable_of(f, parameter);
        if (takes_buffers && is_in_buffer(target_of(clang_getCursorType(parameter))))
            residue_widen(&v->passed, residue_multiple(BUFFER_ALIGN));
        else if (takes_buffers || !f->function->is_called)
            v->passed = RESIDUE_UNKNOWN;
        v->depth = f->depth;
        store(f, v, v->passed);
    }
    run(f, f->function->body);
}

void flow_run(program *p)
{
    flow f = {.program = p, .depth = 1};
    do {
        f.unsettled = false;
        for (f.function = p->last; f.function; f.function = f.function->earlier)
            run_function(&f);
    } while (f.unsettled);
}
