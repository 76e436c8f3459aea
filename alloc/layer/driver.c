/* The way down to the driver, the lock, and the calls that wait for the lock to be free. */
#include "layer/layer.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct chore {
    struct chore *next;
    chore_kind kind;
    void *handle;
    cl_context context;
    bool retained; /* SVM need not keep its context alive, and a thread may be releasing that */
} chore;

cl_icd_dispatch hooks, below;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth; /* of this thread's hold on it */
static chore *chores, **chores_end = &chores;

static void perform(const chore *job)
{
    if (job->kind == FLUSH)
        below.clFlush(job->handle);
    else if (job->kind == RELEASE_EVENT)
        below.clReleaseEvent(job->handle);
    else if (job->kind == RELEASE_QUEUE)
        below.clReleaseCommandQueue(job->handle);
    else if (job->kind == RELEASE_BUFFER)
        below.clReleaseMemObject(job->handle);
    else
        below.clSVMFree(job->context, job->handle);
    if (job->retained)
        below.clReleaseContext(job->context);
}

void driver_put_off(chore_kind kind, void *handle, cl_context of_svm)
{
    const chore job = {.kind = kind,
                       .handle = handle,
                       .context = of_svm,
                       .retained = kind == FREE_SVM && below.clRetainContext(of_svm) == CL_SUCCESS};
    if (!(*chores_end = malloc(sizeof job))) {
        perform(&job); /* a small risk of deadlock is better than a certain leak */
        return;
    }
    **chores_end = job;
    chores_end = &(*chores_end)->next;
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
        if (flush->kind == FLUSH)
            perform(flush);
    if (--depth == 0)
        pthread_mutex_unlock(&lock);
    for (chore *following = NULL; job; job = following) {
        following = job->next;
        if (job->kind != FLUSH)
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
