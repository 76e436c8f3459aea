#include "fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

clp_pool *pool;

static pthread_t opener;
static bool have_opener;

static void drop_pool(void)
{
    if (have_opener)
        pthread_join(opener, NULL);
    have_opener = false;
    if (pool)
        OK(clp_pool_check(pool));
    clp_pool_destroy(pool);
    pool = NULL;
}

void use_config(clp_pool_config config)
{
    drop_pool();
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create(cl_env.context, &config, &status);
    OK(status);
}

void use_simulated(clp_simulated_device device, clp_pool_config config)
{
    drop_pool();
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create_simulated(&device, 1, &config, &status);
    OK(status);
}

void pool_open(void)
{
    opencl_open();
    use_config((clp_pool_config){0});
}

void pool_close(void)
{
    if (cl_env.queue)
        clFinish(cl_env.queue);
    drop_pool();
    opencl_close();
}

clp_stats stats(void)
{
    clp_stats result;
    clp_pool_get_stats(pool, &result);
    return result;
}

void assert_drains(void)
{
    for (int i = 0; i < 20000 && (clp_pool_trim(pool, 0), stats().reserved); i++)
        usleep(1000);
    const clp_stats left = stats();
    cr_assert_eq(left.reserved | left.requested | left.padding | left.pending | left.blocks, 0);
}

cl_int try_alloc(clp_kind kind, cl_command_queue queue, size_t size, size_t align, block *result)
{
    cl_int status = CL_SUCCESS;
    *result = (block){kind, {.size = size}};
    if (kind == CLP_KIND_BUFFER)
        result->at.buffer = clp_buffer_alloc(pool, queue, size, &status);
    else if (kind == CLP_KIND_SLICE)
        status = clp_slice_alloc(pool, queue, size, align, &result->at);
    else
        result->at.offset = (uintptr_t)clp_svm_alloc(pool, queue, size, align, &status);
    return status;
}

cl_int try_free(cl_command_queue queue, block freed)
{
    if (freed.kind == CLP_KIND_BUFFER)
        return clp_buffer_free(pool, queue, freed.at.buffer);
    if (freed.kind == CLP_KIND_SLICE)
        return clp_slice_free(pool, queue, freed.at);
    return clp_svm_free(pool, queue, (void *)freed.at.offset);
}

cl_int try_free_after(block freed, cl_uint count, const cl_event *events)
{
    if (freed.kind == CLP_KIND_BUFFER)
        return clp_buffer_free_after(pool, freed.at.buffer, count, events);
    if (freed.kind == CLP_KIND_SLICE)
        return clp_slice_free_after(pool, freed.at, count, events);
    return clp_svm_free_after(pool, (void *)freed.at.offset, count, events);
}

block take(clp_kind kind, cl_command_queue queue, size_t size)
{
    block result;
    OK(try_alloc(kind, queue, size, 4, &result));
    return result;
}

void give(cl_command_queue queue, block freed)
{
    OK(try_free(queue, freed));
}

clp_slice locate(block live)
{
    clp_slice at = live.at;
    if (live.kind == CLP_KIND_BUFFER) {
        OK(clGetMemObjectInfo(live.at.buffer, CL_MEM_OFFSET, sizeof at.offset, &at.offset, NULL));
        OK(clGetMemObjectInfo(live.at.buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof at.buffer,
                              &at.buffer, NULL));
        at.buffer = at.buffer ? at.buffer : live.at.buffer; /* a whole one is its own chunk */
    }
    return at;
}

bool overlap(clp_slice a, clp_slice b)
{
    return a.buffer == b.buffer && a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

void fill(cl_command_queue queue, block filled, uint8_t byte, cl_event *done)
{
    const clp_slice at = filled.at;
    OK(at.buffer
           ? clEnqueueFillBuffer(queue, at.buffer, &byte, 1, at.offset, at.size, 0, NULL, done)
           : clEnqueueSVMMemFill(queue, (void *)at.offset, &byte, 1, at.size, 0, NULL, done));
}

bool holds(cl_command_queue queue, block read, uint8_t byte)
{
    const clp_slice at = read.at;
    uint8_t *const bytes = malloc(at.size);
    OK(at.buffer
           ? clEnqueueReadBuffer(queue, at.buffer, CL_TRUE, at.offset, at.size, bytes, 0, NULL,
                                 NULL)
           : clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, (void *)at.offset, at.size, 0, NULL, NULL));
    const bool same = bytes[0] == byte && memcmp(bytes, bytes + 1, at.size - 1) == 0;
    free(bytes);
    return same;
}

cl_event close_gate(cl_command_queue queue)
{
    cl_int status = CL_SUCCESS;
    cl_event gate = clCreateUserEvent(cl_env.context, &status);
    OK(status);
    if (queue)
        OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    return gate;
}

void open_gate(cl_event gate)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    clReleaseEvent(gate);
}

static void *sleep_and_open(void *gate)
{
    usleep(100000);
    open_gate(gate);
    return NULL;
}

void open_gate_later(cl_event gate)
{
    if (have_opener)
        pthread_join(opener, NULL);
    have_opener = pthread_create(&opener, NULL, sleep_and_open, gate) == 0;
    cr_assert(have_opener);
}

cl_int event_state(cl_event event)
{
    cl_int state = CL_QUEUED;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state;
}
