/* The kernel that runs before each launch, when nothing else uses the heap and the scratch is zero.
 * It frees the pages that have emptied, and offers the free slots of the others. */
#include <clpool/heap/tables.h>

static void offer(global uchar *heap, uint page, uint stride, uint count)
{
    const uint shard = mul_hi(page * CLP_GOLDEN_, clp_shard_count_(heap, stride));
    const uint stream = clp_stream_index_(stride, shard);
    const uint first = atomic_add(&CLP_STREAMS_(heap)[stream].offered_, count);
    if (first == 0)
        atomic_or(&CLP_LAUNCH_(heap)->offering_[stride], 1U << shard);

    global clp_offer_ *const entry = CLP_OFFERS_(heap) + page;
    entry->first_ = first;
    entry->count_ = (ushort)count;
    entry->stream_ = (ushort)stream;
    entry->next_ = atomic_xchg(clp_bucket_(heap, stream, first / clp_slot_count_(stride)), page);
}

/* Returns whether the page is in use. Adds the blocks that start in it, and their bytes, to `sum`.
 */
static bool sweep_page(global uchar *heap, uint page, uint2 *sum)
{
    global clp_page_ *const entry = CLP_TABLE_(heap) + page;
    const uint state = entry->state_, stride = state & CLP_RUN_;
    uint live = 0;
    if (stride > CLP_MAX_STRIDE_) { /* not ==, which makes a switch that Oclgrind gets wrong */
        live = CLP_TABLE_(heap)[state >> CLP_STATE_BITS_].bits_.live_;
        if (live && state >> CLP_STATE_BITS_ == page)
            *sum += (uint2)(1, entry->issued_);
    } else if (stride) {
        live = clp_settle_(heap, entry, page);
        *sum += (uint2)(live, live * stride);
        if (live && live < clp_slot_count_(stride))
            offer(heap, page, stride, clp_slot_count_(stride) - live);
    }
    if (state && !live)
        entry->state_ = entry->issued_ = 0;
    return live;
}

kernel void sweep(global uchar *heap, uint counts)
{
    global clp_launch_ *const launch = CLP_LAUNCH_(heap);
    global clp_segment_ *const segments = CLP_SEGMENTS_(heap);
    const uint pages = CLP_PAGES_(heap), top = CLP_HEADER_(heap)->top_, item = get_global_id(0);
    uint free_pages = 0, first_free = top;
    uint2 sum = 0;

    if (item == 0) { /* the header, and the pages that are not swept or not there */
        atomic_or(&segments[0].used_, 1);
        atomic_or(&segments[(pages - 1) / CLP_SEGMENT_PAGES_].used_,
                  ~clp_low_bits_((pages - 1) % CLP_SEGMENT_PAGES_ + 1));
        free_pages = pages - top;
    }
    for (uint page = item + 1; page < top; page += get_global_size(0)) {
        if (sweep_page(heap, page, &sum)) {
            atomic_or(&segments[page / CLP_SEGMENT_PAGES_].used_, 1U << page % CLP_SEGMENT_PAGES_);
        } else {
            free_pages++;
            first_free = min(first_free, page);
        }
    }

    if (free_pages) {
        atomic_add(&launch->free_pages_, free_pages);
        if (~first_free > CLP_PEEK_(launch->not_first_free_))
            atomic_max(&launch->not_first_free_, ~first_free);
    }
    if (counts && sum.x) {
        atomic_add(&launch->blocks_[item % CLP_MAX_SHARDS_], sum.x);
        atomic_add(&launch->used_[item % CLP_MAX_SHARDS_], sum.y);
    }
}
