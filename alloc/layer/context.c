/* Contexts: what each one's driver is like, and when the program is done with it. */
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *notify_function)(const char *, const void *, size_t, void *);

static table contexts;

context_record *context_find(cl_context handle)
{
    return table_find(&contexts, handle);
}

bool context_any_alive(void)
{
    return contexts.count != 0;
}

void context_review(context_record *context)
{
    if (context->references)
        return;
    if (!context->queues) {
        table_remove(&contexts, &context->entry);
        zero_end(context);
        pools_end(context);
    } else if (!context->abandoned) {
        /* Only once: some programs keep just a queue, and borrow its context for each buffer. */
        context->abandoned = true;
        pools_give_back(context);
    }
}

/* Without a record, the context's memory comes from the driver. */
static cl_context enter(cl_context handle)
{
    context_record *const context = handle ? calloc(1, sizeof *context) : NULL;
    if (context) {
        context->references = 1;
        probe_context(handle, context);
        layer_lock();
        table_add(&contexts, &context->entry, handle);
        layer_unlock();
    }
    return handle;
}

static cl_context create(const cl_context_properties *properties, cl_uint count,
                         const cl_device_id *devices, notify_function notify, void *user,
                         cl_int *err)
{
    return enter(below.clCreateContext(properties, count, devices, notify, user, err));
}

static cl_context create_from_type(const cl_context_properties *properties, cl_device_type type,
                                   notify_function notify, void *user, cl_int *err)
{
    return enter(below.clCreateContextFromType(properties, type, notify, user, err));
}

static cl_int retain(cl_context handle)
{
    const cl_int status = below.clRetainContext(handle);
    layer_lock();
    context_record *const context = context_find(handle);
    if (context && status == CL_SUCCESS)
        context->references++;
    layer_unlock();
    return status;
}

static cl_int release(cl_context handle)
{
    layer_lock();
    context_record *const context = context_find(handle);
    if (context && context->references) {
        context->references--;
        context_review(context);
    }
    layer_unlock();
    return below.clReleaseContext(handle);
}

void context_settle(cl_context handle)
{
    layer_lock();
    const context_record *const context = context_find(handle);
    if (context && context->weights.event_in_queue)
        pools_give_back(context);
    layer_unlock();
}

static cl_int query(cl_context handle, cl_context_info name, size_t size, void *value, size_t *used)
{
    cl_int status = below.clGetContextInfo(handle, name, size, value, used);
    if (status != CL_SUCCESS || name != CL_CONTEXT_REFERENCE_COUNT || !value)
        return status;

    context_settle(handle);
    layer_lock();
    const context_record *const context = context_find(handle);
    cl_uint count = 0;
    status = below.clGetContextInfo(handle, name, sizeof count, &count, NULL);
    if (context && status == CL_SUCCESS) {
        count -= context->hidden;
        memcpy(value, &count, sizeof count);
    }
    layer_unlock();
    return status;
}

void context_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateContext = create;
    hooks->clCreateContextFromType = create_from_type;
    hooks->clRetainContext = retain;
    hooks->clReleaseContext = release;
    hooks->clGetContextInfo = query;
}
