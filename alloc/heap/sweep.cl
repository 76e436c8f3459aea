/* The two kernels that run before each launch, when nothing else uses the heap. Their work is in
 * proportion to the pages below the top, whatever the capacity. */
#include <clpool/heap/tables.h>

static void clear(global void *words, size_t bytes)
{
    for (size_t k = get_global_id(0); k < bytes / sizeof(uint); k += get_global_size(0))
        ((global uint *)words)[k] = 0;
}

/* Forgets the last launch. If the host has lowered the top since then, `old_top` is what it was. */
kernel void reset(global uchar *heap, uint old_top)
{
    global clp_header_ *const header = CLP_HEADER_(heap);
    const uint buckets = clp_bucket_count_(header->top_);
    if (get_global_id(0) == 0)
        header->buckets_ = buckets;
    clear(CLP_SEGMENTS_(heap), clp_segment_count_(max(header->top_, old_top)) * sizeof(uint));
    clear(CLP_LAUNCH_(heap), sizeof(clp_launch_));
    clear(CLP_BUCKETS_(heap), buckets * sizeof(uint));
    clear(CLP_STREAMS_(heap), clp_stream_index_(1, header->shards_) * sizeof(clp_stream_));
}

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

/* Frees the pages that have emptied, and offers the free slots of the others. */
kernel void sweep(global uchar *heap, uint counts)
{
    global clp_launch_ *const launch = CLP_LAUNCH_(heap);
    global uint *const segments = CLP_SEGMENTS_(heap);
    const uint pages = CLP_PAGES_(heap), top = CLP_HEADER_(heap)->top_, item = get_global_id(0);
    uint free_pages = 0, first_free = top;
    uint2 sum = 0;

    if (item == 0) { /* the header, and the pages that are not swept or not there */
        atomic_or(&segments[0], 1);
        atomic_or(&segments[(pages - 1) / CLP_SEGMENT_PAGES_],
                  ~clp_low_bits_((pages - 1) % CLP_SEGMENT_PAGES_ + 1));
        free_pages = pages - top;
    }
    for (uint page = item + 1; page < top; page += get_global_size(0)) {
        if (sweep_page(heap, page, &sum)) {
            atomic_or(&segments[page / CLP_SEGMENT_PAGES_], 1U << page % CLP_SEGMENT_PAGES_);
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
