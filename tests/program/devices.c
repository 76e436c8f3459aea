/* Devices that no implementation here offers: PoCL's, with some answers changed. */
#include "access/kernels.h"
#include "layout/checks.h"

#include <stdlib.h>

static struct {
    cl_device_info what;
    cl_ulong answer;
} lie;

cl_int __real_clGetDeviceInfo(cl_device_id, cl_device_info, size_t, void *, size_t *);

cl_int __wrap_clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                              size_t *needed)
{
    const cl_int status = __real_clGetDeviceInfo(device, what, size, value, needed);
    if (what == lie.what)
        memcpy(value, &lie.answer, size);
    return status;
}

TestSuite(devices, .init = opencl_open, .fini = opencl_close);

static cl_int split_for(cl_device_type type, const char *options)
{
    lie.what = CL_DEVICE_TYPE;
    lie.answer = type;
    cl_int split[1] = {0};
    RUN_OVER(build_run("kernel void run(global int *p) { *p = CLP_SPLIT == CLP_SPLIT_WORDS ? 'w' :"
                       " CLP_SPLIT == CLP_SPLIT_COMPILER ? 'c' : 'p'; }",
                       NULL, 0, options),
             1, 1, ARRAY(split));
    return *split;
}

Test(devices, the_split_suits_the_device_unless_it_is_forced)
{
    cr_assert_eq(split_for(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT, NULL), 'w');
    cr_assert_eq(split_for(CL_DEVICE_TYPE_CPU, NULL), 'c');
    cr_assert_eq(split_for(CL_DEVICE_TYPE_GPU, "-DCLP_SPLIT=CLP_SPLIT_PIECES"), 'p');
}

Test(devices, a_big_endian_one_is_refused)
{
    lie.what = CL_DEVICE_ENDIAN_LITTLE;
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_program_build(cl_env.context, "", NULL, NULL, &status));
    FAILS(status, CL_INVALID_DEVICE, "big-endian");
}

Test(devices, pointer_fields_need_addresses_as_wide_as_the_hosts)
{
    lie.what = CL_DEVICE_ADDRESS_BITS;
    lie.answer = sizeof(void *) == 8 ? 32 : 64;
    clp_layout *const layouts[] = {new_layout("Plain", CLP_LAYOUT_TIGHT, TABLE(thirteen)),
                                   new_layout("Linked", CLP_LAYOUT_TIGHT, TABLE(mixed))};
    clReleaseKernel(build_run("kernel void run(global int *p) {}", layouts, 1, NULL));
    cl_int status = CL_SUCCESS;
    const clp_program_config config = {.layouts = layouts, .num_layouts = 2};
    cr_assert_null(clp_program_build(cl_env.context, "", &config, NULL, &status));
    FAILS(status, CL_INVALID_DEVICE, "Linked.next is a pointer");
    clp_layout_destroy(layouts[0]);
    clp_layout_destroy(layouts[1]);
}

Test(two_devices, each_has_its_part_of_the_log_and_one_can_be_chosen)
{
    setenv("POCL_DEVICES", "pthread basic", 1);
    cl_platform_id platform = NULL;
    cl_device_id devices[2];
    cl_uint count = 0;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    cr_assert_eq(count, 2, "this test needs PoCL's two devices");
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);

    char *log = NULL;
    cr_assert_null(clp_program_build(context, "#error stop", NULL, &log, NULL));
    cr_assert(strncmp(log, "For ", 4) == 0 && strstr(log, "stop"), "%s", log);
    free(log);

    const clp_program_config second = {.devices = &devices[1], .num_devices = 1};
    cr_assert_null(clp_program_build(context, "#error stop", &second, &log, NULL));
    cr_assert(log && strncmp(log, "For ", 4) != 0 && strstr(log, "stop"), "%s", log);
    free(log);
    clReleaseContext(context);
}
