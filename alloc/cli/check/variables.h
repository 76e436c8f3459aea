/* What flow.c knows of each variable as it runs. An assignment replaces a variable's value, but
 * within a branch or a loop that the variable outlives, it only widens it. Where a test has told
 * more of a variable, the code that the test guards works on a copy of it. */
#ifndef CLP_CLI_CHECK_VARIABLES_H
#define CLP_CLI_CHECK_VARIABLES_H

#include "syntax.h"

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

static inline residue trusted(residue r, const node *n)
{
    return residue_keeps(r, node_promise(n)) ? r : residue_multiple(node_promise(n));
}

variable *variable_of(flow *f, CXCursor declaration);

/* The variable that an lvalue is, or NULL. */
variable *variable_named_by(flow *f, const node *lvalue);
residue variable_load(flow *f, const node *lvalue);
residue variable_store(flow *f, variable *v, residue value);
const node *without_conversions(const node *n);

/* The 8 of `x % 8` or `x & 7`, and 1 for anything else. */
uint64_t modulus_of(const node *n);

/* Takes it that `test` has come out so, until the next end_assumptions. */
void assume(flow *f, const node *test, bool holds);
void end_assumptions(flow *f, const original *until);

#endif
