/* Which pooled memory each kernel has as arguments. A scalar that happens to equal a handle only
 * delays the reuse of that block. */
#include "layer/layer.h"

#include <stdlib.h>
#include <string.h>

typedef struct argument {
    cl_mem handle;
    memory_record *kept; /* if the driver keeps it alive, and so must we */
} argument;

/* Made when it is first needed: until then a kernel has one reference and no such argument. */
typedef struct kernel_record {
    table_entry entry;
    cl_uint references;
    cl_uint count;
    argument *arguments;
} kernel_record;

static table kernels;

/* The kernel's record, with room for `count` arguments; NULL if pooling had to stop. */
static kernel_record *record_for(cl_kernel handle, cl_uint count)
{
    kernel_record *kernel = table_find(&kernels, handle);
    if (!kernel && (kernel = calloc(1, sizeof *kernel))) {
        kernel->references = 1;
        table_add(&kernels, &kernel->entry, handle);
    }
    if (kernel && count <= kernel->count)
        return kernel;
    argument *const grown = kernel ? realloc(kernel->arguments, count * sizeof *grown) : NULL;
    if (!grown) {
        pools_stop(DOUBT_RESOURCES);
        return NULL;
    }
    memset(grown + kernel->count, 0, (count - kernel->count) * sizeof *grown);
    kernel->arguments = grown;
    kernel->count = count;
    return kernel;
}

static void replace(argument *slot, argument value)
{
    memory_record *const old = slot->kept;
    *slot = value;
    if (value.kept)
        value.kept->dependants++;
    if (old) {
        old->dependants--;
        memory_review(old);
    }
}

static void bind(cl_kernel handle, cl_uint index, argument value)
{
    kernel_record *const kernel =
        value.handle ? record_for(handle, index + 1) : table_find(&kernels, handle);
    if (kernel && index < kernel->count)
        replace(&kernel->arguments[index], value);
}

void kernel_note_use(cl_kernel handle, last_use use)
{
    const kernel_record *const kernel = table_find(&kernels, handle);
    for (cl_uint i = 0; kernel && i < kernel->count; i++)
        if (kernel->arguments[i].handle)
            memory_note_use(kernel->arguments[i].handle, use);
}

/* The driver's count, until the first pooled argument in a context has shown whether the driver
 * keeps arguments. After that, and on failure, it is 0. */
static cl_uint count_if_unknown(cl_mem handle)
{
    const memory_record *const block = memory_block(memory_find(handle));
    cl_uint count = 0;
    if (block && block->owner->arguments == ARGUMENTS_UNKNOWN)
        below.clGetMemObjectInfo(handle, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

HOOK(cl_int, clSetKernelArg, cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_mem handle = NULL;
    if (size != sizeof handle)
        return below.clSetKernelArg(kernel, index, size, value);
    if (value)
        memcpy(&handle, value, sizeof handle);
    layer_lock();
    const cl_uint before = count_if_unknown(handle);
    layer_unlock();
    const cl_int status = below.clSetKernelArg(kernel, index, size, value);
    if (status != CL_SUCCESS)
        return status;

    layer_lock();
    memory_record *const memory = memory_find(handle), *const block = memory_block(memory);
    const cl_uint after = before ? count_if_unknown(handle) : 0;
    if (block && after)
        block->owner->arguments = after > before ? ARGUMENTS_KEPT : ARGUMENTS_BORROWED;
    if (block)
        block->exposed = true;
    const bool kept = block && block->owner->arguments == ARGUMENTS_KEPT;
    bind(kernel, index, (argument){block ? handle : NULL, kept ? memory : NULL});
    layer_unlock();
    return status;
}

HOOK(cl_int, clSetKernelArgSVMPointer, cl_kernel kernel, cl_uint index, const void *pointer)
{
    const cl_int status = below.clSetKernelArgSVMPointer(kernel, index, pointer);
    layer_lock();
    if (status == CL_SUCCESS)
        bind(kernel, index, (argument){0});
    layer_unlock();
    return status;
}

HOOK(cl_kernel, clCloneKernel, cl_kernel source, cl_int *err)
{
    cl_kernel handle = below.clCloneKernel(source, err);
    layer_lock();
    const kernel_record *const model = handle ? table_find(&kernels, source) : NULL;
    for (cl_uint i = 0; model && i < model->count; i++)
        bind(handle, i, model->arguments[i]);
    layer_unlock();
    return handle;
}

HOOK(cl_int, clRetainKernel, cl_kernel handle)
{
    const cl_int status = below.clRetainKernel(handle);
    layer_lock();
    kernel_record *const kernel = status == CL_SUCCESS ? record_for(handle, 0) : NULL;
    if (kernel)
        kernel->references++;
    layer_unlock();
    return status;
}

HOOK(cl_int, clReleaseKernel, cl_kernel handle)
{
    layer_lock();
    kernel_record *const kernel = table_find(&kernels, handle);
    if (kernel && --kernel->references == 0) {
        table_remove(&kernels, &kernel->entry);
        for (cl_uint i = 0; i < kernel->count; i++)
            replace(&kernel->arguments[i], (argument){0});
        free(kernel->arguments);
        free(kernel);
    }
    layer_unlock();
    return below.clReleaseKernel(handle);
}
