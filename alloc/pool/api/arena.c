/* Arenas: a stack of the pool's blocks, of which the top one is being filled.
 *
 * Taking a mark closes the top block and gives its unused end back. So a mark names a block, and
 * a reset is nothing but frees, which the pool orders as it does any others. */
#include "pool/free.h"
#include "pool/resize.h"

#include <inttypes.h>

enum { DEFAULT_BLOCK_SIZE = 256 * 1024 };

typedef struct arena_block {
    clp_place place;
    clp_arena_mark mark; /* rises from block to block, and is never used twice */
} arena_block;

struct clp_arena {
    clp_mutex lock; /* taken before the pool's */
    clp_pool *pool;
    clp_kind kind;
    uint64_t block_size;
    arena_block *blocks;
    size_t count, capacity;
    clp_arena_mark last_mark;

    /* The top block, while it is open. Its queue is retained, so that no other gets its address. */
    uint64_t next, end, align;
    cl_command_queue queue;
};

clp_arena *clp_arena_create(clp_pool *pool, clp_kind kind, size_t block_size, cl_int *err)
{
    clp_request request = {.kind = kind, .size = block_size ? block_size : 1};
    cl_int status = kind == CLP_KIND_SLICE || kind == CLP_KIND_SVM
                        ? clp_request_check(pool, &request)
                        : clp_fail(CL_INVALID_VALUE, "an arena holds slices or SVM");
    clp_arena *const arena = status == CL_SUCCESS ? calloc(1, sizeof *arena) : NULL;
    if (arena) {
        clp_mutex_init(&arena->lock);
        arena->pool = pool;
        arena->kind = kind;
        arena->block_size = block_size ? block_size : DEFAULT_BLOCK_SIZE;
    } else if (status == CL_SUCCESS) {
        status = clp_fail_host_memory("an arena");
    }
    clp_report(err, status);
    return arena;
}

static void forget_top(clp_arena *arena)
{
    if (arena->queue)
        arena->pool->store.backend->release_queue(arena->queue);
    arena->queue = NULL;
    arena->next = arena->end = 0;
}

static void close_top(clp_arena *arena)
{
    if (arena->next < arena->end) {
        clp_place *const top = &arena->blocks[arena->count - 1].place;
        const clp_request used = {arena->kind, NULL, arena->next - top->address, arena->align,
                                  .state = CLP_BLOCK_ARENA};
        clp_block_resize(arena->pool, top, &used);
    }
    forget_top(arena);
}

static cl_int open_block(clp_arena *arena, clp_request request)
{
    close_top(arena);
    if (arena->count == arena->capacity) {
        const size_t capacity = 2 * arena->capacity + 8;
        arena_block *const blocks = realloc(arena->blocks, capacity * sizeof *blocks);
        if (!blocks)
            return clp_fail_host_memory("an arena");
        arena->blocks = blocks;
        arena->capacity = capacity;
    }
    cl_int status = request.queue
                        ? clp_driver(arena->pool->store.backend->retain_queue(request.queue),
                                     "clRetainCommandQueue")
                        : CL_SUCCESS;
    if (status != CL_SUCCESS)
        return status;
    arena->queue = request.queue;

    /* A pool whose limit is near may still have room for the request alone. */
    const clp_settings *const settings = &arena->pool->store.settings;
    const uint64_t least = request.size;
    clp_place *const top = &arena->blocks[arena->count].place;
    request.size =
        clp_max(least, clp_min(arena->block_size, settings->kinds[arena->kind].max_allocation));
    request.never_wait = request.size > least;
    status = clp_block_alloc(arena->pool, &request, top);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE && request.size > least) {
        request.size = least;
        request.never_wait = false;
        status = clp_block_alloc(arena->pool, &request, top);
    }
    if (status != CL_SUCCESS) {
        forget_top(arena);
        return status;
    }
    arena->blocks[arena->count++].mark = ++arena->last_mark;
    arena->next = top->address;
    arena->end = top->address + request.size;
    arena->align = request.align;
    return CL_SUCCESS;
}

static cl_int bump(clp_arena *arena, clp_request request, clp_place *place)
{
    if (!arena || arena->kind != request.kind)
        return clp_fail(CL_INVALID_VALUE, "the arena is %s", arena ? "of the other kind" : "NULL");
    cl_int status = clp_request_check(arena->pool, &request);
    if (status != CL_SUCCESS)
        return status;
    clp_mutex_lock(&arena->lock);
    if (request.queue != arena->queue ||
        clp_align_up(arena->next, request.align) + request.size > arena->end)
        status = open_block(arena, request);
    if (status == CL_SUCCESS) {
        *place = arena->blocks[arena->count - 1].place;
        place->address = clp_align_up(arena->next, request.align);
        arena->next = place->address + request.size;
    }
    clp_mutex_unlock(&arena->lock);
    return status;
}

cl_int clp_arena_alloc_slice(clp_arena *arena, cl_command_queue queue, size_t size, size_t align,
                             clp_slice *slice)
{
    if (!slice)
        return clp_fail(CL_INVALID_VALUE, "the place for the slice is NULL");
    clp_place place = {0};
    const cl_int status = bump(
        arena, (clp_request){CLP_KIND_SLICE, queue, size, align, .state = CLP_BLOCK_ARENA}, &place);
    *slice = (clp_slice){place.home, (size_t)place.address, status == CL_SUCCESS ? size : 0};
    return status;
}

void *clp_arena_alloc_svm(clp_arena *arena, cl_command_queue queue, size_t size, size_t align,
                          cl_int *err)
{
    clp_place place = {0};
    clp_report(err, bump(arena,
                         (clp_request){CLP_KIND_SVM, queue, size, align, .state = CLP_BLOCK_ARENA},
                         &place));
    return clp_pointer(place.address);
}

static clp_arena_mark mark_at(const clp_arena *arena, size_t count)
{
    return count ? arena->blocks[count - 1].mark : 0;
}

clp_arena_mark clp_arena_get_mark(clp_arena *arena)
{
    if (!arena)
        return 0;
    clp_mutex_lock(&arena->lock);
    close_top(arena);
    const clp_arena_mark mark = mark_at(arena, arena->count);
    clp_mutex_unlock(&arena->lock);
    return mark;
}

cl_int clp_arena_reset(clp_arena *arena, cl_command_queue queue, clp_arena_mark mark)
{
    if (!arena)
        return clp_fail(CL_INVALID_VALUE, "the arena is NULL");
    clp_mutex_lock(&arena->lock);
    cl_int status = CL_SUCCESS;
    size_t keep = arena->count;
    while (mark_at(arena, keep) > mark)
        keep--;
    if (mark_at(arena, keep) != mark) {
        status = clp_fail(CL_INVALID_VALUE, "mark %" PRIu64 " is void: the arena was reset past it",
                          mark);
        keep = arena->count;
    }
    for (; arena->count > keep; arena->count--) {
        const cl_int freed = clp_block_free(arena->pool, &arena->blocks[arena->count - 1].place,
                                            &(clp_disposal){queue, .state = CLP_BLOCK_ARENA});
        status = freed == CL_SUCCESS ? status : freed;
        if (freed != CL_SUCCESS && freed != CL_INVALID_OPERATION) /* a damaged block is freed */
            break;
        forget_top(arena);
    }
    clp_mutex_unlock(&arena->lock);
    return status;
}

cl_int clp_arena_destroy(clp_arena *arena, cl_command_queue queue)
{
    if (!arena)
        return CL_SUCCESS;
    const cl_int status = clp_arena_reset(arena, queue, 0);
    if (arena->count == 0) {
        clp_mutex_destroy(&arena->lock);
        free(arena->blocks);
        free(arena);
    }
    return status;
}
