/* Part of <clpool/heap.h>: how a heap lies in its buffer. The library and kernels both compile it.
 *
 *   page 0         the header, so that no block has the ref 0
 *   pages 1 to n   blocks
 *   page table     a clp_page_ for each page
 *   segments       a bit for each page that is not free for a run
 *   the rest       the launch's counters, a clp_offer_ for each page, buckets, and streams
 *
 * A page is free, or holds slots of one stride, or is part of a run, which is one large block.
 * Each slot has two bits. `live` is set by allocating and cleared by freeing. `busy` is what `live`
 * was when the launch began, so a slot that is freed during a launch is not offered in it.
 *
 * What follows the page table lasts for one launch: binding makes it anew from that table. */
#ifndef CLPOOL_HEAP_FORMAT_H
#define CLPOOL_HEAP_FORMAT_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
typedef uint clp_word_;
#define CLP_HEAP_SPACE_ __global
#define CLP_POPCOUNT_(word) popcount(word)
#define CLP_HEAP_FUNCTION_ static inline __attribute__((__unused__))
#elif defined(__GNUC__)
typedef uint32_t clp_word_;
#define CLP_HEAP_SPACE_
#define CLP_POPCOUNT_(word) (clp_word_) __builtin_popcount(word)
#define CLP_HEAP_FUNCTION_ static inline
#endif

enum {
    /* Each stride in use leaves a page partly filled, and each page costs 32 bytes of tables. */
    CLP_PAGE_BYTES_ = 2048,
    CLP_MAX_STRIDE_ = CLP_PAGE_BYTES_ / 2,
    CLP_MAX_ALIGN_ = 4096,
    CLP_DEFAULT_ALIGN_ = 128,

    /* A segment is the pages of one word of a bitmap, and so the most that one atomic can take. */
    CLP_SEGMENT_PAGES_ = 32,

    /* Atomics on one address take turns, so hot counters come in shards: those of small strides. */
    CLP_MAX_SHARDS_ = 32,
    CLP_MAX_SHARDED_STRIDE_ = 256,

    /* A page's state is 0 if it is free. Otherwise its low bits are a stride, or CLP_RUN_. */
    CLP_STATE_BITS_ = 11,
    CLP_RUN_ = (1 << CLP_STATE_BITS_) - 1
};

/* ---- What lasts ----------------------------------------------------------------------------- */

/* A 64-bit count. A GPU adds to neighbouring words at once, so each shard has the next word. */
typedef struct {
    clp_word_ low_[CLP_MAX_SHARDS_], high_[CLP_MAX_SHARDS_];
} clp_sum_;

typedef struct {
    clp_word_ unused_[256]; /* where a null ref leads */
    clp_sum_ refused_, refused_bytes_, bad_frees_;
    clp_word_ pages_, shards_;
    clp_word_ top_;     /* the pages from here on are free */
    clp_word_ buckets_; /* how many this launch uses */
} clp_header_;

typedef struct {
    clp_word_ live_, busy_;
} clp_slot_bits_;

typedef struct {
    /* The high bits are a run's first page, or the tag under which a kernel took the page. */
    clp_word_ state_;

    /* How many slots have been issued, in order, since the page was taken. The bits of the others
     * are stale bytes, so nobody has to clear them before the page can be used. In the first page
     * of a run, this is the block's size. */
    clp_word_ issued_;

    clp_slot_bits_ bits_; /* of the first 32 slots, or of the run; the rest end the page itself */
} clp_page_;

/* ---- What lasts for one launch -------------------------------------------------------------- */

/* A stream is one shard of one stride. Work-items draw numbered tickets from it. */
typedef struct {
    clp_word_ offered_, drawn_; /* tickets for the free slots of pages in use */
    clp_word_ drawn_fresh_;     /* tickets for the slots of pages that were free */
    clp_word_ page_;            /* the last of those pages that was taken */
} clp_stream_;

/* The tickets that a page in use will serve. Offers hang in hashed buckets. */
typedef struct {
    clp_word_ first_, next_;
    unsigned short count_, stream_;
} clp_offer_;

typedef struct {
    clp_word_ free_pages_;
    clp_word_ not_first_free_;                                  /* the lowest free page, inverted */
    clp_word_ run_tickets_[CLP_SEGMENT_PAGES_ + 1];             /* by the run's length */
    clp_word_ blocks_[CLP_MAX_SHARDS_], used_[CLP_MAX_SHARDS_]; /* for the statistics */
    clp_word_ offering_[CLP_MAX_STRIDE_ + 1]; /* by stride: a bit for each shard with offers left */
} clp_launch_;

/* ---- Where things lie, in a heap of so many pages ------------------------------------------- */

CLP_HEAP_FUNCTION_ clp_word_ clp_segment_count_(clp_word_ pages_)
{
    return (pages_ + CLP_SEGMENT_PAGES_ - 1) / CLP_SEGMENT_PAGES_;
}

CLP_HEAP_FUNCTION_ clp_word_ clp_bucket_count_(clp_word_ pages_)
{
    return (pages_ + 1) / 2;
}

CLP_HEAP_FUNCTION_ size_t clp_table_at_(clp_word_ pages_)
{
    return (size_t)pages_ * CLP_PAGE_BYTES_;
}

CLP_HEAP_FUNCTION_ size_t clp_segments_at_(clp_word_ pages_)
{
    return clp_table_at_(pages_) + pages_ * sizeof(clp_page_);
}

CLP_HEAP_FUNCTION_ size_t clp_launch_at_(clp_word_ pages_)
{
    return clp_segments_at_(pages_) + clp_segment_count_(pages_) * sizeof(clp_word_);
}

CLP_HEAP_FUNCTION_ size_t clp_offers_at_(clp_word_ pages_)
{
    return clp_launch_at_(pages_) + sizeof(clp_launch_);
}

CLP_HEAP_FUNCTION_ size_t clp_buckets_at_(clp_word_ pages_)
{
    return clp_offers_at_(pages_) + pages_ * sizeof(clp_offer_);
}

CLP_HEAP_FUNCTION_ size_t clp_streams_at_(clp_word_ pages_)
{
    return clp_buckets_at_(pages_) + clp_bucket_count_(pages_) * sizeof(clp_word_);
}

/* Shard 0 has every stride, and the others only the small ones. */
CLP_HEAP_FUNCTION_ clp_word_ clp_stream_index_(clp_word_ stride_, clp_word_ shard_)
{
    return stride_ - 1 + (shard_ ? CLP_MAX_STRIDE_ + (shard_ - 1) * CLP_MAX_SHARDED_STRIDE_ : 0);
}

/* ---- A page --------------------------------------------------------------------------------- */

/* With more than 32, each slot gives up a quarter of a byte for its bits. */
CLP_HEAP_FUNCTION_ clp_word_ clp_slot_count_(clp_word_ stride_)
{
    return 4 * CLP_PAGE_BYTES_ / (4 * stride_ + (stride_ < CLP_PAGE_BYTES_ / 32));
}

/* The bits of `slot_`, and of the other slots in its 32. `entry_` describes `page_`. */
CLP_HEAP_FUNCTION_ CLP_HEAP_SPACE_ clp_slot_bits_ *
clp_bits_of_(CLP_HEAP_SPACE_ unsigned char *heap_, CLP_HEAP_SPACE_ clp_page_ *entry_,
             clp_word_ page_, clp_word_ slot_)
{
    CLP_HEAP_SPACE_ void *const end_ = heap_ + (size_t)(page_ + 1) * CLP_PAGE_BYTES_;
    return slot_ < 32 ? &entry_->bits_ : (CLP_HEAP_SPACE_ clp_slot_bits_ *)end_ - slot_ / 32;
}

/* A word whose lowest `count_` bits are set, or all of them. */
CLP_HEAP_FUNCTION_ clp_word_ clp_low_bits_(clp_word_ count_)
{
    return count_ < 32 ? (1U << count_) - 1 : ~0U;
}

/* Between launches: makes all of a page's bits valid, and returns how many slots are live. */
CLP_HEAP_FUNCTION_ clp_word_ clp_settle_(CLP_HEAP_SPACE_ unsigned char *heap_,
                                         CLP_HEAP_SPACE_ clp_page_ *entry_, clp_word_ page_)
{
    const clp_word_ slots_ = clp_slot_count_(entry_->state_ & CLP_RUN_);
    const clp_word_ issued_ = entry_->issued_ < slots_ ? entry_->issued_ : slots_;
    clp_word_ count_ = 0;
    for (clp_word_ slot_ = 0; slot_ < slots_; slot_ += 32) {
        CLP_HEAP_SPACE_ clp_slot_bits_ *const bits_ = clp_bits_of_(heap_, entry_, page_, slot_);
        const clp_word_ live_ = slot_ < issued_ ? bits_->live_ & clp_low_bits_(issued_ - slot_) : 0;
        bits_->live_ = bits_->busy_ = live_;
        count_ += CLP_POPCOUNT_(live_);
    }
    entry_->issued_ = slots_;
    return count_;
}

#endif
