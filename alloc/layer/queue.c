/* Queues: how far each is known to have got, and the markers that blocks wait for. */
#include "base/arith.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

typedef struct waiter {
    struct waiter *next;
    memory_record *block;
} waiter;

typedef struct marker {
    struct marker *next;
    cl_event event;
    uint64_t time; /* it follows the queue's commands up to this time */
    waiter *waiters;
} marker;

/* It outlasts the program's last reference while it has a marker. The layer never retains a
 * program's queue, because on AMD's and Intel's drivers the last release waits for its commands.
 * Nor does it use one that the program has released, which a marker does not keep alive everywhere.
 */
typedef struct queue_record {
    table_entry entry;
    struct queue_record *next;
    context_record *context; /* NULL if it has no record */
    uint64_t number;
    cl_uint references;
    cl_uint blockers; /* threads in a blocking call on it */
    uint64_t newest;  /* the time of its last command */
    uint64_t done;    /* its commands up to this time are complete */
    marker *first, *last;
    cl_uint markers;
} queue_record;

static table open_queues;
static queue_record *queues;
static uint64_t queues_made;
static uint64_t now;
static uint64_t orphaned; /* when a user event was last released without being set */

/* ---- Progress ------------------------------------------------------------------------------- */

static void advance(queue_record *queue, uint64_t time)
{
    queue->done = clp_max(queue->done, time);
    while (queue->first && queue->first->time <= queue->done) {
        marker *const passed = queue->first;
        queue->first = passed->next;
        queue->markers--;
        queue->context->hidden -= queue->context->weights.event;
        driver_put_off(CHORE_RELEASE_EVENT, passed->event, NULL);
        for (waiter *each = passed->waiters, *following = NULL; each; each = following) {
            following = each->next;
            pools_end_wait(each->block);
            free(each);
        }
        free(passed);
    }
}

static void poll_markers(queue_record *queue)
{
    for (cl_int state = 0; queue->first && (state = driver_poll(queue->first->event)) <= 0;) {
        if (state != CL_COMPLETE)
            pools_stop(DOUBT_RESOURCES);
        advance(queue, queue->first->time);
    }
}

static bool is_marked(const queue_record *queue, uint64_t time)
{
    return queue->first && queue->last->time >= clp_min(time, queue->newest);
}

static bool mark(queue_record *queue)
{
    marker *const added = queue->references ? calloc(1, sizeof *added) : NULL;
    const uint64_t time = now;
    if (!added || below.clEnqueueMarkerWithWaitList(queue->entry.handle, 0, NULL, &added->event) !=
                      CL_SUCCESS) {
        free(added);
        pools_stop(DOUBT_RESOURCES);
        return false;
    }
    added->time = time;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    queue->markers++;
    queue->context->hidden += queue->context->weights.event;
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

last_use queue_all_commands(void)
{
    return (last_use){.time = now, .queue = SEVERAL_QUEUES};
}

bool queue_has_finished(last_use use)
{
    const queue_record *queue = queues;
    while (queue && queue->number != use.queue)
        queue = queue->next;
    return queue ? use.time <= queue->done : use.queue != SEVERAL_QUEUES;
}

uint64_t queue_begin_blocking(cl_command_queue handle)
{
    queue_record *const queue = table_find(&open_queues, handle);
    if (queue)
        queue->blockers++;
    return now;
}

/* This does not ask the markers: rusticl's can say that they are only submitted after a finish. */
void queue_end_blocking(cl_command_queue handle, uint64_t finished)
{
    queue_record *const queue = table_find(&open_queues, handle);
    if (queue && queue->blockers) {
        queue->blockers--;
        advance(queue, finished);
    }
    pools_tidy();
}

static bool may_be_using(const queue_record *queue, const memory_record *block)
{
    return queue->context == block->owner &&
           (block->use.queue == queue->number || block->use.queue == SEVERAL_QUEUES) &&
           clp_min(block->use.time, queue->newest) > queue->done;
}

static void add_wait(queue_record *queue, memory_record *block)
{
    if (!is_marked(queue, block->use.time)) {
        if (!mark(queue))
            return;
        if (!event_any_open() && !queue->context->weak_finish)
            driver_put_off(CHORE_FLUSH, queue->entry.handle, NULL);
    }
    waiter *const added = malloc(sizeof *added);
    if (!added) {
        pools_stop(DOUBT_RESOURCES);
        return;
    }
    *added = (waiter){.next = queue->last->waiters, .block = block};
    queue->last->waiters = added;
    block->waits++;
}

bool queue_add_waits(memory_record *block)
{
    for (const queue_record *queue = queues; queue; queue = queue->next)
        if (queue->blockers && may_be_using(queue, block) && !is_marked(queue, block->use.time))
            return false;
    for (queue_record *queue = queues; queue; queue = queue->next) {
        /* Before each new marker, so that finished ones cannot pile up. */
        if (may_be_using(queue, block) && !is_marked(queue, block->use.time))
            poll_markers(queue);
        if (may_be_using(queue, block))
            add_wait(queue, block);
    }
    return true;
}

void queue_poll(const context_record *ending)
{
    for (queue_record **link = &queues; *link;) {
        queue_record *const queue = *link;
        if (ending && queue->context == ending)
            advance(queue, now);
        poll_markers(queue);
        if (queue->references || queue->first) {
            link = &queue->next;
        } else {
            *link = queue->next;
            free(queue);
        }
    }
}

void queue_note_orphan(void)
{
    orphaned = ++now;
}

void queue_await_markers(void)
{
    for (const queue_record *queue = queues; queue && !event_any_open(); queue = queue->next) {
        if (queue->first && queue->done >= orphaned) {
            below.clRetainEvent(queue->last->event);
            driver_put_off(CHORE_WAIT, queue->last->event, NULL);
            driver_put_off(CHORE_RELEASE_EVENT, queue->last->event, NULL);
        }
    }
}

/* ---- The program's calls -------------------------------------------------------------------- */

/* A queue that gets no record stops the pooling when it is first used. */
static void add_record(cl_command_queue handle, cl_context context)
{
    queue_record *const queue = malloc(sizeof *queue);
    if (!queue)
        return;
    *queue = (queue_record){.next = queues,
                            .context = context_find(context),
                            .number = ++queues_made,
                            .references = 1,
                            .done = now};
    queues = queue;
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
    if (context && context->blocks && queue->newest > queue->done && !is_marked(queue, now))
        mark(queue);
    queue->references = 0;
    table_remove(&open_queues, &queue->entry);
    pools_tidy();
    queue_poll(NULL);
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
    below.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    context_settle(context);
    layer_lock();
    const queue_record *const queue = table_find(&open_queues, handle);
    cl_uint count = 0;
    status = below.clGetCommandQueueInfo(handle, name, sizeof count, &count, NULL);
    if (queue && queue->context && status == CL_SUCCESS) {
        count -= queue->markers * queue->context->weights.event_in_queue;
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
    const bool weak = context && context->can_pool && context->weak_finish;
    const uint64_t time = queue_begin_blocking(handle);
    layer_unlock();

    /* With a command to flush, even a weak finish waits. The program's own commands go first, or
     * rusticl may complete their events after the marker's. */
    const bool proves =
        !weak || (below.clFlush(handle) == CL_SUCCESS &&
                  below.clEnqueueMarkerWithWaitList(handle, 0, NULL, NULL) == CL_SUCCESS);
    const cl_int status = below.clFinish(handle);
    layer_lock();
    queue_end_blocking(handle, proves && status == CL_SUCCESS ? time : 0);
    layer_unlock();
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
}
