/* The driver, real or simulated. Every OpenCL call that the pool makes lies behind this, and all
 * policy lies above it. Any thread may call anything here, but never under a brief lock. */
#ifndef CLP_POOL_BACKEND_BACKEND_H
#define CLP_POOL_BACKEND_BACKEND_H

#include <clpool/pool.h>

/* One allocation of the driver's. */
typedef struct clp_memory {
    clp_kind kind;
    uint64_t size;
    cl_mem buffer;    /* NULL for SVM */
    uint64_t address; /* 0 for buffers and slices */
    void *pinned;     /* where a pinned buffer is mapped, which may be a little before `address` */
    bool on_host;     /* the host may touch it at any time */
    bool mapped;      /* or, if it is coarse SVM, now */
} clp_memory;

typedef void CL_CALLBACK clp_destructor(cl_mem handle, void *user);

typedef struct clp_backend clp_backend;

struct clp_backend {
    /* ---- These set a message when they fail ---- */

    /* Allocates `memory->size` bytes of `memory->kind`, and makes them resident. */
    cl_int (*create)(clp_backend *backend, clp_memory *memory);
    cl_int (*create_handle)(clp_backend *backend, cl_mem parent, uint64_t offset, uint64_t size,
                            cl_mem *handle);
    cl_int (*set_destructor)(cl_mem handle, clp_destructor *destructor, void *user);

    /* With no queue it waits for the copy. */
    cl_int (*copy)(clp_backend *backend, cl_command_queue queue, cl_mem from, cl_mem to,
                   uint64_t size);
    cl_int (*barrier)(cl_command_queue queue);

    /* Maps coarse SVM, or with no `flags` unmaps it, and waits. It keeps `range->mapped` true to
     * what the driver has accepted. */
    cl_int (*map)(clp_backend *backend, clp_memory *range, cl_map_flags flags);

    /* Reads or writes, and waits. `at` counts as `memory->address` does. NULL where there is no
     * memory to reach. */
    cl_int (*transfer)(clp_backend *backend, const clp_memory *memory, uint64_t at, void *bytes,
                       size_t size, bool write);

    /* Replaces the SVM that a kernel may reach through stored pointers. `count` may be 0. */
    cl_int (*bind)(clp_backend *backend, cl_kernel kernel, void *const *pointers, size_t count);

    /* Both fail for an object of another context. A user event has no queue. */
    cl_int (*describe_queue)(clp_backend *backend, cl_command_queue queue, cl_device_id *device,
                             bool *in_order);
    cl_int (*retain_event)(clp_backend *backend, cl_event event, cl_command_queue *queue);

    /* ---- These set none ---- */

    void (*release)(clp_backend *backend, const clp_memory *memory);
    cl_int (*release_handle)(cl_mem handle);

    cl_int (*retain_queue)(cl_command_queue queue);
    cl_int (*release_queue)(cl_command_queue queue);
    bool (*is_last_reference)(cl_command_queue queue);
    cl_int (*mark)(cl_command_queue queue, cl_event *marker); /* `marker` may be NULL */
    cl_int (*flush)(cl_command_queue queue);
    cl_int (*finish)(cl_command_queue queue);

    cl_int (*query)(cl_event event, cl_int *state);
    cl_int (*wait)(cl_event event);
    cl_int (*release_event)(cl_event event);

    void (*destroy)(clp_backend *backend);
};

static inline void *clp_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address;
}

#endif
