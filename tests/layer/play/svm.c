/* Shared virtual memory. */
#include "play.h"

#include "base/arith.h"

#include <string.h>

typedef struct region {
    uint8_t *pointer;
    size_t size;
    family *family;
} region;

static region regions[POINTERS];

static void allocate(region *slot)
{
    static const cl_svm_mem_flags kinds[] = {
        CL_MEM_READ_WRITE,
        CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
        0,
        CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
        CL_MEM_READ_WRITE | CL_MEM_SVM_ATOMICS,
        CL_MEM_READ_WRITE | CL_MEM_READ_ONLY,
        CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS,
    };
    static const cl_uint alignments[] = {0, 8, 128, 4096, 24};
    const cl_svm_mem_flags flags = kinds[below(one_in(4) ? CLP_COUNT(kinds) : 2)];
    const cl_uint align = one_in(4) ? alignments[below(CLP_COUNT(alignments))] : 0;
    const size_t size = one_in(30) ? 0 : some_size();
    *slot = (region){clSVMAlloc(play.context, flags, size, align), size, &play.families[play.step]};
    SAY("SVM of %zu with %#llx at %u: %s", size, (unsigned long long)flags, align,
        !slot->pointer                                                   ? "none"
        : clp_is_power_of_two(align) && (uintptr_t)slot->pointer % align ? "misaligned"
                                                                         : "made");
    if (!slot->pointer)
        return;
    slot->family->busy_in = play.lanes;
    must(clEnqueueSVMMemcpy(play.lanes->queue, CL_FALSE, slot->pointer,
                            new_transfer(play.lanes, size)->bytes, size, 0, NULL, NULL),
         "clEnqueueSVMMemcpy");
}

/* The lists of enqueued frees, in case a driver does not copy them. */
static void *freed_lists[MOST_STEPS];

static void CL_CALLBACK free_each(cl_command_queue queue, cl_uint count, void **pointers,
                                  void *context)
{
    (void)queue;
    for (cl_uint i = 0; i < count; i++)
        clSVMFree(context, pointers[i]);
}

static void free_now(region *slot)
{
    if (slot->family->busy_in)
        finish(slot->family->busy_in);
    clSVMFree(play.context, slot->pointer);
    slot->pointer = NULL;
}

static void map(region *slot, lane *in)
{
    const size_t offset = one_in(2) ? 0 : below(slot->size), size = slot->size - offset;
    uint8_t *const bytes = slot->pointer + offset;
    must(
        clEnqueueSVMMap(in->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, bytes, size, 0, NULL, NULL),
        "clEnqueueSVMMap");
    SAY("SVM map: %016llx", (unsigned long long)hash(bytes, size));
    memset(bytes, play.step, size);
    if (one_in(8))
        free_now(slot);
    else
        SAY("SVM unmap: %d", clEnqueueSVMUnmap(in->queue, bytes, 0, NULL, NULL));
}

static void launch(const region *slot, const lane *in)
{
    const cl_ulong size = slot->size;
    const size_t items = 4;
    must(clSetKernelArgSVMPointer(play.svm_kernel, 0, slot->pointer), "an SVM argument");
    must(clSetKernelArg(play.svm_kernel, 1, sizeof size, &size), "clSetKernelArg");
    SAY("SVM launch: %d",
        clEnqueueNDRangeKernel(in->queue, play.svm_kernel, 1, NULL, &items, &items, 0, NULL, NULL));
}

void play_svm(void)
{
    region *const slot = &regions[below(POINTERS)];
    if (!play.svm)
        return;
    if (!slot->pointer) {
        allocate(slot);
        return;
    }
    const size_t what = below(6);
    lane *const in = lane_for(slot->family, NULL, what == 0);
    if (!in)
        return;
    if (what == 0) {
        map(slot, in);
    } else if (what == 1) {
        launch(slot, in);
    } else if (what == 2) {
        free_now(slot);
    } else if (what == 3) {
        freed_lists[play.step] = slot->pointer;
        SAY("SVM free in turn: %d",
            clEnqueueSVMFree(in->queue, 1, &freed_lists[play.step], one_in(3) ? free_each : NULL,
                             play.context, 0, NULL, NULL));
        slot->pointer = NULL;
    } else {
        transfer *const host = new_transfer(in, slot->size);
        host->shown = slot->size;
        SAY("SVM read: %d", clEnqueueSVMMemcpy(in->queue, CL_FALSE, host->bytes, slot->pointer,
                                               slot->size, 0, NULL, NULL));
    }
}

void release_svm(void)
{
    for (region *slot = regions; slot < regions + POINTERS; slot++)
        if (slot->pointer)
            free_now(slot);
}
