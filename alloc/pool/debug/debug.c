#include "pool/debug/debug.h"

#include "base/error.h"
#include "base/lock.h"
#include "pool/debug/recorder.h"
#include "pool/settings.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPORT_BYTES = 200 };

struct clp_debug {
    clp_recorder *recorder;
    clp_backend *backend; /* NULL if there are no guards, or no memory to put them in */
    clp_mutex *growth;
    char late_damage[REPORT_BYTES]; /* the first guard found damaged after its free */
};

/* ---- Poison --------------------------------------------------------------------------------- */

static void poison(const clp_memory *memory, uint64_t address, uint64_t size, bool poisoned)
{
    if (memory->kind == CLP_KIND_SVM && memory->on_host)
        clp_poison(clp_pointer(address), (size_t)size, poisoned);
}

/* ---- Guards --------------------------------------------------------------------------------- */

/* No two neighbours are alike and none is 0, so that no fill can go unnoticed. */
static uint8_t guard_byte(size_t i)
{
    return (uint8_t)(0xA5 ^ i);
}

/* A buffer from clp_buffer_alloc_whole has no room for one. */
static size_t guard_size(const clp_watched *block)
{
    return (size_t)clp_min(block->footprint - block->size, CLP_GUARD_BYTES);
}

static cl_int transfer(const clp_debug *debug, const clp_watched *block, uint8_t *bytes, bool write)
{
    assert(debug->growth->held && !clp_brief_locks_held);
    return guard_size(block) ? debug->backend->transfer(debug->backend, block->memory,
                                                        block->address + block->size, bytes,
                                                        guard_size(block), write)
                             : CL_SUCCESS;
}

static cl_int paint(const clp_debug *debug, const clp_watched *block)
{
    uint8_t bytes[CLP_GUARD_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = guard_byte(i);
    return transfer(debug, block, bytes, true);
}

/* Describes the damage in `report`, or leaves it empty. */
static cl_int examine(const clp_debug *debug, const clp_watched *block, char report[REPORT_BYTES])
{
    uint8_t bytes[CLP_GUARD_BYTES] = {0};
    const cl_int status = transfer(debug, block, bytes, false);
    const size_t size = status == CL_SUCCESS ? guard_size(block) : 0;
    size_t first = 0;
    while (first < size && bytes[first] == guard_byte(first))
        first++;
    *report = '\0';
    if (first < size)
        snprintf(report, REPORT_BYTES,
                 "something wrote past the end of a %s of %" PRIu64 " bytes (at offset %" PRIu64
                 " of its chunk): the guard is damaged from byte %" PRIu64,
                 clp_kinds[block->memory->kind].name, block->size,
                 block->address - block->memory->address, block->size + first);
    return status;
}

/* ---- The hooks ------------------------------------------------------------------------------ */

cl_int clp_debug_create(bool guards, const char *trace, clp_backend *backend, clp_mutex *growth,
                        clp_debug **result)
{
    const bool records = trace && *trace;
    *result = NULL;
    if (!guards && !records)
        return CL_SUCCESS;
    clp_debug *const debug = *result = calloc(1, sizeof *debug);
    if (!debug)
        return clp_fail_host_memory("a pool");
    debug->backend = guards && backend->transfer ? backend : NULL;
    debug->growth = growth;
    return records ? clp_recorder_open(trace, &debug->recorder) : CL_SUCCESS;
}

void clp_debug_destroy(clp_debug *debug)
{
    if (debug && debug->recorder)
        clp_recorder_close(debug->recorder, debug);
    free(debug);
}

cl_int clp_debug_issued(clp_debug *debug, const clp_watched *block)
{
    assert(!clp_brief_locks_held);
    cl_int status = CL_SUCCESS;
    if (debug->backend) {
        clp_mutex_lock(debug->growth);
        poison(block->memory, block->address, block->footprint, false);
        status = paint(debug, block);
        clp_mutex_unlock(debug->growth);
    }
    if (debug->recorder && status == CL_SUCCESS)
        clp_recorder_alloc(debug->recorder, debug, block->home, block->address, block->size,
                           block->align);
    return status;
}

cl_int clp_debug_freed(clp_debug *debug, const clp_watched *block, clp_freed_as how)
{
    assert(!clp_brief_locks_held);
    if (debug->recorder)
        clp_recorder_free(debug->recorder, block->home, block->address);
    if (!debug->backend || how == CLP_FREED_UNCHECKED)
        return CL_SUCCESS;
    char report[REPORT_BYTES];
    clp_mutex_lock(debug->growth);
    examine(debug, block, report); /* the free goes ahead even if the guard cannot be read */
    if (*report)
        paint(debug, block); /* so that it is reported once */
    if (how == CLP_FREED_IDLE)
        poison(block->memory, block->address, block->footprint, true);
    clp_mutex_unlock(debug->growth);
    return *report ? clp_fail(CL_INVALID_OPERATION, "%s", report) : CL_SUCCESS;
}

void clp_debug_settled(clp_debug *debug, const clp_watched *block)
{
    if (!debug->backend)
        return;
    if (!*debug->late_damage)
        examine(debug, block, debug->late_damage);
    poison(block->memory, block->address, block->footprint, true);
}

void clp_debug_chunk(const clp_debug *debug, const clp_memory *memory, bool has_come)
{
    if (debug && debug->backend)
        poison(memory, memory->address, memory->size, has_come);
}

cl_int clp_debug_check(clp_debug *debug, const clp_watched *blocks, size_t count)
{
    if (*debug->late_damage)
        return clp_fail(CL_INVALID_OPERATION, "after a free, %s", debug->late_damage);
    for (size_t i = 0; debug->backend && i < count; i++) {
        char report[REPORT_BYTES];
        const cl_int status = examine(debug, &blocks[i], report);
        if (*report || status != CL_SUCCESS)
            return *report ? clp_fail(CL_INVALID_OPERATION, "%s", report) : status;
    }
    return debug->recorder ? clp_recorder_check(debug->recorder) : CL_SUCCESS;
}
