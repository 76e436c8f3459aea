/* How much memory the pool holds: which chunks a block may lie in, how large a new one is, and
 * which idle ones go back to make way for it. */
#ifndef CLP_POOL_STORE_GROWTH_H
#define CLP_POOL_STORE_GROWTH_H

#include "pool/store/hole.h"

/* Pinned memory is reused only behind a marker, which delays a transfer by 13 us on NVIDIA. But a
 * loop over more than a few MiB leaves the host's cache, and may fill at half the speed. So small
 * blocks take turns with two chunks of this size, whose markers run while the host fills. A larger
 * block gets its marker as it is freed, and the next request finds it idle. */
enum { CLP_PINNED_CHUNK = 1 << 20 };

/* A block stays out of large chunks over this many times its size, which it might pin. */
enum { CLP_MAX_SPLIT = 64 };

/* Offsets in a buffer begin at 0. Addresses may begin anywhere, so they need room to be aligned. */
static inline uint64_t clp_room_to_align(const clp_settings *settings, clp_kind kind,
                                         uint64_t align)
{
    return clp_kinds[kind].has_address ? clp_excess(align, settings->kinds[kind].alignment) : 0;
}

static inline clp_need clp_need_carved(const clp_settings *settings, clp_kind kind, uint64_t size,
                                       uint64_t align)
{
    const uint64_t gap = clp_min(clp_room_to_align(settings, kind, align), UINT64_MAX / 32);
    const uint64_t pinnable = clp_min(size + gap, UINT64_MAX / 2 / CLP_MAX_SPLIT) * CLP_MAX_SPLIT;
    /* Under a limit it may strand no more than it could in a small chunk. */
    const uint64_t affordable = size + 8 * gap + clp_max_stranded(settings);
    const uint64_t largest = clp_max(clp_min(pinnable, affordable), size + gap);
    return (clp_need){
        .kind = kind,
        .size = size,
        .align = align,
        .largest_chunk = clp_max(largest + 3, settings->kinds[kind].max_small),
    };
}

/* A whole chunk is of exactly `size` bytes unless it may be `loose`. */
static inline clp_need clp_need_whole(const clp_settings *settings, uint64_t size, bool loose)
{
    return (clp_need){
        .kind = CLP_KIND_BUFFER,
        .whole = true,
        .size = size,
        .align = 1,
        .largest_chunk = size + (loose ? clp_min(size, clp_max_stranded(settings)) : 0),
    };
}

/* Sets `need->fresh`, as a rule by clp_chunk_create. Returns CLP_NO_ROOM if the settings allow
 * none. */
cl_int clp_store_grow(clp_store *store, clp_need *need);

#endif
