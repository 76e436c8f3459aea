#include "pool/fence.h"

#include "base/arith.h"

#include <time.h>

enum { PATIENCE = 8 };

/* Reads the state of the fence's event, making one first if need be. False if a call fails. */
static bool read_state(clp_fence *fence, cl_int *state)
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
    }
    return clGetEventInfo(fence->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *state, state,
                          NULL) == CL_SUCCESS;
}

static void drop_event(clp_fence *fence)
{
    if (fence->event)
        clReleaseEvent(fence->event);
    fence->event = NULL;
}

clp_fence_state clp_fence_poll(clp_fence *fence, bool may_block)
{
    cl_int state = CL_QUEUED;
    const bool known = read_state(fence, &state);
    if (known && state > CL_COMPLETE)
        return CLP_FENCE_WAITING;

    if (!known || (state != CL_COMPLETE && !fence->is_user_event)) {
        if (known && fence->queue)
            drop_event(fence);
        if (++fence->failures < PATIENCE || !may_block)
            return CLP_FENCE_WAITING;
        if (!fence->queue || clFinish(fence->queue) != CL_SUCCESS)
            return CLP_FENCE_DEAD;
    }
    drop_event(fence);
    fence->failures = 0;
    return CLP_FENCE_PASSED;
}

void clp_fence_destroy(clp_fence *fence)
{
    drop_event(fence);
    if (fence->queue)
        clReleaseCommandQueue(fence->queue);
}

void clp_nap(uint32_t round)
{
    const struct timespec time = {.tv_nsec = 16000L << clp_min(round, 6)};
    nanosleep(&time, NULL);
}
