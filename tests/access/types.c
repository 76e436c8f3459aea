/* Loads and stores of every type on a device, against the model of slots.h. */
#include "base/arith.h"
#include "kernels.h"
#include "slots.h"
#include "support/process.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(types, .init = opencl_open, .fini = opencl_close);

#define AS_TRIAL(T, bytes, count) {.type = #T, .lane = (bytes), .lanes = (count)},
static const trial every_type[] = {EVERY_TYPE(AS_TRIAL)};

/* Moving bytes does not depend on their type, so these sizes stand for all types. */
static const trial some_types[] = {
    AS_TRIAL(uchar, 1, 1) AS_TRIAL(short, 2, 1) AS_TRIAL(uchar3, 1, 3) AS_TRIAL(float, 4, 1)
        AS_TRIAL(half3, 2, 3) AS_TRIAL(ulong, 8, 1) AS_TRIAL(float3, 4, 3) AS_TRIAL(int4, 4, 4)
            AS_TRIAL(long3, 8, 3)};

/* Where a kernel's `from` and `to` point. */
typedef struct space {
    const char *memory, *setup, *before, *after;
} space;

static const space in_global = {"global", "global uchar *from, *to;",
                                "from = memory + slot; to = stored + slot;", ""};
static const space in_constant = {"constant", "constant uchar *from; global uchar *to;",
                                  "from = memory + slot; to = stored + slot;", ""};

#define COPY_IN "for (int b = 0; b < 128; b++) { from[b] = memory[slot + b]; to[b] = 0xA5; }"
#define COPY_OUT "for (int b = 0; b < 128; b++) stored[slot + b] = to[b];"
static const space in_local = {
    "global",
    "local uint all[16][64]; local uchar *from = (local uchar *)all[offset], *to = from + 128;",
    COPY_IN, COPY_OUT};
static const space in_private = {"global", "uchar from[128], to[128];", COPY_IN, COPY_OUT};

static void try_in_one_kernel(const trial *trials, size_t count, space where, const char *options)
{
    char *source = NULL;
    size_t length = 0;
    FILE *const out = open_memstream(&source, &length);
    fprintf(out,
            "%s\nkernel void run(%s uchar *memory, global uchar *values, global uchar *loaded,\n"
            "                global uchar *stored)\n"
            "{\nconst size_t offset = get_global_id(0);\nsize_t slot = offset * %d;\n%s\n",
            read_file(text_of("%s/trial.h", required_env("ACCESS_DATA")), NULL), where.memory, SLOT,
            where.setup);
    for (const trial *t = trials; t < trials + count; t++) {
        if (t->align)
            fprintf(out, "%s TRIAL_ALIGNED(%s, from, to, %zu)", where.before, t->type, t->align);
        else
            fprintf(out, "%s TRIAL_%s(%s, from, to)", where.before,
                    t->big_endian               ? "BIG_ENDIAN"
                    : strstr(t->type, "double") ? "DOUBLE"
                                                : "ANYWHERE",
                    t->type);
        fprintf(out, " %s slot += %d;\n", where.after, OFFSETS * SLOT);
    }
    fprintf(out, "}\n");
    fclose(out);

    slots all = slots_prepare(trials, count);
    RUN_OVER(build_run(source, NULL, 0, options), OFFSETS, 1, {all.memory, all.size},
             {all.values, all.size}, {all.loaded, all.size}, {all.stored, all.size});
    slots_verify(&all, trials, count, options);
    free(source);
}

/* In several kernels, because rusticl's compile time grows with the square of a kernel's size. */
static void try_on_device(const trial *trials, size_t count, space where, const char *options)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (size_t cost = 0; end < count && cost < 250; end++)
            cost += 4 + trials[end].lane * trials[end].lanes;
        try_in_one_kernel(trials + first, end - first, where, options);
    }
}

Test(types, all_at_every_offset_as_words)
{
    try_on_device(every_type, CLP_COUNT(every_type), in_global, splits[0]);
}

Test(types, all_at_every_offset_as_the_compiler_likes)
{
    try_on_device(every_type, CLP_COUNT(every_type), in_global, splits[1]);
}

Test(types, all_at_every_offset_as_pieces)
{
    try_on_device(every_type, CLP_COUNT(every_type), in_global, splits[2]);
}

static void try_each_split(const trial *trials, size_t count, space where)
{
    for (size_t k = 0; k < CLP_COUNT(splits); k++)
        try_on_device(trials, count, where, splits[k]);
}

Test(types, in_constant_memory)
{
    try_each_split(some_types, CLP_COUNT(some_types), in_constant);
}

Test(types, in_local_memory)
{
    try_each_split(some_types, CLP_COUNT(some_types), in_local);
}

Test(types, in_private_memory)
{
    try_each_split(some_types, CLP_COUNT(some_types), in_private);
}

Test(types, with_each_promise_and_big_endian)
{
    static const size_t promises[] = {0, 2, 4, 8, 12, 16, 32};
    trial trials[CLP_COUNT(promises) * CLP_COUNT(some_types)];
    for (size_t n = 0; n < CLP_COUNT(trials); n++) {
        trials[n] = some_types[n % CLP_COUNT(some_types)];
        trials[n].align = promises[n / CLP_COUNT(some_types)];
        trials[n].big_endian = trials[n].align == 0;
    }
    try_each_split(trials, CLP_COUNT(trials), in_global);
}

Test(types, without_the_optimizer)
{
    try_on_device(some_types, CLP_COUNT(some_types), in_global, "-cl-opt-disable");
}
