/* Part of <clpool/access.h>: moving bytes between scratch words and the address space CLP_SPACE_.
 * OpenCL C 1.2 has no pointer that reaches them all, so this file is included once for each. */

/* Pieces: the widest accesses that `align` allows, then narrower ones for what is left. */
#define CLP_EACH_PIECE_(width)                                                              \
    CLP_UNROLL_ for (uint at_ = (width) == 16 ? 0 : clp_reach_(size_, align_, 2 * (width)); \
                     at_ < clp_reach_(size_, align_, width); at_ += (width))

CLP_OVERLOAD_ void clp_read_pieces_(__private clp_word_ *words_, const CLP_SPACE_ uchar *p_,
                                    uint size_, uint align_)
{
    CLP_EACH_PIECE_(16)
    {
        const uint4 piece_ = *(const CLP_SPACE_ clp_word4_ *)(p_ + at_);
        words_[at_ / 4] = piece_.s0;
        words_[at_ / 4 + 1] = piece_.s1;
        words_[at_ / 4 + 2] = piece_.s2;
        words_[at_ / 4 + 3] = piece_.s3;
    }
    CLP_EACH_PIECE_(8)
    {
        const uint2 piece_ = *(const CLP_SPACE_ clp_word2_ *)(p_ + at_);
        words_[at_ / 4] = piece_.s0;
        words_[at_ / 4 + 1] = piece_.s1;
    }
    CLP_EACH_PIECE_(4)
    {
        words_[at_ / 4] = *(const CLP_SPACE_ clp_word_ *)(p_ + at_);
    }
    CLP_EACH_PIECE_(2)
    {
        words_[at_ / 4] |= (uint) * (const CLP_SPACE_ clp_short_ *)(p_ + at_) << at_ % 4 * 8;
    }
    CLP_EACH_PIECE_(1)
    {
        words_[at_ / 4] |= (uint)p_[at_] << at_ % 4 * 8;
    }
}

/* Words: the aligned words that hold the bytes, and no other, shifted into place. */
CLP_OVERLOAD_ void clp_read_words_(__private clp_word_ *words_, const CLP_SPACE_ uchar *p_,
                                   uint size_, uint align_)
{
    const uint skip_ = (uint)(size_t)p_ & (4 - align_);
    const CLP_SPACE_ clp_word_ *const from_ = (const CLP_SPACE_ clp_word_ *)(p_ - skip_);
    uint low_ = from_[0];
    CLP_UNROLL_
    for (uint k_ = 0; k_ < (size_ + 3) / 4; k_++) {
        const uint high_ = 4 * (k_ + 1) < size_ + skip_ ? from_[k_ + 1] : 0;
        words_[k_] = clp_funnel_(low_, high_, skip_);
        low_ = high_;
    }
}

/* Fills scratch words, which were zero, from an address that is a multiple of `align`. */
CLP_OVERLOAD_ __private clp_word_ *clp_read_(__private clp_word_ *words_,
                                             const volatile CLP_SPACE_ void *base_,
                                             clp_place_ place_, uint size_,
                                             uint align_ CLP_SITE_PARAMETER_)
{
    const CLP_SPACE_ uchar *const p_ = (const CLP_SPACE_ uchar *)base_ + CLP_OFFSET_(place_);
    const uint fault_ = CLP_CHECK_(base_, place_, align_);
    if (fault_ == CLP_MISALIGNED_)
        clp_read_pieces_(words_, p_, size_, 1);
    else if (fault_ == CLP_OUT_OF_BOUNDS_)
        return words_;
#if CLP_SPLIT == CLP_SPLIT_COMPILER
    else
        __builtin_memcpy(words_, p_, size_);
#else
    else if (clp_by_words_(size_, align_))
        clp_read_words_(words_, p_, size_, align_);
    else
        clp_read_pieces_(words_, p_, size_, align_);
#endif
    return words_;
}

#ifndef CLP_READ_ONLY_

CLP_OVERLOAD_ void clp_write_pieces_(const __private clp_word_ *words_, CLP_SPACE_ uchar *p_,
                                     uint size_, uint align_)
{
    CLP_EACH_PIECE_(16)
    {
        const __private clp_word_ *const from_ = words_ + at_ / 4;
        *(CLP_SPACE_ clp_word4_ *)(p_ + at_) = (uint4)(from_[0], from_[1], from_[2], from_[3]);
    }
    CLP_EACH_PIECE_(8)
    {
        *(CLP_SPACE_ clp_word2_ *)(p_ + at_) = (uint2)(words_[at_ / 4], words_[at_ / 4 + 1]);
    }
    CLP_EACH_PIECE_(4)
    {
        *(CLP_SPACE_ clp_word_ *)(p_ + at_) = words_[at_ / 4];
    }
    CLP_EACH_PIECE_(2)
    {
        *(CLP_SPACE_ clp_short_ *)(p_ + at_) = (ushort)(words_[at_ / 4] >> at_ % 4 * 8);
    }
    CLP_EACH_PIECE_(1)
    {
        p_[at_] = (uchar)(words_[at_ / 4] >> at_ % 4 * 8);
    }
}

/* A byte and a short up to the first word boundary, whole words, then a short and a byte. The words
 * at the two ends are shared with neighbours, which other work-items may be writing. */
CLP_OVERLOAD_ void clp_write_words_(const __private clp_word_ *words_, CLP_SPACE_ uchar *p_,
                                    uint size_, uint align_)
{
    const uint head_ = -(uint)(size_t)p_ & (4 - align_);
    const uint rest_ = size_ - head_;
    const uint last_ = size_ / 4;
    CLP_SPACE_ clp_word_ *const to_ = (CLP_SPACE_ clp_word_ *)(p_ + head_);

    uint tail_ = 0;
    CLP_UNROLL_
    for (uint k_ = 0; k_ <= last_; k_++) {
        const uint word_ = clp_funnel_(clp_word_of_(words_, size_, k_),
                                       clp_word_of_(words_, size_, k_ + 1), head_);
        if (k_ + 1 < last_ || (k_ < last_ && rest_ / 4 == last_))
            to_[k_] = word_;
        else if (k_ == rest_ / 4)
            tail_ = word_;
    }

    const uchar first_ = (uchar)words_[0], final_ = (uchar)(tail_ >> (rest_ & 2) * 8);
    if (size_ % 2 == 1) {
        /* Just one end has a byte, so all work-items can share one instruction. */
        p_[head_ & 1 ? 0 : size_ - 1] = head_ & 1 ? first_ : final_;
    } else if (head_ & 1) {
        p_[0] = first_;
        p_[size_ - 1] = final_;
    }
    if (head_ & 2)
        *(CLP_SPACE_ clp_short_ *)(p_ + (head_ & 1)) = (ushort)(words_[0] >> (head_ & 1) * 8);
    if (rest_ & 2)
        *(CLP_SPACE_ clp_short_ *)(to_ + rest_ / 4) = (ushort)tail_;
}

CLP_OVERLOAD_ void clp_write_(const __private clp_word_ *words_, volatile CLP_SPACE_ void *base_,
                              clp_place_ place_, uint size_, uint align_ CLP_SITE_PARAMETER_)
{
    CLP_SPACE_ uchar *const p_ = (CLP_SPACE_ uchar *)base_ + CLP_OFFSET_(place_);
    const uint fault_ = CLP_CHECK_(base_, place_, align_);
    if (fault_ == CLP_MISALIGNED_)
        clp_write_pieces_(words_, p_, size_, 1);
    else if (fault_ == CLP_OUT_OF_BOUNDS_)
        return;
#if CLP_SPLIT == CLP_SPLIT_COMPILER
    else
        __builtin_memcpy(p_, words_, size_);
#else
    else if (clp_by_words_(size_, align_))
        clp_write_words_(words_, p_, size_, align_);
    else
        clp_write_pieces_(words_, p_, size_, align_);
#endif
}

/* After a fault there is no right answer. The aligned address below, or the base, is a safe one. */
CLP_OVERLOAD_ CLP_SPACE_ void *clp_address_(const volatile CLP_SPACE_ void *base_,
                                            clp_place_ place_, uint align_ CLP_SITE_PARAMETER_)
{
    const uint fault_ = CLP_CHECK_(base_, place_, align_);
    CLP_SPACE_ uchar *const p_ =
        (CLP_SPACE_ uchar *)base_ + (fault_ == CLP_OUT_OF_BOUNDS_ ? 0 : CLP_OFFSET_(place_));
    return fault_ == CLP_SOUND_ ? p_ : p_ - ((size_t)p_ & (align_ - 1));
}

#endif

#undef CLP_EACH_PIECE_
#undef CLP_READ_ONLY_
#undef CLP_SPACE_
