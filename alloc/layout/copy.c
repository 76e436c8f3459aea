/* Converting an array in host memory. The fields are first turned into moves, each a run of bytes
 * that is adjacent on both sides. Each move is then made for a block of records at a time, in a
 * loop that is compiled for its size. */
#include "base/arith.h"
#include "layout/convert.h"
#include "layout/element.h"

#include <string.h>

enum {
    MAX_MOVES = 256,    /* in one pass over the records */
    BLOCK_BYTES = 4096, /* of either side, in rows: a block stays in the cache */
    CACHE_LINE = 64,
    MANY_MOVES = 8 /* with fewer, a wide one fetches the next block as it goes */
};

/* Bytes with the same place in each record, or else one element that is or becomes a bit-field. */
typedef struct move {
    const clp_leaf *to, *from;
    uint32_t to_bit, from_bit;
    uint32_t bytes;            /* 0 for a bit-field */
    size_t to_byte, from_byte; /* from the base, in the first record */
    uint32_t swap;             /* the bytes of each lane to reverse; 1 for none */
} move;

typedef struct job {
    const clp_layout *to_layout, *from_layout;
    uint8_t *to;
    const uint8_t *from;
    size_t count;
    bool must_clear;
    size_t num_moves;
    move *moves;
} job;

/* One move in a block of records. */
typedef struct column {
    uint8_t *to;
    const uint8_t *from;
    size_t to_stride, from_stride, count;
} column;

/* Without this, a block's first move would wait for memory, and the bus would idle during the rest.
 * The address may be past the array's end. */
CLP_INLINE void prefetch(const uint8_t *base, size_t offset)
{
    __builtin_prefetch(
        (const void *)((uintptr_t)base + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* Copies `bytes` as their first `head` and their last `rest`, which may overlap. */
CLP_INLINE void copy_ends(column c, size_t bytes, size_t head, size_t rest)
{
    const size_t ahead = head >= 8 && head <= 128 ? head + rest : 0; /* memcpy sees to more */
#pragma GCC unroll 4
    for (; c.count > 0; c.count--, c.to += c.to_stride, c.from += c.from_stride) {
        for (size_t at = 0; at < ahead; at += CACHE_LINE) {
            prefetch(c.from, BLOCK_BYTES + at);
            prefetch(c.to, BLOCK_BYTES + at);
        }
        memcpy(c.to, c.from, head);
        memcpy(c.to + bytes - rest, c.from + bytes - rest, rest);
    }
}

static void copy_column(column c, size_t bytes)
{
#define COPY_IF(fits, head, rest)        \
    if (fits) {                          \
        copy_ends(c, bytes, head, rest); \
        return;                          \
    }
    COPY_IF(bytes == 1, 1, 0)
    COPY_IF(bytes == 2, 2, 0)
    COPY_IF(bytes == 3, 2, 1)
    COPY_IF(bytes == 4, 4, 0)
    COPY_IF(bytes < 8, 4, 4)
    COPY_IF(bytes == 8, 8, 0)
    COPY_IF(bytes < 16, 8, 8)
    COPY_IF(bytes == 16, 16, 0)
    COPY_IF(bytes <= 32, 16, 16)
    COPY_IF(bytes <= 48, 32, 16)
    COPY_IF(bytes <= 64, 48, 16)
    COPY_IF(bytes <= 80, 64, 16)
    COPY_IF(bytes <= 96, 80, 16)
    COPY_IF(bytes <= 128, 96, 32)
    copy_ends(c, bytes, bytes, 0);
}

CLP_INLINE void swap_lanes(column c, size_t bytes, size_t lane)
{
    for (; c.count > 0; c.count--, c.to += c.to_stride, c.from += c.from_stride) {
        for (size_t at = 0; at < bytes; at += lane) {
            uint64_t value = 0;
            memcpy(&value, c.from + at, lane);
            value = __builtin_bswap64(value) >> (64 - 8 * lane);
            memcpy(c.to + at, &value, lane);
        }
    }
}

static void make_move(const move *m, column c)
{
    if (m->bytes == 0) {
        uint64_t numbers[CLP_TILE_RECORDS];
        clp_numbers_get(m->from, c.from, c.from_stride, m->from_bit, numbers, c.count);
        clp_numbers_set(m->to, c.to, c.to_stride, m->to_bit, numbers, c.count);
        return;
    }
    c.to += m->to_byte;
    c.from += m->from_byte;
    if (m->swap == 1 && c.to_stride == m->bytes && c.from_stride == m->bytes)
        memcpy(c.to, c.from, m->bytes * c.count);
    else if (m->swap == 1)
        copy_column(c, m->bytes);
    else if (m->swap == 2)
        swap_lanes(c, m->bytes, 2);
    else if (m->swap == 4)
        swap_lanes(c, m->bytes, 4);
    else
        swap_lanes(c, m->bytes, 8);
}

/* A tile, or a power of two that divides one. */
static size_t block_records(const job *j)
{
    const uint64_t fit = BLOCK_BYTES / clp_max(j->to_layout->info.size, j->from_layout->info.size);
    const uint64_t least = clp_max(clp_layout_tile(j->to_layout), clp_layout_tile(j->from_layout));
    return (size_t)1 << clp_highest_bit(clp_min(clp_max(fit, least), CLP_TILE_RECORDS));
}

/* The share of the block at `next` that goes with move `k`. */
static void prefetch_share(const uint8_t *base, size_t next, size_t share, size_t k)
{
    for (size_t at = 0; at < share; at += CACHE_LINE)
        prefetch(base, next + k * share + at);
}

/* One pass over the records. The first also clears the padding. */
static void make_moves(job *j)
{
    const size_t block = block_records(j), moves = j->num_moves;
    const size_t to_size = j->to_layout->info.size, from_size = j->from_layout->info.size;
    const size_t to_share =
        moves > MANY_MOVES ? (size_t)clp_min(block * to_size / moves, BLOCK_BYTES) : 0;
    const size_t from_share =
        moves > MANY_MOVES ? (size_t)clp_min(block * from_size / moves, BLOCK_BYTES) : 0;
    for (size_t done = 0; done < j->count; done += block) {
        const size_t now = (size_t)clp_min(j->count - done, block);
        if (j->must_clear)
            memset(j->to + done * to_size, 0, clp_convert_extent(j->to_layout, now));
        for (size_t k = 0; k < moves; k++) {
            const move *const m = &j->moves[k];
            prefetch_share(j->to, (done + block) * to_size, to_share, k);
            prefetch_share(j->from, (done + block) * from_size, from_share, k);
            make_move(m, (column){j->to + done * to_size, j->from + done * from_size,
                                  clp_layout_stride(j->to_layout, m->to),
                                  clp_layout_stride(j->from_layout, m->from), now});
        }
    }
    j->must_clear = false;
    j->num_moves = 0;
}

static bool carries_on(const move *last, const move *next)
{
    return last->bytes && next->bytes && last->swap == next->swap && !next->to->column &&
           !next->from->column && last->to_bit + 8 * last->bytes == next->to_bit &&
           last->from_bit + 8 * last->bytes == next->from_bit;
}

static void add_move(job *j, move next)
{
    if (j->num_moves > 0 && carries_on(&j->moves[j->num_moves - 1], &next)) {
        j->moves[j->num_moves - 1].bytes += next.bytes;
        return;
    }
    if (j->num_moves == MAX_MOVES)
        make_moves(j);
    next.to_byte = (size_t)clp_layout_byte(next.to, next.to_bit / 8);
    next.from_byte = (size_t)clp_layout_byte(next.from, next.from_bit / 8);
    j->moves[j->num_moves++] = next;
}

/* How many elements from `element` on are adjacent, if each has so many bits. */
static uint32_t count_adjacent(const clp_leaf *leaf, uint32_t element, uint32_t bits)
{
    const clp_step *const step = leaf->steps;
    return leaf->num_steps && step->stride == bits ? step->count - element % step->count : 1;
}

/* How many elements from `element` on make one run of whole bytes on both sides; perhaps none. */
static uint32_t count_as_bytes(const move *m, uint32_t element, uint32_t bits)
{
    const clp_member *const to = m->to->member, *const from = m->from->member;
    if (to->row.bits != from->row.bits || (to->row.bits && to->big_endian != from->big_endian) ||
        (m->to_bit | m->from_bit) % 8 != 0)
        return 0;
    uint64_t count =
        clp_min(count_adjacent(m->to, element, bits), count_adjacent(m->from, element, bits));
    if (m->to->column || m->from->column) /* a column holds an element, or a byte of bit-fields */
        count = clp_min(count, to->row.bits ? 8 / bits : 1);
    return (uint32_t)(count - count % (8 / clp_common_align(8, bits)));
}

static void add_field(job *j, const clp_field_info *target)
{
    const clp_field_info *const source = clp_layout_find(j->from_layout, target->name);
    move m = {clp_layout_leaf(j->to_layout, target), clp_layout_leaf(j->from_layout, source),
              .swap = 1};
    const clp_type type = m.to->member->type;
    const uint32_t bits = target->bits ? target->bits : 8 * clp_type_bytes(type);
    if (!target->bits && !source->bits && target->big_endian != source->big_endian)
        m.swap = type.lane;
    for (uint32_t element = 0; element < target->count;) {
        m.to_bit = (uint32_t)clp_leaf_bit(m.to, element);
        m.from_bit = (uint32_t)clp_leaf_bit(m.from, element);
        const uint32_t taken = count_as_bytes(&m, element, bits);
        m.bytes = taken * bits / 8;
        element += taken ? taken : 1;
        add_move(j, m);
    }
}

clp_status clp_layout_convert(const clp_layout *to_layout, void *to, const clp_layout *from_layout,
                              const void *from, size_t count)
{
    const clp_status status = clp_convert_check(to_layout, from_layout, count);
    if (status != CLP_SUCCESS || count == 0)
        return status;
    if (!to || !from)
        return clp_fail(CLP_INVALID_VALUE, "the source or the destination is NULL");
    const size_t extent = clp_convert_extent(to_layout, count);
    if ((uintptr_t)from - (uintptr_t)to < extent ||
        (uintptr_t)to - (uintptr_t)from < clp_convert_extent(from_layout, count))
        return clp_fail(CLP_INVALID_VALUE, "the source and the destination overlap");

    const size_t whole_tiles = count - count % clp_layout_tile(to_layout);
    const size_t filled = whole_tiles * to_layout->info.size;
    memset((uint8_t *)to + filled, 0, extent - filled);

    move moves[MAX_MOVES];
    job j = {to_layout, from_layout, to, from, count, clp_convert_has_padding(to_layout), 0, moves};
    for (const clp_field_info *f = NULL; (f = clp_layout_next(to_layout, f)) != NULL;)
        add_field(&j, f);
    make_moves(&j);
    return CLP_SUCCESS;
}
