#include "device/device.h"

#include "base/arith.h"
#include "base/error.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

uint64_t clp_base_alignment_bytes(cl_uint bits)
{
    uint64_t bytes = 1;
    while (bytes * 8 < bits)
        bytes *= 2;
    return bytes;
}

/* SVM came with OpenCL 2.0. An older platform has no entry points for it, whatever it answers. */
static bool may_have_svm(const char *version)
{
    return strncmp(version, "OpenCL 1.", strlen("OpenCL 1.")) != 0;
}

/* Drivers refuse a buffer that is too short, so names are read into a long one and then cut. */
enum { LONG_NAME_BYTES = 4096 };

static void copy_name(char name[CLP_NAME_BYTES], const char *text)
{
    const size_t length = strnlen(text, CLP_NAME_BYTES - 1);
    memcpy(name, text, length);
    name[length] = '\0';
}

cl_int clp_device_query(cl_device_id device, clp_device_info *info)
{
    *info = (clp_device_info){.id = device};
    char name[LONG_NAME_BYTES] = "", version[LONG_NAME_BYTES] = "", driver[LONG_NAME_BYTES] = "";
    cl_platform_id platform = NULL;
    cl_uint alignment_bits = 0;
    cl_bool little_endian = CL_TRUE, unified = CL_FALSE;
    const struct {
        cl_device_info what;
        size_t size;
        void *value;
    } queries[] = {
        {CL_DEVICE_NAME, sizeof name, name},
        {CL_DEVICE_VERSION, sizeof version, version},
        {CL_DRIVER_VERSION, sizeof driver, driver},
        {CL_DEVICE_PLATFORM, sizeof platform, &platform},
        {CL_DEVICE_TYPE, sizeof info->type, &info->type},
        {CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits, &alignment_bits},
        {CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof info->max_allocation, &info->max_allocation},
        {CL_DEVICE_GLOBAL_MEM_SIZE, sizeof info->global_memory, &info->global_memory},
        {CL_DEVICE_ADDRESS_BITS, sizeof info->address_bits, &info->address_bits},
        {CL_DEVICE_ENDIAN_LITTLE, sizeof little_endian, &little_endian},
        {CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified},
    };
    for (size_t i = 0; i < CLP_COUNT(queries); i++) {
        const cl_int status =
            clGetDeviceInfo(device, queries[i].what, queries[i].size, queries[i].value, NULL);
        if (status != CL_SUCCESS)
            return clp_driver(status, "clGetDeviceInfo");
    }
    copy_name(info->name, name);
    copy_name(info->version, version);
    info->base_alignment = clp_base_alignment_bytes(alignment_bits);
    info->little_endian = little_endian;
    info->shares_host_memory = unified;

    if (may_have_svm(version)) {
        const cl_int status =
            clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof info->svm, &info->svm, NULL);
        if (status != CL_SUCCESS && status != CL_INVALID_VALUE) /* which says "never heard of it" */
            return clp_driver(status, "clGetDeviceInfo");
    }
    info->old_loader = info->svm && !clp_svm_calls();
    info->svm = info->old_loader ? 0 : info->svm;
    const cl_int status = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    copy_name(info->platform, name);
    info->quirks = clp_quirks_of(name, driver);
    return clp_driver(status, "clGetPlatformInfo");
}

static cl_int append(clp_device_info **devices, size_t *count, const cl_device_id *ids, size_t more)
{
    clp_device_info *const grown = realloc(*devices, (*count + more) * sizeof *grown);
    if (!grown)
        return clp_fail_host_memory("the list of devices");
    *devices = grown;
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < more && status == CL_SUCCESS; i++)
        status = clp_device_query(ids[i], &grown[(*count)++]);
    return status;
}

static cl_int append_platform(clp_device_info **devices, size_t *count, cl_platform_id platform)
{
    cl_uint more = 0;
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &more);
    if (status == CL_DEVICE_NOT_FOUND || (status == CL_SUCCESS && more == 0))
        return CL_SUCCESS; /* Mesa's platforms are often empty */
    if (status != CL_SUCCESS)
        return clp_driver(status, "clGetDeviceIDs");
    cl_device_id *const ids = calloc(more, sizeof *ids);
    if (!ids)
        return clp_fail_host_memory("the list of devices");
    status =
        clp_driver(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, more, ids, NULL), "clGetDeviceIDs");
    if (status == CL_SUCCESS)
        status = append(devices, count, ids, more);
    free(ids);
    return status;
}

static cl_int discard_on_failure(cl_int status, clp_device_info **devices, size_t *count)
{
    if (status != CL_SUCCESS) {
        free(*devices);
        *devices = NULL;
        *count = 0;
    }
    return status;
}

cl_int clp_device_list(clp_device_info **devices, size_t *count)
{
    *devices = NULL;
    *count = 0;
    cl_uint total = 0;
    cl_int status = clGetPlatformIDs(0, NULL, &total);
    if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && total == 0))
        return CL_SUCCESS;
    if (status != CL_SUCCESS)
        return clp_driver(status, "clGetPlatformIDs");
    cl_platform_id *const platforms = calloc(total, sizeof *platforms);
    if (!platforms)
        return clp_fail_host_memory("the list of platforms");
    status = clp_driver(clGetPlatformIDs(total, platforms, NULL), "clGetPlatformIDs");
    for (cl_uint i = 0; i < total && status == CL_SUCCESS; i++)
        status = append_platform(devices, count, platforms[i]);
    free(platforms);
    return discard_on_failure(status, devices, count);
}

cl_int clp_device_list_context(cl_context context, clp_device_info **devices, size_t *count)
{
    *devices = NULL;
    *count = 0;
    if (!context)
        return clp_fail(CL_INVALID_CONTEXT, "the context is NULL");
    size_t bytes = 0;
    cl_int status = clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &bytes);
    if (status != CL_SUCCESS)
        return clp_driver(status, "clGetContextInfo");
    if (bytes < sizeof(cl_device_id))
        return clp_fail(CL_INVALID_CONTEXT, "the context has no device");
    cl_device_id *const ids = malloc(bytes);
    if (!ids)
        return clp_fail_host_memory("the list of devices");
    status = clp_driver(clGetContextInfo(context, CL_CONTEXT_DEVICES, bytes, ids, NULL),
                        "clGetContextInfo");
    if (status == CL_SUCCESS)
        status = append(devices, count, ids, bytes / sizeof *ids);
    free(ids);
    return discard_on_failure(status, devices, count);
}
