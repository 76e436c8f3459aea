/* What the pool offers to the other parts of this project, and not to users. Any thread may call
 * anything here. */
#ifndef CLP_POOL_PRIVATE_H
#define CLP_POOL_PRIVATE_H

#include "device/quirks.h"
#include "pool/backend/simulated.h"

/* A device that hands out addresses with no memory behind them. Its pools run the same code as any
 * other, take simulated queues, and make no OpenCL call. Zero is the default for every member. */
typedef struct clp_simulated_device {
    cl_uint base_alignment_bits; /* as the driver gives it, up to 2^23; default 1024 */
    uint64_t max_allocation;     /* default: 2^60 */
    uint64_t memory;             /* chunks beyond this many bytes are refused; default: none is */
    bool spills;                 /* they are not refused, as on AMD */
    bool has_own_memory;         /* and does not share the host's */
    uint32_t quirks;
} clp_simulated_device;

/* `count` is at least 1. */
clp_pool *clp_pool_create_simulated(const clp_simulated_device *devices, size_t count,
                                    const clp_pool_config *config, cl_int *err);

#endif
