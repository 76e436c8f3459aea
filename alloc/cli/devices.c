/* clpool devices */
#include "base/arith.h"
#include "cli/cli.h"
#include "device/device.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: clpool devices [--device DEVICE] [--json]\n"
    "Lists the OpenCL devices, and marks the one that is used by default.\n\n"
    "  --device DEVICE  only this one: an index, or part of a name\n"
    "  --json           print JSON\n\n"
    "The default is the one that CLPOOL_DEVICE names, else the first GPU, else the first device.\n";

static const struct {
    cl_device_svm_capabilities bit;
    const char *name;
} svm_kinds[] = {
    {CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "coarse"},
    {CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine"},
    {CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "system"},
    {CL_DEVICE_SVM_ATOMICS, "atomics"},
};

static const char *type_name(cl_device_type type)
{
    if (type & CL_DEVICE_TYPE_GPU)
        return "GPU";
    if (type & CL_DEVICE_TYPE_CPU)
        return "CPU";
    return type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator" : "custom";
}

static void print_device(const clp_device_info *device, size_t index, bool chosen)
{
    printf("%zu: %s%s\n", index, device->name, chosen ? " (selected)" : "");
    printf("   platform        %s\n", device->platform);
    printf("   type            %s, %s\n", type_name(device->type), device->version);
    printf("   base alignment  %" PRIu64 " bytes\n", device->base_alignment);
    printf("   memory          %" PRIu64 " MiB, at most %" PRIu64 " MiB in one allocation\n",
           device->global_memory / CLP_MIB, device->max_allocation / CLP_MIB);
    printf("   SVM            ");
    for (size_t i = 0; i < CLP_COUNT(svm_kinds); i++)
        if (device->svm & svm_kinds[i].bit)
            printf(" %s", svm_kinds[i].name);
    if (device->old_loader)
        puts(" none, since " CLP_OLD_LOADER " lacks the calls (use slices)");
    else
        puts(device->svm ? "" : " none (use slices)");
}

static json_t *device_json(const clp_device_info *device, size_t index, bool chosen)
{
    json_t *const svm = json_array();
    for (size_t i = 0; i < CLP_COUNT(svm_kinds); i++)
        if (device->svm & svm_kinds[i].bit)
            json_array_append_new(svm, json_string(svm_kinds[i].name));
    return json_pack("{sI so so ss so sI sI sI so sb}", "index", (json_int_t)index, "name",
                     cli_json_text(device->name), "platform", cli_json_text(device->platform),
                     "type", type_name(device->type), "version", cli_json_text(device->version),
                     "base_alignment", (json_int_t)device->base_alignment, "memory",
                     (json_int_t)device->global_memory, "max_allocation",
                     (json_int_t)device->max_allocation, "svm", svm, "selected", chosen);
}

static int list(const char *selector, bool json)
{
    cl_device_id chosen = clp_device_select(selector, NULL);
    clp_device_info *devices = NULL;
    size_t count = 0;
    if (!chosen || clp_device_list(&devices, &count) != CL_SUCCESS)
        return cli_error("%s", clp_last_error());

    json_t *const rows = json ? json_array() : NULL;
    for (size_t i = 0; i < count; i++) {
        const bool is_chosen = devices[i].id == chosen;
        if (selector && !is_chosen)
            continue;
        if (json)
            json_array_append_new(rows, device_json(&devices[i], i, is_chosen));
        else
            print_device(&devices[i], i, is_chosen);
    }
    free(devices);
    return json ? cli_print_json(json_pack("{so}", "devices", rows)) : CLI_OK;
}

int cli_devices(int argc, char **argv)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *selector = NULL;
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        switch (option) {
        case 'd':
            selector = optarg;
            break;
        case 'j':
            json = true;
            break;
        case 'h':
            fputs(usage, stdout);
            return CLI_OK;
        default:
            return cli_bad_option(option, argv);
        }
    }
    if (optind < argc)
        return cli_error("unexpected argument '%s'; see 'clpool devices --help'", argv[optind]);
    return list(selector, json);
}
