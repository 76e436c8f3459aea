/* The command against real compilers: generated headers run on the host and on the device. */
#include "base/random.h"
#include "command.h"
#include "support/opencl.h"

#include <stdlib.h>

enum { RECORDS = 130, ROOM = RECORDS * 2 * 256 }; /* more than a tile, with room for two */

TestSuite(on_device, .init = opencl_open, .fini = opencl_close);

/* Runs the kernel `k` on a copy of `bytes`, and reads them back. */
static void run_kernel(const char *source, void *bytes, size_t size, size_t items)
{
    char options[4096];
    snprintf(options, sizeof options, "-I %s", required_env("CLPOOL_INCLUDE"));
    cl_kernel kernel = new_kernel(source, "k", options);
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(cl_env.context, CL_MEM_COPY_HOST_PTR, size, bytes, &status);
    OK(status);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    launch(cl_env.queue, kernel, items);
    OK(clEnqueueReadBuffer(cl_env.queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
}

/* A host program fills records, a kernel changes them, and the host program checks them. `fill` and
 * `check` may use the struct `s[i]` or the accessors on `p`. */
static void round_trip(const char *declaration, const char *kind, const char *fill,
                       const char *change, const char *check)
{
    const test_output made = generate(file("s.h", declaration), "S", kind);
    cr_assert_eq(made.status, 0, "%s", made.err);
    static char text[1 << 15];
    snprintf(text, sizeof text,
             "#include <stdio.h>\n%s\n%s\n"
             "static _Alignas(128) unsigned char p[%d];\n"
             "int main(int argc, char **argv) {\n"
             "    S *const s = (S *)p; int wrong = 0; (void)s;\n"
             "    FILE *const f = fopen(argv[1], argc == 2 ? \"wb\" : \"rb\");\n"
             "    if (argc > 2 && fread(p, sizeof p, 1, f) != 1) return 2;\n"
             "    for (unsigned i = 0; i < %d; i++)\n"
             "        if (argc == 2) { %s } else wrong |= !(%s);\n"
             "    if (argc == 2) fwrite(p, sizeof p, 1, f);\n"
             "    return fclose(f) || wrong;\n"
             "}\n",
             made.out, declaration, ROOM, RECORDS, fill, check);
    const char *const program = scratch_path("host"), *const data = scratch_path("data");
    const test_output built =
        RUN(required_env("HOST_CC"), "-std=c11", "-Wall", "-Werror", "-fno-strict-aliasing", "-I",
            required_env("CLPOOL_INCLUDE"), file("host.c", text), "-o", program);
    cr_assert_eq(built.status, 0, "%s", built.err);
    cr_assert_eq(RUN(program, data).status, 0);
    cr_assert_eq(RUN(program, data, "check").status, 1,
                 "the check passes before the kernel has run");

    static char bytes[ROOM];
    memcpy(bytes, read_file(data, NULL), ROOM);
    snprintf(text, sizeof text,
             "%s\nkernel void k(global uchar *p) { uint i = get_global_id(0); %s }\n", made.out,
             change);
    run_kernel(text, bytes, ROOM, RECORDS);
    cr_assert_eq(RUN(program, scratch_file("data", bytes, ROOM), "check").status, 0, "%s", kind);
}

Test(on_device, the_same_code_works_in_every_layout)
{
    const char *const kinds[] = {"natural", "reordered", "packed", "tight", "tiled"};
    for (size_t k = 0; k < CLP_COUNT(kinds); k++)
        round_trip(
            "typedef struct { cl_uchar t; cl_ulong v; struct { cl_short a; cl_float w[2]; } in; } "
            "S;",
            kinds[k],
            "CLP_SET(S, t, p, i, i); CLP_SET(S, v, p, i, (cl_ulong)i << 33);"
            "CLP_SET(S, in_a, p, i, -7); CLP_SET_AT(S, in_w, p, i, 1, i + 0.5f);",
            "CLP_SET(S, v, p, i, CLP_GET(S, v, p, i) + CLP_GET(S, t, p, i));"
            "CLP_SET_AT(S, in_w, p, i, 0, CLP_GET_AT(S, in_w, p, i, 1) + CLP_GET(S, in_a, p, i));",
            "CLP_GET(S, v, p, i) == ((cl_ulong)i << 33) + i && CLP_GET(S, t, p, i) == i &&"
            "CLP_GET_AT(S, in_w, p, i, 0) == i - 6.5f && CLP_GET(S, in_a, p, i) == -7");
}

Test(on_device, packed_accessors_read_the_hosts_pragma_packed_structs)
{
    round_trip(
        "#include <CL/cl.h>\n#pragma pack(push, 1)\n"
        "typedef struct { cl_uint a, b; cl_float c; cl_float2 d, e; } S;\n#pragma pack(pop)\n",
        "packed", "s[i].a = i; s[i].d.s[0] = i; s[i].d.s[1] = -1;",
        "CLP_SET(S, e, p, i, CLP_GET(S, d, p, i).yx);",
        "sizeof(S) == 28 && CLP_SIZEOF(S) == 28 && s[i].e.s[0] == -1 && s[i].e.s[1] == i && s[i].a "
        "== i");
}

Test(on_device, packed_accessors_keep_the_holes_of_a_partly_packed_struct)
{
    round_trip(
        "struct In { char c; int i; };\n#pragma pack(push, 2)\n"
        "typedef struct { char t; int n; struct In in[2]; char last; } S;\n#pragma pack(pop)\n",
        "packed", "s[i].n = i; s[i].in[1].i = 1000; s[i].last = 5;",
        "CLP_SET_AT(S, in_i, p, i, 0, CLP_GET(S, n, p, i) + CLP_GET_AT(S, in_i, p, i, 1) + "
        "CLP_GET(S, last, p, i));",
        "s[i].in[0].i == (int)i + 1005");
}

Test(on_device, natural_accessors_fit_anonymous_members_unions_and_attributes)
{
    round_trip("typedef struct { char t; struct { char c; int n; char d; }; char after;\n"
               "    union { float f; char b[3]; } u; short w __attribute__((aligned(16)));\n"
               "} __attribute__((aligned(64))) S;",
               "natural", "s[i].c = 1; s[i].n = i; s[i].after = 2; s[i].u.f = 4;",
               "CLP_SET(S, w, p, i, CLP_GET(S, c, p, i) + CLP_GET(S, n, p, i) + CLP_GET(S, after, "
               "p, i) + (int)CLP_GET(S, u_f, p, i));",
               "s[i].w == (int)i + 7");
}

enum { STRUCTS = 24, FIELDS = 5 };

/* Each struct has FIELDS fields: scalars, vectors, arrays, and earlier structs. */
static void write_random_structs(FILE *out)
{
    static const char *const types[] = {"char",  "uchar3", "short", "ushort8", "int",   "int2",
                                        "float", "float3", "long",  "ulong3",  "char2", "uint16"};
    uint64_t seed = 5;
    for (int s = 0; s < STRUCTS; s++) {
        fprintf(out, "typedef struct %s {", s % 6 == 5 ? "__attribute__((packed))" : "");
        for (int f = 0; f < FIELDS; f++) {
            if (s > 0 && clp_random_below(&seed, 8) == 0)
                fprintf(out, " S%d", (int)clp_random_below(&seed, s));
            else
                fprintf(out, " %s", types[clp_random_below(&seed, CLP_COUNT(types))]);
            fprintf(out, " f%d%s%s;", f, clp_random_below(&seed, 4) ? "" : "[3]",
                    clp_random_below(&seed, 10) ? "" : " __attribute__((aligned(32)))");
        }
        fprintf(out, " } S%d;\n", s);
    }
    fprintf(out, "kernel void k(global uint *p) {\n");
    for (int s = 0; s < STRUCTS; s++) {
        fprintf(out, "*p++ = sizeof(S%d);", s);
        for (int f = 0; f < FIELDS; f++)
            fprintf(out, " *p++ = __builtin_offsetof(S%d, f%d);\n", s, f);
    }
    fprintf(out, "}\n");
}

Test(on_device, the_reported_layout_is_the_one_that_the_device_compiles)
{
    static char source[1 << 15];
    FILE *const out = fmemopen(source, sizeof source, "w");
    write_random_structs(out);
    fclose(out);
    cl_uint real[STRUCTS][1 + FIELDS] = {{0}};
    run_kernel(source, real, sizeof real, 1);

    const test_output result = layout_json(source, NULL);
    for (int s = 0; s < STRUCTS; s++) {
        char name[16];
        snprintf(name, sizeof name, "S%d", s);
        const json_t *const device = json_object_get(entry(result, 0, name), "device");
        const json_t *const fields = json_object_get(device, "fields");
        cr_assert_eq(json_integer_value(json_object_get(device, "size")), real[s][0], "%s", name);
        int next = 0; /* a nested struct lies where its first field does */
        for (size_t i = 0; i < json_array_size(fields); i++) {
            const json_t *const field = json_array_get(fields, i);
            if (json_string_value(json_object_get(field, "name"))[1] == '0' + next)
                cr_assert_eq(json_integer_value(json_object_get(field, "offset")), real[s][++next],
                             "%s", name);
        }
        cr_assert_eq(next, FIELDS);
    }
}

/* ---- Bit-fields and unions, against the host compiler's own code ---- */

enum { MIXED = 6, SLOT = 512 };

typedef struct mixer {
    uint64_t seed;
    FILE *types, *steps;
    int record, fields;
} mixer;

/* `name` and `path` lead to the members, for the accessors and for C. */
/* NOLINTNEXTLINE(misc-no-recursion): two levels deep */
static void write_members(mixer *m, int depth, const char *name, const char *path)
{
    static const char *const types[] = {"char", "short", "int", "long long"};
    for (uint64_t k = 2 + clp_random_below(&m->seed, 3); k > 0; k--) {
        const uint64_t choice = clp_random_below(&m->seed, 10),
                       size = clp_random_below(&m->seed, 4);
        const int id = m->fields++, bits = 1 + (int)clp_random_below(&m->seed, 8U << size);
        if (choice < 2 && depth < 2) {
            char inner_name[64], inner_path[64];
            snprintf(inner_name, sizeof inner_name, size % 2 ? "%sf%d_" : "%s", name, id);
            snprintf(inner_path, sizeof inner_path, size % 2 ? "%sf%d." : "%s", path, id);
            fputs(depth == 0 && bits % 3 ? "union { " : "struct { ", m->types);
            write_members(m, depth + 1, inner_name, inner_path);
            fprintf(m->types, size % 2 ? "} f%d; " : "}; ", id);
            continue;
        }
        if (choice == 2)
            fprintf(m->types, "%s : %d; ", types[size], bits % 2 ? bits : 0);
        fprintf(m->types, choice < 8 ? "%s %s f%d : %d; " : "%s %s f%d; ",
                id % 2 ? "signed" : "unsigned", types[size], id, bits);
        fprintf(m->steps, "STEP(S%d, %d, %sf%d, %sf%d)\n", m->record, m->record * SLOT, name, id,
                path, id);
    }
}

/* Each step reads a field into a running sum, and writes that back. */
static const char mixing[] =
    "#define MIX(get) sum = (sum + (CLP_TYPE(ulong))(get)) * 0x9E3779B97F4A7C15 >> 1\n"
    "#ifdef PLAIN\n"
    "#define STEP(R, at, name, path) MIX(((R *)(p + at))->path); ((R *)(p + at))->path = sum;\n"
    "#else\n"
    "#define STEP(R, at, name, path) MIX(CLP_GET(R, name, p + at, 0)); CLP_SET(R, name, p + at, 0, "
    "sum);\n"
    "#endif\n";

Test(on_device, random_bit_fields_and_unions_behave_as_in_the_hosts_compiler)
{
    static char types[1 << 13], steps[1 << 13], text[1 << 18], options[MIXED][24];
    static unsigned char bytes[MIXED * SLOT];
    mixer m = {14, fmemopen(types, sizeof types, "w"), fmemopen(steps, sizeof steps, "w"), 0, 0};
    const char *command[4 + 2 * MIXED] = {required_env("CLPOOL"), "generate", scratch_path("s.h")};
    for (; m.record < MIXED; m.record++) {
        const int r = m.record, pack = r % 2 ? 1 + r % 4 / 2 : 0;
        fprintf(m.types, pack ? "#pragma pack(%d)\n" : "#pragma pack()\n", pack);
        fputs("typedef struct { ", m.types);
        write_members(&m, 0, "", "");
        write_members(&m, 0, "", "");
        fprintf(m.types, "} S%d;\n", r);
        snprintf(options[r], sizeof *options, "--struct=S%d", r);
        command[3 + 2 * r] = options[r];
        command[4 + 2 * r] = pack ? "--layout=packed" : "--layout=natural";
    }
    fclose(m.types);
    fclose(m.steps);
    file("s.h", types);
    const test_output made = run_program(command);
    cr_assert(made.status == 0 && !*made.err, "%s", made.err);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)clp_random_below(&m.seed, 256);
    const char *const before = scratch_file("before", bytes, sizeof bytes);

    snprintf(text, sizeof text, "%s%skernel void k(global uchar *p) { ulong sum = 0;\n%s}\n",
             made.out, mixing, steps);
    run_kernel(text, bytes, sizeof bytes, 1);
    snprintf(text, sizeof text,
             "#include <stdio.h>\n%s%s%s_Alignas(8) char p[%zu];\n"
             "int main(int argc, char **argv) { CLP_TYPE(ulong) sum = 0;\n"
             "if (!fread(p, sizeof p, 1, fopen(argv[1], \"rb\"))) return 1;\n%s"
             "return !fwrite(p, sizeof p, 1, fopen(argv[2], \"wb\")); }\n",
             made.out, mixing, types, sizeof bytes, steps);
    const char *const ways[] = {"-DPLAIN", "-DACCESSORS"}, *const program = scratch_path("host");
    for (size_t i = 0; i < CLP_COUNT(ways); i++) {
        const test_output built =
            RUN(required_env("HOST_CC"), ways[i], "-fno-strict-aliasing", "-I",
                required_env("CLPOOL_INCLUDE"), file("host.c", text), "-o", program);
        cr_assert_eq(built.status, 0, "%s", built.err);
        cr_assert_eq(RUN(program, before, scratch_path("after")).status, 0);
        cr_assert_arr_eq(read_file(scratch_path("after"), NULL), bytes, sizeof bytes, "%s\n%s",
                         ways[i], types);
    }
    cr_assert_arr_neq(read_file(before, NULL), bytes, sizeof bytes);
}
