/* The pool's state, shared by the files of this folder. docs/architecture.md has the overview.
 *
 * Locking. The ledger's `lock` guards everything here, and is held briefly. `growth` is taken
 * before it by whoever adds or releases a chunk, or looks at fences. Its holder drops `lock` around
 * driver calls that may take long or run callbacks, so a free, which takes only `lock`, never waits
 * for those. Unless a function says otherwise, its caller holds `lock`. */
#ifndef CLP_POOL_STATE_H
#define CLP_POOL_STATE_H

#include "base/error.h"
#include "base/list.h"
#include "base/lock.h"
#include "device/device.h"
#include "pool/backend.h"
#include "pool/debug/recorder.h"
#include "range/tlsf_fast.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CLP_KINDS = 3, CLP_DEFAULT_ALIGNMENT = 128, CLP_SHARDS = 32, CLP_REPORT_BYTES = 200 };

/* Not an error, and never seen by a user: nothing that the pool holds will do. It has no message.
 */
enum { CLP_NO_ROOM = 1 };

/* Each kind has a heap for each tier of sizes, so that a small block never pins a huge chunk, and
 * one for whole allocations. */
enum {
    CLP_TIERS = 3,
    CLP_TOP_TIER = CLP_TIERS - 1,
    CLP_WHOLE_TIER = CLP_TIERS,
    CLP_HEAPS = CLP_KINDS * (CLP_TIERS + 1)
};

typedef struct clp_heap {
    clp_kind kind;
    uint32_t tier;
    clp_bins *idle; /* holes that anyone may have; NULL until the first chunk */
    uint64_t chunks;
    uint64_t used, blocks;                /* taken from it */
    uint64_t recent_bytes, recent_blocks; /* of buffers, taken since it last grew */
    uint64_t peak_used, peak_blocks;      /* as seen whenever it grew */
    clp_link idle_chunks;                 /* those that are one idle hole, oldest first */
    uint64_t idle_bytes, idle_count;
} clp_heap;

typedef struct clp_chunk {
    clp_heap *heap;
    clp_kind kind;
    clp_memory memory;
    clp_node_id first;
    clp_node_id plugs; /* holes withheld while it can have no more sub-buffers */
    uint32_t live_handles;
    uint32_t kept_count, kept_capacity;
    struct clp_kept_handle *kept;
    clp_link in_pool, in_idle, in_keepers;
} clp_chunk;

/* Fixed at creation, and read with no lock. */
typedef struct clp_settings {
    cl_context context; /* NULL if the device is simulated */
    cl_device_id *devices;
    size_t device_count;
    uint64_t limit;
    uint64_t chunk_size;
    uint64_t max_crumb; /* see clp_cut_size; 0 where memory is bounded, and every byte may count */
    uint64_t tier_top[CLP_KINDS][CLP_TIERS - 1]; /* the largest block of each tier but the last */
    uint64_t alignment[CLP_KINDS];               /* of a chunk's first byte */
    uint64_t max_allocation[CLP_KINDS];          /* 0 for SVM where there is none */
    clp_svm_grain grain;
    char device_without_svm[CLP_NAME_BYTES];
    bool single_chunk, never_wait, whole_buffers, debug;
    bool watched; /* it debugs or records, so every call must take the general path */
    bool finish_needs_unflushed, overlap_crashes; /* see clp_device_info */
    bool passive;                                 /* see clp_pool_create_passive */
} clp_settings;

/* Blocks and holes, and the live ones among them, by place (index.h) and in sum. The pool has one
 * ledger, and each shard another. */
typedef struct clp_ledger {
    clp_brief_lock lock;
    clp_nodes nodes;
    struct {
        clp_node_id *buckets;
        uint32_t bits;
        uint32_t count;
    } index;

    /* Thread caches keep their own share of the pool's, so these alone may wrap below zero. */
    uint64_t requested, padding, blocks, allocations;
} clp_ledger;

struct clp_pool {
    clp_ledger ledger;
    uint64_t pending, reserved, peak_reserved, metadata, driver_allocations, sub_buffers;

    clp_heap heaps[CLP_HEAPS];
    clp_link chunks;  /* changed under both locks, so either will do for reading */
    clp_link keepers; /* the chunks that have kept handles, the longest so first */
    uint32_t kept_handles;
    struct {
        pthread_t first; /* to allocate or free a buffer */
        bool any, several;
    } buffer_threads;

    struct clp_lane *lanes;
    uint32_t lane_count, lanes_before_collect;
    uint64_t lane_serial;
    struct clp_waiter *waiters;

    clp_link caches;
    uint64_t classes_left; /* how many more size classes may hold slabs */
    uint64_t shards_left;
    uint32_t contention; /* see shard.h */

    pthread_mutex_t growth;
    cl_map_flags map_flags;             /* 0 unless the SVM is mapped; under `growth` */
    char late_damage[CLP_REPORT_BYTES]; /* the first guard found damaged after its free */

    /* Read with no lock, and so kept away from what is often written. */
    atomic_bool has_caches; /* has ever had one */
    _Atomic(struct clp_shard *) shards[1 + CLP_SHARDS];
    clp_backend *backend;
    clp_recorder *recorder;
    clp_settings settings;
};

static inline void clp_lock(clp_pool *pool)
{
    clp_brief_acquire(&pool->ledger.lock);
}

static inline void clp_unlock(clp_pool *pool)
{
    clp_brief_release(&pool->ledger.lock);
}

static inline void clp_lock_both(clp_pool *pool)
{
    pthread_mutex_lock(&pool->growth);
    clp_lock(pool);
}

static inline void clp_unlock_both(clp_pool *pool)
{
    clp_unlock(pool);
    pthread_mutex_unlock(&pool->growth);
}

/* The holder of both locks puts these around a slow driver call. Pointers to nodes do not survive
 * them. A debug pool keeps the lock, because guards are reached under it and need a stable mapping.
 */
static inline void clp_driver_begin(clp_pool *pool)
{
    if (!pool->settings.debug)
        clp_unlock(pool);
}

static inline void clp_driver_end(clp_pool *pool)
{
    if (!pool->settings.debug)
        clp_lock(pool);
}

/* Zeroed host memory that counts as metadata. */
static inline void *clp_meta_alloc(clp_pool *pool, size_t size)
{
    void *const memory = calloc(1, size);
    pool->metadata += memory ? size : 0;
    return memory;
}

static inline void clp_meta_free(clp_pool *pool, void *memory, size_t size)
{
    pool->metadata -= memory ? size : 0;
    free(memory);
}

static inline cl_int clp_fail_bookkeeping(void)
{
    return clp_fail_host_memory("the pool's bookkeeping");
}

static inline cl_int clp_fail_no_pool(void)
{
    return clp_fail(CL_INVALID_VALUE, "the pool is NULL");
}

/* ---- config.c; these need no lock ----------------------------------------------------------- */

/* Checks a config against the devices of its context. The caller frees `settings->devices`. */
cl_int clp_settings_init(clp_settings *settings, const clp_pool_config *config,
                         const clp_device_info *devices, size_t count);

clp_opencl_settings clp_settings_for_driver(const clp_settings *settings, cl_mem_flags flags);

bool clp_settings_has_device(const clp_settings *settings, cl_device_id device);

/* Fails unless there is a pool, and it has SVM. */
cl_int clp_require_svm(const clp_pool *pool);

#endif
