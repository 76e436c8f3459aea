/* Creating, trimming and destroying a pool. */
#include "pool/cache.h"
#include "pool/heap.h"
#include "pool/index.h"
#include "pool/lane.h"
#include "pool/shard.h"

#include <stdio.h>

static const clp_pool_config defaults;

/* Each size class of each thread may leave a slab mostly empty, and each shard a span. Under a
 * limit, either may cost an eighth of it. Those that come after are served as plain blocks of the
 * pool. */
static uint64_t cache_budget(const clp_settings *settings)
{
    const uint64_t single = clp_single_chunk_size(settings, CLP_KIND_SLICE);
    return (single ? single : settings->limit) / 8;
}

static uint64_t affordable_classes(const clp_settings *settings)
{
    if (settings->debug || (settings->chunk_size && settings->chunk_size < 8 * CLP_SLAB_BYTES))
        return 0;
    return cache_budget(settings) / CLP_SLAB_BYTES;
}

/* A pool that lacks only its backend. Even after a failure, `*result` is the caller's to destroy.
 */
static cl_int pool_new(const clp_pool_config *config, const clp_device_info *devices, size_t count,
                       clp_pool **result)
{
    clp_pool *const pool = *result = calloc(1, sizeof *pool);
    if (!pool)
        return clp_fail_host_memory("a pool");
    pthread_mutex_init(&pool->growth, NULL);
    clp_list_init(&pool->chunks);
    clp_list_init(&pool->caches);
    clp_list_init(&pool->keepers);
    for (uint32_t i = 0; i < CLP_HEAPS; i++) {
        pool->heaps[i].kind = (clp_kind)(i / (CLP_TIERS + 1));
        pool->heaps[i].tier = i % (CLP_TIERS + 1);
        clp_list_init(&pool->heaps[i].idle_chunks);
    }
    const cl_int status = clp_settings_init(&pool->settings, config, devices, count);
    if (status != CL_SUCCESS)
        return status;
    clp_tiers_init(&pool->settings);
    pool->classes_left = affordable_classes(&pool->settings);
    pool->shards_left = cache_budget(&pool->settings) / CLP_SPAN_BYTES;
    return clp_ledger_reset(&pool->ledger) ? CL_SUCCESS : clp_fail_host_memory("a pool");
}

static clp_pool *pool_finish(clp_pool *pool, cl_int status, const char *trace, cl_int *err)
{
    if (status == CL_SUCCESS && trace && *trace) {
        pool->settings.watched = true;
        status = clp_recorder_open(trace, &pool->recorder);
    }
    clp_report(err, status);
    if (status == CL_SUCCESS)
        return pool;
    clp_pool_destroy(pool);
    return NULL;
}

static clp_pool *create_on_driver(cl_context context, const clp_pool_config *config, bool passive,
                                  const char *trace, cl_int *err)
{
    clp_pool *pool = NULL;
    clp_device_info *devices = NULL;
    size_t count = 0;
    cl_int status = clp_device_list_context(context, &devices, &count);
    if (status == CL_SUCCESS)
        status = pool_new(config, devices, count, &pool);
    free(devices);
    if (status == CL_SUCCESS) {
        pool->settings.context = context;
        pool->settings.passive = passive;
        const clp_opencl_settings driver = clp_settings_for_driver(&pool->settings, config->flags);
        status = clp_backend_create_opencl(&driver, &pool->backend);
    }
    return pool_finish(pool, status, trace, err);
}

clp_pool *clp_pool_create(cl_context context, const clp_pool_config *config, cl_int *err)
{
    config = config ? config : &defaults;
    /* secure_getenv: a privileged program must not write to a file that its caller names. */
    const char *const trace = config->record ? config->record : secure_getenv("CLPOOL_RECORD");
    return create_on_driver(context, config, false, trace, err);
}

clp_pool *clp_pool_create_passive(cl_context context, const clp_pool_config *config, cl_int *err)
{
    return create_on_driver(context, config ? config : &defaults, true, NULL, err);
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
            .svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        };
        snprintf(infos[i].name, sizeof infos[i].name, "simulated device %zu", i);
        capacity = device->memory ? clp_min(capacity, device->memory) : capacity;
    }
    clp_pool *pool = NULL;
    cl_int status = pool_new(config, infos, count, &pool);
    free(infos);
    if (status == CL_SUCCESS)
        status = clp_backend_create_simulated(capacity, CLP_DEFAULT_ALIGNMENT, &pool->backend);
    return pool_finish(pool, status, config->record, err);
}

size_t clp_pool_trim(clp_pool *pool, size_t keep_bytes)
{
    if (!pool)
        return 0;
    clp_lock_both(pool);
    const uint64_t before = pool->reserved;
    bool fenced = false;
    for (uint32_t round = 0;; round++) {
        fenced |= clp_collect(pool, false);
        clp_caches_drain(pool, true);
        clp_shards_recall(pool, true);
        clp_chunks_trim(pool, keep_bytes);
        if (!fenced || !clp_more_will_come(pool) || pool->reserved <= keep_bytes ||
            round == CLP_MARKER_NAPS)
            break;
        clp_driver_begin(pool);
        clp_nap(round);
        clp_driver_end(pool);
    }
    if (clp_list_is_empty(&pool->chunks))
        clp_ledger_reset(&pool->ledger);
    const uint64_t released = before - pool->reserved;
    clp_unlock_both(pool);
    return (size_t)released;
}

void clp_pool_destroy(clp_pool *pool)
{
    if (!pool)
        return;
    clp_lock_both(pool);
    for (uint32_t round = 0; !pool->settings.passive; round++) {
        clp_collect(pool, true);
        if (!clp_more_will_come(pool))
            break;
        clp_unlock_both(pool); /* an event callback may yet free something */
        clp_nap(round);
        clp_lock_both(pool);
    }
    clp_collect_abandon(pool);
    clp_unlock_both(pool);

    clp_caches_destroy(pool);
    clp_lock_both(pool);
    clp_chunks_destroy(pool);
    clp_unlock_both(pool);

    if (pool->recorder)
        clp_recorder_close(pool->recorder, pool);
    if (pool->backend)
        pool->backend->destroy(pool->backend);
    clp_shards_destroy(pool);
    clp_ledger_destroy(&pool->ledger);
    pthread_mutex_destroy(&pool->growth);
    free(pool->settings.devices);
    free(pool);
}
