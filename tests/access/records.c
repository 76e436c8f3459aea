/* Generated accessors on a device. */
#include "chain.h"
#include "kernels.h"

TestSuite(records, .init = opencl_open, .fini = opencl_close);

static void run_chain(const char *options)
{
    static const char source[] =
        "#include \"chain.h\"\n"
        "kernel void run(global uchar *a, global uchar *b, global uchar *c, global uchar *d,\n"
        "                global uchar *e, global uchar *f) {\n"
        "    const size_t i = get_global_id(0);\n"
        "    to_reordered(b, a, i); to_packed(c, b, i); to_tight(d, c, i);\n"
        "    to_tiled(e, d, i); to_natural(f, e, i);\n"
        "}\n";
    chain c = chain_prepare();
    host_array arrays[CHAIN_LINKS];
    for (size_t k = 0; k < CHAIN_LINKS; k++)
        arrays[k] = (host_array){c.bytes[k], c.sizes[k]};
    run_over(build_from_disk(source, options), CHAIN_RECORDS, 1, arrays, CHAIN_LINKS);
    chain_verify(&c, options);
}

Test(records, pass_through_all_five_layouts_as_words)
{
    run_chain(splits[0]);
}

Test(records, pass_through_all_five_layouts_as_the_compiler_likes)
{
    run_chain(splits[1]);
}

Test(records, pass_through_all_five_layouts_as_pieces)
{
    run_chain(splits[2]);
}

Test(records, take_awkward_names_side_effects_and_any_pointer)
{
    static const char source[] =
        "#include \"awkward.h\"\n"
        "kernel void run(global uchar *p, global int *line) { *line = awkward(p); }\n";
    unsigned char bytes[256] = {0};
    cl_int line[] = {-1};
    RUN_OVER(build_from_disk(source, ""), 1, 1, ARRAY(bytes), ARRAY(line));
    cr_assert_eq(*line, 0, "line %d of awkward.h", *line);
}

/* Some records are written whole, and others field by field, all at the same time. */
Test(records, neighbours_written_by_neighbouring_work_items_lose_nothing)
{
    static const char source[] = "kernel void run(global uchar *p) {\n"
                                 "    const uint i = get_global_id(0);\n"
                                 "    const CLP_RECORD(R) r = {i, i * 0x0123456789ABCDEFul, ~i};\n"
                                 "    if (i % 3) { CLP_SET_RECORD(R, p + 1, i, r); return; }\n"
                                 "    CLP_SET(R, t, p + 1, i, r.t); CLP_SET(R, v, p + 1, i, r.v); "
                                 "CLP_SET(R, a, p + 1, i, r.a);\n"
                                 "}\n";
    enum { COUNT = 4096 };
    static unsigned char bytes[1 + 13 * COUNT + 1], expected[sizeof bytes];
    memset(expected, 0xEE, sizeof expected);
    for (size_t i = 0; i < COUNT; i++) {
        expected[1 + 13 * i] = (unsigned char)i;
        memcpy(expected + 13 * i + 2, &(uint64_t){i * UINT64_C(0x0123456789ABCDEF)}, 8);
        memcpy(expected + 13 * i + 10, &(uint32_t){~(uint32_t)i}, 4);
    }
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_PACKED, TABLE(thirteen));
    for (size_t k = 0; k < CLP_COUNT(splits); k++) {
        memset(bytes, 0xEE, sizeof bytes);
        RUN_OVER(build_run(source, &layout, 1, splits[k]), COUNT, 32, ARRAY(bytes));
        cr_assert_arr_eq(bytes, expected, sizeof bytes, "%s", splits[k]);
    }
    clp_layout_destroy(layout);
}

Test(records, are_read_beside_a_writer_with_no_race)
{
    static const char source[] =
        "kernel void run(global uchar *p) {\n"
        "    const uint i = get_global_id(0);\n"
        "    CLP_SET(R, v, p, i, CLP_GET(R, v, p, i) + CLP_GET_RECORD(R, p, i).a);\n"
        "    CLP_SET(R, t, p, i, i);\n"
        "}\n";
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_PACKED, TABLE(thirteen));
    unsigned char bytes[8][13] = {[5] = {[1] = 2, [9] = 3}};
    RUN_OVER(build_run(source, &layout, 1, NULL), 8, 4, ARRAY(bytes));
    cr_assert_arr_eq(bytes[5], ((unsigned char[13]){5, 5, [9] = 3}), 13);
    clp_layout_destroy(layout);
}

/* Every remainder of the size and of the address by 4 takes its own way through the words split. */
Test(records, of_every_small_size_move_whole_at_every_address)
{
    enum { SIZES = 11, COUNT = 4, ROOM = 64 };
    clp_layout *layouts[SIZES];
    const char *body = "";
    unsigned char from[SIZES][COUNT][ROOM], to[SIZES][COUNT][ROOM],
        expected[SIZES][COUNT][ROOM] = {0};
    for (size_t b = 0; b < sizeof from; b++)
        ((unsigned char *)from)[b] = (unsigned char)(1 + b % 255);
    for (unsigned k = 0; k < SIZES; k++) {
        const clp_field field = {.name = "b", .type = "uchar", .count = k + 1};
        layouts[k] = new_layout(text_of("R%u", k), CLP_LAYOUT_PACKED, &field, 1);
        body = text_of("%s MOVE(R%u, %u)", body, k, k * COUNT * ROOM);
        for (size_t i = 0; i < COUNT; i++)
            memcpy(&expected[k][i][8 + i], &from[k][i][11 - i], k + 1);
    }
    const char *const source = text_of(
        "#define MOVE(R, at) CLP_SET_RECORD(R, to + at + i * 65 + 8, 0, \\\n"
        "                                   CLP_GET_RECORD(R, from + at + i * 63 + 11, 0));\n"
        "kernel void run(global uchar *from, global uchar *to) { size_t i = get_global_id(0); %s }",
        body);
    memset(to, 0, sizeof to);
    RUN_OVER(build_run(source, layouts, SIZES, splits[0]), COUNT, 1, ARRAY(from), ARRAY(to));
    cr_assert_arr_eq(to, expected, sizeof to);
    for (size_t k = 0; k < SIZES; k++)
        clp_layout_destroy(layouts[k]);
}

Test(records, a_kept_field_takes_atomics_in_global_and_local_memory)
{
    static const char source[] =
        "kernel void run(global uchar *p) {\n"
        "    local uint shared[8];\n"
        "    const uint i = get_local_id(0);\n"
        "    if (i == 0) CLP_SET(R, hits, shared, 1, 0);\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    atomic_inc(CLP_ADDRESS(R, hits, shared, 1));\n"
        "    atomic_inc(CLP_ADDRESS(R, hits, p, i % 2));\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (i == 0) atomic_add(CLP_ADDRESS(R, hits, p, 2), CLP_GET(R, hits, shared, 1));\n"
        "}\n";
    const clp_field fields[] = {{.name = "t", .type = "uchar"},
                                {.name = "hits", .type = "uint", .keep_aligned = true}};
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_PACKED, TABLE(fields));
    cl_uint words[6] = {0};
    RUN_OVER(build_run(source, &layout, 1, NULL), 256, 16, ARRAY(words));
    cr_assert_arr_eq(words, ((cl_uint[]){0, 128, 0, 128, 0, 256}), sizeof words);
    clp_layout_destroy(layout);
}

Test(records, the_address_of_a_field_that_may_be_misaligned_does_not_compile)
{
    clp_layout *const layout = new_layout("Node", CLP_LAYOUT_TIGHT, TABLE(thirteen));
    const clp_program_config config = {.layouts = &layout, .num_layouts = 1};
    cl_int status = CL_SUCCESS;
    cr_assert_null(clp_program_build(
        cl_env.context,
        "kernel void run(global uchar *p) { atomic_inc(CLP_ADDRESS(Node, a, p, 0)); }", &config,
        NULL, &status));
    FAILS(status, CL_BUILD_PROGRAM_FAILURE, "does not keep Node.a aligned: set its keep_aligned");
    clp_layout_destroy(layout);
}
