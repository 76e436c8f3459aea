#include "heap/span.h"

#include "base/arith.h"
#include "base/error.h"

enum {
    MIN_PAGES = 4,        /* the header, and room for a block of the largest alignment */
    PAGES_IN_SHARD = 256, /* keeps the pages that shards leave partly filled to a few percent */
    MAX_GAP = 8,          /* free pages that cost less to copy than one more command does */
    SHAPE_AT = offsetof(clp_header_, pages_)
};

/* ---- The buffer ----------------------------------------------------------------------------- */

static uint32_t shards_for(uint32_t pages)
{
    return 1U << clp_highest_bit(clp_min(pages / PAGES_IN_SHARD, CLP_MAX_SHARDS_) | 1);
}

static size_t bytes_for(uint32_t pages)
{
    const uint32_t streams = clp_stream_index_(1, shards_for(pages));
    return clp_streams_at_(pages) + streams * sizeof(clp_stream_);
}

size_t clp_span_table_bytes(uint32_t pages)
{
    return bytes_for(pages) - clp_table_at_(pages);
}

static uint32_t pages_for(size_t capacity)
{
    return (uint32_t)clp_max((capacity - 1) / CLP_PAGE_BYTES_ + 1, MIN_PAGES);
}

/* Sets the span's buffer and pages. */
static cl_int allocate(clp_span *span, size_t capacity)
{
    const uint64_t most = clp_min(4 * CLP_GIB, SIZE_MAX / 2);
    if (capacity == 0 || capacity > most)
        return clp_fail(CL_INVALID_BUFFER_SIZE, "a heap's capacity is 1 byte to %u GiB, not %zu",
                        (unsigned)(most / CLP_GIB), capacity);
    cl_int status = CL_SUCCESS;
    span->pages = pages_for(capacity);
    span->buffer = clp_buffer_alloc(span->pool, NULL, bytes_for(span->pages), &status);
    if (status != CL_INVALID_BUFFER_SIZE)
        return status;

    /* The devices cannot allocate that much at once, so the tables must fit in the capacity. */
    while (span->pages > MIN_PAGES && bytes_for(span->pages) > capacity)
        span->pages--;
    const size_t size = (size_t)clp_max(capacity, bytes_for(span->pages));
    span->buffer = clp_buffer_alloc(span->pool, NULL, size, &status);
    return status;
}

static cl_int query_buffer(const clp_span *span, cl_mem_info what, size_t size, void *value)
{
    return clp_driver(clGetMemObjectInfo(span->buffer, what, size, value, NULL),
                      "clGetMemObjectInfo");
}

cl_int clp_span_create(clp_span *span, clp_pool *pool, size_t capacity)
{
    *span = (clp_span){.pool = pool};
    cl_mem_flags flags = 0;
    cl_int status = allocate(span, capacity);
    if (status == CL_SUCCESS)
        status = query_buffer(span, CL_MEM_CONTEXT, sizeof span->context, &span->context);
    if (status == CL_SUCCESS)
        status = query_buffer(span, CL_MEM_FLAGS, sizeof flags, &flags);
    if (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                 CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        status = clp_fail(CL_INVALID_VALUE, "the pool's flags restrict access, but kernels and the "
                                            "host must both read and write a heap");
    if (status != CL_SUCCESS && span->buffer)
        clp_buffer_free(pool, NULL, span->buffer);
    return status;
}

/* ---- Commands ------------------------------------------------------------------------------- */

static cl_int query_queue(cl_command_queue queue, cl_uint what, size_t size, void *value)
{
    return clp_driver(clGetCommandQueueInfo(queue, what, size, value, NULL),
                      "clGetCommandQueueInfo");
}

static cl_int barrier(const clp_span *span)
{
    return span->out_of_order ? clp_driver(clEnqueueBarrierWithWaitList(span->queue, 0, NULL, NULL),
                                           "clEnqueueBarrierWithWaitList")
                              : CL_SUCCESS;
}

static cl_int finish(const clp_span *span)
{
    return clp_driver(clFinish(span->queue), "clFinish");
}

static cl_int fill(const clp_span *span, size_t at, size_t end, const void *pattern, size_t size)
{
    return clp_driver(
        clEnqueueFillBuffer(span->queue, span->buffer, pattern, size, at, end - at, 0, NULL, NULL),
        "clEnqueueFillBuffer");
}

static cl_int clear(const clp_span *span, size_t at, size_t end)
{
    return fill(span, at, end, &(uint32_t){0}, sizeof(uint32_t));
}

typedef cl_int transfer(const clp_span *span, size_t at, size_t size, void *host);

static cl_int receive(const clp_span *span, size_t at, size_t size, void *host)
{
    return clp_driver(
        clEnqueueReadBuffer(span->queue, span->buffer, CL_TRUE, at, size, host, 0, NULL, NULL),
        "clEnqueueReadBuffer");
}

static cl_int send(const clp_span *span, size_t at, size_t size, void *host)
{
    return clp_driver(
        clEnqueueWriteBuffer(span->queue, span->buffer, CL_TRUE, at, size, host, 0, NULL, NULL),
        "clEnqueueWriteBuffer");
}

/* Leaves the header's first part, and the first `top` entries of the table, to the caller. */
static cl_int format(const clp_span *span, uint32_t top)
{
    const uint32_t shape[4] = {span->pages, shards_for(span->pages), top};
    const cl_int status = fill(span, SHAPE_AT, SHAPE_AT + sizeof shape, shape, sizeof shape);
    return status == CL_SUCCESS ? clear(span, clp_table_at_(span->pages) + top * sizeof(clp_page_),
                                        clp_launch_at_(span->pages))
                                : status;
}

static cl_int follow(cl_command_queue queue, cl_command_queue before)
{
    cl_event marker = NULL;
    cl_int status = clp_driver(clEnqueueMarkerWithWaitList(before, 0, NULL, &marker),
                               "clEnqueueMarkerWithWaitList");
    if (status != CL_SUCCESS)
        return status;
    status = clp_driver(clFlush(before), "clFlush");
    if (status == CL_SUCCESS)
        status = clp_driver(clEnqueueBarrierWithWaitList(queue, 1, &marker, NULL),
                            "clEnqueueBarrierWithWaitList");
    clReleaseEvent(marker);
    return status;
}

static cl_int change_queue(clp_span *span, cl_command_queue queue)
{
    cl_context context = NULL;
    cl_command_queue_properties properties = 0;
    cl_int status = query_queue(queue, CL_QUEUE_CONTEXT, sizeof context, &context);
    if (status == CL_SUCCESS && context != span->context)
        return clp_fail(CL_INVALID_CONTEXT, "the queue is of another context than the heap");
    if (status == CL_SUCCESS)
        status = query_queue(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties);
    if (status == CL_SUCCESS && span->queue)
        status = follow(queue, span->queue);
    if (status == CL_SUCCESS)
        status = clp_driver(clRetainCommandQueue(queue), "clRetainCommandQueue");
    if (status != CL_SUCCESS)
        return status;
    if (span->queue)
        clReleaseCommandQueue(span->queue);
    span->queue = queue;
    span->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return CL_SUCCESS;
}

cl_int clp_span_enter(clp_span *span, cl_command_queue queue)
{
    if (!queue)
        return clp_fail(CL_INVALID_COMMAND_QUEUE, "the queue is NULL");
    cl_int status = queue == span->queue ? CL_SUCCESS : change_queue(span, queue);
    if (status == CL_SUCCESS && !span->formatted) {
        const size_t table = clp_table_at_(span->pages);
        status = clear(span, 0, SHAPE_AT);
        if (status == CL_SUCCESS)
            status = clear(span, table, table + sizeof(clp_page_));
        if (status == CL_SUCCESS)
            status = format(span, 1);
        span->formatted = status == CL_SUCCESS;
    }
    return status == CL_SUCCESS ? barrier(span) : status;
}

static cl_int free_abandoned(clp_span *span)
{
    const cl_int status =
        span->abandoned ? clp_buffer_free(span->pool, span->queue, span->abandoned) : CL_SUCCESS;
    if (status == CL_SUCCESS)
        span->abandoned = NULL;
    return status;
}

cl_int clp_span_destroy(clp_span *span, cl_command_queue queue)
{
    cl_int status = !queue || queue == span->queue ? CL_SUCCESS : change_queue(span, queue);
    if (status == CL_SUCCESS)
        status = free_abandoned(span);
    if (status == CL_SUCCESS)
        status = clp_buffer_free(span->pool, span->queue, span->buffer);
    if (status != CL_SUCCESS && status != CL_INVALID_OPERATION) /* damaged guards do not stop it */
        return status;
    clp_sweeper_release(&span->sweeper);
    if (span->queue)
        clReleaseCommandQueue(span->queue);
    span->buffer = NULL;
    return status;
}

/* ---- Sweeping ------------------------------------------------------------------------------- */

/* The last two arguments are those of the kernels in sweep.cl. */
static cl_int sweep(const clp_span *span, uint32_t old_top, bool counts)
{
    const clp_sweeper *const with = &span->sweeper;
    cl_int status =
        clp_sweeper_run(with, with->reset, span->queue, span->buffer, span->pages, old_top);
    if (status == CL_SUCCESS)
        status = barrier(span);
    if (status == CL_SUCCESS)
        status = clp_sweeper_run(with, with->sweep, span->queue, span->buffer, span->pages, counts);
    return status == CL_SUCCESS ? barrier(span) : status;
}

cl_int clp_span_sweep(clp_span *span)
{
    const cl_int status = span->sweeper.sweep
                              ? CL_SUCCESS
                              : clp_sweeper_build(&span->sweeper, span->context, span->queue);
    return status == CL_SUCCESS ? sweep(span, 0, false) : status;
}

/* ---- Between the device and the host -------------------------------------------------------- */

static cl_int receive_header(const clp_span *span, clp_header_ *header)
{
    const cl_int status = receive(span, 0, sizeof *header, header);
    if (status == CL_SUCCESS &&
        (header->pages_ != span->pages || header->shards_ != shards_for(span->pages) ||
         header->top_ == 0 || header->top_ > span->pages))
        return clp_fail(CL_INVALID_OPERATION, "the heap is damaged: its header was overwritten");
    return status;
}

static cl_int move_table(const clp_span *span, clp_mirror *mirror, uint32_t top, transfer *move)
{
    return move(span, clp_table_at_(span->pages), top * sizeof *mirror->table, mirror->table);
}

/* Moves each stretch of pages in use, the header's aside. */
static cl_int move_pages(const clp_span *span, clp_mirror *mirror, uint32_t top, transfer *move)
{
    cl_int status = CL_SUCCESS;
    for (uint32_t first = 1, end = 0; first < top && status == CL_SUCCESS; first = end) {
        end = first + 1;
        if (clp_mirror_is_free(mirror, first))
            continue;
        for (uint32_t page = end; page < top && page <= end + MAX_GAP; page++)
            end = clp_mirror_is_free(mirror, page) ? end : page + 1;
        const size_t at = (size_t)first * CLP_PAGE_BYTES_;
        status = move(span, at, (size_t)(end - first) * CLP_PAGE_BYTES_, mirror->base + at);
    }
    return status;
}

cl_int clp_span_download(const clp_span *span, clp_mirror *mirror)
{
    cl_int status = receive_header(span, mirror->header);
    if (status == CL_SUCCESS && span->sweeper.sweep) /* pages that kernels emptied need not cross */
        status = sweep(span, 0, false);
    if (status != CL_SUCCESS)
        return status;
    const uint32_t top = mirror->header->top_;
    mirror->top = (uint32_t)clp_max(mirror->top, top);
    status = move_table(span, mirror, top, receive);
    if (status == CL_SUCCESS)
        status = move_pages(span, mirror, top, receive);
    return status == CL_SUCCESS ? clp_mirror_index(mirror, top) : status;
}

cl_int clp_span_upload(clp_span *span, clp_mirror *mirror)
{
    uint32_t top = mirror->top;
    while (clp_mirror_is_free(mirror, top - 1))
        top--;
    mirror->header->top_ = top;
    cl_int status = move_pages(span, mirror, top, send);
    if (status == CL_SUCCESS)
        status = move_table(span, mirror, mirror->top, send);
    if (status == CL_SUCCESS)
        status = send(span, 0, sizeof *mirror->header, mirror->header);
    if (status == CL_SUCCESS)
        status = barrier(span);

    /* A kernel that was bound before the map must not be offered what the host took. */
    if (status == CL_SUCCESS && span->sweeper.sweep)
        status = sweep(span, mirror->top, false);
    return status == CL_SUCCESS ? finish(span) : status;
}

/* Until a kernel has used the heap, `census` is left as it is. */
cl_int clp_span_count(clp_span *span, clp_header_ *header, clp_census *census)
{
    cl_int status = receive_header(span, header);
    if (status != CL_SUCCESS || !span->sweeper.sweep)
        return status;
    clp_launch_ launch;
    status = sweep(span, 0, true);
    if (status == CL_SUCCESS)
        status =
            receive(span, clp_launch_at_(span->pages), offsetof(clp_launch_, offering_), &launch);
    if (status != CL_SUCCESS)
        return status;
    *census = (clp_census){.pages = span->pages - launch.free_pages_};
    for (size_t shard = 0; shard < CLP_MAX_SHARDS_; shard++) {
        census->blocks += launch.blocks_[shard];
        census->bytes += launch.used_[shard];
    }
    return CL_SUCCESS;
}

/* ---- Growing -------------------------------------------------------------------------------- */

static cl_int copy(const clp_span *to, size_t to_at, const clp_span *from, size_t at, size_t size)
{
    return size ? clp_driver(clEnqueueCopyBuffer(to->queue, from->buffer, to->buffer, at, to_at,
                                                 size, 0, NULL, NULL),
                             "clEnqueueCopyBuffer")
                : CL_SUCCESS;
}

static cl_int copy_all(const clp_span *to, const clp_span *from, uint32_t top)
{
    cl_int status = format(to, top);
    if (status == CL_SUCCESS)
        status = copy(to, 0, from, 0, SHAPE_AT);
    if (status == CL_SUCCESS)
        status =
            copy(to, CLP_PAGE_BYTES_, from, CLP_PAGE_BYTES_, (size_t)(top - 1) * CLP_PAGE_BYTES_);
    if (status == CL_SUCCESS)
        status = copy(to, clp_table_at_(to->pages), from, clp_table_at_(from->pages),
                      top * sizeof(clp_page_));
    return status == CL_SUCCESS ? finish(to) : status;
}

cl_int clp_span_grow(clp_span *span, size_t capacity)
{
    if (capacity <= clp_table_at_(span->pages))
        return CL_SUCCESS;
    clp_header_ header;
    cl_int status = free_abandoned(span);
    clp_span grown = *span;
    if (status == CL_SUCCESS)
        status = receive_header(span, &header);
    if (status == CL_SUCCESS)
        status = allocate(&grown, capacity);
    if (status != CL_SUCCESS)
        return status;
    if (grown.pages <= span->pages) /* it is as large as the devices allow */
        return clp_buffer_free(span->pool, NULL, grown.buffer);

    status = copy_all(&grown, span, header.top_);
    if (status != CL_SUCCESS) {
        span->abandoned = grown.buffer;
        free_abandoned(span);
        return status;
    }
    clp_buffer_free(span->pool, NULL, span->buffer);
    *span = grown;
    return CL_SUCCESS;
}
