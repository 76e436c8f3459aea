/* A layout is made in two steps. flatten.c checks the user's table and copies it into `members`,
 * a tree stored parents first. place.c then gives each element of the leaves a position, counted in
 * bits from the start of the record: the leaf's `bit`, plus the element's steps.
 *
 * In a row layout, that is where the element lies. In tiles, it is where it would lie if the
 * record's columns were one row, and clp_layout_byte turns it into an address.
 *
 * No position changes after that, so there is no locking. */
#ifndef CLP_LAYOUT_LAYOUT_H
#define CLP_LAYOUT_LAYOUT_H

#include "base/error.h"
#include "layout/types.h"

#include <clpool/layout.h>

/* A row of the table. The record itself is the first. */
typedef struct clp_member {
    clp_field row;   /* as given, but with copies of its strings, and no `fields` */
    char *name;      /* whole: outer_inner */
    uint32_t parent; /* an index */
    uint32_t end;    /* the index after its last descendant */
    clp_type type;   /* as stored, so packed in `tight` and `tiled`; zero for a record */
    char type_name[CLP_TYPE_NAME_BYTES]; /* as in the table */

    /* Each of these is true of all of its descendants too, unless a union says otherwise. */
    bool keep_aligned, big_endian, leading, in_tail, in_union;
    bool padded; /* its fields are aligned for their types, as in `natural` */

    bool carries; /* it is the one field that stands for its union */
    bool made_up; /* for that purpose, and is not in the table */

    /* Used where a record is kept in one piece. */
    uint32_t bit;   /* within the parent */
    uint32_t width; /* the bits of one element */
    uint32_t align; /* that its type has, in bytes */
} clp_member;

/* One dimension of an array. A tail's last has the count 0. */
typedef struct clp_step {
    uint32_t count, stride; /* in bits */
} clp_step;

/* A member that has a type and a name. leaves[k] goes with fields[k]. */
typedef struct clp_leaf {
    const clp_member *member;
    bool is_array; /* or lies in one */
    uint32_t bit;
    uint32_t num_steps;
    clp_step steps[CLP_LAYOUT_MAX_DEPTH]; /* innermost first */

    /* In tiles, the bytes from `first` on are cut into columns that are `column` bytes wide. */
    uint32_t first, column;
} clp_leaf;

struct clp_layout {
    clp_layout_info info;
    clp_member *members;
    uint32_t num_members;
    clp_leaf *leaves;
    clp_field_info *fields;
    const clp_field_info **by_name; /* sorted */
    uint32_t base_align;            /* as given */
    const clp_member *tail;         /* or NULL */

    /* For conversions on a device, which keep their programs in the target's layout. The code that
     * owns `programs` has a lock for it. */
    size_t serial; /* no other layout has had it */
    struct clp_programs *programs;
    void (*release_programs)(struct clp_programs *);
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

static inline const clp_leaf *clp_layout_leaf(const clp_layout *layout, const clp_field_info *field)
{
    return &layout->leaves[field - layout->fields];
}

/* How far apart a leaf is in neighbouring records of one tile, or of the whole array. */
static inline uint32_t clp_layout_stride(const clp_layout *layout, const clp_leaf *leaf)
{
    return leaf->column ? leaf->column : layout->info.size;
}

/* The position of an element's first bit. */
static inline uint64_t clp_leaf_bit(const clp_leaf *leaf, uint64_t element)
{
    uint64_t bit = leaf->bit;
    for (const clp_step *step = leaf->steps; step < leaf->steps + leaf->num_steps; step++) {
        bit += (step->count ? element % step->count : element) * step->stride;
        element = step->count ? element / step->count : 0;
    }
    return bit;
}

/* How far from the base the leaf's byte at position `byte` lies, in the first record. */
static inline uint64_t clp_layout_byte(const clp_leaf *leaf, uint64_t byte)
{
    const uint64_t within = leaf->column ? (byte - leaf->first) % leaf->column : 0;
    return leaf->column ? (byte - within) * CLP_TILE_RECORDS + within : byte;
}

/* The elements that a member has of its own; 0 for a tail. */
static inline uint32_t clp_member_count(const clp_member *member)
{
    return member->row.count || member->row.tail ? member->row.count : 1;
}

/* The table's `align`, at least 1. */
static inline uint32_t clp_member_raised(const clp_member *member)
{
    return member->row.align ? member->row.align : 1;
}

/* The largest power of two, up to `align`, that divides `offset`. */
static inline uint32_t clp_common_align(uint32_t align, uint32_t offset)
{
    const uint32_t both = align | offset;
    return both & (~both + 1);
}

/* NULL if there is no such field. */
const clp_field_info *clp_layout_find(const clp_layout *layout, const char *name);

/* Walks the fields that make up a whole record, so no views and no tail, by rising position. NULL
 * comes before the first, and after the last. */
const clp_field_info *clp_layout_next(const clp_layout *layout, const clp_field_info *field);

/* The two steps. After a failure the layout is fit only to be destroyed. */
clp_status clp_layout_flatten(clp_layout *layout, const char *name, const clp_field *fields,
                              size_t num_fields);
clp_status clp_layout_place(clp_layout *layout, uint32_t base_align);

#endif
