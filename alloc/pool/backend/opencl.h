/* The backend for a real driver. Its own commands go to a queue of its own, never behind the
 * user's. */
#ifndef CLP_POOL_BACKEND_OPENCL_H
#define CLP_POOL_BACKEND_OPENCL_H

#include "pool/backend/backend.h"

typedef struct clp_opencl_settings {
    cl_context context;
    cl_device_id device; /* on which chunks are made resident */
    cl_mem_flags buffer_flags;
    cl_svm_mem_flags svm_flags;
    cl_uint alignment; /* of SVM and pinned memory */
} clp_opencl_settings;

/* A backend that it has set is the caller's to destroy, even after a failure. */
cl_int clp_backend_create_opencl(const clp_opencl_settings *settings, clp_backend **backend);

#endif
