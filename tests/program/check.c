#include "access/kernels.h"
#include "layout/checks.h"

TestSuite(check, .init = opencl_open, .fini = opencl_close);

static cl_int check(clp_layout_kind kind, const clp_field *fields, size_t count, const char *source,
                    const char *type)
{
    clp_layout *const layout = new_layout("R", kind, fields, count);
    const cl_int status = clp_layout_check(layout, cl_env.queue, source, type);
    clp_layout_destroy(layout);
    return status;
}

/* A build takes a while, so many random structs go into one, as its nested records. */
typedef struct batch {
    random_table tables[40];
    clp_field rows[40];
} batch;

static const batch *new_batch(uint64_t seed)
{
    static batch b;
    for (unsigned k = 0; k < CLP_COUNT(b.rows); k++) {
        random_table_fill(&b.tables[k], seed * 1000 + k, false);
        b.rows[k] = (clp_field){
            .name = text_of("s%u", k), .fields = b.tables[k].rows, .num_fields = b.tables[k].count};
    }
    return &b;
}

/* The struct as a user would write it, straight from the table. Not every device has doubles. */
// NOLINTNEXTLINE(misc-no-recursion): three deep
static const char *declare(const clp_field *fields, size_t count)
{
    const char *text = "struct {";
    for (const clp_field *f = fields; f < fields + count; f++) {
        const char *type = f->type ? f->type : declare(f->fields, f->num_fields), *lanes = "";
        if (!f->type)
            ;
        else if (strncmp(type, "packed_", 7) == 0)
            type = text_of("%.5s", type + 7), lanes = "[3]";
        else if (strncmp(type, "half", 4) == 0)
            type = text_of("ushort%s", type + 4);
        else if (strncmp(type, "double", 6) == 0)
            type = text_of("long%s", type + 6);
        else if (strcmp(type, "pointer") == 0)
            type = "global int *";
        text = text_of("%s %s %s%s%s%s;", text, type, f->name,
                       f->count ? text_of("[%u]", f->count) : "", lanes,
                       f->align ? text_of(" __attribute__((aligned(%u)))", f->align) : "");
    }
    return text_of("%s }", text);
}

Test(check, random_structs_get_the_compilers_natural_offsets)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        const batch *const b = new_batch(seed);
        const char *const source = text_of("typedef %s Random;", declare(TABLE(b->rows)));
        OK(check(CLP_LAYOUT_NATURAL, TABLE(b->rows), source, "Random"));
    }
}

Test(check, every_layout_of_random_structs_agrees_with_its_plain_struct)
{
    EACH_KIND(kind) OK(check(kind, TABLE(new_batch(10 + kind)->rows), NULL, NULL));
}

Test(check, three_floats_on_the_host_against_a_float3_name_the_field)
{
    static const char source[] = "struct Body { int id; float3 vel; float mass; };";
    clp_field fields[] = {{.name = "id", .type = "int"},
                          {.name = "vel", .type = "float", .count = 3},
                          {.name = "mass", .type = "float"}};
    FAILS(check(CLP_LAYOUT_NATURAL, TABLE(fields), source, "struct Body"), CLP_LAYOUT_MISMATCH,
          "R.vel takes 12 bytes at offset 4 in the natural layout, but 16 at offset 16 on the "
          "device");
    fields[1] = (clp_field){.name = "vel", .type = "float3"};
    OK(check(CLP_LAYOUT_NATURAL, TABLE(fields), source, "struct Body"));
}

Test(check, a_struct_that_is_not_packed_after_all_is_found_out)
{
    const clp_field fields[] = {{.name = "a", .type = "uint"},
                                {.name = "b", .type = "uint"},
                                {.name = "c", .type = "float"},
                                {.name = "d", .type = "float2"},
                                {.name = "e", .type = "float2"}};
    static const char source[] =
        "struct __attribute__((packed)) Packed { uint a, b; float c; float2 d, e; };\n"
        "struct Ignored { uint a, b; float c; float2 d, e; };";
    OK(check(CLP_LAYOUT_PACKED, TABLE(fields), source, "struct Packed"));
    FAILS(check(CLP_LAYOUT_PACKED, TABLE(fields), source, "struct Ignored"), CLP_LAYOUT_MISMATCH,
          "R.d takes 8 bytes at offset 12 in the packed layout, but 8 at offset 16");
}

Test(check, a_wrong_width_or_tail_is_found_out)
{
    const clp_field flag[] = {{.name = "alive", .type = "uint"}};
    FAILS(check(CLP_LAYOUT_NATURAL, TABLE(flag), "struct S { bool alive; };", "struct S"),
          CLP_LAYOUT_MISMATCH, "R.alive takes 4 bytes");
    FAILS(check(CLP_LAYOUT_NATURAL, TABLE(flag), "struct S { uint alive, more; };", "struct S"),
          CLP_LAYOUT_MISMATCH, "R takes 4 bytes in the natural layout, but 8");
    FAILS(check(CLP_LAYOUT_NATURAL, TABLE(flag), "struct S { uint dead; };", "struct S"),
          CL_BUILD_PROGRAM_FAILURE, "alive");
}

Test(check, a_union_agrees_in_every_layout_and_a_bit_field_is_refused)
{
    const clp_field members[] = {{.name = "s", .type = "short", .count = 3},
                                 {.name = "i", .type = "int"},
                                 {.name = "r", NESTED(thirteen)}};
    const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                {.name = "next", .type = "ref"},
                                {.fields = members, .num_fields = 2, .is_union = true},
                                {.name = "u", .count = 2, NESTED(members), .is_union = true}};
    EACH_KIND(kind) OK(check(kind, TABLE(fields), NULL, NULL));
    OK(check(CLP_LAYOUT_NATURAL, fields, 3,
             "struct S { uchar tag; uint next; union { short s[3]; int i; }; };", "struct S"));
    FAILS(check(CLP_LAYOUT_NATURAL, &(clp_field){.name = "x", .type = "int", .bits = 3}, 1, NULL,
                NULL),
          CL_INVALID_VALUE, "has a bit-field");
}

Test(check, bad_arguments_are_named)
{
    FAILS(clp_layout_check(NULL, cl_env.queue, NULL, NULL), CL_INVALID_VALUE, "layout is NULL");
    FAILS(check(CLP_LAYOUT_TIGHT, TABLE(thirteen), "", NULL), CL_INVALID_VALUE, "together");
    FAILS(check(CLP_LAYOUT_TIGHT, TABLE(thirteen), "", "int x; //"), CL_INVALID_VALUE,
          "identifier");
    clp_layout *const layout = new_layout("R", CLP_LAYOUT_TIGHT, TABLE(thirteen));
    FAILS(clp_layout_check(layout, NULL, NULL, NULL), CL_INVALID_COMMAND_QUEUE,
          "clGetCommandQueueInfo");
    clp_layout_destroy(layout);
}
