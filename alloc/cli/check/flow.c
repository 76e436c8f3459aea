/* Runs a program on residues in place of numbers, until nothing changes. An lvalue yields its
 * address. A parameter has what holds for all the calls.
 *
 * A pointer's type is trusted once it has been checked, so a mistake is reported where it is made,
 * and not at each later use. */
#include "cli/layout/memory.h"
#include "variables.h"

#include <limits.h>

/* The least CL_DEVICE_MEM_BASE_ADDR_ALIGN of a full profile, in bytes. */
enum { BUFFER_ALIGN = 128 };

/* NOLINTBEGIN(misc-no-recursion): as deep as the compiler's own tree */

static residue run(flow *f, node *n);

static uint64_t at_least_1(long long n)
{
    return n > 0 ? (uint64_t)n : 1;
}

static residue scaled(residue count, CXType element)
{
    return residue_apply('*', count, residue_of(at_least_1(clang_Type_getSizeOf(element)), 64));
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
        return variable_load(f, n->first);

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
                                  ? variable_named_by(f, without_conversions(n->first))
                                  : NULL;
    return v && a.reached && v == variable_named_by(f, without_conversions(rest->first))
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
        return variable_store(f, variable_named_by(f, n->first),
                              calculated(f, n, variable_load(f, n->first), b));
    if (n->first->is_lvalue && !node_is(n, ","))
        return variable_store(f, variable_named_by(f, n->first), b);
    return is_logical ? RESIDUE_UNKNOWN : node_is(n, ",") ? b : calculated(f, n, a, b);
}

static residue unary(flow *f, node *n)
{
    const residue operand = run(f, n->first);
    variable *const v = variable_named_by(f, n->first);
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
    return variable_store(f, v, residue_apply('+', variable_load(f, n->first), step));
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
        return variable_store(f, v, n->first ? run(f, n->first) : value);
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
                variable_store(f, variable_named_by(f, child), RESIDUE_UNKNOWN);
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
        variable_store(f, v, v->passed);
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
