#include "pool/locate.h"

#include "pool/handle.h"
#include "pool/index.h"
#include "pool/shard.h"
#include "pool/small.h"

#include <inttypes.h>
#include <stdio.h>

bool clp_locate(const clp_pool *pool, const clp_place *place, clp_found *found)
{
    *found = (clp_found){.id = clp_index_find(&pool->ledger, place, CLP_ROLE_LIVE)};
    if (found->id)
        return true;
    const clp_place start = {place->kind, place->home,
                             clp_align_down(place->address, CLP_SLAB_BYTES)};
    const clp_node_id slab = clp_index_find(&pool->ledger, &start, CLP_ROLE_SLAB);
    if (!slab)
        return false;
    found->slab = clp_block(pool, slab)->item;
    return clp_slot_locate(found->slab, place->address, &found->slot);
}

/* ---- Explaining a miss ---------------------------------------------------------------------- */

const clp_chunk *clp_chunk_holding(const clp_pool *pool, const clp_place *place)
{
    for (clp_link *link = pool->chunks.next; link != &pool->chunks; link = link->next) {
        const clp_chunk *const chunk = CLP_OWNER(link, clp_chunk, in_pool);
        if (chunk->kind == place->kind && chunk->memory.buffer == place->home &&
            place->address - chunk->memory.address < chunk->memory.size)
            return chunk;
    }
    return NULL;
}

/* How far `place` lies inside a live block of its chunk; 0 if it lies in none. */
static uint64_t distance_into_block(const clp_pool *pool, const clp_chunk *chunk,
                                    const clp_place *place)
{
    const clp_node *node = clp_block(pool, chunk->first);
    while (place->address - node->offset >= node->size)
        node = clp_block(pool, node->right);
    uint64_t distance = place->address - node->offset;
    if (!node->bins && clp_block_role(node) == CLP_ROLE_SLAB)
        distance %= clp_slots(node->item)->stride;
    const clp_place start = {place->kind, place->home, place->address - distance};
    clp_found found;
    return clp_locate(pool, &start, &found) ? distance : 0;
}

static cl_int fail_not_live(const clp_pool *pool, const clp_place *place)
{
    if (place->kind == CLP_KIND_BUFFER)
        return clp_fail(CL_INVALID_MEM_OBJECT, "buffer %p %s", place->home,
                        clp_handle_is_idle(pool, place->home)
                            ? "is already free (a double free?)"
                            : "is not from this pool, or is already free");
    if (place->kind == CLP_KIND_SVM && pool->settings.grain == CLP_SVM_NONE)
        return clp_require_svm(pool);
    char name[80];
    if (place->kind == CLP_KIND_SVM)
        snprintf(name, sizeof name, "pointer %p", clp_pointer(place->address));
    else
        snprintf(name, sizeof name, "the slice at offset %" PRIu64 " of buffer %p", place->address,
                 place->home);

    const clp_chunk *const chunk = clp_chunk_holding(pool, place);
    if (!chunk)
        return clp_fail(CL_INVALID_VALUE, "%s is not from this pool", name);
    const uint64_t distance = distance_into_block(pool, chunk, place);
    if (distance)
        return clp_fail(CL_INVALID_VALUE,
                        "%s is interior: it lies %" PRIu64 " bytes past the start of a live block",
                        name, distance);
    return clp_fail(CL_INVALID_VALUE, "%s is already free (a double free?)", name);
}

cl_int clp_require_live(clp_pool *pool, const clp_place *place, clp_found *found)
{
    if (clp_locate(pool, place, found))
        return CL_SUCCESS;
    const cl_int status = clp_shards_recall_block(pool, place);
    if (status != CL_SUCCESS || clp_locate(pool, place, found))
        return status;
    return fail_not_live(pool, place);
}
