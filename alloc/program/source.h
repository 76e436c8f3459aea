/* The text that the driver compiles: the access header, the records' accessors, the user's source.
 *
 * It is one string for clBuildProgram. Embedded headers would need clCompileProgram and
 * clLinkProgram, which take different options, and whose results some drivers do not cache. */
#ifndef CLP_PROGRAM_SOURCE_H
#define CLP_PROGRAM_SOURCE_H

#include "device/device.h"

#include <clpool/program.h>

/* <clpool/access.h> and all that it includes on a device, from embed.py. */
extern const char clp_access_header[];

/* The caller frees `*text`. */
cl_int clp_program_source(const char *source, const clp_program_config *config,
                          const clp_device_info *devices, size_t num_devices, char **text);

#endif
