/* Reading bit-fields: a search through coordinates, and ggml's Q4_0 matrix times a vector. */
#include "races.h"
#include "setup.h"

#include "base/arith.h"
#include "base/random.h"
#include "harness/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PERIOD = 1 << 16, MAX_RACERS = 8 }; /* the input repeats after so many records */

/* The kernel takes the records, the vector and the result, which starts as zeros. */
typedef struct race {
    const char *title, *unit;
    clp_layout *layout;
    double units; /* of work in a launch */
    size_t items; /* if each takes one record or row */
    cl_mem vector, result;
    const void *expected;
    size_t result_bytes;
} race;

typedef struct racer {
    const char *name, *source;
    cl_mem records;
    const race *in;
    cl_kernel kernel;
    shape launch;
} racer;

static double run_once(void *state)
{
    const racer *const r = state;
    cl_command_queue queue = bench_open_device()->queue;
    const size_t bytes = r->in->result_bytes, items = r->in->items / r->launch.each;
    void *const seen = new_bytes(bytes);
    repeat(r->in->result, seen, bytes, 1);
    cl_event event = NULL;
    bench_check(
        clSetKernelArg(r->kernel, 0, sizeof(cl_mem), &r->records) |
            clSetKernelArg(r->kernel, 1, sizeof(cl_mem), &r->in->vector) |
            clSetKernelArg(r->kernel, 2, sizeof(cl_mem), &r->in->result) |
            clEnqueueNDRangeKernel(queue, r->kernel, 1, NULL, &items, &r->launch.group, 0, NULL,
                                   &event) |
            clEnqueueReadBuffer(queue, r->in->result, CL_TRUE, 0, bytes, seen, 0, NULL, NULL),
        r->name);
    if (memcmp(seen, r->in->expected, bytes) != 0)
        bench_fail("%s gave a wrong result", r->name);
    free(seen);
    return bench_event_seconds(event) * 1e12 / r->in->units;
}

static void choose_shape(racer *r)
{
    double best = 0;
    for (size_t k = 0; k < (bench_quick() ? 1 : SHAPES); k++) {
        racer trial = *r;
        trial.launch = shapes[k];
        trial.kernel = new_kernel(r->in->layout, shapes[k], r->source);
        for (int round = 0; round < 5; round++) {
            const double cost = run_once(&trial);
            if (r->kernel && cost >= best)
                continue;
            if (r->kernel)
                clReleaseKernel(r->kernel);
            clRetainKernel(trial.kernel);
            *r = trial;
            best = cost;
        }
        clReleaseKernel(trial.kernel);
    }
}

/* Releases what the race holds. */
static void run_race(const race *in, racer *racers, size_t count)
{
    bench_contender contenders[MAX_RACERS];
    for (size_t k = 0; k < count; k++) {
        racers[k].in = in;
        choose_shape(&racers[k]);
        contenders[k] = (bench_contender){racers[k].name, run_once, &racers[k]};
    }
    bench_compare(in->title, in->unit, contenders, count);
    for (size_t k = 0; k < count; k++)
        clReleaseKernel(racers[k].kernel);
    clReleaseMemObject(in->result);
    clp_layout_destroy(in->layout);
}

#define KERNEL(Result)                                                                 \
    "#define FOR(k, n) _Pragma(\"unroll\") for (uint k = 0; k < (n); k++)\n"           \
    "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n"                      \
    "void run(global const uchar *restrict p, global const float4 *restrict vector,\n" \
    "         global " Result " *restrict result)\n"

/* ---- Coordinates. Few records match, so the kernel only reads. ---- */

#define SEARCH(read)                                                                     \
    KERNEL("uint")                                                                       \
    "{\n"                                                                                \
    "    uint found = 0;\n"                                                              \
    "    FOR(k, EACH) {\n"                                                               \
    "        const size_t i = (get_group_id(0) * EACH + k) * GROUP + get_local_id(0);\n" \
    "        const uint4 w = " read ";\n"                                                \
    "        found += w.x + 3 * w.y + 5 * w.z + w.w == 6000000 ? (uint)i | 1 : 0;\n"     \
    "    }\n"                                                                            \
    "    if (found) atomic_add(result, found);\n"                                        \
    "}\n"

void race_bit_fields(void)
{
    static const clp_field fields[] = {{.name = "x", .type = "ulong", .bits = 21},
                                       {.name = "y", .type = "ulong", .bits = 21},
                                       {.name = "z", .type = "ulong", .bits = 21},
                                       {.name = "flag", .type = "ulong", .bits = 1}};
    const char *const title = "Read 8-byte {x:21, y:21, z:21, flag:1}, best launch shape";
    if (!bench_wanted(title))
        return;
    const size_t copies = bench_quick() ? 1 : bench_open_device()->is_gpu ? 4096 : 256;
    static cl_uint unpacked[PERIOD][4];
    static cl_ulong packed[PERIOD];
    cl_uint expected = 0;
    uint64_t state = 1;
    for (size_t i = 0; i < PERIOD; i++) {
        cl_uint *const w = unpacked[i];
        for (size_t k = 0; k < 4; k++)
            w[k] = (cl_uint)clp_random_below(&state, k < 3 ? 1 << 21 : 2);
        const cl_uint needed = 6000000 - 3 * w[1] - 5 * w[2] - w[3];
        w[0] = i % 1024 == 0 && needed < 1 << 21 ? needed : w[0];
        packed[i] = w[0] | (cl_ulong)w[1] << 21 | (cl_ulong)w[2] << 42 | (cl_ulong)w[3] << 63;
        for (size_t n = 0; n < copies && w[0] == needed; n++)
            expected += (cl_uint)(i + n * PERIOD) | 1;
    }
    cl_mem wide = new_buffer(sizeof unpacked * copies), narrow = new_buffer(sizeof packed * copies);
    repeat(wide, unpacked, sizeof unpacked, copies);
    repeat(narrow, packed, sizeof packed, copies);
    racer racers[] = {
        {"16 bytes, one uint4", SEARCH("((global const uint4 *)p)[i]"), .records = wide},
        {"bit-fields, by field",
         SEARCH("(uint4)(CLP_GET(R, x, p, i), CLP_GET(R, y, p, i), CLP_GET(R, z, p, i), CLP_GET(R, "
                "flag, p, i))"),
         .records = narrow},
        {"bit-fields, whole",
         SEARCH("({ const CLP_RECORD(R) r = CLP_GET_RECORD(R, p, i); (uint4)(r.x, r.y, r.z, "
                "r.flag); })"),
         .records = narrow},
    };
    const race in = {title,
                     "ps/record",
                     new_layout(CLP_LAYOUT_NATURAL, fields, CLP_COUNT(fields), 0),
                     (double)(copies * PERIOD),
                     copies * PERIOD,
                     NULL,
                     new_buffer(sizeof expected),
                     &expected,
                     sizeof expected};
    run_race(&in, racers, CLP_COUNT(racers));
    clReleaseMemObject(wide);
    clReleaseMemObject(narrow);
}

/* ---- Q4_0. A block is a half, and 16 bytes of which byte j holds weights j and j + 16. ---- */

enum { BLOCKS = 512, LANES = 32 }; /* in a row; work-items that share EACH rows */

/* `parts` work-items share a block, and each takes the NIBBLES of it from `first` on. `load`
 * declares the `scale` of block `i`, and whatever `weight` needs for its nibble `n`. A GPU converts
 * integers to floats slowly, so WEIGHT puts the nibble at bit `at` into a float's fraction, and
 * takes off the rest. */
#define PRODUCT(parts, load, weight)                                                               \
    "#define NIBBLES (32 / " #parts ")\n"                                                          \
    "#define WEIGHT(q, at) (as_float((q) | (150u - (at)) << 23) - ((1 << (23 - (at))) + "          \
    "8))\n" KERNEL("float") "{\n"                                                                  \
                            "    local float parts[EACH][GROUP];\n"                                \
                            "    const uint item = get_local_id(0), lane = item % 32, first = "    \
                            "lane * NIBBLES % 32;\n"                                               \
                            "    const uint row = get_global_id(0) / 32 * EACH;\n"                 \
                            "    float sums[EACH] = {0};\n"                                        \
                            "    for (uint b = lane * NIBBLES / 32; b < 512; b += NIBBLES) {\n"    \
                            "        float4 x[NIBBLES / 4];\n"                                     \
                            "        FOR(m, NIBBLES / 4) x[m] = vector[8 * b + first / 8 + m / 2 " \
                            "+ m % 2 * 4];\n"                                                      \
                            "        FOR(k, EACH) {\n"                                             \
                            "            const size_t i = (size_t)(row + k) * 512 + b;\n"          \
                            "            float sum = 0;\n" load                                    \
                            "            FOR(n, NIBBLES) sum += " weight                           \
                            " * x[n / 8 * 2 + n % 2][n / 2 % 4];\n"                                \
                            "            sums[k] += scale * sum;\n"                                \
                            "        }\n"                                                          \
                            "    }\n"                                                              \
                            "    FOR(k, EACH) parts[k][item] = sums[k];\n"                         \
                            "    barrier(CLK_LOCAL_MEM_FENCE);\n"                                  \
                            "    if (lane >= EACH) return;\n"                                      \
                            "    float total = 0;\n"                                               \
                            "    FOR(n, 32) total += parts[lane][item - lane + n];\n"              \
                            "    result[row + lane] = total;\n"                                    \
                            "}\n"

#define BY_SHORTS(parts)                                                         \
    PRODUCT(parts,                                                               \
            "global const ushort *const s = (global const ushort *)p + 9 * i;\n" \
            "const float scale = vload_half(0, (global const half *)s);\n",      \
            "WEIGHT((s + 1 + first / 4)[n / 4] & 15 << n % 4 * 4, n % 4 * 4)")
#define BY_WORDS(parts)                                                                      \
    PRODUCT(parts,                                                                           \
            "const float scale = vload_half(9 * i, (global const half *)p);\n"               \
            "global const uint *const s = (global const uint *)p + 9 * i / 2 + first / 8;\n" \
            "uint w[NIBBLES / 8];\n"                                                         \
            "FOR(m, NIBBLES / 8) w[m] = upsample(s[m + 1], s[m]) >> (16 + i % 2 * 16);\n",   \
            "WEIGHT(w[n / 8] >> n / 4 % 2 * 16 & 15 << n % 4 * 4, n % 4 * 4)")
#define BY_ELEMENT(parts)                                            \
    PRODUCT(parts, "const float scale = CLP_GET(R, scale, p, i);\n", \
            "WEIGHT(CLP_GET_AT(R, quants, p, i, first + n) << n % 4 * 4, n % 4 * 4)")
#define PLAINLY(parts)                                               \
    PRODUCT(parts, "const float scale = CLP_GET(R, scale, p, i);\n", \
            "(CLP_GET_AT(R, quants, p, i, first + n) - 8)")

/* Scales and elements are small integers, so every order of adding gives the same float. */
static void fill_q4(cl_mem matrix, cl_mem vector, cl_float *expected, size_t rows)
{
    static cl_uchar blocks[PERIOD][18];
    static cl_float x[BLOCKS][32];
    uint64_t state = 1;
    for (size_t k = 0; k < sizeof x / sizeof(cl_float); k++)
        x[k / 32][k % 32] = (cl_float)clp_random_below(&state, 9) - 4;
    for (size_t i = 0; i < PERIOD; i++) {
        const int doubling = (int)clp_random_below(&state, 3);
        blocks[i][1] = (cl_uchar)(0x3C + 4 * doubling);
        for (size_t j = 0; j < 16; j++) {
            const int byte = blocks[i][2 + j] = (cl_uchar)clp_random(&state);
            expected[i / BLOCKS] +=
                (cl_float)(1 << doubling) * ((cl_float)((byte & 15) - 8) * x[i % BLOCKS][j] +
                                             (cl_float)((byte >> 4) - 8) * x[i % BLOCKS][j + 16]);
        }
    }
    for (size_t row = PERIOD / BLOCKS; row < rows; row++)
        expected[row] = expected[row - PERIOD / BLOCKS];
    repeat(matrix, blocks, sizeof blocks, rows * BLOCKS / PERIOD);
    repeat(vector, x, sizeof x, 1);
}

void race_q4(void)
{
    static const clp_field fields[] = {{.name = "scale", .type = "half"},
                                       {.name = "quants", .type = "uchar", .bits = 4, .count = 32}};
    const char *const title = "Q4_0 matrix times vector, best launch shape";
    if (!bench_wanted(title))
        return;
    const size_t rows = bench_quick()                 ? PERIOD / BLOCKS
                        : bench_open_device()->is_gpu ? 65536
                                                      : 1024;
    cl_mem matrix = new_buffer(rows * BLOCKS * 18),
           vector = new_buffer(sizeof(cl_float[BLOCKS][32]));
    cl_float *const expected = new_bytes(rows * sizeof *expected);
    fill_q4(matrix, vector, expected, rows);
    racer racers[] = {
        {"by hand, 4 items a block", BY_SHORTS(4), .records = matrix},
        {"by hand, 2 items a block", BY_SHORTS(2), .records = matrix},
        {"by hand, 1 item a block", BY_SHORTS(1), .records = matrix},
        {"by hand in words, 2 items a block", BY_WORDS(2), .records = matrix},
        {"accessors, 4 items a block", BY_ELEMENT(4), .records = matrix},
        {"accessors, 2 items a block", BY_ELEMENT(2), .records = matrix},
        {"accessors, 4 items, plain conversion", PLAINLY(4), .records = matrix},
    };
    const race in = {title,
                     "ps/block",
                     new_layout(CLP_LAYOUT_NATURAL, fields, CLP_COUNT(fields), 0),
                     (double)(rows * BLOCKS),
                     rows * LANES,
                     vector,
                     new_buffer(rows * sizeof *expected),
                     expected,
                     rows * sizeof *expected};
    run_race(&in, racers, CLP_COUNT(racers));
    clReleaseMemObject(matrix);
    clReleaseMemObject(vector);
    free(expected);
}
