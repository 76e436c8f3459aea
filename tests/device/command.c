#include "support/opencl.h"
#include "support/process.h"

#include <jansson.h>
#include <stdlib.h>

#define CLPOOL(...) RUN(required_env("CLPOOL"), __VA_ARGS__)

Test(devices, json_gives_the_name_and_the_alignment_in_bytes, .init = opencl_open,
     .fini = opencl_close)
{
    char name[256];
    cl_uint bits = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_NAME, sizeof name, name, NULL));
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));

    const test_output result = CLPOOL("devices", "--json");
    cr_assert_eq(result.status, 0, "%s", result.err);
    json_t *const document = json_loads(result.out, 0, NULL);
    const json_t *const first = json_array_get(json_object_get(document, "devices"), 0);
    cr_assert_str_eq(json_string_value(json_object_get(first, "name")), name);
    cr_assert_eq(json_integer_value(json_object_get(first, "base_alignment")), bits / 8);
    json_decref(document);
    cr_assert_not_null(strstr(CLPOOL("devices").out, name));
}

Test(devices, a_machine_without_devices_is_told_what_to_install)
{
    setenv("OCL_ICD_VENDORS", scratch_path(""), 1);
    const test_output result = CLPOOL("devices");
    cr_assert_eq(result.status, 2);
    cr_assert_not_null(strstr(result.err, "PoCL"), "%s", result.err);
}

Test(command, mistakes_are_named_on_standard_error_with_status_2)
{
    const char *const mistakes[][3] = {
        {"frobnicate", NULL, "unknown command 'frobnicate'"},
        {"devices", "--colour", "unknown option --colour"},
        {"devices", "-xy", "unknown option -x"},
        {"devices", "--device", "--device needs a value"},
        {"devices", "--device=abacus", "no OpenCL device matches"},
        {"devices", "extra", "unexpected argument 'extra'"},
    };
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        const test_output result = CLPOOL(mistakes[i][0], mistakes[i][1]);
        cr_assert_eq(result.status, 2);
        cr_assert_str_empty(result.out);
        cr_assert_not_null(strstr(result.err, mistakes[i][2]), "%s", result.err);
    }
}

Test(command, the_header_and_the_build_agree_on_the_version)
{
    cr_assert_not_null(strstr(CLPOOL("--version").out, required_env("CLPOOL_VERSION")));
}

Test(command, help_lists_every_command_and_is_an_error_only_if_not_asked_for)
{
    const char *const commands[] = {"devices", "layout", "generate", "overhead", "run"};
    const test_output unasked = RUN(required_env("CLPOOL"));
    cr_assert_eq(unasked.status, 2);
    cr_assert_str_empty(unasked.out);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        cr_assert_not_null(strstr(unasked.err, commands[i]));
        const test_output own = CLPOOL(commands[i], "--help");
        if (!strstr(own.err, "was built without"))
            cr_assert(own.status == 0 && strstr(own.out, "Usage: clpool ") == own.out &&
                      strstr(own.out, commands[i]));
    }
    const char *const spellings[] = {"--help", "-h", "help"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        const test_output asked = CLPOOL(spellings[i]);
        cr_assert_eq(asked.status, 0);
        cr_assert_str_eq(asked.out, unasked.err);
    }
}

Test(command, output_that_cannot_be_written_is_an_error)
{
    const test_output result = RUN("sh", "-c", "\"$CLPOOL\" devices >/dev/full");
    cr_assert_eq(result.status, 2);
    cr_assert_not_null(strstr(result.err, "cannot write the output"), "%s", result.err);
}

/* Only PoCL heeds the variable. Elsewhere there is one device anyway. */
Test(devices, one_that_is_chosen_is_listed_alone)
{
    setenv("POCL_DEVICES", "pthread pthread", 1);
    const test_output result = CLPOOL("devices", "--device", "0");
    cr_assert_eq(strstr(result.out, "0: "), result.out, "%s", result.err);
    cr_assert_not_null(strstr(result.out, "(selected)"));
    cr_assert_null(strstr(result.out, "\n1: "));
}
