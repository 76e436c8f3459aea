/* SVM. Kernels can reach it through stored pointers, so any command of its context may use it. */
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

/* What a driver's default alignment is at least, and so what blocks have. */
enum { DEFAULT_ALIGNMENT = 128 };

typedef void(CL_CALLBACK *free_function)(cl_command_queue, cl_uint, void **, void *);

/* A mapped range that does not begin where its allocation does. There are seldom many. */
typedef struct inner_map {
    struct inner_map *next;
    uintptr_t address;
} inner_map;

static inner_map *inner_maps;

/* Forgets up to `most` of those that begin in the given bytes, and returns how many it found. */
static cl_uint forget_maps(const void *start, uint64_t size, cl_uint most)
{
    cl_uint found = 0;
    for (inner_map **link = &inner_maps; *link && found < most;) {
        inner_map *const map = *link;
        if (map->address - (uintptr_t)start < size) {
            *link = map->next;
            free(map);
            found++;
        } else {
            link = &map->next;
        }
    }
    return found;
}

void svm_note_map(void *pointer, bool mapped)
{
    memory_record *const memory = memory_find_svm(pointer);
    if (memory && !memory->spare) {
        memory->maps = mapped ? memory->maps + 1 : memory->maps - (memory->maps > 0);
        return;
    }
    if (!mapped) {
        forget_maps(pointer, 1, 1);
        return;
    }
    inner_map *const map = malloc(sizeof *map);
    if (!map) {
        pools_stop(DOUBT_RESOURCES);
        return;
    }
    *map = (inner_map){.next = inner_maps, .address = (uintptr_t)pointer};
    inner_maps = map;
}

static void free_after(cl_context context, void *pointer, bool maybe_in_use)
{
    layer_lock();
    memory_record *const memory = memory_find_svm(pointer);
    const bool ours = memory && memory->owner;
    if (memory && !memory->spare && memory->context == context) {
        memory->maps += forget_maps(pointer, memory->size, UINT32_MAX);
        memory->use = maybe_in_use ? queue_all_commands() : (last_use){0};
        memory->references = 0;
        memory_review(memory);
    }
    layer_unlock();
    if (!ours)
        below.clSVMFree(context, pointer);
}

/* The program should have waited, but some drivers do it for the program. */
HOOK(void, clSVMFree, cl_context context, void *pointer)
{
    free_after(context, pointer, true);
}

HOOK(void *, clSVMAlloc, cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint align)
{
    const cl_svm_mem_flags known = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                                   CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    const bool ordinary =
        align <= DEFAULT_ALIGNMENT && (align & (align - 1)) == 0 && !(flags & ~known);
    const memory_record request = {.kind = MEMORY_SVM,
                                   .context = context,
                                   .flags = flags,
                                   .size = size,
                                   .outcome = ordinary ? OUTCOME_GREW : OUTCOME_UNUSUAL};
    const memory_record *const block = pools_take(&request);
    if (block && zero_svm(block))
        return block->entry.handle;
    if (block)
        free_after(context, block->entry.handle, true);

    void *pointer = NULL; /* the driver does not say why it fails */
    WITH_ROOM(pointer = below.clSVMAlloc(context, flags, size, ordinary ? 0 : align),
              pointer || !size ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
    return memory_enter(&request, pointer, NULL);
}

/* An enqueued free, which must not depend on the program's list or context still being there. */
typedef struct free_order {
    cl_context context;
    void *pointers[];
} free_order;

static void discard(free_order *order)
{
    below.clReleaseContext(order->context);
    free(order);
}

static void CL_CALLBACK free_in_turn(cl_command_queue queue, cl_uint count, void **pointers,
                                     void *order)
{
    (void)queue, (void)pointers;
    free_order *const ours = order;
    for (cl_uint i = 0; i < count; i++)
        free_after(ours->context, ours->pointers[i], false);
    discard(ours);
}

/* A program's own function calls clSVMFree. Otherwise ours stands in for the driver's. */
HOOK(cl_int, clEnqueueSVMFree, cl_command_queue queue, cl_uint count, void **pointers,
     free_function function, void *user, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (function || !count || !pointers)
        return below.clEnqueueSVMFree(queue, count, pointers, function, user, wait_count, waits,
                                      event);

    cl_context context = NULL;
    cl_int status =
        below.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (status != CL_SUCCESS)
        return status;
    free_order *const order = malloc(sizeof *order + count * sizeof *pointers);
    if (!order)
        return CL_OUT_OF_HOST_MEMORY;
    order->context = context;
    memcpy(order->pointers, pointers, count * sizeof *pointers);
    below.clRetainContext(context);
    status = below.clEnqueueSVMFree(queue, count, pointers, free_in_turn, order, wait_count, waits,
                                    event);
    if (status != CL_SUCCESS)
        discard(order);
    return status;
}
