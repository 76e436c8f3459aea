#include "range/tlsf_fast.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PROBES = 64 };

static_assert(sizeof(clp_node) == CLP_NODE_STEP * sizeof(uint64_t), "ids step from node to node");

/* ---- The node store ------------------------------------------------------------------------- */

/* By an eighth, to keep the metadata close to what is in use. realloc can move large blocks without
 * copying, but does not keep them on a cache line. */
bool clp_nodes_grow(clp_nodes *nodes)
{
    const uint32_t old = nodes->capacity, capacity = old + old / 8 + 32;
    if (capacity > clp_min(UINT32_MAX / CLP_NODE_STEP, SIZE_MAX / 2 / sizeof(clp_node)))
        return false;
    const uintptr_t old_skip = (uintptr_t)nodes->store - (uintptr_t)nodes->allocation;
    const size_t bytes = ((size_t)capacity + 1) * sizeof(clp_node);
    char *const memory = realloc(nodes->allocation, bytes);
    if (!memory)
        return false;
    const uintptr_t skip = -(uintptr_t)memory % sizeof(clp_node);
    if (skip != old_skip)
        memmove(memory + skip, memory + old_skip, old * sizeof(clp_node));
    memset(memory + skip + old * sizeof(clp_node), 0, (capacity - old) * sizeof(clp_node));

    nodes->allocation = memory;
    nodes->store = (uint64_t *)(void *)(memory + skip);
    nodes->capacity = capacity;
    for (uint32_t i = capacity - 1; i >= old && i > 0; i--)
        clp_node_recycle(nodes, nodes->store, i * CLP_NODE_STEP);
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

/* ---- Searching ------------------------------------------------------------------------------ */

clp_node_id clp_tlsf_next_hole(const clp_nodes *nodes, const clp_bins *bins, clp_node_id hole)
{
    if (hole == CLP_NO_NODE)
        return bins->heads[clp_bin_above(bins, CLP_NO_BIN)];
    const clp_node *const node = clp_node_of(nodes, hole);
    return node->next ? node->next : bins->heads[clp_bin_above(bins, clp_hole_bin(node))];
}

clp_node_id clp_tlsf_first_hole(const clp_bins *bins, uint64_t size)
{
    return bins->heads[clp_bin_above(bins, clp_bin_of(size) - 1)];
}

/* A hole's note names the largest from there to the end of its bin. Filing erases a note and puts
 * its hole first, and this search erases those that it passes. So a note still holds if the hole
 * that it names is in the bin and has a note too. */
static clp_node_id noted_largest(const clp_nodes *nodes, const clp_node *hole)
{
    const clp_node_id id = (clp_node_id)(hole->filing >> 32);
    const clp_node *const named = clp_node_of(nodes, id);
    const bool holds = named->size && named->bins == hole->bins && named->filing >> 32 &&
                       clp_hole_bin(named) == clp_hole_bin(hole);
    return holds ? id : CLP_NO_NODE;
}

uint64_t clp_tlsf_largest_hole(const clp_nodes *nodes, const clp_bins *bins)
{
    if (!bins->summary)
        return 0;
    const uint32_t word = clp_highest_bit(bins->summary);
    const uint32_t bin = word * 64 + clp_highest_bit(bins->filled[word]);
    clp_node_id largest = CLP_NO_NODE, passed = CLP_NO_NODE;
    for (clp_node_id id = bins->heads[bin]; id; passed = id, id = clp_node_of(nodes, id)->next) {
        if ((largest = noted_largest(nodes, clp_node_of(nodes, id))))
            break;
        clp_node_of(nodes, id)->filing = bin;
    }
    for (; passed; passed = clp_node_of(nodes, passed)->prev) {
        if (clp_node_of(nodes, passed)->size >= clp_node_of(nodes, largest)->size)
            largest = passed;
        clp_node_of(nodes, passed)->filing |= (uint64_t)largest << 32;
    }
    return clp_node_of(nodes, largest)->size;
}

/* A hole that is sure to fit, however it is aligned. */
static clp_node_id find_roomy(const clp_bins *bins, uint64_t size, uint64_t align)
{
    const uint64_t enough = clp_min(size + (align - 1), UINT64_C(1) << 63);
    return bins->heads[clp_bin_above(bins, clp_bin_of(enough))];
}

clp_node_id clp_tlsf_find_lowest(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                                 uint64_t align)
{
    clp_node_id best = CLP_NO_NODE, id = clp_tlsf_first_hole(bins, size);
    for (uint32_t probes = 0; id && probes < MAX_PROBES; probes++) {
        const clp_node *const hole = clp_node_of(nodes, id);
        if (clp_hole_fits(hole, size, align) &&
            (!best || hole->offset < clp_node_of(nodes, best)->offset))
            best = id;
        id = clp_tlsf_next_hole(nodes, bins, id);
    }
    return best ? best : find_roomy(bins, size, align);
}

clp_node_id clp_tlsf_find_further(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                                  uint64_t align)
{
    const clp_node_id roomy = find_roomy(bins, size, align);
    return roomy ? roomy : clp_tlsf_find_lowest(nodes, bins, size, align);
}

/* ---- Regions, and resizing ------------------------------------------------------------------ */

clp_node_id clp_tlsf_add_region(clp_nodes *nodes, uint64_t offset, uint64_t size, void *region)
{
    assert(nodes->spares > 0);
    const clp_node_id id = clp_node_new(nodes, nodes->store);
    *clp_node_of(nodes, id) = (clp_node){.offset = offset, .size = size, .region = region};
    return id;
}

void clp_tlsf_remove_region(clp_nodes *nodes, clp_node_id first)
{
    assert(!clp_node_of(nodes, first)->left);
    for (clp_node_id id = first; id; id = clp_node_of(nodes, id)->right) {
        clp_node *const node = clp_node_of(nodes, id);
        if (node->bins)
            clp_hole_unfile(nodes->store, node, node->bins);
        clp_node_recycle(nodes, nodes->store, id);
    }
}

clp_node_id clp_tlsf_split(clp_nodes *nodes, clp_node_id id, uint64_t size)
{
    const clp_node_id rest = clp_node_split(nodes, nodes->store, id, size);
    clp_node_of(nodes, rest)->bins = NULL;
    return rest;
}

void clp_tlsf_join(clp_nodes *nodes, clp_node_id id)
{
    const clp_node_id right = clp_node_of(nodes, id)->right;
    assert(right && !clp_node_of(nodes, id)->bins && !clp_node_of(nodes, right)->bins);
    clp_node_absorb(nodes, nodes->store, id, right);
}
