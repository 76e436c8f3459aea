/* User events. Oclgrind runs the queue in a flush, which may never end while one is open. One is
 * open until the program sets it, or releases it for the last time. */
#include "layer/layer.h"

#include <stdlib.h>

typedef struct event_record {
    table_entry entry;
    cl_uint references; /* the program's */
} event_record;

static table open_events;
static _Atomic size_t open_count;

bool event_any_open(void)
{
    return open_count != 0;
}

static void count_references(cl_event handle, int change, bool is_set)
{
    if (!event_any_open())
        return;
    layer_lock();
    event_record *const event = table_find(&open_events, handle);
    if (event && (is_set || (event->references += (cl_uint)change) == 0)) {
        table_remove(&open_events, &event->entry);
        open_count--;
        free(event);
    }
    layer_unlock();
}

HOOK(cl_event, clCreateUserEvent, cl_context context, cl_int *err)
{
    event_record *const event = malloc(sizeof *event);
    clp_report(err, CL_OUT_OF_HOST_MEMORY);
    cl_event handle = event ? below.clCreateUserEvent(context, err) : NULL;
    if (!handle) {
        free(event);
        return NULL;
    }
    event->references = 1;
    layer_lock();
    table_add(&open_events, &event->entry, handle);
    open_count++;
    layer_unlock();
    return handle;
}

HOOK(cl_int, clSetUserEventStatus, cl_event handle, cl_int state)
{
    /* After a failure, PoCL runs the later commands of a queue while earlier ones still wait. */
    if (state < 0) {
        layer_lock();
        pools_stop(DOUBT_FAILED_EVENT);
        layer_unlock();
    }
    /* A callback, or a thread that wakes, may release the event, and another get its handle. */
    const bool retained = below.clRetainEvent(handle) == CL_SUCCESS;
    const cl_int status = below.clSetUserEventStatus(handle, state);
    count_references(handle, 0, status == CL_SUCCESS);
    if (retained)
        below.clReleaseEvent(handle);
    return status;
}

HOOK(cl_int, clRetainEvent, cl_event handle)
{
    count_references(handle, 1, false);
    return below.clRetainEvent(handle);
}

HOOK(cl_int, clReleaseEvent, cl_event handle)
{
    count_references(handle, -1, false);
    return below.clReleaseEvent(handle);
}
