#include "access/kernels.h"
#include "layout/checks.h"

#include <stdlib.h>

TestSuite(build, .init = opencl_open, .fini = opencl_close);

static cl_int try_build(const char *source, const clp_program_config *config, char **log)
{
    cl_int status = 1;
    cl_program program = clp_program_build(cl_env.context, source, config, log, &status);
    cr_assert_eq(program == NULL, status != CL_SUCCESS);
    if (program)
        clReleaseProgram(program);
    return status;
}

Test(build, needs_no_file_and_keeps_the_line_numbers)
{
    clp_layout *const layout = new_layout("Node", CLP_LAYOUT_TIGHT, TABLE(thirteen));
    char *const header = clp_layout_generate(layout, NULL);
    const char *const source =
        text_of("\xEF\xBB\xBF#include <clpool/access.h>\r\n"
                "  #  include \"clpool/access.h\" /* again,\n   and on two lines */\n"
                "kernel void run(global uint *p) { p[0] = __LINE__; p[1] = CLP_SIZEOF(Node); }\n%s",
                header);
    cl_uint out[2] = {0};
    RUN_OVER(build_run(source, &layout, 1, "-Dsize=1 -Dalign=2"), 1, 1, ARRAY(out));
    cr_assert(out[0] == 4 && out[1] == 13, "line %u, size %u", out[0], out[1]);
    free(header);
    clp_layout_destroy(layout);
}

Test(build, a_failure_gives_the_log_and_its_first_error_with_the_users_file_and_line)
{
    const clp_program_config config = {.file_name = "blur.cl"};
    char *log = NULL;
    FAILS(try_build("\n\nkernel void run(global int *p) { *p = oops; }\nint x = also;", &config,
                    &log),
          CL_BUILD_PROGRAM_FAILURE, "blur.cl:3:");
    cr_assert(strstr(clp_last_error(), "oops") && !strstr(clp_last_error(), "also"));
    cr_assert(log && strstr(log, "blur.cl:4:"), "%s", log);
    free(log);
}

Test(build, a_warning_that_speaks_of_errors_is_not_taken_for_the_first_error)
{
    FAILS(try_build("#warning rounding errors add up\nconstant int x = oops;", NULL, NULL),
          CL_BUILD_PROGRAM_FAILURE, "oops");
}

Test(build, a_file_name_stays_text)
{
    const clp_program_config config = {.file_name = "a\"\n#error no\n\\?\?/"};
    OK(try_build("kernel void run(global int *p) { *p = 1; }", &config, NULL));
}

Test(build, the_header_and_accessors_cause_no_warning)
{
    clp_layout *const layouts[] = {new_layout("A", CLP_LAYOUT_PACKED, TABLE(mixed)),
                                   new_layout("B", CLP_LAYOUT_TILED, TABLE(mixed))};
    const clp_program_config config = {.layouts = layouts, .num_layouts = 2, .options = "-Werror"};
    OK(try_build("kernel void run(global int *p) { CLP_SET(A, key, p, 0, CLP_GET(B, key, p, 1)); }",
                 &config, NULL));
    clp_layout_destroy(layouts[0]);
    clp_layout_destroy(layouts[1]);
}

Test(build, a_long_record_moved_whole_causes_no_warning)
{
    const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                {.name = "key", .type = "ulong"},
                                {.name = "weights", .type = "float", .count = 100}};
    clp_layout *const layout = new_layout("Long", CLP_LAYOUT_NATURAL, TABLE(fields));
    const clp_program_config config = {.layouts = &layout, .num_layouts = 1};
    char *log = NULL;
    OK(try_build("kernel void run(global uchar *p) {\n"
                 "    CLP_RECORD(Long) r = CLP_GET_RECORD(Long, p, get_global_id(0));\n"
                 "    r.key++;\n"
                 "    CLP_SET_RECORD(Long, p, get_global_id(0), r);\n}\n",
                 &config, &log));
    cr_assert(!log || !strstr(log, "warning"), "%s", log);
    free(log);
    clp_layout_destroy(layout);
}

Test(build, two_different_layouts_of_one_name_are_an_error)
{
    clp_layout *const layouts[] = {new_layout("Node", CLP_LAYOUT_PACKED, TABLE(thirteen)),
                                   new_layout("Node", CLP_LAYOUT_TIGHT, TABLE(thirteen))};
    FAILS(try_build("", &(clp_program_config){.layouts = layouts, .num_layouts = 2}, NULL),
          CL_INVALID_VALUE, "both named Node");
    char *const other = clp_layout_generate(layouts[1], NULL);
    FAILS(try_build(other, &(clp_program_config){.layouts = layouts, .num_layouts = 1}, NULL),
          CL_BUILD_PROGRAM_FAILURE, "redefinition");
    free(other);
    clp_layout_destroy(layouts[0]);
    clp_layout_destroy(layouts[1]);
}

Test(build, bad_arguments_are_named)
{
    clp_layout *const none = NULL;
    cl_device_id foreign = (cl_device_id)&none;
    char *log = (char *)"stale";
    FAILS(try_build(NULL, NULL, &log), CL_INVALID_VALUE, "source is NULL");
    cr_assert_null(log);
    FAILS(try_build("", &(clp_program_config){.num_layouts = 1}, NULL), CL_INVALID_VALUE,
          "`layouts`");
    FAILS(try_build("", &(clp_program_config){.num_devices = 1}, NULL), CL_INVALID_VALUE,
          "`devices`");
    FAILS(try_build("", &(clp_program_config){.spare = {0, 1}}, NULL), CL_INVALID_VALUE, "`spare`");
    FAILS(try_build("", &(clp_program_config){.layouts = &none, .num_layouts = 1}, NULL),
          CL_INVALID_VALUE, "layout 0 is NULL");
    FAILS(try_build("", &(clp_program_config){.devices = &foreign, .num_devices = 1}, NULL),
          CL_INVALID_DEVICE, "not in the context");
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_program_build(NULL, "", NULL, NULL, &status));
    FAILS(status, CL_INVALID_CONTEXT, "NULL");
}
