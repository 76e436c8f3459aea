/* Buffers, and the lifetime of all memory. The layer's reference to a block stands for all of the
 * program's, so the driver never hears of those. Anything else is only watched. */
#include "base/error.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *destructor_function)(cl_mem, void *);

static table objects, svm_allocations;

/* ---- Records -------------------------------------------------------------------------------- */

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

memory_record *memory_from_pool(const memory_record *request)
{
    if (request->outcome != OUTCOME_GREW)
        return NULL;
    layer_lock();
    memory_record *const block = pools_take(request);
    if (block) {
        block->outcome = OUTCOME_SERVED;
        block->references = 1;
        block->use = (last_use){0};
        block->exposed = false;
        report_allocation(block);
    }
    layer_unlock();
    return block;
}

memory_record *memory_new(const memory_record *request, cl_int *err)
{
    memory_record *const memory = malloc(sizeof *memory);
    if (!memory) {
        clp_report(err, CL_OUT_OF_HOST_MEMORY);
        return NULL;
    }
    *memory = *request;
    memory->references = 1;
    return memory;
}

void *memory_from_driver(memory_record *memory, void *handle)
{
    if (!handle) {
        free(memory);
        return NULL;
    }
    layer_lock();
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
    } else {
        if (memory->outcome == OUTCOME_GREW)
            memory->outcome = pools_adopt(memory);
        report_allocation(memory);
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
    if (block->use.queue != use.queue && !queue_has_finished(block->use))
        use.queue = SEVERAL_QUEUES;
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

/* ---- The program's calls -------------------------------------------------------------------- */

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
    const memory_record *const block = memory_from_pool(&request);
    memory_record *const memory = block ? NULL : memory_new(&request, &status);
    cl_mem handle = block ? block->entry.handle : NULL;
    if (memory) {
        int attempts = 0;
        do
            handle = with_properties ? below.clCreateBufferWithProperties(
                                           context, properties, flags, size, host, &status)
                                     : below.clCreateBuffer(context, flags, size, host, &status);
        while (pools_make_room(status, &attempts));
        memory_from_driver(memory, handle);
    }
    clp_report(err, status);
    return handle;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *err)
{
    return create(false, context, NULL, flags, size, host, err);
}

static cl_mem create_with_properties(cl_context context, const cl_mem_properties *properties,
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

static cl_int retain(cl_mem handle)
{
    return count_reference(handle, true);
}

static cl_int release(cl_mem handle)
{
    return count_reference(handle, false);
}

/* The driver's count has the layer's reference for the program's. Just after a block is issued, it
 * may still have those of the last owner's commands. */
static cl_int query(cl_mem handle, cl_mem_info name, size_t size, void *value, size_t *used)
{
    const cl_int status = below.clGetMemObjectInfo(handle, name, size, value, used);
    if (status != CL_SUCCESS || name != CL_MEM_REFERENCE_COUNT || !value)
        return status;
    layer_lock();
    const memory_record *const memory = memory_find(handle);
    if (memory && memory->owner) {
        cl_uint count = 0;
        memcpy(&count, value, sizeof count);
        count = memory->references + (memory->exposed ? count - 1 : 0);
        memcpy(value, &count, sizeof count);
    }
    layer_unlock();
    return status;
}

/* The handle will really be destroyed, so the driver calls back when it would have anyway. */
static cl_int set_destructor(cl_mem handle, destructor_function function, void *user)
{
    const cl_int status = below.clSetMemObjectDestructorCallback(handle, function, user);
    layer_lock();
    memory_record *const memory = memory_find(handle);
    if (status == CL_SUCCESS && memory)
        memory->single_use = true;
    layer_unlock();
    return status;
}

void memory_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateBuffer = create_buffer;
    hooks->clCreateBufferWithProperties = create_with_properties;
    hooks->clRetainMemObject = retain;
    hooks->clReleaseMemObject = release;
    hooks->clGetMemObjectInfo = query;
    hooks->clSetMemObjectDestructorCallback = set_destructor;
}
