/* Converting arrays between layouts: on the device beside a copy, and on the host beside a loop. */
#include "races.h"
#include "setup.h"

#include "base/arith.h"
#include "base/random.h"
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>

enum { PERIOD = 1 << 16 }; /* the input repeats after so many records */

static void *random_bytes(size_t size)
{
    cl_uchar *const bytes = new_bytes(size);
    uint64_t state = 1;
    for (size_t k = 0; k < size; k++)
        bytes[k] = (cl_uchar)clp_random(&state);
    return bytes;
}

/* ---- On the device ---- */

typedef struct transfer {
    clp_records to, from;
    size_t count;
    const void *expected; /* a period */
    cl_kernel copier;     /* or NULL, to convert */
} transfer;

static double run_transfer(void *state)
{
    const transfer *const t = state;
    cl_command_queue queue = bench_open_device()->queue;
    const size_t period = clp_layout_bytes(t->to.layout, PERIOD),
                 bytes = clp_layout_bytes(t->to.layout, t->count);
    const size_t items = bytes / sizeof(cl_uint4);
    void *const seen = new_bytes(period);
    cl_event event = NULL;
    bench_check(clEnqueueWriteBuffer(queue, t->to.buffer, CL_TRUE, bytes - period, period, seen, 0,
                                     NULL, NULL),
                "writing");
    bench_check(t->copier ? clEnqueueNDRangeKernel(queue, t->copier, 1, NULL, &items,
                                                   &shapes[0].group, 0, NULL, &event)
                          : clp_enqueue_convert(queue, &t->to, &t->from, t->count, &event),
                "converting");
    bench_check(clEnqueueReadBuffer(queue, t->to.buffer, CL_TRUE, bytes - period, period, seen, 0,
                                    NULL, NULL),
                "reading");
    if (memcmp(seen, t->expected, period) != 0)
        bench_fail("the records were converted wrongly");
    free(seen);
    return bench_event_seconds(event) * 1e12 / (double)t->count;
}

void race_device_conversions(void)
{
    static const clp_field fields[] = {{.name = "t", .type = "uchar"},
                                       {.name = "a", .type = "uint"},
                                       {.name = "v", .type = "ulong"}};
    const char *const title = "Convert 13-byte records on the device";
    if (!bench_wanted(title))
        return;
    const size_t copies = bench_quick() ? 1 : bench_open_device()->is_gpu ? 2048 : 256;
    clp_layout *const packed = new_layout(CLP_LAYOUT_PACKED, fields, CLP_COUNT(fields), 0);
    clp_layout *const tiled = new_layout(CLP_LAYOUT_TILED, fields, CLP_COUNT(fields), 0);
    const size_t period = clp_layout_bytes(packed, PERIOD), count = copies * PERIOD;
    void *const as_rows = random_bytes(period), *const as_tiles = new_bytes(period);
    bench_check(clp_layout_convert(tiled, as_tiles, packed, as_rows, PERIOD), "clp_layout_convert");
    cl_mem rows = new_buffer(period * copies), tiles = new_buffer(period * copies),
           out = new_buffer(period * copies);
    repeat(rows, as_rows, period, copies);
    repeat(tiles, as_tiles, period, copies);

    cl_kernel copier =
        new_kernel(packed, shapes[0],
                   "kernel void run(global uint4 *restrict to, global const uint4 *restrict from)\n"
                   "{ to[get_global_id(0)] = from[get_global_id(0)]; }\n");
    bench_check(clSetKernelArg(copier, 0, sizeof out, &out) |
                    clSetKernelArg(copier, 1, sizeof rows, &rows),
                "clSetKernelArg");
    transfer ways[] = {
        {{packed, .buffer = out}, {packed, .buffer = rows}, count, as_rows, copier},
        {{tiled, .buffer = out}, {packed, .buffer = rows}, count, as_tiles, NULL},
        {{packed, .buffer = out}, {tiled, .buffer = tiles}, count, as_rows, NULL},
    };
    const bench_contender contenders[] = {{"a kernel that copies uint4s", run_transfer, &ways[0]},
                                          {"packed to tiled", run_transfer, &ways[1]},
                                          {"tiled to packed", run_transfer, &ways[2]}};
    bench_compare(title, "ps/record", contenders, CLP_COUNT(contenders));

    clReleaseKernel(copier);
    clReleaseMemObject(rows);
    clReleaseMemObject(tiles);
    clReleaseMemObject(out);
    clp_layout_destroy(packed);
    clp_layout_destroy(tiled);
    free(as_rows);
    free(as_tiles);
}

/* ---- On the host ---- */

enum { TILE = CLP_TILE_RECORDS, WEIGHTS = 16, NAME = 23 };

typedef struct padded_row {
    cl_uchar tag;
    cl_uint weights[WEIGHTS];
    cl_uchar name[NAME];
} padded_row;

typedef struct __attribute__((packed)) packed_row {
    cl_uchar tag;
    cl_uint weights[WEIGHTS];
    cl_uchar name[NAME];
} packed_row;

typedef struct tile {
    cl_uchar tag[TILE];
    cl_uint weights[WEIGHTS][TILE];
    cl_uchar name[NAME][TILE];
} tile;

#define IN_ROW(Row, p, member) ((Row *)(p))[i].member
#define IN_TILE(Row, p, member) ((Row *)(p))[i / TILE].member[i % TILE]
#define DEFINE_LOOP(loop, TO, To, FROM, From)                                    \
    static void loop(void *restrict to, const void *restrict from, size_t count) \
    {                                                                            \
        for (size_t i = 0; i < count; i++) {                                     \
            TO(To, to, tag) = FROM(const From, from, tag);                       \
            for (size_t j = 0; j < WEIGHTS; j++)                                 \
                TO(To, to, weights[j]) = FROM(const From, from, weights[j]);     \
            for (size_t j = 0; j < NAME; j++)                                    \
                TO(To, to, name[j]) = FROM(const From, from, name[j]);           \
        }                                                                        \
    }
DEFINE_LOOP(pack_rows, IN_ROW, packed_row, IN_ROW, padded_row)
DEFINE_LOOP(pad_rows, IN_ROW, padded_row, IN_ROW, packed_row)
DEFINE_LOOP(make_tiles, IN_TILE, tile, IN_ROW, padded_row)
DEFINE_LOOP(make_rows, IN_ROW, packed_row, IN_TILE, tile)

typedef void loop_function(void *restrict to, const void *restrict from, size_t count);

typedef struct host_job {
    clp_layout *to_layout, *from_layout;
    void *to, *from, *expected;
    size_t count;
    loop_function *loop; /* or NULL, for the library */
} host_job;

static double run_on_host(void *state)
{
    const host_job *const j = state;
    const size_t bytes = clp_layout_bytes(j->to_layout, j->count);
    memset(j->to, 0, bytes);
    const double start = bench_seconds();
    if (j->loop)
        j->loop(j->to, j->from, j->count);
    else
        bench_check(clp_layout_convert(j->to_layout, j->to, j->from_layout, j->from, j->count),
                    "clp_layout_convert");
    const double seconds = bench_seconds() - start;
    if (memcmp(j->to, j->expected, bytes) != 0)
        bench_fail("the records were converted wrongly");
    return seconds * 1e9 / (double)j->count;
}

static void race_on_host(const char *title, clp_layout_kind to, clp_layout_kind from,
                         loop_function *loop)
{
    static const clp_field fields[] = {{.name = "tag", .type = "uchar"},
                                       {.name = "weights", .type = "uint", .count = WEIGHTS},
                                       {.name = "name", .type = "uchar", .count = NAME}};
    if (!bench_wanted(title))
        return;
    const size_t count = bench_quick() ? TILE : 1 << 18, bytes = count * sizeof(padded_row);
    host_job library = {new_layout(to, fields, CLP_COUNT(fields), 0),
                        new_layout(from, fields, CLP_COUNT(fields), 0),
                        new_bytes(bytes),
                        random_bytes(bytes),
                        new_bytes(bytes),
                        count,
                        NULL};
    host_job by_hand = library;
    by_hand.loop = loop;
    loop(library.expected, library.from, count);
    const bench_contender contenders[] = {{"a loop over structs", run_on_host, &by_hand},
                                          {"clp_layout_convert", run_on_host, &library}};
    bench_compare(title, "ns/record", contenders, CLP_COUNT(contenders));
    clp_layout_destroy(library.to_layout);
    clp_layout_destroy(library.from_layout);
    free(library.to);
    free(library.from);
    free(library.expected);
}

void race_host_conversions(void)
{
    race_on_host("Convert arrays on the host, natural to packed", CLP_LAYOUT_PACKED,
                 CLP_LAYOUT_NATURAL, pack_rows);
    race_on_host("Convert arrays on the host, packed to natural", CLP_LAYOUT_NATURAL,
                 CLP_LAYOUT_PACKED, pad_rows);
    race_on_host("Convert arrays on the host, natural to tiled", CLP_LAYOUT_TILED,
                 CLP_LAYOUT_NATURAL, make_tiles);
    race_on_host("Convert arrays on the host, tiled to packed", CLP_LAYOUT_PACKED, CLP_LAYOUT_TILED,
                 make_rows);
}
