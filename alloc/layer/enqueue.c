/* Every command that can use pooled memory. Each is made to wait for any zeroing, is tried again if
 * memory ran out and some could be given back, and is then noted. */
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
    int attempt;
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
    if (status == CL_SUCCESS || !c->attempt)
        c->status = status;
    return pools_make_room(status, c->attempt++);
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

#define EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event

/* Takes the parameters between the queue and the events, and then describes the command. */
#define COMMAND(name, parameters, arguments, ...)                                               \
    HOOK(cl_int, name, cl_command_queue queue, UNPACK parameters, EVENTS)                       \
    {                                                                                           \
        command c = {.queue = queue, .wait_count = wait_count, .waits = waits, __VA_ARGS__};    \
        for (bool ask = begin(&c); ask;)                                                        \
            ask = again(&c, below.name(queue, UNPACK arguments, c.wait_count, c.waits, event)); \
        return end(&c);                                                                         \
    }

/* The same for a command that returns a pointer. */
#define MAP(name, parameters, arguments, ...)                                                    \
    HOOK(void *, name, cl_command_queue queue, UNPACK parameters, EVENTS, cl_int *err)           \
    {                                                                                            \
        command c = {.queue = queue, .wait_count = wait_count, .waits = waits, __VA_ARGS__};     \
        cl_int status = CL_SUCCESS;                                                              \
        void *mapped = NULL;                                                                     \
        for (bool ask = begin(&c); ask; ask = again(&c, status))                                 \
            mapped = below.name(queue, UNPACK arguments, c.wait_count, c.waits, event, &status); \
        clp_report(err, end(&c));                                                                \
        return mapped;                                                                           \
    }

typedef const size_t *xyz;
typedef void(CL_CALLBACK *native_function)(void *);

#define PITCHES size_t row, size_t slice, size_t other_row, size_t other_slice
#define PITCH_VALUES row, slice, other_row, other_slice

/* clang-format off */
COMMAND(clEnqueueReadBuffer, (cl_mem from, cl_bool blocks, size_t at, size_t size, void *to),
        (from, blocks, at, size, to), .first = from, .blocks = blocks, .reads = size != 0)
COMMAND(clEnqueueWriteBuffer, (cl_mem to, cl_bool blocks, size_t at, size_t size, const void *from),
        (to, blocks, at, size, from), .first = to, .blocks = blocks)
COMMAND(clEnqueueCopyBuffer, (cl_mem from, cl_mem to, size_t at, size_t to_at, size_t size),
        (from, to, at, to_at, size), .first = from, .second = to)
COMMAND(clEnqueueFillBuffer, (cl_mem to, const void *pattern, size_t unit, size_t at, size_t size),
        (to, pattern, unit, at, size), .first = to)
COMMAND(clEnqueueReadBufferRect,
        (cl_mem from, cl_bool blocks, xyz at, xyz host_at, xyz region, PITCHES, void *to),
        (from, blocks, at, host_at, region, PITCH_VALUES, to),
        .first = from, .blocks = blocks, .reads = true)
COMMAND(clEnqueueWriteBufferRect,
        (cl_mem to, cl_bool blocks, xyz at, xyz host_at, xyz region, PITCHES, const void *from),
        (to, blocks, at, host_at, region, PITCH_VALUES, from), .first = to, .blocks = blocks)
COMMAND(clEnqueueCopyBufferRect, (cl_mem from, cl_mem to, xyz at, xyz to_at, xyz region, PITCHES),
        (from, to, at, to_at, region, PITCH_VALUES), .first = from, .second = to)
MAP(clEnqueueMapBuffer, (cl_mem from, cl_bool blocks, cl_map_flags flags, size_t at, size_t size),
    (from, blocks, flags, at, size), .first = from, .maps = 1, .blocks = blocks, .reads = size != 0)
COMMAND(clEnqueueUnmapMemObject, (cl_mem to, void *mapped), (to, mapped), .first = to, .maps = -1)
COMMAND(clEnqueueMigrateMemObjects, (cl_uint count, const cl_mem *list, cl_mem_migration_flags how),
        (count, list, how), .count = count, .others = list)

COMMAND(clEnqueueReadImage,
        (cl_mem from, cl_bool blocks, xyz at, xyz region, size_t row, size_t slice, void *to),
        (from, blocks, at, region, row, slice, to), .first = from, .blocks = blocks, .reads = true)
COMMAND(clEnqueueWriteImage,
        (cl_mem to, cl_bool blocks, xyz at, xyz region, size_t row, size_t slice, const void *from),
        (to, blocks, at, region, row, slice, from), .first = to, .blocks = blocks)
COMMAND(clEnqueueCopyImage, (cl_mem from, cl_mem to, xyz at, xyz to_at, xyz region),
        (from, to, at, to_at, region), .first = from, .second = to)
COMMAND(clEnqueueFillImage, (cl_mem to, const void *rgba, const size_t at[3], const size_t size[3]),
        (to, rgba, at, size), .first = to)
COMMAND(clEnqueueCopyImageToBuffer, (cl_mem from, cl_mem to, xyz at, xyz region, size_t to_at),
        (from, to, at, region, to_at), .first = from, .second = to)
COMMAND(clEnqueueCopyBufferToImage, (cl_mem from, cl_mem to, size_t at, xyz to_at, xyz region),
        (from, to, at, to_at, region), .first = from, .second = to)
MAP(clEnqueueMapImage,
    (cl_mem from, cl_bool blocks, cl_map_flags how, xyz at, xyz region, size_t *row, size_t *slice),
    (from, blocks, how, at, region, row, slice),
    .first = from, .maps = 1, .blocks = blocks, .reads = true)

COMMAND(clEnqueueNDRangeKernel, (cl_kernel kernel, cl_uint rank, xyz offset, xyz global, xyz local),
        (kernel, rank, offset, global, local), .kernel = kernel)
COMMAND(clEnqueueTask, (cl_kernel kernel), (kernel), .kernel = kernel)
COMMAND(clEnqueueNativeKernel,
        (native_function run, void *data, size_t size, cl_uint count, const cl_mem *list,
         const void **at), (run, data, size, count, list, at), .count = count, .others = list)

COMMAND(clEnqueueSVMMemcpy, (cl_bool blocks, void *to, const void *from, size_t size),
        (blocks, to, from, size), .blocks = blocks)
COMMAND(clEnqueueSVMMemFill, (void *to, const void *pattern, size_t unit, size_t size),
        (to, pattern, unit, size), .blocks = false)
/* Not taken as a read: where memory is shared anyway, a driver may skip the command. */
COMMAND(clEnqueueSVMMap, (cl_bool blocks, cl_map_flags flags, void *at, size_t size),
        (blocks, flags, at, size), .svm = at, .maps = 1, .blocks = blocks)
COMMAND(clEnqueueSVMUnmap, (void *at), (at), .svm = at, .maps = -1)
COMMAND(clEnqueueSVMMigrateMem,
        (cl_uint count, const void **list, const size_t *sizes, cl_mem_migration_flags how),
        (count, list, sizes, how), .blocks = false)
/* clang-format on */
