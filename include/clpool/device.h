/* Choosing an OpenCL device. */
#ifndef CLPOOL_DEVICE_H
#define CLPOOL_DEVICE_H

#include <clpool/base.h>

/* Any target from 120 up will do. Define yours before this header. */
#ifndef CL_TARGET_OPENCL_VERSION
#ifdef CL_HPP_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION CL_HPP_TARGET_OPENCL_VERSION
#else
#define CL_TARGET_OPENCL_VERSION 300
#endif
#endif
#include <CL/cl.h>

/* The device that `selector` names: its index in `clpool devices`, or part of its own or its
 * platform's name in any letter case. NULL or "" means the value of CLPOOL_DEVICE, or failing that
 * the first GPU, or else the first device. Any thread may call it.
 *
 * Returns NULL with CL_DEVICE_NOT_FOUND, and a message that lists the devices there are.
 * Here and in every other call, `err` may be NULL. */
CLP_API cl_device_id clp_device_select(const char *selector, cl_int *err);

#endif
