/* The host's end of the checked build. A fault buffer holds the numbers that a clp_fault starts
 * with, which <clpool/access/check.h> fills in. */
#include "base/error.h"

#include <clpool/program.h>

#include <inttypes.h>
#include <stdio.h>

enum { BUFFER_BYTES = offsetof(clp_fault, message) };
_Static_assert(BUFFER_BYTES == 64, "clp_fault starts as the device's clp_fault_ does");

cl_mem clp_faults_create(cl_context context, cl_int *err)
{
    clp_fault none = {0};
    cl_int status = CL_SUCCESS;
    cl_mem faults = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, BUFFER_BYTES,
                                   &none, &status);
    clp_report(err, clp_driver(status, "clCreateBuffer"));
    return faults;
}

static void describe(clp_fault *fault)
{
    char what[96];
    if (fault->kind == CLP_FAULT_ALIGNMENT)
        snprintf(what, sizeof what, "address 0x%" PRIx64 " is not a multiple of %" PRIu64,
                 fault->address, fault->align);
    else if (fault->kind == CLP_FAULT_FREE)
        snprintf(what, sizeof what, "freed ref %" PRIu64 ", which is no live block",
                 fault->address);
    else if (fault->kind == CLP_FAULT_REF)
        snprintf(what, sizeof what, "followed ref %" PRIu64 ", which is %s", fault->address,
                 fault->address ? "outside the heap" : "null");
    else
        snprintf(what, sizeof what, "element %" PRIu64 " of an array of %" PRIu64, fault->element,
                 fault->count);
    snprintf(fault->message, sizeof fault->message,
             "line %u, work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 "): %s", fault->line,
             fault->work_item[0], fault->work_item[1], fault->work_item[2], what);
}

cl_int clp_faults_read(cl_command_queue queue, cl_mem faults, clp_fault *fault)
{
    static const clp_fault none = {0};
    if (!fault)
        return clp_fail(CL_INVALID_VALUE, "the fault to fill in is NULL");
    *fault = none;

    /* In an out-of-order queue, the read alone would not wait for the kernels. */
    cl_int status = clp_driver(clFinish(queue), "clFinish");
    clp_fault found = none;
    if (status == CL_SUCCESS)
        status = clp_driver(
            clEnqueueReadBuffer(queue, faults, CL_TRUE, 0, BUFFER_BYTES, &found, 0, NULL, NULL),
            "clEnqueueReadBuffer");
    if (status != CL_SUCCESS || found.kind == CLP_FAULT_NONE)
        return status;
    if ((uint32_t)found.kind > CLP_FAULT_REF)
        return clp_fail(CL_INVALID_MEM_OBJECT, "this is no buffer from clp_faults_create");

    describe(&found);
    *fault = found;
    return clp_driver(
        clEnqueueWriteBuffer(queue, faults, CL_TRUE, 0, BUFFER_BYTES, &none, 0, NULL, NULL),
        "clEnqueueWriteBuffer");
}
