/* A kernel's functions as trees, and what is known of the addresses in them.
 *
 *   syntax.c     builds the trees
 *   flow.c       works out the low bits of each integer and address
 *   variables.c  keeps those of the variables for it
 *   check.c      reports the promises that those do not keep */
#ifndef CLP_CLI_CHECK_SYNTAX_H
#define CLP_CLI_CHECK_SYNTAX_H

#include "cli/layout/source/source.h"
#include "residue.h"

#include <string.h>

typedef struct node {
    CXCursor cursor;
    CXType type;
    const char *op; /* of a binary operator; one of & * - ~ ! ++ (also for --); else "" */
    bool is_lvalue, is_constant;
    bool has_start;    /* a `for` whose first child runs once */
    uint64_t constant; /* as the bits of a long */

    /* The address that a pointer has before anything trusts its type. */
    residue address;

    struct node *parent, *first, *last, *sibling;
} node;

typedef struct function {
    CXCursor cursor;
    node *body; /* NULL if it is built in, or one of clpool's */
    bool is_called, has_goto;
    residue result;
    struct function *earlier, *later;
} function;

typedef struct program {
    function *first, *last; /* of those with a body */
    map functions, variables;
} program;

static inline function *function_of(program *p, CXCursor declaration)
{
    return map_cursor(&p->functions, clang_getCanonicalCursor(declaration), sizeof(function));
}

static inline bool node_is(const node *n, const char *op)
{
    return !strcmp(n->op, op);
}

static inline bool node_is_pointer(const node *n)
{
    return target_of(n->type).kind != CXType_Invalid;
}

/* What the type of a pointer promises of its address. */
static inline uint64_t node_promise(const node *n)
{
    const long long align = clang_Type_getAlignOf(target_of(n->type));
    return align > 0 ? (uint64_t)align : 1;
}

void syntax_read(program *p, const source *s);

/* Whether it is written as a cast. */
bool node_is_cast(const node *n);

/* Whether it only passes on its last child, in parentheses or as another type. */
bool node_is_conversion(const node *n);

/* What is left without the parentheses, and without the conversions that the compiler adds. */
const node *node_as_written(const node *n);

/* Fills in each `address`. */
void flow_run(program *p);

#endif
