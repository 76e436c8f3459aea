/* Part of <clpool/heap.h>: how a kernel finds a block.
 *
 * Hundreds of thousands of work-items may ask at once. Each draws a ticket from a counter, and the
 * ticket alone says where to go, so they do not fight over the same slot.
 *
 * Within a launch, pages and slots only ever go from free to taken, each by one atomic on one word.
 * So nothing is undone, a stale reading costs only time, and the order in which others see a
 * work-item's atomics does not matter. A function that finds nothing returns 0. */
#ifndef CLPOOL_HEAP_TAKE_H
#define CLPOOL_HEAP_TAKE_H

#include <clpool/heap/tables.h>

enum { CLP_FOR_SLOTS_ = 1, CLP_FOR_RUNS_ };

CLP_HEAP_FUNCTION_ uint clp_issue_(__global uchar *heap_, uint page_, uint slot_, uint stride_)
{
    atomic_or(&clp_bits_of_(heap_, CLP_TABLE_(heap_) + page_, page_, slot_)->live_,
              1U << slot_ % 32);
    return page_ * CLP_PAGE_BYTES_ + slot_ * stride_;
}

/* ---- A slot that was free when the launch began, in a page that was in use ------------------- */

/* The position of set bit number `rank_`. */
CLP_HEAP_FUNCTION_ uint clp_select_(uint word_, uint rank_)
{
    uint at_ = 0;
    for (uint width_ = 16; width_; width_ /= 2) {
        const uint below_ = popcount(word_ >> at_ & clp_low_bits_(width_));
        at_ += rank_ >= below_ ? width_ : 0;
        rank_ -= rank_ >= below_ ? below_ : 0;
    }
    return at_;
}

CLP_HEAP_FUNCTION_ uint clp_issue_offered_(__global uchar *heap_, uint page_, uint rank_,
                                           uint stride_)
{
    for (uint slot_ = 0; slot_ < clp_slot_count_(stride_); slot_ += 32) {
        const uint free_ = ~clp_bits_of_(heap_, CLP_TABLE_(heap_) + page_, page_, slot_)->busy_;
        if (rank_ < popcount(free_))
            return clp_issue_(heap_, page_, slot_ + clp_select_(free_, rank_), stride_);
        rank_ -= popcount(free_);
    }
    return 0;
}

/* An offer has fewer tickets than a page has slots, so it is in one of two buckets. */
CLP_HEAP_FUNCTION_ uint clp_redeem_(__global uchar *heap_, uint stride_, uint stream_, uint ticket_)
{
    const uint key_ = ticket_ / clp_slot_count_(stride_);
    for (uint back_ = 0; back_ < 2; back_++) {
        for (uint page_ = *clp_bucket_(heap_, stream_, key_ - back_); page_;) {
            const __global clp_offer_ *const offer_ = CLP_OFFERS_(heap_) + page_;
            const uint rank_ = ticket_ - offer_->first_;
            if (offer_->stream_ == stream_ && rank_ < offer_->count_)
                return clp_issue_offered_(heap_, page_, rank_, stride_);
            page_ = offer_->next_;
        }
    }
    return 0;
}

/* Tries each shard that has offers left, beginning with the work-item's own. */
CLP_HEAP_FUNCTION_ uint clp_take_offered_(__global uchar *heap_, uint stride_, uint home_)
{
    __global uint *const offering_ = CLP_LAUNCH_(heap_)->offering_ + stride_;
    for (uint shards_ = CLP_PEEK_(*offering_); shards_;) {
        const uint onward_ = shards_ & ~clp_low_bits_(home_);
        const uint shard_ = clp_lowest_bit_(onward_ ? onward_ : shards_);
        const uint index_ = clp_stream_index_(stride_, shard_);
        __global clp_stream_ *const stream_ = CLP_STREAMS_(heap_) + index_;
        const uint ticket_ = atomic_inc(&stream_->drawn_);
        if (ticket_ < stream_->offered_)
            return clp_redeem_(heap_, stride_, index_, ticket_);
        shards_ &= atomic_and(offering_, ~(1U << shard_)) & ~(1U << shard_);
    }
    return 0;
}

/* ---- A slot in a page that was free ----------------------------------------------------------
 *
 * A page's worth of consecutive tickets share a tag, and their holders must agree on a page with no
 * leader to wait for. So the page table serves as a hash table: all of them visit the same pages in
 * the same order, and stop at the first that has their tag or can be given it. */

/* Slots and runs are claimed in different words, so a segment serves only one kind in a launch. */
CLP_HEAP_FUNCTION_ uint clp_vote_(__global clp_segment_ *segment_, uint owner_)
{
    const uint seen_ = CLP_PEEK_(segment_->owner_);
    return seen_ ? seen_ : atomic_cmpxchg(&segment_->owner_, 0, owner_);
}

CLP_HEAP_FUNCTION_ uint clp_issue_next_(__global uchar *heap_, uint page_, uint stride_)
{
    const uint slot_ = atomic_inc(&CLP_TABLE_(heap_)[page_].issued_);
    return slot_ < clp_slot_count_(stride_) ? clp_issue_(heap_, page_, slot_, stride_) : 0;
}

/* Whether the page has the state `tagged_`, after giving it that if it was free. */
CLP_HEAP_FUNCTION_ bool clp_claim_(__global uchar *heap_, uint page_, uint tagged_,
                                   __global clp_stream_ *stream_)
{
    __global uint *const state_ = &CLP_TABLE_(heap_)[page_].state_;
    uint seen_ = CLP_PEEK_(*state_);
    if (seen_)
        return seen_ == tagged_;
    if (clp_vote_(CLP_SEGMENTS_(heap_) + page_ / CLP_SEGMENT_PAGES_, CLP_FOR_SLOTS_) ==
        CLP_FOR_RUNS_)
        return false;
    seen_ = atomic_cmpxchg(state_, 0, tagged_);
    if (seen_)
        return seen_ == tagged_;
    atomic_xchg(&stream_->page_, page_);
    atomic_dec(&CLP_LAUNCH_(heap_)->free_pages_);
    atomic_max(&CLP_HEADER_(heap_)->top_, page_ + 1);
    return true;
}

/* First it visits one page in each row of the heap, from the bottom, which keeps the pages in use
 * together. The rows widen until a few dozen cover the heap, and a stream's tags take neighbouring
 * columns, so the rows fill evenly. Then it visits every page, in steps of a prime. */
CLP_HEAP_FUNCTION_ uint clp_search_(__global uchar *heap_, uint stride_, uint shard_, uint turn_,
                                    uint tagged_, __global clp_stream_ *stream_)
{
    const uint pages_ = CLP_PAGES_(heap_), widest_ = pages_ / 32;
    const uint spread_ = stride_ * CLP_ROOT_TWO_ + shard_ * CLP_GOLDEN_;
    for (uint row_ = 0, width_ = 0; row_ < pages_; row_ += width_) {
        width_ = 0x80000000U >> clz(max(min(row_ / 2, widest_), 1U));
        const uint page_ = row_ + ((mul_hi(spread_, width_) + turn_) & (width_ - 1));
        if (page_ && page_ < pages_ && clp_claim_(heap_, page_, tagged_, stream_)) {
            const uint ref_ = clp_issue_next_(heap_, page_, stride_);
            if (ref_)
                return ref_;
        }
    }
    const uint step_ = CLP_GOLDEN_ % pages_;
    uint page_ = mul_hi(spread_ + turn_ * CLP_ROOT_TWO_, pages_);
    for (uint left_ = pages_; left_ && CLP_PEEK_(CLP_LAUNCH_(heap_)->free_pages_); left_--) {
        page_ += page_ + step_ < pages_ ? step_ : step_ - pages_;
        if (page_ && clp_claim_(heap_, page_, tagged_, stream_)) {
            const uint ref_ = clp_issue_next_(heap_, page_, stride_);
            if (ref_)
                return ref_;
        }
    }
    return 0;
}

CLP_HEAP_FUNCTION_ uint clp_take_fresh_(__global uchar *heap_, uint stride_, uint shard_)
{
    if (!CLP_PEEK_(CLP_LAUNCH_(heap_)->free_pages_))
        return 0;
    __global clp_stream_ *const stream_ = CLP_STREAMS_(heap_) + clp_stream_index_(stride_, shard_);
    const uint turn_ = atomic_inc(&stream_->drawn_fresh_) / clp_slot_count_(stride_);
    const uint tagged_ = (turn_ * CLP_MAX_SHARDS_ + shard_) << CLP_STATE_BITS_ | stride_;
    const uint last_ = CLP_PEEK_(stream_->page_);
    const uint ref_ = last_ && CLP_PEEK_(CLP_TABLE_(heap_)[last_].state_) == tagged_
                          ? clp_issue_next_(heap_, last_, stride_)
                          : 0;
    return ref_ ? ref_ : clp_search_(heap_, stride_, shard_, turn_, tagged_, stream_);
}

/* When no page is free, the last page of each shard may still have room. */
CLP_HEAP_FUNCTION_ uint clp_take_leftover_(__global uchar *heap_, uint stride_)
{
    uint ref_ = 0;
    for (uint shard_ = 0; shard_ < clp_shard_count_(heap_, stride_) && !ref_; shard_++) {
        const uint page_ = CLP_PEEK_(CLP_STREAMS_(heap_)[clp_stream_index_(stride_, shard_)].page_);
        if (page_ && CLP_PEEK_(CLP_TABLE_(heap_)[page_].issued_) < clp_slot_count_(stride_))
            ref_ = clp_issue_next_(heap_, page_, stride_);
    }
    return ref_;
}

/* ---- A run ---------------------------------------------------------------------------------- */

/* Returns the run's first page within the segment, or 32. A run of even length starts on an even
 * page, which gives the largest alignment. */
CLP_HEAP_FUNCTION_ uint clp_claim_run_(__global uchar *heap_, uint index_, uint length_)
{
    __global clp_segment_ *const segment_ = CLP_SEGMENTS_(heap_) + index_;
    uint used_ = CLP_PEEK_(segment_->used_);
    for (uint at_ = 0; at_ + length_ <= CLP_SEGMENT_PAGES_ && ~used_;) {
        const uint run_ = clp_low_bits_(length_) << at_;
        if (used_ & run_) {
            at_ += 2 - length_ % 2;
            continue;
        }
        const uint owner_ = clp_vote_(segment_, CLP_FOR_RUNS_);
        if (owner_ == CLP_FOR_SLOTS_)
            break;
        if (!owner_)
            atomic_sub(&CLP_LAUNCH_(heap_)->free_pages_, popcount(~used_));

        /* Each failure means that more bits are set, so there are at most 32. */
        const uint seen_ = atomic_cmpxchg(&segment_->used_, used_, used_ | run_);
        if (seen_ == used_)
            return at_;
        used_ = seen_;
    }
    return CLP_SEGMENT_PAGES_;
}

/* Each segment has as many tickets for a length as it could hold such runs. */
CLP_HEAP_FUNCTION_ uint clp_take_run_(__global uchar *heap_, uint size_)
{
    const uint length_ = (size_ + CLP_PAGE_BYTES_ - 1) / CLP_PAGE_BYTES_;
    const uint each_ = CLP_SEGMENT_PAGES_ / length_, count_ = clp_segment_count_(CLP_PAGES_(heap_));
    const uint lowest_ = ~CLP_LAUNCH_(heap_)->not_first_free_ / CLP_SEGMENT_PAGES_;
    __global uint *const tickets_ = CLP_LAUNCH_(heap_)->run_tickets_ + length_;
    for (uint index_ = lowest_ + CLP_PEEK_(*tickets_) / each_; index_ < count_;) {
        index_ = lowest_ + atomic_inc(tickets_) / each_;
        const uint at_ = index_ < count_ ? clp_claim_run_(heap_, index_, length_) : ~0U;
        if (at_ < CLP_SEGMENT_PAGES_) {
            const uint page_ = index_ * CLP_SEGMENT_PAGES_ + at_;
            __global clp_page_ *const entry_ = CLP_TABLE_(heap_) + page_;
            for (uint k_ = 0; k_ < length_; k_++)
                atomic_xchg(&entry_[k_].state_, page_ << CLP_STATE_BITS_ | CLP_RUN_);
            atomic_xchg(&entry_->issued_, size_);
            atomic_xchg(&entry_->bits_.live_, 1);
            atomic_max(&CLP_HEADER_(heap_)->top_, page_ + length_);
            return page_ * CLP_PAGE_BYTES_;
        }
        do
            index_++;
        while (index_ < count_ && !~CLP_PEEK_(CLP_SEGMENTS_(heap_)[index_].used_));
        atomic_max(tickets_, (index_ - lowest_) * each_);
    }
    return 0;
}

#endif
