/* Buffers, and the lifetime of all memory. The pool's reference to a block stands for all of the
 * program's, so the driver never hears of those. Anything else is only watched. */
#include "base/arith.h"
#include "base/error.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *destructor_function)(cl_mem, void *);

static table objects, svm_allocations;

/* Released blocks that have yet to go back to their pools. */
static table_entry *parked;
static uint64_t parked_count, parked_bytes;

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
    while (memory && !memory->pool)
        memory = memory->parent;
    return memory;
}

memory_record *memory_new(memory_kind kind, cl_context context, uint64_t size, cl_int *err)
{
    memory_record *const memory = malloc(sizeof *memory);
    if (memory)
        *memory = (memory_record){.kind = kind, .context = context, .size = size, .references = 1};
    else
        clp_report(err, CL_OUT_OF_HOST_MEMORY);
    return memory;
}

void *memory_from_pool(memory_record *memory, cl_mem_flags flags)
{
    bool served = false;
    layer_lock();
    void *const handle = pools_allocate(memory, flags, &served);
    if (handle) {
        table_add(table_of(memory), &memory->entry, handle);
        report_allocation(memory, served);
    }
    layer_unlock();
    return handle;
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
        block->single_use |= memory->kind == MEMORY_BUFFER && !block->pool->carves;
    }
    if (memory->parent)
        memory->parent->dependants++;
    else
        report_allocation(memory, false);
    layer_unlock();
    return handle;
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

static void park(memory_record *block)
{
    block->entry.next = parked;
    parked = &block->entry;
    parked_count++;
    parked_bytes += block->size;
}

static void free_or_park(memory_record *block)
{
    if (pools_free(block))
        free(block);
    else
        park(block);
}

void memory_free_parked(void)
{
    table_entry *entry = parked;
    parked = NULL;
    parked_count = parked_bytes = 0;
    for (table_entry *following = NULL; entry; entry = following) {
        following = entry->next;
        free_or_park((memory_record *)entry);
    }
}

/* A marker costs a good part of a launch. So small buffers that are still in use gather to share
 * one, and often a blocking call comes first and makes it needless. */
static void dispose(memory_record *block)
{
    enum { BATCH = 16 };
    if (block->kind == MEMORY_SVM || block->single_use || block->pool->retired ||
        queue_has_finished(block->use)) {
        free_or_park(block);
        return;
    }
    park(block);
    if (parked_count % BATCH == 0 || parked_bytes > clp_min(4 * CLP_MIB, pools_limit() / 8))
        memory_free_parked();
}

void memory_review(memory_record *memory)
{
    while (memory && !memory->references && !memory->dependants) {
        memory_record *const parent = memory->parent;
        table_remove(table_of(memory), &memory->entry);
        if (parent)
            parent->dependants--;
        else
            report_release(memory);
        if (memory->pool)
            dispose(memory);
        else
            free(memory);
        memory = parent;
    }
}

/* ---- The program's calls -------------------------------------------------------------------- */

typedef struct buffer_request {
    cl_context context;
    const cl_mem_properties *properties;
    bool with_properties; /* which call it was, since older drivers lack one */
    cl_mem_flags flags;
    size_t size;
    void *host;
} buffer_request;

static cl_mem create(const buffer_request *asked, cl_int *err)
{
    memory_record *const memory = memory_new(MEMORY_BUFFER, asked->context, asked->size, err);
    if (!memory)
        return NULL;
    cl_mem handle =
        asked->host || asked->properties ? NULL : memory_from_pool(memory, asked->flags);
    cl_int status = CL_SUCCESS;
    if (!handle) {
        int attempts = 0;
        do
            handle = asked->with_properties
                         ? below.clCreateBufferWithProperties(asked->context, asked->properties,
                                                              asked->flags, asked->size,
                                                              asked->host, &status)
                         : below.clCreateBuffer(asked->context, asked->flags, asked->size,
                                                asked->host, &status);
        while (pools_make_room(status, &attempts));
        memory_from_driver(memory, handle);
    }
    clp_report(err, status);
    return handle;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *err)
{
    return create(&(buffer_request){context, NULL, false, flags, size, host}, err);
}

static cl_mem create_with_properties(cl_context context, const cl_mem_properties *properties,
                                     cl_mem_flags flags, size_t size, void *host, cl_int *err)
{
    return create(&(buffer_request){context, properties, true, flags, size, host}, err);
}

/* Retains or releases. A handle that is back in a pool is as dead as one that was destroyed. */
static cl_int count_reference(cl_mem handle, bool retaining)
{
    layer_lock();
    memory_record *const memory = memory_find(handle);
    const bool ours = memory ? memory->pool != NULL : driver_holds(handle);
    const bool valid = memory && (retaining || memory->references);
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

/* The driver's count has the pool's reference for the program's. Just after a block is issued, it
 * may still have those of the last owner's commands. */
static void correct_count(const memory_record *block, void *value)
{
    cl_uint count = 0;
    memcpy(&count, value, sizeof count);
    layer_lock();
    count = block->references + (block->exposed ? count - 1 : 0);
    layer_unlock();
    memcpy(value, &count, sizeof count);
}

static cl_int query(cl_mem handle, cl_mem_info name, size_t size, void *value, size_t *used)
{
    if (name != CL_MEM_REFERENCE_COUNT && name != CL_MEM_FLAGS && name != CL_MEM_OFFSET &&
        name != CL_MEM_ASSOCIATED_MEMOBJECT && name != CL_MEM_HOST_PTR)
        return below.clGetMemObjectInfo(handle, name, size, value, used);

    layer_lock();
    memory_record *const memory = memory_find(handle);
    const memory_record *const block = memory_block(memory);
    const bool counted = name == CL_MEM_REFERENCE_COUNT && block && block == memory;
    layer_unlock();

    if (name != CL_MEM_REFERENCE_COUNT && block && block->pool->carves &&
        memory->kind == MEMORY_BUFFER)
        return derived_query(memory, name, size, value, used);
    const cl_int status = below.clGetMemObjectInfo(handle, name, size, value, used);
    if (counted && status == CL_SUCCESS && value)
        correct_count(block, value);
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
