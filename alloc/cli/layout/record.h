/* A struct as one compiler lays it out: a tree of members, whose root is the struct itself. */
#ifndef CLP_CLI_LAYOUT_RECORD_H
#define CLP_CLI_LAYOUT_RECORD_H

#include <clpool/layout.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum member_kind {
    MEMBER_INTEGER, /* enums, bools and pointers too */
    MEMBER_FLOAT,
    MEMBER_BITS,
    MEMBER_STRUCT,
    MEMBER_UNION
} member_kind;

typedef enum member_hazard {
    HAZARD_NONE,
    HAZARD_RISKY,      /* right on some compilers or devices */
    HAZARD_HOST_ONLY,  /* a kernel cannot declare it, but accessors can reach it */
    HAZARD_UNSHAREABLE /* no accessor could be right */
} member_hazard;

enum { MAX_DIMENSIONS = 8 }; /* further ones count as part of the last */

/* A bit-field with no name. */
typedef struct spacer {
    const char *type;
    uint64_t size, bits; /* the size is its type's */
    struct spacer *next;
} spacer;

typedef struct member {
    const char *name;        /* "" for the root, an anonymous member and a base class */
    const char *path;        /* outer_inner; without a name, the parent's */
    const char *declaration; /* "float vel[3]" */
    const char *type;        /* as clp_field names it; NULL if it has no such name */
    member_kind kind;

    uint64_t offset; /* from the root, in the first element of every enclosing array */
    uint64_t element_size;
    uint64_t count; /* of elements, over all dimensions; 1 if it is no array */
    uint64_t dimensions[MAX_DIMENSIONS];
    unsigned num_dimensions;   /* 0 if it is no array */
    uint64_t lane_size, lanes; /* a scalar has one lane; a float3 has three, and room for four */
    uint64_t first_bit, bits;  /* of a bit-field, from `offset` */
    spacer *spacers, *last_spacers; /* just before it; and within it, after its last member */

    uint64_t align;       /* of its type, which packing may override */
    uint64_t asked_align; /* by an attribute; else 0 */
    bool is_atomic;

    const char *warning; /* why it is unsafe to share, and what to use instead */
    member_hazard hazard;

    const char *file; /* where it is declared; NULL for a base class */
    unsigned position;
    bool is_read;   /* by some function of its file */
    bool is_unused; /* its file has kernels, and no function there names it */
    bool accepted;  /* the user knows that it differs */

    clp_field wish; /* what the options of `generate` say of it */

    /* Set by records_compare. */
    const struct member *twin; /* its namesake on the other side */
    bool is_padding, is_waived;
    const char *remark; /* a warning about what lies across from it */

    struct member *parent, *children, *sibling;
    struct member *next; /* in the order of the source, through the whole tree */
    unsigned depth;
} member;

typedef struct record {
    const char *name;
    const char *place; /* file:line */
    member root;
    const struct record *ignoring_pragma; /* only if #pragma pack changes it */
} record;

static inline bool member_is_leaf(const member *m)
{
    return m->kind != MEMBER_STRUCT && m->kind != MEMBER_UNION;
}

static inline uint64_t member_size(const member *m)
{
    return m->element_size * m->count;
}

static inline uint64_t member_end(const member *m)
{
    return m->offset + member_size(m);
}

static inline uint64_t member_first_bit(const member *m)
{
    return 8 * m->offset + m->first_bit;
}

static inline uint64_t member_end_bit(const member *m)
{
    return m->kind == MEMBER_BITS ? member_first_bit(m) + m->bits : 8 * member_end(m);
}

/* Walks all that lies within `outer`, starting from `outer` itself. */
static inline member *member_next_within(const member *m, const member *outer)
{
    return m->next && m->next->depth > outer->depth ? m->next : NULL;
}

/* An array that has no length, and goes on past the end of the struct. */
static inline bool member_is_endless(const member *m)
{
    return m->count == 0 && !m->sibling && m->element_size > 0;
}

/* Whether packing has put it where its type would not go, or has lowered the parent's alignment. */
static inline bool member_is_packed(const member *m)
{
    return m->parent && m->kind != MEMBER_BITS &&
           ((m->offset - m->parent->offset) % m->align != 0 || m->parent->align < m->align);
}

static inline bool record_has_packing(const record *r)
{
    const member *m = r->root.next;
    while (m && !member_is_packed(m))
        m = m->next;
    return m != NULL;
}

#endif
