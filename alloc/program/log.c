/* Collecting what the compilers said. */
#include "layout/text.h"
#include "program/source.h"

#include <stdlib.h>
#include <string.h>

/* NULL if it is blank. */
static char *device_log(cl_program program, cl_device_id device)
{
    size_t size = 0;
    if (clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *const log = calloc(size + 1, 1);
    if (log &&
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) ==
            CL_SUCCESS &&
        log[strspn(log, " \t\r\n")])
        return log;
    free(log);
    return NULL;
}

/* Some compilers' messages ignore #line, and count from the top of a file with a name of their own:
 * Oclgrind's and Mesa's, and NVIDIA's. */
static void add_renumbered(clp_text *text, const char *log, const clp_source *source)
{
    while (*log) {
        const size_t name = strcspn(log, ":\n");
        const bool whole =
            strncmp(log, "input.cl:", name + 1) == 0 || strncmp(log, "<kernel>:", name + 1) == 0;
        char *rest = NULL;
        const unsigned long long line = whole ? strtoull(log + name + 1, &rest, 10) : 0;
        if (line > source->lines_before) {
            clp_text_printf(text, "%s:%llu", source->file_name, line - source->lines_before);
            log = rest;
        }
        size_t length = strcspn(log, "\n");
        length += strspn(log + length, "\n");
        clp_text_add(text, log, length);
        log += length;
    }
}

char *clp_source_log(const clp_source *source, cl_program program, const clp_device_info *devices,
                     size_t num_devices)
{
    clp_text text = {0};
    for (size_t i = 0; i < num_devices; i++) {
        char *const log = device_log(program, devices[i].id);
        if (!log)
            continue;
        if (num_devices > 1)
            clp_text_printf(&text, "%sFor %s:\n", text.length ? "\n" : "", devices[i].name);
        add_renumbered(&text, log, source);
        free(log);
    }
    if (!text.failed)
        return text.chars;
    free(text.chars);
    return NULL;
}
