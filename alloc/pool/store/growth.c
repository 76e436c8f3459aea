#include "pool/store/growth.h"

#include "pool/store/chunk.h"
#include "pool/store/handle.h"

/* ---- How large a new chunk is --------------------------------------------------------------- */

static uint64_t busy_bytes(const clp_store *store)
{
    return store->reserved - store->carved.idle_bytes - store->whole.idle_bytes;
}

/* A share of what is in use bounds the unused end of the newest chunk by that share. Small pools
 * grow faster, or they would go to the driver for every few blocks. */
static uint64_t ordinary_size(const clp_store *store, const clp_need *need, uint64_t least)
{
    const uint64_t busy = busy_bytes(store);
    const uint64_t share =
        clp_max(clp_max(busy / 32, clp_min(busy / 16, 4 * CLP_MIB)), clp_min(busy / 4, CLP_MIB));
    const uint64_t smallest = need->kind == CLP_KIND_PINNED ? CLP_PINNED_CHUNK : 256 * CLP_KIB;
    const uint64_t size = clp_min(clp_max(share, smallest), need->largest_chunk - 3);
    /* Under a limit, what a chunk for only a few such blocks leaves over soon adds up. */
    if (need->size > store->settings.limit / 256)
        return least;
    /* Requests come in runs of one size, and a whole multiple then leaves no rest. But a large
     * chunk for two or three would be a third wasted once they come back a little larger. */
    if (size > 8 * CLP_MIB && size < 4 * need->size)
        return least;
    return size - clp_excess(size, least) % need->size;
}

static uint64_t preferred_size(const clp_store *store, const clp_need *need, uint64_t least)
{
    /* Small steps let a loose buffer serve the sizes just above its first. Where much is idle and
     * does not suit, powers of two serve all sizes with fewer buffers. That rounding adds less than
     * is idle already. */
    if (need->whole) {
        const uint64_t power = UINT64_C(1) << clp_highest_bit(least | 16);
        const uint64_t spare = clp_excess(store->whole.idle_bytes, busy_bytes(store) / 2);
        const uint64_t wide = clp_min(clp_align_up(least, power), least + spare);
        return clp_min(clp_max(clp_align_up(least, power / 16), wide), need->largest_chunk);
    }
    const uint64_t chosen = store->settings.chunk_size;
    uint64_t size = chosen ? chosen : ordinary_size(store, need, least);
    /* A chunk of buffers is full when it runs out of handles, however many bytes are left. */
    if (clp_kinds[need->kind].has_handle && (!chosen || store->handles.live >= CLP_MAX_HANDLES)) {
        const uint64_t mean =
            (store->handles.recent_bytes + need->size) / (store->handles.recent_count + 1);
        if (mean < size / CLP_MAX_HANDLES)
            size = clp_align_up(mean, need->align) * CLP_MAX_HANDLES;
    }
    /* A split load may touch the whole of the word that holds a block's last byte. */
    return clp_align_up(clp_max(size, least), sizeof(cl_uint));
}

/* ---- Which idle chunks go back -------------------------------------------------------------- */

enum {
    TRIFLE = 1 << 20, /* bytes that are not worth a trip to the driver */
    SELDOM = 100,     /* allocations for each call to the driver */
    LOOP = 2,         /* the repeats that show a loop */
    TIGHT_LOOP = 4,   /* and one over only a FEW sizes, whose blocks are then taken not to last */
    FEW = 4,
};

/* Whole chunks serve few sizes each, so as many stay as a busy program may come back to. */
static void release_surplus_whole(clp_store *store, uint64_t size)
{
    clp_chunk_group *const whole = &store->whole;
    store->peak_whole_bytes =
        clp_max(store->peak_whole_bytes, whole->bytes - whole->idle_bytes + size);
    store->peak_whole_count =
        clp_max(store->peak_whole_count, whole->count - whole->idle_count + 1);
    clp_chunks_release_idle(
        store, whole,
        clp_excess(whole->idle_bytes, clp_max(2 * store->peak_whole_bytes, 64 * CLP_MIB)),
        clp_excess(whole->idle_count, clp_max(2 * store->peak_whole_count, 64)));
}

/* A growth repeats another if it is for the same request, with just as much in use. Giving chunks
 * back is then what makes the pool grow. Returns how many of the latest `count` this one repeats.
 */
static uint32_t repeats_among(const clp_store *store, uint32_t growth, uint32_t count)
{
    uint32_t repeats = 0;
    for (uint32_t age = 1; age <= count; age++)
        repeats += store->recent_growths[(store->growths - age) % CLP_RECENT_GROWTHS] == growth;
    return repeats;
}

/* Where the newest chunk was idle again at each of the latest growths, the loop's blocks do not
 * last from one to the next. So one that lies in too large a chunk will not be in the way. */
static bool is_tight_loop(clp_store *store, uint32_t growth)
{
    const bool was_brief = !clp_list_is_empty(&store->chunks) &&
                           clp_hole_is_chunk(clp_block(
                               store, CLP_OWNER(store->chunks.prev, clp_chunk, in_store)->first));
    store->brief_growths = was_brief ? store->brief_growths + 1 : 0;
    return store->brief_growths >= LOOP * FEW &&
           repeats_among(store, growth, TIGHT_LOOP * FEW) >= TIGHT_LOOP;
}

/* The idle chunks did not suit this request. A chunk that is made to measure wastes less than one
 * that merely fits, so all of them go while the driver is seldom called. Otherwise only as many go
 * as keep the pool from a new peak. */
static void release_unsuited(clp_store *store, const clp_need *need, uint64_t size)
{
    const bool seldom = store->driver_allocations * SELDOM < store->blocks.allocations;
    const uint64_t keep = clp_excess(store->peak_reserved, size);
    if (need->whole) {
        clp_chunks_release_idle(store, &store->carved, clp_excess(store->reserved, keep), 0);
        return;
    }
    clp_chunks_trim(store, clp_max(keep, TRIFLE));
    if (seldom)
        clp_chunks_release_idle(store, &store->carved, clp_excess(store->reserved, TRIFLE), 0);
}

/* Returns false if a loop keeps trading one chunk for another, and an idle one will do after all.
 */
static bool make_way(clp_store *store, clp_need *need, uint64_t size)
{
    const uint64_t most = clp_min(store->settings.limit, store->settings.device_memory);
    const bool has_idle = store->carved.idle_count || store->whole.idle_count;
    const uint64_t key = (need->size * CLP_KINDS + need->kind) * 1000003 + busy_bytes(store);
    const uint32_t growth = (uint32_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> 32);
    const bool is_loop = repeats_among(store, growth, CLP_RECENT_GROWTHS) >= LOOP;
    const bool may_adopt =
        is_tight_loop(store, growth) && store->reserved + size > most && !need->whole;
    if (has_idle)
        store->recent_growths[store->growths++ % CLP_RECENT_GROWTHS] = growth;
    if (may_adopt && clp_holes_adopt_idle(store, need))
        return false;
    if (need->whole)
        release_surplus_whole(store, size);
    if (!is_loop)
        release_unsuited(store, need, size);
    /* AMD never refuses a chunk when its card is full, but takes host memory, which is slow. */
    clp_chunks_trim(store, clp_excess(most, size));
    return true;
}

cl_int clp_store_grow(clp_store *store, clp_need *need)
{
    assert(clp_locked_both(store) && need->size > 0);
    const clp_settings *const settings = &store->settings;
    const clp_kind_limits *const limits = &settings->kinds[need->kind];
    const uint64_t least = clp_max(
        need->size + clp_room_to_align(settings, need->kind, need->align), limits->single_chunk);
    if (least > limits->max_chunk || (limits->single_chunk && store->chunks_of[need->kind]))
        return CLP_NO_ROOM;
    const uint64_t size = clp_min(preferred_size(store, need, least), limits->max_chunk);
    if (!make_way(store, need, size))
        return CL_SUCCESS;
    const uint64_t room = settings->limit - store->reserved;
    if (least > room)
        return CLP_NO_ROOM;
    if (clp_kinds[need->kind].has_handle)
        store->handles.recent_bytes = store->handles.recent_count = 0;
    return clp_chunk_create(store, need, clp_min(size, room), least);
}
