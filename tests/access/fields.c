/* Bit-fields, byte order, unions and tails on a device. */
#include "kernels.h"
#include "oracle.h"

TestSuite(fields, .init = opencl_open, .fini = opencl_close);

static const char *options;

static void on_device(const random_struct *s, clp_layout *layout, const char *body, void *records,
                      size_t size, trial_values *values)
{
    (void)s;
    const char *const source =
        text_of("kernel void run(global uchar *p, global ulong *v) {\n%s}\n", body);
    RUN_OVER(build_run(source, &layout, 1, options), 1, 1, {records, size},
             {values, sizeof *values});
}

static void try_random_structs(const char *split, uint64_t first)
{
    static const clp_layout_kind others[] = {CLP_LAYOUT_REORDERED, CLP_LAYOUT_TIGHT,
                                             CLP_LAYOUT_TILED};
    options = split;
    for (uint64_t seed = first_seed() + first; seed < first_seed() + first + 3; seed++)
        assert_same_as_gcc(seed, others[seed % 3], on_device);
}

Test(fields, of_random_structs_are_gccs_as_words)
{
    try_random_structs(splits[0], 4);
}

Test(fields, of_random_structs_are_gccs_as_the_compiler_likes)
{
    try_random_structs(splits[1], 15);
}

Test(fields, of_random_structs_are_gccs_as_pieces)
{
    try_random_structs(splits[2], 29);
}

static void check_known(const char *build_options)
{
    static const char source[] =
        "#include \"known.h\"\n"
        "kernel void run(global uchar *p, global int *line) { *line = check_all(p); }\n";
    static unsigned char bytes[8192];
    cl_int line[] = {-1};
    RUN_OVER(build_from_disk(source, build_options), 1, 1, ARRAY(bytes), ARRAY(line));
    cr_assert_eq(*line, 0, "line %d of known.h", *line);
}

Test(fields, of_known_formats_have_their_values_as_words)
{
    check_known(splits[0]);
}

Test(fields, of_known_formats_have_their_values)
{
    check_known("");
}

Test(fields, of_known_formats_have_their_values_when_checked_as_pieces)
{
    check_known(text_of("-DCLP_CHECKED %s", splits[2]));
}

Test(fields, that_are_misspelt_give_a_short_log_that_starts_with_their_name)
{
    clp_layout *const layout = new_layout("Node", CLP_LAYOUT_TIGHT, TABLE(thirteen));
    const clp_program_config config = {.layouts = &layout, .num_layouts = 1};
    static const char *const uses[] = {"*p = CLP_GET(Node, kye, p, 0)",
                                       "CLP_SET_AT(Node, kye, p, 0, 0, 1)"};
    for (size_t k = 0; k < CLP_COUNT(uses); k++) {
        char *log = NULL;
        cl_int status = CL_SUCCESS;
        cr_assert_null(clp_program_build(
            cl_env.context, text_of("kernel void run(global uchar *p) { %s; }", uses[k]), &config,
            &log, &status));
        FAILS(status, CL_BUILD_PROGRAM_FAILURE, "Node.kye: the record has no such field");
        size_t lines = 0;
        for (const char *c = log; *c; c++)
            lines += *c == '\n';
        cr_assert_leq(lines, 24, "%s", log);
        free(log);
    }
    clp_layout_destroy(layout);
}
