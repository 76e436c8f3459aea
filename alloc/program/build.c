/* Building a program. */
#include "base/arith.h"
#include "layout/layout.h"
#include "program/source.h"

#include <stdlib.h>
#include <string.h>

static cl_int check_config(const char *source, const clp_program_config *config)
{
    if (!source)
        return clp_fail(CL_INVALID_VALUE, "the source is NULL");
    if (!config->devices != !config->num_devices)
        return clp_fail(CL_INVALID_VALUE, "`devices` and `num_devices` must be set together");
    if (!config->layouts != !config->num_layouts)
        return clp_fail(CL_INVALID_VALUE, "`layouts` and `num_layouts` must be set together");
    for (size_t i = 0; i < CLP_COUNT(config->spare); i++) {
        if (config->spare[i])
            return clp_fail(CL_INVALID_VALUE, "`spare` must be zero");
    }
    for (size_t i = 0; i < config->num_layouts; i++) {
        if (!config->layouts[i])
            return clp_fail(CL_INVALID_VALUE, "layout %zu is NULL", i);
        const char *const name = config->layouts[i]->info.name;
        for (size_t k = 0; k < i; k++) {
            if (strcmp(name, config->layouts[k]->info.name) == 0)
                return clp_fail(CL_INVALID_VALUE, "layouts %zu and %zu are both named %s", k, i,
                                name);
        }
    }
    return CL_SUCCESS;
}

static bool has_device(const clp_device_info *devices, size_t count, cl_device_id id)
{
    for (size_t i = 0; i < count; i++) {
        if (devices[i].id == id)
            return true;
    }
    return false;
}

/* Narrows the context's devices to those that the config names. */
static cl_int choose_devices(const clp_program_config *config, clp_device_info *devices,
                             size_t *count)
{
    if (!config->devices)
        return CL_SUCCESS;
    for (cl_uint k = 0; k < config->num_devices; k++) {
        if (!has_device(devices, *count, config->devices[k]))
            return clp_fail(CL_INVALID_DEVICE, "device %u of the config is not in the context", k);
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        cl_uint k = 0;
        while (k < config->num_devices && config->devices[k] != devices[i].id)
            k++;
        if (k < config->num_devices)
            devices[kept++] = devices[i];
    }
    *count = kept;
    return CL_SUCCESS;
}

static cl_int check_device(const clp_device_info *device, const clp_program_config *config)
{
    if (!device->little_endian)
        return clp_fail(CL_INVALID_DEVICE, "%s is big-endian, and records are little-endian",
                        device->name);
    if (device->address_bits == 8 * sizeof(void *))
        return CL_SUCCESS;
    for (size_t i = 0; i < config->num_layouts; i++) {
        const clp_layout *const layout = config->layouts[i];
        for (size_t k = 0; k < layout->info.num_fields; k++) {
            if (clp_type_is_pointer(layout->leaves[k].member->type))
                return clp_fail(CL_INVALID_DEVICE,
                                "%s.%s is a pointer, but %s has %u-bit addresses and the host "
                                "%zu-bit; store an offset",
                                layout->info.name, layout->fields[k].name, device->name,
                                device->address_bits, 8 * sizeof(void *));
        }
    }
    return CL_SUCCESS;
}

/* The message is the log's first line that tells of an error, or else its first line. */
static void explain_failure(cl_int status, const char *log)
{
    clp_driver(status, "clBuildProgram");
    if (!log)
        return;
    const char *line = strstr(log, "error:");
    if (!line)
        line = strstr(log, "error");
    while (line && line > log && line[-1] != '\n')
        line--;
    if (!line)
        line = log + strspn(log, " \t\r\n");
    clp_set_error("%s: %.*s", clp_last_error(), (int)clp_min(strcspn(line, "\r\n"), 800), line);
}

static cl_program compile(cl_context context, const clp_source *source,
                          const clp_program_config *config, const clp_device_info *devices,
                          size_t count, char **log, cl_int *status)
{
    const char *text = source->text;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, status);
    if (clp_driver(*status, "clCreateProgramWithSource") != CL_SUCCESS)
        return NULL;
    *status =
        clBuildProgram(program, config->num_devices, config->devices, config->options, NULL, NULL);
    *log = clp_source_log(source, program, devices, count);
    if (*status == CL_SUCCESS)
        return program;
    explain_failure(*status, *log);
    clReleaseProgram(program);
    return NULL;
}

cl_program clp_program_build(cl_context context, const char *source,
                             const clp_program_config *config, char **log, cl_int *err)
{
    static const clp_program_config defaults = {0};
    if (!config)
        config = &defaults;
    clp_device_info *devices = NULL;
    size_t count = 0;
    clp_source whole = {0};
    char *messages = NULL;
    cl_program program = NULL;

    cl_int status = check_config(source, config);
    if (status == CL_SUCCESS)
        status = clp_device_list_context(context, &devices, &count);
    if (status == CL_SUCCESS)
        status = choose_devices(config, devices, &count);
    for (size_t i = 0; i < count && status == CL_SUCCESS; i++)
        status = check_device(&devices[i], config);
    if (status == CL_SUCCESS)
        status = clp_source_assemble(source, config, devices, count, &whole);
    if (status == CL_SUCCESS)
        program = compile(context, &whole, config, devices, count, &messages, &status);

    free(whole.text);
    free(devices);
    if (log)
        *log = messages;
    else
        free(messages);
    clp_report(err, status);
    return program;
}
