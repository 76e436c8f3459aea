#include "pool/backend/simulated.h"

#include "base/error.h"
#include "base/lock.h"

#include <assert.h>
#include <stdlib.h>

typedef struct simulator {
    clp_backend backend;
    uint64_t available, alignment, next_address;
    atomic_uintptr_t handles; /* chunks are created one at a time, but handles are not */
} simulator;

typedef struct simulated_event {
    clp_simulated_queue *queue;
    uint64_t command, number;
    atomic_uint references;
} simulated_event;

/* Every call passes through here, so that tests and fuzzing hold the pool to its rule. */
static void *entered(void *object)
{
    assert(!clp_brief_locks_held);
    return object;
}

static cl_int succeed(void *object)
{
    entered(object);
    return CL_SUCCESS;
}

/* ---- Queues and events ---------------------------------------------------------------------- */

static clp_simulated_queue *queue_of(cl_command_queue queue)
{
    return entered(queue);
}

static cl_int describe_queue(clp_backend *backend, cl_command_queue queue, cl_device_id *device,
                             bool *in_order)
{
    *device = clp_simulated_device_id(0);
    *in_order = !queue_of(queue)->out_of_order;
    return succeed(backend);
}

static cl_int flush(cl_command_queue queue)
{
    queue_of(queue)->events_flushed = queue_of(queue)->events_made;
    return CL_SUCCESS;
}

static void run_until(clp_simulated_queue *queue, uint64_t command)
{
    flush(clp_simulated_handle(queue));
    if (queue->done < command) {
        queue->stalls++;
        queue->done = command;
    }
}

static cl_int finish(cl_command_queue queue)
{
    run_until(queue_of(queue), queue_of(queue)->enqueued);
    return CL_SUCCESS;
}

static cl_int retain_queue(cl_command_queue queue)
{
    queue_of(queue)->references++;
    return CL_SUCCESS;
}

static cl_int release_queue(cl_command_queue queue)
{
    queue_of(queue)->references--;
    return CL_SUCCESS;
}

static bool is_last_reference(cl_command_queue queue)
{
    return queue_of(queue)->references == 1;
}

cl_event clp_simulated_event(clp_simulated_queue *queue)
{
    simulated_event *const event = malloc(sizeof *event);
    if (event) {
        *event = (simulated_event){queue, queue->enqueued, ++queue->events_made, 1};
        queue->events++;
    }
    return (cl_event)(void *)event;
}

clp_simulated_queue *clp_simulated_event_queue(cl_event event)
{
    return ((simulated_event *)(void *)event)->queue;
}

cl_int clp_simulated_release(cl_event handle)
{
    simulated_event *const event = entered(handle);
    if (--event->references == 0) {
        event->queue->events--;
        free(event);
    }
    return CL_SUCCESS;
}

static cl_int mark(cl_command_queue queue, cl_event *marker)
{
    return !marker || (*marker = clp_simulated_event(queue_of(queue))) ? CL_SUCCESS
                                                                       : CL_OUT_OF_HOST_MEMORY;
}

static cl_int barrier(cl_command_queue queue)
{
    return succeed(queue);
}

static cl_int retain_event(clp_backend *backend, cl_event handle, cl_command_queue *queue)
{
    simulated_event *const event = entered(handle);
    event->references++;
    *queue = event->queue->is_user ? NULL : clp_simulated_handle(event->queue);
    return succeed(backend);
}

static cl_int query(cl_event handle, cl_int *state)
{
    const simulated_event *const event = entered(handle);
    clp_simulated_queue *const queue = event->queue;
    queue->queries++;
    if (queue->on_query)
        queue->on_query(queue);
    if (!queue->is_user && event->number > queue->events_flushed)
        *state = CL_QUEUED;
    else if (event->command > queue->done)
        *state = queue->failing ? CL_OUT_OF_RESOURCES : CL_SUBMITTED;
    else
        *state = CL_COMPLETE;
    return CL_SUCCESS;
}

static cl_int wait_for(cl_event handle)
{
    const simulated_event *const event = entered(handle);
    event->queue->waits++;
    run_until(event->queue, event->command);
    return CL_SUCCESS;
}

/* ---- Memory --------------------------------------------------------------------------------- */

static cl_int create_handle(clp_backend *backend, cl_mem parent, uint64_t offset, uint64_t size,
                            cl_mem *handle)
{
    (void)parent, (void)offset, (void)size;
    simulator *const self = entered(backend);
    *handle = (cl_mem)(16 * ++self->handles);
    return CL_SUCCESS;
}

static cl_int release_handle(cl_mem handle)
{
    return succeed(handle);
}

/* As Wine does. */
static cl_int set_destructor(cl_mem handle, clp_destructor *destructor, void *user)
{
    (void)handle, (void)destructor, (void)user;
    return clp_driver(CL_INVALID_OPERATION, "clSetMemObjectDestructorCallback");
}

static cl_int create(clp_backend *backend, clp_memory *memory)
{
    simulator *const self = entered(backend);
    const bool has_address = memory->kind >= CLP_KIND_SVM;
    if (memory->size > self->available ||
        (has_address && self->next_address + memory->size > UINTPTR_MAX / 2))
        return clp_fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the simulated device is full");
    self->available -= memory->size;
    if (!has_address)
        return create_handle(backend, NULL, 0, memory->size, &memory->buffer);
    memory->address = self->next_address;
    self->next_address += clp_align_up(memory->size + 1, self->alignment);
    return CL_SUCCESS;
}

static void release(clp_backend *backend, const clp_memory *memory)
{
    simulator *const self = entered(backend);
    self->available += memory->size;
}

static cl_int copy(clp_backend *backend, cl_command_queue queue, cl_mem from, cl_mem to,
                   uint64_t size)
{
    (void)from, (void)to, (void)size;
    if (queue)
        queue_of(queue)->enqueued++;
    return succeed(backend);
}

static cl_int map(clp_backend *backend, clp_memory *range, cl_map_flags flags)
{
    range->mapped = flags != 0;
    return succeed(backend);
}

static cl_int bind(clp_backend *backend, cl_kernel kernel, void *const *pointers, size_t count)
{
    (void)kernel, (void)pointers, (void)count;
    return succeed(backend);
}

static void destroy(clp_backend *backend)
{
    free(backend);
}

cl_int clp_backend_create_simulated(uint64_t capacity, uint64_t alignment, clp_backend **backend)
{
    simulator *const self = calloc(1, sizeof *self);
    if (!self)
        return clp_fail_host_memory("a pool");
    self->backend = (clp_backend){
        .create = create,
        .create_handle = create_handle,
        .set_destructor = set_destructor,
        .copy = copy,
        .barrier = barrier,
        .map = map,
        .bind = bind,
        .describe_queue = describe_queue,
        .retain_event = retain_event,
        .release = release,
        .release_handle = release_handle,
        .retain_queue = retain_queue,
        .release_queue = release_queue,
        .is_last_reference = is_last_reference,
        .mark = mark,
        .flush = flush,
        .finish = finish,
        .query = query,
        .wait = wait_for,
        .release_event = clp_simulated_release,
        .destroy = destroy,
    };
    self->available = capacity;
    self->alignment = alignment;
    self->next_address = CLP_MIB + alignment;
    *backend = &self->backend;
    return CL_SUCCESS;
}
