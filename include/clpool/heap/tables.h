/* Part of <clpool/heap.h>: how kernels reach a heap's tables. */
#ifndef CLPOOL_HEAP_TABLES_H
#define CLPOOL_HEAP_TABLES_H

#include <clpool/heap/format.h>

/* These read a word that others may be changing, where any value that it has had in this launch
 * will do. A glance may come from a nearer cache than a peek. SPIR is what Oclgrind runs, and it
 * would call either a data race. */
#ifdef __SPIR__
#define CLP_PEEK_(word) atomic_or(&(word), 0)
#define CLP_GLANCE_(word) CLP_PEEK_(word)
#else
#define CLP_PEEK_(word) (*(volatile __global uint *)&(word))
#define CLP_GLANCE_(word) (word)
#endif

#define CLP_HEADER_(heap) ((__global clp_header_ *)(heap))
#define CLP_PAGES_(heap) (CLP_HEADER_(heap)->pages_)
#define CLP_PART_(Type, at, heap) ((__global Type *)((heap) + at(CLP_PAGES_(heap))))
#define CLP_TABLE_(heap) CLP_PART_(clp_page_, clp_table_at_, heap)
#define CLP_OFFERS_(heap) CLP_PART_(clp_offer_, clp_offers_at_, heap)
#define CLP_LAUNCH_(heap) CLP_PART_(clp_launch_, clp_launch_at_, heap)
#define CLP_SEGMENTS_(heap) CLP_PART_(uint, clp_segments_at_, heap)
#define CLP_BUCKETS_(heap) CLP_PART_(uint, clp_buckets_at_, heap)
#define CLP_STREAMS_(heap) CLP_PART_(clp_stream_, clp_streams_at_, heap)

/* 2^32 times the fractions of the golden ratio and of the root of 2. Multiples of either spread
 * evenly, and the first is a prime. */
#define CLP_GOLDEN_ 0x9E3779B1U
#define CLP_ROOT_TWO_ 0x6A09E667U

CLP_HEAP_FUNCTION_ uint clp_lowest_bit_(uint word_)
{
    return 31 - clz(word_ & -word_);
}

/* A power of two. Every stream may leave a page partly filled, so large strides get few. */
CLP_HEAP_FUNCTION_ uint clp_shard_count_(__global uchar *heap_, uint stride_)
{
    const uint wanted_ = stride_ > CLP_MAX_SHARDED_STRIDE_ ? 1 : 2048U >> (32 - clz(stride_));
    return min(wanted_, CLP_HEADER_(heap_)->shards_);
}

/* The list of a stream's offers whose first ticket, divided by the slots in a page, is `key_`. */
CLP_HEAP_FUNCTION_ __global uint *clp_bucket_(__global uchar *heap_, uint stream_, uint key_)
{
    const uint hash_ = key_ * CLP_GOLDEN_ + stream_ * CLP_ROOT_TWO_;
    return CLP_BUCKETS_(heap_) + mul_hi(hash_, CLP_HEADER_(heap_)->buckets_);
}

#endif
