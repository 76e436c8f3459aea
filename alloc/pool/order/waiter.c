#include "pool/order/waiter.h"

enum { MAX_EVENTS = 1 << 20 };

static size_t waiter_bytes(uint32_t capacity)
{
    return sizeof(clp_waiter) + capacity * sizeof(clp_fence);
}

clp_waiter *clp_waiter_new(clp_lanes *lanes, uint32_t capacity)
{
    clp_waiter *const waiter = clp_meta_alloc(lanes->store, waiter_bytes(capacity));
    if (waiter)
        waiter->capacity = capacity;
    return waiter;
}

clp_waiter *clp_waiter_new_marker(clp_lanes *lanes, clp_lane *lane)
{
    clp_waiter *const waiter = clp_waiter_new(lanes, 1);
    if (waiter) {
        clp_lane_hold(lanes, lane);
        waiter->lane = lane;
        waiter->fences[waiter->count++].queue = lane->queue;
    }
    return waiter;
}

static void drop_fence(clp_lanes *lanes, clp_waiter *waiter, uint32_t i)
{
    const clp_fence fence = waiter->fences[i];
    waiter->fences[i] = waiter->fences[--waiter->count];
    if (fence.event) {
        clp_unlock(lanes->store);
        lanes->store->backend->release_event(fence.event);
        clp_lock(lanes->store);
    }
    clp_lane_close(lanes, clp_lane_find(lanes, fence.queue));
}

void clp_waiter_destroy(clp_lanes *lanes, clp_waiter *waiter)
{
    if (!waiter)
        return;
    while (waiter->count)
        drop_fence(lanes, waiter, waiter->count - 1);
    clp_meta_free(lanes->store, waiter, waiter_bytes(waiter->capacity));
}

/* Retains an event in `fence`, unless it is complete. It needs no lock. */
static cl_int look_at(const clp_store *store, cl_event event, clp_fence *fence,
                      cl_command_queue *queue)
{
    cl_int state = CL_QUEUED;
    cl_int status = event ? store->backend->retain_event(store->backend, event, queue)
                          : clp_fail(CL_INVALID_EVENT, "an event to wait for is NULL");
    if (status != CL_SUCCESS)
        return status;
    *fence = (clp_fence){.event = event, .is_user_event = !*queue};
    status = clp_driver(store->backend->query(event, &state), "clGetEventInfo");
    if (status == CL_SUCCESS && state == CL_COMPLETE)
        clp_fence_pass(store, fence);
    return status;
}

static cl_int add_fence(clp_lanes *lanes, clp_waiter *waiter, cl_event event)
{
    clp_fence *const fence = &waiter->fences[waiter->count];
    cl_command_queue queue = NULL;
    clp_unlock(lanes->store);
    cl_int status = look_at(lanes->store, event, fence, &queue);
    clp_lock(lanes->store);
    waiter->count += fence->event != NULL;
    const bool may_be_gone = lanes->store->settings.quirks & CLP_QUIRK_EVENT_OUTLIVES_QUEUE &&
                             !clp_lane_find(lanes, queue);
    clp_lane *lane = NULL;
    if (status == CL_SUCCESS && fence->event && queue && !may_be_gone)
        status = clp_lane_open(lanes, queue, &lane);
    fence->queue = lane ? queue : NULL;
    return status;
}

cl_int clp_waiter_watch(clp_lanes *lanes, const cl_event *events, cl_uint count,
                        clp_waiter **result)
{
    *result = NULL;
    if (count > MAX_EVENTS || !events)
        return clp_fail(CL_INVALID_EVENT_WAIT_LIST, "num_events is %u, but %s", count,
                        events ? "the most is 1048576" : "the list is NULL");
    clp_waiter *const waiter = clp_waiter_new(lanes, count);
    if (!waiter)
        return clp_fail_bookkeeping();
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < count && status == CL_SUCCESS; i++)
        status = add_fence(lanes, waiter, events[i]);
    if (status == CL_SUCCESS && waiter->count)
        *result = waiter;
    else
        clp_waiter_destroy(lanes, waiter);
    return status;
}

bool clp_waiter_poll(clp_lanes *lanes, clp_waiter *waiter, bool may_block)
{
    assert(clp_locked_both(lanes->store));
    for (uint32_t i = waiter->count; i-- > 0;) {
        clp_unlock(lanes->store);
        const bool passed = clp_fence_poll(lanes->store, &waiter->fences[i], may_block);
        clp_lock(lanes->store);
        if (passed)
            drop_fence(lanes, waiter, i);
    }
    return waiter->count == 0;
}
