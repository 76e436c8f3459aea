#include "heaps.h"

#include "harness/harness.h"
#include "peers/vma.h"

#include <clpool/range.h>
#ifdef BENCH_HAVE_JEMALLOC
#include <clpool/jemalloc.h>
#endif

#include <stdio.h>

/* Far more than any mix needs. It is only offsets. */
#define SPAN (UINT64_C(1) << 40)

/* Defines KIND_calls from KIND_take, KIND_give and KIND_locate. All get the same timed loop, with
 * the first two inlined, so that a step is two calls into the allocator and little else. */
#define HEAP_CALLS(kind, slot_type)                                                                \
    static bool kind##_replace(const heap *in, void *slots, const bench_step *steps, size_t count) \
    {                                                                                              \
        const heap local = *in;                                                                    \
        for (const bench_step *step = steps; step < steps + count; step++) {                       \
            void *const slot = (char *)slots + step->slot * sizeof(slot_type);                     \
            if (!kind##_give(&local, slot) || !kind##_take(&local, slot, step->size))              \
                return false;                                                                      \
        }                                                                                          \
        return true;                                                                               \
    }                                                                                              \
    static const heap_calls kind##_calls = {sizeof(slot_type), kind##_take, kind##_give,           \
                                            kind##_replace, kind##_locate}

/* ---- The mallocs ---------------------------------------------------------------------------- */

static inline bool peer_take(const heap *from, void *slot, uint32_t size)
{
    return (*(void **)slot = from->peer.allocate(size)) != NULL;
}

static inline bool peer_give(const heap *to, void *slot)
{
    to->peer.release(*(void **)slot);
    return true;
}

static heap_place peer_locate(const heap *in, const void *slot)
{
    (void)in;
    return (heap_place){.offset = (uintptr_t) * (void *const *)slot};
}

HEAP_CALLS(peer, void *);

static bool peer_open(heap *opened, bench_peer which)
{
    const bench_malloc *const peer = bench_find_malloc(which);
    if (!peer)
        return false;
    opened->name = peer->name;
    opened->calls = &peer_calls;
    opened->peer = *peer;
    opened->align = 8;
    return true;
}

/* ---- The pool ------------------------------------------------------------------------------- */

static inline bool svm_take(const heap *from, void *slot, uint32_t size)
{
    return (*(void **)slot = clp_svm_alloc(from->pool, NULL, size, from->align, NULL)) != NULL;
}

static inline bool svm_give(const heap *to, void *slot)
{
    return clp_svm_free(to->pool, NULL, *(void **)slot) == CL_SUCCESS;
}

#define svm_locate peer_locate
HEAP_CALLS(svm, void *);

static inline bool queued_take(const heap *from, void *slot, uint32_t size)
{
    return (*(void **)slot = clp_svm_alloc(from->pool, from->queue, size, from->align, NULL));
}

static inline bool queued_give(const heap *to, void *slot)
{
    return clp_svm_free(to->pool, to->queue, *(void **)slot) == CL_SUCCESS;
}

#define queued_locate peer_locate
HEAP_CALLS(queued, void *);

static inline bool slice_take(const heap *from, void *slot, uint32_t size)
{
    return clp_slice_alloc(from->pool, NULL, size, from->align, slot) == CL_SUCCESS;
}

static inline bool slice_give(const heap *to, void *slot)
{
    return clp_slice_free(to->pool, NULL, *(clp_slice *)slot) == CL_SUCCESS;
}

static heap_place slice_locate(const heap *in, const void *slot)
{
    (void)in;
    const clp_slice *const slice = slot;
    return (heap_place){(uintptr_t)slice->buffer, slice->offset};
}

HEAP_CALLS(slice, clp_slice);

static bool pool_open(heap *opened, const char *name, const heap_calls *calls)
{
    cl_int status = CL_SUCCESS;
    opened->name = name;
    opened->calls = calls;
    opened->pool = clp_pool_create(bench_open_device()->context, NULL, &status);
    bench_check(status, "clp_pool_create");
    if (opened->kind == HEAP_SLICES || clp_svm_get_grain(opened->pool) != CLP_SVM_NONE)
        return true;
    printf("%s is left out: the device has no SVM\n", name);
    clp_pool_destroy(opened->pool);
    return false;
}

/* ---- range.h -------------------------------------------------------------------------------- */

static inline bool range_take(const heap *from, void *slot, uint32_t size)
{
    return clp_range_alloc(from->object, size, from->align, slot) == CLP_SUCCESS;
}

static inline bool range_give(const heap *to, void *slot)
{
    return clp_range_free(to->object, *(clp_range_block *)slot) == CLP_SUCCESS;
}

static heap_place range_locate(const heap *in, const void *slot)
{
    (void)in;
    return (heap_place){.offset = ((const clp_range_block *)slot)->offset};
}

HEAP_CALLS(range, clp_range_block);

static bool range_open(heap *opened)
{
    opened->name = "clpool range.h";
    opened->calls = &range_calls;
    opened->object = clp_range_create(SPAN);
    if (!opened->object)
        bench_fail("%s", clp_last_error());
    return true;
}

/* ---- VMA's virtual block -------------------------------------------------------------------- */

#ifdef BENCH_HAVE_VMA
typedef struct vma_slot {
    VmaVirtualAllocation allocation;
    VkDeviceSize offset;
} vma_slot;

static inline bool vma_take(const heap *from, void *slot, uint32_t size)
{
    vma_slot *const taken = slot;
    const VmaVirtualAllocationCreateInfo request = {.size = size, .alignment = from->align};
    return vmaVirtualAllocate(from->object, &request, &taken->allocation, &taken->offset) ==
           VK_SUCCESS;
}

static inline bool vma_give(const heap *to, void *slot)
{
    vmaVirtualFree(to->object, ((vma_slot *)slot)->allocation);
    return true;
}

static heap_place vma_locate(const heap *in, const void *slot)
{
    (void)in;
    return (heap_place){.offset = ((const vma_slot *)slot)->offset};
}

HEAP_CALLS(vma, vma_slot);

static bool vma_open(heap *opened)
{
    VmaVirtualBlock block = VK_NULL_HANDLE;
    if (vmaCreateVirtualBlock(&(VmaVirtualBlockCreateInfo){.size = SPAN}, &block) != VK_SUCCESS)
        bench_fail("vmaCreateVirtualBlock failed");
    opened->name = "VMA virtual block";
    opened->calls = &vma_calls;
    opened->object = block;
    return true;
}
#endif

/* ---- jemalloc and the arena ----------------------------------------------------------------- */

#ifdef BENCH_HAVE_JEMALLOC
static inline bool mallocx_take(const heap *from, void *slot, uint32_t size)
{
    return (*(void **)slot = mallocx(size, from->flags)) != NULL;
}

static inline bool mallocx_give(const heap *to, void *slot)
{
    dallocx(*(void **)slot, to->flags);
    return true;
}

#define mallocx_locate peer_locate
HEAP_CALLS(mallocx, void *);

static inline bool arena_take(const heap *from, void *slot, uint32_t size)
{
    return (*(void **)slot = clp_jemalloc_malloc(from->object, size)) != NULL;
}

static inline bool arena_give(const heap *to, void *slot)
{
    clp_jemalloc_free(to->object, *(void **)slot, 0);
    return true;
}

#define arena_locate peer_locate
HEAP_CALLS(arena, void *);

/* These two are told each block's size when it is freed, as C++ tells an allocator. */
typedef struct sized_slot {
    void *block;
    size_t size;
} sized_slot;

static inline bool sized_arena_take(const heap *from, void *slot, uint32_t size)
{
    ((sized_slot *)slot)->size = size;
    return arena_take(from, slot, size);
}

static inline bool sized_arena_give(const heap *to, void *slot)
{
    clp_jemalloc_free(to->object, ((sized_slot *)slot)->block, ((sized_slot *)slot)->size);
    return true;
}

#define sized_arena_locate peer_locate
HEAP_CALLS(sized_arena, sized_slot);

static inline bool sdallocx_take(const heap *from, void *slot, uint32_t size)
{
    ((sized_slot *)slot)->size = size;
    return peer_take(from, slot, size);
}

static inline bool sdallocx_give(const heap *to, void *slot)
{
    (void)to;
    sdallocx(((sized_slot *)slot)->block, ((sized_slot *)slot)->size, 0);
    return true;
}

#define sdallocx_locate peer_locate
HEAP_CALLS(sdallocx, sized_slot);

static bool jemalloc_open(heap *opened, const char *name, const heap_calls *calls)
{
    if (!peer_open(opened, BENCH_JEMALLOC))
        return false;
    opened->name = name;
    opened->calls = calls;
    return true;
}

static bool arena_open(heap *opened, const char *name, const heap_calls *calls,
                       int (*flags_of)(clp_jemalloc *))
{
    if (!pool_open(opened, name, calls))
        return false;
    cl_int status = CL_SUCCESS;
    opened->object = clp_jemalloc_create_coarse(opened->pool, &status);
    bench_check(status, "clp_jemalloc_create_coarse");
    opened->flags = flags_of(opened->object);
    opened->align = 8;
    return true;
}
#endif

/* ---- Any of them ---------------------------------------------------------------------------- */

bool heap_open(heap *opened, heap_kind kind, size_t align)
{
    *opened = (heap){.kind = kind, .align = align};
    switch (kind) {
    case HEAP_JEMALLOC:
    case HEAP_MIMALLOC:
    case HEAP_GLIBC:
        return peer_open(opened, (bench_peer)kind);
    case HEAP_RANGE:
        return range_open(opened);
    case HEAP_SVM:
        return pool_open(opened, "clpool SVM", &svm_calls);
    case HEAP_QUEUED:
        opened->queue = bench_open_device()->queue;
        return pool_open(opened, "clpool SVM, on a queue", &queued_calls);
    case HEAP_SLICES:
        return pool_open(opened, "clpool slices", &slice_calls);
#ifdef BENCH_HAVE_VMA
    case HEAP_VMA:
        return vma_open(opened);
#endif
#ifdef BENCH_HAVE_JEMALLOC
    case HEAP_MALLOCX:
        return jemalloc_open(opened, "jemalloc, mallocx", &mallocx_calls);
    case HEAP_SDALLOCX:
        return jemalloc_open(opened, "jemalloc, sized free", &sdallocx_calls);
    case HEAP_ARENA_SIZED:
        return arena_open(opened, "clpool arena, malloc, sized free", &sized_arena_calls,
                          clp_jemalloc_flags);
    case HEAP_ARENA_UNCACHED:
        return arena_open(opened, "clpool arena, mallocx, no cache", &mallocx_calls,
                          clp_jemalloc_flags);
    case HEAP_ARENA_CACHED:
        return arena_open(opened, "clpool arena, mallocx, thread cache", &mallocx_calls,
                          clp_jemalloc_thread_flags);
    case HEAP_ARENA:
        return arena_open(opened, "clpool arena, malloc, free", &arena_calls, clp_jemalloc_flags);
#endif
    default:
        return false;
    }
}

void heap_close(const heap *opened)
{
    if (opened->kind == HEAP_RANGE) {
        bench_check(clp_range_check(opened->object), "clp_range_check");
        clp_range_destroy(opened->object);
    }
#ifdef BENCH_HAVE_VMA
    if (opened->kind == HEAP_VMA)
        vmaDestroyVirtualBlock(opened->object);
#endif
#ifdef BENCH_HAVE_JEMALLOC
    if (opened->pool)
        clp_jemalloc_destroy(opened->object);
#endif
    if (opened->pool) {
        clp_stats stats;
        clp_pool_get_stats(opened->pool, &stats);
        if (stats.blocks != 0 || stats.allocations == 0)
            bench_fail("%s left blocks in its pool, or never used it", opened->name);
        bench_check(clp_pool_check(opened->pool), "clp_pool_check");
        clp_pool_destroy(opened->pool);
    }
}

uint64_t heap_metadata(const heap *opened)
{
    if (opened->kind == HEAP_RANGE) {
        clp_range_stats stats;
        clp_range_get_stats(opened->object, &stats);
        return stats.metadata;
    }
    clp_stats stats;
    clp_pool_get_stats(opened->pool, &stats);
    return stats.metadata;
}
