#include "pool/api/config.h"

#include "base/error.h"
#include "pool/debug/debug.h"
#include "range/slab.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
    const cl_mem_flags flags = config->flags & ~CLP_MEM_LOOSE_SIZE;
    if (flags & ~(cl_mem_flags)(KERNEL_ACCESS | HOST_ACCESS | CL_MEM_ALLOC_HOST_PTR) ||
        __builtin_popcountll(flags & KERNEL_ACCESS) > 1 ||
        __builtin_popcountll(flags & HOST_ACCESS) > 1)
        return clp_fail(CL_INVALID_VALUE,
                        "the config's flags 0x%" PRIx64 " may hold one kind of kernel access, one "
                        "of host access, CL_MEM_ALLOC_HOST_PTR and CLP_MEM_LOOSE_SIZE",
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
        settings->quirks |= device->quirks;
        settings->device_memory = clp_min(settings->device_memory, device->global_memory);
        alignment = clp_max(alignment, device->base_alignment);
        max_allocation = clp_min(max_allocation, device->max_allocation);
    }
    settings->kinds[CLP_KIND_BUFFER] = settings->kinds[CLP_KIND_SLICE] =
        (clp_kind_limits){.alignment = alignment, .max_allocation = max_allocation};
    /* Drivers need honour no more for SVM than their largest type: PoCL refuses 256. */
    alignment = clp_min(alignment, CLP_DEFAULT_ALIGNMENT);
    settings->kinds[CLP_KIND_SVM].alignment = alignment;
    settings->kinds[CLP_KIND_PINNED] = (clp_kind_limits){
        .alignment = alignment, .max_allocation = clp_excess(max_allocation, alignment)};
    settings->whole_buffers |=
        settings->quirks & CLP_QUIRK_SIBLINGS_MOVE_TOGETHER && settings->device_count > 1;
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
        snprintf(settings->device_without_svm, CLP_NAME_BYTES, "%s", clp_who_lacks_svm(without));
    } else if (grain == CLP_SVM_DEFAULT) {
        grain = device_lacking(devices, count, CLP_SVM_FINE) ? CLP_SVM_COARSE : CLP_SVM_FINE;
    }
    const clp_device_info *const lacking = device_lacking(devices, count, grain);
    const char *cure = without ? "use slices (clp_slice_alloc)" : "leave svm_grain at its default";
    if (lacking)
        return clp_fail(CL_INVALID_OPERATION, "%s lacks the SVM that the config asks for; %s",
                        clp_who_lacks_svm(lacking), cure);
    settings->grain = grain;

    uint64_t max_allocation = grain == CLP_SVM_NONE ? 0 : SIZE_MAX / 4;
    for (size_t i = 0; i < count; i++)
        max_allocation = clp_min(max_allocation, devices[i].max_allocation);
    settings->kinds[CLP_KIND_SVM].max_allocation = max_allocation;
    return CL_SUCCESS;
}

static void choose_chunks(const clp_settings *settings, clp_kind_limits *limits, bool single)
{
    const uint64_t size = settings->chunk_size            ? settings->chunk_size
                          : settings->limit != UINT64_MAX ? settings->limit
                                                          : 64 * CLP_MIB;
    const uint64_t most = clp_min(limits->max_allocation, settings->limit);
    /* A split load may touch the whole of the word that holds a block's last byte. */
    if (single)
        limits->single_chunk = clp_min(clp_align_up(clp_min(size, most), sizeof(cl_uint)), most);
    limits->max_chunk = single ? limits->single_chunk : most;
    /* A lasting block strands what is free in its chunk. Under a limit that may be only a small
     * share of the limit, since the share is then lost to every larger request. */
    limits->max_small = clp_max(clp_min(8 * CLP_MIB, clp_max_stranded(settings)),
                                clp_max(settings->chunk_size, limits->single_chunk) + 3);
}

cl_int clp_settings_init(clp_settings *settings, const clp_pool_config *config,
                         const clp_device_info *devices, size_t count)
{
    const bool loose = config->flags & CLP_MEM_LOOSE_SIZE;
    *settings = (clp_settings){
        .limit = config->limit ? config->limit : UINT64_MAX,
        .device_memory = UINT64_MAX,
        .chunk_size = clp_min(config->chunk_size, SIZE_MAX / 4),
        .max_crumb = config->limit || config->single_chunk ? 0 : CLP_SLAB_MAX_STRIDE,
        .guard_bytes = config->debug ? CLP_GUARD_BYTES : 0,
        .never_wait = config->never_wait,
        .whole_buffers = config->whole_buffers || loose,
        .loose_sizes = loose && !config->debug,
    };
    cl_int status = check_config(config);
    if (status == CL_SUCCESS)
        status = choose_devices(settings, config, devices, count);
    if (status == CL_SUCCESS)
        status = choose_svm(settings, config->svm_grain, devices, count);
    for (size_t kind = 0; kind < CLP_KINDS; kind++)
        choose_chunks(settings, &settings->kinds[kind],
                      config->single_chunk && clp_kinds[kind].is_packed);
    return status;
}

clp_opencl_settings clp_settings_for_driver(const clp_settings *settings, cl_mem_flags flags)
{
    const cl_mem_flags access = flags & KERNEL_ACCESS ? flags & KERNEL_ACCESS : CL_MEM_READ_WRITE;
    flags = (flags | access) & ~CLP_MEM_LOOSE_SIZE;
    if (settings->guard_bytes)
        flags &= ~(cl_mem_flags)HOST_ACCESS; /* the host has to reach the guards */
    cl_svm_mem_flags svm_flags = access;
    if (grain_needs[settings->grain] & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        svm_flags |= CL_MEM_SVM_FINE_GRAIN_BUFFER;
    if (grain_needs[settings->grain] & CL_DEVICE_SVM_ATOMICS)
        svm_flags |= CL_MEM_SVM_ATOMICS;
    return (clp_opencl_settings){
        .context = settings->context,
        .device = settings->devices[0],
        .buffer_flags = flags,
        .svm_flags = svm_flags,
        .alignment = (cl_uint)settings->kinds[CLP_KIND_SVM].alignment,
    };
}
