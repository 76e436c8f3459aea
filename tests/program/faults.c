/* The checked build. It makes no bad access itself, so these also pass under Oclgrind. */
#include "access/kernels.h"
#include "layout/checks.h"

#include <criterion/redirect.h>

TestSuite(faults, .init = opencl_open, .fini = opencl_close);

enum { WORDS = 32 };

/* Runs `body`, which starts on line 2, over 4 by 2 work-items. Word k of `p` starts as k, and
 * `*base` gets its address. */
static clp_fault run_checked(const char *body, const char *options, cl_uint words[WORDS],
                             cl_ulong *base)
{
    const clp_field fields[] = {{.name = "w", .type = "uint", .count = 3},
                                {.name = "n", .type = "uint"}};
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_TIGHT, TABLE(fields));
    cl_kernel kernel = build_run(
        text_of("static void work(global uchar *p, size_t x, size_t y, CLP_FAULTS) {\n%s\n}\n"
                "kernel void run(global uchar *p, CLP_FAULTS) {\n"
                "    work(p, get_global_id(0), get_global_id(1), clp_faults);\n"
                "    if (get_global_id(0) + get_global_id(1) == 0) CLP_STORE(pointer, p + 120, "
                "p);\n}\n",
                body),
        &layout, 1, options);
    clp_layout_destroy(layout);
    for (cl_uint k = 0; k < WORDS; k++)
        words[k] = k;
    cl_int status = 1;
    cl_mem faults = clp_faults_create(cl_env.context, &status);
    OK(status);
    cl_mem data = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, 4 * WORDS, words, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof data, &data));
    OK(clSetKernelArg(kernel, 1, sizeof faults, &faults));
    OK(clEnqueueNDRangeKernel(cl_env.queue, kernel, 2, NULL, (size_t[]){4, 2}, NULL, 0, NULL,
                              NULL));

    clp_fault fault, second;
    OK(clp_faults_read(cl_env.queue, faults, &fault));
    OK(clp_faults_read(cl_env.queue, faults, &second));
    cr_assert_eq(second.kind, CLP_FAULT_NONE);
    OK(clEnqueueReadBuffer(cl_env.queue, data, CL_TRUE, 0, 4 * WORDS, words, 0, NULL, NULL));
    memcpy(base, words + 30, sizeof *base);
    clReleaseMemObject(data);
    clReleaseMemObject(faults);
    clReleaseKernel(kernel);
    return fault;
}

Test(faults, the_first_false_promise_has_its_line_work_item_and_address_and_does_no_harm)
{
    cl_uint words[WORDS];
    cl_ulong base = 0;
    const clp_fault fault = run_checked("if (x != 2 || y != 1) return;\n"
                                        "const ulong v = CLP_LOAD_ALIGNED(ulong, p + 4, 8);\n"
                                        "CLP_STORE_ALIGNED(ulong, p + 20, 16, v);",
                                        "-DCLP_CHECKED", words, &base);
    cr_assert(fault.kind == CLP_FAULT_ALIGNMENT && fault.line == 3 && fault.align == 8, "%s",
              fault.message);
    cr_assert_arr_eq(fault.work_item, ((uint64_t[]){2, 1, 0}), sizeof fault.work_item);
    cr_assert_eq(fault.address, base + 4);
    cr_assert_str_eq(fault.message,
                     text_of("line 3, work-item (2, 1, 0): address 0x%llx is not a multiple of 8",
                             (unsigned long long)base + 4));
    cr_assert(words[5] == 1 && words[6] == 2);
}

Test(faults, a_misaligned_base_is_one_for_fields_records_and_addresses)
{
    static const char *const bodies[] = {
        "CLP_SET(R, n, p + 4, 0, 1);",
        "if (CLP_GET_RECORD(R, p + 4, x).n == 99) *p = 1;",
        "atomic_inc(CLP_ADDRESS(R, n, p + 2, 0));",
    };
    for (size_t k = 0; k < CLP_COUNT(bodies); k++) {
        cl_uint words[WORDS];
        cl_ulong base = 0;
        const clp_fault fault = run_checked(bodies[k], "-DCLP_CHECKED", words, &base);
        cr_assert(fault.kind == CLP_FAULT_ALIGNMENT && fault.line == 2 && fault.align == 16,
                  "%s: %s", bodies[k], fault.message);
    }
}

Test(faults, an_element_out_of_bounds_is_reported_and_left_alone)
{
    cl_uint words[WORDS];
    cl_ulong base = 0;
    const clp_fault fault =
        run_checked("if (y == 0) CLP_SET_AT(R, w, p, 0, x, 77);\n"
                    "if (y == 0 && x == 3) CLP_SET(R, n, p, 1, CLP_GET_AT(R, w, p, 2, -1));",
                    "-DCLP_CHECKED", words, &base);
    cr_assert(fault.kind == CLP_FAULT_BOUNDS && fault.element == 3 && fault.count == 3);
    cr_assert_str_eq(fault.message, "line 2, work-item (3, 0, 0): element 3 of an array of 3");
    cr_assert_arr_eq(words, ((cl_uint[]){77, 77, 77, 3, 4, 5, 6, 0}), 32);
}

Test(faults, a_sound_kernel_has_none_and_runs_the_same_unchecked)
{
    static const char *const options[] = {"-DCLP_CHECKED", ""};
    for (size_t k = 0; k < 2; k++) {
        cl_uint words[WORDS];
        cl_ulong base = 0;
        const clp_fault fault = run_checked(
            "if (y) CLP_SET(R, n, p, x, CLP_GET_AT(R, w, p, x, 2) * 2);", options[k], words, &base);
        cr_assert(fault.kind == CLP_FAULT_NONE && !*fault.message);
        cr_assert(words[3] == 4 && words[15] == 28);
    }
}

Test(faults, a_kernel_without_the_parameter_prints_them)
{
    cr_redirect_stdout();
    cl_uint words[4] = {0, 5};
    RUN_OVER(
        build_run(
            "kernel void run(global uint *p) {\n p[3] = CLP_LOAD_ALIGNED(uint2, p + 1, 8).x; }",
            NULL, 0, "-DCLP_CHECKED"),
        1, 1, ARRAY(words));
    OK(clFinish(cl_env.queue));
    cr_assert_eq(words[3], 5);
    puts("");
    fflush(stdout);
    char line[256] = "";
    cr_assert(fgets(line, sizeof line, cr_get_redirected_stdout()));
    cr_assert(strstr(line, "line 2, work-item (0, 0, 0)") && strstr(line, "multiple of 8"), "%s",
              line);
}

Test(faults, another_buffer_is_refused)
{
    clp_fault fault;
    cl_uint junk[16] = {9};
    cl_mem buffer = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, sizeof junk, junk, NULL);
    FAILS(clp_faults_read(cl_env.queue, buffer, &fault), CL_INVALID_MEM_OBJECT,
          "clp_faults_create");
    FAILS(clp_faults_read(cl_env.queue, buffer, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(clp_faults_read(NULL, buffer, &fault), CL_INVALID_COMMAND_QUEUE, "clFinish");
    clReleaseMemObject(buffer);
}
