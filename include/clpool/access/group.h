/* Part of <clpool/access.h>: group writes. A GPU writes part of a word slowly. So the work-items
 * put their records side by side in local memory, and then copy them out in blocks of 16 bytes. */
#ifndef CLPOOL_ACCESS_GROUP_H
#define CLPOOL_ACCESS_GROUP_H

/* A full-profile device has at least 32 KiB of local memory, so two stages leave some over. An
 * embedded one may have 1 KiB. */
#if CLP_BY_ROWS_ && !defined(__EMBEDDED_PROFILE__) && !defined(CLP_CHECKED)
#define CLP_STAGE_LIMIT_ 12288
#else
#define CLP_STAGE_LIMIT_ 0
#endif

/* Tiles, and records that are one aligned access, are best written directly. */
#define CLP_WORTH_STAGING_(tag) \
    (CLP_OF_(tile, tag) == 1 && \
     (CLP_OF_(size, tag) > 16 || (int)CLP_OF_(size, tag) > (int)CLP_OF_(align, tag)))

/* The records start as far into a block of the stage as they do into one of the array, so a stage
 * has one block more than they fill. */
#define CLP_STAGED_BYTES_(tag, records)                                     \
    (!CLP_WORTH_STAGING_(tag)                            ? 0                \
     : (records) > CLP_STAGE_LIMIT_ / CLP_OF_(size, tag) ? CLP_STAGE_LIMIT_ \
                                                         : (records)*CLP_OF_(size, tag))
#define CLP_STAGE_(tag, stage, records) \
    __local uint4 stage[(CLP_STAGED_BYTES_(tag, records) + 15) / 16 + 1] CLP_UNUSED_
#define CLP_ROOM_(tag, stage)                                \
    (CLP_WORTH_STAGING_(tag) && sizeof(stage) > 16           \
         ? (uint)((sizeof(stage) - 16) / CLP_OF_(size, tag)) \
         : 0)

#define CLP_ITEM_              \
    ((uint)get_local_id(0) +   \
     (uint)get_local_size(0) * \
         ((uint)get_local_id(1) + (uint)get_local_size(1) * (uint)get_local_id(2)))

#if CLP_STAGE_LIMIT_

#define CLP_ITEMS_ ((uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2))
#define CLP_COPY_BLOCK_(at) \
    *(__global clp_bits16_ *)(to_ + (at)) = *(const __local clp_bits16_ *)(stage_ + (at))

/* The first block and the last may be shared with other groups. */
CLP_INLINE_ void clp_flush_ends_(__global uchar *to_, const __local uchar *stage_, uint start_,
                                 uint end_)
{
#pragma unroll 1
    for (uint k_ = CLP_ITEM_; (start_ | end_) % 16 != 0 && k_ < 32; k_ += CLP_ITEMS_) {
        const uint at_ = k_ < 16 ? k_ : (end_ & ~15U) + k_ - 16;
        if (at_ >= start_ && at_ < end_ && (k_ < 16) == (at_ < ((start_ + 15) & ~15U)))
            to_[at_] = stage_[at_];
    }
}

/* Copies the bytes from `start` to `end` of the stage to the same places after `to`, which is a
 * multiple of 16. The first barrier also keeps the group's own reads of them before the writes.
 * Every instruction counts, so a block for each work-item comes first, and is often all. */
CLP_INLINE_ void clp_flush_(__global uchar *to_, const __local uchar *stage_, uint start_,
                            uint end_)
{
    const uint last_ = end_ & ~15U;
    uint at_ = ((start_ + 15) & ~15U) + 16 * CLP_ITEM_;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (at_ < last_)
        CLP_COPY_BLOCK_(at_);
    if ((start_ | end_) % 16 != 0 || last_ > 16 * CLP_ITEMS_) {
#pragma unroll 1
        while ((at_ += 16 * CLP_ITEMS_) < last_)
            CLP_COPY_BLOCK_(at_);
        clp_flush_ends_(to_, stage_, start_, end_);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* A whole group whose records are whole blocks. Nearly all of the arithmetic is then constant. */
#define CLP_SET_STAGED_(tag, stage)                                                                \
    __global uchar *const clp_to_ = (__global uchar *)clp_base_ + clp_index_ * CLP_OF_(size, tag); \
    if (clp_count_ == CLP_ITEMS_ && clp_count_ <= CLP_ROOM_(tag, stage) &&                         \
        ((uint)(size_t)clp_to_ | clp_count_) % 16 == 0) {                                          \
        CLP_SET_RECORD_(tag, stage, clp_item_, clp_mine_);                                         \
        clp_flush_(clp_to_, (__local uchar *)stage, 0, clp_count_ / 16 * 16 * CLP_OF_(size, tag)); \
    } else {                                                                                       \
        CLP_SET_IN_ROUNDS_(tag, stage)                                                             \
    }

/* Anything else, in as many rounds as the stage needs. The mask tells the compiler what the promise
 * rules out. */
#define CLP_SET_IN_ROUNDS_(tag, stage)                                                      \
    _Pragma("unroll 1") for (uint clp_done_ = 0; clp_done_ < clp_count_;                    \
                             clp_done_ += CLP_ROOM_(tag, stage))                            \
    {                                                                                       \
        const uint clp_now_ = min(clp_count_ - clp_done_, CLP_ROOM_(tag, stage));           \
        __global uchar *const clp_at_ = clp_to_ + clp_done_ * CLP_OF_(size, tag);           \
        const uint clp_skip_ = (uint)(size_t)clp_at_ % 16 & -(uint)CLP_OF_(align, tag);     \
        if (clp_item_ - clp_done_ < clp_now_)                                               \
            CLP_SET_RECORD_(tag, (__local uchar *)stage + clp_skip_, clp_item_ - clp_done_, \
                            clp_mine_);                                                     \
        clp_flush_(clp_at_ - clp_skip_, (__local uchar *)stage, clp_skip_,                  \
                   clp_skip_ + clp_now_ * CLP_OF_(size, tag));                              \
    }
#else
#define CLP_SET_STAGED_(tag, stage)
#endif

#define CLP_GROUP_SET_(tag, name, base, first, count, stage, record)            \
    do {                                                                        \
        (void)CLP_REQUIRE_(CLP_NO_TAIL_, CLP_OF_(tail, tag) == 0, name);        \
        volatile __global void *const clp_base_ = base;                         \
        const size_t clp_index_ = first;                                        \
        const uint clp_count_ = (uint)count, clp_item_ = CLP_ITEM_;             \
        CLP_OF_(value, tag) clp_mine_;                                          \
        if (clp_item_ < clp_count_)                                             \
            clp_mine_ = record;                                                 \
        if (CLP_ROOM_(tag, stage) > 0) {                                        \
            CLP_SET_STAGED_(tag, stage)                                         \
        } else if (clp_item_ < clp_count_) {                                    \
            CLP_SET_RECORD_(tag, clp_base_, clp_index_ + clp_item_, clp_mine_); \
        }                                                                       \
    } while (0)

#endif
