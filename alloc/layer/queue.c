/* Queues: how far each is known to have got, and the markers that tell the pools the rest. */
#include "base/arith.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

/* It outlasts the program's last reference while it has a marker. The layer never retains a queue
 * for longer than a call, as some drivers finish a queue when they destroy it. */
typedef struct queue_record {
    table_entry entry;
    struct queue_record *next;
    context_record *context; /* NULL if it has no record */
    uint64_t number;
    cl_uint references;
    cl_uint blockers; /* threads in a blocking call on it */
    uint64_t newest;  /* the time of its last command */
    uint64_t done;    /* its commands up to this time are complete */
    cl_event marker;  /* the last, or NULL */
    uint64_t marked;  /* the time up to which that covers */
} queue_record;

static table open_queues;
static queue_record *queues;
static uint64_t queues_made;
static uint64_t now;

/* Room for a marker from each queue. */
static cl_event *fence;
static size_t queue_count;

/* While one is not set, a wait may never end; nor may a flush on Oclgrind, which runs the queue. */
static _Atomic uint64_t open_user_events;

/* ---- Progress ------------------------------------------------------------------------------- */

static void drop_marker(queue_record *queue)
{
    if (queue->marker)
        clReleaseEvent(queue->marker);
    queue->marker = NULL;
}

static void advance(queue_record *queue, uint64_t time)
{
    if (time > queue->done)
        queue->done = time;
    if (queue->marked <= queue->done)
        drop_marker(queue);
}

static void poll_marker(queue_record *queue)
{
    cl_int state = CL_QUEUED;
    if (queue->marker)
        below.clGetEventInfo(queue->marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                             NULL);
    if (state == CL_COMPLETE)
        advance(queue, queue->marked);
}

static bool is_marked(const queue_record *queue, uint64_t time)
{
    return queue->marker && queue->marked >= time;
}

static bool mark(queue_record *queue)
{
    cl_event marker = NULL;
    if (!queue->references ||
        clEnqueueMarkerWithWaitList(queue->entry.handle, 0, NULL, &marker) != CL_SUCCESS)
        return false;
    drop_marker(queue);
    queue->marker = marker;
    queue->marked = queue->newest;
    *driver_marker_covers(marker) = (last_use){.time = queue->marked, .queue = queue->number};
    return true;
}

last_use queue_note_command(cl_command_queue handle)
{
    queue_record *const queue = table_find(&open_queues, handle);
    if (!queue) {
        pools_stop(DOUBT_UNKNOWN_QUEUE);
        return (last_use){0};
    }
    queue->newest = ++now;
    return (last_use){.time = queue->newest, .queue = queue->number};
}

static const queue_record *queue_of(last_use use)
{
    const queue_record *queue = queues;
    while (queue && queue->number != use.queue)
        queue = queue->next;
    return queue;
}

bool queue_has_finished(last_use use)
{
    const queue_record *const queue = queue_of(use);
    return queue ? use.time <= queue->done : use.queue != SEVERAL_QUEUES;
}

/* For the pools, which ask only about our markers. Rusticl's can still say that they are submitted
 * after clFinish has returned, and there may be no later call in which to ask again. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the headers' names vary */
cl_int clGetEventInfo(cl_event marker, cl_event_info name, size_t size, void *value, size_t *used)
{
    const last_use covered = *driver_marker_covers(marker);
    const queue_record *const queue = queue_of(covered);
    if (name != CL_EVENT_COMMAND_EXECUTION_STATUS || !queue || covered.time > queue->done)
        return below.clGetEventInfo(marker, name, size, value, used);
    *(cl_int *)value = CL_COMPLETE;
    return CL_SUCCESS;
}

uint64_t queue_begin_blocking(cl_command_queue handle)
{
    queue_record *const queue = table_find(&open_queues, handle);
    if (queue)
        queue->blockers++;
    return now;
}

void queue_end_blocking(cl_command_queue handle, uint64_t finished)
{
    queue_record *const queue = table_find(&open_queues, handle);
    if (queue && queue->blockers) {
        queue->blockers--;
        advance(queue, finished);
    }
    memory_free_parked();
    pools_enforce_limit();
}

bool queue_is_in_order(cl_command_queue queue)
{
    cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    return !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

void queue_prune(const context_record *ending)
{
    for (queue_record **link = &queues; *link;) {
        queue_record *const queue = *link;
        if (!queue->references)
            poll_marker(queue);
        if (queue->references || (queue->marker && queue->context != ending)) {
            link = &queue->next;
            continue;
        }
        *link = queue->next;
        queue_count--;
        drop_marker(queue);
        free(queue);
    }
}

fence_result queue_fence(const context_record *context, last_use use, cl_uint *count,
                         const cl_event **markers)
{
    cl_uint found = 0;
    for (queue_record *queue = queues; queue; queue = queue->next) {
        const uint64_t time = clp_min(use.time, queue->newest);
        if (queue->context != context || time <= queue->done ||
            (use.queue != queue->number && use.queue != SEVERAL_QUEUES))
            continue;
        poll_marker(queue);
        if (time <= queue->done)
            continue;
        if (!is_marked(queue, time)) {
            if (queue->blockers)
                return FENCE_LATER;
            if (!mark(queue))
                return FENCE_FAILED;
            if (!open_user_events && !context->traits.weak_finish)
                driver_flush(queue->entry.handle);
        }
        fence[found++] = queue->marker;
    }
    *count = found;
    *markers = fence;
    return FENCE_READY;
}

void queue_poll(void)
{
    memory_free_parked();
    for (queue_record *queue = queues; queue; queue = queue->next)
        poll_marker(queue);
    queue_prune(NULL);
    pools_trim(NULL, SIZE_MAX);
}

void queue_await_markers(void)
{
    for (const queue_record *queue = queues; queue && !open_user_events; queue = queue->next)
        if (queue->marker)
            driver_wait(queue->marker);
}

/* ---- The program's calls -------------------------------------------------------------------- */

/* A queue that gets no record stops the pooling when it is first used. */
static void add_record(cl_command_queue handle, cl_context context)
{
    cl_event *const room = realloc(fence, (queue_count + 1) * sizeof *room);
    if (room)
        fence = room;
    queue_record *const queue = room ? malloc(sizeof *queue) : NULL;
    if (!queue)
        return;
    *queue = (queue_record){
        .next = queues, .context = context_find(context), .number = ++queues_made, .references = 1};
    queues = queue;
    queue_count++;
    table_add(&open_queues, &queue->entry, handle);
    if (queue->context)
        queue->context->queues++;
}

static cl_command_queue enter(cl_command_queue handle, cl_context context)
{
    layer_lock();
    queue_record *const known = table_find(&open_queues, handle);
    if (known) /* there is only one default device queue, however often it is created */
        known->references++;
    else if (handle)
        add_record(handle, context);
    layer_unlock();
    return handle;
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties properties, cl_int *err)
{
    return enter(below.clCreateCommandQueue(context, device, properties, err), context);
}

static cl_command_queue create_with_properties(cl_context context, cl_device_id device,
                                               const cl_queue_properties *properties, cl_int *err)
{
    return enter(below.clCreateCommandQueueWithProperties(context, device, properties, err),
                 context);
}

static cl_int retain(cl_command_queue handle)
{
    layer_lock();
    queue_record *const queue = table_find(&open_queues, handle);
    if (queue)
        queue->references++;
    layer_unlock();
    return below.clRetainCommandQueue(handle);
}

/* This is the last chance to put a marker behind the queue's commands. */
static void close_queue(queue_record *queue)
{
    context_record *const context = queue->context;
    if (context && queue->newest > queue->done &&
        (context->blocks[MEMORY_BUFFER] || context->blocks[MEMORY_SVM]) &&
        !is_marked(queue, queue->newest) && !mark(queue))
        pools_stop(DOUBT_RESOURCES);
    queue->references = 0;
    table_remove(&open_queues, &queue->entry);
    queue_poll();
    if (context) {
        context->queues--;
        context_review(context);
    }
}

static cl_int release(cl_command_queue handle)
{
    layer_lock();
    queue_record *const queue = table_find(&open_queues, handle);
    if (queue && queue->references == 1)
        close_queue(queue);
    else if (queue)
        queue->references--;
    layer_unlock();
    return below.clReleaseCommandQueue(handle);
}

static cl_int query(cl_command_queue handle, cl_command_queue_info name, size_t size, void *value,
                    size_t *used)
{
    cl_int status = below.clGetCommandQueueInfo(handle, name, size, value, used);
    if (status != CL_SUCCESS || name != CL_QUEUE_REFERENCE_COUNT || !value)
        return status;

    cl_context context = NULL;
    clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    context_settle(context);
    layer_lock();
    const queue_record *const queue = table_find(&open_queues, handle);
    cl_uint count = 0;
    status = below.clGetCommandQueueInfo(handle, name, sizeof count, &count, NULL);
    if (queue && queue->context && status == CL_SUCCESS) {
        count -= driver_weigh(handle, queue->context->traits.in_queue);
        memcpy(value, &count, sizeof count);
    }
    layer_unlock();
    return status;
}

static cl_int finish(cl_command_queue handle)
{
    layer_lock();
    const queue_record *const queue = table_find(&open_queues, handle);
    const context_record *const context = queue ? queue->context : NULL;
    const bool weak = context && context->traits.can_pool && context->traits.weak_finish;
    const uint64_t time = queue_begin_blocking(handle);
    layer_unlock();

    /* With a command to flush, even a weak finish waits. */
    const bool proves =
        !weak || below.clEnqueueMarkerWithWaitList(handle, 0, NULL, NULL) == CL_SUCCESS;
    const cl_int status = below.clFinish(handle);
    layer_lock();
    queue_end_blocking(handle, proves && status == CL_SUCCESS ? time : 0);
    layer_unlock();
    return status;
}

static cl_event create_user_event(cl_context context, cl_int *err)
{
    cl_event event = below.clCreateUserEvent(context, err);
    if (event)
        open_user_events++;
    return event;
}

/* After a failure, PoCL runs the later commands of a queue while earlier ones still wait. */
static cl_int set_user_event(cl_event event, cl_int state)
{
    if (state < 0) {
        layer_lock();
        pools_stop(DOUBT_FAILED_EVENT);
        layer_unlock();
    }
    const cl_int status = below.clSetUserEventStatus(event, state);
    if (status == CL_SUCCESS)
        open_user_events--;
    return status;
}

void queue_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateCommandQueue = create;
    hooks->clCreateCommandQueueWithProperties = create_with_properties;
    hooks->clRetainCommandQueue = retain;
    hooks->clReleaseCommandQueue = release;
    hooks->clGetCommandQueueInfo = query;
    hooks->clFinish = finish;
    hooks->clCreateUserEvent = create_user_event;
    hooks->clSetUserEventStatus = set_user_event;
}
