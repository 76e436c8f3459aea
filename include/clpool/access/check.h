/* Part of <clpool/access.h>: the checked build. In any other, a place is just an offset from the
 * base, and no call site is passed. */
#ifndef CLPOOL_ACCESS_CHECK_H
#define CLPOOL_ACCESS_CHECK_H

#ifndef CLP_CHECKED

typedef size_t clp_place_;

#define CLP_PLACE_(offset, element, count, promise) ((size_t)(offset))
#define CLP_OFFSET_(place) (place)
#define CLP_CHECK_(base, place, align) CLP_SOUND_
#define CLP_TRUSTED_(align) (align)
#define CLP_HERE_()
#define CLP_SITE_PARAMETER_
#define CLP_CALLER_()

#endif

/* The values of clp_fault_kind. */
enum { CLP_SOUND_, CLP_MISALIGNED_, CLP_OUT_OF_BOUNDS_ };

#ifdef CLP_CHECKED

/* The offset, an array's element and length (0 for any), and what the base is a multiple of. */
typedef ulong4 clp_place_;

/* The first members of the host's clp_fault. */
typedef struct {
    uint kind_, line_;
    ulong item_[3], address_, align_, element_, count_;
} clp_fault_;

/* Hidden by the parameter that CLP_FAULTS declares, where there is one. */
enum { clp_faults };

#define CLP_PLACE_(offset, element, count, promise) ((ulong4)(offset, element, count, promise))
#define CLP_OFFSET_(place) ((size_t)(place).s0)
#define CLP_CHECK_(base, place, align) clp_check_((size_t)(base), place, align CLP_CALLER_())
#define CLP_TRUSTED_(align) 1 /* so a false promise does no harm */
#define CLP_HERE_() , (__global void *)clp_faults, __LINE__
#define CLP_SITE_PARAMETER_ , __global void *faults_, uint line_
#define CLP_CALLER_() , faults_, line_

static CLP_UNUSED_ void clp_print_fault_(clp_fault_ fault_)
{
    if (fault_.kind_ == CLP_MISALIGNED_)
        printf(
            "clpool: line %u, work-item (%lu, %lu, %lu): address 0x%lx is not a multiple of %lu\n",
            fault_.line_, fault_.item_[0], fault_.item_[1], fault_.item_[2], fault_.address_,
            fault_.align_);
    else
        printf("clpool: line %u, work-item (%lu, %lu, %lu): element %lu of an array of %lu\n",
               fault_.line_, fault_.item_[0], fault_.item_[1], fault_.item_[2], fault_.element_,
               fault_.count_);
}

static CLP_UNUSED_ void clp_report_fault_(clp_fault_ fault_, __global clp_fault_ *first_)
{
    for (uint k_ = 0; k_ < 3; k_++)
        fault_.item_[k_] = get_global_id(k_);
    if (!first_)
        clp_print_fault_(fault_);
    else if (atomic_cmpxchg(&first_->kind_, CLP_SOUND_, fault_.kind_) == CLP_SOUND_)
        *first_ = fault_;
}

/* A record's promise covers its fields, and is what its user has to keep. */
CLP_INLINE_ uint clp_check_(size_t base_, clp_place_ place_, uint align_ CLP_SITE_PARAMETER_)
{
    const uint promise_ = max((uint)place_.s3, align_);
    const uint kind_ = place_.s2 != 0 && place_.s1 >= place_.s2 ? CLP_OUT_OF_BOUNDS_
                       : (base_ & (promise_ - 1)) != 0          ? CLP_MISALIGNED_
                                                                : CLP_SOUND_;
    if (kind_ != CLP_SOUND_) {
        const clp_fault_ fault_ = {kind_, line_, {0}, base_, promise_, place_.s1, place_.s2};
        clp_report_fault_(fault_, (__global clp_fault_ *)faults_);
    }
    return kind_;
}

#endif
#endif
