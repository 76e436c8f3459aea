/* What a loader calls in a layer of the tests, which defines only `start`. Include it once. */
#include <CL/cl_layer.h>

static cl_int start(const cl_icd_dispatch *target, cl_uint *count, const cl_icd_dispatch **ours);

/* NOLINTBEGIN(misc-definitions-in-headers) */
cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret)
{
    if (param_name != CL_LAYER_API_VERSION ||
        (param_value && param_value_size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (param_value)
        *(cl_layer_api_version *)param_value = CL_LAYER_API_VERSION_100;
    if (param_value_size_ret)
        *param_value_size_ret = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    (void)num_entries;
    return start(target_dispatch, num_entries_ret, layer_dispatch_ret);
}

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target, cl_uint *count,
                                 const cl_icd_dispatch **ours, const cl_ulong *properties)
{
    (void)num_entries, (void)properties;
    return start(target, count, ours);
}
/* NOLINTEND(misc-definitions-in-headers) */
