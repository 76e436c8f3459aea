#include "pool/locate.h"

#include "pool/store/handle.h"
#include "pool/thread/slot.h"

#include <inttypes.h>
#include <stdio.h>

static bool find(const clp_store *store, const clp_place *place, clp_found *found)
{
    assert(clp_locked(store));
    *found = (clp_found){.id = *clp_index_link(&store->blocks, place, false)};
    if (found->id)
        return true;
    const clp_place start = {place->kind, place->home,
                             clp_align_down(place->address, CLP_SLAB_BYTES)};
    const clp_node_id slab = *clp_index_link(&store->blocks, &start, true);
    if (!slab)
        return false;
    found->slab = clp_block(store, slab)->item;
    return clp_slot_locate(found->slab, place->address, &found->slot);
}

/* ---- Explaining a miss ---------------------------------------------------------------------- */

const clp_chunk *clp_chunk_holding(const clp_store *store, const clp_place *place)
{
    CLP_FOR_EACH (const clp_chunk, chunk, &store->chunks, in_store)
        if (chunk->memory.kind == place->kind && chunk->home == place->home &&
            place->address - chunk->memory.address < chunk->memory.size)
            return chunk;
    return NULL;
}

static cl_int fail_state(clp_kind kind, clp_state state)
{
    static const char *const reasons[CLP_BLOCK_SLAB] = {
        [CLP_BLOCK_PLAIN] = "is not mapped",
        [CLP_BLOCK_LIVE] = "is not mapped",
        [CLP_BLOCK_ARENA] = "is an arena's memory, which only a reset frees",
        [CLP_BLOCK_OWNED] = "is owned, so only its last clReleaseMemObject frees it",
        [CLP_BLOCK_MAPPED] = "is mapped: call clp_svm_unmap_block first",
    };
    return clp_fail(clp_kinds[kind].has_handle ? CL_INVALID_MEM_OBJECT : CL_INVALID_VALUE,
                    "this %s %s", clp_kinds[kind].name, reasons[state]);
}

static cl_int fail_inside_chunk(const clp_store *store, const clp_chunk *chunk,
                                const clp_place *place, const char *name)
{
    const clp_node *node = clp_block(store, chunk->first);
    while (place->address - node->offset >= node->size)
        node = clp_block(store, node->right);
    uint64_t distance = place->address - node->offset;
    if (clp_node_is(node, CLP_BLOCK_SLAB))
        distance %= clp_slots(node->item)->stride;
    const clp_place start = {place->kind, place->home, place->address - distance};
    clp_found found;
    if (!find(store, &start, &found))
        return clp_fail(CL_INVALID_VALUE, "%s is already free (a double free?)", name);
    return clp_fail(
        CL_INVALID_VALUE, "%s is interior: it lies %" PRIu64 " bytes past the start of %s", name,
        distance, clp_node_is(node, CLP_BLOCK_ARENA) ? "an arena's memory" : "a live block");
}

static cl_int fail_not_live(const clp_pool *pool, const clp_place *place)
{
    if (clp_kinds[place->kind].has_handle)
        return clp_fail(CL_INVALID_MEM_OBJECT, "buffer %p %s", place->home,
                        clp_handle_is_idle(&pool->store, place->home)
                            ? "is already free (a double free?)"
                            : "is not from this pool, or is already free");
    if (place->kind == CLP_KIND_SVM && pool->store.settings.grain == CLP_SVM_NONE)
        return clp_require_svm(pool);
    char name[80];
    if (clp_kinds[place->kind].has_address)
        snprintf(name, sizeof name, "pointer %p", clp_pointer(place->address));
    else
        snprintf(name, sizeof name, "the slice at offset %" PRIu64 " of buffer %p", place->address,
                 place->home);

    const clp_chunk *chunk = clp_chunk_holding(&pool->store, place);
    if (chunk)
        return fail_inside_chunk(&pool->store, chunk, place, name);
    const clp_kind other = place->kind == CLP_KIND_SVM ? CLP_KIND_PINNED : CLP_KIND_SVM;
    if (clp_chunk_holding(&pool->store, &(clp_place){other, place->home, place->address}))
        return clp_fail(CL_INVALID_VALUE, "%s is of another kind: it lies among the pool's %ss",
                        name, clp_kinds[other].name);
    return clp_fail(CL_INVALID_VALUE, "%s is not from this pool", name);
}

/* ---- Finding -------------------------------------------------------------------------------- */

cl_int clp_locate_any(clp_pool *pool, const clp_place *place, clp_found *found)
{
    if (find(&pool->store, place, found))
        return CL_SUCCESS;
    const cl_int status = clp_shards_recall_block(&pool->shards, place);
    if (status != CL_SUCCESS || find(&pool->store, place, found))
        return status;
    return fail_not_live(pool, place);
}

cl_int clp_locate(clp_pool *pool, const clp_place *place, clp_state state, clp_found *found)
{
    const cl_int status = clp_locate_any(pool, place, found);
    if (status != CL_SUCCESS)
        return status;
    const clp_state actual =
        found->id ? clp_block_state(clp_block(&pool->store, found->id)) : CLP_BLOCK_PLAIN;
    return state == (actual == CLP_BLOCK_LIVE ? CLP_BLOCK_PLAIN : actual)
               ? CL_SUCCESS
               : fail_state(place->kind, actual);
}

cl_int clp_locate_node(clp_pool *pool, const clp_place *place, clp_state state, clp_node_id *id)
{
    clp_found found;
    const cl_int status = clp_locate(pool, place, state, &found);
    if (status != CL_SUCCESS)
        return status;
    *id = found.id ? found.id : clp_slot_track(&pool->store, found.slab, found.slot);
    return *id ? CL_SUCCESS : clp_fail_bookkeeping();
}
