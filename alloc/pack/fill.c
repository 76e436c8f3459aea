/* A good order of many objects, in linear time.
 *
 * Objects are lined up by falling alignment, one alignment A at a time. Those whose size is no
 * multiple of A leave gaps, and each less aligned object moves into the smallest gap that holds it.
 * Nothing after a gap needs more than A, so the gap may widen by any multiple of A: a guest needs
 * room only for its size modulo A. A move widens the line by less than it takes off the end, which
 * is why the result never loses to plain sorting.
 *
 * A guest takes the top of its gap. Every gap therefore ends on a boundary that suits all later
 * guests, and its length alone says what fits. */
#include "pack/order.h"

#include <stdlib.h>

#define NONE UINT32_MAX

typedef struct piece {
    uint64_t size;
    uint64_t gap;      /* the unused bytes after it */
    uint32_t object;   /* its index for the caller */
    uint32_t next;     /* the piece after it in the line */
    uint32_t same_bin; /* the next piece in its gap's bin */
    uint8_t align_log2;
    bool placed;
} piece;

/* Gaps are binned by length: exactly below 128, then 64 bins to each doubling. */
enum { ROW_LOG2 = 6, ROW = 1 << ROW_LOG2, ROWS = 64 - ROW_LOG2 + 1 };

typedef struct line {
    piece *pieces; /* by falling alignment */
    uint32_t first, last;
    uint64_t rows_in_use;
    uint64_t bins_in_use[ROWS];
    uint32_t bins[ROWS * ROW]; /* valid only where in use */
} line;

static uint64_t bit(uint32_t position)
{
    return UINT64_C(1) << position;
}

/* What rounding up to `align` adds to the piece. */
static uint64_t piece_slack(const piece *p, uint64_t align)
{
    return (0 - p->size) & (align - 1);
}

static uint32_t bin_of(uint64_t length)
{
    const uint32_t dropped = clp_highest_bit(length | ROW) - ROW_LOG2;
    return dropped * ROW + (uint32_t)(length >> dropped);
}

static bool bin_in_use(const line *l, uint32_t bin)
{
    return l->bins_in_use[bin / ROW] & bit(bin % ROW);
}

/* The first bin in use after `bin`, or NONE. */
static uint32_t bin_after(const line *l, uint32_t bin)
{
    uint32_t row = bin / ROW;
    uint64_t bins = l->bins_in_use[row] & (~UINT64_C(1) << bin % ROW);
    if (!bins) {
        const uint64_t rows = l->rows_in_use & (~UINT64_C(1) << row);
        if (!rows)
            return NONE;
        row = clp_lowest_bit(rows);
        bins = l->bins_in_use[row];
    }
    return row * ROW + clp_lowest_bit(bins);
}

static void gap_add(line *l, uint32_t owner, uint64_t length)
{
    if (length == 0)
        return;
    const uint32_t bin = bin_of(length);
    l->pieces[owner].gap = length;
    l->pieces[owner].same_bin = bin_in_use(l, bin) ? l->bins[bin] : NONE;
    l->bins[bin] = owner;
    l->bins_in_use[bin / ROW] |= bit(bin % ROW);
    l->rows_in_use |= bit(bin / ROW);
}

/* Removes a close fit for `length`, and returns the piece that it follows, or NONE. */
static uint32_t gap_take(line *l, uint64_t length)
{
    uint32_t bin = bin_of(length);
    if (!bin_in_use(l, bin) || l->pieces[l->bins[bin]].gap < length)
        bin = bin_after(l, bin);
    if (bin == NONE)
        return NONE;
    const uint32_t owner = l->bins[bin];
    l->bins[bin] = l->pieces[owner].same_bin;
    if (l->bins[bin] == NONE && !(l->bins_in_use[bin / ROW] ^= bit(bin % ROW)))
        l->rows_in_use ^= bit(bin / ROW);
    return owner;
}

static void gaps_forget(line *l)
{
    for (; l->rows_in_use; l->rows_in_use &= l->rows_in_use - 1)
        l->bins_in_use[clp_lowest_bit(l->rows_in_use)] = 0;
}

static void line_append(line *l, uint32_t index, uint64_t align)
{
    if (l->last == NONE) {
        l->first = index;
    } else {
        l->pieces[l->last].next = index;
        gap_add(l, l->last, piece_slack(&l->pieces[l->last], align));
    }
    l->last = index;
    l->pieces[index].placed = true;
}

/* Appends the pieces of one alignment. The one with most slack goes last, where slack is free. */
static void line_extend(line *l, uint32_t begin, uint32_t end, uint64_t align)
{
    uint32_t loosest = NONE;
    for (uint32_t i = begin; i < end; i++)
        if (!l->pieces[i].placed &&
            (loosest == NONE ||
             piece_slack(&l->pieces[i], align) >= piece_slack(&l->pieces[loosest], align)))
            loosest = i;
    for (uint32_t i = begin; i < end; i++)
        if (!l->pieces[i].placed && i != loosest)
            line_append(l, i, align);
    if (loosest != NONE)
        line_append(l, loosest, align);
}

/* Moves a piece into one of the gaps between pieces of alignment `align`, if that fills some. */
static void line_insert(line *l, uint32_t index, uint64_t align)
{
    piece *const guest = &l->pieces[index];
    const uint64_t slack = piece_slack(guest, bit(guest->align_log2));
    const uint64_t room = (guest->size + slack) & (align - 1);
    const uint32_t owner = room ? gap_take(l, room) : NONE;
    if (owner == NONE)
        return;
    guest->placed = true;
    guest->next = l->pieces[owner].next;
    l->pieces[owner].next = index;
    gap_add(l, owner, l->pieces[owner].gap - room);
    gap_add(l, index, slack);
}

/* A counting sort. Leaves in ends[k] the end of the pieces of alignment 2^k. */
static void pieces_sort(piece *pieces, const clp_pack_object *objects, uint32_t count,
                        uint32_t ends[64])
{
    for (uint32_t i = 0; i < count; i++)
        ends[clp_lowest_bit(clp_pack_align(&objects[i]))]++;
    for (uint32_t k = 0, begin = count; k < 64; k++)
        ends[k] = begin -= ends[k];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t k = clp_lowest_bit(clp_pack_align(&objects[i]));
        pieces[ends[k]++] = (piece){.size = objects[i].size, .object = i, .align_log2 = (uint8_t)k};
    }
}

bool clp_pack_order_fill(const clp_pack_object *objects, uint32_t count, uint32_t *order)
{
    line l = {.pieces = calloc(count, sizeof(piece)), .last = NONE};
    if (!l.pieces)
        return false;
    uint32_t ends[64] = {0};
    pieces_sort(l.pieces, objects, count, ends);
    for (uint32_t k = 64, begin = 0; k-- > 0; begin = ends[k]) {
        line_extend(&l, begin, ends[k], bit(k));
        for (uint32_t i = ends[k]; i < count && l.rows_in_use; i++)
            if (!l.pieces[i].placed)
                line_insert(&l, i, bit(k));
        gaps_forget(&l);
    }
    for (uint32_t i = 0, at = l.first; i < count; i++, at = l.pieces[at].next)
        order[i] = l.pieces[at].object;
    free(l.pieces);
    return true;
}
