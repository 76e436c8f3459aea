/* The hot paths of tlsf.h: finding, taking and releasing. Under a random workload a branch costs
 * more than a few stores, so lists are edited without any. */
#ifndef CLP_RANGE_TLSF_FAST_H
#define CLP_RANGE_TLSF_FAST_H

#include "range/tlsf.h"

#include <float.h>

enum { CLP_NO_BIN = 0 }; /* it would be for size 0, so it is always empty */

/* `condition ? a : b`, in a form that compilers do not turn back into a branch. */
CLP_INLINE clp_node_id clp_pick(bool condition, clp_node_id a, clp_node_id b)
{
    return b ^ ((a ^ b) & -(clp_node_id)condition);
}

/* ---- Bins ----------------------------------------------------------------------------------- */

/* The exponent and the first bits of the size as a double, which is the same as a bit scan and two
 * shifts, but cheaper. Rounding does no harm: a larger size never gets a lower bin. `size` is 1 to
 * 2^63. */
CLP_INLINE uint32_t clp_bin_of(uint64_t size)
{
    const union {
        double value;
        uint64_t bits;
    } real = {(double)(int64_t)size};
    const uint32_t high = (uint32_t)(real.bits >> (DBL_MANT_DIG - 1 - CLP_BIN_STEP_BITS));
    return (high + (2 << CLP_BIN_STEP_BITS)) % (1024 << CLP_BIN_STEP_BITS);
}

/* The first bin above `bin` that has a hole. */
CLP_INLINE uint32_t clp_bin_above(const clp_bins *bins, uint32_t bin)
{
    const uint64_t here = bins->filled[bin / 64] >> bin % 64 >> 1;
    if (CLP_LIKELY(here))
        return bin + 1 + clp_lowest_bit(here);
    const uint64_t words = bins->summary >> bin / 64 >> 1;
    if (!words)
        return CLP_NO_BIN;
    const uint32_t word = bin / 64 + 1 + clp_lowest_bit(words);
    return word * 64 + clp_lowest_bit(bins->filled[word]);
}

CLP_INLINE void clp_hole_file(uint64_t *store, clp_node_id id, clp_bins *bins)
{
    clp_node *const hole = clp_node_at(store, id);
    const uint32_t bin = clp_bin_of(hole->size);
    const clp_node_id head = bins->heads[bin];
    hole->bins = bins;
    hole->filing = bin;
    hole->prev = CLP_NO_NODE;
    hole->next = head;
    clp_node_at(store, head)->prev = id;
    bins->heads[bin] = id;
    const uint64_t filled = bins->filled[bin / 64];
    bins->filled[bin / 64] = filled | UINT64_C(1) << bin % 64;
    if (CLP_UNLIKELY(!filled))
        bins->summary |= UINT64_C(1) << bin / 64;
}

CLP_INLINE void clp_hole_unfile(uint64_t *store, clp_node *hole, clp_bins *bins)
{
    const uint32_t bin = clp_hole_bin(hole);
    const clp_node_id prev = hole->prev, next = hole->next;
    clp_node_at(store, next)->prev = prev;
    clp_node_at(store, prev)->next = next;
    const clp_node_id head = clp_pick(prev == CLP_NO_NODE, next, bins->heads[bin]);
    bins->heads[bin] = head;
    if (CLP_UNLIKELY(!(bins->filled[bin / 64] ^= (uint64_t)(head == CLP_NO_NODE) << bin % 64)))
        bins->summary ^= UINT64_C(1) << bin / 64;
}

/* ---- Nodes ---------------------------------------------------------------------------------- */

CLP_INLINE clp_node_id clp_node_new(clp_nodes *nodes, uint64_t *store)
{
    const clp_node_id id = nodes->first_spare;
    nodes->first_spare = clp_node_at(store, id)->next;
    nodes->spares--;
    return id;
}

CLP_INLINE void clp_node_recycle(clp_nodes *nodes, uint64_t *store, clp_node_id id)
{
    clp_node_at(store, id)->size = 0;
    clp_node_at(store, id)->next = nodes->first_spare;
    nodes->first_spare = id;
    nodes->spares++;
}

/* Cuts a node that is in no bin after `size` bytes, and returns the rest. */
CLP_INLINE clp_node_id clp_node_split(clp_nodes *nodes, uint64_t *store, clp_node_id id,
                                      uint64_t size)
{
    const clp_node_id rest_id = clp_node_new(nodes, store);
    clp_node *const node = clp_node_at(store, id), *const rest = clp_node_at(store, rest_id);
    const clp_node_id right = node->right;
    rest->offset = node->offset + size;
    rest->size = node->size - size;
    rest->left = id;
    rest->right = right;
    rest->region = node->region;
    rest->stamp = node->stamp;
    clp_node_at(store, right)->left = rest_id;
    node->right = rest_id;
    node->size = size;
    return rest_id;
}

/* A node swallows the one to its right. Neither is in a bin. */
CLP_INLINE void clp_node_absorb(clp_nodes *nodes, uint64_t *store, clp_node_id id,
                                clp_node_id right_id)
{
    clp_node *const node = clp_node_at(store, id);
    const clp_node *const right = clp_node_at(store, right_id);
    const clp_node_id beyond = right->right;
    node->size += right->size;
    node->right = beyond;
    clp_node_at(store, beyond)->left = id;
    clp_node_recycle(nodes, store, right_id);
}

CLP_INLINE uint64_t clp_hole_gap(const clp_node *hole, uint64_t align)
{
    return -hole->offset & (align - 1);
}

CLP_INLINE bool clp_hole_fits(const clp_node *hole, uint64_t size, uint64_t align)
{
    return hole->size >= size + clp_hole_gap(hole, align);
}

/* ---- The three operations ------------------------------------------------------------------- */

/* A hole with room for `size` bytes at a multiple of `align`, or none. Both are at most 2^63.
 *
 * Plain TLSF skips the request's own bin, where some holes are too small. Trying its first hole
 * brings placement close to best fit: a block that was just freed is found again. */
CLP_INLINE clp_node_id clp_tlsf_find(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                                     uint64_t align)
{
    const uint32_t bin = clp_bin_of(size);
    const clp_node_id close = bins->heads[bin], larger = bins->heads[clp_bin_above(bins, bin)];
    const clp_node_id id =
        clp_pick(clp_hole_fits(clp_node_of(nodes, close), size, align), close, larger);
    if (CLP_LIKELY(clp_hole_fits(clp_node_of(nodes, id), size, align)))
        return id;
    return close | larger ? clp_tlsf_find_further(nodes, bins, size, align) : CLP_NO_NODE;
}

/* Cuts a block from a hole that has room for it. What is left on either side stays in the hole's
 * set, and needs a spare each. */
CLP_INLINE clp_node_id clp_tlsf_take(clp_nodes *nodes, clp_node_id id, uint64_t size,
                                     uint64_t align)
{
    uint64_t *const store = nodes->store;
    clp_node *const hole = clp_node_at(store, id);
    clp_bins *const bins = hole->bins;
    const uint64_t gap = clp_hole_gap(hole, align), after = hole->size - gap - size;
    clp_hole_unfile(store, hole, bins);
    if (gap) {
        const clp_node_id before = id;
        id = clp_node_split(nodes, store, before, gap);
        clp_hole_file(store, before, bins);
    }
    clp_node_at(store, id)->bins = NULL;
    if (after)
        clp_hole_file(store, clp_node_split(nodes, store, id, size), bins);
    return id;
}

/* Makes a taken node a hole in `bins`. Returns the hole that it has merged into. */
CLP_INLINE clp_node_id clp_tlsf_release(clp_nodes *nodes, clp_node_id id, clp_bins *bins)
{
    uint64_t *const store = nodes->store;
    const clp_node_id left = clp_node_at(store, id)->left, right = clp_node_at(store, id)->right;
    /* Both are read first, so that the second is in the cache when the first is mispredicted. */
    const uint64_t stamp = clp_node_at(store, id)->stamp;
    const bool merge_left = clp_node_at(store, left)->bins == bins;
    const bool merge_right = clp_node_at(store, right)->bins == bins;
    if (merge_right && CLP_LIKELY(clp_node_at(store, right)->stamp == stamp)) {
        clp_hole_unfile(store, clp_node_at(store, right), bins);
        clp_node_absorb(nodes, store, id, right);
    }
    if (merge_left && CLP_LIKELY(clp_node_at(store, left)->stamp == stamp)) {
        clp_hole_unfile(store, clp_node_at(store, left), bins);
        clp_node_absorb(nodes, store, left, id);
        id = left;
    }
    clp_hole_file(store, id, bins);
    return id;
}

#endif
