/* What a device can do. Stateless, so any thread may call anything here. */
#ifndef CLP_DEVICE_DEVICE_H
#define CLP_DEVICE_DEVICE_H

#include "device/loader.h"
#include "device/quirks.h"

#include <clpool/device.h>

#include <stdbool.h>

enum { CLP_NAME_BYTES = 256 };

typedef struct clp_device_info {
    cl_device_id id;
    char name[CLP_NAME_BYTES];
    char platform[CLP_NAME_BYTES];
    char version[CLP_NAME_BYTES]; /* "OpenCL 3.0 ..." */
    cl_device_type type;
    uint64_t base_alignment; /* of a sub-buffer's origin: in bytes, and a power of two */
    uint64_t max_allocation;
    uint64_t global_memory;
    cl_device_svm_capabilities svm; /* 0 if it has none, or none that the loader can reach */
    bool old_loader;                /* the latter */
    cl_uint address_bits;
    bool little_endian;
    bool shares_host_memory;
    uint32_t quirks; /* of clp_quirk */
} clp_device_info;

cl_int clp_device_query(cl_device_id device, clp_device_info *info);

/* For messages that go on with "has no SVM". */
static inline const char *clp_who_lacks_svm(const clp_device_info *device)
{
    return device->old_loader ? CLP_OLD_LOADER : device->name;
}

/* CL_DEVICE_MEM_BASE_ADDR_ALIGN, which counts bits, as a power of two in bytes. */
uint64_t clp_base_alignment_bytes(cl_uint bits);

/* These two describe several devices, in an array that the caller frees. */

/* Every device of every platform. A machine with none is no error: `*count` is 0. */
cl_int clp_device_list(clp_device_info **devices, size_t *count);
cl_int clp_device_list_context(cl_context context, clp_device_info **devices, size_t *count);

#endif
