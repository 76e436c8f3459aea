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
    if (status != CL_SUCCESS)
        return status;
    clRetainEvent(event);
    if (queue)
        clRetainCommandQueue(queue);
    waiter->fences[waiter->count++] = (clp_fence){
        .queue = queue, .event = event, .is_user_event = !queue && !pool->settings.passive};
    return CL_SUCCESS;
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
static clp_fence_state waiter_poll(clp_waiter *waiter, bool may_block)
{
    clp_fence_state worst = CLP_FENCE_PASSED;
    for (uint32_t i = waiter->count; i-- > 0;) {
        const clp_fence_state state = clp_fence_poll(&waiter->fences[i], may_block);
        worst = state > worst ? state : worst;
        if (state == CLP_FENCE_PASSED) {
            clp_fence_destroy(&waiter->fences[i]);
            waiter->fences[i] = waiter->fences[--waiter->count];
        }
    }
    return worst;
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
static void collect_waiters(clp_pool *pool, bool may_block, clp_harvest *harvest)
{
    clp_waiter *taken = pool->waiters;
    if (!taken)
        return;
    pool->waiters = NULL;
    clp_driver_begin(pool);
    for (clp_waiter *waiter = taken; waiter; waiter = waiter->next)
        harvest->more |= waiter_poll(waiter, may_block) == CLP_FENCE_WAITING;
    clp_driver_end(pool);

    harvest->more |= pool->waiters != NULL;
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

static clp_fence_state lane_poll(clp_pool *pool, clp_lane *lane, bool may_block)
{
    clp_driver_begin(pool);
    const clp_fence_state state = clp_fence_poll(&lane->fence, may_block);
    clp_driver_end(pool);
    if (state == CLP_FENCE_PASSED) {
        lane->honoured = lane->fenced;
        clp_lane_retire(pool, lane);
    }
    return state;
}

static void collect_lane(clp_pool *pool, clp_lane *lane, bool may_block, clp_harvest *harvest)
{
    clp_fence_state state = CLP_FENCE_PASSED;
    if (lane->fenced > lane->honoured)
        state = lane_poll(pool, lane, may_block);
    /* Later frees are fenced now, whether or not they are needed, so that they are there for the
     * next miss. A loop that only ever fenced what it then lacked would keep growing. */
    if (state == CLP_FENCE_PASSED && lane->issued > lane->honoured) {
        lane->fenced = lane->issued;
        lane->epoch = lane->issued + 1;
        state = lane_poll(pool, lane, may_block);
        harvest->fenced |= state == CLP_FENCE_WAITING;
    }
    harvest->more |= state != CLP_FENCE_DEAD && lane->issued > lane->honoured;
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

clp_harvest clp_collect(clp_pool *pool, bool may_block)
{
    clp_harvest harvest = {0};
    /* Others only ever add lanes, at the head, so the walk survives dropping the lock. */
    for (clp_lane *lane = pool->lanes; lane; lane = lane->next)
        collect_lane(pool, lane, may_block, &harvest);
    collect_waiters(pool, may_block, &harvest);
    drop_settled_lanes(pool);
    pool->lanes_before_collect = 2 * pool->lane_count + 8;
    return harvest;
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
