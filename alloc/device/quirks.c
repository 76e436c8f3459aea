#include "device/quirks.h"

#include "base/arith.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *platform;
    uint32_t first, last; /* the major versions of the driver */
    uint32_t quirks;
} drivers[] = {
    /* Seen in Mesa 22.3. The rest are read from its later sources. */
    {"rusticl", 0, UINT32_MAX, CLP_QUIRK_FINISH_NEEDS_UNFLUSHED | CLP_QUIRK_CALLBACK_LOCKS_EVENT},
    {"rusticl", 0, UINT32_MAX, CLP_QUIRK_SIBLINGS_MOVE_TOGETHER},
    {"rusticl", 23, UINT32_MAX, CLP_QUIRK_EVENT_OUTLIVES_QUEUE},

    /* Seen in driver 580. */
    {"NVIDIA CUDA", 0, UINT32_MAX, CLP_QUIRK_OVERLAP_CRASHES},

    /* Seen in 3.1. Its cause stays in the sources until 7.0. */
    {"Portable Computing Language", 0, 6, CLP_QUIRK_EARLY_DESTRUCTORS},

    /* Read from ROCm's sources, and seen by compiling for gfx803 to gfx1100. */
    {"AMD Accelerated Parallel Processing", 0, UINT32_MAX,
     CLP_QUIRK_UNALIGNED_ACCESS | CLP_QUIRK_QUEUE_RELEASE_WAITS | CLP_QUIRK_EVENT_OUTLIVES_QUEUE},

    /* Read from the sources of Intel's runtime for GPUs, which has had both names. */
    {"Intel(R) OpenCL Graphics", 0, UINT32_MAX, CLP_QUIRK_QUEUE_RELEASE_WAITS},
    {"Intel(R) OpenCL HD Graphics", 0, UINT32_MAX, CLP_QUIRK_QUEUE_RELEASE_WAITS},
};

uint32_t clp_quirks_of(const char *platform, const char *driver_version)
{
    const uint64_t version = strtoull(driver_version, NULL, 10);
    uint32_t quirks = 0;
    for (size_t i = 0; i < CLP_COUNT(drivers); i++)
        if (strcmp(platform, drivers[i].platform) == 0 && drivers[i].first <= version &&
            version <= drivers[i].last)
            quirks |= drivers[i].quirks;
    return quirks;
}
