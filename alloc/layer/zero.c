/* Zeroing memory that is reused. A buffer is filled in a queue of the layer's own, and the
 * program's commands wait for that on the device. To wait on the host would hang a program that
 * creates a buffer in a callback, since PoCL calls back on the threads that run commands. */
#include "layer/layer.h"

#include <string.h>

static const cl_uint zero;

/* The contexts that have a `zeroed`, and whether there are any, which is read without the lock. */
static clp_link unfinished = {&unfinished, &unfinished};
static atomic_bool any_unfinished;

/* On a CPU a pattern of one byte becomes memset, which on PoCL is six times as fast as words. */
static size_t pattern_size(const memory_record *block)
{
    return block->owner->on_cpu || block->size % sizeof zero ? 1 : sizeof zero;
}

static void drop_event(context_record *context)
{
    if (!context->zeroed)
        return;
    driver_put_off(CHORE_RELEASE_EVENT, context->zeroed, NULL);
    context->zeroed = NULL;
    context->hidden -= context->weights.event;
    clp_list_remove(&context->unfinished);
}

void zero_poll(void)
{
    for (clp_link *link = unfinished.next; link != &unfinished;) {
        context_record *const context = CLP_OWNER(link, context_record, unfinished);
        link = link->next;
        if (driver_poll(context->zeroed) <= CL_COMPLETE)
            drop_event(context);
    }
    any_unfinished = !clp_list_is_empty(&unfinished);
}

bool zero_buffer(const memory_record *block)
{
    context_record *const context = block->owner;
    cl_event filled = NULL;
    if (!context->zeroing)
        return true;
    /* The fill's own event would keep the buffer alive on rusticl. */
    const bool enqueued =
        below.clEnqueueFillBuffer(context->zeroing, block->entry.handle, &zero, pattern_size(block),
                                  0, (size_t)block->size, 0, NULL, NULL) == CL_SUCCESS &&
        below.clEnqueueBarrierWithWaitList(context->zeroing, 0, NULL, &filled) == CL_SUCCESS;
    driver_put_off(CHORE_FLUSH, context->zeroing, NULL);
    if (!enqueued)
        return false;
    drop_event(context);
    context->zeroed = filled;
    clp_list_append(&unfinished, &context->unfinished);
    any_unfinished = true;
    context->hidden += context->weights.event;
    return true;
}

/* The host may use SVM with no command at all. */
bool zero_svm(const memory_record *block)
{
    cl_command_queue queue = block->owner->zeroing;
    if (!queue)
        return true;
    if (block->owner->on_cpu || block->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) {
        memset(block->entry.handle, 0, (size_t)block->size);
        return true;
    }
    cl_event filled = NULL;
    if (below.clEnqueueSVMMemFill(queue, block->entry.handle, &zero, pattern_size(block),
                                  (size_t)block->size, 0, NULL, &filled) != CL_SUCCESS)
        return false;
    const cl_int status = below.clWaitForEvents(1, &filled);
    below.clReleaseEvent(filled);
    return status == CL_SUCCESS;
}

cl_int zero_pending(cl_command_queue queue, cl_event *zeroed)
{
    *zeroed = NULL;
    if (!any_unfinished)
        return CL_SUCCESS;
    cl_context handle = NULL;
    const cl_int status =
        below.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof handle, &handle, NULL);
    layer_lock();
    zero_poll();
    const context_record *const context = context_find(handle);
    if (context && context->zeroed)
        below.clRetainEvent(*zeroed = context->zeroed);
    layer_unlock();
    return status;
}

void zero_end(context_record *context)
{
    drop_event(context);
    if (context->zeroing)
        driver_put_off(CHORE_RELEASE_QUEUE, context->zeroing, NULL);
}
