#include "pool/order/lane.h"

static cl_int require_served(const clp_lane *lane)
{
    return lane->is_served ? CL_SUCCESS
                           : clp_fail(CL_INVALID_DEVICE,
                                      "the queue's device is not among the config's devices");
}

static cl_int describe(clp_store *store, clp_lane *lane)
{
    cl_device_id device = NULL;
    clp_unlock(store);
    const cl_int status =
        store->backend->describe_queue(store->backend, lane->queue, &device, &lane->in_order);
    clp_lock(store);
    for (size_t i = 0; i < store->settings.device_count; i++)
        lane->is_served |= store->settings.devices[i] == device;
    return status;
}

cl_int clp_queue_check(clp_lanes *lanes, cl_command_queue queue)
{
    const clp_lane *const known = clp_lane_find(lanes, queue);
    if (known)
        return require_served(known);
    clp_lane lane = {.queue = queue};
    const cl_int status = describe(lanes->store, &lane);
    return status == CL_SUCCESS ? require_served(&lane) : status;
}

static void lane_free(clp_store *store, clp_lane *lane)
{
    cl_command_queue queue = lane->queue;
    clp_holes_destroy(store, &lane->holes);
    clp_meta_free(store, lane->slots, sizeof *lane->slots);
    clp_meta_free(store, lane, sizeof *lane);
    clp_unlock(store);
    store->backend->release_queue(queue);
    clp_lock(store);
}

static cl_int lane_new(clp_store *store, cl_command_queue queue, clp_lane **result)
{
    clp_lane *const lane = clp_meta_alloc(store, sizeof *lane);
    if (!lane)
        return clp_fail_bookkeeping();
    *lane = (clp_lane){.queue = queue, .users = 1};
    cl_int status = describe(store, lane);
    if (status == CL_SUCCESS) {
        clp_unlock(store);
        status = clp_driver(store->backend->retain_queue(queue), "clRetainCommandQueue");
        clp_lock(store);
    }
    if (status == CL_SUCCESS)
        *result = lane;
    else
        clp_meta_free(store, lane, sizeof *lane);
    return status;
}

cl_int clp_lane_open(clp_lanes *lanes, cl_command_queue queue, clp_lane **result)
{
    clp_lane *made = NULL;
    *result = NULL;
    cl_int status = clp_lane_find(lanes, queue) ? CL_SUCCESS : lane_new(lanes->store, queue, &made);
    if (status != CL_SUCCESS)
        return status;
    /* Another thread may have made one meanwhile. */
    if ((*result = clp_lane_find(lanes, queue))) {
        clp_lane_hold(lanes, *result);
    } else if (made && clp_map_add(&lanes->by_queue, (uintptr_t)queue, made)) {
        clp_list_append(&lanes->all, &made->in_all);
        *result = made;
        return CL_SUCCESS;
    } else {
        status = clp_fail_bookkeeping();
    }
    if (made)
        lane_free(lanes->store, made);
    return status;
}

cl_int clp_lane_open_served(clp_lanes *lanes, cl_command_queue queue, clp_lane **result)
{
    *result = NULL;
    cl_int status = queue ? clp_lane_open(lanes, queue, result) : CL_SUCCESS;
    if (*result && (status = require_served(*result))) {
        clp_lane_close(lanes, *result);
        *result = NULL;
    }
    lanes->last = *result ? *result : lanes->last;
    return status;
}

void clp_lane_destroy(clp_lanes *lanes, clp_lane *lane)
{
    assert(clp_locked_both(lanes->store));
    clp_lane_hold(lanes, lane); /* which takes it off the unused list */
    lanes->last = NULL;
    clp_list_remove(&lane->in_all);
    clp_map_remove(&lanes->by_queue, (uintptr_t)lane->queue);
    lane_free(lanes->store, lane);
}
