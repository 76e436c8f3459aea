/* Models of other ways to allocate. Each rounds sizes as the real thing does, and counts bytes. */
#include "base/arith.h"
#include "base/error.h"
#include "cli/overhead/allocator.h"
#include "cli/overhead/trace.h"

#include <stdlib.h>

/* PyOpenCL's default: a bin holds the sizes that agree in their leading one and the next 4 bits. */
enum { BIN_BITS = 4, BINS = 64 << BIN_BITS, ALIGNMENTS = 31 };
_Static_assert(TRACE_MAX_ALIGNMENT >> (ALIGNMENTS - 1) == 1, "a row of bins for each alignment");

typedef struct model {
    uint64_t held;
    allocator_totals totals;
    uint32_t cached[ALIGNMENTS][BINS]; /* the whole-buffer cache alone uses these counts */
} model;

static void *model_create(const allocator_settings *settings)
{
    (void)settings;
    model *const state = calloc(1, sizeof *state);
    if (!state)
        clp_fail_host_memory("a model");
    return state;
}

static bool model_take(model *state, uint64_t bytes, uint64_t driver_allocations)
{
    state->held += bytes;
    state->totals.peak_reserved = clp_max(state->totals.peak_reserved, state->held);
    state->totals.driver_allocations += driver_allocations;
    return true;
}

static bool model_give(model *state, uint64_t bytes)
{
    state->held -= bytes;
    return true;
}

static allocator_totals model_totals(void *state)
{
    return ((const model *)state)->totals;
}

/* ---- jemalloc 5, with pages of 4 KiB -------------------------------------------------------- */

/* The classes are 8, steps of 16 up to 128, and then four to each doubling. An aligned request is
 * rounded up first; one aligned beyond a page gets a large class, and those begin at 16 KiB. */
static uint64_t jemalloc_class(uint64_t size, uint64_t align)
{
    size = align <= 4 * CLP_KIB ? clp_align_up(size, align) : clp_max(size, 16 * CLP_KIB);
    if (size <= 8)
        return 8;
    return clp_align_up(size, clp_max(16, UINT64_C(1) << (clp_highest_bit(size - 1) - 2)));
}

static bool jemalloc_alloc(void *state, uint64_t size, uint64_t align, allocator_handle *handle)
{
    (void)handle;
    return model_take(state, jemalloc_class(size, align), 0);
}

static bool jemalloc_free(void *state, uint64_t size, uint64_t align, allocator_handle handle)
{
    (void)handle;
    return model_give(state, jemalloc_class(size, align));
}

const allocator allocator_jemalloc = {
    .name = "jemalloc",
    .description = "jemalloc's size classes, without the holes and pages of its heap",
    .is_model = true,
    .rounded = jemalloc_class,
    .create = model_create,
    .alloc = jemalloc_alloc,
    .free = jemalloc_free,
    .totals = model_totals,
    .destroy = free,
};

/* ---- No pool -------------------------------------------------------------------------------- */

static bool driver_alloc(void *state, uint64_t size, uint64_t align, allocator_handle *handle)
{
    (void)handle;
    return model_take(state, clp_align_up(size, align), 1);
}

static bool driver_free(void *state, uint64_t size, uint64_t align, allocator_handle handle)
{
    (void)handle;
    return model_give(state, clp_align_up(size, align));
}

const allocator allocator_driver = {
    .name = "driver",
    .description = "one driver allocation per object, rounded up to the alignment",
    .is_model = true,
    .never_carves = true,
    .rounded = clp_align_up,
    .create = model_create,
    .alloc = driver_alloc,
    .free = driver_free,
    .totals = model_totals,
    .destroy = free,
};

/* ---- A cache of whole buffers --------------------------------------------------------------- */

/* How many low bits of a size its bin ignores. */
static uint32_t bin_shift(uint64_t size)
{
    return (uint32_t)clp_max(clp_highest_bit(size), BIN_BITS) - BIN_BITS;
}

static uint64_t bin_size(uint64_t size, uint64_t align)
{
    return clp_align_up(size | ((UINT64_C(1) << bin_shift(size)) - 1), align);
}

static uint32_t *cached_count(model *state, uint64_t size, uint64_t align)
{
    const uint32_t shift = bin_shift(size);
    return &state->cached[clp_lowest_bit(align)][(shift << BIN_BITS) + (size >> shift)];
}

static bool bins_alloc(void *state, uint64_t size, uint64_t align, allocator_handle *handle)
{
    (void)handle;
    uint32_t *const cached = cached_count(state, size, align);
    if (*cached == 0)
        return model_take(state, bin_size(size, align), 1);
    --*cached;
    return true;
}

static bool bins_free(void *state, uint64_t size, uint64_t align, allocator_handle handle)
{
    (void)handle;
    ++*cached_count(state, size, align);
    return true;
}

const allocator allocator_bins = {
    .name = "bins",
    .description = "a cache of whole buffers in size bins, as in PyOpenCL's MemoryPool",
    .is_model = true,
    .never_carves = true,
    .rounded = bin_size,
    .create = model_create,
    .alloc = bins_alloc,
    .free = bins_free,
    .totals = model_totals,
    .destroy = free,
};
