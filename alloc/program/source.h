/* The text that the driver compiles: our headers, the records' accessors, the user's source.
 *
 * It is one string for clBuildProgram. Embedded headers would need clCompileProgram and
 * clLinkProgram, which take different options, and whose results some drivers do not cache. */
#ifndef CLP_PROGRAM_SOURCE_H
#define CLP_PROGRAM_SOURCE_H

#include "device/device.h"

#include <clpool/program.h>

/* <clpool/access.h> and <clpool/heap.h>, with all that they include on a device, from embed.py. */
extern const char clp_access_header[], clp_heap_header[];

typedef struct clp_source {
    char *text; /* the caller frees it */
    const char *file_name;
    size_t lines_before; /* the user's first */
} clp_source;

cl_int clp_source_assemble(const char *source, const clp_program_config *config,
                           const clp_device_info *devices, size_t num_devices, clp_source *result);

/* What the devices' compilers said, with the user's line numbers. The caller frees it. NULL if they
 * said nothing, or it cannot be had: that is no reason to fail a build. */
char *clp_source_log(const clp_source *source, cl_program program, const clp_device_info *devices,
                     size_t num_devices);

#endif
