/* Finding out which pending frees are done. See lane.h. */
#include "pool/guard.h"
#include "pool/lane.h"

/* ---- Waiters -------------------------------------------------------------------------------- */

static size_t waiter_bytes(uint32_t capacity)
{
    return sizeof(clp_waiter) + capacity * sizeof(clp_fence);
}

static cl_int event_info(cl_event event, cl_event_info what, size_t size, void *value)
{
    return clp_driver(clGetEventInfo(event, what, size, value, NULL), "clGetEventInfo");
}

static cl_int waiter_watch(const clp_pool *pool, clp_waiter *waiter, cl_event event)
{
    if (!event)
        return clp_fail(CL_INVALID_EVENT, "an event to wait for is NULL");
    cl_context context = NULL;
    cl_command_queue queue = NULL;
    cl_int state = CL_QUEUED;
    cl_int status = event_info(event, CL_EVENT_CONTEXT, sizeof context, &context);
    if (status == CL_SUCCESS && context != pool->settings.context)
        status = clp_fail(CL_INVALID_CONTEXT, "an event is of another context than the pool");
    if (status == CL_SUCCESS)
        status = event_info(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state);
    if (status != CL_SUCCESS || state == CL_COMPLETE)
        return status;
    if (!pool->settings.passive)
        status = event_info(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue);
    if (status == CL_SUCCESS)
        status = clp_driver(clRetainEvent(event), "clRetainEvent");
    if (status != CL_SUCCESS)
        return status;
    clp_fence *const fence = &waiter->fences[waiter->count++];
    fence->event = event;
    fence->trail = pool->settings.finish_needs_unflushed;
    fence->is_user_event = !queue && !pool->settings.passive;
    if (queue &&
        (status = clp_driver(clRetainCommandQueue(queue), "clRetainCommandQueue")) == CL_SUCCESS)
        fence->queue = queue;
    return status;
}

cl_int clp_waiter_create(const clp_pool *pool, const cl_event *events, cl_uint count,
                         clp_waiter **result)
{
    enum { MAX_EVENTS = 1 << 20 };
    if (count > MAX_EVENTS || (count && !events))
        return clp_fail(CL_INVALID_EVENT_WAIT_LIST, "num_events is %u, but %s", count,
                        events ? "the most is 1048576" : "the list is NULL");
    clp_waiter *const waiter = calloc(1, waiter_bytes(count));
    if (!waiter)
        return clp_fail_bookkeeping();
    waiter->capacity = count;
    for (cl_uint i = 0; i < count; i++) {
        const cl_int status = waiter_watch(pool, waiter, events[i]);
        if (status != CL_SUCCESS) {
            clp_waiter_destroy(waiter);
            return status;
        }
    }
    *result = waiter;
    return CL_SUCCESS;
}

void clp_waiter_destroy(clp_waiter *waiter)
{
    for (uint32_t i = 0; waiter && i < waiter->count; i++)
        clp_fence_destroy(&waiter->fences[i]);
    free(waiter);
}

void clp_waiter_add(clp_pool *pool, clp_waiter *waiter, clp_node_id block, uint64_t ticket)
{
    waiter->block = block;
    waiter->ticket = ticket;
    waiter->next = pool->waiters;
    pool->waiters = waiter;
    pool->pending += clp_block(pool, block)->size;
    pool->metadata += waiter_bytes(waiter->capacity);
}

/* Polls every fence, so that each queue is flushed, and drops those that have passed. */
static void waiter_poll(clp_waiter *waiter, bool may_block)
{
    for (uint32_t i = waiter->count; i-- > 0;) {
        if (clp_fence_poll(&waiter->fences[i], may_block)) {
            clp_fence_destroy(&waiter->fences[i]);
            waiter->fences[i] = waiter->fences[--waiter->count];
        }
    }
}

static void waiter_finish(clp_pool *pool, clp_waiter *waiter)
{
    const clp_node *const block = clp_block(pool, waiter->block);
    pool->pending -= block->size;
    pool->metadata -= waiter_bytes(waiter->capacity);
    if (pool->settings.debug)
        clp_guard_check_late(pool, block);
    clp_block_return(pool, waiter->block);
    clp_waiter_destroy(waiter);
}

/* Frees push new waiters meanwhile, so the list is taken out while the driver is asked. */
static void collect_waiters(clp_pool *pool, bool may_block)
{
    clp_waiter *taken = pool->waiters;
    if (!taken)
        return;
    pool->waiters = NULL;
    clp_driver_begin(pool);
    for (clp_waiter *waiter = taken; waiter; waiter = waiter->next)
        waiter_poll(waiter, may_block);
    clp_driver_end(pool);

    while (taken) {
        clp_waiter *const waiter = taken;
        taken = waiter->next;
        if (waiter->count == 0 && !clp_lane_owing(pool, waiter->ticket)) {
            waiter_finish(pool, waiter);
        } else {
            waiter->next = pool->waiters;
            pool->waiters = waiter;
        }
    }
}

/* ---- Lanes ---------------------------------------------------------------------------------- */

static bool lane_poll(clp_pool *pool, clp_lane *lane, bool may_block)
{
    clp_driver_begin(pool);
    const bool passed = clp_fence_poll(&lane->fence, may_block);
    clp_driver_end(pool);
    if (passed) {
        lane->honoured = lane->fenced;
        clp_lane_retire(pool, lane);
    }
    return passed;
}

static bool collect_lane(clp_pool *pool, clp_lane *lane, bool may_block)
{
    const bool was_fenced = lane->fenced > lane->honoured;
    if ((was_fenced && !lane_poll(pool, lane, may_block)) || lane->issued == lane->honoured)
        return false;
    lane->fenced = lane->issued;
    lane->epoch = lane->issued + 1;
    if (!was_fenced)
        return !lane_poll(pool, lane, may_block);
    /* Straight after one fence has passed, the next is set but not polled. So a steady loop always
     * has one that is ripe at its next miss. If both were used up, that miss would find its new
     * marker not yet complete, and grow. */
    clp_driver_begin(pool);
    clp_fence_set(&lane->fence);
    clp_driver_end(pool);
    return true;
}

static void drop_settled_lanes(clp_pool *pool)
{
    clp_lane *settled = NULL;
    for (clp_lane **link = &pool->lanes; *link;) {
        clp_lane *const lane = *link;
        if (lane->issued > lane->honoured) {
            link = &lane->next;
            continue;
        }
        *link = lane->next;
        lane->next = settled;
        settled = lane;
    }
    while (settled) {
        clp_lane *const lane = settled;
        settled = lane->next;
        clp_lane_destroy(pool, lane);
    }
}

bool clp_collect(clp_pool *pool, bool may_block)
{
    bool fenced = false;
    /* Others only ever add lanes, at the head, so the walk survives dropping the lock. */
    for (clp_lane *lane = pool->lanes; lane; lane = lane->next)
        fenced |= collect_lane(pool, lane, may_block);
    collect_waiters(pool, may_block);
    drop_settled_lanes(pool);
    pool->lanes_before_collect = 2 * pool->lane_count + 8;
    return fenced;
}

bool clp_more_will_come(const clp_pool *pool)
{
    for (const clp_lane *lane = pool->lanes; lane; lane = lane->next)
        if (lane->issued > lane->honoured && !lane->fence.dead)
            return true;
    for (const clp_waiter *waiter = pool->waiters; waiter; waiter = waiter->next) {
        if (waiter->count == 0 && !clp_lane_owing(pool, waiter->ticket))
            return true;
        for (uint32_t i = 0; i < waiter->count; i++)
            if (!waiter->fences[i].dead)
                return true;
    }
    return false;
}

void clp_collect_abandon(clp_pool *pool)
{
    while (pool->waiters) {
        clp_waiter *const waiter = pool->waiters;
        pool->waiters = waiter->next;
        clp_waiter_destroy(waiter);
    }
    while (pool->lanes) {
        clp_lane *const lane = pool->lanes;
        pool->lanes = lane->next;
        clp_lane_destroy(pool, lane);
    }
}
