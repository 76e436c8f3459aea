/* The way down to the driver, the lock, and the calls that wait for the lock to be free. */
#include "layer/layer.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct chore {
    struct chore *next;
    chore_kind kind;
    void *handle;
    cl_context context;
} chore;

cl_icd_dispatch below;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth; /* of this thread's hold on it */
static chore *chores, **chores_end = &chores;

static void perform(const chore *job)
{
    switch (job->kind) {
    case CHORE_FLUSH:
        below.clFlush(job->handle);
        break;
    case CHORE_WAIT:
        below.clWaitForEvents(1, &(cl_event){job->handle});
        break;
    case CHORE_RELEASE_EVENT:
        below.clReleaseEvent(job->handle);
        break;
    case CHORE_RELEASE_QUEUE:
        below.clReleaseCommandQueue(job->handle);
        break;
    case CHORE_RELEASE_BUFFER:
        below.clReleaseMemObject(job->handle);
        break;
    case CHORE_FREE_SVM:
        below.clSVMFree(job->context, job->handle);
        break;
    case CHORE_RELEASE_CONTEXT:
        below.clReleaseContext(job->handle);
        break;
    }
}

void driver_put_off(chore_kind kind, void *handle, cl_context context)
{
    const chore job = {.kind = kind, .handle = handle, .context = context};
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
        if (flush->kind == CHORE_FLUSH)
            perform(flush);
    if (--depth == 0)
        pthread_mutex_unlock(&lock);
    for (chore *following = NULL; job; job = following) {
        following = job->next;
        if (job->kind != CHORE_FLUSH)
            perform(job);
        free(job);
    }
}

cl_int driver_poll(cl_event event)
{
    cl_int state = CL_QUEUED;
    below.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    /* Since OpenCL 3.1.1 only a wait synchronises memory, and a query does not. */
    if (state == CL_COMPLETE && below.clWaitForEvents(1, &event) != CL_SUCCESS)
        return CL_QUEUED;
    return state;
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
