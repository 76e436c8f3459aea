/* Devices that no implementation here offers: PoCL's, with some answers changed. */
#include "access/kernels.h"
#include "layout/checks.h"

#include <stdio.h>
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

static const char *platform_name;

cl_int __real_clGetPlatformInfo(cl_platform_id, cl_platform_info, size_t, void *, size_t *);

cl_int __wrap_clGetPlatformInfo(cl_platform_id platform, cl_platform_info what, size_t size,
                                void *value, size_t *needed)
{
    if (what != CL_PLATFORM_NAME || !platform_name)
        return __real_clGetPlatformInfo(platform, what, size, value, needed);
    if (needed)
        *needed = strlen(platform_name) + 1;
    snprintf(value, size, "%s", platform_name);
    return CL_SUCCESS;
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

Test(devices, the_split_is_left_to_the_compiler_on_amds_gpus)
{
    platform_name = "AMD Accelerated Parallel Processing";
    cr_assert_eq(split_for(CL_DEVICE_TYPE_GPU, NULL), 'c');
}

Test(devices, converting_as_a_gpu_does_gives_the_hosts_bytes)
{
    lie.what = CL_DEVICE_TYPE;
    lie.answer = CL_DEVICE_TYPE_GPU;
    clp_layout *const from = new_layout("R", CLP_LAYOUT_TILED, TABLE(thirteen));
    static unsigned char bytes[3 * 128 * 13], expected[300 * 24], seen[sizeof expected];
    for (size_t k = 0; k < sizeof bytes; k++)
        bytes[k] = (unsigned char)(k % 251);
    cl_mem source = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, sizeof bytes, bytes, NULL);
    for (clp_layout_kind kind = CLP_LAYOUT_NATURAL; kind <= CLP_LAYOUT_PACKED; kind += 2) {
        clp_layout *const to = new_layout("R", kind, TABLE(thirteen));
        memset(expected, 0xEE, sizeof expected);
        cl_mem target =
            clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, sizeof expected, expected, NULL);
        OK(clp_layout_convert(to, expected, from, bytes, 299));
        OK(clp_enqueue_convert(cl_env.queue, &(clp_records){to, .buffer = target},
                               &(clp_records){from, .buffer = source}, 299, NULL));
        OK(clEnqueueReadBuffer(cl_env.queue, target, CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL));
        cr_assert_arr_eq(seen, expected, sizeof seen);
        clReleaseMemObject(target);
        clp_layout_destroy(to);
    }
    clReleaseMemObject(source);
    clp_layout_destroy(from);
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
