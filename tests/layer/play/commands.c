/* Commands on memory objects. */
#include "play.h"

#include <string.h>

typedef struct span {
    size_t offset, size;
} span;

/* Mostly within `size` bytes, and sometimes just past them, where a pool has other blocks. */
static span some_span(size_t size)
{
    span part = {0, size};
    if (one_in(2)) {
        part.offset = below(size);
        part.size = 1 + below(size - part.offset);
    }
    if (one_in(8))
        part.size = size - part.offset + 1;
    return part;
}

static cl_int transfer_image(const object *image, lane *in, bool reads, bool blocks, span part,
                             void *host)
{
    const size_t origin[3] = {part.offset}, region[3] = {part.size, 1, 1};
    return reads ? clEnqueueReadImage(in->queue, image->handle, blocks, origin, region, 0, 0, host,
                                      0, NULL, NULL)
                 : clEnqueueWriteImage(in->queue, image->handle, blocks, origin, region, 0, 0, host,
                                       0, NULL, NULL);
}

static cl_int transfer_buffer(const object *buffer, lane *in, bool reads, bool blocks, span part,
                              void *host)
{
    const size_t origin[3] = {part.offset}, zero[3] = {0}, region[3] = {part.size, 1, 1};
    if (one_in(4))
        return reads ? clEnqueueReadBufferRect(in->queue, buffer->handle, blocks, origin, zero,
                                               region, 0, 0, 0, 0, host, 0, NULL, NULL)
                     : clEnqueueWriteBufferRect(in->queue, buffer->handle, blocks, origin, zero,
                                                region, 0, 0, 0, 0, host, 0, NULL, NULL);
    return reads ? clEnqueueReadBuffer(in->queue, buffer->handle, blocks, part.offset, part.size,
                                       host, 0, NULL, NULL)
                 : clEnqueueWriteBuffer(in->queue, buffer->handle, blocks, part.offset, part.size,
                                        host, 0, NULL, NULL);
}

void play_transfer(void)
{
    const object *const chosen = some_object();
    const bool reads = !one_in(3), blocks = one_in(3);
    lane *const in = chosen ? lane_for(chosen->family, NULL, blocks) : NULL;
    if (!in)
        return;
    const size_t unit = chosen->is_image ? 4 : 1;
    const span part = some_span(chosen->size / unit);
    transfer *const host = new_transfer(in, part.size * unit);
    const cl_int status = (chosen->is_image ? transfer_image : transfer_buffer)(
        chosen, in, reads, blocks, part, host->bytes);
    SAY("%s %d at %zu for %zu: %d", reads ? "read" : "write", chosen->name, part.offset, part.size,
        status);
    if (reads && status == CL_SUCCESS)
        host->shown = part.size * unit;
}

void play_fill(void)
{
    const object *const chosen = some_object();
    lane *const in = chosen && !chosen->is_image ? lane_for(chosen->family, NULL, false) : NULL;
    if (!in)
        return;
    if (one_in(8)) {
        SAY("migrate %d: %d", chosen->name,
            clEnqueueMigrateMemObjects(in->queue, 1, &chosen->handle, 0, 0, NULL, NULL));
        return;
    }
    const span part = some_span(chosen->size);
    const uint32_t pattern = (uint32_t)below(UINT32_MAX);
    SAY("fill %d at %zu for %zu: %d", chosen->name, part.offset, part.size,
        clEnqueueFillBuffer(in->queue, chosen->handle, &pattern, one_in(4) ? 4 : 1, part.offset,
                            part.size, 0, NULL, NULL));
}

static size_t offset_of(const object *buffer)
{
    size_t offset = 0;
    clGetMemObjectInfo(buffer->handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    return offset;
}

/* Often within one family, where it may overlap. */
void play_copy(void)
{
    const object *const from = some_object(), *to = some_object();
    for (int tries = one_in(2) ? OBJECTS : 0; from && tries; tries--)
        if (!to || to->family != from->family)
            to = some_object();
    if (!from || !to || from->is_image || to->is_image)
        return;
    lane *const in = lane_for(from->family, to->family, false);
    if (!in)
        return;
    const span part = some_span(from->size < to->size ? from->size : to->size);
    const size_t target = below(to->size + 2 - part.size);
    const size_t origins[2][3] = {{part.offset}, {target}}, region[3] = {part.size, 1, 1};
    const bool rectangle =
        one_in(4) && (play.copies_sub_buffers || !(from->is_child || to->is_child));
    const cl_int status =
        rectangle ? clEnqueueCopyBufferRect(in->queue, from->handle, to->handle, origins[0],
                                            origins[1], region, 0, 0, 0, 0, 0, NULL, NULL)
                  : clEnqueueCopyBuffer(in->queue, from->handle, to->handle, part.offset, target,
                                        part.size, 0, NULL, NULL);
    SAY("copy%s %d at %zu to %d at %zu for %zu: %d", rectangle ? " a rectangle of" : "", from->name,
        part.offset, to->name, target, part.size, status);

    /* If the driver let an overlap through, what it wrote is undefined. */
    const size_t a = offset_of(from) + part.offset, b = offset_of(to) + target;
    if (status == CL_SUCCESS && from->family == to->family && (a > b ? a - b : b - a) < part.size) {
        must(clEnqueueBarrierWithWaitList(in->queue, 0, NULL, NULL), "a barrier");
        clEnqueueFillBuffer(in->queue, to->handle, "", 1, target, part.size, 0, NULL, NULL);
    }
}

void play_map(void)
{
    const object *const chosen = some_object();
    lane *const in = chosen && !chosen->is_image ? lane_for(chosen->family, NULL, true) : NULL;
    if (!in)
        return;
    const span part = some_span(chosen->size);
    const cl_map_flags flags = one_in(2) ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE;
    cl_int status = CL_SUCCESS;
    uint8_t *const bytes = clEnqueueMapBuffer(in->queue, chosen->handle, CL_TRUE, flags,
                                              part.offset, part.size, 0, NULL, NULL, &status);
    SAY("map %d at %zu for %zu: %d, %016llx", chosen->name, part.offset, part.size, status,
        (unsigned long long)(bytes ? hash(bytes, part.size) : 0));
    if (!bytes)
        return;
    if (flags & CL_MAP_WRITE)
        memset(bytes, play.step, part.size);
    chosen->family->mapped = play.forgets_maps && one_in(12);
    if (!chosen->family->mapped)
        SAY("unmap: %d", clEnqueueUnmapMemObject(in->queue, chosen->handle, bytes, 0, NULL, NULL));
}

void play_launch(void)
{
    const object *const chosen = some_object();
    cl_mem_flags flags = 0;
    if (!chosen || chosen->is_image)
        return;
    clGetMemObjectInfo(chosen->handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    lane *const in = (flags | chosen->family->flags) & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
                         ? NULL
                         : lane_for(chosen->family, NULL, false);
    if (!in)
        return;
    const cl_ulong size = chosen->size;
    const size_t items = 4;
    if (one_in(8))
        SAY("a bad argument: %d", clSetKernelArg(play.kernel, 2, sizeof(cl_mem), &chosen->handle));
    must(clSetKernelArg(play.kernel, 0, sizeof(cl_mem), &chosen->handle), "clSetKernelArg");
    must(clSetKernelArg(play.kernel, 1, sizeof size, &size), "clSetKernelArg");
    SAY("launch on %d: %d", chosen->name,
        clEnqueueNDRangeKernel(in->queue, play.kernel, 1, NULL, &items, &items, 0, NULL, NULL));
}
