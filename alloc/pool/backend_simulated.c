/* Chunks with addresses and handles but no memory behind them. None is ever issued twice. */
#include "base/arith.h"
#include "base/error.h"
#include "pool/backend.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct simulator {
    clp_backend backend;
    uint64_t available;
    uint64_t svm_alignment;
    uint64_t next_address;
    atomic_uintptr_t handles; /* chunks and sub-buffers are created under different locks */
} simulator;

static simulator *simulator_of(clp_backend *backend)
{
    return (simulator *)backend;
}

static cl_mem new_handle(simulator *self)
{
    return (cl_mem)(16 * (1 + atomic_fetch_add_explicit(&self->handles, 1, memory_order_relaxed)));
}

static cl_int create(clp_backend *backend, clp_kind kind, clp_memory *memory)
{
    simulator *const self = simulator_of(backend);
    const bool svm = kind == CLP_KIND_SVM;
    if (memory->size > self->available ||
        (svm && self->next_address + memory->size > UINTPTR_MAX / 2))
        return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the simulated device is full");
    self->available -= memory->size;
    if (svm) {
        memory->address = self->next_address;
        self->next_address += clp_align_up(memory->size + 1, self->svm_alignment);
    } else {
        memory->buffer = new_handle(self);
    }
    return CL_SUCCESS;
}

static void release(clp_backend *backend, const clp_memory *memory)
{
    simulator_of(backend)->available += memory->size;
}

static cl_int create_handle(clp_backend *backend, cl_mem parent, uint64_t offset, uint64_t size,
                            cl_mem *handle)
{
    (void)parent, (void)offset, (void)size;
    *handle = new_handle(simulator_of(backend));
    return CL_SUCCESS;
}

static void release_handle(cl_mem handle)
{
    (void)handle;
}

static void destroy(clp_backend *backend)
{
    free(simulator_of(backend));
}

cl_int clp_backend_create_simulated(uint64_t capacity, uint64_t svm_alignment,
                                    clp_backend **backend)
{
    simulator *const self = malloc(sizeof *self);
    if (!self)
        return clp_fail_host_memory("a pool");
    *self = (simulator){
        .backend = {create, release, create_handle, release_handle, NULL, NULL, destroy},
        .available = capacity,
        .svm_alignment = svm_alignment,
        .next_address = CLP_MIB + svm_alignment,
    };
    *backend = &self->backend;
    return CL_SUCCESS;
}
