/* range.h: one region and one set of bins, with the caller's numbers checked. */
#include <clpool/range.h>

#include "base/error.h"
#include "range/tlsf_fast.h"

#include <inttypes.h>
#include <stdlib.h>

struct clp_range {
    clp_nodes nodes;
    clp_node_id first;
    uint64_t capacity;
    uint64_t used;
    uint64_t blocks;
    uint64_t high_water;
    clp_bins bins;
};

clp_range *clp_range_create(uint64_t capacity)
{
    if (capacity == 0 || capacity > CLP_RANGE_MAX_CAPACITY) {
        clp_set_error("a range's capacity is 1 to 2^63, not %" PRIu64, capacity);
        return NULL;
    }
    clp_range *const range = calloc(1, sizeof *range);
    if (!range || !clp_nodes_reserve(&range->nodes)) {
        free(range);
        clp_fail_host_memory("a range");
        return NULL;
    }
    range->capacity = capacity;
    range->first = clp_tlsf_add_region(&range->nodes, 0, capacity, NULL);
    clp_tlsf_release(&range->nodes, range->first, &range->bins);
    return range;
}

void clp_range_destroy(clp_range *range)
{
    if (range)
        clp_nodes_destroy(&range->nodes);
    free(range);
}

static clp_status no_range(void)
{
    return clp_fail(CLP_INVALID_VALUE, "the range is NULL");
}

/* A poor choice of hole wastes space in proportion to the block, while choosing well takes the same
 * time at any size. So large blocks get a longer search. Keeping them low leaves the free space in
 * one piece, more reliably than best fit does. */
CLP_INLINE clp_node_id find_hole(const clp_range *range, uint64_t size, uint64_t align)
{
    if (CLP_LIKELY(size < CLP_MIB))
        return clp_tlsf_find(&range->nodes, &range->bins, size, align);
    return size <= range->capacity ? clp_tlsf_find_lowest(&range->nodes, &range->bins, size, align)
                                   : CLP_NO_NODE;
}

clp_status clp_range_alloc(clp_range *range, uint64_t size, uint64_t align, clp_range_block *block)
{
    align += align == 0;
    if (!range || !block)
        return clp_fail(CLP_INVALID_VALUE, "the range or the place for the block is NULL");
    if (size == 0)
        return clp_fail(CLP_INVALID_VALUE, "cannot allocate 0 bytes");
    if (!clp_is_power_of_two(align))
        return clp_fail(CLP_INVALID_VALUE, "alignment %" PRIu64 " is not a power of two", align);
    if (!clp_nodes_reserve(&range->nodes))
        return clp_fail_host_memory("a range's bookkeeping");

    const clp_node_id hole = find_hole(range, size, align);
    if (!hole)
        return clp_fail(CLP_OUT_OF_SPACE,
                        "no room for %" PRIu64 " bytes at alignment %" PRIu64 ": %" PRIu64
                        " of %" PRIu64 " are in use",
                        size, align, range->used, range->capacity);
    const clp_node_id id = clp_tlsf_take(&range->nodes, hole, size, align);
    const uint64_t offset = clp_node_of(&range->nodes, id)->offset;
    range->used += size;
    range->blocks++;
    range->high_water = clp_max(range->high_water, offset + size);
    *block = (clp_range_block){.offset = offset, .size = size, .id = id};
    return CLP_SUCCESS;
}

clp_status clp_range_free(clp_range *range, clp_range_block block)
{
    if (!range)
        return no_range();
    const clp_node *const node = clp_node_of(
        &range->nodes, clp_node_exists(&range->nodes, block.id) ? block.id : CLP_NO_NODE);
    if (node->size == 0 || node->bins || node->offset != block.offset)
        return clp_fail(CLP_INVALID_VALUE,
                        "no live block has offset %" PRIu64 " and id %" PRIu32
                        ": it is already free, or is not of this range",
                        block.offset, block.id);
    range->used -= node->size;
    range->blocks--;
    clp_tlsf_release(&range->nodes, block.id, &range->bins);
    return CLP_SUCCESS;
}

static uint64_t hole_count(const clp_range *range)
{
    return range->nodes.capacity - 1 - range->nodes.spares - range->blocks;
}

void clp_range_get_stats(const clp_range *range, clp_range_stats *stats)
{
    if (!stats)
        return;
    *stats = (clp_range_stats){0};
    if (!range)
        return;
    stats->capacity = range->capacity;
    stats->used = range->used;
    stats->blocks = range->blocks;
    stats->holes = hole_count(range);
    stats->largest_hole = clp_tlsf_largest_hole(&range->nodes, &range->bins);
    stats->high_water = range->high_water;
    stats->metadata = sizeof *range + clp_nodes_bytes(&range->nodes);
}

void clp_range_walk(const clp_range *range, clp_range_visitor *visit, void *user)
{
    if (!range || !visit)
        return;
    for (clp_node_id id = range->first; id; id = clp_node_of(&range->nodes, id)->right) {
        const clp_node *const node = clp_node_of(&range->nodes, id);
        const clp_range_block block = {.offset = node->offset, .size = node->size, .id = id};
        if (!visit(user, block, node->bins == NULL))
            return;
    }
}

static bool add_if_live(void *sum, clp_range_block block, bool live)
{
    *(uint64_t *)sum += live ? block.size : 0;
    return true;
}

clp_status clp_range_check(const clp_range *range)
{
    if (!range)
        return no_range();
    uint64_t chained = 0, filed = 0, used = 0;
    clp_status status =
        clp_tlsf_check_region(&range->nodes, range->first, 0, range->capacity, &chained);
    if (status == CLP_SUCCESS)
        status = clp_tlsf_check_bins(&range->nodes, &range->bins, &filed);
    if (status != CLP_SUCCESS)
        return status;
    clp_range_walk(range, add_if_live, &used);
    if (chained != filed || chained != hole_count(range) || used != range->used)
        return clp_fail(CLP_CORRUPTED, "the bookkeeping is corrupt: a range's counters are wrong");
    return CLP_SUCCESS;
}
