/* What a queue belongs to. */
#ifndef CLP_PROGRAM_QUEUE_H
#define CLP_PROGRAM_QUEUE_H

#include "base/error.h"

#include <clpool/device.h>

static inline cl_int clp_queue_owners(cl_command_queue queue, cl_context *context,
                                      cl_device_id *device)
{
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof *context, context, NULL);
    if (status == CL_SUCCESS)
        status = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof *device, device, NULL);
    return clp_driver(status, "clGetCommandQueueInfo");
}

#endif
