#include "pool/index.h"

#include "pool/handle.h"
#include "pool/small.h"

#include <inttypes.h>
#include <stdio.h>

enum { MIN_BITS = 6, MAX_BITS = 28 };

static size_t table_bytes(uint32_t bits)
{
    return sizeof(clp_node_id) << bits;
}

static bool rehash(clp_pool *pool, uint32_t bits)
{
    clp_node_id *const buckets = clp_meta_alloc(pool, table_bytes(bits));
    if (!buckets)
        return false;
    clp_node_id *const old = pool->index.buckets;
    const uint32_t old_bits = pool->index.bits;
    pool->index.buckets = buckets;
    pool->index.bits = bits;
    for (size_t i = 0; old && i < (size_t)1 << old_bits; i++) {
        for (clp_node_id id = old[i], next = 0; id; id = next) {
            next = clp_block(pool, id)->next;
            const clp_place place = clp_block_place(clp_block(pool, id));
            clp_index_chain(pool, id, &place);
        }
    }
    clp_meta_free(pool, old, table_bytes(old_bits));
    return true;
}

bool clp_index_reset(clp_pool *pool)
{
    return pool->index.bits == MIN_BITS || rehash(pool, MIN_BITS);
}

void clp_index_destroy(clp_pool *pool)
{
    clp_meta_free(pool, pool->index.buckets, table_bytes(pool->index.bits));
}

void clp_index_grow(clp_pool *pool)
{
    if (pool->index.bits < MAX_BITS)
        rehash(pool, pool->index.bits + 1);
}

bool clp_locate_slot(const clp_pool *pool, const clp_place *place, clp_found *found)
{
    const clp_place start = {place->kind, place->home,
                             clp_align_down(place->address, CLP_SLAB_BYTES)};
    const clp_node_id slab = clp_index_find(pool, &start, CLP_ROLE_SLAB);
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

cl_int clp_fail_not_live(const clp_pool *pool, const clp_place *place)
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
