#include "pool/fence.h"

#include "base/arith.h"

#include <stdatomic.h>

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

static void drop_event(clp_fence *fence)
{
    if (fence->event)
        clReleaseEvent(fence->event);
    fence->event = NULL;
}

/* PoCL 3.1 touches a failed event when each command that it waited for ends, and crashes if it is
 * gone. Nothing tells when the last has done so. So the process keeps its most recent failed
 * events. */
static void set_event_aside(clp_fence *fence)
{
    static _Atomic(cl_event) failed[256];
    static atomic_uint count;
    fence->event = atomic_exchange(&failed[count++ % CLP_COUNT(failed)], fence->event);
    drop_event(fence);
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
    drop_event(fence);
    fence->failures = 0;
    return true;
}

void clp_fence_destroy(clp_fence *fence)
{
    drop_event(fence);
    if (fence->queue)
        clReleaseCommandQueue(fence->queue);
}
