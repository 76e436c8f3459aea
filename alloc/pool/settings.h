/* What is fixed once a pool exists. Every part reads it, with no lock. */
#ifndef CLP_POOL_SETTINGS_H
#define CLP_POOL_SETTINGS_H

#include "device/device.h"

#include <clpool/pool.h>

enum { CLP_KINDS = CLP_KIND_PINNED + 1, CLP_DEFAULT_ALIGNMENT = 128 };

/* How the kinds of memory differ on any device. */
static const struct clp_kind_row {
    const char *name;
    bool has_handle;  /* each block is a cl_mem, at the base alignment */
    bool has_address; /* each block is a pointer, and a chunk may begin at any multiple of 128 */
    bool is_packed;   /* it may come from slabs, shards and arenas, and lie in a single chunk */
} clp_kinds[CLP_KINDS] = {
    [CLP_KIND_BUFFER] = {"buffer", .has_handle = true},
    [CLP_KIND_SLICE] = {"slice", .is_packed = true},
    [CLP_KIND_SVM] = {"SVM block", .has_address = true, .is_packed = true},
    [CLP_KIND_PINNED] = {"pinned block", .has_address = true},
};

/* How they differ on the pool's devices. */
typedef struct clp_kind_limits {
    uint64_t alignment;      /* of a chunk's first byte */
    uint64_t max_allocation; /* 0 for SVM where there is none */
    uint64_t max_plain;      /* the same, but 0 if every call must reach the debugging hooks */
    uint64_t single_chunk;   /* the size of its one chunk, or 0 if it may have many */
    uint64_t max_small;      /* the size up to which a chunk is small */
    uint64_t max_chunk;      /* that the device and the config allow */
} clp_kind_limits;

typedef struct clp_settings {
    clp_kind_limits kinds[CLP_KINDS];
    uint64_t max_crumb; /* see clp_plain_issue; 0 where memory is bounded, and every byte counts */
    uint64_t limit, device_memory, chunk_size;
    uint64_t guard_bytes;
    cl_context context; /* NULL if the device is simulated */
    cl_device_id *devices;
    size_t device_count;
    uint32_t quirks; /* of all those devices */
    clp_svm_grain grain;
    bool never_wait, whole_buffers, loose_sizes;
    char device_without_svm[CLP_NAME_BYTES];
} clp_settings;

/* The most that one lasting block may keep from other requests. */
static inline uint64_t clp_max_stranded(const clp_settings *settings)
{
    return settings->limit / 64;
}

#endif
