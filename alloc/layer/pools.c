/* The pools behind the layer: which one serves a request, and how much they may keep idle. */
#include "base/arith.h"
#include "layer/layer.h"
#include "pool/private.h"

#include <assert.h>
#include <stdlib.h>

/* By default an eighth of the smallest device's memory may be idle. */
enum { DEFAULT_SHARE = 8 };

/* Under a smaller limit, the free parts of a few chunks would use it all up. */
#define LEAST_LIMIT_TO_CARVE (16 * CLP_MIB)

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define FINE_ATOMICS (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)

static pool_record *pools; /* those that have a context; retired ones may have frees pending */
static uint64_t block_bytes;
static uint64_t smallest_memory = UINT64_MAX;
static bool stopped;

uint64_t pools_limit(void)
{
    const uint64_t chosen = report_settings()->limit;
    return chosen == TALLY_DEFAULT_LIMIT ? smallest_memory / DEFAULT_SHARE : chosen;
}

uint64_t pools_idle(void)
{
    return driver_bytes() - block_bytes;
}

/* ---- Allocating and freeing ----------------------------------------------------------------- */

static bool at_most_one(cl_mem_flags flags)
{
    return (flags & (flags - 1)) == 0;
}

/* Whatever is wrong, unknown to us, or involves the program's own bytes is for the driver. */
static bool suit_a_pool(memory_kind kind, cl_mem_flags flags)
{
    const cl_mem_flags others = flags & ~(cl_mem_flags)KERNEL_ACCESS;
    if (!at_most_one(flags & KERNEL_ACCESS))
        return false;
    if (kind == MEMORY_SVM)
        return !others || others == CL_MEM_SVM_FINE_GRAIN_BUFFER || others == FINE_ATOMICS;
    return at_most_one(flags & HOST_ACCESS) &&
           !(others & ~(cl_mem_flags)(HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR));
}

static pool_record *pool_for(context_record *context, memory_kind kind, cl_mem_flags flags)
{
    pool_record *pool = pools;
    while (pool && (pool->retired || pool->context != context || pool->kind != kind ||
                    pool->flags != flags))
        pool = pool->next;
    if (pool || !(pool = malloc(sizeof *pool)))
        return pool;

    const clp_pool_config config = {
        .flags = flags & ~(cl_mem_flags)FINE_ATOMICS,
        .svm_grain = kind != MEMORY_SVM                     ? CLP_SVM_DEFAULT
                     : flags & CL_MEM_SVM_ATOMICS           ? CLP_SVM_FINE_ATOMICS
                     : flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CLP_SVM_FINE
                                                            : CLP_SVM_COARSE,
        .never_wait = true,
    };
    /* SVM is not carved: drivers map a coarse allocation whole, and Intel's checks commands against
     * the end of any. Nor are pinned buffers, which tend to stay mapped. */
    *pool = (pool_record){
        .next = pools,
        .pool = clp_pool_create_passive(context->entry.handle, &config, NULL),
        .context = context,
        .flags = flags,
        .kind = kind,
        .carves = kind == MEMORY_BUFFER && !(flags & CL_MEM_ALLOC_HOST_PTR) &&
                  context->traits.can_carve && !report_settings()->no_carve &&
                  pools_limit() >= LEAST_LIMIT_TO_CARVE,
    };
    return pools = pool;
}

/* A pool that finds nothing idle polls all its pending frees. So while the program runs far ahead
 * of the device, the driver serves it, and we look only now and then. */
static bool is_backlogged(void)
{
    enum { MOST_PENDING = 128 };
    static uint64_t refusals;
    if (driver_marker_references() > MOST_PENDING && refusals-- == 0) {
        queue_poll();
        refusals = driver_marker_references() / 8;
    }
    if (driver_marker_references() > MOST_PENDING)
        return true;
    refusals = 0;
    return false;
}

/* A whole allocation serves only its own size, and keeping those that never come back slows the
 * driver down. So once a pool has met many sizes, it takes one only at the second sight. */
static bool is_worth_keeping(pool_record *pool, uint64_t size)
{
    enum { TRUSTED_SIZES = 64, REMEMBERED_BITS = 10 };
    static uint64_t recent[1 << REMEMBERED_BITS];
    uint64_t *const slot = &recent[size * UINT64_C(0x9E3779B97F4A7C15) >> (64 - REMEMBERED_BITS)];
    if (*slot == size)
        return true;
    *slot = size;
    if (pool->new_sizes == TRUSTED_SIZES)
        return false;
    pool->new_sizes++;
    return true;
}

void *pools_allocate(memory_record *memory, cl_mem_flags flags, bool *served)
{
    context_record *const context = context_find(memory->context);
    if (!context || !context->traits.can_pool || !suit_a_pool(memory->kind, flags))
        return NULL;
    smallest_memory = clp_min(smallest_memory, context->traits.memory);
    if (memory->size > pools_limit() || is_backlogged() || stopped)
        return NULL;
    pools_enforce_limit();
    if (pools_idle() > pools_limit())
        return NULL;
    pool_record *const pool = pool_for(context, memory->kind, flags);
    if (!pool || !pool->pool || !(pool->carves || is_worth_keeping(pool, memory->size)))
        return NULL;

    const size_t size = (size_t)memory->size;
    const uint64_t chunks = driver_allocations();
    void *const handle = pool->kind == MEMORY_SVM
                             ? clp_svm_alloc_whole(pool->pool, NULL, size, NULL)
                         : pool->carves ? clp_buffer_alloc(pool->pool, NULL, size, NULL)
                                        : clp_buffer_alloc_whole(pool->pool, NULL, size, NULL);
    if (handle) {
        *served = driver_allocations() == chunks;
        memory->pool = pool;
        pool->blocks++;
        context->blocks[pool->kind]++;
        block_bytes += size;
    }
    return handle;
}

static void unlist(pool_record *pool)
{
    pool_record **link = &pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    pool->context = NULL;
}

/* Gives back all that it can, and ends the pool if it has no blocks. The driver itself keeps a
 * buffer for as long as commands use it. */
static void retire(pool_record *pool)
{
    pool->retired = true;
    if (pool->blocks) {
        clp_pool_trim(pool->pool, 0);
        return;
    }
    if (pool->context)
        unlist(pool);
    clp_pool_destroy(pool->pool);
    free(pool);
}

/* A driver would remember a map for the next owner. */
static bool is_spent(const memory_record *block)
{
    return block->maps || block->single_use;
}

static cl_int give_to_pool(const memory_record *block, cl_uint count, const cl_event *markers)
{
    clp_pool *const pool = block->pool->pool;
    void *const handle = block->entry.handle;
    if (block->kind == MEMORY_SVM)
        return clp_svm_free_after(pool, handle, count, markers);
    if (!is_spent(block))
        return clp_buffer_free_after(pool, handle, count, markers);
    const cl_int status = clp_buffer_surrender(pool, handle, count, markers);
    return status == CL_SUCCESS ? clReleaseMemObject(handle) : status;
}

bool pools_free(const memory_record *block)
{
    pool_record *const pool = block->pool;
    assert(pool->blocks > 0); /* so pools_stop does not end it */
    if (is_spent(block) && block->kind == MEMORY_SVM)
        pool->retired = true; /* the only way to have a pool give up one allocation of SVM */
    const bool reusable = !pool->retired && (pool->carves || !is_spent(block));
    cl_uint count = 0;
    const cl_event *markers = NULL;
    const fence_result fence =
        reusable ? queue_fence(pool->context, block->use, &count, &markers) : FENCE_READY;
    if (fence == FENCE_LATER)
        return false;
    if (fence == FENCE_FAILED || give_to_pool(block, count, markers) != CL_SUCCESS) {
        pools_stop(DOUBT_RESOURCES);
        give_to_pool(block, 0, NULL);
    }
    if (pool->context)
        pool->context->blocks[pool->kind]--;
    pool->blocks--;
    block_bytes -= block->size;
    if (pool->retired)
        retire(pool);
    if (!count)
        pools_enforce_limit();
    return true;
}

/* ---- Giving back ---------------------------------------------------------------------------- */

void pools_enforce_limit(void)
{
    for (const pool_record *pool = pools; pool && pools_idle() > pools_limit(); pool = pool->next) {
        if (!pool->pool)
            continue;
        clp_stats stats;
        const uint64_t excess = pools_idle() - pools_limit();
        clp_pool_get_stats(pool->pool, &stats);
        clp_pool_trim(pool->pool, (size_t)(stats.reserved - clp_min(stats.reserved, excess)));
    }
}

void pools_trim(const context_record *context, size_t keep_bytes)
{
    for (const pool_record *pool = pools; pool; pool = pool->next)
        if (pool->pool && (!context || pool->context == context))
            clp_pool_trim(pool->pool, pool->retired ? 0 : keep_bytes);
}

static bool give_back(void)
{
    layer_lock();
    const uint64_t before = driver_bytes();
    memory_free_parked();
    pools_trim(NULL, 0);
    const bool freed = driver_bytes() < before;
    if (!freed && pools_idle())
        queue_await_markers();
    layer_unlock();
    return freed;
}

bool pools_make_room(cl_int status, int *attempts)
{
    if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_RESOURCES &&
        status != CL_OUT_OF_HOST_MEMORY)
        return false;
    /* First what is idle; then a turn to wait for what is pending; then that. */
    while ((*attempts)++ < 3)
        if (give_back())
            return true;
    return false;
}

void pools_abandon(const context_record *context)
{
    for (pool_record *pool = pools, *following = NULL; pool; pool = following) {
        following = pool->next;
        if (pool->context == context) {
            unlist(pool);
            retire(pool);
        }
    }
}

void pools_stop(doubt reason)
{
    if (!stopped)
        report_doubt(reason);
    stopped = true;
    for (pool_record *pool = pools, *following = NULL; pool; pool = following) {
        following = pool->next;
        if (!pool->retired)
            retire(pool);
    }
}
