/* Picking one device by index or by name. */
#include "base/error.h"
#include "base/os.h"
#include "device/device.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const clp_device_info *default_device(const clp_device_info *devices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (devices[i].type & CL_DEVICE_TYPE_GPU)
            return &devices[i];
    return &devices[0];
}

static bool contains(const char *text, const char *part)
{
    while (*text && strncasecmp(text, part, strlen(part)) != 0)
        text++;
    return *text != '\0';
}

/* One or two digits are an index. More are part of a name, such as "4090". */
static const clp_device_info *named_device(const clp_device_info *devices, size_t count,
                                           const char *selector)
{
    const size_t digits = strspn(selector, "0123456789");
    if (selector[digits] == '\0' && digits <= 2) {
        const size_t index = strtoul(selector, NULL, 10);
        return index < count ? &devices[index] : NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (contains(devices[i].name, selector))
            return &devices[i];
    for (size_t i = 0; i < count; i++)
        if (contains(devices[i].platform, selector))
            return &devices[i];
    return NULL;
}

static cl_int choose(const clp_device_info *devices, size_t count, const char *selector,
                     cl_device_id *chosen)
{
    if (count == 0)
        return clp_fail(CL_DEVICE_NOT_FOUND,
                        "no OpenCL device: install your GPU's driver, or PoCL for the CPU");
    const clp_device_info *const device = selector && *selector
                                              ? named_device(devices, count, selector)
                                              : default_device(devices, count);
    if (device) {
        *chosen = device->id;
        return CL_SUCCESS;
    }
    clp_set_error("no OpenCL device matches \"%.100s\"; the devices are", selector);
    for (size_t i = 0; i < count; i++)
        clp_set_error("%s%s %zu: %s", clp_last_error(), i ? "," : "", i, devices[i].name);
    return CL_DEVICE_NOT_FOUND;
}

cl_device_id clp_device_select(const char *selector, cl_int *err)
{
    if (!selector || !*selector)
        selector = clp_environment("CLPOOL_DEVICE");
    clp_device_info *devices = NULL;
    size_t count = 0;
    cl_device_id chosen = NULL;
    cl_int status = clp_device_list(&devices, &count);
    if (status == CL_SUCCESS)
        status = choose(devices, count, selector, &chosen);
    free(devices);
    clp_report(err, status);
    return chosen;
}
