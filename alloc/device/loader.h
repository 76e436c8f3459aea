/* The calls that are newer than OpenCL 1.2. They are looked up and not linked, so that the library
 * loads with any loader. */
#ifndef CLP_DEVICE_LOADER_H
#define CLP_DEVICE_LOADER_H

#include <clpool/device.h>

#define CLP_OLD_LOADER "the OpenCL loader (version 1.2)"

typedef struct clp_svm_table {
    __typeof__(clSVMAlloc) *alloc;
    __typeof__(clSVMFree) *free;
    __typeof__(clEnqueueSVMMap) *map;
    __typeof__(clEnqueueSVMUnmap) *unmap;
    __typeof__(clEnqueueSVMMemcpy) *copy;
    __typeof__(clSetKernelArgSVMPointer) *set_argument;
    __typeof__(clSetKernelExecInfo) *set_info;
} clp_svm_table;

/* NULL if the loader lacks any of them, and then no clp_device_info has SVM. Any thread may call
 * it. */
const clp_svm_table *clp_svm_calls(void);

#endif
