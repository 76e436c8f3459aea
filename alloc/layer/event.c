/* User events. While one is open, a wait may never end; nor may a flush on Oclgrind, which runs the
 * queue. One is open until the program sets it, or releases it for the last time. */
#include "base/error.h"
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

static void forget(event_record *event)
{
    table_remove(&open_events, &event->entry);
    open_count--;
    free(event);
}

static cl_event create(cl_context context, cl_int *err)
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

static cl_int set(cl_event handle, cl_int state)
{
    /* After a failure, PoCL runs the later commands of a queue while earlier ones still wait. */
    if (state < 0) {
        layer_lock();
        pools_stop(DOUBT_FAILED_EVENT);
        layer_unlock();
    }
    /* A callback, or a thread that this wakes, may release the event, and another get its handle.
     */
    const bool retained = below.clRetainEvent(handle) == CL_SUCCESS;
    const cl_int status = below.clSetUserEventStatus(handle, state);
    layer_lock();
    event_record *const event = table_find(&open_events, handle);
    if (event && status == CL_SUCCESS)
        forget(event);
    layer_unlock();
    if (retained)
        below.clReleaseEvent(handle);
    return status;
}

static void count_reference(cl_event handle, int change)
{
    if (!event_any_open())
        return;
    layer_lock();
    event_record *const event = table_find(&open_events, handle);
    if (event && (event->references += (cl_uint)change) == 0) {
        forget(event);
        queue_note_orphan();
    }
    layer_unlock();
}

static cl_int retain(cl_event handle)
{
    count_reference(handle, 1);
    return below.clRetainEvent(handle);
}

static cl_int release(cl_event handle)
{
    count_reference(handle, -1);
    return below.clReleaseEvent(handle);
}

void event_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateUserEvent = create;
    hooks->clSetUserEventStatus = set;
    hooks->clRetainEvent = retain;
    hooks->clReleaseEvent = release;
}
