#include "device/device.h"
#include "support/opencl.h"

#include <ctype.h>
#include <stdlib.h>

TestSuite(device, .init = opencl_open, .fini = opencl_close);

Test(device, base_alignment_is_converted_from_bits)
{
    cl_uint bits = 0;
    OK(clGetDeviceInfo(cl_env.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    clp_device_info info;
    OK(clp_device_query(cl_env.device, &info));
    cr_assert_eq(info.base_alignment * 8, bits);
}

Test(device, an_odd_base_alignment_is_rounded_up_to_a_power_of_two)
{
    cr_assert_eq(clp_base_alignment_bytes(0), 1);
    cr_assert_eq(clp_base_alignment_bytes(8), 1);
    cr_assert_eq(clp_base_alignment_bytes(1000), 128);
    cr_assert_eq(clp_base_alignment_bytes(1025), 256);
}

Test(device, is_found_by_index_and_by_part_of_its_name_in_any_case)
{
    clp_device_info info;
    OK(clp_device_query(cl_env.device, &info));
    for (char *c = info.name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    cr_assert_eq(clp_device_select(info.name + 1, NULL), cl_env.device);
    cr_assert_eq(clp_device_select(info.platform, NULL), cl_env.device);
    cr_assert_eq(clp_device_select("0", NULL), cl_env.device);
}

Test(device, an_unknown_name_lists_the_devices_there_are)
{
    clp_device_info info;
    OK(clp_device_query(cl_env.device, &info));
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_device_select("abacus", &status));
    FAILS(status, CL_DEVICE_NOT_FOUND, info.name);
    cr_assert_null(clp_device_select("99", &status));
    FAILS(status, CL_DEVICE_NOT_FOUND, "\"99\"");
}

Test(device, the_environment_chooses_unless_the_caller_does)
{
    setenv("CLPOOL_DEVICE", "abacus", 1);
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_device_select(NULL, &status));
    FAILS(status, CL_DEVICE_NOT_FOUND, "abacus");
    cr_assert_eq(clp_device_select("0", NULL), cl_env.device);
}
