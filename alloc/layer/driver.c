#include "layer/driver.h"

#include "base/error.h"
#include "layer/table.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

cl_icd_dispatch below;

/* ---- The lock, and what waits for it to be free ---------------------------------------------- */

typedef enum action {
    RELEASE_MEMORY,
    RELEASE_EVENT,
    RELEASE_CONTEXT,
    FREE_SVM,
    FLUSH,
    WAIT
} action;

typedef struct chore {
    struct chore *next;
    action what;
    void *handle;
    cl_context context;
} chore;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth; /* of this thread's hold on it */
static chore *chores, **chores_end = &chores;

static void perform(const chore *job)
{
    switch (job->what) {
    case RELEASE_MEMORY:
        below.clReleaseMemObject(job->handle);
        break;
    case RELEASE_CONTEXT:
        below.clReleaseContext(job->handle);
        break;
    case FREE_SVM:
        below.clSVMFree(job->context, job->handle);
        break;
    case FLUSH:
        below.clFlush(job->handle);
        break;
    case WAIT:
        below.clWaitForEvents(1, &(cl_event){job->handle});
        /* fall through */
    case RELEASE_EVENT:
        below.clReleaseEvent(job->handle);
        break;
    }
}

static void put_off(action what, void *handle, cl_context context)
{
    const chore job = {.what = what, .handle = handle, .context = context};
    chore *const kept = malloc(sizeof *kept);
    if (!kept) { /* a small risk of deadlock is better than a certain leak */
        perform(&job);
        return;
    }
    *kept = job;
    *chores_end = kept;
    chores_end = &kept->next;
}

void layer_lock(void)
{
    if (depth++ == 0)
        pthread_mutex_lock(&lock);
}

void layer_unlock(void)
{
    chore *job = chores;
    chores = NULL;
    chores_end = &chores;
    /* A flush needs the lock, which keeps other threads from blocking in the queue. Oclgrind runs
     * callbacks in it, so it comes last, when the records are in order. */
    for (const chore *flush = job; flush; flush = flush->next)
        if (flush->what == FLUSH)
            perform(flush);
    if (--depth == 0)
        pthread_mutex_unlock(&lock);
    for (chore *following = NULL; job; job = following) {
        following = job->next;
        if (job->what != FLUSH)
            perform(job);
        free(job);
    }
}

void driver_flush(cl_command_queue queue)
{
    put_off(FLUSH, queue, NULL);
}

void driver_wait(cl_event marker)
{
    below.clRetainEvent(marker);
    put_off(WAIT, marker, NULL);
}

/* ---- The ledger ----------------------------------------------------------------------------- */

typedef struct held {
    table_entry entry;
    held_kind kind;
    cl_uint references;
    uint64_t bytes; /* of a chunk */
    cl_context context;
    cl_command_queue queue; /* of a marker */
    last_use covers;        /* the last command before a marker */
} held;

static table ledger;
static uint64_t chunk_bytes, chunks_taken, marker_references;

static void dispose(const held *item, void *handle)
{
    if (item->kind != HELD_SVM) {
        put_off(item->kind == HELD_MARKER ? RELEASE_EVENT : RELEASE_MEMORY, handle, NULL);
        return;
    }
    /* SVM need not keep its context alive, and another thread may release that once we unlock. */
    const bool retained = below.clRetainContext(item->context) == CL_SUCCESS;
    put_off(FREE_SVM, handle, item->context);
    if (retained)
        put_off(RELEASE_CONTEXT, item->context, NULL);
}

/* Enters what the driver has just made, if anything, and returns it. */
static void *enter(void *handle, held model, cl_int *err)
{
    if (!handle)
        return NULL;
    held *const item = malloc(sizeof *item);
    if (!item) {
        dispose(&model, handle);
        clp_report(err, CL_OUT_OF_HOST_MEMORY);
        return NULL;
    }
    *item = model;
    item->references = 1;
    table_add(&ledger, &item->entry, handle);
    chunk_bytes += item->bytes;
    chunks_taken += item->bytes != 0;
    marker_references += item->kind == HELD_MARKER;
    return handle;
}

/* The driver sees one reference, however many there are here. */
static cl_int retain(const void *handle)
{
    held *const item = table_find(&ledger, handle);
    assert(item);
    item->references++;
    marker_references += item->kind == HELD_MARKER;
    return CL_SUCCESS;
}

static cl_int release(void *handle)
{
    held *const item = table_find(&ledger, handle);
    assert(item);
    marker_references -= item->kind == HELD_MARKER;
    if (--item->references == 0) {
        chunk_bytes -= item->bytes;
        table_remove(&ledger, &item->entry);
        dispose(item, handle);
        free(item);
    }
    return CL_SUCCESS;
}

uint64_t driver_bytes(void)
{
    return chunk_bytes;
}

uint64_t driver_allocations(void)
{
    return chunks_taken;
}

uint64_t driver_marker_references(void)
{
    return marker_references;
}

bool driver_holds(const void *handle)
{
    return table_find(&ledger, handle) != NULL;
}

last_use *driver_marker_covers(cl_event marker)
{
    held *const item = table_find(&ledger, marker);
    assert(item);
    return &item->covers;
}

cl_uint driver_weigh(const void *owner, const cl_uint weights[HELD_KINDS])
{
    cl_uint sum = 0;
    for (const held *item = table_next(&ledger, NULL); item;
         item = table_next(&ledger, &item->entry))
        if (item->context == owner || item->queue == owner)
            sum += weights[item->kind];
    return sum;
}

cl_uint driver_context_references(cl_context context)
{
    cl_uint count = 0;
    below.clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

cl_uint driver_queue_references(cl_command_queue queue)
{
    cl_uint count = 0;
    below.clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

cl_uint driver_memory_references(cl_mem memory)
{
    cl_uint count = 0;
    below.clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* ---- OpenCL, as the pool sees it ------------------------------------------------------------ */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers' names vary */

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *err)
{
    return enter(below.clCreateBuffer(context, flags, size, host, err),
                 (held){.kind = HELD_BUFFER, .bytes = size, .context = context}, err);
}

cl_mem clCreateSubBuffer(cl_mem chunk, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *err)
{
    const held *const parent = table_find(&ledger, chunk);
    assert(parent);
    return enter(below.clCreateSubBuffer(chunk, flags, type, region, err),
                 (held){.kind = HELD_SUB_BUFFER, .context = parent->context}, err);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align)
{
    return enter(below.clSVMAlloc(context, flags, size, align),
                 (held){.kind = HELD_SVM, .bytes = size, .context = context}, NULL);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                   cl_event *marker)
{
    held model = {.kind = HELD_MARKER, .queue = queue};
    cl_int status = below.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof model.context,
                                                &model.context, NULL);
    if (status == CL_SUCCESS)
        status = below.clEnqueueMarkerWithWaitList(queue, count, waits, marker);
    if (status == CL_SUCCESS)
        *marker = enter(*marker, model, &status);
    return status;
}

cl_int clRetainEvent(cl_event marker)
{
    return retain(marker);
}

cl_int clReleaseEvent(cl_event marker)
{
    return release(marker);
}

cl_int clRetainMemObject(cl_mem memory)
{
    return retain(memory);
}

cl_int clReleaseMemObject(cl_mem memory)
{
    return release(memory);
}

void clSVMFree(cl_context context, void *pointer)
{
    (void)context;
    release(pointer);
}

/* A context must end when the program is done with it, even if it leaks SVM. So a pool gets no
 * reference, and the layer calls it only while the program has one, or a queue or a block. */
cl_int clRetainContext(cl_context context)
{
    (void)context;
    return CL_SUCCESS;
}

cl_int clReleaseContext(cl_context context)
{
    (void)context;
    return CL_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
