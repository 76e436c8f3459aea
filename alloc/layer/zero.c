/* Zeroing memory that is reused. A buffer is filled in a queue of the layer's own, and the
 * program's commands wait for that on the device. To wait on the host would hang a program that
 * creates a buffer in a callback, since PoCL calls back on the threads that run commands. */
#include "layer/layer.h"

#include <string.h>

static const cl_uint zero;
static _Atomic size_t unfinished; /* contexts that have a `zeroed`; it is read without the lock */

/* On a CPU a pattern of one byte becomes memset, which on PoCL is six times as fast as words. */
static size_t pattern_size(const memory_record *block)
{
    return block->owner->on_cpu || block->size % sizeof zero ? 1 : sizeof zero;
}

void zero_forget(context_record *context, bool regardless)
{
    if (!context->zeroed || (!regardless && driver_poll(context->zeroed) > CL_COMPLETE))
        return;
    driver_put_off(RELEASE_EVENT, context->zeroed, NULL);
    context->zeroed = NULL;
    context->hidden -= context->event_in_context;
    unfinished--;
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
    driver_put_off(FLUSH, context->zeroing, NULL);
    if (!enqueued)
        return false;
    unfinished++; /* first, so that no other thread ever sees 0 in between */
    zero_forget(context, true);
    context->zeroed = filled;
    context->hidden += context->event_in_context;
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
    if (!unfinished)
        return CL_SUCCESS;
    cl_context handle = NULL;
    const cl_int status =
        below.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof handle, &handle, NULL);
    layer_lock();
    context_record *const context = context_find(handle);
    if (context)
        zero_forget(context, false);
    if (context && context->zeroed)
        below.clRetainEvent(*zeroed = context->zeroed);
    layer_unlock();
    return status;
}
