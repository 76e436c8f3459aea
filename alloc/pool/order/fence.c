#include "pool/order/fence.h"

/* In polls: with a marker that keeps failing, and with an event that may never be flushed. */
enum { PATIENCE = 8, LONG_PATIENCE = 64 };

bool clp_fence_set(const clp_store *store, clp_fence *fence)
{
    const clp_backend *const backend = store->backend;
    if (!fence->event) {
        cl_event marker = NULL;
        if (backend->mark(fence->queue, &marker) != CL_SUCCESS)
            return false;
        fence->event = marker;
        fence->flushed = false;
    }
    /* A command that nobody has flushed may never start. */
    if (fence->queue && !fence->flushed) {
        if (backend->flush(fence->queue) != CL_SUCCESS)
            return false;
        fence->flushed = true;
        if (store->settings.quirks & CLP_QUIRK_FINISH_NEEDS_UNFLUSHED)
            backend->mark(fence->queue, NULL); /* or the user's clFinish would not wait */
    }
    return true;
}

static void drop_event(const clp_store *store, clp_fence *fence)
{
    if (fence->event)
        store->backend->release_event(fence->event);
    fence->event = NULL;
}

/* PoCL 3.1 touches a failed event when each command that it waited for ends, and crashes if it is
 * gone. Nothing tells when the last has done so. So the process keeps its most recent failed
 * events, if they are a real driver's. */
static void set_event_aside(const clp_store *store, clp_fence *fence)
{
    static _Atomic(cl_event) failed[256];
    static atomic_uint count;
    if (store->settings.context)
        fence->event = atomic_exchange(&failed[count++ % CLP_COUNT(failed)], fence->event);
    drop_event(store, fence);
}

/* OpenCL promises that the commands' writes can be seen after a wait, and not after a query. */
void clp_fence_pass(const clp_store *store, clp_fence *fence)
{
    if (!fence->is_user_event)
        store->backend->wait(fence->event);
    drop_event(store, fence);
}

bool clp_fence_poll(const clp_store *store, clp_fence *fence, bool may_block)
{
    assert(!clp_brief_locks_held);
    fence->dead = false;
    cl_int state = CL_QUEUED;
    const bool known =
        clp_fence_set(store, fence) && store->backend->query(fence->event, &state) == CL_SUCCESS;
    if (known && state > CL_COMPLETE) {
        /* With no queue to flush, only a wait is sure to start its command. */
        if (may_block && !fence->queue && !fence->is_user_event &&
            ++fence->failures >= LONG_PATIENCE)
            store->backend->wait(fence->event);
        return false;
    }
    if (known && (state == CL_COMPLETE || !fence->queue)) {
        clp_fence_pass(store, fence);
        return true;
    }
    if (known)
        set_event_aside(store, fence);
    if (++fence->failures < PATIENCE || !may_block)
        return false;
    fence->dead = !fence->queue || store->backend->finish(fence->queue) != CL_SUCCESS;
    if (!fence->dead)
        drop_event(store, fence);
    return !fence->dead;
}
