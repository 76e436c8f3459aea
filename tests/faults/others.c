/* Every call of range.h, layout.h, pack.h, plan.h, device.h and program.h, under every fault. */
#include "inject.h"

#include <clpool/clpool.h>

#include <stdlib.h>

TestSuite(other_faults, .init = opencl_open, .fini = opencl_close);

static void range_workload(void)
{
    clp_range *range = NULL;
    if (!TRY((range = clp_range_create(100000)) ? CLP_SUCCESS : CLP_OUT_OF_HOST_MEMORY))
        return;
    clp_range_block blocks[200];
    size_t count = 0;
    for (size_t i = 0; i < 200; i++)
        count += TRY(clp_range_alloc(range, 10, 16, &blocks[count]));
    OK(clp_range_check(range));
    while (count)
        cr_assert(TRY(clp_range_free(range, blocks[--count])));
    heal();
    OK(clp_range_alloc(range, 100000, 1, blocks));
    clp_range_destroy(range);
}

Test(other_faults, a_range_survives_every_fault_and_can_always_free)
{
    cr_assert_gt(sweep(range_workload), 10);
}

static const clp_field inner[] = {{.name = "x", .type = "float3"},
                                  {.name = "y", .type = "short", .count = 3}};
static const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                   {.name = "part", .fields = inner, .num_fields = 2, .count = 2},
                                   {.name = "key", .type = "ulong"}};

static void layout_workload(void)
{
    clp_status status = CLP_SUCCESS;
    clp_layout *const natural = clp_layout_create("Item", CLP_LAYOUT_NATURAL, fields, 3, 0, NULL);
    static uint8_t from[1024], to[32768];
    const uint64_t key = 42;
    OK(clp_layout_set(natural, "key", from, 1, 0, &key, sizeof key));
    for (clp_layout_kind kind = 0; kind <= CLP_LAYOUT_TILED; kind++) {
        clp_layout *layout = NULL;
        if (!TRY((layout = clp_layout_create("Item", kind, fields, 3, 0, &status), status)))
            continue;
        char *text = NULL;
        if (TRY((text = clp_layout_generate(layout, &status), status)))
            cr_assert_not_null(strstr(text, "#endif"));
        free(text);
        uint64_t copy = 0;
        if (TRY(clp_layout_convert(layout, to, natural, from, 2)) &&
            TRY(clp_layout_get(layout, "key", to, 1, 0, &copy, sizeof copy)))
            cr_assert_eq(copy, key);
        clp_layout_destroy(layout);
    }
    clp_layout_destroy(natural);

    for (size_t count = 5; count <= 50; count *= 10) {
        clp_pack_object objects[50];
        uint64_t size = 0;
        for (size_t i = 0; i < count; i++)
            objects[i] = (clp_pack_object){.size = i + 1, .align = 1U << i % 5};
        if (TRY(clp_pack(objects, count, &size)))
            cr_assert_geq(size, count * (count + 1) / 2);
    }
    clp_plan_object planned[] = {{.size = 3, .align = 4, .upper = 1},
                                 {.size = 1, .align = 8, .upper = 1},
                                 {.size = 2, .align = 2, .upper = 1}};
    uint64_t block = 0;
    if (TRY(clp_plan(planned, 3, 0, &block)))
        cr_assert_eq(block, 7);
    clp_pack_array arrays[] = {{.data = from, .count = 3, .element_size = 4},
                               {.count = 2, .element_size = 16}};
    size_t size = 0;
    void *packed = NULL;
    if (TRY((packed = clp_pack_arrays(arrays, 2, &size, &status), status)))
        cr_assert_eq(size, 44);
    free(packed);
}

Test(other_faults, layouts_the_packer_and_the_planner_survive_every_fault)
{
    cr_assert_gt(sweep(layout_workload), 40);
}

static void device_workload(void)
{
    cl_int status = CL_SUCCESS;
    cl_device_id device = NULL;
    if (TRY((device = clp_device_select(NULL, &status), status)))
        cr_assert_eq(device, cl_env.device);

    cl_mem faults = NULL;
    clp_fault fault;
    if (!TRY((faults = clp_faults_create(cl_env.context, &status), status)))
        return;
    if (TRY(clp_faults_read(cl_env.queue, faults, &fault)))
        cr_assert_eq(fault.kind, CLP_FAULT_NONE);
    clReleaseMemObject(faults);
}

Test(other_faults, choosing_a_device_and_reading_faults_survive_every_fault)
{
    cr_assert_gt(sweep(device_workload), 30);
}

static clp_layout *item;

static void build_workload(void)
{
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    char *log = NULL;
    if (TRY((program = clp_program_build(
                 cl_env.context,
                 "kernel void run(global uchar *p) { CLP_SET(Item, key, p, 0, 1); }",
                 &(clp_program_config){.layouts = &item, .num_layouts = 1}, &log, &status),
             status)))
        clReleaseProgram(program);
    free(log);
}

static void check_workload(void)
{
    TRY(clp_layout_check(item, cl_env.queue, NULL, NULL));
}

static size_t sweep_with_item(void (*workload)(void))
{
    item = clp_layout_create("Item", CLP_LAYOUT_NATURAL, fields, 3, 0, NULL);
    const size_t runs = sweep(workload);
    clp_layout_destroy(item);
    return runs;
}

Test(other_faults, building_a_program_survives_every_fault)
{
    cr_assert_gt(sweep_with_item(build_workload), 30);
}

Test(other_faults, checking_a_layout_survives_every_fault)
{
    cr_assert_gt(sweep_with_item(check_workload), 30);
}

static void convert_workload(void)
{
    static uint8_t bytes[1024];
    const uint64_t key = 42;
    uint64_t copy = 0;
    OK(clp_layout_set(item, "key", bytes, 1, 0, &key, sizeof key));
    clp_layout *const tight = clp_layout_create("Item", CLP_LAYOUT_TIGHT, fields, 3, 0, NULL);
    cl_mem buffer = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, 1024, bytes, NULL);
    const clp_records from = {item, buffer, .size = 512}, to = {tight, buffer, .offset = 512};
    if (TRY(clp_enqueue_convert(cl_env.queue, &to, &from, 2, NULL))) {
        uint8_t converted[512];
        OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 512, 512, converted, 0, NULL, NULL));
        OK(clp_layout_get(tight, "key", converted, 1, 0, &copy, sizeof copy));
        cr_assert_eq(copy, key);
    }
    clReleaseMemObject(buffer);
    clp_layout_destroy(tight);
}

Test(other_faults, converting_on_the_device_survives_every_fault)
{
    cr_assert_gt(sweep_with_item(convert_workload), 30);
}
