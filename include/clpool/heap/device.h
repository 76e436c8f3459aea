/* Part of <clpool/heap.h>: what its macros do on a device. */
#ifndef CLPOOL_HEAP_DEVICE_H
#define CLPOOL_HEAP_DEVICE_H

#include <clpool/heap/take.h>

typedef uint clp_ref;

/* The values of clp_fault_kind. */
enum { CLP_BAD_FREE_ = 3, CLP_BAD_REF_ };

#ifdef CLP_CHECKED
CLP_HEAP_FUNCTION_ void clp_heap_fault_(uint kind_, clp_ref ref_ CLP_SITE_PARAMETER_)
{
    const clp_fault_ fault_ = {kind_, line_, {0}, ref_, 0, 0, 0};
    const ulong x_ = get_global_id(0), y_ = get_global_id(1), z_ = get_global_id(2);
    if (faults_)
        clp_report_fault_(fault_, (__global clp_fault_ *)faults_);
    else if (kind_ == CLP_BAD_FREE_)
        printf("clpool: line %u, work-item (%lu, %lu, %lu): freed ref %u, which is no live block\n",
               line_, x_, y_, z_, ref_);
    else
        printf("clpool: line %u, work-item (%lu, %lu, %lu): followed ref %u, which is null or "
               "outside the heap\n",
               line_, x_, y_, z_, ref_);
}
#endif

/* Neighbouring work-items share a shard, so a small launch opens few pages. */
CLP_HEAP_FUNCTION_ uint clp_home_(void)
{
    const size_t row_ = get_global_id(2) * get_global_size(1) + get_global_id(1);
    return (uint)((row_ * get_global_size(0) + get_global_id(0)) / 1024) % CLP_MAX_SHARDS_;
}

CLP_HEAP_FUNCTION_ void clp_add_(__global clp_sum_ *sum_, ulong amount_)
{
    const uint shard_ = get_global_id(0) % CLP_MAX_SHARDS_, low_ = (uint)amount_;
    const uint high_ = (uint)(amount_ >> 32) + (atomic_add(sum_->low_ + shard_, low_) > ~low_);
    if (high_)
        atomic_add(sum_->high_ + shard_, high_);
}

CLP_HEAP_FUNCTION_ clp_ref clp_take_(__global uchar *heap_, uint stride_)
{
    if (stride_ > CLP_MAX_STRIDE_)
        return clp_take_run_(heap_, stride_);
    const uint shard_ = clp_home_() & (clp_shard_count_(heap_, stride_) - 1);
    clp_ref ref_ = clp_take_offered_(heap_, stride_, shard_);
    if (!ref_)
        ref_ = clp_take_fresh_(heap_, stride_, shard_);
    return ref_ ? ref_ : clp_take_leftover_(heap_, stride_);
}

CLP_HEAP_FUNCTION_ clp_ref clp_alloc_(__global uchar *heap_, ulong size_, ulong align_)
{
    align_ = align_ ? align_ : CLP_DEFAULT_ALIGN_;
    const bool possible_ = size_ - 1 < CLP_SEGMENT_PAGES_ * CLP_PAGE_BYTES_ &&
                           align_ <= CLP_MAX_ALIGN_ && popcount(align_) == 1;
    const clp_ref ref_ = possible_ ? clp_take_(heap_, (uint)((size_ + align_ - 1) & -align_)) : 0;
    if (!ref_) {
        clp_add_(&CLP_HEADER_(heap_)->refused_, 1);
        clp_add_(&CLP_HEADER_(heap_)->refused_bytes_, size_);
    }
    return ref_;
}

/* The slot at which `ref_` points in a page so described, or ~0U if none was issued there. */
CLP_HEAP_FUNCTION_ uint clp_slot_at_(clp_ref ref_, uint state_, uint issued_)
{
    const uint stride_ = state_ & CLP_RUN_, offset_ = ref_ % CLP_PAGE_BYTES_;
    if (stride_ > CLP_MAX_STRIDE_)
        return ref_ == (state_ >> CLP_STATE_BITS_) * CLP_PAGE_BYTES_ ? 0 : ~0U;
    const uint slot_ = offset_ / max(stride_, 1U);
    return stride_ && slot_ * stride_ == offset_ && slot_ < min(issued_, clp_slot_count_(stride_))
               ? slot_
               : ~0U;
}

/* Whether the ref was a live block. One that this launch made may be too new for a peek. */
CLP_HEAP_FUNCTION_ bool clp_end_life_(__global uchar *heap_, clp_ref ref_)
{
    const uint page_ = ref_ / CLP_PAGE_BYTES_;
    if (page_ >= CLP_PAGES_(heap_))
        return false;
    __global clp_page_ *const entry_ = CLP_TABLE_(heap_) + page_;
    uint slot_ = clp_slot_at_(ref_, CLP_PEEK_(entry_->state_), CLP_PEEK_(entry_->issued_));
    if (slot_ == ~0U)
        slot_ = clp_slot_at_(ref_, atomic_or(&entry_->state_, 0), atomic_or(&entry_->issued_, 0));
    const uint bit_ = 1U << slot_ % 32;
    return slot_ != ~0U &&
           (atomic_and(&clp_bits_of_(heap_, entry_, page_, slot_)->live_, ~bit_) & bit_);
}

CLP_HEAP_FUNCTION_ void clp_free_(__global uchar *heap_, clp_ref ref_ CLP_SITE_PARAMETER_)
{
    if (!ref_ || clp_end_life_(heap_, ref_))
        return;
    clp_add_(&CLP_HEADER_(heap_)->bad_frees_, 1);
#ifdef CLP_CHECKED
    clp_heap_fault_(CLP_BAD_FREE_, ref_ CLP_CALLER_());
#endif
}

CLP_INLINE_ __global void *clp_deref_(__global uchar *heap_, clp_ref ref_ CLP_SITE_PARAMETER_)
{
#ifdef CLP_CHECKED
    if (ref_ < CLP_PAGE_BYTES_ || ref_ / CLP_PAGE_BYTES_ >= CLP_PAGES_(heap_)) {
        clp_heap_fault_(CLP_BAD_REF_, ref_ CLP_CALLER_());
        return heap_;
    }
#endif
    return heap_ + ref_;
}

#endif
