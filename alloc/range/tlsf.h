/* A two-level segregated-fit allocator over offsets, with all its bookkeeping on the host.
 *
 * A region is a run of offsets, tiled by a chain of nodes. A node is either taken, or a hole that
 * is filed by size in one set of bins. Any number of regions and of sets share one node store.
 * Holes merge only within a set, so a set can stand for "free, but only for this queue".
 *
 * A region's first node keeps its id for as long as the region exists. Nothing here locks. */
#ifndef CLP_RANGE_TLSF_H
#define CLP_RANGE_TLSF_H

#include "base/arith.h"

#include <clpool/base.h>

/* An index into the store. Ids outlive its growth; pointers to nodes do not. */
typedef uint32_t clp_node_id;

/* Node 0 has size 0 and is in no set. It takes the writes meant for a missing neighbour, which
 * spares the hot paths their least predictable branches. */
enum { CLP_NO_NODE = 0 };

/* Each doubling of size is cut into 32 bins, and sizes below 64 have one each. */
enum { CLP_BIN_STEP_BITS = 5, CLP_BIN_COUNT = 60 << CLP_BIN_STEP_BITS };

/* Empty when all zero. */
typedef struct clp_bins {
    uint64_t summary;                    /* which words of `filled` are not 0 */
    uint64_t filled[CLP_BIN_COUNT / 64]; /* which bins have a hole */
    clp_node_id heads[CLP_BIN_COUNT];
} clp_bins;

/* One cache line. */
typedef struct clp_node {
    uint64_t offset;
    uint64_t size;           /* 0 if the node is spare */
    clp_node_id left, right; /* neighbours in the region */
    union {
        clp_node_id prev; /* a hole's, in its bin */
        uint32_t note;    /* a taken node's, for its user */
    };
    clp_node_id next; /* in a hole's bin; a taken node's is for its user */
    clp_bins *bins;   /* the set that a hole is in; NULL if taken */
    void *region;     /* what the region was added with */
    uint64_t stamp;   /* for the user; pieces inherit it, and a merge keeps the largest */
    void *item;       /* for the user of a taken node */
} clp_node;

/* Empty when all zero. */
typedef struct clp_nodes {
    clp_node *at;
    uint32_t capacity;
    uint32_t spares;
    clp_node_id first_spare;
    void *allocation; /* `at`, before it was aligned */
} clp_nodes;

bool clp_nodes_grow(clp_nodes *nodes);
void clp_nodes_destroy(clp_nodes *nodes);
uint64_t clp_nodes_bytes(const clp_nodes *nodes);

/* Makes sure of the spare nodes for one call that needs them. False if the host has no memory. */
static inline bool clp_nodes_reserve(clp_nodes *nodes)
{
    return CLP_LIKELY(nodes->spares >= 2) || clp_nodes_grow(nodes);
}

/* A taken node that is a whole region; needs a spare. Releasing it makes the region available. */
clp_node_id clp_tlsf_add_region(clp_nodes *nodes, uint64_t offset, uint64_t size, void *region);

/* Forgets a region that is one node, taken or not. */
void clp_tlsf_remove_region(clp_nodes *nodes, clp_node_id id);

/* A hole with room for `size` bytes at a multiple of `align`, or none. Both are at most 2^63. */
clp_node_id clp_tlsf_find(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                          uint64_t align);

/* A hole of exactly `size` bytes, or none. As bounded as the other search. */
clp_node_id clp_tlsf_find_exact(const clp_nodes *nodes, const clp_bins *bins, uint64_t size);

/* Cuts a block from a hole that has room for it. What is left on either side stays in the hole's
 * set, and needs a spare each. */
clp_node_id clp_tlsf_take(clp_nodes *nodes, clp_node_id hole, uint64_t size, uint64_t align);

/* Makes a taken node a hole in `bins`. Returns the hole that it has merged into. */
clp_node_id clp_tlsf_release(clp_nodes *nodes, clp_node_id id, clp_bins *bins);

/* Moves the end of a taken node. It shrinks into a hole in `bins`, which needs a spare, and grows
 * only over one. */
bool clp_tlsf_resize(clp_nodes *nodes, clp_node_id id, uint64_t size, clp_bins *bins);

/* The holes of a set, in order of bin: the one after `hole`, or the first if that is none. */
clp_node_id clp_tlsf_next_hole(const clp_nodes *nodes, const clp_bins *bins, clp_node_id hole);

uint64_t clp_tlsf_largest_hole(const clp_nodes *nodes, const clp_bins *bins);

static inline uint32_t clp_bin_of(uint64_t size)
{
    const uint32_t shift = clp_highest_bit(size | 1U << CLP_BIN_STEP_BITS) - CLP_BIN_STEP_BITS;
    return (shift << CLP_BIN_STEP_BITS) + (uint32_t)(size >> shift);
}

/* Integrity checks, which fail with CLP_CORRUPTED. Each adds the holes that it met to `*holes`:
 * all regions together must have as many as all sets. */
clp_status clp_tlsf_check_region(const clp_nodes *nodes, clp_node_id first, uint64_t offset,
                                 uint64_t size, uint64_t *holes);
clp_status clp_tlsf_check_bins(const clp_nodes *nodes, const clp_bins *bins, uint64_t *holes);

#endif
