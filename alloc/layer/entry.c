/* What the loader calls, and the look-up of extension functions. */
#include "layer/layer.h"

#include <CL/cl_layer.h>
#include <pthread.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

#ifndef CL_LAYER_NAME
#define CL_LAYER_NAME 0x4241
#endif

/* Version 1.0.1 of cl_loader_layers added these, and older headers lack them. */
/* NOLINTBEGIN(readability-redundant-declaration) */
cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                 cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret,
                                 const cl_ulong *properties);
cl_int clDeinitLayer(void);
/* NOLINTEND(readability-redundant-declaration) */

static atomic_bool started;

/* Calls of an extension function go straight to the driver. Unless the start of its name shows that
 * it leaves our memory and the program's queues alone, the layer can no longer tell when a block is
 * idle. */
static void *vet(const char *name, void *function)
{
    static const char *const harmless[] = {"clGet",
                                           "clIcdGet",
                                           "clCreateProgram",
                                           "clSetProgram",
                                           "clCreateSubDevices",
                                           "clRetainDevice",
                                           "clReleaseDevice",
                                           "clCreateFrom",
                                           "clCreateEventFrom",
                                           "clEnqueueAcquire",
                                           "clEnqueueRelease"};
    if (!function)
        return NULL;
    for (size_t i = 0; i < CLP_COUNT(harmless); i++)
        if (strncmp(name, harmless[i], strlen(harmless[i])) == 0)
            return function;
    layer_lock();
    pools_stop(DOUBT_EXTENSION);
    layer_unlock();
    return function;
}

HOOK(void *, clGetExtensionFunctionAddress, const char *name)
{
    return vet(name, below.clGetExtensionFunctionAddress(name));
}

HOOK(void *, clGetExtensionFunctionAddressForPlatform, cl_platform_id platform, const char *name)
{
    return vet(name, below.clGetExtensionFunctionAddressForPlatform(platform, name));
}

EXPORTED cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    static const char name[] = "clpool";
    const bool wants_name = param_name == CL_LAYER_NAME;
    const size_t size = wants_name ? sizeof name : sizeof version;
    if ((!wants_name && param_name != CL_LAYER_API_VERSION) ||
        (param_value && param_value_size < size))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, wants_name ? (const void *)name : &version, size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

static cl_int start(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                    cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    /* Those of OpenCL 3.0, however many the headers know. */
    enum {
        ENTRIES = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof(void *) + 1
    };
    if (num_entries < ENTRIES || !target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    if (atomic_exchange(&started, true)) /* by a second loader in this process */
        return CL_INVALID_OPERATION;

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, report_start);
    memcpy(&below, target_dispatch, ENTRIES * sizeof(void *));
    *num_entries_ret = ENTRIES;
    *layer_dispatch_ret = &hooks;
    return CL_SUCCESS;
}

/* No property is defined yet. */
EXPORTED cl_int clInitLayerWithProperties(cl_uint num_entries,
                                          const cl_icd_dispatch *target_dispatch,
                                          cl_uint *num_entries_ret,
                                          const cl_icd_dispatch **layer_dispatch_ret,
                                          const cl_ulong *properties)
{
    if (properties && *properties)
        return CL_INVALID_PROPERTY;
    return start(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

EXPORTED cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                            cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    return start(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

/* The layer stays loaded, and reports when the process ends. A program may load the loader again,
 * and then the layer starts again, unless it has records of a driver that may since have gone. */
EXPORTED cl_int clDeinitLayer(void)
{
    started = context_any_alive();
    return CL_SUCCESS;
}
