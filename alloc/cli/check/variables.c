#include "variables.h"

#include "cli/layout/memory.h"

variable *variable_of(flow *f, CXCursor declaration)
{
    return map_cursor(&f->program->variables, declaration, sizeof(variable));
}

variable *variable_named_by(flow *f, const node *lvalue)
{
    const node *const n = lvalue->is_lvalue ? node_as_written(lvalue) : lvalue;
    return n->is_lvalue && n->cursor.kind == CXCursor_DeclRefExpr
               ? variable_of(f, clang_getCursorReferenced(n->cursor))
               : NULL;
}

residue variable_load(flow *f, const node *lvalue)
{
    const variable *const v = variable_named_by(f, lvalue);
    return trusted(v && v->depth > 0 && !v->escapes ? v->value : RESIDUE_UNKNOWN, lvalue);
}

residue variable_store(flow *f, variable *v, residue value)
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

/* NOLINTBEGIN(misc-no-recursion): as deep as the compiler's own tree */

static bool is_binary(const node *n, const char *op)
{
    return n->cursor.kind == CXCursor_BinaryOperator && node_is(n, op);
}

const node *without_conversions(const node *n)
{
    while (node_is_conversion(n))
        n = n->first;
    return n;
}

uint64_t modulus_of(const node *n)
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
    variable *const v = variable_named_by(f, n);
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

void assume(flow *f, const node *test, bool holds)
{
    if (!f->function->has_goto && !has_assignment(test))
        assume_test(f, test, holds);
}

void end_assumptions(flow *f, const original *until)
{
    for (; f->originals != until; f->originals = f->originals->earlier) {
        variable *const v = f->originals->place;
        const variable copy = *v;
        *v = f->originals->saved;
        v->escapes = copy.escapes;
        v->passed = copy.passed;
        if (copy.stored.reached)
            variable_store(f, v, residue_join(v->value, copy.stored));
    }
}

/* NOLINTEND(misc-no-recursion) */
