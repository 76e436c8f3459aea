/* Part of <clpool/access.h>: shifting bytes about in a device's scratch words. */
#ifndef CLPOOL_ACCESS_WORDS_H
#define CLPOOL_ACCESS_WORDS_H

/* The four bytes that start `skip` bytes into two words. It is one instruction on a GPU. Oclgrind
 * cannot run the same thing written as two shifts. */
CLP_INLINE_ uint clp_funnel_(uint low_, uint high_, uint skip_)
{
    return (uint)(upsample(high_, low_) >> (8 * skip_));
}

/* Word `k` of a value of `size` bytes; 0 beyond its end. */
CLP_INLINE_ uint clp_word_of_(const __private clp_word_ *words_, uint size_, uint k_)
{
    return 4 * k_ < size_ ? words_[k_] : 0;
}

/* How many of `size` bytes can be moved in pieces of `width` or wider. */
CLP_INLINE_ uint clp_reach_(uint size_, uint align_, uint width_)
{
    return align_ >= width_ ? size_ & ~(width_ - 1) : 0;
}

/* Whether words and shifts take fewer accesses than pieces do. */
CLP_INLINE_ bool clp_by_words_(uint size_, uint align_)
{
    return CLP_SPLIT == CLP_SPLIT_WORDS && align_ < 4 && size_ >= 4 && size_ > 2 * align_;
}

/* Between a value and its words. A CPU's own compiler wants that as one vector move. Otherwise it
 * goes lane by lane: Oclgrind cannot run the integers of 24 or 256 bits that LLVM makes of a union,
 * and forgets that a vector store was unaligned. */
CLP_INLINE_ void clp_copy_(__private void *to_, uint room_ CLP_UNUSED_, const __private void *from_, uint lane_,
                           uint lanes_)
{
#if CLP_SPLIT == CLP_SPLIT_COMPILER && !defined(__SPIR__)
    if (lanes_ != 3) {
        __builtin_memcpy(to_, from_, lane_ * lanes_);
        return;
    }
#endif
    CLP_UNROLL_
    for (uint k_ = 0; k_ < lanes_; k_++) {
        if (lane_ == 1)
            ((__private uchar *)to_)[k_] = ((const __private uchar *)from_)[k_];
        else if (lane_ == 2)
            ((__private clp_short_ *)to_)[k_] = ((const __private clp_short_ *)from_)[k_];
        else if (lane_ == 4)
            ((__private clp_word_ *)to_)[k_] = ((const __private clp_word_ *)from_)[k_];
        else
            ((__private clp_long_ *)to_)[k_] = ((const __private clp_long_ *)from_)[k_];
    }
}

/* Reverses the bytes of each lane. */
CLP_INLINE_ __private clp_word_ *clp_swap_(__private clp_word_ *words_, uint size_, uint lane_)
{
    __private clp_short_ *const shorts_ = (__private clp_short_ *)words_;
    __private clp_long_ *const longs_ = (__private clp_long_ *)words_;
    CLP_UNROLL_
    for (uint k_ = 0; k_ < size_ / lane_; k_++) {
        if (lane_ == 2)
            shorts_[k_] = as_ushort(as_uchar2(shorts_[k_]).s10);
        else if (lane_ == 4)
            words_[k_] = as_uint(as_uchar4(words_[k_]).s3210);
        else if (lane_ == 8)
            longs_[k_] = as_ulong(as_uchar8(longs_[k_]).s76543210);
    }
    return words_;
}

/* Copies a field of `size` bytes out of a record's words. */
CLP_INLINE_ __private clp_word_ *clp_extract_(__private clp_word_ *field_, uint size_,
                                              const __private clp_word_ *record_, uint offset_)
{
    const __private clp_word_ *const from_ = record_ + offset_ / 4;
    const uint skip_ = offset_ % 4;
    CLP_UNROLL_
    for (uint k_ = 0; k_ < (size_ + 3) / 4; k_++)
        field_[k_] = clp_funnel_(from_[k_], clp_word_of_(from_, skip_ + size_, k_ + 1), skip_);
    return field_;
}

/* Copies it in. Its place in the record, and the rest of its own last word, are zero. */
CLP_INLINE_ void clp_insert_(const __private clp_word_ *field_, uint size_,
                             __private clp_word_ *record_, uint offset_)
{
    __private clp_word_ *const to_ = record_ + offset_ / 4;
    const uint skip_ = offset_ % 4;
    CLP_UNROLL_
    for (uint k_ = 0; k_ < (skip_ + size_ + 3) / 4; k_++)
        to_[k_] |= clp_funnel_(k_ ? field_[k_ - 1] : 0, clp_word_of_(field_, size_, k_), 4 - skip_);
}

#endif
