#include "pool/guard.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Weak, so that they work when only the program, and not this library, is built with ASan. */
__attribute__((weak, visibility("default"))) void
__asan_poison_memory_region(const volatile void *address, size_t size);
__attribute__((weak, visibility("default"))) void
__asan_unpoison_memory_region(const volatile void *address, size_t size);

static bool is_fine_svm(const clp_pool *pool, const clp_chunk *chunk)
{
    return chunk->kind == CLP_KIND_SVM && pool->settings.grain != CLP_SVM_COARSE;
}

void clp_poison(const clp_pool *pool, const clp_chunk *chunk, uint64_t address, uint64_t size,
                bool poisoned)
{
    if (__asan_poison_memory_region && pool->backend->transfer && is_fine_svm(pool, chunk))
        (poisoned ? __asan_poison_memory_region
                  : __asan_unpoison_memory_region)(clp_pointer(address), (size_t)size);
}

/* No two neighbours are alike and none is 0, so that no fill can go unnoticed. */
static uint8_t guard_byte(size_t i)
{
    return (uint8_t)(0xA5 ^ i);
}

/* A whole allocation has no room for a guard, and a simulated device no memory. */
static size_t guard_size(const clp_pool *pool, const clp_node *block)
{
    const uint64_t room = block->size - clp_block_requested(block);
    return pool->backend->transfer ? (size_t)clp_min(room, CLP_GUARD_BYTES) : 0;
}

static cl_int transfer(clp_pool *pool, const clp_node *block, uint8_t *bytes, bool write)
{
    const clp_chunk *const chunk = clp_block_chunk(block);
    const uint64_t at = block->offset + clp_block_requested(block);
    const size_t size = guard_size(pool, block);
    if (size == 0)
        return CL_SUCCESS;
    if (!is_fine_svm(pool, chunk) && !chunk->memory.mapped)
        return pool->backend->transfer(pool->backend, &chunk->memory, at, bytes, size, write);
    memcpy(write ? clp_pointer(at) : bytes, write ? bytes : clp_pointer(at), size);
    return CL_SUCCESS;
}

static cl_int paint(clp_pool *pool, const clp_node *block)
{
    uint8_t bytes[CLP_GUARD_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = guard_byte(i);
    return transfer(pool, block, bytes, true);
}

cl_int clp_guard_write(clp_pool *pool, clp_node *block, uint64_t size)
{
    clp_block_set_live(block, size, 1);
    clp_poison(pool, clp_block_chunk(block), block->offset, block->size, false);
    return paint(pool, block);
}

/* Describes the damage in `report`, or leaves it empty. */
static cl_int examine(clp_pool *pool, const clp_node *block, char *report, size_t report_size)
{
    static const char *const kinds[CLP_KINDS] = {"buffer", "slice", "SVM block"};
    uint8_t bytes[CLP_GUARD_BYTES] = {0};
    const cl_int status = transfer(pool, block, bytes, false);
    const size_t size = status == CL_SUCCESS ? guard_size(pool, block) : 0;
    size_t first = 0;
    while (first < size && bytes[first] == guard_byte(first))
        first++;
    *report = '\0';
    if (first < size) {
        const clp_chunk *const chunk = clp_block_chunk(block);
        snprintf(report, report_size,
                 "something wrote past the end of a %s of %" PRIu64 " bytes (at offset %" PRIu64
                 " of its chunk): the guard is damaged from byte %" PRIu64,
                 kinds[chunk->kind], clp_block_requested(block),
                 block->offset - chunk->memory.address, clp_block_requested(block) + first);
    }
    return status;
}

cl_int clp_guard_check(clp_pool *pool, const clp_node *block, bool mend)
{
    char report[CLP_REPORT_BYTES];
    const cl_int status = examine(pool, block, report, sizeof report);
    /* A free goes ahead even if its guard cannot be read, so it must not seem to have failed. */
    if (!*report)
        return mend ? CL_SUCCESS : status;
    if (mend)
        paint(pool, block);
    return clp_fail(CL_INVALID_OPERATION, "%s", report);
}

void clp_guard_check_late(clp_pool *pool, const clp_node *block)
{
    if (!*pool->late_damage)
        examine(pool, block, pool->late_damage, sizeof pool->late_damage);
}
