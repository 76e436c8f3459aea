/* The public calls for a pool as a whole. */
#include "pool/api/config.h"
#include "pool/collect.h"
#include "pool/inspect.h"
#include "pool/owned.h"
#include "pool/private.h"
#include "pool/store/chunk.h"

#include <stdio.h>

static const clp_pool_config defaults;

/* ---- Creating ------------------------------------------------------------------------------- */

/* A pool that lacks its backend. Even after a failure, `*result` is the caller's to destroy. */
static cl_int pool_new(const clp_pool_config *config, const clp_device_info *devices, size_t count,
                       clp_pool **result)
{
    clp_pool *const pool = *result = calloc(1, sizeof *pool);
    if (!pool)
        return clp_fail_host_memory("a pool");
    clp_mutex_init(&pool->owned.lock);
    pool->owned.references = 1;
    pool->shards.store = &pool->store;
    clp_list_init(&pool->caches.all);
    clp_order_init(&pool->order, &pool->store);
    return clp_store_init(&pool->store)
               ? clp_settings_init(&pool->store.settings, config, devices, count)
               : clp_fail_host_memory("a pool");
}

/* Each size class of each thread may leave a slab mostly empty, and each shard a lease. Under a
 * limit, either may cost an eighth of it. Those that come after are served as plain blocks. */
static void afford_threads(clp_pool *pool)
{
    clp_settings *const settings = &pool->store.settings;
    const uint64_t single = settings->kinds[CLP_KIND_SLICE].single_chunk;
    const uint64_t budget = (single ? single : settings->limit) / 8;
    const bool has_slabs =
        !settings->guard_bytes &&
        (!settings->chunk_size || settings->chunk_size >= 8 * (uint64_t)CLP_SLAB_BYTES);
    clp_caches_init(&pool->caches, pool, &pool->store, has_slabs ? budget / CLP_SLAB_BYTES : 0);
    pool->shards.left = budget / CLP_LEASE_BYTES;
    for (size_t kind = 0; kind < CLP_KINDS && !pool->store.debug; kind++)
        settings->kinds[kind].max_plain = settings->kinds[kind].max_allocation;
}

static clp_pool *pool_finish(clp_pool *pool, cl_int status, const char *trace, cl_int *err)
{
    if (status == CL_SUCCESS)
        status = clp_debug_create(pool->store.settings.guard_bytes, trace, pool->store.backend,
                                  &pool->store.growth, &pool->store.debug);
    clp_report(err, status);
    if (status != CL_SUCCESS) {
        clp_pool_destroy(pool);
        return NULL;
    }
    afford_threads(pool);
    return pool;
}

clp_pool *clp_pool_create(cl_context context, const clp_pool_config *config, cl_int *err)
{
    config = config ? config : &defaults;
    clp_pool *pool = NULL;
    clp_device_info *devices = NULL;
    size_t count = 0;
    cl_int status = clp_device_list_context(context, &devices, &count);
    if (status == CL_SUCCESS)
        status = pool_new(config, devices, count, &pool);
    free(devices);
    if (status == CL_SUCCESS) {
        pool->store.settings.context = context;
        const clp_opencl_settings driver =
            clp_settings_for_driver(&pool->store.settings, config->flags);
        status = clp_backend_create_opencl(&driver, &pool->store.backend);
    }
    return pool_finish(pool, status,
                       config->record ? config->record : clp_environment("CLPOOL_RECORD"), err);
}

clp_pool *clp_pool_create_simulated(const clp_simulated_device *devices, size_t count,
                                    const clp_pool_config *config, cl_int *err)
{
    config = config ? config : &defaults;
    clp_device_info *const infos = calloc(count, sizeof *infos);
    if (!infos)
        return pool_finish(NULL, clp_fail_host_memory("a pool"), NULL, err);
    uint64_t capacity = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const clp_simulated_device *const device = &devices[i];
        infos[i] = (clp_device_info){
            .id = clp_simulated_device_id(i),
            .base_alignment = clp_base_alignment_bytes(
                device->base_alignment_bits ? device->base_alignment_bits : 1024),
            .max_allocation = device->max_allocation ? device->max_allocation : UINT64_C(1) << 60,
            .global_memory = device->memory ? device->memory : UINT64_MAX,
            .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
            .shares_host_memory = !device->has_own_memory,
            .quirks = device->quirks,
        };
        snprintf(infos[i].name, sizeof infos[i].name, "simulated device %zu", i);
        capacity = device->spills ? capacity : clp_min(capacity, infos[i].global_memory);
    }
    clp_pool *pool = NULL;
    cl_int status = pool_new(config, infos, count, &pool);
    free(infos);
    if (status == CL_SUCCESS)
        status =
            clp_backend_create_simulated(capacity, CLP_DEFAULT_ALIGNMENT, &pool->store.backend);
    return pool_finish(pool, status, config->record, err);
}

/* ---- Trimming and destroying ---------------------------------------------------------------- */

size_t clp_pool_trim(clp_pool *pool, size_t keep_bytes)
{
    if (!pool)
        return 0;
    clp_store *const store = &pool->store;
    clp_lock_both(store);
    const uint64_t before = store->reserved;
    clp_chunks_unlist(store);
    bool sealed = false;
    for (uint32_t round = 0;; round++) {
        sealed |= clp_collect(pool, CLP_FULL_EFFORT);
        clp_collect_reserves(pool);
        clp_chunks_trim(store, keep_bytes);
        if (!sealed || !clp_order_will_progress(&pool->order, UINT64_MAX) ||
            store->reserved <= keep_bytes || round == CLP_MARKER_NAPS)
            break;
        clp_unlock(store);
        clp_nap(round);
        clp_lock(store);
    }
    if (clp_list_is_empty(&store->chunks))
        clp_blocks_reset(&store->blocks);
    const uint64_t released = before - store->reserved;
    clp_unlock_both(store);
    return (size_t)released;
}

void clp_pool_destroy(clp_pool *pool)
{
    if (!pool)
        return;
    clp_store *const store = &pool->store;
    clp_owned_close(pool);
    clp_effort effort = CLP_FULL_EFFORT;
    effort.horizon = UINT64_MAX;
    clp_lock_both(store);
    for (uint32_t round = 0;; round++) {
        clp_collect(pool, effort);
        if (!clp_order_will_progress(&pool->order, UINT64_MAX))
            break;
        clp_unlock_both(store); /* an event callback may yet free something */
        clp_nap(round);
        clp_lock_both(store);
    }
    clp_order_destroy(&pool->order);
    clp_unlock_both(store);

    clp_caches_destroy(&pool->caches);
    clp_lock_both(store);
    clp_chunks_destroy(store);
    clp_unlock_both(store);

    clp_debug_destroy(store->debug);
    if (store->backend)
        store->backend->destroy(store->backend);
    clp_shards_destroy(&pool->shards);
    clp_store_destroy(store);
    free(store->settings.devices);
    clp_owned_abandon(pool);
}

/* ---- Looking inside ------------------------------------------------------------------------- */

void clp_pool_get_stats(clp_pool *pool, clp_stats *stats)
{
    if (stats)
        *stats = (clp_stats){0};
    if (!stats || !pool)
        return;
    clp_lock(&pool->store);
    *stats = clp_snapshot(pool);
    clp_unlock(&pool->store);
}

cl_int clp_pool_walk(clp_pool *pool, clp_pool_visitor *visit, void *user)
{
    if (!pool || !visit)
        return clp_fail(CL_INVALID_VALUE, "the pool or the visitor is NULL");
    clp_walk_entry *entries = NULL;
    size_t count = 0;
    const cl_int status = clp_inspect_list(pool, &entries, &count);
    for (size_t i = 0; status == CL_SUCCESS && i < count && visit(user, &entries[i]); i++)
        continue;
    free(entries);
    return status;
}

cl_int clp_pool_check(clp_pool *pool)
{
    return pool ? clp_inspect_check(pool) : clp_fail_no_pool();
}
