#include "pool/fence.h"

#include "base/arith.h"

enum { PATIENCE = 8 };

bool clp_fence_set(clp_fence *fence)
{
    if (!fence->event) {
        cl_event marker = NULL;
        if (clEnqueueMarkerWithWaitList(fence->queue, 0, NULL, &marker) != CL_SUCCESS)
            return false;
        fence->event = marker;
        fence->flushed = false;
    }
    /* A command that nobody has flushed may never start. */
    if (fence->queue && !fence->flushed) {
        if (clFlush(fence->queue) != CL_SUCCESS)
            return false;
        fence->flushed = true;
        if (fence->trail)
            clEnqueueMarkerWithWaitList(fence->queue, 0, NULL, NULL);
    }
    return true;
}

static void release(cl_event *event)
{
    if (*event)
        clReleaseEvent(*event);
    *event = NULL;
}

static void release_events(clp_fence *fence)
{
    release(&fence->event);
    for (size_t i = 0; i < CLP_COUNT(fence->failed); i++)
        release(&fence->failed[i]);
}

static void set_event_aside(clp_fence *fence)
{
    cl_event *const place = &fence->failed[fence->failures % CLP_COUNT(fence->failed)];
    release(place);
    *place = fence->event;
    fence->event = NULL;
}

bool clp_fence_poll(clp_fence *fence, bool may_block)
{
    fence->dead = false;
    cl_int state = CL_QUEUED;
    const bool known =
        clp_fence_set(fence) && clGetEventInfo(fence->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                               sizeof state, &state, NULL) == CL_SUCCESS;
    if (known && state > CL_COMPLETE)
        return false;

    if (!known || (state != CL_COMPLETE && !fence->is_user_event)) {
        if (known && fence->queue)
            set_event_aside(fence);
        if (++fence->failures < PATIENCE || !may_block)
            return false;
        fence->dead = !fence->queue || clFinish(fence->queue) != CL_SUCCESS;
        if (fence->dead)
            return false;
    }
    release_events(fence);
    fence->failures = 0;
    return true;
}

void clp_fence_destroy(clp_fence *fence)
{
    release_events(fence);
    if (fence->queue)
        clReleaseCommandQueue(fence->queue);
}
