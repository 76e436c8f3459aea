/* Holding a layout against what a device's compiler does. */
#include "layout/names.h"
#include "program/probe.h"
#include "program/queue.h"

#include <clpool/program.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The type goes into generated code, so it is a name, perhaps after `struct`, and nothing more. */
static cl_int check_arguments(const clp_layout *layout, const char *source, const char *type)
{
    if (!layout)
        return clp_fail(CL_INVALID_VALUE, "the layout is NULL");
    for (const clp_member *m = layout->members; m < layout->members + layout->num_members; m++) {
        if (m->row.bits || m->row.tail)
            return clp_fail(CL_INVALID_VALUE, "%s has a %s, which no struct of OpenCL C can have",
                            layout->info.name, m->row.bits ? "bit-field" : "tail");
    }
    if (!source != !type)
        return clp_fail(CL_INVALID_VALUE, "`source` and `type` must be given together");
    if (!type)
        return CL_SUCCESS;
    const size_t keyword = strncmp(type, "struct ", strlen("struct ")) == 0 ? strlen("struct ") : 0;
    const char *const problem = clp_field_name_problem(type + keyword);
    return problem ? clp_fail(CL_INVALID_VALUE, "the type \"%.64s\" %s", type, problem)
                   : CL_SUCCESS;
}

static cl_int run_kernel(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, void *result,
                         size_t bytes)
{
    const size_t items = bytes / sizeof(cl_ulong);
    cl_event done = NULL;
    cl_int status = clp_driver(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "clSetKernelArg");
    if (status == CL_SUCCESS)
        status =
            clp_driver(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, &done),
                       "clEnqueueNDRangeKernel");
    if (status != CL_SUCCESS)
        return status;
    status = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, result, 1, &done, NULL);
    clReleaseEvent(done);
    return clp_driver(status, "clEnqueueReadBuffer");
}

static cl_int run_program(cl_command_queue queue, cl_context context, cl_program program,
                          void *result, size_t bytes)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, "clp_probe", &status);
    if (clp_driver(status, "clCreateKernel") != CL_SUCCESS)
        return status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, &status);
    if (clp_driver(status, "clCreateBuffer") == CL_SUCCESS) {
        status = run_kernel(queue, kernel, buffer, result, bytes);
        clReleaseMemObject(buffer);
    }
    clReleaseKernel(kernel);
    return status;
}

static cl_int run_source(cl_command_queue queue, const char *text, void *result, size_t bytes)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_int status = clp_queue_owners(queue, &context, &device);
    if (status != CL_SUCCESS)
        return status;
    const clp_program_config config = {.devices = &device, .num_devices = 1};
    cl_program program = clp_program_build(context, text, &config, NULL, &status);
    if (program) {
        status = run_program(queue, context, program, result, bytes);
        clReleaseProgram(program);
    }
    return status;
}

static cl_int compare(const clp_layout *layout, const clp_probe_pair *seen, bool users)
{
    const clp_layout_info *const info = &layout->info;
    const char *const kind = clp_layout_kind_name(info->kind);
    for (size_t k = 0; k < info->num_fields; k++) {
        if (!clp_probe_has_member(layout, k, users))
            continue;
        const uint64_t size =
            clp_probe_member_size(layout, k, users || clp_layout_keeps_nesting(layout));
        if (seen[k].offset != info->fields[k].offset || seen[k].size != size)
            return clp_fail(CLP_LAYOUT_MISMATCH,
                            "%s.%s takes %" PRIu64
                            " bytes at offset %u in the %s layout, but %" PRIu64
                            " at offset %" PRIu64 " on the device",
                            info->name, info->fields[k].name, size, info->fields[k].offset, kind,
                            seen[k].size, seen[k].offset);
    }
    const uint64_t size = (uint64_t)info->size * clp_layout_tile(layout);
    if (seen[info->num_fields].size != size)
        return clp_fail(CLP_LAYOUT_MISMATCH,
                        "%s takes %" PRIu64 " bytes in the %s layout, but %" PRIu64
                        " on the device",
                        info->name, size, kind, seen[info->num_fields].size);
    return CL_SUCCESS;
}

cl_int clp_layout_check(const clp_layout *layout, cl_command_queue queue, const char *source,
                        const char *type)
{
    cl_int status = check_arguments(layout, source, type);
    if (status != CL_SUCCESS)
        return status;
    const size_t pairs = layout->info.num_fields + 1;
    clp_probe_pair *const seen = calloc(pairs, sizeof *seen);
    if (!seen)
        return clp_fail_host_memory("checking a layout");
    char *text = NULL;
    status = clp_probe_source(layout, source, type, &text);
    if (status == CL_SUCCESS)
        status = run_source(queue, text, seen, pairs * sizeof *seen);
    if (status == CL_SUCCESS)
        status = compare(layout, seen, source != NULL);
    free(text);
    free(seen);
    return status;
}
