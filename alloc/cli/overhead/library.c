/* The library's own allocators: a bare range, the planner, and pools on a simulated device. */
#include "base/arith.h"
#include "base/error.h"
#include "cli/overhead/allocator.h"
#include "pool/private.h"

#include <clpool/plan.h>
#include <clpool/range.h>

#include <inttypes.h>
#include <stdlib.h>

static void *range_create(const allocator_settings *settings)
{
    (void)settings;
    return clp_range_create(CLP_RANGE_MAX_CAPACITY);
}

static bool range_alloc(void *range, uint64_t size, uint64_t align, allocator_handle *handle)
{
    clp_range_block block = {0};
    const clp_status status = clp_range_alloc(range, size, align, &block);
    *handle = (allocator_handle){block.offset, block.id};
    return status == CLP_SUCCESS;
}

static bool range_free(void *range, uint64_t size, uint64_t align, allocator_handle handle)
{
    (void)align;
    return clp_range_free(range, (clp_range_block){handle.address, size, handle.id}) == CLP_SUCCESS;
}

static bool range_inspect(void *range, allocator_usage *usage)
{
    clp_range_stats stats;
    clp_range_get_stats(range, &stats);
    usage->metadata = stats.metadata;
    return true;
}

static allocator_totals range_totals(void *range)
{
    clp_range_stats stats;
    clp_range_get_stats(range, &stats);
    return (allocator_totals){stats.high_water, stats.high_water > 0};
}

static void range_destroy(void *range)
{
    clp_range_destroy(range);
}

const allocator allocator_range = {
    .name = "range",
    .description = "clpool's range allocator in one span: the highest offset reached",
    .rounded = clp_align_up,
    .create = range_create,
    .alloc = range_alloc,
    .free = range_free,
    .inspect = range_inspect,
    .totals = range_totals,
    .destroy = range_destroy,
};

/* ---- The planner ---------------------------------------------------------------------------- */

typedef struct plan_state {
    uint64_t size;
    size_t next, count;
    clp_plan_object objects[]; /* for each allocation in turn */
} plan_state;

static void *plan_create(const allocator_settings *settings)
{
    const schedule *const calls = settings->calls;
    plan_state *const state =
        calloc(1, sizeof *state + calls->allocations * sizeof *state->objects);
    size_t *const holders = calloc((size_t)calls->slots + 1, sizeof *holders);
    clp_status status = state && holders ? CLP_SUCCESS : clp_fail_host_memory("a plan");
    for (size_t i = 0; status == CLP_SUCCESS && i < 2 * calls->allocations; i++) {
        const step *const call = &calls->steps[i];
        if (call->is_free) {
            state->objects[holders[call->slot]].upper = i;
            continue;
        }
        holders[call->slot] = state->count;
        state->objects[state->count++] = (clp_plan_object){
            .size = call->size, .align = step_alignment(call, settings->alignment), .lower = i};
    }
    free(holders);
    if (status == CLP_SUCCESS)
        status = clp_plan(state->objects, state->count, 0, &state->size);
    if (status == CLP_SUCCESS)
        return state;
    free(state);
    return NULL;
}

static bool plan_alloc(void *user, uint64_t size, uint64_t align, allocator_handle *handle)
{
    (void)size, (void)align;
    plan_state *const state = user;
    handle->address = state->objects[state->next++ % state->count].offset;
    return true;
}

static allocator_totals plan_totals(void *user)
{
    const plan_state *const state = user;
    return (allocator_totals){state->size, state->size > 0};
}

const allocator allocator_plan = {
    .name = "plan",
    .description = "clpool's planner, which knows every lifetime: the size of its one block",
    .rounded = clp_align_up,
    .create = plan_create,
    .alloc = plan_alloc,
    .totals = plan_totals,
    .destroy = free,
};

/* ---- Pools ---------------------------------------------------------------------------------- */

typedef struct pool_state {
    clp_pool *pool;
    uint64_t base_alignment;
} pool_state;

static void *pool_create(const allocator_settings *settings)
{
    pool_state *const state = malloc(sizeof *state);
    if (!state) {
        clp_fail_host_memory("a pool");
        return NULL;
    }
    const clp_simulated_device device = {.base_alignment_bits = (cl_uint)(8 * settings->alignment)};
    const clp_pool_config config = {.chunk_size = (size_t)settings->chunk_size};
    *state =
        (pool_state){clp_pool_create_simulated(&device, 1, &config, NULL), settings->alignment};
    if (state->pool)
        return state;
    free(state);
    return NULL;
}

static bool fits_host(uint64_t size)
{
    return (size_t)size == size ||
           clp_fail(false, "%" PRIu64 " bytes are too many for a pool on this host", size);
}

/* A buffer cannot ask for more than the base alignment, so it pays for that in size. */
static bool buffer_alloc(void *user, uint64_t size, uint64_t align, allocator_handle *handle)
{
    const pool_state *const state = user;
    if (align > state->base_alignment)
        size = clp_align_up(size, align);
    return fits_host(size) &&
           (handle->address = (uintptr_t)clp_buffer_alloc(state->pool, NULL, (size_t)size, NULL));
}

static bool buffer_free(void *user, uint64_t size, uint64_t align, allocator_handle handle)
{
    (void)size, (void)align;
    const pool_state *const state = user;
    return clp_buffer_free(state->pool, NULL, (cl_mem)(uintptr_t)handle.address) == CL_SUCCESS;
}

static bool svm_alloc(void *user, uint64_t size, uint64_t align, allocator_handle *handle)
{
    const pool_state *const state = user;
    return fits_host(size) && (handle->address = (uintptr_t)clp_svm_alloc(
                                   state->pool, NULL, (size_t)size, (size_t)align, NULL));
}

static bool svm_free(void *user, uint64_t size, uint64_t align, allocator_handle handle)
{
    (void)size, (void)align;
    const pool_state *const state = user;
    return clp_svm_free(state->pool, NULL, (void *)(uintptr_t)handle.address) == CL_SUCCESS;
}

/* Sums, over the chunks, the span from each one's first live block to its last. */
typedef struct span_sum {
    uint64_t total;
    uint64_t low, high; /* in the chunk being walked; `high` is 0 until it has a block */
    uint64_t alignment;
} span_sum;

static bool add_to_span(void *user, const clp_walk_entry *entry)
{
    span_sum *const sum = user;
    if (entry->is_chunk) {
        sum->low = sum->high = 0;
        return true;
    }
    const uint64_t start = entry->pointer ? (uintptr_t)entry->pointer : entry->offset;
    sum->total -= sum->high - sum->low;
    sum->low = sum->high ? clp_min(sum->low, start) : start;
    sum->high = clp_max(sum->high, clp_align_up(start + entry->size, sum->alignment));
    sum->total += sum->high - sum->low;
    return true;
}

static bool pool_inspect(void *user, allocator_usage *usage)
{
    const pool_state *const state = user;
    clp_stats stats;
    clp_pool_get_stats(state->pool, &stats);
    span_sum spans = {.alignment = state->base_alignment};
    if (clp_pool_walk(state->pool, add_to_span, &spans) != CL_SUCCESS)
        return false;
    /* The pool counts the gap before a highly aligned block as free, but alignment is its cause. */
    usage->padded = clp_max(usage->padded, stats.requested + stats.padding);
    usage->idle = stats.reserved - clp_min(clp_max(spans.total, usage->padded), stats.reserved);
    usage->metadata = stats.metadata;
    return true;
}

static allocator_totals pool_totals(void *user)
{
    const pool_state *const state = user;
    clp_stats stats;
    clp_pool_get_stats(state->pool, &stats);
    return (allocator_totals){stats.peak_reserved, stats.driver_allocations};
}

static void pool_destroy(void *user)
{
    pool_state *const state = user;
    clp_pool_destroy(state->pool);
    free(state);
}

const allocator allocator_buffer = {
    .name = "buffer",
    .description = "a clpool pool's sub-buffers, on a device with that base alignment",
    .rounded = clp_align_up,
    .create = pool_create,
    .alloc = buffer_alloc,
    .free = buffer_free,
    .inspect = pool_inspect,
    .totals = pool_totals,
    .destroy = pool_destroy,
};

const allocator allocator_svm = {
    .name = "svm",
    .description = "a clpool pool's SVM blocks, each asked for at that alignment",
    .rounded = clp_align_up,
    .create = pool_create,
    .alloc = svm_alloc,
    .free = svm_free,
    .inspect = pool_inspect,
    .totals = pool_totals,
    .destroy = pool_destroy,
};
