#include "fixture.h"

#include "support/inside.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

clp_pool *pool;

static void drop_pool(void)
{
    if (pool)
        OK(clp_pool_check(pool));
    clp_pool_destroy(pool);
    pool = NULL;
}

void use_config(clp_pool_config config)
{
    if (!cl_env.context) {
        use_simulated((clp_simulated_device){0}, config);
        return;
    }
    drop_pool();
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create(cl_env.context, &config, &status);
    OK(status);
}

static cl_int copy_at_once(clp_backend *backend, cl_command_queue queue, cl_mem from, cl_mem to,
                           uint64_t size)
{
    (void)backend, (void)queue, (void)from, (void)to, (void)size;
    return CL_SUCCESS;
}

void use_simulated(clp_simulated_device device, clp_pool_config config)
{
    drop_pool();
    cl_int status = CL_SUCCESS;
    pool = clp_pool_create_simulated(&device, 1, &config, &status);
    OK(status);
    driver_of(pool)->copy = copy_at_once;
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
    else if (kind == CLP_KIND_PINNED)
        result->at.offset = (uintptr_t)clp_pinned_alloc(pool, size, align, &status);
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
    if (freed.kind == CLP_KIND_PINNED)
        return clp_pinned_free(pool, queue, (void *)freed.at.offset);
    return clp_svm_free(pool, queue, (void *)freed.at.offset);
}

cl_int try_free_after(block freed, cl_uint count, const cl_event *events)
{
    if (freed.kind == CLP_KIND_BUFFER)
        return clp_buffer_free_after(pool, freed.at.buffer, count, events);
    if (freed.kind == CLP_KIND_SLICE)
        return clp_slice_free_after(pool, freed.at, count, events);
    cr_assert_eq(freed.kind, CLP_KIND_SVM);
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
    if (live.kind == CLP_KIND_BUFFER && !cl_env.context) {
        at = range_of_buffer(pool, at.buffer);
    } else if (live.kind == CLP_KIND_BUFFER) {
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

static void download(cl_command_queue queue, void *to, size_t size, uint8_t byte, cl_event *done)
{
    cl_mem from = clCreateBuffer(cl_env.context, 0, size, NULL, NULL);
    OK(clEnqueueFillBuffer(queue, from, &byte, 1, 0, size, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, size, to, 0, NULL, done));
    clReleaseMemObject(from);
}

void fill(cl_command_queue queue, block filled, uint8_t byte, cl_event *done)
{
    const clp_slice at = filled.at;
    if (filled.kind == CLP_KIND_PINNED) {
        download(queue, (void *)at.offset, at.size, byte, done);
        return;
    }
    OK(at.buffer
           ? clEnqueueFillBuffer(queue, at.buffer, &byte, 1, at.offset, at.size, 0, NULL, done)
           : clEnqueueSVMMemFill(queue, (void *)at.offset, &byte, 1, at.size, 0, NULL, done));
}

bool holds(cl_command_queue queue, block read, uint8_t byte)
{
    const clp_slice at = read.at;
    uint8_t *const bytes = malloc(at.size);
    if (read.kind == CLP_KIND_PINNED) {
        OK(clFinish(queue));
        memcpy(bytes, (void *)at.offset, at.size);
    } else {
        OK(at.buffer ? clEnqueueReadBuffer(queue, at.buffer, CL_TRUE, at.offset, at.size, bytes, 0,
                                           NULL, NULL)
                     : clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, (void *)at.offset, at.size, 0,
                                          NULL, NULL));
    }
    const bool same = bytes[0] == byte && memcmp(bytes, bytes + 1, at.size - 1) == 0;
    free(bytes);
    return same;
}

void assert_withheld(clp_kind kind, cl_command_queue queue, clp_slice busy)
{
    enum { MOST = 1000 };
    static block all[MOST];
    const size_t count = busy.size < KIB ? MOST : 6;
    clp_pool_trim(pool, 0);
    for (size_t i = 0; i < count; i++) {
        all[i] = take(kind, queue, busy.size);
        if (overlap(locate(all[i]), busy))
            cr_assert_fail("kind %d, %zu bytes: reused early", kind, busy.size);
    }
    for (size_t i = 0; i < count; i++)
        give(NULL, all[i]);
}

/* ---- Queues and events. A simulated queue's only commands are its gates ---------------------- */

static clp_simulated_queue *new_simulated_queue(void)
{
    static clp_simulated_queue all[4096];
    static size_t count;
    cr_assert_lt(count, CLP_COUNT(all));
    all[count].references = 1;
    return &all[count++];
}

cl_command_queue open_queue(bool in_order)
{
    if (!cl_env.context) {
        clp_simulated_queue *const queue = new_simulated_queue();
        queue->out_of_order = !in_order;
        return clp_simulated_handle(queue);
    }
    const cl_command_queue_properties wanted =
        in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    cl_command_queue_properties known = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_QUEUE_PROPERTIES, sizeof known, &known, NULL));
    return wanted & ~known ? NULL : new_queue(wanted);
}

void close_queue(cl_command_queue queue)
{
    if (cl_env.context)
        clReleaseCommandQueue(queue);
    else
        simulated(queue)->references--;
}

cl_event new_marker(cl_command_queue queue)
{
    cl_event marker = NULL;
    if (!cl_env.context)
        return clp_simulated_event(simulated(queue));
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));
    return marker;
}

void release_event(cl_event event)
{
    (cl_env.context ? clReleaseEvent : clp_simulated_release)(event);
}

cl_event close_gate(cl_command_queue queue)
{
    if (!cl_env.context) {
        clp_simulated_queue *const held = queue ? simulated(queue) : new_simulated_queue();
        held->is_user = !queue;
        held->enqueued++;
        return clp_simulated_event(held);
    }
    cl_int status = CL_SUCCESS;
    cl_event gate = clCreateUserEvent(cl_env.context, &status);
    OK(status);
    if (queue)
        OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    return gate;
}

void open_gate(cl_event gate)
{
    if (cl_env.context)
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
    else
        clp_simulated_event_queue(gate)->done++;
    release_event(gate);
}

cl_int event_state(cl_event event)
{
    cl_int state = CL_QUEUED;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state;
}

void on_another_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, body, argument) == 0 &&
              pthread_join(thread, NULL) == 0);
}
