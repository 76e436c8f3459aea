/* Every command that can use pooled memory. Each is made to wait for any zeroing, is tried again if
 * memory ran out and some could be given back, and is then noted. */
#include "base/error.h"
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

typedef struct command {
    cl_command_queue queue;
    cl_mem first, second;
    cl_uint count; /* of `others` */
    const cl_mem *others;
    cl_kernel kernel;
    void *svm;
    int maps; /* 1 if it maps `first` or `svm`, and -1 if it unmaps */

    bool blocks;
    bool reads; /* so it is done if it blocked, as a write need not be */

    /* What it waits for: the program's events, or those and `zeroed` in a list of our own. */
    cl_uint wait_count;
    const cl_event *waits;
    cl_event zeroed, *own_list;

    uint64_t began;
    int attempts;
    cl_int status;
} command;

static void note(const command *done)
{
    if (done->maps && done->svm) {
        svm_note_map(done->svm, done->maps > 0);
    } else if (done->maps) {
        memory_record *const block = memory_block(memory_find(done->first));
        if (block && (done->maps > 0 || block->maps)) {
            block->maps += (cl_uint)done->maps;
            block->exposed = true;
        }
    }
    if (done->blocks && done->reads)
        return;
    const last_use use = queue_note_command(done->queue);
    memory_note_use(done->first, use);
    memory_note_use(done->second, use);
    for (cl_uint i = 0; done->others && i < done->count; i++)
        memory_note_use(done->others[i], use);
    kernel_note_use(done->kernel, use);
}

static cl_int wait_for_zeroing(command *c)
{
    const cl_int status = zero_pending(c->queue, &c->zeroed);
    if (!c->zeroed || !c->wait_count != !c->waits) /* the driver will refuse such a list */
        return status;
    if (c->waits) {
        if (!(c->own_list = calloc((size_t)c->wait_count + 1, sizeof(cl_event))))
            return CL_OUT_OF_HOST_MEMORY;
        memcpy(c->own_list, c->waits, c->wait_count * sizeof(cl_event));
        c->own_list[c->wait_count] = c->zeroed;
    }
    c->waits = c->own_list ? c->own_list : &c->zeroed;
    c->wait_count++;
    return CL_SUCCESS;
}

/* False if the command must not go to the driver. */
static bool begin(command *c)
{
    if (c->blocks) {
        layer_lock();
        c->began = queue_begin_blocking(c->queue);
        layer_unlock();
    }
    c->status = wait_for_zeroing(c);
    return c->status == CL_SUCCESS;
}

/* Takes what the driver answered, and says whether to ask it again. If all attempts fail, the
 * program gets the first answer. */
static bool again(command *c, cl_int status)
{
    if (status == CL_SUCCESS || !c->attempts)
        c->status = status;
    return pools_make_room(status, &c->attempts);
}

static bool is_in_order(cl_command_queue queue)
{
    cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    below.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    return !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static cl_int end(const command *c)
{
    if (c->zeroed)
        below.clReleaseEvent(c->zeroed);
    free(c->own_list);
    const bool succeeded = c->status == CL_SUCCESS;
    const bool drained = succeeded && c->blocks && c->reads && is_in_order(c->queue);
    layer_lock();
    if (succeeded)
        note(c);
    if (c->blocks)
        queue_end_blocking(c->queue, drained ? c->began : 0);
    layer_unlock();
    return c->status;
}

/* The parameters that all commands end with. */
#define EVENT_PARAMETERS cl_uint wait_count, const cl_event *waits, cl_event *event
#define EVENTS c.wait_count, c.waits, event

/* The body of a function that forwards `call`. The rest describes the command. */
#define FORWARD(call, ...)                                               \
    command c = {__VA_ARGS__, .wait_count = wait_count, .waits = waits}; \
    for (bool ask = begin(&c); ask;)                                     \
        ask = again(&c, below.call);                                     \
    return end(&c)

/* The same for a `call` that returns a pointer, and stores its status in `status`. */
#define FORWARD_MAP(call, ...)                                                      \
    command c = {__VA_ARGS__, .wait_count = wait_count, .waits = waits, .maps = 1}; \
    cl_int status = CL_SUCCESS;                                                     \
    void *pointer = NULL;                                                           \
    for (bool ask = begin(&c); ask; ask = again(&c, status))                        \
        pointer = below.call;                                                       \
    clp_report(err, end(&c));                                                       \
    return pointer

/* ---- Buffers -------------------------------------------------------------------------------- */

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, EVENTS),
            .queue = queue, .first = buffer, .blocks = blocking, .reads = size != 0);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *host, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, EVENTS),
            .queue = queue, .first = buffer, .blocks = blocking);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, EVENTS),
            .queue = queue, .first = from, .second = to);
}

static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                          size_t pattern_size, size_t offset, size_t size, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, EVENTS),
            .queue = queue, .first = buffer);
}

static cl_int read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                        const size_t *origin, const size_t *host_origin, const size_t *region,
                        size_t row, size_t slice, size_t host_row, size_t host_slice, void *host,
                        EVENT_PARAMETERS)
{
    FORWARD(clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin, region, row,
                                    slice, host_row, host_slice, host, EVENTS),
            .queue = queue, .first = buffer, .blocks = blocking, .reads = true);
}

static cl_int write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         const size_t *origin, const size_t *host_origin, const size_t *region,
                         size_t row, size_t slice, size_t host_row, size_t host_slice,
                         const void *host, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin, region, row,
                                     slice, host_row, host_slice, host, EVENTS),
            .queue = queue, .first = buffer, .blocks = blocking);
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *region, size_t from_row,
                        size_t from_slice, size_t to_row, size_t to_slice, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region, from_row,
                                    from_slice, to_row, to_slice, EVENTS),
            .queue = queue, .first = from, .second = to);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, EVENT_PARAMETERS, cl_int *err)
{
    FORWARD_MAP(clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, EVENTS, &status),
                .queue = queue, .first = buffer, .blocks = blocking, .reads = size != 0);
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *pointer, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueUnmapMemObject(queue, memory, pointer, EVENTS), .queue = queue,
            .first = memory, .maps = -1);
}

static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                      cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueMigrateMemObjects(queue, count, objects, flags, EVENTS), .queue = queue,
            .count = count, .others = objects);
}

/* ---- Images --------------------------------------------------------------------------------- */

static cl_int read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                         const size_t *origin, const size_t *region, size_t row, size_t slice,
                         void *host, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueReadImage(queue, image, blocking, origin, region, row, slice, host, EVENTS),
            .queue = queue, .first = image, .blocks = blocking, .reads = true);
}

static cl_int write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *region, size_t row, size_t slice,
                          const void *host, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueWriteImage(queue, image, blocking, origin, region, row, slice, host, EVENTS),
            .queue = queue, .first = image, .blocks = blocking);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, EVENTS),
            .queue = queue, .first = from, .second = to);
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                         const size_t origin[3], const size_t region[3], EVENT_PARAMETERS)
{
    FORWARD(clEnqueueFillImage(queue, image, colour, origin, region, EVENTS), .queue = queue,
            .first = image);
}

static cl_int image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                              const size_t *origin, const size_t *region, size_t offset,
                              EVENT_PARAMETERS)
{
    FORWARD(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, EVENTS),
            .queue = queue, .first = image, .second = buffer);
}

static cl_int buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                              const size_t *origin, const size_t *region, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region, EVENTS),
            .queue = queue, .first = buffer, .second = image);
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row, size_t *slice,
                       EVENT_PARAMETERS, cl_int *err)
{
    FORWARD_MAP(clEnqueueMapImage(queue, image, blocking, flags, origin, region, row, slice, EVENTS,
                                  &status),
                .queue = queue, .first = image, .blocks = blocking, .reads = true);
}

/* ---- Kernels -------------------------------------------------------------------------------- */

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     EVENT_PARAMETERS)
{
    FORWARD(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, EVENTS),
            .queue = queue, .kernel = kernel);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueTask(queue, kernel, EVENTS), .queue = queue, .kernel = kernel);
}

static cl_int launch_native(cl_command_queue queue, void(CL_CALLBACK *function)(void *),
                            void *arguments, size_t size, cl_uint count, const cl_mem *objects,
                            const void **places, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueNativeKernel(queue, function, arguments, size, count, objects, places, EVENTS),
            .queue = queue, .count = count, .others = objects);
}

/* ---- SVM ------------------------------------------------------------------------------------ */

static cl_int copy_svm(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                       size_t size, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueSVMMemcpy(queue, blocking, to, from, size, EVENTS), .queue = queue,
            .blocks = blocking);
}

static cl_int fill_svm(cl_command_queue queue, void *pointer, const void *pattern,
                       size_t pattern_size, size_t size, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueSVMMemFill(queue, pointer, pattern, pattern_size, size, EVENTS),
            .queue = queue);
}

/* Not taken as a read: where memory is shared anyway, a driver may skip the command. */
static cl_int map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                      size_t size, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueSVMMap(queue, blocking, flags, pointer, size, EVENTS), .queue = queue,
            .svm = pointer, .maps = 1, .blocks = blocking);
}

static cl_int unmap_svm(cl_command_queue queue, void *pointer, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueSVMUnmap(queue, pointer, EVENTS), .queue = queue, .svm = pointer, .maps = -1);
}

static cl_int migrate_svm(cl_command_queue queue, cl_uint count, const void **pointers,
                          const size_t *sizes, cl_mem_migration_flags flags, EVENT_PARAMETERS)
{
    FORWARD(clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags, EVENTS), .queue = queue);
}

void enqueue_hook(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueReadBuffer = read_buffer;
    hooks->clEnqueueWriteBuffer = write_buffer;
    hooks->clEnqueueCopyBuffer = copy_buffer;
    hooks->clEnqueueFillBuffer = fill_buffer;
    hooks->clEnqueueReadBufferRect = read_rect;
    hooks->clEnqueueWriteBufferRect = write_rect;
    hooks->clEnqueueCopyBufferRect = copy_rect;
    hooks->clEnqueueMapBuffer = map_buffer;
    hooks->clEnqueueUnmapMemObject = unmap;
    hooks->clEnqueueMigrateMemObjects = migrate;
    hooks->clEnqueueReadImage = read_image;
    hooks->clEnqueueWriteImage = write_image;
    hooks->clEnqueueCopyImage = copy_image;
    hooks->clEnqueueFillImage = fill_image;
    hooks->clEnqueueCopyImageToBuffer = image_to_buffer;
    hooks->clEnqueueCopyBufferToImage = buffer_to_image;
    hooks->clEnqueueMapImage = map_image;
    hooks->clEnqueueNDRangeKernel = launch;
    hooks->clEnqueueTask = launch_task;
    hooks->clEnqueueNativeKernel = launch_native;
    hooks->clEnqueueSVMMemcpy = copy_svm;
    hooks->clEnqueueSVMMemFill = fill_svm;
    hooks->clEnqueueSVMMap = map_svm;
    hooks->clEnqueueSVMUnmap = unmap_svm;
    hooks->clEnqueueSVMMigrateMem = migrate_svm;
}
