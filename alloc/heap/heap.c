/* The public calls. Each checks its arguments, and holds the heap's lock while it calls down. */
#include "base/arith.h"
#include "base/error.h"
#include "base/os.h"
#include "heap/span.h"

#include <stdlib.h>

struct clp_heap {
    clp_mutex lock;
    clp_span span;
    clp_mirror *mirror;  /* from the first map on; it is kept, to spare the page faults */
    cl_map_flags mapped; /* 0 if it is not */
    clp_census census;   /* as last counted */
};

typedef enum need { ANY, UNMAPPED, MAPPED, WRITABLE } need;

/* Takes the lock, unless it fails. `action` completes "cannot ... the heap". */
static cl_int begin(clp_heap *heap, need state, const char *action)
{
    if (!heap)
        return clp_fail(CL_INVALID_VALUE, "the heap is NULL");
    clp_mutex_lock(&heap->lock);
    const char *const obstacle = state == UNMAPPED && heap->mapped  ? "mapped"
                                 : state == MAPPED && !heap->mapped ? "not mapped"
                                 : state == WRITABLE && !(heap->mapped & CL_MAP_WRITE)
                                     ? "not mapped for writing"
                                     : NULL;
    if (!obstacle)
        return CL_SUCCESS;
    clp_mutex_unlock(&heap->lock);
    return clp_fail(CL_INVALID_OPERATION, "cannot %s the heap while it is %s", action, obstacle);
}

static cl_int end(clp_heap *heap, cl_int status)
{
    clp_mutex_unlock(&heap->lock);
    return status;
}

clp_heap *clp_heap_create(clp_pool *pool, size_t capacity, cl_int *err)
{
    clp_heap *const heap = calloc(1, sizeof *heap);
    const cl_int status =
        heap ? clp_span_create(&heap->span, pool, capacity) : clp_fail_host_memory("a heap");
    clp_report(err, status);
    if (status != CL_SUCCESS) {
        free(heap);
        return NULL;
    }
    clp_mutex_init(&heap->lock);
    heap->census.pages = 1;
    return heap;
}

cl_int clp_heap_destroy(clp_heap *heap, cl_command_queue queue)
{
    const cl_int status = heap ? clp_span_destroy(&heap->span, queue) : CL_SUCCESS;
    if (!heap || heap->span.buffer)
        return status;
    clp_mutex_destroy(&heap->lock);
    free(heap->mirror);
    free(heap);
    return status;
}

/* ---- On the host ---------------------------------------------------------------------------- */

static cl_int map(clp_heap *heap, cl_command_queue queue, cl_map_flags flags)
{
    if (!flags || flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))
        return clp_fail(CL_INVALID_VALUE, "the flags must be CL_MAP_READ, CL_MAP_WRITE or both");
    if (!heap->mirror)
        heap->mirror = clp_mirror_create(heap->span.pages);
    if (!heap->mirror)
        return clp_fail_host_memory("the host's copy of a heap");
    cl_int status = clp_span_enter(&heap->span, queue);
    if (status == CL_SUCCESS)
        status = clp_span_download(&heap->span, heap->mirror);
    if (status == CL_SUCCESS)
        heap->mapped = flags;
    return status;
}

void *clp_heap_map(clp_heap *heap, cl_command_queue queue, cl_map_flags flags, cl_int *err)
{
    void *base = NULL;
    cl_int status = begin(heap, UNMAPPED, "map");
    if (status == CL_SUCCESS) {
        status = map(heap, queue, flags);
        base = status == CL_SUCCESS ? heap->mirror->base : NULL;
        end(heap, status);
    }
    clp_report(err, status);
    return base;
}

cl_int clp_heap_unmap(clp_heap *heap, cl_command_queue queue)
{
    cl_int status = begin(heap, MAPPED, "unmap");
    if (status != CL_SUCCESS)
        return status;
    status = clp_span_enter(&heap->span, queue);
    if (status == CL_SUCCESS && heap->mapped & CL_MAP_WRITE)
        status = clp_span_upload(&heap->span, heap->mirror);
    if (status == CL_SUCCESS) {
        heap->mapped = 0;
        heap->census = heap->mirror->census;
    }
    return end(heap, status);
}

static cl_int allocate(clp_mirror *mirror, size_t size, size_t align, clp_ref *ref)
{
    if (size == 0)
        return clp_fail(CL_INVALID_BUFFER_SIZE, "cannot allocate 0 bytes");
    if (!clp_is_power_of_two(align) || align > CLP_MAX_ALIGN_)
        return clp_fail(CL_INVALID_VALUE, "the alignment, %zu, is not a power of two up to %d",
                        align, CLP_MAX_ALIGN_);
    if (size <= UINT32_MAX - CLP_MAX_ALIGN_ + 1)
        *ref = clp_mirror_alloc(mirror, (uint32_t)clp_align_up(size, align));
    if (*ref)
        return CL_SUCCESS;
    return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "the heap has no room for %zu bytes: %u of its %zu are in use; unmap it and "
                    "call clp_heap_grow",
                    size, mirror->census.bytes, clp_table_at_(mirror->pages));
}

clp_ref clp_heap_alloc(clp_heap *heap, size_t size, size_t align, cl_int *err)
{
    clp_ref ref = 0;
    cl_int status = begin(heap, WRITABLE, "allocate in");
    if (status == CL_SUCCESS)
        status = end(heap, allocate(heap->mirror, size, align ? align : CLP_DEFAULT_ALIGN_, &ref));
    clp_report(err, status);
    return ref;
}

cl_int clp_heap_free(clp_heap *heap, clp_ref ref)
{
    cl_int status = begin(heap, WRITABLE, "free in");
    if (status != CL_SUCCESS)
        return status;
    if (ref && !clp_mirror_free(heap->mirror, ref))
        status = clp_fail(CL_INVALID_VALUE,
                          "ref %u is no live block: it was freed already, or never issued", ref);
    return end(heap, status);
}

/* ---- On the device -------------------------------------------------------------------------- */

static cl_int set_argument(const clp_span *span, cl_kernel kernel, cl_uint argument)
{
    cl_context context = NULL;
    const cl_int status =
        clp_driver(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL),
                   "clGetKernelInfo");
    if (status != CL_SUCCESS)
        return status;
    if (context != span->context)
        return clp_fail(CL_INVALID_CONTEXT, "the kernel is of another context than the heap");
    return clp_driver(clSetKernelArg(kernel, argument, sizeof span->buffer, &span->buffer),
                      "clSetKernelArg");
}

cl_int clp_heap_bind(clp_heap *heap, cl_command_queue queue, cl_kernel kernel, cl_uint argument)
{
    cl_int status = begin(heap, UNMAPPED, "bind");
    if (status != CL_SUCCESS)
        return status;
    status = clp_span_enter(&heap->span, queue);
    if (status == CL_SUCCESS)
        status = clp_span_sweep(&heap->span);
    return end(heap, status == CL_SUCCESS ? set_argument(&heap->span, kernel, argument) : status);
}

cl_int clp_heap_grow(clp_heap *heap, cl_command_queue queue, size_t capacity)
{
    cl_int status = begin(heap, UNMAPPED, "grow");
    if (status != CL_SUCCESS)
        return status;
    status = clp_span_enter(&heap->span, queue);
    if (status == CL_SUCCESS)
        status = clp_span_grow(&heap->span, capacity);
    if (heap->mirror && heap->mirror->pages != heap->span.pages) {
        free(heap->mirror);
        heap->mirror = NULL;
    }
    return end(heap, status);
}

/* ---- Looking inside ------------------------------------------------------------------------- */

static uint64_t total(const clp_sum_ *sum)
{
    uint64_t result = 0;
    for (size_t shard = 0; shard < CLP_MAX_SHARDS_; shard++)
        result += (uint64_t)sum->high_[shard] << 32 | sum->low_[shard];
    return result;
}

static void describe(const clp_header_ *header, const clp_census *census, clp_heap_stats *stats)
{
    const uint64_t pages = header->pages_;
    *stats = (clp_heap_stats){.capacity = pages * CLP_PAGE_BYTES_,
                              .blocks = census->blocks,
                              .used = census->bytes,
                              .held = (uint64_t)census->pages * CLP_PAGE_BYTES_ +
                                      clp_span_table_bytes(census->pages),
                              .refused = total(&header->refused_),
                              .refused_bytes = total(&header->refused_bytes_),
                              .bad_frees = total(&header->bad_frees_)};
}

cl_int clp_heap_get_stats(clp_heap *heap, cl_command_queue queue, clp_heap_stats *stats)
{
    cl_int status = stats ? begin(heap, ANY, NULL)
                          : clp_fail(CL_INVALID_VALUE, "the stats to fill in are NULL");
    if (status != CL_SUCCESS)
        return status;
    if (heap->mapped) {
        describe(heap->mirror->header, &heap->mirror->census, stats);
        return end(heap, CL_SUCCESS);
    }
    clp_header_ header;
    status = clp_span_enter(&heap->span, queue);
    if (status == CL_SUCCESS)
        status = clp_span_count(&heap->span, &header, &heap->census);
    if (status == CL_SUCCESS)
        describe(&header, &heap->census, stats);
    return end(heap, status);
}

cl_int clp_heap_walk(clp_heap *heap, cl_command_queue queue, clp_heap_visitor *visit, void *user)
{
    cl_int status =
        visit ? begin(heap, ANY, NULL) : clp_fail(CL_INVALID_VALUE, "the visitor is NULL");
    if (status != CL_SUCCESS)
        return status;
    const bool maps = !heap->mapped;
    if (maps && (status = map(heap, queue, CL_MAP_READ)) != CL_SUCCESS)
        return end(heap, status);

    size_t size = 0;
    bool more = true;
    for (clp_ref ref = 0;
         more && heap->mapped && (ref = clp_mirror_next(heap->mirror, ref, &size));) {
        clp_mutex_unlock(&heap->lock);
        more = visit(user, ref, size);
        clp_mutex_lock(&heap->lock);
    }
    if (maps && heap->mapped == CL_MAP_READ)
        heap->mapped = 0;
    return end(heap, CL_SUCCESS);
}

cl_int clp_heap_check(clp_heap *heap, cl_command_queue queue)
{
    cl_int status = begin(heap, ANY, NULL);
    if (status != CL_SUCCESS)
        return status;
    const cl_map_flags before = heap->mapped;
    status = before ? CL_SUCCESS : map(heap, queue, CL_MAP_READ);
    heap->mapped = before;
    return end(heap, status == CL_SUCCESS ? clp_mirror_check(heap->mirror) : status);
}
