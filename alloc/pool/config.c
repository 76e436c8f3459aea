/* From a user's config and the devices' limits to the pool's settings. */
#include "pool/state.h"
#include "range/slab.h"

#include <inttypes.h>
#include <string.h>

enum {
    KERNEL_ACCESS = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    HOST_ACCESS = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
};

/* What a node's note can hold as padding sets this bound. Real devices ask for 4096 at most. */
static const uint64_t max_base_alignment = CLP_MIB;

static const cl_device_svm_capabilities grain_needs[] = {
    [CLP_SVM_COARSE] = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
    [CLP_SVM_FINE] = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    [CLP_SVM_FINE_ATOMICS] = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS,
    [CLP_SVM_NONE] = 0,
};

static cl_int check_config(const clp_pool_config *config)
{
    for (size_t i = 0; i < CLP_COUNT(config->spare); i++)
        if (config->spare[i])
            return clp_fail(CL_INVALID_VALUE, "the config's spare members are not zero: "
                                              "begin with `clp_pool_config config = {0}`");
    if (!config->devices != !config->num_devices)
        return clp_fail(CL_INVALID_VALUE, "the config has only one of devices and num_devices");
    if ((uint32_t)config->svm_grain > CLP_SVM_FASTEST)
        return clp_fail(CL_INVALID_VALUE, "the config's svm_grain %d is no clp_svm_grain",
                        (int)config->svm_grain);
    if (config->limit && config->single_chunk && config->chunk_size > config->limit)
        return clp_fail(CL_INVALID_VALUE, "a single chunk of %zu bytes exceeds the limit of %zu",
                        config->chunk_size, config->limit);
    const cl_mem_flags flags = config->flags;
    if (flags & ~(cl_mem_flags)(KERNEL_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR) ||
        __builtin_popcountll(flags & KERNEL_ACCESS) > 1 ||
        __builtin_popcountll(flags & HOST_ACCESS) > 1)
        return clp_fail(CL_INVALID_VALUE,
                        "the config's flags 0x%" PRIx64 " may hold one kind of kernel access, one "
                        "of host access, and CL_MEM_ALLOC_HOST_PTR",
                        (uint64_t)flags);
    return CL_SUCCESS;
}

static const clp_device_info *find_device(const clp_device_info *devices, size_t count,
                                          cl_device_id id)
{
    for (size_t i = 0; i < count; i++)
        if (devices[i].id == id)
            return &devices[i];
    return NULL;
}

/* Buffers and slices have to suit only the devices that will use them. */
static cl_int choose_devices(clp_settings *settings, const clp_pool_config *config,
                             const clp_device_info *devices, size_t count)
{
    settings->device_count = config->devices ? config->num_devices : count;
    settings->devices = calloc(settings->device_count, sizeof *settings->devices);
    if (!settings->devices)
        return clp_fail_host_memory("a pool");
    uint64_t alignment = 1, max_allocation = SIZE_MAX / 4;
    for (size_t i = 0; i < settings->device_count; i++) {
        const clp_device_info *const device =
            config->devices ? find_device(devices, count, config->devices[i]) : &devices[i];
        if (!device)
            return clp_fail(CL_INVALID_DEVICE, "the config's device %zu is not in the context", i);
        if (device->base_alignment > max_base_alignment)
            return clp_fail(CL_INVALID_DEVICE,
                            "%s asks for a base alignment above %" PRIu64 " bytes", device->name,
                            max_base_alignment);
        settings->devices[i] = device->id;
        settings->overlap_crashes |= (device->quirks & CLP_QUIRK_OVERLAP_CRASHES) != 0;
        settings->finish_needs_unflushed |=
            (device->quirks & CLP_QUIRK_FINISH_NEEDS_UNFLUSHED) != 0;
        alignment = clp_max(alignment, device->base_alignment);
        max_allocation = clp_min(max_allocation, device->max_allocation);
    }
    settings->alignment[CLP_KIND_BUFFER] = settings->alignment[CLP_KIND_SLICE] = alignment;
    settings->max_allocation[CLP_KIND_BUFFER] = max_allocation;
    settings->max_allocation[CLP_KIND_SLICE] = max_allocation;
    return CL_SUCCESS;
}

static const clp_device_info *device_lacking(const clp_device_info *devices, size_t count,
                                             clp_svm_grain grain)
{
    for (size_t i = 0; i < count; i++)
        if (~devices[i].svm & grain_needs[grain])
            return &devices[i];
    return NULL;
}

/* clSVMAlloc answers to every device of the context, used or not. */
static cl_int choose_svm(clp_settings *settings, clp_svm_grain grain,
                         const clp_device_info *devices, size_t count)
{
    const clp_device_info *const without = device_lacking(devices, count, CLP_SVM_COARSE);
    for (size_t i = 0; i < count && grain == CLP_SVM_FASTEST && !without; i++)
        grain = devices[i].shares_host_memory ? grain : CLP_SVM_COARSE;
    grain = grain == CLP_SVM_FASTEST ? CLP_SVM_DEFAULT : grain;
    if (grain == CLP_SVM_DEFAULT && without) {
        grain = CLP_SVM_NONE;
        memcpy(settings->device_without_svm, without->name, sizeof without->name);
    } else if (grain == CLP_SVM_DEFAULT) {
        grain = device_lacking(devices, count, CLP_SVM_FINE) ? CLP_SVM_COARSE : CLP_SVM_FINE;
    }
    const clp_device_info *const lacking = device_lacking(devices, count, grain);
    if (lacking)
        return clp_fail(
            CL_INVALID_OPERATION, "%s lacks the SVM that the config asks for; %s", lacking->name,
            without ? "use slices (clp_slice_alloc)" : "leave svm_grain at its default");
    settings->grain = grain;

    uint64_t max_allocation = grain == CLP_SVM_NONE ? 0 : SIZE_MAX / 4;
    for (size_t i = 0; i < count; i++)
        max_allocation = clp_min(max_allocation, devices[i].max_allocation);
    settings->max_allocation[CLP_KIND_SVM] = max_allocation;
    /* Drivers need honour no more than their largest type: PoCL refuses 256. */
    settings->alignment[CLP_KIND_SVM] =
        clp_min(settings->alignment[CLP_KIND_BUFFER], CLP_DEFAULT_ALIGNMENT);
    return CL_SUCCESS;
}

cl_int clp_settings_init(clp_settings *settings, const clp_pool_config *config,
                         const clp_device_info *devices, size_t count)
{
    *settings = (clp_settings){
        .limit = config->limit ? config->limit : UINT64_MAX,
        .chunk_size = config->chunk_size,
        .max_crumb = config->limit || config->single_chunk ? 0 : CLP_SLAB_MAX_STRIDE,
        .single_chunk = config->single_chunk,
        .never_wait = config->never_wait,
        .whole_buffers = config->whole_buffers,
        .debug = config->debug,
        .watched = config->debug,
    };
    cl_int status = check_config(config);
    if (status == CL_SUCCESS)
        status = choose_devices(settings, config, devices, count);
    if (status == CL_SUCCESS)
        status = choose_svm(settings, config->svm_grain, devices, count);
    return status;
}

clp_opencl_settings clp_settings_for_driver(const clp_settings *settings, cl_mem_flags flags)
{
    const cl_mem_flags access = flags & KERNEL_ACCESS ? flags & KERNEL_ACCESS : CL_MEM_READ_WRITE;
    if (!settings->passive)
        flags |= access;
    if (settings->debug)
        flags &= ~(cl_mem_flags)HOST_ACCESS; /* the host has to reach the guards */
    cl_svm_mem_flags svm_flags = access;
    if (grain_needs[settings->grain] & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        svm_flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (grain_needs[settings->grain] & CL_DEVICE_SVM_ATOMICS)
        svm_flags |= CL_MEM_SVM_ATOMICS;
    return (clp_opencl_settings){
        .context = settings->context,
        .device = settings->passive ? NULL : settings->devices[0],
        .buffer_flags = flags,
        .svm_flags = svm_flags,
        .svm_alignment = (cl_uint)settings->alignment[CLP_KIND_SVM],
    };
}

bool clp_settings_has_device(const clp_settings *settings, cl_device_id device)
{
    for (size_t i = 0; i < settings->device_count; i++)
        if (settings->devices[i] == device)
            return true;
    return false;
}

cl_int clp_require_svm(const clp_pool *pool)
{
    if (!pool)
        return clp_fail_no_pool();
    if (pool->settings.grain != CLP_SVM_NONE)
        return CL_SUCCESS;
    const char *const device = pool->settings.device_without_svm;
    return clp_fail(CL_INVALID_OPERATION,
                    "%s has no SVM; use slices (clp_slice_alloc), which work on every device",
                    *device ? device : "by its config, this pool");
}
