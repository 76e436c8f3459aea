/* Records: a table of fields, laid out in one of five ways. Needs no OpenCL header or call.
 *
 * Offsets depend on the table alone, never on the host, the device or the release, so the bytes may
 * be stored. They are little-endian by default. docs/layout-algorithms.md has the rules.
 *
 * A layout never changes, so any thread may use it. Calls fail with CLP_INVALID_VALUE or
 * CLP_OUT_OF_HOST_MEMORY, having written nothing, and clp_last_error() says why. */
#ifndef CLPOOL_LAYOUT_H
#define CLPOOL_LAYOUT_H

#include <clpool/base.h>

#include <stdbool.h>

#define CLP_TILE_RECORDS 128 /* records in a tile of CLP_LAYOUT_TILED */

#define CLP_LAYOUT_MAX_FIELDS 4096    /* counting those of nested records */
#define CLP_LAYOUT_MAX_DEPTH 16       /* records within records, the outermost included */
#define CLP_LAYOUT_MAX_SIZE (1 << 24) /* bytes in a record */
#define CLP_LAYOUT_MAX_ALIGN 4096
#define CLP_LAYOUT_MAX_NAME 255 /* characters, in a whole name such as outer_inner */

typedef struct clp_layout clp_layout;

typedef enum clp_layout_kind {
    CLP_LAYOUT_NATURAL,   /* declared order, padded as OpenCL C pads a struct */
    CLP_LAYOUT_REORDERED, /* every field aligned, in the order that needs the least padding */
    CLP_LAYOUT_PACKED,    /* declared order, no padding: file formats, #pragma pack(1) */
    CLP_LAYOUT_TIGHT,     /* no padding, in the order that allows the widest loads */
    CLP_LAYOUT_TILED      /* a column per field, in tiles of records; every load is aligned */
} clp_layout_kind;

/* A row of the table. It has either a `type` or nested `fields`; the rest may be zero. */
typedef struct clp_field {
    /* An identifier that is no keyword of C, C++ or OpenCL C. As in C, a bit-field with no name is
     * padding, and the fields of a nested record or union with no name get no prefix. */
    const char *name;

    /* char, uchar, short, ushort, int, uint, long, ulong, half, float or double; a vector of 2, 3,
     * 4, 8 or 16 of those, such as "float4"; a three-vector with no fourth lane, such as the
     * 12-byte "packed_float3"; "pointer", which takes 8 bytes; or "ref", the 4 bytes of a clp_ref.
     */
    const char *type;

    /* The length of an array, or the product of its dimensions; 0 if it is none. */
    uint32_t count;

    /* Like __attribute__((aligned)): a power of two that the field's address is a multiple of. It
     * means nothing where a layout takes the field apart: in tiles, and on a nested record whose
     * fields are reordered. */
    uint32_t align;

    /* Aligned for its type even in `packed` and `tight`, as atomics need. May cost padding. */
    bool keep_aligned;

    /* A nested record. Its fields are named outer_inner. */
    const struct clp_field *fields;
    size_t num_fields;

    uint32_t spare[2];

    /* The width of a bit-field: from 1 to all the bits of its type, which is an integer. A signed
     * type extends its sign. The elements of an array are adjacent bits. */
    uint16_t bits;

    /* Each lane has its highest byte first, and a bit-field fills each byte from its highest bit.
     * On a nested record or union, it covers all of the fields. */
    bool big_endian;

    /* The nested fields share their bytes. In every layout they are laid out as in `natural`, or as
     * in `packed` if the union `is_packed`. */
    bool is_union, is_packed;

    /* Not moved by `reordered` or `tight`. Leading fields are the first rows of the table. */
    bool leading;

    /* An array of any length, like C's `T x[]`. It is the last row of the table, and has no
     * `count`. Such a record is reached at index 0 only, and cannot be tiled, nested or converted.
     */
    bool tail;
} clp_field;

/* Where a field went. Nested records are flattened, so each of these has a type. */
typedef struct clp_field_info {
    const char *name;
    const char *type; /* as in the table */
    uint32_t offset;  /* of the first element of the first record */
    uint32_t size;    /* of one element; for a bit-field, of its type */
    uint32_t count;   /* elements, with those of enclosing arrays; 1 if no array, 0 in a tail */
    uint32_t align;   /* what every element's address, in every record, is a multiple of */
    uint32_t spare[2];
    uint16_t bits;     /* 0 if it is no bit-field */
    uint8_t first_bit; /* how many bits of the byte at `offset` come before it */
    bool big_endian;   /* false for whole bytes, which have no order */
    bool tail;
    bool is_view; /* in a union, but not the one field that CLP_RECORD and conversions carry */
    uint16_t reserved;
} clp_field_info;

typedef struct clp_layout_info {
    const char *name;
    clp_layout_kind kind;
    uint32_t size;                /* CLP_SIZEOF: bytes per record */
    uint32_t align;               /* CLP_ALIGNOF: what the base pointer must be a multiple of */
    const clp_field_info *fields; /* in declared order */
    size_t num_fields;
    uint64_t spare[4];
} clp_layout_info;

/* Lays out the record `name`. The table is copied. `base_align` is 0, or a power of two that you
 * promise every base pointer is a multiple of: it can widen loads, and never moves a field.
 * Returns NULL on failure. `err` may be NULL. */
CLP_API clp_layout *clp_layout_create(const char *name, clp_layout_kind kind,
                                      const clp_field *fields, size_t num_fields, size_t base_align,
                                      clp_status *err);

/* NULL is ignored. */
CLP_API void clp_layout_destroy(clp_layout *layout);

/* The answer belongs to the layout, and lasts as long. NULL for NULL. */
CLP_API const clp_layout_info *clp_layout_describe(const clp_layout *layout);

/* CLP_BYTES: what to allocate for `count` records. That is whole tiles, and whole 4-byte words.
 * Returns SIZE_MAX, which no allocator grants, on overflow or for NULL. */
CLP_API size_t clp_layout_bytes(const clp_layout *layout, size_t count);

/* How far from the base an element of a record's field lies. `element` is 0 if it is no array.
 * For a bit-field, this is the byte that holds its first bit. */
CLP_API clp_status clp_layout_offset(const clp_layout *layout, const char *field, size_t record,
                                     size_t element, size_t *offset);

/* These copy one such element from and to host memory, at any address. `size` is that of `*value`,
 * and must be the type's: a three-vector may have three lanes or four, a half is a cl_half, and a
 * pointer is a uint64_t. `*value` is in the host's byte order. */
CLP_API clp_status clp_layout_get(const clp_layout *layout, const char *field, const void *base,
                                  size_t record, size_t element, void *value, size_t size);
CLP_API clp_status clp_layout_set(const clp_layout *layout, const char *field, void *base,
                                  size_t record, size_t element, const void *value, size_t size);

/* Copies `count` records from one layout to another. The source must have each of the target's
 * fields, with the same type and length and no more bits. Their order and byte order may differ.
 * Padding, and the rest of the last tile, becomes zero. The two arrays must not overlap. */
CLP_API clp_status clp_layout_convert(const clp_layout *to_layout, void *to,
                                      const clp_layout *from_layout, const void *from,
                                      size_t count);

/* The text of a header, for kernels and for host C and C++, that makes the record known to the
 * macros of <clpool/access.h>. Release it with free(). Returns NULL on failure. */
CLP_API char *clp_layout_generate(const clp_layout *layout, clp_status *err);

#endif
