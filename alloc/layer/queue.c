/* Queues: how far each is known to have got, and the markers that blocks wait for. */
#include "layer/layer.h"

#include <assert.h>
#include <stdlib.h>

typedef struct marker {
    struct marker *next;
    cl_event event;
    uint64_t time; /* it follows the queue's commands up to this time */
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
    cl_uint blockers;  /* threads in a blocking call on it */
    uint64_t newest;   /* the time of its last command */
    uint64_t done;     /* its commands up to this time are complete */
    uint64_t marked;   /* those up to this time are complete, or have a marker behind them */
    uint64_t wanted;   /* those up to this time are what the waiting blocks wait for */
    uint64_t gathered; /* towards the next marker, in bytes */
    clp_link waiting;  /* blocks, in the order of their coming */
    marker *first, *last;
    cl_uint markers;
} queue_record;

static table open_queues;
static queue_record *queues;
static uint64_t queues_made, now;

/* ---- Progress ------------------------------------------------------------------------------- */

static bool may_be_using(const queue_record *queue, const memory_record *block)
{
    return queue->context == block->owner &&
           (block->use.queue == queue->number || block->use.queue == ANY_QUEUE) &&
           clp_min(block->use.time, queue->newest) > queue->done;
}

static queue_record *user_of(const memory_record *block)
{
    queue_record *queue = queues;
    while (queue && !may_be_using(queue, block))
        queue = queue->next;
    return queue;
}

bool queue_may_be_using(const memory_record *block)
{
    return user_of(block) != NULL;
}

/* Takes out the first waiting block, if it is no longer used or `regardless`. */
static memory_record *next_waiting(queue_record *queue, bool regardless)
{
    memory_record *const block = CLP_OWNER(queue->waiting.next, memory_record, link);
    if (clp_list_is_empty(&queue->waiting) || (!regardless && may_be_using(queue, block)))
        return NULL;
    clp_list_remove(&block->link);
    return block;
}

static void advance(queue_record *queue, uint64_t time)
{
    queue->done = clp_max(queue->done, time);
    queue->marked = clp_max(queue->marked, time);
    while (queue->first && queue->first->time <= queue->done) {
        marker *const passed = queue->first;
        queue->first = passed->next;
        queue->markers--;
        queue->context->hidden -= queue->context->event_in_context;
        driver_put_off(RELEASE_EVENT, passed->event, NULL);
        free(passed);
    }
    for (memory_record *block = NULL; (block = next_waiting(queue, false));)
        pools_place(block);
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
    queue->marked = added->time = time;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    queue->markers++;
    queue->context->hidden += queue->context->event_in_context;
    return true;
}

static void mark_gathered(queue_record *queue)
{
    if (queue->wanted > queue->marked && !queue->blockers && mark(queue) && !event_any_open() &&
        !queue->context->weak_finish)
        driver_put_off(FLUSH, queue->entry.handle, NULL);
}

void queue_mark_all(void)
{
    for (queue_record *queue = queues; queue; queue = queue->next)
        mark_gathered(queue);
}

bool queue_hold(memory_record *block, uint64_t batch)
{
    enum { MOST_GATHERED = 16 }; /* blocks */
    queue_record *const queue = user_of(block);
    if (!queue)
        return false;
    clp_list_append(&queue->waiting, &block->link);
    if (queue->wanted <= queue->marked)
        queue->gathered = 0;
    queue->wanted = clp_max(queue->wanted, clp_min(block->use.time, queue->newest));
    queue->gathered += clp_max(block->size, batch / MOST_GATHERED);
    if (queue->gathered >= batch)
        mark_gathered(queue);
    return true;
}

void queue_drop_waiting(const context_record *context, void (*destroy)(memory_record *))
{
    for (queue_record *queue = queues; queue; queue = queue->next) {
        if (context && queue->context != context)
            continue;
        queue->wanted = 0;
        for (memory_record *block = NULL; (block = next_waiting(queue, true));)
            destroy(block);
    }
}

void queue_poll(const context_record *ending)
{
    for (queue_record **link = &queues; *link;) {
        queue_record *const queue = *link;
        if (ending && queue->context == ending)
            advance(queue, now);
        for (cl_int state = 0; queue->first && (state = driver_poll(queue->first->event)) <= 0;) {
            if (state != CL_COMPLETE)
                pools_stop(DOUBT_RESOURCES);
            advance(queue, queue->first->time);
        }
        if (queue->references || queue->first) {
            link = &queue->next;
        } else {
            assert(clp_list_is_empty(&queue->waiting));
            *link = queue->next;
            free(queue);
        }
    }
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
    return (last_use){.time = now, .queue = ANY_QUEUE};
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
    queue_mark_all();
    pools_enforce_limit();
}

/* ---- The program's calls -------------------------------------------------------------------- */

/* A queue that gets no record stops the pooling when it is first used. */
static cl_command_queue enter(cl_command_queue handle, cl_context context)
{
    layer_lock();
    queue_record *queue = table_find(&open_queues, handle);
    if (queue) { /* there is only one default device queue, however often it is created */
        queue->references++;
    } else if (handle && (queue = malloc(sizeof *queue))) {
        *queue = (queue_record){.next = queues,
                                .context = context_find(context),
                                .number = ++queues_made,
                                .references = 1};
        clp_list_init(&queue->waiting);
        queues = queue;
        table_add(&open_queues, &queue->entry, handle);
        if (queue->context)
            queue->context->queues++;
    }
    layer_unlock();
    return handle;
}

HOOK(cl_command_queue, clCreateCommandQueue, cl_context context, cl_device_id device,
     cl_command_queue_properties properties, cl_int *err)
{
    return enter(below.clCreateCommandQueue(context, device, properties, err), context);
}

HOOK(cl_command_queue, clCreateCommandQueueWithProperties, cl_context context, cl_device_id device,
     const cl_queue_properties *properties, cl_int *err)
{
    return enter(below.clCreateCommandQueueWithProperties(context, device, properties, err),
                 context);
}

HOOK(cl_int, clRetainCommandQueue, cl_command_queue handle)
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
    if (context && context->blocks && queue->newest > queue->marked)
        mark(queue);
    queue->references = 0;
    table_remove(&open_queues, &queue->entry);
    queue_poll(NULL);
    if (context && --context->queues == 0)
        context_review(context);
}

HOOK(cl_int, clReleaseCommandQueue, cl_command_queue handle)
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

HOOK(cl_int, clGetCommandQueueInfo, cl_command_queue handle, cl_command_queue_info name,
     size_t size, void *value, size_t *used)
{
    if (name != CL_QUEUE_REFERENCE_COUNT || !value)
        return below.clGetCommandQueueInfo(handle, name, size, value, used);
    cl_context context = NULL; /* on PoCL an idle buffer keeps its last event, and so a queue */
    below.clGetCommandQueueInfo(handle, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    context_settle(context);
    layer_lock();
    const queue_record *const queue = table_find(&open_queues, handle);
    const cl_int status = below.clGetCommandQueueInfo(handle, name, size, value, used);
    if (queue && queue->context && status == CL_SUCCESS)
        *(cl_uint *)value -= queue->markers * queue->context->event_in_queue;
    layer_unlock();
    return status;
}

HOOK(cl_int, clFinish, cl_command_queue handle)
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
