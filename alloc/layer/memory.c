/* Buffers, and the lifetime of all memory. The layer's reference to a block stands for all of the
 * program's, so the driver never hears of those. Anything else is only watched. */
#include "layer/layer.h"

#include <stdlib.h>

typedef void(CL_CALLBACK *destructor_function)(cl_mem, void *);

static table objects, svm_allocations;

static table *table_of(const memory_record *memory)
{
    return memory->kind == MEMORY_SVM ? &svm_allocations : &objects;
}

memory_record *memory_find(cl_mem handle)
{
    return table_find(&objects, handle);
}

memory_record *memory_find_svm(const void *pointer)
{
    return table_find(&svm_allocations, pointer);
}

memory_record *memory_block(memory_record *memory)
{
    while (memory && !memory->owner)
        memory = memory->parent;
    return memory && !memory->spare ? memory : NULL;
}

static void add(memory_record *memory, void *handle)
{
    /* SVM that was never freed may have gone with its context, and its address have come back. */
    table_remove(table_of(memory), table_find(table_of(memory), handle));
    table_add(table_of(memory), &memory->entry, handle);
    memory_record *const block = memory_block(memory);
    if (block) {
        block->exposed = true;
        /* For a buffer with sub-buffers, PoCL 7 makes hidden ones to cover the gaps. They keep
         * events, and so queues, until the buffer is destroyed. */
        block->single_use |= memory->kind == MEMORY_BUFFER;
    }
    if (memory->parent) {
        memory->parent->dependants++;
        return;
    }
    if (memory->outcome == OUTCOME_GREW)
        memory->outcome = pools_adopt(memory);
    report_allocation(memory);
}

void *memory_enter(const memory_record *request, void *handle, cl_mem parent)
{
    if (!handle)
        return NULL;
    layer_lock();
    memory_record *const source = memory_find(parent);
    const bool is_known = source ? !source->spare : !parent;
    memory_record *const memory = is_known ? malloc(sizeof *memory) : NULL;
    if (memory) {
        *memory = *request;
        memory->references = 1;
        memory->parent = source;
        add(memory, handle);
    } else if (is_known) {
        pools_stop(DOUBT_RESOURCES);
    }
    layer_unlock();
    return handle;
}

void memory_forget(memory_record *memory)
{
    table_remove(table_of(memory), &memory->entry);
    free(memory);
}

void memory_note_use(cl_mem handle, last_use use)
{
    memory_record *const block = memory_block(memory_find(handle));
    if (!block)
        return;
    if (block->use.queue != use.queue && queue_may_be_using(block))
        use.queue = ANY_QUEUE;
    block->use = use;
    block->exposed = true;
}

void memory_review(memory_record *memory)
{
    while (memory && !memory->references && !memory->dependants) {
        memory_record *const parent = memory->parent;
        if (parent)
            parent->dependants--;
        else
            report_release(memory);
        if (memory->owner)
            pools_put(memory);
        else
            memory_forget(memory);
        memory = parent;
    }
}

/* `with_properties` says which call it was, since older drivers lack one. */
static cl_mem create(bool with_properties, cl_context context, const cl_mem_properties *properties,
                     cl_mem_flags flags, size_t size, void *host, cl_int *err)
{
    const cl_mem_flags known = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                               CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY |
                               CL_MEM_HOST_NO_ACCESS | CL_MEM_ALLOC_HOST_PTR;
    const memory_record request = {
        .kind = MEMORY_BUFFER,
        .context = context,
        .flags = flags,
        .size = size,
        .outcome = host                             ? OUTCOME_HOST_POINTER
                   : properties || (flags & ~known) ? OUTCOME_UNUSUAL
                                                    : OUTCOME_GREW,
    };
    cl_int status = CL_SUCCESS;
    const memory_record *const block = pools_take(&request);
    cl_mem handle = block ? block->entry.handle : NULL;
    if (!block)
        WITH_ROOM(handle = with_properties
                               ? below.clCreateBufferWithProperties(context, properties, flags,
                                                                    size, host, &status)
                               : below.clCreateBuffer(context, flags, size, host, &status),
                  status);
    clp_report(err, status);
    return block ? handle : memory_enter(&request, handle, NULL);
}

HOOK(cl_mem, clCreateBuffer, cl_context context, cl_mem_flags flags, size_t size, void *host,
     cl_int *err)
{
    return create(false, context, NULL, flags, size, host, err);
}

HOOK(cl_mem, clCreateBufferWithProperties, cl_context context, const cl_mem_properties *properties,
     cl_mem_flags flags, size_t size, void *host, cl_int *err)
{
    return create(true, context, properties, flags, size, host, err);
}

/* Retains or releases. A spare block is as dead as one that was destroyed. */
static cl_int count_reference(cl_mem handle, bool retaining)
{
    layer_lock();
    memory_record *const memory = memory_find(handle);
    const bool ours = memory && memory->owner;
    const bool valid = memory && !memory->spare && (retaining || memory->references);
    if (valid && retaining) {
        memory->references++;
    } else if (valid) {
        memory->references--;
        memory_review(memory);
    }
    layer_unlock();
    if (ours)
        return valid ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
    return retaining ? below.clRetainMemObject(handle) : below.clReleaseMemObject(handle);
}

HOOK(cl_int, clRetainMemObject, cl_mem handle)
{
    return count_reference(handle, true);
}

HOOK(cl_int, clReleaseMemObject, cl_mem handle)
{
    return count_reference(handle, false);
}

/* The driver's count has the layer's reference for the program's. Just after a block is issued, it
 * may still have those of the last owner's commands. */
HOOK(cl_int, clGetMemObjectInfo, cl_mem handle, cl_mem_info name, size_t size, void *value,
     size_t *used)
{
    const cl_int status = below.clGetMemObjectInfo(handle, name, size, value, used);
    if (status != CL_SUCCESS || name != CL_MEM_REFERENCE_COUNT || !value)
        return status;
    layer_lock();
    const memory_record *const memory = memory_find(handle);
    cl_uint *const count = value;
    if (memory && memory->owner)
        *count = memory->references + (memory->exposed ? *count - 1 : 0);
    layer_unlock();
    return status;
}

/* The handle will really be destroyed, so the driver calls back when it would have anyway. */
HOOK(cl_int, clSetMemObjectDestructorCallback, cl_mem handle, destructor_function function,
     void *user)
{
    const cl_int status = below.clSetMemObjectDestructorCallback(handle, function, user);
    layer_lock();
    memory_record *const memory = memory_find(handle);
    if (status == CL_SUCCESS && memory)
        memory->single_use = true;
    layer_unlock();
    return status;
}
