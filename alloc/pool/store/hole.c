#include "pool/store/hole.h"

#include "pool/store/handle.h"

/* Missing a hole may cost a trip to the driver, so the last search may take about as long. */
enum { FEW_PROBES = 16, MANY_PROBES = 4096 };

clp_bins *clp_holes_open(clp_store *store, clp_holes *holes, clp_kind kind, uint32_t tier)
{
    clp_bins **const bins = &holes->bins[kind][tier];
    if (!*bins)
        *bins = clp_meta_alloc(store, sizeof **bins);
    return *bins;
}

void clp_holes_destroy(clp_store *store, clp_holes *holes)
{
    for (size_t i = 0; i < CLP_HOLE_SETS; i++)
        clp_meta_free(store, clp_holes_at(holes, i), sizeof(clp_bins));
}

cl_int clp_holes_check(const clp_store *store, const clp_holes *holes, uint64_t *count)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < CLP_HOLE_SETS && status == CL_SUCCESS; i++)
        if (clp_holes_at(holes, i))
            status = clp_tlsf_check_bins(&store->blocks.nodes, clp_holes_at(holes, i), count);
    return status;
}

void clp_chunk_is_idle(clp_store *store, clp_chunk *chunk)
{
    assert(clp_locked(store) && clp_hole_is_chunk(clp_block(store, chunk->first)));
    clp_chunk_group *const group = clp_group_of(store, chunk);
    clp_list_append(&group->idle, &chunk->in_idle);
    group->idle_bytes += chunk->memory.size;
    group->idle_count++;
}

void clp_chunk_is_used(clp_store *store, clp_chunk *chunk)
{
    assert(clp_locked(store) && clp_hole_is_chunk(clp_block(store, chunk->first)));
    clp_chunk_group *const group = clp_group_of(store, chunk);
    clp_list_remove(&chunk->in_idle);
    group->idle_bytes -= chunk->memory.size;
    group->idle_count--;
}

/* ---- Finding -------------------------------------------------------------------------------- */

static bool is_out_of_handles(const clp_store *store, const clp_node *hole, const clp_need *need)
{
    return clp_block_chunk(hole)->live_handles >= CLP_MAX_HANDLES && !need->desperate &&
           !store->handles.crowded;
}

/* A chunk that runs out of handles strands the rest of its bytes. Once much is lost so, an idle one
 * is not begun with buffers that cannot fill it. */
static bool would_strand(const clp_store *store, const clp_node *hole, const clp_need *need)
{
    return store->handles.withheld_bytes > store->reserved / 16 && clp_hole_is_chunk(hole) &&
           clp_kinds[need->kind].has_handle && hole->size / CLP_MAX_HANDLES > need->size;
}

CLP_INLINE bool suits(const clp_store *store, const clp_node *hole, const clp_need *need)
{
    const clp_chunk *const chunk = clp_block_chunk(hole);
    return clp_hole_fits(hole, need->size, need->align) &&
           ((chunk->memory.size <= need->largest_chunk && !would_strand(store, hole, need)) ||
            (need->desperate && !need->whole)) &&
           !is_out_of_handles(store, hole, need) &&
           (!hole->stamp || !need->handle_size || clp_handle_is_kept(hole, need->handle_size));
}

/* Taking such a hole when a search first meets it keeps it out of later ones, at no cost to any
 * other. */
static void withhold(clp_store *store, clp_node_id id)
{
    clp_node *const hole = clp_block(store, id);
    clp_hole_cut(store, &store->blocks.nodes, id, hole->size, 1);
    store->handles.withheld_bytes += hole->size;
    hole->next = clp_block_chunk(hole)->withheld;
    clp_block_chunk(hole)->withheld = id;
}

void clp_holes_restore(clp_store *store, clp_chunk *chunk)
{
    while (chunk->withheld) {
        const clp_node_id id = chunk->withheld;
        chunk->withheld = clp_block(store, id)->next;
        store->handles.withheld_bytes -= clp_block(store, id)->size;
        clp_hole_make_idle(store, id);
    }
}

/* The nearest fit in constant time if that suits, and else the first that does, by rising size. */
static clp_node_id find_in(clp_store *store, const clp_bins *bins, const clp_need *need,
                           uint32_t probes)
{
    const clp_nodes *const nodes = &store->blocks.nodes;
    clp_node_id id = CLP_NO_NODE;
    while (bins && (id = clp_tlsf_find(nodes, bins, need->size, need->align))) {
        const clp_node *const hole = clp_block(store, id);
        if (suits(store, hole, need))
            return id;
        if (hole->stamp || !is_out_of_handles(store, hole, need))
            break;
        withhold(store, id);
    }
    id = bins ? clp_tlsf_first_hole(bins, need->size) : CLP_NO_NODE;
    for (; id && probes; id = clp_tlsf_next_hole(nodes, bins, id), probes--) {
        const clp_node *const hole = clp_block(store, id);
        if (suits(store, hole, need))
            return id;
        if (!need->desperate && clp_hole_bin(hole) > clp_bin_of(need->largest_chunk))
            break;
    }
    return CLP_NO_NODE;
}

static bool may_have_hole(const clp_bins *bins, uint64_t size)
{
    return bins && clp_tlsf_first_hole(bins, size);
}

/* However many holes that do not fit hide it in the bins. */
static clp_node_id find_idle_chunk(const clp_store *store, const clp_need *need)
{
    clp_bins *const *const tiers = store->idle.bins[need->kind];
    if (!may_have_hole(tiers[CLP_TIER_SMALL], need->size) &&
        !may_have_hole(tiers[CLP_TIER_LARGE], need->size))
        return CLP_NO_NODE;
    uint32_t probes = MANY_PROBES;
    CLP_FOR_EACH (const clp_chunk, chunk, &store->carved.idle, in_idle) {
        if (chunk->memory.kind == need->kind && suits(store, clp_block(store, chunk->first), need))
            return chunk->first;
        if (--probes == 0)
            break;
    }
    return CLP_NO_NODE;
}

bool clp_holes_adopt_idle(const clp_store *store, clp_need *need)
{
    clp_need any = *need;
    any.largest_chunk = UINT64_MAX;
    return (need->fresh = find_idle_chunk(store, &any));
}

CLP_NOINLINE static clp_node_id search(clp_store *store, const clp_holes *holes,
                                       const clp_need *need, uint32_t large_probes)
{
    clp_bins *const *const tiers = holes->bins[need->kind];
    if (need->whole)
        return find_in(store, tiers[CLP_TIER_WHOLE], need, MANY_PROBES);
    const clp_node_id hole =
        find_in(store, tiers[CLP_TIER_SMALL], need, need->desperate ? MANY_PROBES : FEW_PROBES);
    return hole ? hole : find_in(store, tiers[CLP_TIER_LARGE], need, large_probes);
}

/* The search's first step is nearly always its last, so that is made inline. */
CLP_INLINE clp_node_id find(clp_store *store, const clp_holes *holes, const clp_need *need,
                            uint32_t large_probes)
{
    const clp_bins *const bins =
        holes->bins[need->kind][need->whole ? CLP_TIER_WHOLE : CLP_TIER_SMALL];
    const clp_node_id id =
        bins ? clp_tlsf_find(&store->blocks.nodes, bins, need->size, need->align) : CLP_NO_NODE;
    return id && suits(store, clp_block(store, id), need)
               ? id
               : search(store, holes, need, large_probes);
}

/* A pending hole is not split if an idle one fits more closely. Otherwise whatever a queue frees
 * would be cut up by its next request, however small. But a closer fit is no reason to leave a
 * small chunk for a large one, which the block might pin. */
static clp_node_id find_closest(clp_store *store, const clp_holes *pending, const clp_need *need)
{
    const clp_node_id id = pending ? find(store, pending, need, FEW_PROBES) : CLP_NO_NODE;
    const clp_node *const hole = clp_block(store, id);
    if (id && (hole->size == need->size || need->whole || need->handle_size))
        return id;
    const clp_node_id idle = find(store, &store->idle, need, id ? FEW_PROBES : MANY_PROBES);
    if (!idle)
        return id || need->whole ? id : find_idle_chunk(store, need);
    if (!id)
        return idle;
    const clp_node *const other = clp_block(store, idle);
    return other->size < hole->size && clp_block_chunk(other)->tier <= clp_block_chunk(hole)->tier
               ? idle
               : id;
}

clp_node_id clp_holes_take(clp_store *store, const clp_holes *pending, const clp_need *need)
{
    assert(clp_locked(store));
    const clp_node_id hole = need->fresh ? need->fresh : find_closest(store, pending, need);
    if (hole && need->desperate &&
        clp_block_chunk(clp_block(store, hole))->live_handles >= CLP_MAX_HANDLES)
        store->handles.crowded = true;
    return hole ? clp_hole_cut(store, &store->blocks.nodes, hole,
                               need->whole ? clp_block(store, hole)->size : need->size, need->align)
                : CLP_NO_NODE;
}

/* ---- Headroom ------------------------------------------------------------------------------- */

void clp_headroom_keep(clp_store *store, clp_node_id id, uint64_t size)
{
    assert(clp_locked(store) && !clp_headroom_size(store, id));
    if (size < clp_block(store, id)->size) {
        clp_block(store, clp_tlsf_split(&store->blocks.nodes, id, size))->note = CLP_BLOCK_HEADROOM;
        store->headrooms++;
    }
}

uint64_t clp_headroom_size(const clp_store *store, clp_node_id id)
{
    const clp_node *const right = clp_block(store, clp_block(store, id)->right);
    return clp_node_is(right, CLP_BLOCK_HEADROOM) ? right->size : 0;
}

clp_node_id clp_headroom_detach(clp_store *store, clp_node_id id)
{
    if (!clp_headroom_size(store, id))
        return CLP_NO_NODE;
    const clp_node_id headroom = clp_block(store, id)->right;
    clp_block(store, headroom)->note = CLP_BLOCK_HELD;
    store->headrooms--;
    return headroom;
}

void clp_headroom_join(clp_store *store, clp_node_id id)
{
    if (clp_headroom_detach(store, id))
        clp_tlsf_join(&store->blocks.nodes, id);
}
