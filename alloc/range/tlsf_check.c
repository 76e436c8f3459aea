/* The invariants of tlsf.h. Every walk is bounded, so that a cycle is reported and does not hang.
 */
#include "base/error.h"
#include "range/tlsf_fast.h"

#include <inttypes.h>

static clp_status broken(const char *what, uint32_t id)
{
    return clp_fail(CLP_CORRUPTED, "the bookkeeping is corrupt: %s (%" PRIu32 ")", what, id);
}

clp_status clp_tlsf_check_region(const clp_nodes *nodes, clp_node_id first, uint64_t offset,
                                 uint64_t size, uint64_t *holes)
{
    clp_node_id left = CLP_NO_NODE;
    for (clp_node_id id = first; id; left = id, id = clp_node_of(nodes, id)->right) {
        if (!clp_node_exists(nodes, id))
            return broken("a neighbour is outside the store", id);
        const clp_node *const node = clp_node_of(nodes, id);
        if (node->left != left || node->region != clp_node_of(nodes, first)->region)
            return broken("neighbours disagree", id);
        if (node->offset != offset || node->size == 0 || node->size > size)
            return broken("blocks overlap or leave a gap", id);
        if (node->bins && node->bins == clp_node_of(nodes, left)->bins &&
            node->stamp == clp_node_of(nodes, left)->stamp)
            return broken("neighbouring holes are not merged", id);
        *holes += node->bins != NULL;
        offset += node->size;
        size -= node->size;
    }
    return size == 0 ? CLP_SUCCESS : broken("a region ends early", left);
}

clp_status clp_tlsf_check_bins(const clp_nodes *nodes, const clp_bins *bins, uint64_t *holes)
{
    for (uint32_t bin = 0; bin < CLP_BIN_COUNT; bin++) {
        const uint64_t word = bins->filled[bin / 64];
        if ((word >> bin % 64 & 1) != (bins->heads[bin] != CLP_NO_NODE) ||
            (bins->summary >> bin / 64 & 1) != (word != 0))
            return broken("a bitmap disagrees with its bin", bin);
        clp_node_id prev = CLP_NO_NODE;
        for (clp_node_id id = bins->heads[bin]; id; prev = id, id = clp_node_of(nodes, id)->next) {
            if (!clp_node_exists(nodes, id) || clp_node_of(nodes, id)->prev != prev)
                return broken("a bin's list is torn", id);
            if (clp_node_of(nodes, id)->bins != bins ||
                clp_hole_bin(clp_node_of(nodes, id)) != bin ||
                clp_bin_of(clp_node_of(nodes, id)->size) != bin)
                return broken("a hole is in the wrong bin", id);
            ++*holes;
        }
    }
    return CLP_SUCCESS;
}
