/* A two-level segregated-fit allocator over offsets, with all its bookkeeping on the host.
 *
 * A region is a run of offsets, tiled by a chain of nodes. A node is either taken, or a hole that
 * is filed by size in one set of bins. Any number of regions and of sets share one node store.
 * Holes merge only within a set, so a set can stand for "free, but only for this queue".
 *
 * A region's first node keeps its id for as long as the region exists. Nothing here locks.
 * Finding, taking and releasing are inline, in tlsf_fast.h. */
#ifndef CLP_RANGE_TLSF_H
#define CLP_RANGE_TLSF_H

#include "base/arith.h"

#include <clpool/base.h>

/* A node's position in the store, in units of 8 bytes, which a processor scales for nothing. Ids
 * outlive the store's growth; pointers to nodes do not. */
typedef uint32_t clp_node_id;

/* Node 0 has size 0 and is in no set. It takes the writes meant for a missing neighbour, which
 * spares the hot paths their least predictable branches. */
enum { CLP_NO_NODE = 0, CLP_NODE_STEP = 8 };

/* Each doubling of size is cut into 32 bins, so sizes below 64 have one each. */
enum { CLP_BIN_STEP_BITS = 5, CLP_BIN_COUNT = 66 << CLP_BIN_STEP_BITS };

/* Empty when all zero. */
typedef struct clp_bins {
    clp_node_id heads[CLP_BIN_COUNT];
    uint64_t filled[CLP_BIN_COUNT / 64]; /* which bins have a hole */
    uint64_t summary;                    /* which words of `filled` are not 0 */
} clp_bins;

/* One cache line. */
typedef struct clp_node {
    _Alignas(CLP_NODE_STEP * 8) uint64_t offset;
    uint64_t size;           /* 0 if the node is spare */
    clp_node_id left, right; /* neighbours in the region */
    union {
        clp_node_id prev; /* a hole's, in its bin */
        uint32_t note;    /* a taken node's, for its user */
    };
    clp_node_id next; /* in a hole's bin; a taken node's is for its user */
    clp_bins *bins;   /* the set that a hole is in; NULL if taken */
    void *region;     /* what the region was added with */
    uint64_t stamp;   /* for the user; pieces inherit it, and only holes with the same one merge */
    union {
        uint64_t filing; /* a hole's bin; in the high half, what clp_tlsf_largest_hole has noted */
        void *item;      /* a taken node's, for its user */
    };
} clp_node;

/* Empty when all zero. */
typedef struct clp_nodes {
    uint64_t *store;
    clp_node_id first_spare;
    uint32_t spares;
    uint32_t capacity; /* in nodes */
    void *allocation;  /* `store`, before it was aligned */
} clp_nodes;

static inline clp_node *clp_node_at(uint64_t *store, clp_node_id id)
{
    return (clp_node *)(void *)(store + id);
}

static inline clp_node *clp_node_of(const clp_nodes *nodes, clp_node_id id)
{
    return clp_node_at(nodes->store, id);
}

static inline uint32_t clp_hole_bin(const clp_node *hole)
{
    return (uint32_t)hole->filing;
}

static inline bool clp_node_exists(const clp_nodes *nodes, clp_node_id id)
{
    return id % CLP_NODE_STEP == 0 && id / CLP_NODE_STEP < nodes->capacity;
}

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

/* Forgets a region, with all its nodes, taken or not. */
void clp_tlsf_remove_region(clp_nodes *nodes, clp_node_id first);

/* Cuts a taken node in two after `size` bytes, and returns the second; needs a spare. */
clp_node_id clp_tlsf_split(clp_nodes *nodes, clp_node_id id, uint64_t size);

/* The reverse: a taken node swallows the taken one to its right. */
void clp_tlsf_join(clp_nodes *nodes, clp_node_id id);

/* The lowest hole that fits, among a bounded number of the smallest that may. */
clp_node_id clp_tlsf_find_lowest(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                                 uint64_t align);

/* For when the two nearest holes do not do: a roomy hole, or failing that the search above. */
clp_node_id clp_tlsf_find_further(const clp_nodes *nodes, const clp_bins *bins, uint64_t size,
                                  uint64_t align);

/* The holes of a set, in order of bin: the one after `hole`, or the first if that is none. */
clp_node_id clp_tlsf_next_hole(const clp_nodes *nodes, const clp_bins *bins, clp_node_id hole);

/* The first in that order that may have `size` bytes. */
clp_node_id clp_tlsf_first_hole(const clp_bins *bins, uint64_t size);

/* It leaves notes in the holes, so that asking again costs only as much as has changed. */
uint64_t clp_tlsf_largest_hole(const clp_nodes *nodes, const clp_bins *bins);

/* Integrity checks, which fail with CLP_CORRUPTED. Each adds the holes that it met to `*holes`:
 * all regions together must have as many as all sets. */
clp_status clp_tlsf_check_region(const clp_nodes *nodes, clp_node_id first, uint64_t offset,
                                 uint64_t size, uint64_t *holes);
clp_status clp_tlsf_check_bins(const clp_nodes *nodes, const clp_bins *bins, uint64_t *holes);

#endif
