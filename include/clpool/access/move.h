/* Part of <clpool/access.h>: moving words from and to the address space CLP_SPACE_. OpenCL C 1.2
 * has no pointer that reaches them all, so this file is included once for each.
 *
 * `p` points to a value of `size` bytes, and is a multiple of `align`. clp_take_ and clp_put_ move
 * the words that start `at` bytes into it, in one piece if they can, and else in halves. */

#define CLP_PIECE_(n, address) (*(CLP_SPACE_ clp_piece##n##_ *)(address))

CLP_OVERLOAD_ uint clp_take_short_(const CLP_SPACE_ uchar *p_, uint size_, uint align_ CLP_UNUSED_)
{
    return size_ == 1 ? p_[0] : CLP_FITS_(2, align_) ? CLP_PIECE_(2, p_) : p_[0] | (uint)p_[1] << 8;
}

CLP_OVERLOAD_ uint clp_take_(uint like_ CLP_UNUSED_, const CLP_SPACE_ uchar *p_, uint at_,
                             uint size_, uint align_)
{
    if (at_ >= size_)
        return 0;
    if (at_ + 4 <= size_ && CLP_FITS_(4, align_))
        return CLP_PIECE_(4, p_ + at_);
    if (CLP_BY_SHIFTS_(size_, align_)) {
        /* Only words that hold some of the bytes. The compiler merges the loads of one word. */
        const uint skip_ = (uint)(size_t)p_ & (4 - align_);
        const CLP_SPACE_ uchar *const from_ = p_ - skip_ + at_;
        const uint high_ = at_ + 4 < size_ + skip_ ? CLP_PIECE_(4, from_ + 4) : 0;
        return clp_funnel_(CLP_PIECE_(4, from_), high_, skip_);
    }
    const uint high_ = at_ + 2 < size_ ? clp_take_short_(p_ + at_ + 2, size_ - at_ - 2, align_) : 0;
    return clp_take_short_(p_ + at_, size_ - at_, align_) | high_ << 16;
}

#define CLP_TAKE_HALVES_(n, part, fit)                                                         \
    CLP_OVERLOAD_ clp_words##n##_ clp_take_(clp_words##n##_ like_, const CLP_SPACE_ uchar *p_, \
                                            uint at_, uint size_, uint align_)                 \
    {                                                                                          \
        if (CLP_FITS_(n, align_) && at_ + (n) <= size_)                                        \
            return CLP_PIECE_(n, p_ + at_);                                                    \
        return (clp_words##n##_)(                                                              \
            fit(clp_take_(CLP_LOW_(part, like_), p_, at_, size_, align_)),                     \
            fit(clp_take_(CLP_LOW_(part, like_), p_, at_ + (part), size_, align_)));           \
    }
CLP_EACH_WIDTH_(CLP_TAKE_HALVES_)

#define CLP_DEFINE_READ_(n, part, fit)                                                           \
    CLP_OVERLOAD_ clp_words##n##_ clp_read_(                                                     \
        clp_words##n##_ zero_, const volatile CLP_SPACE_ void *base_, clp_place_ place_,         \
        uint size_, uint align_ CLP_SITE_PARAMETER_)                                             \
    {                                                                                            \
        if (CLP_CHECK_(base_, place_, align_) == CLP_OUT_OF_BOUNDS_)                             \
            return zero_;                                                                        \
        return clp_take_(zero_, (const CLP_SPACE_ uchar *)base_ + CLP_OFFSET_(place_), 0, size_, \
                         CLP_TRUSTED_(align_));                                                  \
    }
CLP_DEFINE_READ_(4, , )
CLP_EACH_WIDTH_(CLP_DEFINE_READ_)

CLP_OVERLOAD_ void clp_read_row_(__private uint *row_, const volatile CLP_SPACE_ void *base_,
                                 clp_place_ place_, uint size_, uint align_ CLP_SITE_PARAMETER_)
{
    const CLP_SPACE_ uchar *const p_ = (const CLP_SPACE_ uchar *)base_ + CLP_OFFSET_(place_);
    (void)CLP_CHECK_(base_, place_, align_);
    CLP_UNROLL_
    for (uint at_ = 0; at_ < size_; at_ += 16, row_ += 4) {
        const uint4 words_ = clp_take_((uint4)0, p_, at_, size_, CLP_TRUSTED_(align_));
        row_[0] = words_.s0;
        row_[1] = words_.s1;
        row_[2] = words_.s2;
        row_[3] = words_.s3;
    }
}

#ifndef CLP_READ_ONLY_

CLP_OVERLOAD_ void clp_put_short_(uint bits_, CLP_SPACE_ uchar *p_, uint size_,
                                  uint align_ CLP_UNUSED_)
{
    if (size_ > 1 && CLP_FITS_(2, align_)) {
        CLP_PIECE_(2, p_) = (ushort)bits_;
        return;
    }
    p_[0] = (uchar)bits_;
    if (size_ > 1)
        p_[1] = (uchar)(bits_ >> 8);
}

/* The `head` bytes before a value's first whole word, and those after its last. The words that they
 * lie in are shared with neighbours, which other work-items may be writing. `first` and `last` are
 * the value's first and last four bytes. */
CLP_OVERLOAD_ void clp_put_ends_(uint first_, uint last_, CLP_SPACE_ uchar *p_, uint head_,
                                 uint size_)
{
    const uint tail_ = (size_ - head_) % 4;
    if (size_ % 2 == 1) {
        /* Just one end has a byte, so all work-items can share one instruction. */
        p_[head_ & 1 ? 0 : size_ - 1] = (uchar)(head_ & 1 ? first_ : last_ >> 24);
    } else if (head_ & 1) {
        p_[0] = (uchar)first_;
        p_[size_ - 1] = (uchar)(last_ >> 24);
    }
    if (head_ & 2)
        CLP_PIECE_(2, p_ + (head_ & 1)) = (ushort)(first_ >> (head_ & 1) * 8);
    if (tail_ & 2)
        CLP_PIECE_(2, p_ + (size_ - tail_)) = (ushort)(last_ >> (4 - tail_) * 8);
}

/* `first` is the value's first word, and `next` the one after those given. */
CLP_OVERLOAD_ void clp_put_(uint word_, uint first_, uint next_, CLP_SPACE_ uchar *p_, uint at_,
                            uint size_, uint align_)
{
    if (at_ + 4 <= size_ && CLP_FITS_(4, align_)) {
        CLP_PIECE_(4, p_ + at_) = word_;
    } else if (CLP_BY_SHIFTS_(size_, align_)) {
        const uint head_ = -(uint)(size_t)p_ & (4 - align_);
        if (at_ + 8 <= size_ || at_ + 4 + head_ <= size_)
            CLP_PIECE_(4, p_ + head_ + at_) = clp_funnel_(word_, next_, head_);
        if (at_ / 4 + 1 == size_ / 4)
            clp_put_ends_(first_, clp_funnel_(word_, next_, size_ % 4), p_, head_, size_);
    } else if (at_ < size_) {
        clp_put_short_(word_, p_ + at_, size_ - at_, align_);
        if (at_ + 2 < size_)
            clp_put_short_(word_ >> 16, p_ + at_ + 2, size_ - at_ - 2, align_);
    }
}

#define CLP_PUT_HALVES_(n, part, fit)                                                        \
    CLP_OVERLOAD_ void clp_put_(clp_words##n##_ words_, uint first_, uint next_,             \
                                CLP_SPACE_ uchar *p_, uint at_, uint size_, uint align_)     \
    {                                                                                        \
        if (CLP_FITS_(n, align_) && at_ + (n) <= size_) {                                    \
            CLP_PIECE_(n, p_ + at_) = words_;                                                \
            return;                                                                          \
        }                                                                                    \
        const clp_words##part##_ high_ = CLP_HIGH_(part, words_);                            \
        clp_put_(CLP_LOW_(part, words_), first_, clp_first_(high_), p_, at_, size_, align_); \
        clp_put_(high_, first_, next_, p_, at_ + (part), size_, align_);                     \
    }
CLP_EACH_WIDTH_(CLP_PUT_HALVES_)

#define CLP_DEFINE_WRITE_(n, part, fit)                                                           \
    CLP_OVERLOAD_ void clp_write_(clp_words##n##_ words_, volatile CLP_SPACE_ void *base_,        \
                                  clp_place_ place_, uint size_, uint align_ CLP_SITE_PARAMETER_) \
    {                                                                                             \
        if (CLP_CHECK_(base_, place_, align_) != CLP_OUT_OF_BOUNDS_)                              \
            clp_put_(words_, clp_first_(words_), 0,                                               \
                     (CLP_SPACE_ uchar *)base_ + CLP_OFFSET_(place_), 0, size_,                   \
                     CLP_TRUSTED_(align_));                                                       \
    }
CLP_DEFINE_WRITE_(4, , )
CLP_EACH_WIDTH_(CLP_DEFINE_WRITE_)

CLP_OVERLOAD_ void clp_write_row_(const __private uint *row_, volatile CLP_SPACE_ void *base_,
                                  clp_place_ place_, uint size_, uint align_ CLP_SITE_PARAMETER_)
{
    CLP_SPACE_ uchar *const p_ = (CLP_SPACE_ uchar *)base_ + CLP_OFFSET_(place_);
    (void)CLP_CHECK_(base_, place_, align_);
    CLP_UNROLL_
    for (uint k_ = 0; 4 * k_ < size_; k_ += 4)
        clp_put_((uint4)(row_[k_], row_[k_ + 1], row_[k_ + 2], row_[k_ + 3]), row_[0], row_[k_ + 4],
                 p_, 4 * k_, size_, CLP_TRUSTED_(align_));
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

#undef CLP_READ_ONLY_
#undef CLP_SPACE_
