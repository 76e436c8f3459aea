/* Making, counting and querying memory objects. */
#include "play.h"

#include "base/arith.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* By the step that set a callback. */
static cl_mem watched[MOST_STEPS];
static _Atomic int destroyed[MOST_STEPS]; /* 1, or 2 if the callback got another handle */

object *some_object(void)
{
    object *const found = &play.objects[below(OBJECTS)];
    return found->handle ? found : NULL;
}

static void release(object *old)
{
    SAY("release %d: %d", old->name, clReleaseMemObject(old->handle));
    if (--old->references == 0)
        old->handle = NULL;
}

static object *free_slot(void)
{
    object *const slot = &play.objects[below(OBJECTS)];
    while (slot->handle)
        release(slot);
    return slot;
}

static void keep(cl_mem handle, size_t size, bool is_image, family *of)
{
    play.handles[play.step] = handle;
    *free_slot() =
        (object){handle, play.step, 1, size, is_image, of != &play.families[play.step], of};
}

/* The newest object with that handle, since addresses differ from run to run. */
static int name_of(cl_mem handle)
{
    int step = play.step;
    while (handle && step >= 0 && play.handles[step] != handle)
        step--;
    return handle ? step : -2;
}

static cl_mem_flags some_flags(void)
{
    static const cl_mem_flags kernel[] = {0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY,
                                          CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY};
    static const cl_mem_flags other[] = {
        CL_MEM_HOST_READ_ONLY,
        CL_MEM_HOST_WRITE_ONLY,
        CL_MEM_HOST_NO_ACCESS,
        CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
        CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_USE_HOST_PTR,
        CL_MEM_COPY_HOST_PTR,
        CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR,
        (cl_mem_flags)1 << 6, /* reserved */
    };
    const cl_mem_flags flags = kernel[below(one_in(4) ? CLP_COUNT(kernel) : 2)];
    return one_in(4) ? flags | other[below(CLP_COUNT(other))] : flags;
}

void play_buffer(void)
{
    family *const made = &play.families[play.step];
    const cl_mem_flags flags = some_flags();
    const bool wants_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    const size_t size = !one_in(30) ? some_size() : one_in(2) ? 0 : SIZE_MAX / 2 - below(3);
    if (wants_host != one_in(30)) {
        made->host = aligned_alloc(4096, clp_align_up(MOST_BYTES, 4096));
        memset(made->host, play.step, MOST_BYTES);
    }
    static const cl_mem_properties none[] = {0};
    cl_int status = CL_SUCCESS;
    cl_mem handle = play.has_version_3 && one_in(4)
                        ? clCreateBufferWithProperties(play.context, one_in(2) ? none : NULL, flags,
                                                       size, made->host, &status)
                        : clCreateBuffer(play.context, flags, size, made->host, &status);
    SAY("buffer of %zu with %#llx: %d", size, (unsigned long long)flags, status);
    if (handle && size > MOST_BYTES)
        clReleaseMemObject(handle);
    if (!handle || size > MOST_BYTES)
        return;

    /* The first queue is never held back, so this overtakes what the others have yet to run. */
    const uint8_t byte = (uint8_t)play.step;
    must(clEnqueueFillBuffer(play.lanes->queue, handle, &byte, 1, 0, size, 0, NULL, NULL), "fill");
    made->flags = flags;
    made->busy_in = play.lanes;
    keep(handle, size, false, made);
}

void play_sub_buffer(void)
{
    const object *const parent = some_object();
    if (!parent)
        return;
    const size_t inside = below(parent->size) / play.alignment * play.alignment;
    cl_buffer_region region = {inside, 1 + below(parent->size - inside)};
    if (one_in(6))
        region.origin += one_in(2) ? 4 : clp_align_up(parent->size, play.alignment);
    if (one_in(6))
        region.size = one_in(2) ? 0 : parent->size - inside + 1;
    if (one_in(40))
        region.origin = SIZE_MAX / 2 + 1;
    const cl_mem_flags flags = one_in(3) ? some_flags() : 0;
    cl_int status = CL_SUCCESS;
    cl_mem handle =
        clCreateSubBuffer(parent->handle, flags, CL_BUFFER_CREATE_TYPE_REGION + one_in(30),
                          one_in(30) ? NULL : &region, &status);
    SAY("sub-buffer of %d at %zu for %zu with %#llx: %d", parent->name, region.origin, region.size,
        (unsigned long long)flags, status);
    const bool usable = !parent->is_child && region.origin % play.alignment == 0 && region.size &&
                        region.origin + region.size <= parent->size;
    if (handle && usable)
        keep(handle, region.size, false, parent->family);
    else if (handle)
        clReleaseMemObject(handle);
}

void play_image(void)
{
    const object *const parent = some_object();
    if (!parent || parent->is_image || !play.has_images)
        return;
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                 .image_width = parent->size / 4 + one_in(5),
                                 .buffer = parent->handle};
    cl_int status = CL_SUCCESS;
    cl_mem handle = clCreateImage(play.context, 0, &format, &shape, NULL, &status);
    SAY("image of %d, %zu wide: %d", parent->name, shape.image_width, status);
    if (handle && shape.image_width && shape.image_width * 4 <= parent->size)
        keep(handle, shape.image_width * 4, true, parent->family);
    else if (handle)
        clReleaseMemObject(handle);
}

/* A child leads back to its parent, even after the program has released that. */
static void revive_parent(const object *child)
{
    cl_mem parent = NULL;
    size_t size = 0;
    clGetMemObjectInfo(child->handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    if (!parent || !play.revives_parents)
        return;
    must(clRetainMemObject(parent), "retaining a parent");
    clGetMemObjectInfo(parent, CL_MEM_SIZE, sizeof size, &size, NULL);
    SAY("the parent of %d is %d, of %zu", child->name, name_of(parent), size);
    const bool is_child = child->family != &play.families[name_of(parent)];
    const object revived = {parent, name_of(parent), 1, size, false, is_child, child->family};
    *free_slot() = revived;
}

void play_references(void)
{
    object *const chosen = some_object();
    if (!chosen)
        return;
    if (one_in(4)) {
        SAY("retain %d: %d", chosen->name, clRetainMemObject(chosen->handle));
        chosen->references++;
    } else if (one_in(3)) {
        revive_parent(chosen);
    } else {
        release(chosen);
    }
}

void play_query(void)
{
    static const cl_mem_info names[] = {
        CL_MEM_TYPE,
        CL_MEM_FLAGS,
        CL_MEM_SIZE,
        CL_MEM_HOST_PTR,
        CL_MEM_CONTEXT,
        CL_MEM_OFFSET,
        CL_MEM_PROPERTIES,
        CL_MEM_USES_SVM_POINTER,
        CL_MEM_ASSOCIATED_MEMOBJECT,
        0x1234,
    };
    const object *const chosen = some_object();
    for (size_t i = 0; chosen && i < CLP_COUNT(names); i++) {
        uint64_t value = 0;
        size_t used = 0;
        const cl_int status =
            clGetMemObjectInfo(chosen->handle, names[i], one_in(10) ? 1 : sizeof value,
                               one_in(10) ? NULL : &value, one_in(10) ? NULL : &used);
        if (value > MOST_BYTES && names[i] == CL_MEM_HOST_PTR)
            value = chosen->family->host ? value - (uintptr_t)chosen->family->host : 1;
        else if (names[i] == CL_MEM_CONTEXT)
            value = value == (uintptr_t)play.context;
        else if (names[i] == CL_MEM_ASSOCIATED_MEMOBJECT)
            value = (uint64_t)name_of((cl_mem)(uintptr_t)value);
        SAY("query %#x of %d: %d, %zu bytes, %lld", names[i], chosen->name, status, used,
            (long long)value);
    }
}

static void CL_CALLBACK on_destruction(cl_mem handle, void *step)
{
    destroyed[(intptr_t)step] += handle == watched[(intptr_t)step] ? 1 : 2;
}

void play_destructor(void)
{
    const object *const chosen = some_object();
    if (!chosen)
        return;
    watched[play.step] = chosen->handle;
    SAY("watch %d: %d", chosen->name,
        clSetMemObjectDestructorCallback(chosen->handle, one_in(10) ? NULL : on_destruction,
                                         (void *)(intptr_t)play.step));
}

void release_objects(void)
{
    for (object *old = play.objects; old < play.objects + OBJECTS; old++)
        while (old->handle)
            release(old);
}

/* What depends on timing, so the driver must have settled. */
void show_objects(void)
{
    for (const object *live = play.objects; live < play.objects + OBJECTS; live++) {
        if (!live->handle)
            continue;
        cl_uint references = 0, maps = 0;
        clGetMemObjectInfo(live->handle, CL_MEM_REFERENCE_COUNT, sizeof references, &references,
                           NULL);
        clGetMemObjectInfo(live->handle, CL_MEM_MAP_COUNT, sizeof maps, &maps, NULL);
        SAY("%d has %u references and %u maps", live->name, references, maps);
    }
    for (int step = 0; step < MOST_STEPS; step++) {
        const int calls = atomic_exchange(&destroyed[step], 0);
        if (calls)
            SAY("the callback of step %d ran: %d", step, calls);
    }
}
