/* Part of <clpool/heap.h>: how a kernel finds a block.
 *
 * Hundreds of thousands of work-items may ask at once. Each draws a ticket from a counter, and the
 * ticket alone says where to go, so they do not fight over the same slot.
 *
 * Within a launch, pages and slots only ever go from free to taken, each by one atomic on one word.
 * So nothing is undone, and a stale reading costs only time. A function that finds nothing returns
 * 0. */
#ifndef CLPOOL_HEAP_TAKE_H
#define CLPOOL_HEAP_TAKE_H

#include <clpool/heap/tables.h>

/* Whoever gets a ref must find its block live. So the ref depends on the atomic's result, through a
 * mask that no compiler knows to be 0. A mem_fence would not do: NVIDIA's orders nothing between
 * work-groups, and rusticl 22 miscompiles one in a loop that work-items leave at different times.
 */
CLP_HEAP_FUNCTION_ uint clp_after_(__global uchar *heap_, uint result_, uint ref_)
{
    return ref_ + (result_ & CLP_PAGES_(heap_) >> 31);
}

CLP_HEAP_FUNCTION_ uint clp_issue_(__global uchar *heap_, uint page_, uint slot_, uint stride_)
{
    __global clp_slot_bits_ *const bits_ =
        clp_bits_of_(heap_, CLP_TABLE_(heap_) + page_, page_, slot_);
    return clp_after_(heap_, atomic_or(&bits_->live_, 1U << slot_ % 32),
                      page_ * CLP_PAGE_BYTES_ + slot_ * stride_);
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
    for (uint shards_ = CLP_GLANCE_(*offering_); shards_;) {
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

CLP_HEAP_FUNCTION_ uint clp_issue_next_(__global uchar *heap_, uint page_, uint stride_)
{
    const uint slot_ = atomic_inc(&CLP_TABLE_(heap_)[page_].issued_);
    return slot_ < clp_slot_count_(stride_) ? clp_issue_(heap_, page_, slot_, stride_) : 0;
}

CLP_HEAP_FUNCTION_ void clp_count_taken_(__global uchar *heap_, uint page_, uint length_)
{
    atomic_sub(&CLP_LAUNCH_(heap_)->free_pages_, length_);
    atomic_max(&CLP_HEADER_(heap_)->top_, page_ + length_);
}

/* Whether the page is free, or has the state `tagged_`. */
CLP_HEAP_FUNCTION_ bool clp_may_serve_(__global uchar *heap_, uint page_, uint tagged_)
{
    if (!page_ || page_ >= CLP_PAGES_(heap_))
        return false;
    uint seen_ = CLP_GLANCE_(CLP_TABLE_(heap_)[page_].state_);
    seen_ = seen_ ? seen_ : CLP_PEEK_(CLP_TABLE_(heap_)[page_].state_);
    return !seen_ || seen_ == tagged_;
}

/* Takes a slot if the page has the state `tagged_`, after giving it that if it was free. */
CLP_HEAP_FUNCTION_ uint clp_claim_(__global uchar *heap_, uint page_, uint tagged_,
                                   __global clp_stream_ *stream_)
{
    __global uint *const state_ = &CLP_TABLE_(heap_)[page_].state_;
    const uint seen_ =
        CLP_GLANCE_(*state_) == tagged_ ? tagged_ : atomic_cmpxchg(state_, 0, tagged_);
    if (!seen_) {
        atomic_or(CLP_SEGMENTS_(heap_) + page_ / CLP_SEGMENT_PAGES_,
                  1U << page_ % CLP_SEGMENT_PAGES_);
        atomic_xchg(&stream_->page_, page_);
        clp_count_taken_(heap_, page_, 1);
    }
    return !seen_ || seen_ == tagged_ ? clp_issue_next_(heap_, page_, tagged_ & CLP_RUN_) : 0;
}

/* Visits one page in each row of the heap, from the lowest free page up, which keeps the pages in
 * use together. A stride's shards start at columns far apart, and their turns take the next ones,
 * so a row fills evenly. Wide rows make the search short, and narrow ones leave few gaps at the
 * top. So a large launch begins wide, and rows then narrow to a sixteenth of what lies below. */
CLP_HEAP_FUNCTION_ uint clp_search_rows_(__global uchar *heap_, uint shard_, uint turn_,
                                         uint tagged_, __global clp_stream_ *stream_)
{
    const size_t items_ = get_global_size(0) * get_global_size(1) * get_global_size(2);
    const uint pages_ = CLP_PAGES_(heap_), lowest_ = ~CLP_LAUNCH_(heap_)->not_first_free_;
    const uint first_ = (uint)min(items_ / 512, (size_t)pages_ / 8);
    uint ref_ = 0, width_ = 2 * first_, random_ = tagged_ & CLP_RUN_;
    for (uint row_ = lowest_; row_ < pages_ && !ref_;) {
        bool found_ = false;
        uint page_ = 0;
        while (row_ < pages_ && !found_) { /* a loop of its own, so that lanes claim together */
            width_ = 0x80000000U >> clz(width_ / 2 | first_ / 4 | (row_ - lowest_) / 16 | 1);
            random_ = random_ * CLP_GOLDEN_ + CLP_ROOT_TWO_;
            const uint start_ = mul_hi((random_ ^ random_ << 7) + shard_ * CLP_GOLDEN_, width_);
            page_ = row_ + ((start_ + turn_) & (width_ - 1));
            row_ += width_;
            found_ = clp_may_serve_(heap_, page_, tagged_);
        }
        ref_ = found_ ? clp_claim_(heap_, page_, tagged_, stream_) : 0;
    }
    return ref_;
}

/* Visits every page, in steps of a prime, for as long as any is free. */
CLP_HEAP_FUNCTION_ uint clp_search_all_(__global uchar *heap_, uint tagged_,
                                        __global clp_stream_ *stream_)
{
    const uint pages_ = CLP_PAGES_(heap_), step_ = CLP_GOLDEN_ % pages_;
    uint page_ = mul_hi(tagged_ * CLP_ROOT_TWO_, pages_), ref_ = 0;
    for (uint left_ = pages_; left_ && !ref_; left_--) {
        if (left_ % 16 == 0 && !CLP_PEEK_(CLP_LAUNCH_(heap_)->free_pages_))
            break;
        page_ += page_ + step_ < pages_ ? step_ : step_ - pages_;
        if (clp_may_serve_(heap_, page_, tagged_))
            ref_ = clp_claim_(heap_, page_, tagged_, stream_);
    }
    return ref_;
}

CLP_HEAP_FUNCTION_ uint clp_take_fresh_(__global uchar *heap_, uint stride_, uint shard_)
{
    if (!CLP_GLANCE_(CLP_LAUNCH_(heap_)->free_pages_))
        return 0;
    __global clp_stream_ *const stream_ = CLP_STREAMS_(heap_) + clp_stream_index_(stride_, shard_);
    const uint turn_ = atomic_inc(&stream_->drawn_fresh_) / clp_slot_count_(stride_);
    const uint tagged_ = (turn_ * CLP_MAX_SHARDS_ + shard_) << CLP_STATE_BITS_ | stride_;
    const uint last_ = CLP_GLANCE_(stream_->page_);
    uint ref_ = last_ && CLP_GLANCE_(CLP_TABLE_(heap_)[last_].state_) == tagged_
                    ? clp_issue_next_(heap_, last_, stride_)
                    : 0;
    if (!ref_)
        ref_ = clp_search_rows_(heap_, shard_, turn_, tagged_, stream_);
    return ref_ ? ref_ : clp_search_all_(heap_, tagged_, stream_);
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

/* Sets pages aside from other runs, and returns the first, or 0. A run of even length starts on an
 * even page, which gives the largest alignment. */
CLP_HEAP_FUNCTION_ uint clp_reserve_(__global uchar *heap_, uint segment_, uint length_)
{
    __global uint *const word_ = CLP_SEGMENTS_(heap_) + segment_;
    uint used_ = CLP_PEEK_(*word_);
    for (uint at_ = 0; at_ + length_ <= CLP_SEGMENT_PAGES_ && ~used_;) {
        const uint run_ = clp_low_bits_(length_) << at_;
        if (used_ & run_) {
            at_ += 2 - length_ % 2;
            continue;
        }
        /* Each failure means that more bits are set, so there are at most 32. */
        const uint seen_ = atomic_cmpxchg(word_, used_, used_ | run_);
        if (seen_ == used_)
            return segment_ * CLP_SEGMENT_PAGES_ + at_;
        used_ = seen_;
    }
    return 0;
}

/* A search for slots may take one of the pages first. Those before it then form a run that is not
 * live, which the next binding frees. */
CLP_HEAP_FUNCTION_ uint clp_claim_run_(__global uchar *heap_, uint page_, uint length_, uint size_)
{
    __global clp_page_ *const entry_ = CLP_TABLE_(heap_) + page_;
    uint taken_ = 0;
    while (taken_ < length_ &&
           !atomic_cmpxchg(&entry_[taken_].state_, 0, page_ << CLP_STATE_BITS_ | CLP_RUN_))
        taken_++;
    if (!taken_)
        return 0;
    clp_count_taken_(heap_, page_, taken_);
    atomic_xchg(&entry_->issued_, size_);
    return clp_after_(heap_, atomic_xchg(&entry_->bits_.live_, taken_ == length_),
                      taken_ == length_ ? page_ * CLP_PAGE_BYTES_ : 0);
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
        const uint page_ = index_ < count_ ? clp_reserve_(heap_, index_, length_) : 0;
        const uint ref_ = page_ ? clp_claim_run_(heap_, page_, length_, size_) : 0;
        if (ref_)
            return ref_;
        if (page_)
            continue; /* the segment may have more room */
        do
            index_++;
        while (index_ < count_ && !~CLP_PEEK_(CLP_SEGMENTS_(heap_)[index_]));
        atomic_max(tickets_, (index_ - lowest_) * each_);
    }
    return 0;
}

#endif
