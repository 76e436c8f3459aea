/* Where chunks come from: an OpenCL driver, or a simulated device. All policy lies above this. */
#ifndef CLP_POOL_BACKEND_H
#define CLP_POOL_BACKEND_H

#include "pool/private.h"

/* One allocation of the driver's: a buffer, or SVM. */
typedef struct clp_memory {
    cl_mem buffer;    /* NULL for SVM */
    uint64_t address; /* 0 for a buffer */
    uint64_t size;
    bool mapped;
    bool surrendered; /* the buffer is no longer ours to release */
} clp_memory;

typedef struct clp_backend clp_backend;

struct clp_backend {
    /* Allocates `memory->size` bytes and makes them resident. */
    cl_int (*create)(clp_backend *backend, clp_kind kind, clp_memory *memory);
    void (*release)(clp_backend *backend, const clp_memory *memory);

    cl_int (*create_handle)(clp_backend *backend, cl_mem parent, uint64_t offset, uint64_t size,
                            cl_mem *handle);
    void (*release_handle)(cl_mem handle);

    /* These two block, and are NULL where there is no memory to reach. No `flags` means unmap.
     * Mapping keeps `memory->mapped` true to what the driver has accepted. `at` counts as
     * `memory->address` does. */
    cl_int (*map)(clp_backend *backend, clp_memory *memory, cl_map_flags flags);
    cl_int (*transfer)(clp_backend *backend, const clp_memory *memory, uint64_t at, void *bytes,
                       size_t size, bool write);

    void (*destroy)(clp_backend *backend);
};

typedef struct clp_opencl_settings {
    cl_context context;
    cl_device_id
        device; /* on which chunks are made resident; with NULL, nothing is ever enqueued */
    cl_mem_flags buffer_flags;
    cl_svm_mem_flags svm_flags;
    cl_uint svm_alignment;

} clp_opencl_settings;

/* A backend that it has set is the caller's to destroy, even after a failure. */
cl_int clp_backend_create_opencl(const clp_opencl_settings *settings, clp_backend **backend);

/* Its SVM lies at multiples of `svm_alignment`, and mostly of nothing larger, as a driver's may. */
cl_int clp_backend_create_simulated(uint64_t capacity, uint64_t svm_alignment,
                                    clp_backend **backend);

static inline void *clp_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

#endif
