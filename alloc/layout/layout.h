/* A layout is made in two steps. flatten.c checks the user's table and copies it into `members`,
 * a tree stored parents first. place.c then gives an address to each element of the leaves:
 *
 *   row layouts   i * size + offset + the element's steps
 *   tiled         i / TILE * TILE * size + i % TILE * element size + offset + the element's steps
 *
 * Nothing changes after that, so there is no locking. */
#ifndef CLP_LAYOUT_LAYOUT_H
#define CLP_LAYOUT_LAYOUT_H

#include "base/error.h"
#include "layout/types.h"

#include <clpool/layout.h>

/* A row of the table. The record itself is the first. */
typedef struct clp_member {
    char *name;        /* whole: outer_inner */
    const char *own;   /* the end of that: inner */
    uint32_t parent;   /* an index */
    uint32_t end;      /* the index after its last descendant */
    uint32_t count;    /* as in the table, so 0 if it is no array */
    uint32_t raised;   /* the table's `align`, at least 1 */
    bool keep_aligned; /* it or an ancestor asked for that */
    clp_type type;     /* as stored, so packed in `tight` and `tiled`; zero for a record */
    char type_name[CLP_TYPE_NAME_BYTES]; /* as in the table */

    /* Used by the layouts that keep nested records whole. */
    uint32_t offset, size, align; /* within the parent; of one element */
} clp_member;

/* One dimension of an array. */
typedef struct clp_step {
    uint32_t count, stride;
} clp_step;

/* A member that has a type. leaves[k] goes with fields[k]. */
typedef struct clp_leaf {
    const clp_member *member;
    bool is_array; /* or lies in one */
    uint32_t num_steps;
    clp_step steps[CLP_LAYOUT_MAX_DEPTH]; /* innermost first */
} clp_leaf;

struct clp_layout {
    clp_layout_info info;
    clp_member *members;
    uint32_t num_members;
    clp_leaf *leaves;
    clp_field_info *fields;
    const clp_field_info **by_name; /* sorted */
};

/* "natural", and so on. NULL if it is no kind. */
const char *clp_layout_kind_name(clp_layout_kind kind);

/* Whether nested records stay in one piece, in declared order. */
static inline bool clp_layout_keeps_nesting(const clp_layout *layout)
{
    return layout->info.kind == CLP_LAYOUT_NATURAL || layout->info.kind == CLP_LAYOUT_PACKED;
}

static inline uint32_t clp_layout_tile(const clp_layout *layout)
{
    return layout->info.kind == CLP_LAYOUT_TILED ? CLP_TILE_RECORDS : 1;
}

/* How far apart a field is in neighbouring records of one tile, or of the whole array. */
static inline uint32_t clp_layout_stride(const clp_layout *layout, const clp_field_info *field)
{
    return clp_layout_tile(layout) > 1 ? field->size : layout->info.size;
}

static inline const clp_leaf *clp_layout_leaf(const clp_layout *layout, const clp_field_info *field)
{
    return &layout->leaves[field - layout->fields];
}

/* The elements that a member has of its own. */
static inline uint32_t clp_member_count(const clp_member *member)
{
    return member->count ? member->count : 1;
}

/* The largest power of two, up to `align`, that divides `offset`. */
static inline uint32_t clp_common_align(uint32_t align, uint32_t offset)
{
    const uint32_t both = align | offset;
    return both & (~both + 1);
}

/* What a leaf's address must be a multiple of, for its type or because the table says so. */
uint32_t clp_layout_needed_align(const clp_layout *layout, const clp_member *leaf);

/* NULL if there is no such field. */
const clp_field_info *clp_layout_find(const clp_layout *layout, const char *name);

/* Walks the fields by rising offset. NULL comes before the first, and after the last. */
const clp_field_info *clp_layout_next(const clp_layout *layout, const clp_field_info *field);

/* The two steps. After a failure the layout is fit only to be destroyed. */
clp_status clp_layout_flatten(clp_layout *layout, const char *name, const clp_field *fields,
                              size_t num_fields);
clp_status clp_layout_place(clp_layout *layout, uint32_t base_align);

#endif
