#include "range/tlsf.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, MAX_PROBES = 64, NO_BIN = 0 /* it would be for size 0, so it is empty */ };

/* ---- The node store ------------------------------------------------------------------------- */

static inline void node_recycle(clp_nodes *nodes, clp_node_id id)
{
    nodes->at[id].size = 0;
    nodes->at[id].next = nodes->first_spare;
    nodes->first_spare = id;
    nodes->spares++;
}

static inline clp_node_id node_new(clp_nodes *nodes)
{
    assert(nodes->spares > 0);
    const clp_node_id id = nodes->first_spare;
    nodes->first_spare = nodes->at[id].next;
    nodes->spares--;
    return id;
}

/* By an eighth, to keep the metadata close to what is in use. realloc can move large blocks without
 * copying, but does not keep them on a cache line. */
bool clp_nodes_grow(clp_nodes *nodes)
{
    const uint32_t old = nodes->capacity;
    const uint64_t capacity = (uint64_t)old + old / 8 + 32;
    if (capacity > clp_min(UINT32_MAX, SIZE_MAX / 2 / sizeof(clp_node)))
        return false;
    const uintptr_t old_skip = (uintptr_t)nodes->at - (uintptr_t)nodes->allocation;
    char *const memory =
        realloc(nodes->allocation, (size_t)capacity * sizeof(clp_node) + CACHE_LINE);
    if (!memory)
        return false;
    const uintptr_t skip = -(uintptr_t)memory % CACHE_LINE;
    if (skip != old_skip)
        memmove(memory + skip, memory + old_skip, old * sizeof(clp_node));

    nodes->allocation = memory;
    nodes->at = (clp_node *)(void *)(memory + skip);
    nodes->capacity = (uint32_t)capacity;
    memset(nodes->at + old, 0, (nodes->capacity - old) * sizeof(clp_node));
    for (clp_node_id id = nodes->capacity - 1; id >= old && id != CLP_NO_NODE; id--)
        node_recycle(nodes, id);
    return true;
}

void clp_nodes_destroy(clp_nodes *nodes)
{
    free(nodes->allocation);
    *nodes = (clp_nodes){0};
}

uint64_t clp_nodes_bytes(const clp_nodes *nodes)
{
    return (uint64_t)nodes->capacity * sizeof(clp_node);
}

/* ---- Bins ----------------------------------------------------------------------------------- */

/* The first bin above `bin` that has a hole. */
static inline uint32_t bin_above(const clp_bins *bins, uint32_t bin)
{
    const uint32_t word = bin / 64;
    const uint64_t here = bins->filled[word] & (~UINT64_C(1) << bin % 64);
    if (here)
        return word * 64 + clp_lowest_bit(here);
    const uint64_t words = bins->summary & (~UINT64_C(1) << word);
    if (!words)
        return NO_BIN;
    const uint32_t later = clp_lowest_bit(words);
    return later * 64 + clp_lowest_bit(bins->filled[later]);
}

static inline void hole_file(clp_node *at, clp_node_id id, clp_bins *bins)
{
    const uint32_t bin = clp_bin_of(at[id].size);
    const clp_node_id head = bins->heads[bin];
    at[id].bins = bins;
    at[id].prev = CLP_NO_NODE;
    at[id].next = head;
    at[head].prev = id;
    bins->heads[bin] = id;
    bins->filled[bin / 64] |= UINT64_C(1) << bin % 64;
    bins->summary |= UINT64_C(1) << bin / 64;
}

static inline void hole_unfile(clp_node *at, clp_node_id id)
{
    clp_bins *const bins = at[id].bins;
    const uint32_t bin = clp_bin_of(at[id].size);
    const clp_node_id prev = at[id].prev, next = at[id].next;
    at[id].bins = NULL;
    at[next].prev = prev;
    at[prev].next = next;
    const clp_node_id head = bins->heads[bin];
    bins->heads[bin] = head ^ ((head ^ next) & -(clp_node_id)(prev == CLP_NO_NODE));
    const uint64_t filled = bins->filled[bin / 64] ^ (uint64_t)((prev | next) == 0) << bin % 64;
    bins->filled[bin / 64] = filled;
    bins->summary ^= (uint64_t)(filled == 0) << bin / 64;
}

clp_node_id clp_tlsf_next_hole(const clp_nodes *nodes, const clp_bins *bins, clp_node_id hole)
{
    if (hole == CLP_NO_NODE)
        return bins->heads[bin_above(bins, NO_BIN)];
    const clp_node *const node = &nodes->at[hole];
    return node->next ? node->next : bins->heads[bin_above(bins, clp_bin_of(node->size))];
}

uint64_t clp_tlsf_largest_hole(const clp_nodes *nodes, const clp_bins *bins)
{
    if (!bins->summary)
        return 0;
    const uint32_t word = clp_highest_bit(bins->summary);
    const uint32_t bin = word * 64 + clp_highest_bit(bins->filled[word]);
    uint64_t largest = 0;
    for (clp_node_id id = bins->heads[bin]; id; id = nodes->at[id].next)
        largest = clp_max(largest, nodes->at[id].size);
    return largest;
}

/* ---- Searching ------------------------------------------------------------------------------ */

static inline uint64_t gap_before(const clp_node *hole, uint64_t align)
{
    return -hole->offset & (align - 1);
}

static inline bool hole_fits(const clp_node *hole, uint64_t size, uint64_t align)
{
    return hole->size >= size + gap_before(hole, align);
}

/* The two nearest holes did not do. Take one that must fit, or else look at a few that may. */
__attribute__((noinline)) static clp_node_id
find_further(const clp_nodes *nodes, const clp_bins *bins, uint64_t size, uint64_t align)
{
    const clp_node_id roomy = bins->heads[bin_above(bins, clp_bin_of(size + (align - 1)))];
    if (roomy)
        return roomy;
    clp_node_id id = bins->heads[bin_above(bins, clp_bin_of(size) - 1)];
    for (uint32_t probes = 0; id && probes < MAX_PROBES; probes++) {
        if (hole_fits(&nodes->at[id], size, align))
            return id;
        id = clp_tlsf_next_hole(nodes, bins, id);
    }
    return CLP_NO_NODE;
}

/* Plain TLSF skips the request's own bin, where some holes are too small. Trying its first hole
 * brings placement close to best fit: a block that was just freed is found again. */
clp_node_id clp_tlsf_find(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                          uint64_t align)
{
    const uint32_t bin = clp_bin_of(size);
    const clp_node_id close = bins->heads[bin], larger = bins->heads[bin_above(bins, bin)];
    const clp_node_id use_close = -(clp_node_id)hole_fits(&nodes->at[close], size, align);
    const clp_node_id id = larger ^ ((larger ^ close) & use_close);
    if (CLP_LIKELY(hole_fits(&nodes->at[id], size, align)))
        return id;
    return find_further(nodes, bins, size, align);
}

clp_node_id clp_tlsf_find_exact(const clp_nodes *nodes, const clp_bins *bins, uint64_t size)
{
    clp_node_id id = bins->heads[clp_bin_of(size)];
    for (uint32_t probes = 0; id && probes < MAX_PROBES; probes++, id = nodes->at[id].next)
        if (nodes->at[id].size == size)
            return id;
    return CLP_NO_NODE;
}

/* ---- Splitting and merging ------------------------------------------------------------------ */

/* Cuts a taken node after `size` bytes. Returns the rest, which is taken too. */
static inline clp_node_id node_split(clp_nodes *nodes, clp_node_id id, uint64_t size)
{
    const clp_node_id rest = node_new(nodes);
    clp_node *const at = nodes->at;
    at[rest].offset = at[id].offset + size;
    at[rest].size = at[id].size - size;
    at[rest].left = id;
    at[rest].right = at[id].right;
    at[rest].bins = NULL;
    at[rest].region = at[id].region;
    at[rest].stamp = at[id].stamp;
    at[at[id].right].left = rest;
    at[id].right = rest;
    at[id].size = size;
    return rest;
}

/* A taken node swallows the taken node to its right. */
static inline void node_absorb(clp_nodes *nodes, clp_node_id id)
{
    clp_node *const at = nodes->at;
    const clp_node_id right = at[id].right;
    at[id].size += at[right].size;
    at[id].stamp = clp_max(at[id].stamp, at[right].stamp);
    at[id].right = at[right].right;
    at[at[right].right].left = id;
    node_recycle(nodes, right);
}

clp_node_id clp_tlsf_add_region(clp_nodes *nodes, uint64_t offset, uint64_t size, void *region)
{
    const clp_node_id id = node_new(nodes);
    nodes->at[id] = (clp_node){.offset = offset, .size = size, .region = region};
    return id;
}

void clp_tlsf_remove_region(clp_nodes *nodes, clp_node_id id)
{
    assert(!nodes->at[id].left && !nodes->at[id].right);
    if (nodes->at[id].bins)
        hole_unfile(nodes->at, id);
    node_recycle(nodes, id);
}

clp_node_id clp_tlsf_take(clp_nodes *nodes, clp_node_id hole, uint64_t size, uint64_t align)
{
    clp_node *const at = nodes->at;
    clp_bins *const bins = at[hole].bins;
    assert(bins && hole_fits(&at[hole], size, align));
    hole_unfile(at, hole);

    clp_node_id id = hole;
    const uint64_t gap = gap_before(&at[hole], align);
    if (gap) {
        id = node_split(nodes, hole, gap);
        hole_file(at, hole, bins);
    }
    if (at[id].size > size)
        hole_file(at, node_split(nodes, id, size), bins);
    return id;
}

clp_node_id clp_tlsf_release(clp_nodes *nodes, clp_node_id id, clp_bins *bins)
{
    clp_node *const at = nodes->at;
    const clp_node_id left = at[id].left, right = at[id].right;
    const bool merge_left = at[left].bins == bins, merge_right = at[right].bins == bins;
    if (merge_right) {
        hole_unfile(at, right);
        node_absorb(nodes, id);
    }
    if (merge_left) {
        hole_unfile(at, left);
        node_absorb(nodes, left);
        id = left;
    }
    hole_file(at, id, bins);
    return id;
}

bool clp_tlsf_resize(clp_nodes *nodes, clp_node_id id, uint64_t size, clp_bins *bins)
{
    clp_node *const at = nodes->at;
    if (size > at[id].size) {
        const clp_node_id right = at[id].right;
        if (at[right].bins != bins || at[right].size < size - at[id].size)
            return false;
        hole_unfile(at, right);
        node_absorb(nodes, id);
    }
    if (size < at[id].size)
        clp_tlsf_release(nodes, node_split(nodes, id, size), bins);
    return true;
}
