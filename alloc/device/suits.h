/* Whether a buffer or a pointer suits a device and a type. Some drivers do not say until a kernel
 * has faulted. */
#ifndef CLP_DEVICE_SUITS_H
#define CLP_DEVICE_SUITS_H

#include <clpool/pool.h>

/* As clp_buffer_suits, for SVM of this context. */
cl_int clp_pointer_suits(cl_context context, const void *pointer, cl_device_id device,
                         size_t align);

#endif
