/* From a user's config and the devices' limits to the pool's settings. */
#ifndef CLP_POOL_API_CONFIG_H
#define CLP_POOL_API_CONFIG_H

#include "pool/backend/opencl.h"
#include "pool/settings.h"

/* Checks a config against the devices of its context. The caller frees `settings->devices`. */
cl_int clp_settings_init(clp_settings *settings, const clp_pool_config *config,
                         const clp_device_info *devices, size_t count);

clp_opencl_settings clp_settings_for_driver(const clp_settings *settings, cl_mem_flags flags);

#endif
